package figure

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"montecarlo/report/stats"
)

// extent collects the required values, which set the range of an axis, and the
// optional ones, which extend it by at most maxExtension.
type extent struct{ required, optional []float64 }

// addSample adds the values between the whiskers as required, and the outliers as optional.
func (e *extent) addSample(values []float64) {
	box := stats.NewSample(values).Box()
	for _, value := range values {
		if box.Low <= value && value <= box.High {
			e.required = append(e.required, value)
		} else {
			e.optional = append(e.optional, value)
		}
	}
}

// scale maps an axis's values to lengths along the page.
type scale struct {
	Axis
	// low and high are the smallest and largest value shown, as logarithms on a
	// logarithmic axis. isClippedLow and isClippedHigh report that there are values beyond.
	low, high                   float64
	isClippedLow, isClippedHigh bool
	length                      vg.Length
	// origin is where the axis starts on the page.
	origin vg.Length
	// categoryEdges are the edges of categories that are listed vertically, each as high
	// as its name.
	categoryEdges []float64
}

// maxExtension is the largest extension of an axis to either side for an optional
// value, as a multiple of the range of the required values.
const maxExtension = 2.5

func newScale(axis Axis, e extent) scale {
	s := scale{Axis: axis}
	if axis.Categories != nil {
		s.low, s.high = -0.5, float64(len(axis.Categories))-0.5
		return s
	}
	required := s.transformFinite(e.required)
	if axis.Percent && len(required) > 0 && slices.Max(required) >= 0 {
		required = slices.DeleteFunc(required, func(v float64) bool { return v < 0 })
	}
	if len(required) == 0 {
		required = s.transformFinite(e.optional)
	}
	if len(required) == 0 {
		required = []float64{0, 1}
		if axis.Percent {
			required[1] = 100
		}
	}
	s.low, s.high = slices.Min(required), slices.Max(required)
	if s.high-s.low <= 1e-9*math.Abs(s.high) {
		margin := 1.0
		if !s.Log && !s.Integer && s.high != 0 {
			margin = math.Abs(s.high) / 50
		}
		s.low, s.high = s.low-margin, s.high+margin
	}
	s.extend(e.required, e.optional)
	return s
}

// extend widens the range to the values that are within maxExtension.
func (s *scale) extend(lists ...[]float64) {
	lower, upper := s.low-maxExtension*(s.high-s.low), s.high+maxExtension*(s.high-s.low)
	for _, values := range lists {
		for _, value := range values {
			switch v := s.transform(value); {
			case v < lower:
				s.isClippedLow = true
			case v > upper:
				s.isClippedHigh = true
			case !math.IsNaN(v):
				s.low, s.high = min(s.low, v), max(s.high, v)
			}
		}
	}
}

func (s scale) transform(value float64) float64 {
	switch {
	case s.Log:
		return math.Log10(max(value, 0))
	case s.categoryEdges != nil:
		i := min(int(value+0.5), len(s.categoryEdges)-2)
		return s.categoryEdges[i] + (value+0.5-float64(i))*(s.categoryEdges[i+1]-s.categoryEdges[i])
	}
	return value
}

// transformFinite returns the transformed values that an axis can hold.
func (s scale) transformFinite(values []float64) []float64 {
	kept := make([]float64, 0, len(values))
	for _, value := range values {
		if v := s.transform(value); math.Abs(v) < 1e300 {
			kept = append(kept, v)
		}
	}
	return kept
}

// padding is the distance between an end of the axis and the last value. At a clipped
// end it holds the mark that counts the values beyond.
func (s scale) padding(isClipped bool) vg.Length {
	switch {
	case s.Categories != nil:
		return 0
	case isClipped:
		return 16
	default:
		return 6
	}
}

// start and end are the positions of low and high.
func (s scale) start() vg.Length { return s.origin + s.padding(s.isClippedLow) }
func (s scale) end() vg.Length   { return s.origin + s.length - s.padding(s.isClippedHigh) }

// position returns where a value lies, which may be far off the page.
func (s scale) position(value float64) vg.Length {
	fraction := (s.transform(value) - s.low) / (s.high - s.low)
	return s.start() + (s.end()-s.start())*vg.Length(min(max(fraction, -1e4), 1e4))
}

// limits are the positions between which marks and ticks are drawn.
func (s scale) limits() (first, last vg.Length) {
	inset := func(isClipped bool) vg.Length { return max(s.padding(isClipped)-s.padding(false), 0) }
	return s.origin + inset(s.isClippedLow), s.origin + s.length - inset(s.isClippedHigh)
}

// clampPosition returns the position, clamped to the limits.
func (s scale) clampPosition(value float64) vg.Length {
	first, last := s.limits()
	return min(max(s.position(value), first), last)
}

// getOutsideSide returns -1 or 1 for a value below low or above high, and otherwise 0.
func (s scale) getOutsideSide(value float64) vg.Length {
	switch v := s.transform(value); {
	case v < s.low:
		return -1
	case v > s.high:
		return 1
	default:
		return 0
	}
}
