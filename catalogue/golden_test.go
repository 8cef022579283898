package catalogue_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"montecarlo/catalogue"
	"montecarlo/estimators"
	"montecarlo/estimators/spec"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

var updateGolden = flag.Bool("update", false, "record the golden fits that are new, or all of them after estimators.Revision was raised")

const (
	goldenPath    = "testdata/golden.json"
	goldenSamples = 80
	// SIMD backends round differently, which moves the end of a search within its tolerance
	// of 0.018 nats per coordinate.
	goldenNLLTolerance = 0.1
	goldenFitTolerance = 0.5
)

type goldenFile struct {
	Revision int         `json:"revision"`
	Fits     []goldenFit `json:"fits"`
}

type goldenCase struct {
	Estimator string `json:"estimator"`
	System    string `json:"system"`
	// Measured removes the presample rows, and lets the estimator standardize the data.
	Measured bool `json:"measured,omitzero"`
}

type goldenFit struct {
	goldenCase
	Fit float64 `json:"fit"`
	// NLL is 0 for a model without a likelihood.
	NLL float64 `json:"nll,omitzero"`
}

func (f goldenFit) matches(other goldenFit) bool {
	return numeric.IsClose(f.Fit, other.Fit, goldenFitTolerance) && numeric.IsClose(f.NLL, other.NLL, goldenNLLTolerance)
}

// listGoldenCases returns every named estimator on a raw and on a measured
// record, and nss on every named system.
func listGoldenCases() (cases []goldenCase) {
	names, language := []string{"linear(tc)", "ls(1..10)", "continuous", "tune(nss, by=loo)"}, catalogue.Builtin().Language()
	for _, alias := range language.Aliases() {
		names = append(names, alias.Name)
	}
	for _, function := range language.Functions() {
		if _, err := language.Compile(function.Name, spec.Options{}); err == nil && function.Role == spec.Estimator {
			names = append(names, function.Name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		cases = append(cases, goldenCase{name, "S1", false}, goldenCase{name, "20*tanh(u[t]/2) + 6*u[t-1] + 3*u[t-2]", true})
	}
	for _, system := range systems.Builtin() {
		cases = append(cases, goldenCase{"nss(di)", system.Name, false})
	}
	return cases
}

func computeGoldenFit(t *testing.T, c goldenCase) goldenFit {
	data := generateDataset(t, c.System, goldenSamples, 0)
	if record := &data.Identification; c.Measured {
		first := record.Measured(0)[0]
		record.Inputs, record.Output = [][]float64{record.Inputs[0][first:]}, record.Output[first:]
	}
	outcome := mustEvaluate(t, mustResolve(t, c.Estimator, !c.Measured), data)
	fit := goldenFit{goldenCase: c, Fit: outcome.Score.Fit}
	if !math.IsNaN(outcome.Summary.NLL) {
		fit.NLL = outcome.Summary.NLL
	}
	return fit
}

func TestGoldenFits_ChangeOnlyWithTheRevision(t *testing.T) {
	t.Parallel()
	var stored goldenFile
	text, err := os.ReadFile(goldenPath)
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	if stored.Revision != estimators.Revision {
		if !*updateGolden {
			t.Fatalf("%s has revision %d, expected %d; run this test with -update", goldenPath, stored.Revision, estimators.Revision)
		}
		stored.Fits = nil
	}
	current := goldenFile{Revision: estimators.Revision}
	for _, c := range listGoldenCases() {
		actual := computeGoldenFit(t, c)
		switch i := slices.IndexFunc(stored.Fits, func(f goldenFit) bool { return f.goldenCase == c }); {
		case i < 0 && !*updateGolden:
			t.Errorf("%+v has no golden fit; run this test with -update", c)
		case i >= 0 && !actual.matches(stored.Fits[i]):
			t.Errorf("got %+v, expected %+v; if the change is intended, raise estimators.Revision and run this test with -update", actual, stored.Fits[i])
		case i >= 0:
			actual = stored.Fits[i]
		}
		current.Fits = append(current.Fits, actual)
	}
	if *updateGolden && !t.Failed() {
		if text, err = json.Marshal(current, jsontext.WithIndent(" ")); err == nil {
			err = os.WriteFile(goldenPath, append(text, '\n'), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
