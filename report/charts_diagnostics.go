package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/report/analysis"
	"montecarlo/report/figure"
	"montecarlo/report/stats"
	"montecarlo/sim/store"
)

// buildOracleChart shows how often each oracle chose each candidate, and each candidate's fit.
func buildOracleChart(study *analysis.Study) chart {
	var panels []figure.Panel
	for _, s := range study.ListSeries() {
		name, candidates := s.SummarizeOracle()
		if candidates == nil {
			continue
		}
		bars := figure.Bars{Style: getStyle(s.Estimator)}
		var fits []stats.Sample
		for _, c := range candidates {
			bars.X, bars.Counts, fits = append(bars.X, float64(c.Value)), append(bars.Counts, float64(c.ChosenCount)), append(fits, c.Fits)
		}
		band, line := newQuartileMarks(bars.X, fits, bars.Style)
		panels = append(panels, figure.Panel{
			Title: formatSeries(s), X: figure.Axis{Label: "Chosen " + name, Integer: true}, Y: figure.Axis{Label: "Runs", Integer: true},
			Marks: []figure.Mark{bars},
		}, figure.Panel{
			Title: formatSeries(s), X: figure.Axis{Label: name, Integer: true}, Y: scoreDisplays[store.ScoreFit].axis,
			Marks: []figure.Mark{band, line},
		})
		addFailures(&panels[len(panels)-1], s)
	}
	return chart{"oracle", "How often the oracle chose each candidate, and each candidate's test fit: the median, in a band over the interquartile range.",
		figure.Figure{MaxColumns: 2, Panels: limitPanels(panels)}, len(panels)}
}

// buildHyperparameterChart has a panel for each hyperparameter that varies, with a box for each case that has it.
func buildHyperparameterChart(study *analysis.Study) chart {
	const maxCases = 12
	caption, cases := "The tuned hyperparameters of the successful fits.", study.Cases
	if len(cases) > maxCases {
		cases = cases[:maxCases]
		caption += fmt.Sprintf(" Only the first %d of %d cases are drawn.", maxCases, len(study.Cases))
	}
	panelsByEstimator, totalPanels := make([][]figure.Panel, len(study.Estimators)), 0
	for i, e := range study.Estimators {
		var all []*analysis.Series
		for _, c := range cases {
			all = append(all, c.GetSeries(e))
		}
		for _, name := range analysis.ListHyperparameterNames(all...) {
			if panel, varies := buildHyperparameterPanel(all, name); varies {
				panelsByEstimator[i] = append(panelsByEstimator[i], panel)
				totalPanels++
			}
		}
	}
	return chart{"hyperparameters", caption, figure.Figure{MaxColumns: 3, Aspect: 0.7, Panels: limitPanelGroups(panelsByEstimator)}, totalPanels}
}

func buildHyperparameterPanel(all []*analysis.Series, name string) (panel figure.Panel, varies bool) {
	const minLogRatio = 50 // of the largest value to the smallest, for a logarithmic axis
	e := all[0].Estimator
	smallest, largest := math.Inf(1), math.Inf(-1)
	for _, s := range all {
		values := s.CollectHyperparameter(name)
		if len(values) == 0 {
			continue
		}
		addFailures(&panel, s)
		smallest, largest = min(smallest, values[0]), max(largest, values[len(values)-1])
		panel.X.Categories = append(panel.X.Categories, figure.Category{Name: formatCase(s.Case), Note: fmt.Sprint("n = ", len(values))})
		panel.Marks = append(panel.Marks, figure.Box{Index: len(panel.Marks), Values: values, Style: getStyle(e), Hollow: e.Oracle})
	}
	panel.Title, panel.Y = formatEstimator(e), figure.Axis{Label: name, Log: smallest > 0 && largest > minLogRatio*smallest}
	return panel, largest > smallest
}

