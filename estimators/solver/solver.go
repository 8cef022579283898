// Package solver defines the interfaces that solve a regularization network at given hyperparameters
// (criterion, derivatives and posterior), and the helpers that their implementations share.
//
// The outputs are y ~ N(b·1, s·A), with A = K(θ) + ridge·Σ(ψ) and ridge = γN. The
// intercept b and the scale s are profiled out. The marginal likelihood itself is
// computed in exact/exact.go, and its gradient in exact/gradient.go.
package solver

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
)

// Criterion is what tuning minimises.
type Criterion int

// The criteria.
const (
	// Likelihood is the negative log marginal likelihood at the best scale s:
	// ½ (N log(2πe · y'A⁻¹y / N) + log det A).
	Likelihood Criterion = iota
	// LeaveOneOut is ½ N log(Σe² / N), where e holds the errors with which each output is
	// predicted from all the others.
	LeaveOneOut
)

// Problem is what stays fixed while the hyperparameters vary.
type Problem struct {
	Kernel    kernel.Kernel
	Noise     noise.Model
	Criterion Criterion
	Data      *regressors.Data
}

// Solver solves a Problem at one choice of hyperparameters after another, in
// standardized units.
type Solver interface {
	// SetParameters sets θ and ψ from their concatenation, and returns the mean diagonal of K.
	SetParameters(values []float64) float64
	// Solve returns linalg.ErrNotPositive if A has no Cholesky factor.
	Solve(ctx context.Context, ridge float64) (Solution, error)
	// Differentiate returns the criterion's derivatives at the last solution, by the parameters with
	// the given increasing indices. It may estimate traces from probeCount random vectors.
	Differentiate(ctx context.Context, indices []int, probeCount int) (Derivatives, error)
}

// Approximator is a Solver that can trade floating-point precision for speed.
type Approximator interface {
	// SolveWithin is Solve, to within about tolerance nats of the criterion.
	SolveWithin(ctx context.Context, ridge, tolerance float64) (Solution, error)
}

// SolveWithin solves to within about tolerance nats if s is an Approximator, and
// otherwise in full precision, as a tolerance of 0 does too.
func SolveWithin(ctx context.Context, s Solver, ridge, tolerance float64) (Solution, error) {
	if approximator, ok := s.(Approximator); ok && tolerance > 0 {
		return approximator.SolveWithin(ctx, ridge, tolerance)
	}
	return s.Solve(ctx, ridge)
}

// Solution is a solved network.
type Solution struct {
	// Criterion is the value that tuning minimises, on the scale of nats.
	Criterion float64
	NLL       float64
	// Scale is s, and Intercept b.
	Scale, Intercept float64
	Posterior        Posterior
	// IsApproximate reports that the rounding may differ from that of Solve, as with a factor partly in float32.
	IsApproximate bool
}

// Derivatives holds the criterion's derivatives by the selected parameters, then by the ridge.
type Derivatives struct {
	Gradient []float64
	// Hessian is a positive semidefinite approximation.
	Hessian *mat.SymDense
	// MeanDiagonal holds the derivatives of K's mean diagonal, without one for the ridge.
	MeanDiagonal []float64
}

// Posterior is the distribution of the standardized noiseless output, intercept included.
type Posterior interface {
	// NewPredictor returns the mean as a function that is cheap to call repeatedly.
	NewPredictor() Predictor
	// Variances returns the variance at each point.
	Variances(ctx context.Context, points *kernel.Regressors) ([]float64, error)
	// Moments returns the joint mean and covariance at some points, without the
	// intercept, of one additive component of the kernel that has the same parameters.
	// The covariance is nil if the data do not determine it.
	Moments(ctx context.Context, component kernel.Kernel, points *kernel.Regressors) ([]float64, *mat.SymDense, error)
}

// Predictor returns the posterior mean at each point.
type Predictor func(ctx context.Context, points *kernel.Regressors) ([]float64, error)

// ProfiledNLL returns -log p(y) for y ~ N(0, s·A) at the best scale, s = y'A⁻¹y / N.
func ProfiledNLL(sampleCount int, scale, logDet float64) float64 {
	return (float64(sampleCount)*math.Log(2*math.Pi*math.E*scale) + logDet) / 2
}

// ComputeGram returns the inner products of the vectors, times a factor.
func ComputeGram(vectors [][]float64, factor float64) *mat.SymDense {
	products := mat.NewSymDense(len(vectors), nil)
	for i, a := range vectors {
		for j, b := range vectors[:i+1] {
			products.SetSym(i, j, factor*floats.Dot(a, b))
		}
	}
	return products
}

// RemoveComponent makes x orthogonal to a unit vector, and returns the removed
// coefficient. A nil unit vector removes nothing.
func RemoveComponent(x, unit []float64) float64 {
	if unit == nil {
		return 0
	}
	component := floats.Dot(x, unit)
	floats.AddScaled(x, -component, unit)
	return component
}
