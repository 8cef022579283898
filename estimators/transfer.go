package estimators

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/regressors"
)

// ErrNoLinearPart is the error of TransferFunctions for a model that has no linear term.
var ErrNoLinearPart = errors.New("the model has no part that is linear in discrete time")

// TransferFunctions implements LinearPart. The coefficients are the posterior of the
// kernel's linear terms, evaluated at each standard basis vector of the regressors.
func (m *model) TransferFunctions(ctx context.Context) ([]TransferFunction, error) {
	if m.linearComponent == nil {
		return nil, ErrNoLinearPart
	}
	lagCount, outputLagCount := m.Lags.Inputs, m.Lags.Outputs
	count := len(m.Inputs)*lagCount + outputLagCount
	points := regressors.FromDesignMatrix(m.channels, mat.DenseCopyOf(mat.NewDiagDense(count, slices.Repeat([]float64{1}, count))))
	points.Impulse = true
	mean, covariance, err := m.Posterior.Moments(ctx, m.linearComponent, points)
	if err != nil {
		return nil, err
	}
	var functions []TransferFunction
	for c, input := range m.Inputs {
		// selection maps the standardized weights to (b, a).
		numeratorCount := m.Delay() + lagCount
		selection := mat.NewDense(numeratorCount+outputLagCount, count, nil)
		for i := range lagCount {
			selection.Set(m.Delay()+i, c*lagCount+i, m.Output.Scale/input.Scale)
		}
		for j := range outputLagCount {
			selection.Set(numeratorCount+j, count-outputLagCount+j, -1)
		}
		coefficients := make([]float64, numeratorCount+outputLagCount)
		for i := range coefficients {
			coefficients[i] = floats.Dot(selection.RawRowView(i), mean)
		}
		function := TransferFunction{Numerator: coefficients[:numeratorCount:numeratorCount], Denominator: coefficients[numeratorCount:]}
		if covariance != nil {
			var product mat.Dense
			product.Product(selection, covariance, selection.T())
			function.Covariance = mat.NewSymDense(len(coefficients), product.RawMatrix().Data)
		}
		functions = append(functions, function)
	}
	return functions, nil
}
