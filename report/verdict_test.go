package report

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"montecarlo/report/analysis"
	"montecarlo/sim/store"
)

// The expected values are SciPy's: ttest_rel, quantile_test and wilcoxon.
func TestVerdict_MatchesSciPy(t *testing.T) {
	gains := []float64{1.5, -0.4, 2.2, 3.1, -1.1, 0.7, 2.9, 4.0, -0.2, 1.9}
	f := newFixture(len(gains), nssSpec, "mine").withScores(func(_, e, run int) float64 { return oddCountFits[run] + float64(e)*gains[run] })
	f.Cases = f.Cases[:1]
	assertContains(t, "the verdict", f.buildReport(t, Options{}).Summary(), "S1: mine against nss Verdict better (p = 0.037) "+
		"Gain 1.5 (95% CI 0.3 to 2.7; SE 0.5) Ratio 0.82 (95% CI 0.64 to 1.09) Wins 7 of 10 runs (70%) Time per fit",
		"* mine against nss: better on S1.")
}

func TestVerdict_PairsByRun(t *testing.T) {
	// Scores vary far more between runs than between estimators, and each estimator lacks different runs.
	f := newFixture(40, nssSpec, "mine").withEdit(func(_, e int, fit *store.Fit) bool {
		fit.Fit = store.Number(10 + 2*fit.Run + e)
		return fit.Run%(4+e) != 0
	})
	table := string(f.buildReport(t, Options{}).tables.verdict.CSV())
	assertEqual(t, "pairs", readColumn(t, table, "pairs"), []string{"24", "24"})
	assertEqual(t, "gain", readColumn(t, table, "gain"), []string{"1", "1"})
}

func TestVerdict_CountsFailuresAsLosses(t *testing.T) {
	f := newFixture(40, nssSpec, "mine").withScores(func(_, e, run int) float64 {
		if e == 1 && run >= 10 {
			return math.NaN()
		}
		return 90 + 5*float64(e)
	})
	assertContains(t, "the verdict", f.buildReport(t, Options{}).Summary(), "worse on S1 and S2. Failed fits, which count as losses: 60 of its own, 0 of the baseline's.",
		"Wins 10 of 40 runs (25%) Failed pairs 30", "it broke 30/40")
}

func TestVerdict_SkipsFitsWithoutScore(t *testing.T) {
	r := newFixture(8, nssSpec, "mine").buildReport(t, Options{Options: analysis.Options{Score: store.ScoreImpulseFit}})
	assertEqual(t, "verdicts", len(r.study.Verdicts), 0)
	assertContains(t, "the medians", string(r.tables.medians.Markdown()), "| mine | no score | no score |")
}

func TestVerdict_IsIndependentOfSelection(t *testing.T) {
	f := newFixture(20, nssSpec, "a", "b", "c")
	all := readColumn(t, string(f.buildReport(t, Options{}).tables.verdict.CSV()), "p")
	one := f.buildReport(t, Options{Options: analysis.Options{Estimators: []string{"b"}, Systems: []string{"S1"}}}).tables.verdict
	assertEqual(t, "p", readColumn(t, string(one.CSV()), "p"), all[1:2])
	assertContains(t, "the notes", one.Notes[0], "corrected for 6 comparisons")
}

func TestVerdict_ReportsTooFewRuns(t *testing.T) {
	assertContains(t, "the verdict", newFixture(6, nssSpec, "mine").buildReport(t, Options{}).Summary(), "with 2 comparisons, a verdict takes at least 7 runs")
}

func TestVerdict_GivesCauseIfAllFitsFailed(t *testing.T) {
	for broken, expected := range []string{"every baseline fit failed", "every fit failed"} {
		all := renderTextFiles(t, newFixture(8, nssSpec, "mine").withScores(func(_, e, run int) float64 {
			if e == broken {
				return math.NaN()
			}
			return float64(80 + run)
		}).buildReport(t, Options{}))
		assertContains(t, "the verdict", all["terminal"], "Verdict "+expected+" First cause it broke", expected+" on S1 and S2. The first cause: it broke.")
		assertEqual(t, "statistics", regexp.MustCompile(`Inf|∞|p =|Ratio|Wins|worse|better`).FindString(all["terminal"]+all["tables/verdict.md"]), "")
		assertEqual(t, "p", readColumn(t, all["tables/verdict.csv"], "p"), []string{"", ""})
	}
}

func TestConfirmation_ComparesOutcomes(t *testing.T) {
	newFixtureWithGains := func(gains ...float64) fixture {
		return newFixture(10, nssSpec, "mine").withScores(func(c, e, _ int) float64 { return 90 + float64(e)*gains[c] })
	}
	confirmation := func(first, fresh fixture) string {
		return fresh.buildReport(t, Options{OriginalResults: first.writeStore(t, t.TempDir())}).Summary()
	}
	assertContains(t, "one holds", confirmation(newFixtureWithGains(1, 1), newFixtureWithGains(2, -1)), "S1 better better yes", "S2 better worse no")
	assertContains(t, "none holds", confirmation(newFixtureWithGains(0, 1), newFixtureWithGains(0, 0)), "S1 undecided undecided nothing to confirm", "S2 better undecided no")
}

