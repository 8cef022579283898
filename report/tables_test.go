package report

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"montecarlo/internal/numeric"
	"montecarlo/report/analysis"
	"montecarlo/report/figure"
	"montecarlo/report/internal/tabular"
	"montecarlo/report/stats"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
)

func TestChooseFormat_FollowsStandardError(t *testing.T) {
	for expected, e := range map[string]stats.Estimate{
		"6.23": {Value: 6.2345, StdErr: 0.06}, "79.5": {Value: 79.54, StdErr: 2.8}, "80": {Value: 79.54, StdErr: 4},
		"-163": {Value: -163, StdErr: 250}, "0.0": {Value: -0.01, StdErr: 0.5}, "5.23": {Value: 5.2345, StdErr: 1e-9},
		"1.23e-08": {Value: 1.234e-8, StdErr: 5e-10}, "-3.12e+30": {Value: -3.12e30, StdErr: 2e30},
		"∞": {Value: math.Inf(1)}, "": {Value: math.NaN()}, "0": {StdErr: math.NaN()},
	} {
		assertEqual(t, "formatted", chooseFormat(anyDecimals, e).format(e.Value), expected)
	}
	assertEqual(t, "a short time", numberFormat(3).newPositiveCell(0.0004), tabular.Cell{Text: "<0.001", Values: []string{"0.0004"}})
}

func TestTables_ShareDecimalsInPrintAndKeepDigitsInCSV(t *testing.T) {
	medians, spreads := []float64{73.59, 73.56, 63.2123456789}, []float64{2, 20, 15}
	f := newFixture(7, nssSpec, "a", "b").withScores(func(_, e, run int) float64 { return medians[e] + spreads[e]*float64(run-3)/2 })
	files := renderTextFiles(t, f.buildReport(t, Options{}))
	assertContains(t, "medians", files["tables/medians.md"], "| nss | **73.6** | **73.6** | | a | **73.6** | **73.6** | | b | 63.2 | 63.2 |")
	assertContains(t, "summary", files["tables/summary.md"], "| nss | 7 | 71.8 | 73.6 (1.2) | 75.3 |", "| a | 7 | 56.1 | 73.6 (12.4) | 91.1 |")
	assertContains(t, "verdict", files["tables/verdict.md"], "| 0.0 (-18.0, 18.0) |", "| -10.4 (-23.4, 2.6) |")
	assertEqual(t, "medians.csv", readColumn(t, files["tables/medians.csv"], "S1"), []string{"73.59", "73.56", "63.2123456789"})
	assertEqual(t, "summary.csv", readColumn(t, files["tables/summary.csv"], "median")[2], "63.2123456789")
	if gain := parseNumber(t, readColumn(t, files["tables/verdict.csv"], "gain")[1]); !numeric.IsClose(gain, medians[2]-medians[0], 1e-12) {
		t.Errorf("verdict.csv has the gain %v", gain)
	}
}

func TestMediansTable_FormatsRMSEBySystem(t *testing.T) {
	f := newFixture(1, nssSpec, "mine").withEdit(func(c, e int, fit *store.Fit) bool {
		fit.RMSE = [][]store.Number{{0.01234, 0.5}, {1234.56, 250}}[c][e]
		return true
	})
	table := f.buildReport(t, Options{Options: analysis.Options{Score: store.ScoreRMSE}}).tables.medians
	assertContains(t, "medians", string(table.Markdown()), "| nss | **0.0123** | 1235 | | mine | 0.5000 | **250** |")
}

