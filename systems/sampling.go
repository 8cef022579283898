package systems

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// periodTolerance is the relative difference at which two sampling periods are distinct.
const periodTolerance = 0.02

// Instants are the increasing sampling instants of one experiment.
type Instants []float64

func (t Instants) computeIntervals() []float64 {
	return floats.SubTo(make([]float64, len(t)-1), t[1:], t[:len(t)-1])
}

// Period returns the mean sampling interval, or 0 for fewer than two instants.
func (t Instants) Period() float64 {
	if len(t) < 2 {
		return 0
	}
	return (t[len(t)-1] - t[0]) / float64(len(t)-1)
}

// HasPeriod reports whether Period equals period, to within periodTolerance and
// the error that jitter in the first and last instants can cause.
func (t Instants) HasPeriod(period float64) bool {
	if len(t) < 2 || period == 0 {
		return true
	}
	intervals := t.computeIntervals()
	jitter := (slices.Max(intervals) - slices.Min(intervals)) / float64(len(intervals))
	return math.Abs(t.Period()-period) <= periodTolerance*period+jitter
}

// FindGap returns the first row whose interval from the previous row is a gap,
// or 0 if there is none, and the median interval.
func (t Instants) FindGap() (row int, median float64) {
	if len(t) < 2 {
		return 0, 0
	}
	intervals := t.computeIntervals()
	median = slices.Sorted(slices.Values(intervals))[(len(intervals)-1)/2]
	return slices.IndexFunc(intervals, func(interval float64) bool { return IsGap(interval, median) }) + 1, median
}

// IsGap reports whether |interval - period| ≥ period/2, which jitter or rounding cannot cause.
func IsGap(interval, period float64) bool { return math.Abs(interval-period) >= period/2 }
