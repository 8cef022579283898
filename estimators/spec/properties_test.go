package spec_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/spec"
)

func TestValidationError_GivesCounterexamples(t *testing.T) {
	for text, expected := range map[string]string{
		`linear(prior("0.5^i"))`:                               "not symmetric: P(1,2) = 0.5 but P(2,1) = 0.25",
		`nss(prior("a^min(i,j)", a=0.1..0.9))`:                 "of lags 1 to 2 has v'Mv = -",
		`linear(prior("a^max(i,j)", a=0.1..1.01))`:             "with a=1.01",
		`linear(prior("(i==j) * (1-i/250)"))`:                  "P(251,251) = -0.004 is negative",
		`linear(prior("1/(i-j)"))`:                             "not finite: P(1,1) = +Inf",
		`linear(prior("0"))`:                                   "zero on all",
		`linear(prior("1e-30^max(i,j) * (1+(i!=j)*1e16)", 2))`: "not positive semidefinite",
		`linear(prior("(i==j) + 0.51*(abs(i-j)==1)"))`:         "lags 1 to 15 has a negative eigenvalue",
		`constant + filter(nss, prior("i+j", 5))`:              "not positive semidefinite",
		`radial("1+d", tc)`:                                    "2 points on a line",
		`radial("exp(-(r/w)^p)", tc, w=1e-3..1e3, p=1..2.1)`:   "p=2.1",
		`radial("max(1-r, 0)", plain(2))`:                      "square grid",
		`radial("cos(r)", plain(1), outputs=plain(1))`:         "not positive semidefinite",
		`radial("sin(r)/r", plain(1))`:                         "the value at d=0 = NaN",
		`radial("exp(-d)", prior("0.5^i * 0.6^j"))`:            "not symmetric",
	} {
		compiled := compile(t, text)
		if err := compiled.ValidationError(1); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: expected %q, got %v", text, expected, err)
		}
	}
}

// The triangle is a kernel on the line, and not in the plane.
func TestValidationError_DependsOnInputCount(t *testing.T) {
	triangle := compile(t, `radial("max(1-r, 0)", plain(1))`)
	if one, two := triangle.ValidationError(1), triangle.ValidationError(2); one != nil || two == nil {
		t.Errorf("one input: %v; two: %v", one, two)
	}
}

func TestStable_FollowsThePropositions(t *testing.T) {
	const proof, numerical = false, true
	for _, c := range []struct {
		text                    string
		validBasis, stableBasis bool
		stable                  spec.CheckStatus
	}{
		{"linear(tc) + nss(di) * polynomial(plain(1..5)) + constant", proof, proof, spec.Yes},
		{"filter(laplacian(ard(2)), ss) + matern32(dc, outputs=di(2))", proof, proof, spec.Yes},
		{`linear(prior("a^(i+j+max(i,j))/2 - a^(3*max(i,j))/6", a=1e-4..0.999999))`, numerical, numerical, spec.Yes},
		{`linear(prior("(i*j)^-2"))`, numerical, numerical, spec.Yes},
		{`linear(prior("(i==j)/i^2"))`, numerical, numerical, spec.Yes},
		{`linear(prior("min(i,j)", 30))`, numerical, proof, spec.Yes},
		{`linear(prior("exp(-(i-j)^2)"))`, numerical, numerical, spec.No},
		{`nss + linear(prior("(i==j)/i"))`, numerical, numerical, spec.No},
		{`linear(prior("(i==j)/i^1.05"))`, numerical, numerical, spec.Inconclusive},
		{`linear(prior("cos(i-j)"))`, numerical, numerical, spec.Inconclusive},
		{`nss(prior("i==j"))`, numerical, numerical, spec.Inconclusive},
		{`gaussian(prior("i==j"))`, numerical, proof, spec.Yes},
		{`radial("(1+d/w)^-p", tc, w=1e-6..1e6, p=0.1..10)`, numerical, proof, spec.Yes},
		{`radial("max(1-r, 0)^4 * (4*r+1)", plain(3))`, numerical, proof, spec.Yes},
	} {
		compiled := compile(t, c.text)
		if got := compiled.CheckValidity(1); got.Status != spec.Yes || got.Numerical != c.validBasis {
			t.Errorf("%s: validity is %+v", c.text, got)
		}
		if got := compiled.CheckStability(); got.Status != c.stable || got.Numerical != c.stableBasis {
			t.Errorf("%s: stability is %+v", c.text, got)
		}
	}
}

func TestStable_IsQualifiedForPastOutputs(t *testing.T) {
	for _, text := range []string{"gaussian(tc, outputs=di(2))", `radial("exp(-d)", tc, outputs=di(2))`} {
		if steps := compile(t, text).CheckStability().Steps; !strings.Contains(steps[len(steps)-1].Reason, "a free run may still diverge") {
			t.Errorf("%s: got %+v", text, steps)
		}
	}
}

func TestValid_TestsGoKernelsNumerically(t *testing.T) {
	language := newLanguage()
	add := func(name string, lags int, f func(a, x []float64) float64) *spec.Compiled {
		language.AddKernel(name, "", kernel.Pointwise{
			Lags: kernel.Memory{Inputs: lags}, Func: func(_, a, x []float64) float64 { return f(a, x) },
		})
		compiled, err := language.Compile("nss + "+name, spec.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return compiled
	}
	cosine := add("cosine", 2, func(a, x []float64) float64 { return math.Cos(a[1] - x[1]) })
	if valid, stable := cosine.CheckValidity(1), cosine.CheckStability(); valid.Status != spec.Yes || !valid.Numerical || stable.Status != spec.Yes {
		t.Errorf("got %+v and %+v", valid, stable)
	}
	if err := add("skew", 2, func(a, x []float64) float64 { return 9 + a[0]*x[1] }).ValidationError(1); err == nil || !strings.Contains(err.Error(), "not symmetric") {
		t.Errorf("got %v", err)
	}
	if err := add("sigmoid", 1, func(a, x []float64) float64 { return math.Tanh(a[0] * x[0]) }).ValidationError(1); err == nil {
		t.Error("tanh(a x) is no kernel")
	}
	language.AddKernel("unbounded", "", kernel.Pointwise{Theta: []kernel.Parameter{{Name: "eta", Start: 1, Upper: 9}}})
	if compiled, _ := language.Compile("unbounded", spec.Options{}); !strings.Contains(fmt.Sprint(compiled.ValidationError(1)), "not tunable: eta") {
		t.Error("a logarithmic scale cannot start at 0")
	}
	growing := add("growing", kernel.Infinite, func(a, _ []float64) float64 { return float64(len(a)) })
	if got := growing.CheckStability(); got.Status != spec.Inconclusive {
		t.Errorf("got %+v", got)
	}
}
