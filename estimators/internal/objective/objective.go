// Package objective combines a kernel, a noise model and a solver into the function that package tune
// minimises, and selects its search coordinates and its solver.
package objective

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/tune"
	"montecarlo/internal/linalg"
	"montecarlo/internal/numeric"
)

// Objective implements tune.Objective.
type Objective struct {
	problem   solver.Problem
	solver    solver.Solver
	surrogate surrogateSchedule
	transform *tune.Transform
	// last is the latest evaluation, and best the lowest of the most precise kind. It is never the surrogate's.
	last, best Point
}

// Point is a network solved at one choice of hyperparameters. Its criterion is
// infinite if it has no solution.
type Point struct {
	solver.Solution
	// Values holds θ, ψ and γ, in that order. The last is γ even if the search tunes the noise ratio.
	Values []float64
	// NoiseRatio is γN over the mean diagonal of K.
	NoiseRatio float64

	x            []float64
	solver       solver.Solver
	meanDiagonal float64
}

// Gamma returns γ.
func (p Point) Gamma() float64 { return p.Values[len(p.Values)-1] }

// New returns the objective of a problem, in the coordinates of a transform from NewTransform.
func New(problem solver.Problem, s solver.Solver, transform *tune.Transform) *Objective {
	o := &Objective{problem: problem, solver: s, transform: transform}
	o.best.Criterion = math.Inf(1)
	return o
}

// Problem returns the problem that the objective was made for.
func (o *Objective) Problem() solver.Problem { return o.problem }

// Transform implements tune.Objective.
func (o *Objective) Transform() *tune.Transform { return o.transform }

// Properties implements tune.Objective.
func (o *Objective) Properties() tune.Properties {
	y := o.problem.Data.Y
	return tune.Properties{
		RowCount:      len(y),
		NoiseOnlyNLL:  solver.ProfiledNLL(len(y), stat.PopVariance(y, nil), 0),
		IsLinear:      kernel.ClassifyLinearity(o.problem.Kernel) != kernel.Nonlinear,
		IsLeaveOneOut: o.problem.Criterion == solver.LeaveOneOut,
		IsCubic:       isCubic(o.solver),
	}
}

// Head implements tune.Objective.
func (o *Objective) Head(ctx context.Context, rowCount int) (tune.Objective, error) {
	problem := o.problem
	problem.Data = problem.Data.Head(rowCount)
	problem.Noise = noise.NewModel(problem.Noise.Process, problem.Data)
	return NewExact(ctx, problem, o.transform, new(Workspace))
}

// Evaluate implements tune.Objective.
func (o *Objective) Evaluate(ctx context.Context, x []float64, precision tune.Precision) (_ tune.Evaluation, err error) {
	isSurrogate := false
	if precision.AllowsSurrogate {
		isSurrogate, err = o.solveBySurrogate(ctx, slices.Clone(x), precision.MaxError)
	}
	if err == nil && !isSurrogate {
		_, err = o.solveWithin(ctx, x, precision.MaxError)
	}
	if err != nil {
		return tune.Evaluation{}, err
	}
	p := o.last
	o.surrogate.recordRank(p, len(o.problem.Data.Y))
	return tune.Evaluation{Value: p.Criterion, NLL: p.NLL, NoiseRatio: p.NoiseRatio, IsApproximate: p.IsApproximate, IsSurrogate: isSurrogate}, nil
}

// Solve solves the network at a point of the search, and leaves the solver at that solution.
func (o *Objective) Solve(ctx context.Context, x []float64) (Point, error) {
	return o.solveWithin(ctx, x, 0)
}

func (o *Objective) solveWithin(ctx context.Context, x []float64, maxError float64) (_ Point, err error) {
	if o.last, err = o.solve(ctx, o.solver, o.transform.ToValues(x), o.transform.HasRelativeRidge(), maxError); err != nil {
		return Point{}, err
	}
	o.last.x = slices.Clone(x)
	if o.last.Criterion < o.best.Criterion || slices.Equal(x, o.best.x) || o.best.IsApproximate && !o.last.IsApproximate {
		o.best = o.last
	}
	return o.last, nil
}

