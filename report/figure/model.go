package figure

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// BandStdDevs is the half-width of a normal 95% band, in standard deviations.
const BandStdDevs = 1.959963984540054

// signalAspect is the height of a panel over its width, for signals against time.
const signalAspect = 0.42

// Prediction is a model's output beside the measured one. A NaN leaves a gap.
type Prediction struct {
	Title string
	// Output labels the vertical axis, and XLabel the horizontal one: by
	// default "Output" and "Sample".
	Output, XLabel         string
	X, Measured, Predicted []float64
	// MeasuredLabel is the legend's name for Measured: by default "Measured".
	MeasuredLabel string
	// StdDev is the standard deviation of each prediction, or nil.
	StdDev []float64
}

// Panel draws the prediction, with its 95% band, over the measurements.
func (p Prediction) Panel() Panel {
	panel := Panel{Title: p.Title, X: Axis{Label: cmp.Or(p.XLabel, "Sample")}, Y: Axis{Label: cmp.Or(p.Output, "Output")}}
	if p.StdDev != nil {
		panel.Marks = append(panel.Marks, newCredibleBand(p.X, p.Predicted, p.StdDev))
	}
	if p.Measured != nil {
		panel.Marks = append(panel.Marks, Line{X: p.X, Y: p.Measured, Style: neutralStyle})
	}
	panel.Marks = append(panel.Marks, Line{X: p.X, Y: p.Predicted, Optional: true})
	return panel
}

// Legend returns the keys of Panel.
func (p Prediction) Legend() []Key {
	keys := []Key{{Label: "Predicted", Line: true}}
	if p.Measured != nil {
		keys = slices.Insert(keys, 0, Key{Label: cmp.Or(p.MeasuredLabel, "Measured"), Style: neutralStyle, Line: true})
	}
	if p.StdDev != nil {
		keys = append(keys, Key{Label: "95% credible band", Band: true})
	}
	return keys
}

// Figure returns the prediction as a figure of its own.
func (p Prediction) Figure() Figure { return DrawPredictions([]Prediction{p}) }

// DrawPredictions returns a figure with one panel for each prediction.
func DrawPredictions(predictions []Prediction) Figure {
	f := Figure{Aspect: signalAspect}
	for _, p := range predictions {
		f.Panels = append(f.Panels, p.Panel())
		if legend := p.Legend(); len(legend) > len(f.Legend) {
			f.Legend = legend
		}
	}
	return f
}

// ImpulseResponse is the posterior of one input's impulse response.
type ImpulseResponse struct {
	Title, LagLabel    string
	Lags, Mean, StdDev []float64
}

// DrawImpulseResponses returns a figure of each response with its 95% band.
func DrawImpulseResponses(responses []ImpulseResponse) Figure {
	f := Figure{Aspect: signalAspect, Legend: []Key{{Label: "Estimate", Line: true}, {Label: "95% credible band", Band: true}}}
	for _, r := range responses {
		r = r.trimTail()
		band := newCredibleBand(r.Lags, r.Mean, r.StdDev)
		band.Optional = false
		f.Panels = append(f.Panels, Panel{
			Title: r.Title, X: Axis{Label: r.LagLabel}, Y: Axis{Label: "Impulse response"},
			Marks: []Mark{band, Line{X: r.Lags, Y: r.Mean}},
		})
	}
	return f
}

// trimTail drops the last lags, at which the band is below minRelativeMagnitude of its
// peak, except for a margin of 25% plus 5 lags.
func (r ImpulseResponse) trimTail() ImpulseResponse {
	const minRelativeMagnitude = 0.002
	envelope := make([]float64, len(r.Mean))
	peak := 0.0
	for i, mean := range r.Mean {
		envelope[i] = math.Abs(mean) + BandStdDevs*r.StdDev[i]
		peak = max(peak, envelope[i])
	}
	end := len(envelope)
	for end > 0 && envelope[end-1] < minRelativeMagnitude*peak {
		end--
	}
	end = min(end+end/4+5, len(envelope))
	r.Lags, r.Mean, r.StdDev = r.Lags[:end], r.Mean[:end], r.StdDev[:end]
	return r
}

// ComputeBand returns the limits of a normal 95% band.
func ComputeBand(mean, deviation []float64) (lower, upper []float64) {
	return floats.AddScaledTo(make([]float64, len(mean)), mean, -BandStdDevs, deviation),
		floats.AddScaledTo(make([]float64, len(mean)), mean, BandStdDevs, deviation)
}

func newCredibleBand(x, mean, deviation []float64) Band {
	lower, upper := ComputeBand(mean, deviation)
	return Band{X: x, Low: lower, High: upper, Optional: true}
}
