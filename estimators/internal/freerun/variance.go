package freerun

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
)

// Model is a fitted model of past outputs, in standardized units.
type Model struct {
	Posterior     solver.Posterior
	NoiseVariance float64
	// Peaks are those of the identification data.
	Peaks Peaks
}

// PropagateVariances returns the variances at the rows of x, whose past outputs at
// the simulated steps are the model's own. To first order, the error of a prediction is
//
//	e_t = ε_t + Σ_i a_ti e_{t-i}, with a_ti = ∂ĝ(x_t)/∂y_{t-i},
//
// where ε_t has the posterior variance at x_t, and is taken to be independent
// from step to step. An error that is fed back includes the noise too.
func (m Model) PropagateVariances(ctx context.Context, x *kernel.Regressors, simulated []int) ([]float64, error) {
	points := regressors.WithRows(x, slices.Compact(slices.Sorted(slices.Values(slices.Concat(simulated, x.Rows)))))
	oneStepVariances, err := m.Posterior.Variances(ctx, points)
	if err != nil {
		return nil, err
	}
	jacobian, err := m.differentiateByPastOutputs(ctx, points)
	if err != nil {
		return nil, err
	}
	// covariance is a ring buffer for the covariance of the last lags errors. The error at step t
	// has the index t mod lags.
	_, lags := jacobian.Dims()
	covariance, crossCovariance := mat.NewSymDense(lags, nil), mat.NewVecDense(lags, nil)
	variances := make([]float64, 0, len(x.Rows))
	for t, i := points.Rows[0], 0; i < len(points.Rows); t++ {
		variance := 0.0
		if t == points.Rows[i] {
			crossCovariance.MulVec(covariance, jacobian.RowView(i))
			variance = oneStepVariances[i] + max(mat.Dot(crossCovariance, jacobian.RowView(i)), 0)
			i++
		}
		if t == x.Rows[len(variances)] {
			variances = append(variances, variance)
		}
		if _, isFedBack := slices.BinarySearch(simulated, t); isFedBack {
			crossCovariance.SetVec(t%lags, variance+m.NoiseVariance)
		} else {
			crossCovariance.Zero()
		}
		for ringIndex := range lags {
			covariance.SetSym(t%lags, ringIndex, crossCovariance.AtVec(ringIndex))
		}
	}
	return variances, nil
}

// differentiateByPastOutputs returns a row for each row of x, with ∂ĝ/∂y_s in column
// s mod lags. Perturbing every lags-th output at once perturbs one element of each regressor.
func (m Model) differentiateByPastOutputs(ctx context.Context, x *kernel.Regressors) (*mat.Dense, error) {
	lags, perturbation, predict := x.Channels[len(x.Channels)-1].Lags, 1e-4*m.Peaks.Output, m.Posterior.NewPredictor()
	unperturbed, err := predict(ctx, x)
	if err != nil {
		return nil, err
	}
	jacobian := mat.NewDense(len(x.Rows), lags, nil)
	for ringIndex := range lags {
		outputs := slices.Clone(regressors.GetPastOutputs(x))
		for t := ringIndex; t < len(outputs); t += lags {
			outputs[t] += perturbation
		}
		means, err := predict(ctx, regressors.WithPastOutputs(x, outputs))
		if err != nil {
			return nil, err
		}
		floats.Sub(means, unperturbed)
		jacobian.SetCol(ringIndex, floats.ScaleTo(means, 1/perturbation, means))
	}
	return jacobian, nil
}
