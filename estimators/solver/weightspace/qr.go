package weightspace

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/internal/simd"
)

// coefficients holds a value for each column of [Φ 1].
type coefficients []float64

func (c coefficients) intercept() float64 { return c[len(c)-1] }

func (c coefficients) evaluate(points *kernel.Regressors) []float64 {
	return convolve(c, c.intercept(), points)
}

// QR solves least squares one column at a time, by modified Gram-Schmidt on the
// Gram factor of [Φ 1 y].
type QR struct {
	gramFactor  *mat.Dense
	sampleCount int
	// basis holds the columns of Q, and inverseRColumns those of R⁻¹.
	basis           [][]float64
	inverseRColumns []coefficients
	// residual is y - [Φ 1]·solution, in the rows of the Gram factor.
	residual        []float64
	solution        coefficients
	totalSquares    float64
	isRankDeficient bool
}

// NewQR returns the fit with no column but the intercept, if the data have one.
func NewQR(ctx context.Context, d *regressors.Data) (*QR, error) {
	augmented := buildAugmentedMatrix(d, d.X.Rows, 0)
	columnCount := augmented.Cols()
	if err := solver.CheckAvailableMemory(len(d.Y), EstimateBytes(len(d.Y), columnCount)); err != nil {
		return nil, err
	}
	factor, err := augmented.GramFactor(ctx)
	if err != nil {
		return nil, err
	}
	y := mat.Col(nil, columnCount-1, factor)
	qr := &QR{gramFactor: factor, sampleCount: len(d.Y), residual: y, solution: make(coefficients, columnCount-1), totalSquares: floats.Dot(y, y)}
	if d.HasIntercept {
		qr.AddColumn(columnCount - 2)
	}
	return qr, nil
}

// AddColumn adds a column of Φ to the fit. A column that is linearly dependent on the earlier ones
// keeps a zero coefficient. The tolerance is large, since a Gram factor is accurate only to about √ε.
func (qr *QR) AddColumn(index int) {
	const rankTolerance = 1e-6
	column, inverseRColumn := mat.Col(nil, index, qr.gramFactor), make(coefficients, len(qr.solution))
	inverseRColumn[index] = 1
	norm := floats.Norm(column, 2)
	for k, unit := range qr.basis {
		floats.AddScaled(inverseRColumn, -solver.RemoveComponent(column, unit), qr.inverseRColumns[k])
	}
	remainder := floats.Norm(column, 2)
	if remainder <= rankTolerance*norm {
		qr.isRankDeficient = true
		return
	}
	floats.Scale(1/remainder, column)
	floats.Scale(1/remainder, inverseRColumn)
	floats.AddScaled(qr.solution, solver.RemoveComponent(qr.residual, column), inverseRColumn)
	qr.basis, qr.inverseRColumns = append(qr.basis, column), append(qr.inverseRColumns, inverseRColumn)
}

// ComputeBIC returns the Bayesian information criterion, as if extraRows more rows
// were each fitted exactly by a parameter of its own. Residuals below rounding error count as equal.
func (qr *QR) ComputeBIC(extraRows int) float64 {
	n, squares := float64(qr.sampleCount+extraRows), max(floats.Dot(qr.residual, qr.residual), 1e-13*qr.totalSquares)
	return n*math.Log(squares/n) + float64(len(qr.basis)+extraRows)*math.Log(n)
}

// Posterior returns the posterior for the columns that have been added.
func (qr *QR) Posterior() FlatPosterior {
	variance := floats.Dot(qr.residual, qr.residual) / float64(qr.sampleCount-len(qr.basis))
	return FlatPosterior{slices.Clone(qr.solution), slices.Clip(qr.inverseRColumns), variance, qr.isRankDeficient}
}

// FlatPosterior is N(θ, σ²(Φ'Φ)⁻¹), the posterior under a flat prior, where (Φ'Φ)⁻¹ = R⁻¹R⁻ᵀ.
type FlatPosterior struct {
	mean            coefficients
	inverseRColumns []coefficients
	NoiseVariance   float64
	IsRankDeficient bool
}

// Intercept returns the posterior mean of the intercept.
func (p FlatPosterior) Intercept() float64 { return p.mean.intercept() }

// NewPredictor implements solver.Posterior.
func (p FlatPosterior) NewPredictor() solver.Predictor {
	return func(ctx context.Context, points *kernel.Regressors) ([]float64, error) {
		return p.mean.evaluate(points), ctx.Err()
	}
}

// Variances implements solver.Posterior. They are NaN if Φ'Φ has no inverse.
func (p FlatPosterior) Variances(ctx context.Context, points *kernel.Regressors) ([]float64, error) {
	variances := make([]float64, len(points.Rows))
	if p.IsRankDeficient {
		floats.AddConst(math.NaN(), variances)
		return variances, nil
	}
	for _, column := range p.inverseRColumns {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		coordinate := column.evaluate(points)
		simd.Active().AddMul(variances, p.NoiseVariance, coordinate, coordinate)
	}
	return variances, nil
}

// Moments implements solver.Posterior. The whole model is its only component.
func (p FlatPosterior) Moments(ctx context.Context, _ kernel.Kernel, points *kernel.Regressors) ([]float64, *mat.SymDense, error) {
	mean := convolve(p.mean, 0, points)
	if p.IsRankDeficient {
		return mean, nil, nil
	}
	covariance := mat.NewSymDense(len(mean), nil)
	for _, column := range p.inverseRColumns {
		covariance.SymRankOne(covariance, p.NoiseVariance, mat.NewVecDense(len(mean), convolve(column, 0, points)))
	}
	return mean, covariance, ctx.Err()
}
