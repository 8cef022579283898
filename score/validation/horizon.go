package validation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/diagnostics"
	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// PredictAhead returns the prediction of each of the increasing rows t from the
// inputs up to t and the measured outputs up to t - horizon. A model of past outputs
// is simulated from there. A model with coloured noise adds the forecast of its
// disturbance to its simulation. For any other model the result is the simulation.
func PredictAhead(ctx context.Context, model estimators.Model, record systems.Record, rows []int, horizon int) ([]float64, error) {
	switch {
	case horizon < 1:
		return nil, fmt.Errorf("the horizon is %d, and must be at least 1", horizon)
	case len(rows) == 0:
		return nil, nil
	case !slices.IsSorted(rows) || rows[0] < 0 || rows[len(rows)-1] >= record.Len():
		return nil, fmt.Errorf("the rows to predict must increase, within the record's %d rows", record.Len())
	}
	horizon = min(horizon, record.Len())
	if model.Summary().Feedback {
		return predictWithFeedback(ctx, model, record, rows, horizon)
	}
	return predictWithDisturbance(ctx, model, record, rows, horizon)
}

// predictWithFeedback predicts many rows in each call of Predict. For a target row t,
// the outputs after t - horizon are masked. Targets that are a multiple of stride apart
// share a call, since no target's output lags reach the masked rows of the previous one.
func predictWithFeedback(ctx context.Context, model estimators.Model, record systems.Record, rows []int, horizon int) ([]float64, error) {
	if horizon == 1 {
		return diagnostics.PredictRows(ctx, model, record, rows)
	}
	predict := func(targets ...int) ([]float64, error) {
		masked := make([]systems.Segment, len(targets))
		for i, t := range targets {
			masked[i] = systems.Segment{Start: max(t-horizon+1, 0), End: t}
		}
		return diagnostics.PredictRows(ctx, model, record.WithoutOutputs(diagnostics.ListRows(masked)), targets)
	}
	stride, err := findStride(rows[len(rows)-1], horizon, predict)
	if err != nil {
		return nil, err
	}
	targetsByPhase := make([][]int, stride)
	for _, t := range rows {
		targetsByPhase[t%stride] = append(targetsByPhase[t%stride], t)
	}
	byRow := make([]float64, record.Len())
	for _, targets := range targetsByPhase {
		if len(targets) == 0 {
			continue
		}
		predictions, err := predict(targets...)
		if err != nil {
			return nil, err
		}
		for i, t := range targets {
			byRow[t] = predictions[i]
		}
	}
	return numeric.GatherRows(byRow, rows), nil
}

// findStride returns a stride for which predict(row-stride, row) gives the same
// prediction of row as predict(row). A model does not declare its output lags, so
// the window of unmasked outputs between the two targets doubles until that holds.
func findStride(row, horizon int, predict func(targets ...int) ([]float64, error)) (int, error) {
	const initialWindow, tolerance = 128, 1e-12
	unbatched, err := predict(row)
	for window := initialWindow; err == nil; window *= 2 {
		stride := window + horizon - 1
		if stride > row {
			return stride, nil
		}
		var batched []float64
		if batched, err = predict(row-stride, row); err == nil && numeric.IsClose(batched[1], unbatched[0], tolerance*math.Abs(unbatched[0])) {
			return stride, nil
		}
	}
	return 0, err
}

func predictWithDisturbance(ctx context.Context, model estimators.Model, record systems.Record, rows []int, horizon int) ([]float64, error) {
	process := diagnostics.GetDisturbance(model)
	// In each segment, the simulation starts up to process.Order() rows before the first
	// target's forecast origin, to give the past disturbances. It takes at most half
	// of the earlier rows, and leaves the rest for estimating the initial state.
	var spans []systems.Segment
	for _, segment := range record.Segments() {
		first, _ := slices.BinarySearch(rows, segment.Start)
		if end, _ := slices.BinarySearch(rows, segment.End); first < end {
			start := max(rows[first]-horizon+1, segment.Start)
			spans = append(spans, systems.Segment{Start: start - min(process.Order(), (start-segment.Start+1)/2), End: rows[end-1] + 1})
		}
	}
	simulated, err := diagnostics.Simulate(ctx, model, record, diagnostics.ListRows(spans))
	if err != nil {
		return nil, err
	}
	d, byRow := process.Polynomial(), make([]float64, record.Len())
	weights := computeForecastWeights(d, horizon)
	for _, span := range spans {
		length := span.End - span.Start
		predictions := byRow[span.Start:span.End]
		copy(predictions, simulated)
		disturbance := floats.SubTo(make([]float64, length), record.Output[span.Start:span.End], simulated[:length])
		simulated = simulated[length:]
		for t := range disturbance {
			if math.IsNaN(disturbance[t]) {
				disturbance[t] = 0
				for j, coefficient := range d[:min(t, len(d))] {
					disturbance[t] -= coefficient * disturbance[t-1-j]
				}
			}
		}
		for j, weight := range weights {
			if lag := horizon + j; lag < length {
				floats.AddScaled(predictions[lag:], weight, disturbance[:length-lag])
			}
		}
	}
	return numeric.GatherRows(byRow, rows), nil
}

// computeForecastWeights returns w with E[v(t) | v up to t-horizon] = Σ_j w_j v(t-horizon-j),
// for the disturbance v with d(q⁻¹) v = white noise.
// Each step replaces the newest lag by its own one-step forecast.
func computeForecastWeights(d lti.Monic, horizon int) []float64 {
	weights := make([]float64, len(d)+1)
	weights[0] = 1
	for range horizon {
		floats.AddScaledTo(weights[:len(d)], slices.Clone(weights[1:]), -weights[0], d)
	}
	return weights[:len(d)]
}
