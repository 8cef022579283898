// Package numeric classifies and compares floating-point values, and gathers vector elements by index.
package numeric

import "math"

// IsFinite reports whether x is neither NaN nor infinite.
func IsFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// IsMeasured reports whether x is not NaN, which marks a missing sample.
func IsMeasured(x float64) bool { return !math.IsNaN(x) }

// IsClose reports whether |actual - expected| <= tolerance. It is false if
// either value is NaN, which the negated comparison with > would accept.
func IsClose(actual, expected, tolerance float64) bool {
	return actual == expected || math.Abs(actual-expected) <= tolerance
}

// GatherRows returns the values at the given rows.
func GatherRows(values []float64, rows []int) []float64 {
	gathered := make([]float64, len(rows))
	for i, t := range rows {
		gathered[i] = values[t]
	}
	return gathered
}
