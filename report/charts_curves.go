package report

import (
	"slices"

	"montecarlo/report/analysis"
	"montecarlo/report/figure"
	"montecarlo/report/stats"
	"montecarlo/score"
)

const (
	// maxBandedCurves is the largest number of curves in a panel that are drawn
	// with bands. More bands would hide each other.
	maxBandedCurves = 4
	// minLogRange is the smallest ratio of largest to smallest level that gets a logarithmic X axis.
	minLogRange = 8
)

// newCurveFigure returns an empty figure for panelCount panels of curveCount curves each.
// MinPanelWidth gives a single column of panels in a figure 88 mm wide.
func newCurveFigure(panelCount, curveCount int) figure.Figure {
	switch {
	case curveCount > maxBandedCurves:
		return figure.Figure{MaxColumns: 2, Aspect: 0.9, MinPanelWidth: 170, MaxPanelHeight: 145}
	case panelCount == 1:
		return figure.Figure{MaxColumns: 1, Aspect: 0.55}
	}
	return figure.Figure{MaxColumns: 3, Aspect: 0.85, MinPanelWidth: 130, MaxPanelHeight: 110}
}

// scoreCurves draws the median score against the levels of a setting or parameter.
type scoreCurves struct {
	// count is the number of curves in a panel.
	count int
	// isNumeric is false if the levels are categories, at which the curves are separate points.
	isNumeric bool
}

func (c scoreCurves) hasBands() bool { return c.isNumeric && c.count <= maxBandedCurves }

func (c scoreCurves) newKey(label string, style figure.Style) figure.Key {
	return figure.Key{Label: label, Style: style, Line: c.isNumeric, Band: c.hasBands(), Marker: true}
}

func (c scoreCurves) describe() string {
	if c.isNumeric && !c.hasBands() {
		return "the median of the successful fits."
	}
	return "the median of the successful fits, and their interquartile range."
}

// setLevels puts the levels on the panel's X axis.
func (c scoreCurves) setLevels(panel *figure.Panel, levels analysis.Levels) {
	if !c.isNumeric {
		for _, text := range levels.Texts {
			panel.X.Categories = append(panel.X.Categories, figure.Category{Name: text})
		}
		return
	}
	first, last := levels.Values[0], levels.Values[len(levels.Values)-1]
	panel.X.Log, panel.X.Ticks = first > 0 && (last >= minLogRange*first || panel.Y.Log), levels.Values
}

// addCurve draws curve number index. all holds one series per level.
func (c scoreCurves) addCurve(panel *figure.Panel, index int, style figure.Style, all []*analysis.Series) {
	addFailures(panel, all...)
	samples := make([]stats.Sample, len(all))
	for i, s := range all {
		samples[i] = s.Scores
	}
	if c.isNumeric {
		band, line := newQuartileMarks(panel.X.Ticks, samples, style)
		line.Markers = true
		if c.hasBands() {
			panel.Marks = slices.Insert(panel.Marks, 0, figure.Mark(band))
		}
		panel.Marks = append(panel.Marks, line)
		return
	}
	for level, scores := range samples {
		if x := float64(level) + 0.7*((float64(index)+0.5)/float64(c.count)-0.5); len(scores) > 0 {
			panel.Marks = append(panel.Marks, figure.ErrorBars{X: [3]float64{x, x, x}, Y: computeQuartiles(scores), Style: style})
		}
	}
}

// newQuartileMarks returns the interquartile band and the median line of one sample per x.
func newQuartileMarks(x []float64, samples []stats.Sample, style figure.Style) (figure.Band, figure.Line) {
	band, line := figure.Band{X: x, Style: style}, figure.Line{X: x, Style: style}
	for _, sample := range samples {
		q := computeQuartiles(sample)
		band.Low, line.Y, band.High = append(band.Low, q[0]), append(line.Y, q[1]), append(band.High, q[2])
	}
	return band, line
}

func buildSweepChart(study *analysis.Study, sweep analysis.Sweep) chart {
	curves := scoreCurves{len(study.Estimators), sweep.Sections[0].Levels.Values != nil}
	f := newCurveFigure(len(sweep.Sections), curves.count)
	for _, e := range study.Estimators {
		f.Legend = append(f.Legend, curves.newKey(formatEstimator(e), getStyle(e)))
	}
	for _, section := range limitPanels(sweep.Sections) {
		panel := newScorePanel(study, section.Cases[0])
		panel.Title, panel.X.Label, panel.Group = section.Common.Label(), formatSettingLabel(sweep.Setting), getRowKey(section.Cases[0], sweep.Setting)
		curves.setLevels(&panel, section.Levels)
		for i, e := range study.Estimators {
			curves.addCurve(&panel, i, getStyle(e), section.ListSeries(e))
		}
		f.Panels = append(f.Panels, panel)
	}
	return chart{"sweep-" + sweep.Setting, getScoreDisplay(study).axis.Label + " against " + sweep.Setting + ": " + curves.describe(), f, len(sweep.Sections)}
}

