package report

import (
	"fmt"
	"slices"
	"strings"

	"montecarlo/internal/prose"
	"montecarlo/report/analysis"
	"montecarlo/report/internal/tabular"
	"montecarlo/report/stats"
	"montecarlo/sim/store"
)

const stdErrNote = "In brackets: the Monte Carlo standard error."

func buildSummaryTable(study *analysis.Study) tabular.Table {
	t := newSeriesTable(study, "summary", getScoreDisplay(study).axis.Label+" over the runs.",
		newNumericColumn("n", "n"), newNumericColumn("Failed", "failed"), newNumericColumn("", "missing"),
		newNumericColumn("Q1", "q1"), newNumericColumn("Median", "median", "median_se"), newNumericColumn("Q3", "q3"),
		newNumericColumn("Mean", "mean", "mean_se"), newNumericColumn("Worst", "worst"), newNumericColumn("s/fit", "seconds"))
	t.Notes = []string{stdErrNote + " s/fit: median seconds per fit."}
	all := slices.DeleteFunc(study.ListSeries(), func(s *analysis.Series) bool { return s.Case.IsSingleRecord() })
	formats, secondsFormat := chooseScoreFormats(study), chooseSecondsFormat(all)
	for _, s := range all {
		f, worst := formats[s.Case.System], tabular.Cell{}
		if len(s.Scores) > 0 {
			worst = f.newCell(study.Metric.GetValue(study.Metric.FindWorstFit(s)))
		}
		t.addSeriesRow(s, newCountCell(len(s.Scores)), newNonzeroCountCell(s.CountFailed()), tabular.Cell{Values: newCountCell(s.CountMissing()).Values},
			f.newCell(s.Scores.Quantile(0.25)), f.newStdErrCell(s.Scores.EstimateMedian()), f.newCell(s.Scores.Quantile(0.75)),
			f.newStdErrCell(s.Scores.EstimateMean()), worst, secondsFormat.newPositiveCell(s.Seconds.Median()))
	}
	if slices.ContainsFunc(all, func(s *analysis.Series) bool { return s.CountFailed() > 0 }) {
		t.Notes = append(t.Notes, "Failed fits are not among the n.")
	}
	return t.Table
}

// buildMeasuredTable lists the scores on single records, and any published results beside them.
func buildMeasuredTable(study *analysis.Study) tabular.Table {
	const fitFormat numberFormat = 2
	t := newSeriesTable(study, "measured", "Scores on the test record of measured data.",
		newNumericColumn("Fit (%)", "fit"), newNumericColumn("RMSE", "rmse"), newNumericColumn("Seconds", "seconds"),
		newTextColumn("Status", "status"), newTextColumn("Source", "source"))
	t.Notes = []string{"One record gives no Monte Carlo error, and so no verdict."}
	secondsFormat := chooseSecondsFormat(study.ListSeries())
	var sources []string
	var empty tabular.Cell
	for _, c := range study.Cases {
		if !c.IsSingleRecord() {
			continue
		}
		rmseFormat := chooseRecordRMSEFormat(study, c)
		for _, s := range c.ListSeries(study.Estimators) {
			if len(s.Successful) == 0 {
				t.addSeriesRow(s, empty, empty, empty, tabular.NewTextCell(explainMissingScore(s)), empty)
				continue
			}
			fit := s.Successful[0]
			t.addSeriesRow(s, fitFormat.newCell(float64(fit.Fit)), rmseFormat.newCell(float64(fit.RMSE)),
				secondsFormat.newPositiveCell(fit.Seconds), tabular.Cell{Values: []string{string(store.OK)}}, empty)
		}
		for _, published := range c.Published {
			if !slices.Contains(sources, published.Source) {
				sources = append(sources, published.Source)
				t.Notes = append(t.Notes, fmt.Sprintf("[%d] %s.", len(sources), strings.TrimSuffix(published.Source, ".")))
			}
			source := tabular.Cell{Text: fmt.Sprintf("[%d]", slices.Index(sources, published.Source)+1), Values: []string{published.Source}}
			t.addRow(c.Case, tabular.NewTextCell(published.Method+" (published)"),
				empty, rmseFormat.newCell(published.RMSE), empty, tabular.Cell{Values: []string{"published"}}, source)
		}
	}
	return t.Table
}

