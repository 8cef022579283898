// Package tune minimises an [Objective] over bounded hyperparameters: it holds the
// parameter transform, the global search, and continuation along a family.
// It imports no solver. The entry point is [Minimize].
package tune

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/newton"
)

// Objective is a tuning criterion as a function of the search coordinates.
type Objective interface {
	// Transform maps the coordinates to the parameters, of which the last is the ridge.
	Transform() *Transform
	// Properties describes the data and the kernel.
	Properties() Properties
	// Evaluate returns an infinite value where the criterion is undefined.
	Evaluate(ctx context.Context, x []float64, precision Precision) (Evaluation, error)
	// Differentiate returns the gradient, and a positive semidefinite approximation
	// of the Hessian, at the last evaluated point. It may estimate traces from
	// probeCount random vectors.
	Differentiate(ctx context.Context, probeCount int) ([]float64, *mat.SymDense, error)
	// Head returns the objective on the first rowCount rows, in the same coordinates.
	Head(ctx context.Context, rowCount int) (Objective, error)
}

// Properties is what a search may know of an objective without evaluating it.
type Properties struct {
	RowCount int
	// NoiseOnlyNLL is the negative log likelihood of the outputs as white noise.
	NoiseOnlyNLL float64
	// IsLinear reports a linear kernel, and IsLeaveOneOut the leave-one-out criterion.
	IsLinear, IsLeaveOneOut bool
	// IsCubic reports that the cost of an evaluation grows as RowCount³.
	IsCubic bool
}

// Precision says which approximations an evaluation may make. The zero value allows none.
type Precision struct {
	// MaxError is the rounding error that is allowed, in nats.
	MaxError float64
	// AllowsSurrogate allows a cheaper function whose error is below MaxError only on average.
	AllowsSurrogate bool
}

// Evaluation is the objective at one point.
type Evaluation struct {
	// Value is the criterion, in nats.
	Value float64
	NLL   float64
	// NoiseRatio is the ridge over the mean diagonal of the kernel matrix.
	NoiseRatio float64
	// IsApproximate reports that a rounding error was allowed, and IsSurrogate that a surrogate was evaluated.
	IsApproximate, IsSurrogate bool
}

// Options modify the search. The zero value has the defaults.
type Options struct {
	// StartCount-1 further starts follow the default search, each on all rows.
	StartCount int
	// Start replaces the global search by a descent from this point.
	Start []float64
	// MaxSteps, if positive, makes a cheap screening search: at most MaxSteps steps from each
	// start, fewer starts if Properties.IsCubic, and no frequency scan or refinement.
	MaxSteps int
}

// Result is the best point that a search found. Its value is infinite if it found none.
type Result struct {
	Evaluation
	X []float64
	// Status is the reason why the descent to X ended.
	Status newton.Status
	Counts Counts
	// target is the minimum of the quadratic model at X.
	target []float64
}

// Counts is the work of a search, on all rows and on subsets of them.
type Counts struct {
	Descents, Evaluations, Gradients int
}
