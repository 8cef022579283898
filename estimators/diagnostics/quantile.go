package diagnostics

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/numeric"
)

// sampleMeasured returns at most maxRegressionRows of the values that are not NaN.
func sampleMeasured(values []float64) []float64 {
	count := floats.Count(numeric.IsMeasured, values)
	sample, index := make([]float64, 0, min(count, maxRegressionRows)), 0
	for _, value := range values {
		if numeric.IsMeasured(value) {
			if index*cap(sample) >= len(sample)*count && len(sample) < cap(sample) {
				sample = append(sample, value)
			}
			index++
		}
	}
	return sample
}

// computeQuantile returns the p-quantile of the values that are not NaN, or 0 if there are none.
func computeQuantile(values []float64, p float64) float64 {
	sample := sampleMeasured(values)
	if len(sample) == 0 {
		return 0
	}
	return selectOrderStatistic(sample, max(int(math.Ceil(p*float64(len(sample))))-1, 0))
}

// selectOrderStatistic returns the element that would have the given index if values were sorted,
// by Hoare's quickselect. It reorders values.
func selectOrderStatistic(values []float64, index int) float64 {
	for first, last := 0, len(values)-1; first < last; {
		pivot, i, j := values[index], first, last
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < index {
			first = i
		}
		if index < i {
			last = j
		}
	}
	return values[index]
}
