package spec_test

import (
	"testing"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/parametric"
	"montecarlo/estimators/spec"
)

func TestCompile_ReadsParametricFunctions(t *testing.T) {
	for _, c := range []struct {
		text, canonical string
		expected        estimators.Estimator
	}{
		{"arx", "arx", parametric.ARX{}},
		{"arx(2,3,delay=0)", "arx(2, nb=3, delay=0)",
			parametric.ARX{NA: parametric.NewFixedRange(2), NB: parametric.NewFixedRange(3), Delay: parametric.Delay{IsFixed: true}}},
		{"oe(noise=auto,na=2..5)", "oe(2..5, noise=auto)", parametric.OE{NA: parametric.Range{Min: 2, Max: 5}, Noise: parametric.AutoNoise}},
		{"oe(noise=ar(2),offsets=raw)", "oe(noise=ar(2), offsets=raw)", parametric.OE{Noise: parametric.NewFixedRange(2), IsRaw: true}},
		{"polynomial-narx(degree=2,na=4)", "polynomial-narx(4, degree=2)", parametric.NARX{NA: 4, Degree: 2}},
	} {
		compiled := fixture.Must(spec.New().Compile(c.text, spec.Options{}))(t)
		if compiled.Canonical != c.canonical || compiled.Estimator != c.expected || !compiled.IsDiscreteTime {
			t.Errorf("%s compiles to %s, %+v", c.text, compiled.Canonical, compiled.Estimator)
		}
	}
	for _, text := range []string{"arx(0)", "arx(2, 1..3)", "arx(noise=auto)", "oe(noise=drift)", "oe(delay=-1)", "polynomial-narx(1..3)", "oe + nss(tc)"} {
		if _, err := spec.New().Compile(text, spec.Options{}); err == nil {
			t.Errorf("%s compiles", text)
		}
	}
}

func TestAddEstimator_ShadowsOnlyTheBareName(t *testing.T) {
	language, added := spec.New(spec.Alias{Name: "mine", Expression: "oe(3)"}), parametric.NARX{Degree: 1}
	for _, name := range []string{"arx", "mine"} {
		language.AddEstimator(name, "", func(spec.Options) estimators.Estimator { return added })
	}
	for text, expected := range map[string]estimators.Estimator{"arx": added, "mine": added, "arx(2)": parametric.ARX{NA: parametric.NewFixedRange(2)}} {
		if actual := fixture.Must(language.Compile(text, spec.Options{}))(t).Estimator; actual != expected {
			t.Errorf("%s compiles to %+v", text, actual)
		}
	}
}
