// Package freerun simulates a model of past outputs on its own predictions, and
// propagates its uncertainty.
package freerun

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
)

// Simulate advances several runs in lockstep, each over its own increasing steps
// of x. It writes each prediction into x's past outputs, if it has any, where later
// steps read it. predict gets one point for each run that has not ended, the indices
// of those runs, and the number of earlier calls.
func Simulate(x *kernel.Regressors, runs [][]int, predict func(points *kernel.Regressors, runIndices []int, stepIndex int) ([]float64, error)) error {
	hasFeedback := x.Channels[len(x.Channels)-1].Output
	for stepIndex := 0; ; stepIndex++ {
		var steps, runIndices []int
		for i, run := range runs {
			if stepIndex < len(run) {
				steps, runIndices = append(steps, run[stepIndex]), append(runIndices, i)
			}
		}
		if steps == nil {
			return nil
		}
		predictions, err := predict(regressors.WithRows(x, steps), runIndices, stepIndex)
		if err != nil {
			return err
		}
		for j := 0; hasFeedback && j < len(steps); j++ {
			regressors.GetPastOutputs(x)[steps[j]] = predictions[j]
		}
	}
}

// divergenceFactor is the multiple of the expected peak output at which a run has diverged.
const divergenceFactor = 100

// Peaks are the largest magnitudes of standardized signals.
type Peaks struct{ Input, Output float64 }

// MeasurePeaks returns the peaks of the signals of x.
func MeasurePeaks(x *kernel.Regressors) (p Peaks) {
	for _, channel := range x.Channels {
		if peak := floats.Norm(channel.Signal, math.Inf(1)); channel.Output {
			p.Output = peak
		} else {
			p.Input = max(p.Input, peak)
		}
	}
	return p
}

// ComputeBound returns the output beyond which a run on x has diverged, for a model
// that was fitted to these peaks. A larger input allows a proportionally larger output.
func (p Peaks) ComputeBound(x *kernel.Regressors) float64 {
	given := MeasurePeaks(x)
	if given.Input > p.Input && p.Input > 0 {
		p.Output *= given.Input / p.Input
	}
	return divergenceFactor * max(p.Output, given.Output)
}
