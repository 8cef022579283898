package diagnostics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators"
	"montecarlo/internal/lti"
	"montecarlo/systems"
)

const (
	// maxNoiseOrder is the order of the autoregression that represents a model's disturbance.
	maxNoiseOrder = 50
	// maxResidualRows bounds the rows that the check of residuals predicts.
	maxResidualRows = 1000
	// maxResidualOrder is the highest order of an autoregression that is fitted to residuals.
	maxResidualOrder = 8
	// minPredictableFraction is the fraction of the residuals' variance that their own
	// past must predict for a warning. It is that of a lag-1 correlation of 0.55.
	minPredictableFraction = 0.3
	// minResidualSize is the least standard deviation of residuals that get a
	// warning, relative to that of the output.
	minResidualSize = 0.01
)

// GetDisturbance returns the autoregression that matches a model's disturbance. It
// is white unless the model is an estimators.ColouredNoiseModel.
func GetDisturbance(model estimators.Model) lti.Autoregression {
	if coloured, ok := model.(estimators.ColouredNoiseModel); ok {
		if autocovariance := coloured.NoiseAutocovariance(maxNoiseOrder + 1); len(autocovariance) > 0 {
			return lti.NewAutoregression(lti.FitLevinson(autocovariance))
		}
	}
	return lti.NewAutoregression(nil)
}

// Simulate returns a model's free run at increasing rows. Each segment's outputs are set to NaN from
// its first requested row on. All outputs are NaN unless the model's summary has Feedback or
// EstimatesInitialState.
func Simulate(ctx context.Context, model estimators.Model, record systems.Record, rows []int) ([]float64, error) {
	summary, visible := model.Summary(), record
	visible.Output = slices.Repeat([]float64{math.NaN()}, record.Len())
	for _, segment := range record.Segments() {
		if i, _ := slices.BinarySearch(rows, segment.Start); i < len(rows) && (summary.Feedback || summary.EstimatesInitialState) {
			copy(visible.Output[segment.Start:], record.Output[segment.Start:min(rows[i], segment.End)])
		}
	}
	return PredictRows(ctx, model, visible, rows)
}

// PredictRows is model.Predict with a check of the number of predictions.
func PredictRows(ctx context.Context, model estimators.Model, record systems.Record, rows []int) ([]float64, error) {
	predictions, err := model.Predict(ctx, record, rows)
	if err == nil && len(predictions) != len(rows) {
		return nil, fmt.Errorf("the model gave %d predictions for %d rows", len(predictions), len(rows))
	}
	return predictions, err
}

// ComputeInnovations returns a model's one-step prediction errors at increasing
// measured rows, as a signal that is NaN at all other rows. They are the errors of
// Predict for a model with past outputs as regressors, and otherwise the simulation errors, in either
// case whitened by the model's disturbance.
func ComputeInnovations(ctx context.Context, model estimators.Model, record systems.Record, rows []int) ([]float64, error) {
	predict := Simulate
	if model.Summary().Feedback {
		predict = PredictRows
	}
	predictions, err := predict(ctx, model, record, rows)
	if err != nil {
		return nil, err
	}
	return WhitenSignal(subtractPredictions(record, rows, predictions), record.Segments(), GetDisturbance(model)), nil
}

func subtractPredictions(record systems.Record, rows []int, predictions []float64) []float64 {
	residuals := slices.Repeat([]float64{math.NaN()}, record.Len())
	for i, t := range rows {
		residuals[t] = record.Output[t] - predictions[i]
	}
	return residuals
}

// WhitenSignal returns the standardized prediction errors of a signal under a
// process. The filter restarts at each segment.
func WhitenSignal(signal []float64, segments []systems.Segment, process lti.Autoregression) []float64 {
	white := make([]float64, len(signal))
	for _, segment := range segments {
		process.ComputeInnovations(white[segment.Start:segment.End], signal[segment.Start:segment.End])
	}
	return white
}

// FitAutoregression returns the autoregression of a signal about its mean, with the
// order that the BIC selects. The signal is NaN where it is unknown.
func FitAutoregression(signal []float64, segments []systems.Segment) lti.Autoregression {
	centred := standardizeLike(signal, signal)
	var runs [][]float64
	for _, segment := range segments {
		runs = lti.AppendRuns(runs, centred[segment.Start:segment.End])
	}
	count := 0
	for _, run := range runs {
		count += len(run)
	}
	reflections := lti.FitBurg(runs, maxResidualOrder)
	return lti.NewAutoregression(reflections[:lti.SelectOrder(reflections, runs, 0, math.Log(float64(max(count, 3))))])
}

// measureResidualCorrelation returns the fraction of the residuals' variance that
// their past predicts. It takes the last rows, after the first quarter of each
// segment, where the initial state has little effect. A model with past outputs as regressors may
// assume equation noise or output noise, so it gets the lower of the two fractions.
func measureResidualCorrelation(ctx context.Context, model estimators.Model, record systems.Record) (float64, error) {
	const minRowCount, maxRecordLength = 50, 20 * maxResidualRows
	record = sliceRecord(record, max(record.Len()-maxRecordLength, 0), record.Len())
	var rows []int
	for _, segment := range record.Segments() {
		measured := systems.Record{Output: record.Output[:segment.End]}.Measured(segment.Start)
		rows = append(rows, measured[len(measured)/4:]...)
	}
	if rows = rows[max(len(rows)-maxResidualRows, 0):]; len(rows) < minRowCount {
		return 0, nil
	}
	minStdDev := minResidualSize * stat.PopStdDev(sampleMeasured(record.Output), nil)
	measure := func(residuals []float64) float64 {
		if !(stat.PopStdDev(sampleMeasured(residuals), nil) > minStdDev) {
			return 0
		}
		ratio := FitAutoregression(residuals, record.Segments()).StdDevs[0]
		return 1 - 1/(ratio*ratio)
	}
	innovations, err := ComputeInnovations(ctx, model, record, rows)
	if err != nil {
		return 0, err
	}
	fraction := measure(innovations)
	if fraction < minPredictableFraction || !model.Summary().Feedback {
		return fraction, nil
	}
	predictions, err := Simulate(ctx, model, record, rows)
	if errors.Is(err, estimators.ErrDiverged) {
		return fraction, nil
	} else if err != nil {
		return 0, err
	}
	return min(fraction, measure(subtractPredictions(record, rows, predictions))), nil
}
