package report

import (
	"fmt"
	"slices"

	"montecarlo/internal/group"
	"montecarlo/report/analysis"
	"montecarlo/report/figure"
	"montecarlo/report/stats"
	"montecarlo/sim/store"
)

// maxPanels bounds a chart, so that a very large sweep is still reported in seconds.
const maxPanels = 24

// chart is one kind of figure. One that does not apply to a study has no panels.
type chart struct {
	name, caption string
	figure        figure.Figure
	// totalPanels is the number of panels that it would have without maxPanels.
	totalPanels int
}

func limitPanels[T any](all []T) []T { return all[:min(len(all), maxPanels)] }

// limitPanelGroups concatenates a prefix of each group. It allocates maxPanels
// round-robin, so that a large group does not exclude the later ones.
func limitPanelGroups(groups [][]figure.Panel) []figure.Panel {
	selected, selectedCount := make([][]figure.Panel, len(groups)), 0
	for round := range maxPanels {
		for i, panels := range groups {
			if round < len(panels) && selectedCount < maxPanels {
				selected[i] = panels[:round+1]
				selectedCount++
			}
		}
	}
	return slices.Concat(selected...)
}

// addFailures records on a panel the failed fits of the series that it plots.
func addFailures(panel *figure.Panel, all ...*analysis.Series) {
	for _, s := range all {
		if count := s.CountFailed(); count > 0 {
			panel.Failures = append(panel.Failures, figure.Failures{Series: s.Estimator.Label + " on " + s.Case.Label(), Count: count})
		}
	}
}

// buildCharts returns the charts that apply, apart from the ranking. The first is
// the predictions if every case is a single measured record, else the score against
// a swept setting or value, else the boxplots.
func buildCharts(study *analysis.Study) []chart {
	var charts []chart
	for _, sweep := range analysis.ListSweeps(study) {
		charts = append(charts, buildSweepChart(study, sweep))
	}
	parameters, ablations := group.By(analysis.ListAblations(study), func(a analysis.Ablation) string { return a.Parameter })
	for _, parameter := range parameters {
		charts = append(charts, buildAblationChart(study, ablations[parameter]))
	}
	charts = append(charts, buildBoxplotChart(study), buildPairedChart(study), buildCalibrationChart(study),
		buildOracleChart(study), buildHyperparameterChart(study), buildTimeChart(study))
	if worstRun := buildWorstRunChart(study); isAllSingleRecords(study) {
		charts = slices.Insert(charts, 0, worstRun)
	} else {
		charts = append(charts, worstRun)
	}
	charts = slices.DeleteFunc(charts, func(c chart) bool { return len(c.figure.Panels) == 0 })
	notes := listUnfinishedNotes(study)
	for i := range charts {
		f := &charts[i].figure
		f.Notes = slices.Clone(notes)
		if len(f.Panels) < charts[i].totalPanels {
			f.Notes = append(f.Notes, fmt.Sprintf("Showing %d of %d panels. Choose others with --system and --estimator.", len(f.Panels), charts[i].totalPanels))
		}
	}
	return charts
}

func isAllSingleRecords(study *analysis.Study) bool {
	return !slices.ContainsFunc(study.Cases, func(c *analysis.Case) bool { return !c.IsSingleRecord() })
}

func getStyle(e *analysis.Estimator) figure.Style { return figure.Style(e.DisplayIndex) }

// getRowKey is equal for the cases whose panels share a row: those that differ
// only in the last swept setting, apart from xSetting, which is on the X axis.
func getRowKey(c *analysis.Case, xSetting string) string {
	for _, s := range slices.Backward(c.Settings) {
		if s.Swept && s.Name != xSetting {
			return c.OmitSettings(xSetting, s.Name).Label()
		}
	}
	return ""
}

// newScorePanel returns an empty panel of a case, with the score on its Y axis.
func newScorePanel(study *analysis.Study, c *analysis.Case) figure.Panel {
	return figure.Panel{Title: formatCase(c), Y: getScoreDisplay(study).axis, SharedY: c.System, Group: getRowKey(c, "")}
}

func computeQuartiles(s stats.Sample) [3]float64 {
	return [3]float64{s.Quantile(0.25), s.Median(), s.Quantile(0.75)}
}

// buildRankingChart draws each mean rank with its interval, the best on top.
func buildRankingChart(study *analysis.Study, ranking analysis.Ranking) chart {
	panel := figure.Panel{Y: figure.Axis{Label: "Mean rank (1 is best)", Integer: true}}
	for i, entry := range ranking.Entries {
		x, rank := float64(i), entry.MeanRank
		panel.X.Categories = append(panel.X.Categories, figure.Category{Name: formatEstimator(entry.Estimator)})
		panel.Marks = append(panel.Marks, figure.ErrorBars{
			X: [3]float64{x, x, x}, Y: [3]float64{rank.Low, rank.Value, rank.High}, Style: getStyle(entry.Estimator), Caps: true,
		})
	}
	panel.Y.Includes = []float64{1, float64(len(ranking.Entries))}
	return chart{
		name: "ranking", caption: describeRanking(study, ranking) + ", with its 95% confidence interval. A failed fit ranks last.",
		figure: figure.Figure{Panels: []figure.Panel{panel}, Transposed: true, Notes: listUnfinishedNotes(study)},
	}
}

