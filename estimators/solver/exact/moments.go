package exact

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
)

// Moments implements solver.Posterior. With V = L⁻¹K(X, points), less its component
// along the intercept, the mean is K(points, X) c and the covariance s (K - V'V).
func (p Posterior) Moments(ctx context.Context, component kernel.Kernel, points *kernel.Regressors) ([]float64, *mat.SymDense, error) {
	s, err := p.refactorize(ctx)
	if err != nil {
		return nil, nil, err
	}
	theta, _ := p.problem.Noise.Split(p.parameters)
	centres, rowCount, pointCount := p.problem.Data.X, len(p.problem.Data.Y), len(points.Rows)
	points.Fitted = cmp.Or(centres.Fitted, centres)
	cross := kernel.Dense(component.Sections(theta, centres).At(points), rowCount, pointCount)
	mean, columns := make([]float64, pointCount), make([][]float64, pointCount)
	for j := range columns {
		columns[j] = make([]float64, linalg.Padded(rowCount))
		mean[j] = floats.Dot(mat.Col(columns[j][:rowCount], j, cross), p.weights[:rowCount])
	}
	s.factor.Forward(columns...)
	for _, column := range columns {
		solver.RemoveComponent(column, s.whitenedInterceptBasis)
	}
	covariance := linalg.Gram(columns)
	covariance.ScaleSym(-1, covariance)
	covariance.AddSym(covariance, mat.NewSymDense(pointCount, kernel.Gram(component, theta, points).RawMatrix().Data))
	covariance.ScaleSym(p.scale, covariance)
	return mean, covariance, nil
}
