package catalogue_test

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"montecarlo/catalogue"
	"montecarlo/estimators"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/numeric"
	"montecarlo/score"
	"montecarlo/systems"
)

func mustResolve(t testing.TB, text string, raw bool) catalogue.Entry {
	t.Helper()
	entry, err := catalogue.Builtin().Resolve(text, catalogue.Options{Raw: raw})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return entry
}

func generateDataset(t testing.TB, name string, samples, run int) systems.Dataset {
	t.Helper()
	return generateSeededDataset(t, name, samples, 11, run)
}

func generateSeededDataset(t testing.TB, name string, samples int, seed uint64, run int) systems.Dataset {
	t.Helper()
	system, err := systems.Resolve(name)
	if err != nil {
		t.Fatal(err)
	}
	settings := systems.Defaults()
	settings.Samples, settings.TestSamples = samples, samples
	data, err := system.Generate(settings, seed, run)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustEvaluate(t testing.TB, entry catalogue.Entry, data systems.Dataset) catalogue.Outcome {
	t.Helper()
	outcome, err := entry.Evaluate(t.Context(), data)
	if err != nil {
		t.Fatalf("%s: %v", entry.Label, err)
	}
	return outcome
}

func TestResolve_SplitsLabelsAndRejectsInvalidText(t *testing.T) {
	for text, expected := range map[string][2]string{
		" nss( tc(alpha=0.5) )\n":       {"nss( tc(alpha=0.5) )", "nss( tc(alpha=0.5) )"},
		"Bob's <b>&%_/ = nss":           {"Bob's <b>&%_/", "nss"},
		"α=0.5 (tc)=nss(tc(alpha=0.5))": {"α=0.5 (tc)", "nss(tc(alpha=0.5))"},
		`a=linear(prior("(i==j)", 3))`:  {"a", `linear(prior("(i==j)", 3))`},
	} {
		if entry := mustResolve(t, text, false); entry.Label != expected[0] || entry.Spec != expected[1] {
			t.Errorf("%q: got %q and %q", text, entry.Label, entry.Spec)
		}
	}
	for text, expected := range map[string]string{
		"=nss":                       "no label",
		"mine=":                      "needs a name",
		"nss, starts=3":              "tune(KERNEL",
		"gausian-oracle":             `did you mean "gaussian-oracle"?`,
		`linear(prior("0.9^(i-j)"))`: "not symmetric",
	} {
		if _, err := catalogue.Builtin().Resolve(text, catalogue.Options{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestResolve_DefinitionFollowsTheCanonicalExpression(t *testing.T) {
	base := mustResolve(t, "nss", true).Definition
	for _, same := range []string{"NSS=nss(tc)", "tune(nss, by=likelihood)"} {
		if actual := mustResolve(t, same, true).Definition; actual != base {
			t.Errorf("%s: got %s, expected %s", same, actual, base)
		}
	}
	for _, other := range []catalogue.Entry{mustResolve(t, "nss", false), mustResolve(t, "nss-di", true), mustResolve(t, "tune(nss, starts=5)", true)} {
		if other.Definition == base {
			t.Errorf("%s has the definition of nss", other.Label)
		}
	}
	if mustResolve(t, "nss(tc(5..5))", true).Definition == mustResolve(t, "nss(tc(5))", true).Definition {
		t.Error("a sweep of one member has the definition of a network, but is tuned differently")
	}
	registry := catalogue.Builtin()
	registry.AddKernel("mine", "", kernel.Constant{})
	if entry, err := registry.Resolve("nss + mine", catalogue.Options{}); err != nil || !strings.Contains(entry.Definition, "; program ") {
		t.Errorf("a kernel in Go must depend on the program: %q, %v", entry.Definition, err)
	}
}

// Each model is restored from its structure, as a saved model is.
func TestEvaluate_ModelsFitAndRestore(t *testing.T) {
	data := generateDataset(t, "3*u[t] + u[t-1]^2 + 2*u[t-2]", 72, 0)
	texts := []string{
		"polynomial(plain(2..4), degree=1..2)", "linear(plain(2..3)) + gaussian(plain(1..2))", "tune(gaussian(plain(3)), by=loo, offsets=mean)",
		// Parameters with a name that the estimator, or another parameter, also reports.
		`radial("exp(-d/m)", plain(2..4), m=1..1e4)`,
		"freerun(nss(tc(alpha=share)))",
		"linear(tc) + nss(di) + gaussian(di(alpha=alpha_2))",
	}
	for _, alias := range catalogue.Builtin().Language().Aliases() {
		texts = append(texts, alias.Name)
	}
	for _, text := range texts {
		outcome := mustEvaluate(t, mustResolve(t, text, true), data)
		minFit := 50.0
		if text == "oe-oracle" {
			minFit = 30 // a linear model cannot fit the square
		}
		if !(outcome.Score.Fit >= minFit) {
			t.Errorf("%s: the fit is %.1f, expected at least %v", text, outcome.Score.Fit, minFit)
		}
		restorer := mustResolve(t, outcome.Summary.Structure, false).Estimator.(estimators.Restorer)
		restored, err := restorer.Restore(t.Context(), data.Identification, outcome.Summary.Hyperparameters)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		rows := data.Test.Measured(0)
		expected, _ := outcome.Model.Predict(t.Context(), data.Test.Record, rows)
		if actual, err := restored.Predict(t.Context(), data.Test.Record, rows); err != nil || !slices.Equal(actual, expected) {
			t.Errorf("%s: the restored model predicts differently (%v)", text, err)
		}
	}
}

// A free run may use the outputs of the skipped rows, and no later one.
func TestEvaluate_FreeRunIgnoresScoredOutputs(t *testing.T) {
	data := generateDataset(t, "0.8*y[t-1] + 5*u[t-1]", 72, 0)
	// Without its presample rows, the test record has an unknown initial state.
	first := data.Test.Measured(0)[0]
	data.Test.Record = systems.Record{Inputs: [][]float64{data.Test.Inputs[0][first:]}, Output: data.Test.Output[first:]}
	rows := data.Test.Measured(0)
	data.Test.Skip = rows[20]
	shiftOutputs := func(rows []int) systems.Test {
		test := data.Test
		test.Output = slices.Clone(test.Output)
		for _, row := range rows {
			test.Output[row]++
		}
		return test
	}
	for text, usesSkippedOutputs := range map[string]bool{
		"gaussian(di(2), outputs=di(2))": true, "freerun(linear(di(2), outputs=di(2)))": true, "arx(1)": true,
		"polynomial-narx": true, "oe(1)": true, "ensemble(linear(tc), oe(1))": true, "auto": false,
	} {
		outcome := mustEvaluate(t, mustResolve(t, text, false), data)
		isUnchanged := func(test systems.Test) bool {
			result, err := score.EvaluateModel(t.Context(), outcome.Model, test)
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			return slices.Equal(result.Predicted, outcome.Score.Predicted)
		}
		if !isUnchanged(shiftOutputs(rows[20:])) {
			t.Errorf("%s: the predictions depend on the scored outputs", text)
		}
		// This control shows that the model reads the outputs that it is given.
		if usesSkippedOutputs && isUnchanged(shiftOutputs(rows[:20])) {
			t.Errorf("%s: the predictions ignore the skipped outputs", text)
		}
	}
}

func TestEvaluate_SelectsMemoryAndDegreeByLikelihood(t *testing.T) {
	summary := mustEvaluate(t, mustResolve(t, "polynomial(plain(1..4), degree=1..2)", false), generateDataset(t, "3*u[t]*u[t-2]", 100, 0)).Summary
	expected := []estimators.Hyperparameter{{Name: "m", Value: 3}, {Name: "degree", Value: 2}}
	if !slices.Equal(summary.Hyperparameters[:2], expected) || !slices.Contains(summary.Flags, "degree at upper bound") {
		t.Errorf("got %+v", summary)
	}
}

// Each record has a worse local optimum nearer to the default start.
func TestEvaluate_TunedDecayIsAtLeastAsLikelyAsFixed(t *testing.T) {
	for _, c := range []struct {
		basin, system string
		samples       int
		seed          uint64
		run           int
		fixed         string
	}{
		{"one more lag", "S2", 1000, 31, 106, "nss(tc(alpha=0.5))"},
		{"a slow system", "S2", 1000, 2027, 80, "nss(tc(alpha=0.9))"},
		{"more than noise", "wiener-hammerstein", 300, 32, 0, "nss(tc(alpha=0.9))"},
	} {
		data := generateSeededDataset(t, c.system, c.samples, c.seed, c.run)
		tuned, fixed := mustEvaluate(t, mustResolve(t, "nss", true), data), mustEvaluate(t, mustResolve(t, c.fixed, true), data)
		if !(tuned.Summary.NLL <= fixed.Summary.NLL) {
			t.Errorf("%s: nll %.1f, but %s has %.1f", c.basin, tuned.Summary.NLL, c.fixed, fixed.Summary.NLL)
		}
	}
}

func TestEvaluate_FixesBoundsAndSharesParameters(t *testing.T) {
	entry := mustResolve(t, "linear(tc(alpha=a in 0.8..0.9)) + 0.5*gaussian(di(alpha=a), eta=7)", true)
	actual := mustEvaluate(t, entry, generateDataset(t, "S1", 72, 0)).Summary.Hyperparameters
	value := func(name string) float64 { v, _ := estimators.Lookup(actual, name); return v }
	if !numeric.IsClose(value("a"), 0.85, 0.05+1e-12) || value("alpha") != 0 || value("eta") != 7 || value("lambda") != 0.5 {
		t.Errorf("got %v", actual)
	}
}

func TestEvaluate_FindsAFrequencyWithinSymmetricBounds(t *testing.T) {
	entry := mustResolve(t, `linear(prior("0.8^(i+j) * cos(w*(i-j))", w=-3..3))`, true)
	system := "9*u[t] + 4*u[t-1] - 2.4*u[t-2] - 4.6*u[t-3] - 2.4*u[t-4] + 0.8*u[t-5] + 2.3*u[t-6]" // 9·0.8^k cos(k)
	actual := mustEvaluate(t, entry, generateDataset(t, system, 200, 0)).Summary.Hyperparameters
	if w, _ := estimators.Lookup(actual, "w"); !numeric.IsClose(math.Abs(w), 1, 0.2) {
		t.Errorf("got %v", actual)
	}
}

// nssExpressions lists a name and an expression for each way to write the kernel nss.
var nssExpressions = [][2]string{
	{"builtin", "nss"},
	{"expression", "nss(tc)"},
	{"product", "linear(tc(name=p)) * gaussian(tc(name=p))"},
	{"formula", `nss(prior("alpha^max(i,j)", alpha=0.01..0.99))`},
}

// The formula has another starting point, so it agrees only within the search's tolerance.
func TestEvaluate_EquivalentNSSExpressionsAgree(t *testing.T) {
	data := generateDataset(t, "S2", 200, 0)
	expected := mustEvaluate(t, mustResolve(t, "nss", true), data)
	for _, s := range nssExpressions[1:] {
		actual := mustEvaluate(t, mustResolve(t, s[1], true), data)
		if !numeric.IsClose(actual.Summary.NLL, expected.Summary.NLL, 0.02) || !numeric.IsClose(actual.Score.Fit, expected.Score.Fit, 0.01*(100-expected.Score.Fit)) {
			t.Errorf("%s: nll %.3f and fit %.2f, expected %.3f and %.2f", s[0], actual.Summary.NLL, actual.Score.Fit, expected.Summary.NLL, expected.Score.Fit)
		}
	}
}

// BenchmarkNSSExpressions times each expression on the same four data sets of 1000
// samples. Run it with -cpu 1.
func BenchmarkNSSExpressions(b *testing.B) {
	sets := []systems.Dataset{generateDataset(b, "S1", 1000, 0), generateDataset(b, "S1", 1000, 1), generateDataset(b, "S2", 1000, 0), generateDataset(b, "S2", 1000, 1)}
	for _, s := range nssExpressions {
		b.Run(s[0], func(b *testing.B) {
			entry, nll := mustResolve(b, s[1], true), 0.0
			for b.Loop() {
				nll = 0
				for _, data := range sets {
					nll += mustEvaluate(b, entry, data).Summary.NLL
				}
			}
			b.ReportMetric(nll, "nll")
		})
	}
}

func TestDocs_DefineEveryAlias(t *testing.T) {
	page, err := os.ReadFile("../docs/kernels.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| `([^`]+)` \\|$").FindAllStringSubmatch(string(page), -1) {
		if mustResolve(t, row[1], false).Definition != mustResolve(t, row[2], false).Definition {
			t.Errorf("%s is not %s", row[1], row[2])
		}
	}
	for _, alias := range catalogue.Builtin().Language().Aliases() {
		if !strings.Contains(string(page), "`"+alias.Name+"`") {
			t.Errorf("%s is missing", alias.Name)
		}
	}
}