// buildAblationChart has a panel for each case, with a curve for each of the
// ablations, which have the same parameter, and a horizontal line for the baseline.
func buildAblationChart(study *analysis.Study, ablations []analysis.Ablation) chart {
	levels, parameter := ablations[0].Levels, ablations[0].Parameter
	curves := scoreCurves{len(ablations), levels.Values != nil}
	f := newCurveFigure(len(study.Cases), curves.count)
	for i, a := range ablations {
		first := a.Estimators[0]
		f.Legend = append(f.Legend, curves.newKey(annotateLabel(a.Label, first.Oracle, first.Predictions), figure.Style(i)))
	}
	showsBaseline := study.Baseline.Ablation.Parameter != parameter
	if showsBaseline {
		f.Legend = append(f.Legend, figure.NewReferenceKey("Baseline: "+formatEstimator(study.Baseline)))
	}
	for _, c := range limitPanels(study.Cases) {
		panel := newScorePanel(study, c)
		panel.X.Label = parameter
		curves.setLevels(&panel, levels)
		for i, a := range ablations {
			curves.addCurve(&panel, i, figure.Style(i), c.ListSeries(a.Estimators))
		}
		if showsBaseline {
			addFailures(&panel, c.GetSeries(study.Baseline))
		}
		if scores := c.GetSeries(study.Baseline).Scores; showsBaseline && len(scores) > 0 {
			panel.Marks = slices.Insert(panel.Marks, 0, figure.Mark(figure.Reference{Y: scores.Median()}))
		}
		f.Panels = append(f.Panels, panel)
	}
	caption := getScoreDisplay(study).axis.Label + " against " + parameter + " in the estimator's expression: " + curves.describe()
	return chart{"ablation-" + parameter, caption, f, len(study.Cases)}
}

// buildCalibrationChart plots the observed against the nominal coverage of central predictive intervals.
func buildCalibrationChart(study *analysis.Study) chart {
	var panels []figure.Panel
	levels, isDrawn := score.CalibrationLevels(), map[*analysis.Estimator]bool{}
	hasBands := len(study.Estimators) <= maxBandedCurves
	for _, c := range study.Cases {
		panel := figure.Panel{
			Title: formatCase(c), Group: getRowKey(c, ""), EqualAxes: true,
			X: figure.Axis{Label: "Nominal coverage", Includes: []float64{0, 1}}, Y: figure.Axis{Label: "Observed coverage", Includes: []float64{0, 1}},
		}
		for _, s := range c.ListSeries(study.Estimators) {
			estimates := s.EstimateCalibration()
			if estimates != nil || len(s.Successful) == 0 {
				addFailures(&panel, s)
			}
			if estimates == nil {
				continue
			}
			style := getStyle(s.Estimator)
			band, line := figure.Band{X: levels, Style: style}, figure.Line{X: levels, Style: style, Markers: true}
			for _, e := range estimates {
				band.Low, line.Y, band.High = append(band.Low, max(e.Low, 0)), append(line.Y, e.Value), append(band.High, min(e.High, 1))
			}
			if hasBands {
				panel.Marks = slices.Insert(panel.Marks, 0, figure.Mark(band))
			}
			panel.Marks, isDrawn[s.Estimator] = append(panel.Marks, line), true
		}
		if panel.Marks != nil {
			panels = append(panels, panel)
		}
	}
	f := figure.Figure{Panels: limitPanels(panels), MaxColumns: 3, Aspect: 0.95}
	for _, e := range study.Estimators {
		if isDrawn[e] {
			f.Legend = append(f.Legend, figure.Key{Label: formatEstimator(e), Style: getStyle(e), Line: true, Marker: true})
		}
	}
	caption := "Calibration: the mean fraction of test outputs inside each central predictive interval. Below the diagonal, the intervals are too narrow."
	if hasBands && !isAllSingleRecords(study) {
		caption += " A band is the 95% confidence interval of that mean."
	}
	return chart{"calibration", caption, f, len(panels)}
}
