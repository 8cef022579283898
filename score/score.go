// Package score evaluates a model's predictions and predictive distribution on
// test data, and withholds the scored outputs from the model.
package score

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// Result holds the scores of a model on a test record.
type Result struct {
	// Fit is the percentage fit, equation (35) of the paper.
	Fit float64
	// RMSE is the root mean squared error, in the units of the output.
	RMSE float64
	// ImpulseFit is the percentage fit of the impulse response, or NaN unless
	// both the system and the model are linear in discrete time.
	ImpulseFit float64
	// Coverage is the fraction of scored outputs inside the 95% band, and NLPD
	// their mean negative log predictive density. Both are NaN unless
	// AddUncertainty was called for a model that has a band.
	Coverage, NLPD float64
	// Calibration holds the coverage at each of CalibrationLevels, or is nil if Coverage is NaN.
	Calibration []float64
	// Rows are the scored rows, and Measured and Predicted their outputs.
	Rows                []int
	Measured, Predicted []float64
}

// ComputeFitPercent returns 100 (1 - |y - ŷ| / |y - mean y|), equation (35).
func ComputeFitPercent(measured, predicted []float64) float64 {
	return 100 * (1 - floats.Distance(measured, predicted, 2)/computeCentredNorm(measured))
}

// computeCentredNorm returns |y - mean y|.
func computeCentredNorm(y []float64) float64 {
	return math.Sqrt(stat.PopVariance(y, nil) * float64(len(y)))
}

// Check returns an error if a test record has too few outputs to score, or constant ones.
func Check(test systems.Test) error {
	rows := test.Measured(test.Skip)
	if len(rows) < 2 {
		return fmt.Errorf("the test record has %d outputs to score, and needs at least 2", len(rows))
	}
	if !test.HasVaryingOutput(test.Skip) {
		return errors.New("the test output is constant, so a percentage fit is undefined")
	}
	return nil
}

// MaskScoredOutputs returns the test record that is passed to a model. The scored outputs
// are replaced by NaN, unless a model of past outputs is tested one step ahead.
// The first test.Skip outputs are kept for a model that initializes its state from them.
func MaskScoredOutputs(model estimators.Model, test systems.Test) systems.Record {
	record, summary := test.Record, model.Summary()
	if summary.Feedback && test.OneStep {
		return record
	}
	record.Output = slices.Repeat([]float64{math.NaN()}, test.Len())
	if summary.Feedback || summary.EstimatesInitialState {
		copy(record.Output, test.Output[:min(test.Skip, test.Len())])
	}
	return record
}

// EvaluateModel scores a model. A prediction that is not finite is an error.
func EvaluateModel(ctx context.Context, model estimators.Model, test systems.Test) (Result, error) {
	if err := Check(test); err != nil {
		return Result{}, err
	}
	rows := test.Measured(test.Skip)
	predicted, err := model.Predict(ctx, MaskScoredOutputs(model, test), rows)
	if err != nil {
		return Result{}, err
	}
	if len(predicted) != len(rows) {
		return Result{}, fmt.Errorf("the model gave %d predictions for %d rows", len(predicted), len(rows))
	}
	measured := make([]float64, len(rows))
	for i, t := range rows {
		if !numeric.IsFinite(predicted[i]) {
			return Result{}, fmt.Errorf("the prediction for test row %d is %v", t, predicted[i])
		}
		measured[i] = test.Output[t]
	}
	result := Result{
		Fit:  ComputeFitPercent(measured, predicted),
		RMSE: floats.Distance(measured, predicted, 2) / math.Sqrt(float64(len(rows))),
		Rows: rows, Measured: measured, Predicted: predicted,
		Coverage: math.NaN(), NLPD: math.NaN(),
	}
	result.ImpulseFit, err = computeImpulseFit(ctx, model, test.ImpulseResponse)
	return result, err
}

// computeImpulseFit returns 100 (1 - |g - ĝ| / |g - mean g|) for the true impulse
// response g. In the numerator, the shorter of g and ĝ is padded with zeros.
func computeImpulseFit(ctx context.Context, model estimators.Model, truth []float64) (float64, error) {
	linear, ok := model.(estimators.Linear)
	if !ok || truth == nil {
		return math.NaN(), nil
	}
	responses, err := linear.ImpulseResponses(ctx)
	if err != nil || !isDiscreteTime(responses[0]) {
		return math.NaN(), err
	}
	estimate := responses[0].Mean
	residual := make([]float64, max(len(truth), len(estimate)))
	copy(residual, truth)
	floats.Sub(residual[:len(estimate)], estimate)
	return 100 * (1 - floats.Norm(residual, 2)/computeCentredNorm(truth)), nil
}

// isDiscreteTime reports whether a response is given at the lags 0, 1, 2, ...
func isDiscreteTime(response estimators.ImpulseResponse) bool {
	for i, lag := range response.Lags {
		if lag != float64(i) {
			return false
		}
	}
	return true
}