func chooseRecordRMSEFormat(study *analysis.Study, c *analysis.Case) numberFormat {
	var rmses []stats.Estimate
	for _, s := range c.ListSeries(study.Estimators) {
		for _, fit := range s.Successful {
			rmses = append(rmses, stats.Estimate{Value: float64(fit.RMSE)})
		}
	}
	for _, published := range c.Published {
		rmses = append(rmses, stats.Estimate{Value: published.RMSE})
	}
	return chooseFormat(anyDecimals, rmses...)
}

func explainMissingScore(s *analysis.Series) string {
	switch {
	case len(s.Successful) > 0:
		return "no score"
	case len(s.Fits) > 0:
		return string(store.Failed)
	}
	return "missing"
}

// buildMediansTable has a row for each case of a sweep, and otherwise a row for each estimator.
func buildMediansTable(study *analysis.Study) tabular.Table {
	t := tabular.Table{
		Name: "medians", Caption: getScoreDisplay(study).axis.Label + ": the median of each estimator on each system.",
		Notes: []string{"Bold: the best median among the estimators that are not oracles and never failed."},
	}
	formats := chooseScoreFormats(study)
	switch {
	case len(study.Cases) < 2:
	case len(analysis.ListSweeps(study)) > 0:
		keys := newCaseColumns(study, tabular.Key)
		t.Columns = slices.Clone(keys)
		for _, e := range study.Estimators {
			t.Columns = append(t.Columns, newNumericColumn(formatEstimator(e), formatEstimator(e)))
		}
		for _, c := range study.Cases {
			t.Rows = append(t.Rows, append(keys.newCells(c.Case), newMedianCells(study, c, formats[c.System])...))
		}
	default:
		t.Columns = []tabular.Column{newEstimatorColumn(tabular.Key)}
		for _, e := range study.Estimators {
			t.Rows = append(t.Rows, []tabular.Cell{newEstimatorCell(e.Label, e.Oracle, e.Predictions)})
		}
		for _, c := range study.Cases {
			t.Columns = append(t.Columns, newNumericColumn(formatCase(c), c.Label()))
			for i, cell := range newMedianCells(study, c, formats[c.System]) {
				t.Rows[i] = append(t.Rows[i], cell)
			}
		}
	}
	return t
}

// newMedianCells returns a cell for each estimator on a case. Medians that print
// the same as the best one are bold too.
func newMedianCells(study *analysis.Study, c *analysis.Case, f numberFormat) []tabular.Cell {
	all := c.ListSeries(study.Estimators)
	best, cells := study.Metric.FindBestSeries(all), make([]tabular.Cell, len(all))
	for i, s := range all {
		cell := f.newCell(s.Scores.Median())
		cell.Bold = s.IsEligibleAsBest() && cell.Text == f.format(best.Scores.Median())
		if len(s.Scores) == 0 {
			cell.Text = explainMissingScore(s)
		} else if s.CountFailed() > 0 {
			cell.Text += fmt.Sprintf(" (%d failed)", s.CountFailed())
		}
		cells[i] = cell
	}
	return cells
}