func TestReport_TitlesOnlyThePapersDesignFigure1(t *testing.T) {
	builtin, err := experiment.Open(experiment.Default)
	requireNoError(t, err)
	for name, c := range map[string]struct {
		edit                 func(*fixture)
		isFigure1, hasClaims bool
	}{
		"unchanged":     {func(*fixture) {}, true, true},
		"untitled":      {func(f *fixture) { f.Title, f.Description = "", "" }, true, true},
		"one estimator": {func(f *fixture) { f.Estimators = f.Estimators[1:] }, false, true},
		"other systems": {func(f *fixture) { f.Cases[0].System, f.Cases[1].System = "linear", "wiener" }, false, false},
		"relabelled":    {func(f *fixture) { f.Cases[0].Description, f.Cases[1].Description = "u[t]", "u[t-1]" }, false, false},
		"other estimators": {func(f *fixture) {
			f.Estimators[0].Spec, f.Estimators[1].Spec = "oracle(laplacian(plain(1..3)))", "auto"
		}, false, false},
	} {
		f := newFigure1Fixture(1)
		f.Title, f.Description = builtin.Title, builtin.Description
		c.edit(&f)
		files := renderTextFiles(t, f.buildReport(t, Options{}))
		text := files["terminal"] + files[pageFile]
		assertEqual(t, name, []bool{strings.Contains(text, "Figure 1"), strings.Contains(text, "section 4.3"), strings.Contains(text, "paper's claims")},
			[]bool{c.isFigure1, c.isFigure1, c.hasClaims})
	}
}

func TestTables_HaveColumnsForSweptSettings(t *testing.T) {
	f := newFixture(2, nssSpec, "auto").withSweep(analysis.SamplesSetting, "100", "200").withSweep("noise", "white", "coloured")
	r := f.buildReport(t, Options{Options: analysis.Options{Systems: []string{"S2"}}})
	for _, table := range dropEmptyTables(r.tables.summary, r.tables.verdict, r.tables.medians, r.tables.uncertainty, r.tables.hyperparameters) {
		if !regexp.MustCompile(`^system,samples,noise,.*\nS2,100,white,(?s:.*)\nS2,200,coloured,`).Match(table.CSV()) {
			t.Errorf("%s.csv lacks the settings:\n%s", table.Name, table.CSV())
		}
		assertContains(t, table.Name, string(table.Markdown()), "| System | samples | noise |", "| S2 | 200 | white |")
	}
}

func TestHyperparameterValuesTable_HasOneRowPerValue(t *testing.T) {
	f := newFixture(3, nssSpec).withSweep("noise_variance", "1", "4").withEdit(func(c, _ int, fit *store.Fit) bool {
		fit.Structure = "nss(tc)"
		fit.Hyperparameters = []store.Hyperparameter{{Name: "alpha", Value: store.Number(fit.Run+1) / 3}, {Name: "eta", Value: -2}}
		return c == 1 && fit.Run != 1
	})
	assertEqual(t, "CSV", renderTextFiles(t, f.buildReport(t, Options{}))["tables/hyperparameter-values.csv"],
		`system,noise_variance,estimator,oracle,prediction,run,structure,name,value
S1,4,nss,false,,0,nss(tc),alpha,0.3333333333333333
S1,4,nss,false,,0,nss(tc),eta,-2
S1,4,nss,false,,2,nss(tc),alpha,1
S1,4,nss,false,,2,nss(tc),eta,-2
`)
}

func TestRanking_PoolsCasesAndIsFirstOnPage(t *testing.T) {
	// On S1 the order is b, a, nss. On S2 it is a, nss, b, where b always fails.
	f := newFixture(8, nssSpec, "a", "b").withScores(func(c, e, _ int) float64 {
		return [][]float64{{80, 85, 90}, {80, 85, math.NaN()}}[c][e]
	})
	files := renderTextFiles(t, f.buildReport(t, Options{}))
	table := files["tables/ranking.csv"]
	for field, expected := range map[string][]string{
		"estimator": {"a", "b", nssSpec}, "mean_rank": {"1.5", "2", "2.5"}, "better": {"2", "1", ""}, "failed": {"0", "8", "0"},
	} {
		assertEqual(t, field, readColumn(t, table, field), expected)
	}
	opening, _, _ := strings.Cut(files[pageFile], `<h2 id="verdict">`)
	assertEqual(t, "tables and figures before the verdict", []int{strings.Count(opening, "<table>"), strings.Count(opening, "<svg")}, []int{1, 1})
	assertContains(t, "the terminal", files["terminal"], "Mean rank by test fit, over 16 data sets of 2 cases.")
}

