package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

const (
	// minSentinelGap is the least distance of a sentinel value from all other outputs, in units of their range.
	minSentinelGap = 10
	// medianRadius is the number of rows on each side in the running median, and so
	// the longest burst of spikes that is detected.
	medianRadius = 3
	// screeningThreshold and outlierThreshold are in robust standard deviations, of the
	// distance from the running median and of the interpolation error.
	screeningThreshold, outlierThreshold = 5, 8
	// minOutlierSize is the least size of an outlier, in standard deviations of the output.
	minOutlierSize = 0.5
	// interpolationRadius and interpolationInputLags are the orders of the interpolating model.
	interpolationRadius, interpolationInputLags = 2, 10
	// maxTypicalInputSize is the input magnitude, in standard deviations, beyond which a
	// nonlinear plant may legitimately produce an extreme output.
	maxTypicalInputSize = 2
)

// FindOutliers returns the increasing rows whose outputs are gross errors: a
// logger's sentinel value such as -9999, or a spike that neither the neighbouring outputs
// nor the inputs explain.
func FindOutliers(record systems.Record) []int {
	sentinels := findSentinels(record.Output)
	rows := slices.Concat(sentinels, findSpikes(record.WithoutOutputs(sentinels)))
	slices.Sort(rows)
	return rows
}

// findSentinels returns the rows that hold the least or the greatest output, if that
// value repeats in a minority of rows, far from all others. The running median
// would miss a long run of them.
func findSentinels(output []float64) (rows []int) {
	for _, sign := range []float64{-1, 1} {
		extreme, next, opposite, count, measuredCount := math.Inf(-1), math.Inf(-1), math.Inf(1), 0, 0
		for _, y := range output {
			if y *= sign; numeric.IsMeasured(y) {
				measuredCount, opposite = measuredCount+1, min(opposite, y)
				switch {
				case y > extreme:
					extreme, next, count = y, extreme, 1
				case y == extreme:
					count++
				default:
					next = max(next, y)
				}
			}
		}
		if count > 1 && 2*count < measuredCount && next > opposite && extreme-next > minSentinelGap*(next-opposite) {
			for t, y := range output {
				if sign*y == extreme {
					rows = append(rows, t)
				}
			}
		}
	}
	return rows
}

// findSpikes screens for rows far from the running median, and confirms them by a linear
// interpolation of the output that is fitted without them.
func findSpikes(record systems.Record) []int {
	medians := computeRunningMedians(record)
	distances := make([]float64, len(medians))
	for t, median := range medians {
		distances[t] = math.Abs(record.Output[t] - median)
	}
	_, outputStdDev := stat.PopMeanStdDev(sampleMeasured(medians), nil)
	threshold := max(screeningThreshold*estimateScale(distances), minOutlierSize*outputStdDev)
	var screenedRows []int
	for t, distance := range distances {
		if distance > threshold {
			screenedRows = append(screenedRows, t)
		}
	}
	// The second pass uses the original outputs at the rows that the first did not confirm, which
	// improves the interpolation.
	spikes := confirmSpikes(record, medians, screenedRows, screenedRows)
	if len(spikes) < len(screenedRows) {
		return confirmSpikes(record, medians, spikes, screenedRows)
	}
	return spikes
}

// confirmSpikes returns the candidates whose interpolation error exceeds the outlier threshold.
// candidates is a subset of screenedRows.
func confirmSpikes(record systems.Record, medians []float64, candidates, screenedRows []int) []int {
	if len(candidates) == 0 {
		return nil
	}
	cleaned := record
	cleaned.Output = slices.Clone(record.Output)
	for _, t := range candidates {
		cleaned.Output[t] = medians[t]
	}
	model := newInterpolator(cleaned, record.Output)
	if !slices.ContainsFunc(model.output, func(y float64) bool { return y != 0 }) {
		return nil
	}
	threshold := max(outlierThreshold*estimateScale(model.computeErrors(model.output)), minOutlierSize)
	model.signals = model.atRows(candidates, record)
	// A short pulse from the plant is interpolated well from its original neighbours. So are the
	// inner rows of a burst of spikes, but not its first and last.
	fromCleaned, fromOriginal := model.computeErrors(model.output), model.computeErrors(model.original)
	var spikes, burst []int
	isConfirmed := false
	for i, t := range candidates {
		limit := threshold * math.Pow(max(model.measureInputSize(t, trimUnmeasured(record, model.findSegment(t)))/maxTypicalInputSize, 1), 3)
		if fromCleaned[i] > limit {
			burst, isConfirmed = append(burst, t), isConfirmed || fromOriginal[i] > limit
		}
		if i+1 == len(candidates) || candidates[i+1] > t+interpolationRadius {
			if isConfirmed {
				spikes = append(spikes, burst...)
			}
			burst, isConfirmed = nil, false
		}
	}
	return model.removeNonlinearResponses(spikes, screenedRows)
}

// trimUnmeasured returns a segment without its leading and trailing unmeasured rows.
func trimUnmeasured(record systems.Record, segment systems.Segment) systems.Segment {
	for segment.Start < segment.End && !numeric.IsMeasured(record.Output[segment.Start]) {
		segment.Start++
	}
	for segment.Start < segment.End && !numeric.IsMeasured(record.Output[segment.End-1]) {
		segment.End--
	}
	return segment
}

// computeRunningMedians returns the median of the measured outputs around each
// measured row, within its segment, and NaN at the other rows.
func computeRunningMedians(record systems.Record) []float64 {
	medians := slices.Clone(record.Output)
	const width = 2*medianRadius + 1
	for _, segment := range record.Segments() {
		values := slices.DeleteFunc(slices.Clone(record.Output[segment.Start:segment.End]), math.IsNaN)
		for t, i := segment.Start, 0; t < segment.End && len(values) >= width; t++ {
			if numeric.IsMeasured(record.Output[t]) {
				medians[t] = computeMedianOfSeven([width]float64(values[min(max(i-medianRadius, 0), len(values)-width):]))
				i++
			}
		}
	}
	return medians
}

// computeMedianOfSeven is a selection network, which has no branches to mispredict.
func computeMedianOfSeven(v [7]float64) float64 {
	// Neither the least nor the greatest of any five can be the median of seven.
	for _, pair := range [...][2]int{{0, 1}, {2, 3}, {0, 2}, {1, 3}, {0, 4}, {3, 4}} {
		v[pair[0]], v[pair[1]] = min(v[pair[0]], v[pair[1]]), max(v[pair[0]], v[pair[1]])
	}
	// Likewise, drop the least and the greatest of v[1], v[2], v[3] and v[5], which leaves low, high
	// and v[6].
	low, high := max(min(v[1], v[2]), min(v[3], v[5])), min(max(v[1], v[2]), max(v[3], v[5]))
	return max(min(low, high), min(max(low, high), v[6]))
}

// estimateScale returns the standard deviation of a normal variable from the 90th
// percentile of its magnitudes. The median would be 0 for a quantized signal.
func estimateScale(magnitudes []float64) float64 { return computeQuantile(magnitudes, 0.9) / 1.645 }
