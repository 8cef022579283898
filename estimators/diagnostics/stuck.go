package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

const (
	// stuckLengthRatio is the least length of a stuck run, in units of the 90th
	// percentile of the lengths of all runs of equal outputs.
	stuckLengthRatio = 10
	// minStuckInputStdDev is the least standard deviation of an input during a stuck
	// run, relative to that over the record.
	minStuckInputStdDev = 0.3
	// saturationJumpRatio bounds the step into saturation, relative to the 99th
	// percentile of the output's steps.
	saturationJumpRatio = 3
)

// outputRun is consecutive measured outputs with one value.
type outputRun struct {
	systems.Segment
	value float64
	count int
	// entryStep is the distance from the previous output, or NaN at a segment's start.
	entryStep float64
}

// FindStuckRanges returns the row ranges in which the output repeats one value
// although the input varies, for far longer than its quantization explains. It
// leaves out saturation, a dead zone and the initial dead time.
func FindStuckRanges(record systems.Record) []systems.Segment {
	var runs []outputRun
	lowest, highest := math.Inf(1), math.Inf(-1)
	visitOutputRuns(record, func(run outputRun) {
		lowest, highest = min(lowest, run.value), max(highest, run.value)
		if run.count >= stuckLengthRatio {
			runs = append(runs, run)
		}
	})
	if len(runs) == 0 {
		return nil
	}
	var lengths, steps []float64
	visitOutputRuns(record, func(run outputRun) {
		lengths, steps = append(lengths, float64(run.count)), append(steps, run.entryStep)
	})
	typicalLength, maxStep := computeQuantile(lengths, 0.9), saturationJumpRatio*computeQuantile(steps, 0.99)
	// A stuck sensor holds an arbitrary value, whereas a dead zone holds the same one each time.
	repeatCounts := map[float64]int{}
	visitOutputRuns(record, func(run outputRun) {
		if float64(run.count) > 2*typicalLength {
			repeatCounts[run.value]++
		}
	})
	runs = slices.DeleteFunc(runs, func(run outputRun) bool {
		isPlantLimit := (run.value == lowest || run.value == highest || repeatCounts[run.value] > 1) && !(run.entryStep > maxStep)
		return isPlantLimit || float64(run.count) < stuckLengthRatio*typicalLength
	})
	if len(runs) == 0 {
		return nil
	}
	delays, inputs := EstimateDeadTimes(record), standardize(record, 0).inputs
	var ranges []systems.Segment
	for _, run := range runs {
		activeCount := 0
		for i, input := range inputs {
			// The last inputs of the run have not yet had time to move the output.
			end := run.End - delays[i] - stuckLengthRatio/2
			start := max(run.Start-delays[i], 0)
			if end-start >= stuckLengthRatio/2 && stat.PopStdDev(input[start:end], nil) > minStuckInputStdDev {
				activeCount++
			}
		}
		// A quantized output can stay constant while an input of small gain varies, so all inputs
		// must vary unless outputs rarely repeat.
		if activeCount == len(inputs) || (activeCount > 0 && typicalLength == 1) {
			ranges = append(ranges, run.Segment)
		}
	}
	return ranges
}

// visitOutputRuns calls visit for each maximal run, in order. Unmeasured rows do not end a run.
func visitOutputRuns(record systems.Record, visit func(outputRun)) {
	for _, segment := range record.Segments() {
		run := outputRun{value: math.NaN()}
		for t := segment.Start; t < segment.End; t++ {
			y := record.Output[t]
			if !numeric.IsMeasured(y) {
				continue
			}
			if y != run.value {
				if run.count > 0 {
					visit(run)
				}
				run = outputRun{Segment: systems.Segment{Start: t}, value: y, entryStep: math.Abs(y - run.value)}
			}
			run.End, run.count = t+1, run.count+1
		}
		if run.count > 0 {
			visit(run)
		}
	}
}

// ListRows returns the rows of the ranges.
func ListRows(ranges []systems.Segment) []int {
	var rows []int
	for _, r := range ranges {
		for t := r.Start; t < r.End; t++ {
			rows = append(rows, t)
		}
	}
	return rows
}
