package workflow

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators"
	"montecarlo/score"
	"montecarlo/systems"
	"montecarlo/systems/measured"
)

const (
	// simulationWindow is the number of past rows that each step of a joint simulation receives.
	simulationWindow = 2000
	// A joint simulation has diverged if |y - mean| > divergenceFactor × (max - min),
	// with the mean, max and min of that output in the identification data.
	divergenceFactor = 100
)

// simulation holds every output of a recording: the measured value, if any, in the
// skipped rows (in all rows with OneStep), and the prediction elsewhere.
// delayed[i][t] aliases outputs[i][t-1], so a write to outputs also updates delayed.
type simulation struct{ outputs, delayed [][]float64 }

// simulate runs the separate models, and then the coupled ones together, row by row.
func (s modelSet) simulate(ctx context.Context, recording measured.Recording, scoring measured.Scoring) (simulation, error) {
	var joint simulation
	means, bounds := make([]float64, len(s)), make([]float64, len(s))
	for output, m := range s {
		test, identificationOutputs := recording.BuildTest(output, scoring), m.listMeasuredOutputs()
		means[output], bounds[output] = stat.Mean(identificationOutputs, nil), divergenceFactor*(floats.Max(identificationOutputs)-floats.Min(identificationOutputs))
		// Index 0 is the output before row 0.
		values := slices.Concat([]float64{means[output]}, test.Output)
		if test.Skip > 0 && !math.IsNaN(values[1]) {
			values[0] = values[1]
		}
		var maskedRows []int
		for row := range test.Len() {
			if math.IsNaN(values[row+1]) || row >= test.Skip && !test.OneStep {
				values[row+1], maskedRows = math.NaN(), append(maskedRows, row)
			}
		}
		joint.outputs, joint.delayed = append(joint.outputs, values[1:]), append(joint.delayed, values[:test.Len()])
		if m.isCoupled || maskedRows == nil {
			continue
		}
		predictions, err := m.Model.Predict(ctx, score.MaskScoredOutputs(m.Model, test), maskedRows)
		if err != nil {
			return joint, err
		}
		for i, row := range maskedRows {
			values[row+1] = predictions[i]
		}
	}
	for row := range recording.Len() {
		for output, m := range s {
			if !math.IsNaN(joint.outputs[output][row]) {
				continue
			}
			value, err := joint.predictRow(ctx, m.Model, recording, output, row)
			if err != nil {
				return joint, err
			}
			if !(math.Abs(value-means[output]) <= bounds[output]) {
				return joint, fmt.Errorf("%w at row %d, at an output of %.3g", estimators.ErrDiverged, recording.FirstRow+row, value)
			}
			joint.outputs[output][row] = value
		}
	}
	return joint, nil
}

// predictRow predicts one output of a coupled model from the rows before it.
func (s simulation) predictRow(ctx context.Context, model estimators.Model, recording measured.Recording, output, row int) (float64, error) {
	// An early window includes later inputs, from which a model estimates the presample input.
	start := max(row-simulationWindow, 0)
	end := min(start+simulationWindow+1, recording.Len())
	extend := func(signal []float64, value float64) []float64 {
		return slices.Concat(signal[start:row+1], slices.Repeat([]float64{value}, end-row-1))
	}
	window := systems.Record{Inputs: appendOtherSignals(recording.Inputs, s.delayed, output), Output: extend(s.outputs[output], math.NaN())}
	for i, input := range window.Inputs {
		if window.Inputs[i] = input[start:end]; i >= len(recording.Inputs) {
			window.Inputs[i] = extend(input, input[row]) // the later outputs are unknown
		}
	}
	if recording.Times != nil {
		window.Times = recording.Times[start:end]
	}
	predictions, err := model.Predict(ctx, window, []int{row - start})
	if err != nil {
		return 0, err
	}
	return predictions[0], ctx.Err()
}

// predictAhead returns every output at each row t after the skipped ones, with the
// coupled models run together from the measured outputs up to t - horizon. Within
// the horizon, the output of a separate model is its free run.
func (s modelSet) predictAhead(ctx context.Context, recording measured.Recording, scoring measured.Scoring, horizon int) ([][]float64, error) {
	scoring.OneStep = true
	joint, err := s.simulate(ctx, recording, scoring)
	if err != nil {
		return nil, err
	}
	known, predictions := make([][]float64, len(s)), make([][]float64, len(s))
	for output, m := range s {
		known[output], predictions[output] = slices.Clone(joint.outputs[output]), make([]float64, recording.Len())
		if !m.isCoupled {
			freeRun := recording.BuildTest(output, measured.Scoring{})
			freeRun.Skip = max(recording.PastRowCount+scoring.Skip-horizon+1, 0)
			if predictions[output], err = m.Model.Predict(ctx, score.MaskScoredOutputs(m.Model, freeRun), listRows(0, recording.Len())); err != nil {
				return nil, err
			}
		}
	}
	for target := recording.PastRowCount + scoring.Skip; target < recording.Len(); target++ {
		start := max(target-horizon+1, 0)
		for row := start; row <= target; row++ {
			for output, m := range s {
				if !m.isCoupled {
					joint.outputs[output][row] = predictions[output][row]
					continue
				}
				joint.outputs[output][row] = math.NaN()
				if joint.outputs[output][row], err = joint.predictRow(ctx, m.Model, recording, output, row); err != nil {
					return nil, err
				}
			}
		}
		for output := range s {
			predictions[output][target] = joint.outputs[output][target]
			copy(joint.outputs[output][start:target+1], known[output][start:])
		}
	}
	return predictions, nil
}

// listRows returns start, ..., end-1.
func listRows(start, end int) []int {
	rows := make([]int, end-start)
	for i := range rows {
		rows[i] = start + i
	}
	return rows
}
