package parametric

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// recursionModel is what ARX and polynomial NARX models have in common.
type recursionModel struct {
	recursion
	lags orders
	// root is L, for the coefficients' covariance LLᵀ.
	root *mat.Dense
	// equationErrorVariance is the variance of the equation error that a free run
	// propagates, in scaled units.
	equationErrorVariance float64
	summary               estimators.Summary
}

// Summary implements estimators.Model.
func (m *recursionModel) Summary() estimators.Summary { return m.summary }

// EditSummary implements estimators.Annotatable.
func (m *recursionModel) EditSummary() *estimators.Summary { return &m.summary }

// ParameterCount implements Model.
func (m *recursionModel) ParameterCount() int { return len(m.terms) }

// ComputeTrendWeight implements Model. It is 0, since the correction applies to output-error models
// only.
func (*recursionModel) ComputeTrendWeight() float64 { return 0 }

// FittedOutputs implements Model.
func (m *recursionModel) FittedOutputs() []float64 {
	run := newFreeRun(m.data.newPaddedRecord(m.data.Record, m.lags), m.lags.na, m.lags.nb)
	_, completed := m.simulate(run.initial)
	return m.data.outputScaling.invert(completed.removePadding(completed.signals[outputSignal]))
}

// Predict implements estimators.Model.
func (m *recursionModel) Predict(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	_, predictions, err := m.predictScaled(record, rows)
	if err != nil {
		return nil, err
	}
	return m.data.outputScaling.invert(predictions), ctx.Err()
}

func (m *recursionModel) predictScaled(record systems.Record, rows []int) (paddedRecord, []float64, error) {
	scaled, err := m.data.scaleForPrediction(record, rows)
	if err != nil || len(rows) == 0 {
		return paddedRecord{}, nil, err
	}
	f := m.data.newPaddedRecord(scaled, m.lags)
	predictions, _ := m.simulate(f)
	predictions = numeric.GatherRows(f.removePadding(predictions), rows)
	if i := slices.IndexFunc(predictions, math.IsNaN); i >= 0 {
		return paddedRecord{}, nil, fmt.Errorf("%w by row %d", estimators.ErrDiverged, rows[i])
	}
	return f, predictions, nil
}

// PredictStdDev implements estimators.ProbabilisticModel, with the uncertainty of
// the coefficients and the equation errors that a free run feeds back.
func (m *recursionModel) PredictStdDev(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	f, _, err := m.predictScaled(record, rows)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	variances, err := propagateVariance(ctx, m.coefficients, m.root, func(coefficients []float64) []float64 {
		predictions, _ := recursion{m.data, m.terms, coefficients}.simulate(f)
		return numeric.GatherRows(f.removePadding(predictions), rows)
	})
	if err != nil {
		return nil, err
	}
	floats.Add(variances, numeric.GatherRows(f.removePadding(m.propagateEquationErrors(f)), rows))
	for i, variance := range variances {
		variances[i] = m.data.outputScaling.scale * math.Sqrt(variance)
	}
	return variances, nil
}

// propagateEquationErrors returns the variance of each prediction that is due to the
// errors of earlier predictions, by the linearized recursion of their covariance.
func (m *recursionModel) propagateEquationErrors(f paddedRecord) []float64 {
	_, completed := m.simulate(f)
	slopes, n := m.computeSlopes(completed), f.na
	variances, cross := make([]float64, len(slopes[0])), make([]float64, n)
	// The error at position i has index i mod n in covariance and in gradient.
	covariance, gradient := make([]float64, n*n), make([]float64, n)
	for _, span := range f.spans {
		clear(covariance)
		for i := span.Start; i < span.End; i++ {
			for j, slope := range slopes {
				gradient[(i-1-j)%n] = slope[i]
			}
			for j := range cross {
				cross[j] = floats.Dot(covariance[j*n:][:n], gradient)
			}
			variances[i] = max(floats.Dot(cross, gradient), 0)
			if cross[i%n] = variances[i] + m.equationErrorVariance; numeric.IsMeasured(f.signals[outputSignal][i]) {
				clear(cross)
			}
			for j, value := range cross {
				covariance[j*n+i%n], covariance[i%n*n+j] = value, value
			}
		}
	}
	return variances
}