// buildWorstRunChart shows the test outputs of each series' worst successful fit.
func buildWorstRunChart(study *analysis.Study) chart {
	const fitFormat numberFormat = 1
	f := figure.Figure{MaxColumns: 1, Aspect: 0.26}
	scored := slices.DeleteFunc(study.ListSeries(), func(s *analysis.Series) bool { return len(s.Scores) == 0 })
	if len(scored) > 3 {
		f.MaxColumns, f.Aspect = 2, 0.45
	}
	totalPanels, referenceLabel := len(scored), formatReferenceLabel(limitPanels(scored))
	for _, s := range limitPanels(scored) {
		fit := study.Metric.FindWorstFit(s)
		details, err := study.Results.Details(*fit)
		if err != nil || len(details.Measured) == 0 {
			totalPanels-- // users may delete the details to save space
			continue
		}
		var prediction figure.Prediction
		if s.Case.Measured {
			prediction = newMeasuredPrediction(details, s.Case.Axes)
		} else {
			prediction = newSimulatedPrediction(details)
		}
		run := fmt.Sprintf("run %d, ", fit.Run)
		if s.Case.IsSingleRecord() {
			run = ""
		}
		prediction.Title = fmt.Sprintf("%s: %sfit %s", formatSeries(s), run, fitFormat.format(float64(fit.Fit)))
		prediction.MeasuredLabel = referenceLabel
		panel := prediction.Panel()
		addFailures(&panel, s)
		f.Panels, f.Legend = append(f.Panels, panel), prediction.Legend()
	}
	caption := referenceLabel + " and predicted test outputs in the worst run that did not fail, around the largest error."
	if isAllSingleRecords(study) {
		caption = "Measured and predicted test outputs, with gaps where none was measured. A long record is cut to the rows around the largest error."
	}
	return chart{"worst-run", caption, f, totalPanels}
}

// formatReferenceLabel names the test outputs of the series. A simulated one is noiseless.
func formatReferenceLabel(all []*analysis.Series) string {
	switch {
	case !slices.ContainsFunc(all, func(s *analysis.Series) bool { return s.Case.Measured }):
		return "Noiseless"
	case slices.ContainsFunc(all, func(s *analysis.Series) bool { return !s.Case.Measured }):
		return "Measured or noiseless"
	}
	return "Measured"
}

// newStoredPrediction returns all the stored outputs, against their sample numbers.
func newStoredPrediction(details store.Details) figure.Prediction {
	p := figure.Prediction{XLabel: "Test sample"}
	for i, measured := range details.Measured {
		p.X = append(p.X, float64(details.First+i+1))
		p.Measured, p.Predicted = append(p.Measured, float64(measured)), append(p.Predicted, float64(details.Predicted[i]))
	}
	return p
}

// newSimulatedPrediction returns the outputs around the largest error.
func newSimulatedPrediction(details store.Details) figure.Prediction {
	const maxSamples = 60 // more are not distinguishable in print when the input is white
	p := newStoredPrediction(details)
	if len(p.X) > maxSamples {
		absoluteErrors := make([]float64, len(p.X))
		for i := range absoluteErrors {
			absoluteErrors[i] = math.Abs(p.Measured[i] - p.Predicted[i])
		}
		start := min(max(floats.MaxIdx(absoluteErrors)-maxSamples/2, 0), len(p.X)-maxSamples)
		p.X, p.Measured, p.Predicted = p.X[start:][:maxSamples], p.Measured[start:][:maxSamples], p.Predicted[start:][:maxSamples]
	}
	return p
}

// newMeasuredPrediction returns the outputs against their file's rows or times,
// with a gap wherever rows have no output.
func newMeasuredPrediction(details store.Details, axes store.Axes) figure.Prediction {
	if len(details.Rows) != len(details.Measured) {
		return newStoredPrediction(details)
	}
	p := figure.Prediction{Output: axes.Output, XLabel: axes.XLabel}
	addPoint := func(x, measured, predicted float64) {
		p.X, p.Measured, p.Predicted = append(p.X, x), append(p.Measured, measured), append(p.Predicted, predicted)
	}
	for i, row := range details.Rows {
		x := float64(axes.FirstRow + row)
		if i < len(details.Times) {
			x = details.Times[i]
		}
		if i > 0 && row > details.Rows[i-1]+1 {
			addPoint(x, math.NaN(), math.NaN())
		}
		addPoint(x, float64(details.Measured[i]), float64(details.Predicted[i]))
	}
	return p
}