// SolveCached is Solve, but returns the cached, possibly approximate solution if x is the last or the
// best point evaluated.
func (o *Objective) SolveCached(ctx context.Context, x []float64) (Point, error) {
	for _, point := range []Point{o.last, o.best} {
		if point.x != nil && point.solver == o.solver && slices.Equal(x, point.x) {
			return point, nil
		}
	}
	return o.Solve(ctx, x)
}

// SolveWithValues returns the solution at the Values of a Point.
func (o *Objective) SolveWithValues(ctx context.Context, values []float64) (Point, error) {
	return o.solve(ctx, o.solver, slices.Clone(values), false, 0)
}

// solve takes the last value as the noise ratio if isRelative, and otherwise as γ.
func (o *Objective) solve(ctx context.Context, s solver.Solver, values []float64, isRelative bool, maxError float64) (Point, error) {
	last, n := len(values)-1, float64(len(o.problem.Data.Y))
	p := Point{Values: values, solver: s, meanDiagonal: cmp.Or(s.SetParameters(values[:last:last]), 1)}
	if isRelative {
		values[last] *= p.meanDiagonal / n
	}
	ridge := values[last] * n
	solution, err := solver.SolveWithin(ctx, s, ridge, maxError)
	if errors.Is(err, linalg.ErrNotPositive) || (err == nil && !numeric.IsFinite(solution.Criterion)) {
		solution, err = solver.Solution{Criterion: math.Inf(1)}, nil
	}
	// With maxError > 0, a solver may round differently even if it stays in float64.
	solution.IsApproximate = maxError > 0
	p.Solution, p.NoiseRatio = solution, ridge/p.meanDiagonal
	return p, err
}

// LookupCoordinates returns the search coordinates at which each parameter has the value that lookup
// returns for its name, or else its start value.
func (o *Objective) LookupCoordinates(lookup func(name string) (float64, bool)) []float64 {
	x := o.transform.ToCoordinates(func(p kernel.Parameter) float64 {
		if value, ok := lookup(p.Name); ok {
			return value
		}
		return p.Start
	})
	if gamma, ok := lookup(GammaName); ok && o.transform.HasRelativeRidge() {
		values := o.transform.ToValues(x)
		x[len(x)-1] = math.Log(gamma * float64(len(o.problem.Data.Y)) / o.solver.SetParameters(values[:len(values)-1]))
	}
	return x
}

// Differentiate implements tune.Objective, by the chain rule through the transform
// and through ridge = γN, or ridge = noise ratio × mean diagonal.
func (o *Objective) Differentiate(ctx context.Context, probeCount int) ([]float64, *mat.SymDense, error) {
	x, last := o.last.x, len(o.transform.Parameters)-1
	indices := slices.DeleteFunc(o.transform.ListFreeParameters(), func(i int) bool { return i == last })
	derivatives, err := o.last.solver.Differentiate(ctx, indices, probeCount)
	if err != nil {
		return nil, nil, err
	}
	jacobian := o.transform.ComputeJacobian(x, append(indices, last))
	ridgeRow := jacobian.RawRowView(len(indices))
	if o.transform.HasRelativeRidge() {
		floats.Scale(o.last.meanDiagonal, ridgeRow)
		noiseRatio := o.transform.ToValues(x)[last]
		for row, derivative := range derivatives.MeanDiagonal {
			floats.AddScaled(ridgeRow, noiseRatio*derivative, jacobian.RawRowView(row))
		}
	} else {
		floats.Scale(float64(len(o.problem.Data.Y)), ridgeRow)
	}
	var gradient mat.VecDense
	var hessian mat.Dense
	gradient.MulVec(jacobian.T(), mat.NewVecDense(len(derivatives.Gradient), derivatives.Gradient))
	hessian.Product(jacobian.T(), derivatives.Hessian, jacobian)
	if !numeric.IsFinite(mat.Sum(&gradient)) {
		return nil, nil, errors.New("the gradient of the tuning criterion is not finite: check the kernel's derivatives")
	}
	return gradient.RawVector().Data, mat.NewSymDense(len(x), hessian.RawMatrix().Data), nil
}