func TestReport_ComparesUncertainty(t *testing.T) {
	// The third estimator has no band, and one failure.
	f := newFixture(8, nssSpec, "narrow", "bandless").withEdit(func(_, e int, fit *store.Fit) bool {
		fit.Coverage = store.Number([]float64{0.96, 0.8, math.NaN()}[e])
		fit.NLPD = store.Number([]float64{-2, -1, math.NaN()}[e] + float64(fit.Run))
		if e == 2 && fit.Run == 0 {
			markFailed(fit, "timeout")
		}
		return true
	})
	f.Cases = f.Cases[:1]
	summarize := func(score store.Score) string {
		return f.buildReport(t, Options{Options: analysis.Options{Score: score}}).Summary()
	}
	assertContains(t, "by fit", summarize(store.ScoreFit), "nss 8 0.960 (0.000) 1.50 (1.32) narrow 8 0.800 (0.000) 2.50 (1.32) worse Coverage:")
	assertContains(t, "by NLPD", summarize(store.ScoreNLPD), "Verdict worse (p = 0.008) Gain -1.00 ", "Ratio 2.72 ", "corrected for 1 comparison.",
		"The score nlpd is missing for bandless")
	assertContains(t, "by coverage", summarize(store.ScoreCoverage), "Verdict worse (p = 0.008) Gain -0.140 ", "Ratio 15.00 ")
}

func TestAblation_SortsLevelsNumerically(t *testing.T) {
	f := newFixture(3, nssSpec).withAblation("Mine", "m", "10", "2", "40").withScores(func(_, e, _ int) float64 { return float64(80 + e) })
	r := f.buildReport(t, Options{Options: analysis.Options{Systems: []string{"S1"}}})
	table := string(r.tables.ablation.CSV())
	assertEqual(t, "table", [][]string{readColumn(t, table, "value"), readColumn(t, table, "median")}, [][]string{{"2", "10", "40"}, {"82", "81", "83"}})
	marks := buildCharts(r.study)[0].figure.Panels[0].Marks
	assertEqual[figure.Mark](t, "baseline", marks[0], figure.Reference{Y: 80})
	assertEqual[figure.Mark](t, "curve", marks[len(marks)-1], figure.Line{X: []float64{2, 10, 40}, Y: []float64{82, 81, 83}, Markers: true})
}

func TestListAblations_AlignsLevelsOfSelection(t *testing.T) {
	f := newFixture(1, nssSpec).withAblation("A", "m", "1", "2", "3").withAblation("B", "m", "1", "2", "3").withAblation("C", "m", "1", "2", "3")
	r := f.buildReport(t, Options{Options: analysis.Options{Estimators: []string{"A m=3", "B m=1"}}})
	var actual [][]string
	for _, a := range analysis.ListAblations(r.study) {
		actual = append(actual, append([]string{a.Label}, a.Levels.Texts...))
	}
	assertEqual(t, "ablations", actual, [][]string{{"A", "1", "3"}, {"B", "1", "3"}})
}

func TestMinVerdictRuns_CountsComparisonsOfPlan(t *testing.T) {
	plan := newFixture(3, nssSpec, "a", "b").Plan
	plan.Cases = append(plan.Cases, store.Case{Measured: true, Runs: 1}, store.Case{Measured: true, Runs: 7})
	runCount, comparisonCount := analysis.MinVerdictRuns(plan)
	assertEqual(t, "runs and comparisons", []int{runCount, comparisonCount}, []int{8, 6})
	runCount, comparisonCount = analysis.MinVerdictRuns(newFixture(3, nssSpec).Plan)
	assertEqual(t, "one estimator", []int{runCount, comparisonCount}, []int{0, 0})
}

func TestMeasuredTable_ListsPublishedResults(t *testing.T) {
	table := listLayoutFixtures()["measured"].buildReport(t, Options{}).tables.measured
	assertContains(t, "Markdown", string(table.Markdown()), `| Grey box (published) | | 0.191 | | | \[1\] |`, `| ARX (published) | | 12.000 | | | \[1\] |`, `\[1\] A paper. \[2\] =a`)
	assertEqual(t, "status", readColumn(t, string(table.CSV()), "status"), []string{"ok", "ok", "failed", "published", "published", "published"})
}
