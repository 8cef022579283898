package figure

import (
	"math"
	"slices"
)

// Correlation is a correlation function of residuals, with its 95% bound under the null hypothesis.
type Correlation struct {
	Title        string
	Lags, Values []float64
	Bound        float64
}

// DrawCorrelations returns a figure with one panel for each correlation function.
func DrawCorrelations(correlations []Correlation) Figure {
	f := Figure{Aspect: signalAspect, Legend: []Key{{Label: "Correlation", Line: true, Marker: true}, {Label: "95% bound at each lag", Style: neutralStyle, Band: true}}}
	for _, c := range correlations {
		ends := []float64{c.Lags[0], c.Lags[len(c.Lags)-1]}
		f.Panels = append(f.Panels, Panel{
			Title: c.Title, X: Axis{Label: "Lag", Integer: true}, Y: Axis{Label: "Correlation"},
			Marks: []Mark{
				Band{X: ends, Low: slices.Repeat([]float64{-c.Bound}, 2), High: slices.Repeat([]float64{c.Bound}, 2), Style: neutralStyle},
				Line{X: c.Lags, Y: c.Values, Markers: true},
			},
		})
	}
	return f
}

// FrequencyResponse is one input's gain and phase in degrees, against radians per
// sample. The deviations may be nil.
type FrequencyResponse struct {
	Title                                   string
	Frequencies, Magnitude, MagnitudeStdDev []float64
	Phase, PhaseStdDev                      []float64
}

// DrawBode returns a magnitude and a phase panel for each response.
func DrawBode(responses []FrequencyResponse) Figure {
	f := Figure{Aspect: signalAspect, Legend: []Key{{Label: "Estimate", Line: true}}}
	for _, r := range responses {
		frequencyAxis := Axis{Label: "Frequency (rad/sample)", Log: true}
		magnitude, phase := Panel{Title: r.Title, X: frequencyAxis, Y: Axis{Label: "Magnitude (dB)"}}, Panel{X: frequencyAxis, Y: Axis{Label: "Phase (degrees)"}}
		// A band that reaches zero is drawn down to this floor.
		floor := max(slices.Min(r.Magnitude)/3, slices.Max(r.Magnitude)*minRelativeGain)
		if r.MagnitudeStdDev != nil {
			band := newCredibleBand(r.Frequencies, r.Magnitude, r.MagnitudeStdDev)
			band.Low, band.High = convertToDecibels(band.Low, floor), convertToDecibels(band.High, floor)
			magnitude.Marks, phase.Marks = []Mark{band}, []Mark{newCredibleBand(r.Frequencies, r.Phase, r.PhaseStdDev)}
			f.Legend = append(f.Legend[:1], Key{Label: "95% credible band", Band: true})
		}
		magnitude.Marks = append(magnitude.Marks, Line{X: r.Frequencies, Y: convertToDecibels(r.Magnitude, floor)})
		phase.Marks = append(phase.Marks, Line{X: r.Frequencies, Y: r.Phase})
		f.Panels = append(f.Panels, magnitude, phase)
	}
	return f
}

// minRelativeGain limits a magnitude axis to 160 dB.
const minRelativeGain = 1e-8

// convertToDecibels returns 20 log₁₀ max(gain, floor), or NaN where that maximum is 0.
func convertToDecibels(gains []float64, floor float64) []float64 {
	decibels := make([]float64, len(gains))
	for i, gain := range gains {
		if decibels[i] = 20 * math.Log10(max(gain, floor)); math.IsInf(decibels[i], 0) {
			decibels[i] = math.NaN()
		}
	}
	return decibels
}