func TestConfirmation_IsNotTruncated(t *testing.T) {
	f := newFixture(2, nssSpec, "a", "b", "c", "d", "e").withSweep(analysis.SamplesSetting, "100", "200", "300")
	assertEqual(t, "rows", strings.Count(f.buildReport(t, Options{OriginalResults: f.writeStore(t, t.TempDir())}).Summary(), " nothing to confirm\n"), 30)
}

func TestTables_StatePredictionMode(t *testing.T) {
	freeRun := func(_, e int, fit *store.Fit) bool {
		if e == 1 {
			fit.Prediction = store.FreeRun
		}
		return true
	}
	f := newFixture(3, nssSpec, "narx").withEdit(freeRun)
	medians := f.buildReport(t, Options{}).tables.medians
	assertEqual(t, "medians", readColumn(t, string(medians.CSV()), "prediction"), []string{"", "free-run"})
	rates := f.withSweep(analysis.SamplesSetting, "100", "200").buildReport(t, Options{Options: analysis.Options{Score: store.ScoreRMSE, Systems: []string{"S1"}}}).tables.rates
	assertEqual(t, "rates", readColumn(t, string(rates.CSV()), "prediction"), []string{"", "free-run"})
}

func TestMediansTable_MarksBestEligibleEstimator(t *testing.T) {
	f := newFixture(6, nssSpec, "mine", "flaky", oracleSpec).withScores(func(c, e, run int) float64 {
		if e == 2 && c == 0 && run == 0 {
			return math.NaN()
		}
		return float64(90 + e)
	})
	assertContains(t, "the medians", string(f.buildReport(t, Options{}).tables.medians.Markdown()), "| Estimator | S1 | S2 |",
		"| mine | **91.00** | 91.00 |", "| flaky | 92.00 (1 failed) | **92.00** |", "| gaussian-oracle | 93.00 | 93.00 |")
}

func TestRatesTable_RecoversKnownExponent(t *testing.T) {
	f := listLayoutFixtures()["rates"]
	f.edit = func(c, e int, fit *store.Fit) bool {
		fit.RMSE = store.Number(float64(1+fit.Run) * math.Pow(float64(f.Cases[c].Samples), -0.2*float64(e+1)))
		return c > 0 || fit.Run > 0
	}
	r := f.buildReport(t, Options{Options: analysis.Options{Systems: []string{"S1"}}})
	table := string(r.tables.rates.CSV())
	assertEqual(t, "runs", readColumn(t, table, "n"), []string{"19", "19", "19"})
	for e, slope := range readColumn(t, table, "slope") {
		assertEqual(t, "slope", math.Round(1e6*parseNumber(t, slope)), -200_000*float64(e+1))
	}
	lead := buildCharts(r.study)[0].figure.Panels[0]
	assertEqual(t, "logarithmic axes", lead.X.Log && lead.Y.Log, true)
}

func TestClaimsTable_AppliesThresholds(t *testing.T) {
	const holds, fails, few = "holds", "does not hold", "too few runs"
	// The first runs of the oracle on S2, and of NSS on S1, are poor.
	poor := func(runs, ofOracle, ofNSS, m int) fixture {
		return newFigure1Fixture(runs).withEdit(func(c, e int, fit *store.Fit) bool {
			if fit.Fit = 90; fit.Oracle != nil {
				fit.Oracle.Chosen = m
			}
			if c == 1 && e == 0 && fit.Run < ofOracle {
				fit.Fit = 79.9
			} else if c == 0 && e == 1 && fit.Run < ofNSS {
				markFailed(fit, "it broke")
			}
			return true
		})
	}
	for name, c := range map[string]struct {
		fixture
		expected []string
	}{
		"on each threshold":   {poor(20, 5, 2, 15), []string{holds, holds, holds, holds, holds}},
		"past each threshold": {poor(20, 4, 3, 16), []string{holds, fails, fails, fails, holds}},
		"low medians":         {newFigure1Fixture(20).withScores(func(_, _, _ int) float64 { return 89.9 }), []string{fails, fails, holds, fails, fails}},
		"19 runs":             {poor(19, 5, 0, 5), []string{few, few, few, few, few}},
		"another study":       {newFixture(20, oracleSpec, nssSpec), nil},
	} {
		assertEqual(t, name, readColumn(t, string(c.buildReport(t, Options{}).tables.claims.CSV()), "finding"), c.expected)
	}

	small := newFigure1Fixture(20)
	small.Cases[0].Settings[0].Value = "200"
	assertContains(t, "the claims", small.buildReport(t, Options{}).Summary(), "These data differ from the paper's (samples = 200)", "no numerical match is claimed")

	centred := newFigure1Fixture(20)
	centred.Cases[0].Raw = false
	assertContains(t, "the claims", centred.buildReport(t, Options{}).Summary(), "These data differ from the paper's (raw = false)")
}