// buildBoxplotChart has a panel for each case. Up to three are stacked, as in the paper.
func buildBoxplotChart(study *analysis.Study) chart {
	f := figure.Figure{MaxColumns: 1, Aspect: 0.42}
	if len(study.Cases) > 3 || len(analysis.ListSweeps(study)) > 0 {
		f.MaxColumns, f.Aspect = 3, 0.7
	}
	for _, c := range limitPanels(study.Cases) {
		panel := newScorePanel(study, c)
		for i, s := range c.ListSeries(study.Estimators) {
			addFailures(&panel, s)
			note := fmt.Sprint("n = ", len(s.Scores))
			if s.CountFailed() > 0 {
				note += fmt.Sprintf(", %d failed", s.CountFailed())
			}
			panel.X.Categories = append(panel.X.Categories, figure.Category{Name: formatSeriesEstimator(s), Note: note})
			panel.Marks = append(panel.Marks, figure.Box{Index: i, Values: s.Scores, Style: getStyle(s.Estimator), Hollow: s.Estimator.Oracle})
		}
		f.Panels = append(f.Panels, panel)
	}
	return chart{"boxplots", getScoreDisplay(study).axis.Label + " of the n successful fits. A box spans the quartiles, with a line at the median, and is " +
		"hollow for an oracle. Whiskers reach the last value within 1.5 interquartile ranges, and crosses mark the others. " +
		"An arrowhead counts the values beyond the axis.", f, len(study.Cases)}
}

// buildPairedChart plots each challenger's score against the baseline's, run by run.
func buildPairedChart(study *analysis.Study) chart {
	display, tested := getScoreDisplay(study), study.ListTestedVerdicts()
	f := figure.Figure{Title: display.axis.Label + ", run by run", MaxColumns: 3, Aspect: 0.95}
	for _, v := range limitPanels(tested) {
		scatter := figure.Scatter{Style: getStyle(v.Challenger.Estimator)}
		for _, fits := range v.PairedFits {
			if challenger, baseline := fits[0], fits[1]; challenger.Status == store.OK && baseline.Status == store.OK {
				scatter.X = append(scatter.X, study.Metric.GetValue(baseline))
				scatter.Y = append(scatter.Y, study.Metric.GetValue(challenger))
			}
		}
		title := fmt.Sprintf("%s: %d/%d wins", formatCase(v.Challenger.Case), v.Wins, v.Pairs)
		panel := figure.Panel{Title: title, X: display.axis, Y: display.axis, Marks: []figure.Mark{scatter}, EqualAxes: true}
		if rowKey := getRowKey(v.Challenger.Case, ""); rowKey != "" {
			panel.Group = v.Challenger.Estimator.Label + " on " + rowKey
		}
		addFailures(&panel, v.Baseline, v.Challenger)
		panel.X.Label, panel.Y.Label = formatSeriesEstimator(v.Baseline), formatSeriesEstimator(v.Challenger)
		f.Panels = append(f.Panels, panel)
	}
	return chart{"paired", fmt.Sprintf("%s against that of %s, with a point for each run in which neither failed. A point %s is a win.",
		display.axis.Label, formatEstimator(study.Baseline), display.winRegion), f, len(tested)}
}

// buildTimeChart plots each estimator's score against its time per fit.
func buildTimeChart(study *analysis.Study) chart {
	f := figure.Figure{MaxColumns: 3, Aspect: 0.7}
	for _, e := range study.Estimators {
		f.Legend = append(f.Legend, figure.Key{Label: formatEstimator(e), Style: getStyle(e), Marker: true})
	}
	var panels []figure.Panel
	for _, c := range study.Cases {
		panel := newScorePanel(study, c)
		panel.X = figure.Axis{Label: "Seconds per fit", Log: true}
		for _, s := range c.ListSeries(study.Estimators) {
			addFailures(&panel, s)
			if len(s.Scores) > 0 {
				panel.Marks = append(panel.Marks, figure.ErrorBars{X: computeQuartiles(s.Seconds), Y: computeQuartiles(s.Scores), Style: getStyle(s.Estimator)})
			}
		}
		if panel.Marks != nil {
			panels = append(panels, panel)
		}
	}
	f.Panels = limitPanels(panels)
	return chart{"time", getScoreDisplay(study).axis.Label + " against the time per fit: medians, with bars over the interquartile ranges.", f, len(panels)}
}