// buildUncertaintyTable lists the coverage and NLPD of each series. study.Metric must be the NLPD.
func buildUncertaintyTable(study *analysis.Study) tabular.Table {
	const coverageFormat numberFormat = 3
	t := newSeriesTable(study, "uncertainty", "Predictive uncertainty on the test outputs.",
		newNumericColumn("n", "n"), newNumericColumn("Coverage", "coverage", "coverage_se"),
		newNumericColumn("NLPD", "nlpd", "nlpd_se"), newTextColumn("By NLPD", "nlpd_verdict", "nlpd_p"))
	t.Notes = []string{"Coverage: mean fraction inside the 95% band, ideally 0.95. NLPD: median negative log predictive density, ideally low."}
	verdicts, formats := map[*analysis.Series]tabular.Cell{}, chooseScoreFormats(study)
	for _, v := range study.ListTestedVerdicts() {
		verdicts[v.Challenger] = tabular.Cell{Text: string(v.Outcome), Values: []string{string(v.Outcome), formatExact(v.P)}}
	}
	hasStdErr := false
	for _, s := range study.ListSeries() {
		if coverages := s.CollectCoverage(); len(coverages) > 0 {
			t.addSeriesRow(s, newCountCell(len(coverages)), coverageFormat.newStdErrCell(coverages.EstimateMean()),
				formats[s.Case.System].newStdErrCell(s.Scores.EstimateMedian()), verdicts[s])
			hasStdErr = hasStdErr || len(coverages) > 1
		}
	}
	if hasStdErr {
		t.Notes = append(t.Notes, stdErrNote)
	}
	if len(verdicts) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("By NLPD: the paired verdict against %s, Holm-corrected for %s.",
			formatEstimator(study.Baseline), prose.FormatCount(study.ComparisonCount, "comparison")))
	}
	return t.Table
}

func buildAblationTable(study *analysis.Study) tabular.Table {
	ablations := analysis.ListAblations(study)
	valueColumn := tabular.Column{Title: "Value", Fields: []string{"value"}, Role: tabular.Key}
	valueColumn.Numeric = !slices.ContainsFunc(ablations, func(a analysis.Ablation) bool { return a.Levels.Values == nil })
	t := newSeriesTable(study, "ablation", getScoreDisplay(study).axis.Label+" at each value that is swept inside an estimator's expression.",
		tabular.Column{Title: "Parameter", Fields: []string{"parameter"}, Role: tabular.Key}, valueColumn, newNumericColumn("n", "n"),
		newNumericColumn("Failed", "failed"), newNumericColumn("Q1", "q1"), newNumericColumn("Median", "median", "median_se"), newNumericColumn("Q3", "q3"))
	t.Notes = []string{stdErrNote}
	formats := chooseScoreFormats(study)
	for _, c := range study.Cases {
		f := formats[c.System]
		for _, a := range ablations {
			for i, s := range c.ListSeries(a.Estimators) {
				t.addRow(c.Case, newEstimatorCell(a.Label, s.Estimator.Oracle, s.Predictions),
					tabular.NewTextCell(a.Parameter), tabular.NewTextCell(a.Levels.Texts[i]), newCountCell(len(s.Scores)), newNonzeroCountCell(s.CountFailed()),
					f.newCell(s.Scores.Quantile(0.25)), f.newStdErrCell(s.Scores.EstimateMedian()), f.newCell(s.Scores.Quantile(0.75)))
			}
		}
	}
	return t.Table
}

// buildRatesTable gives the exponent of each estimator's RMSE in the sample count.
func buildRatesTable(study *analysis.Study) tabular.Table {
	const slopeFormat numberFormat = 3
	t := newSeriesTable(study, "rates", "The rate at which the test RMSE falls with the sample count N.",
		newNumericColumn("n", "n"), newNumericColumn("Slope (95% CI)", "slope", "slope_low", "slope_high"))
	t.Notes = []string{"Slope: of log RMSE against log N, by least squares within a run, and averaged over the n runs that succeeded at every N."}
	for _, sweep := range analysis.ListSweeps(study) {
		if sweep.Setting != analysis.SamplesSetting || study.Metric.Score != store.ScoreRMSE {
			continue
		}
		for _, section := range sweep.Sections {
			for _, e := range study.Estimators {
				slopes := section.FitConvergenceRates(e)
				t.addRow(section.Common, newEstimatorCell(e.Label, e.Oracle, e.Predictions),
					newCountCell(len(slopes)), slopeFormat.newIntervalCell(slopes.EstimateMean()))
			}
		}
	}
	return t.Table
}
