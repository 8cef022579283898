package ensemble

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/objective"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/estimators/tune"
	"montecarlo/internal/linalg"
	"montecarlo/internal/newton"
	"montecarlo/internal/numeric"
)

const (
	// effectiveSampleCount is ν in the criterion of refinement. It is constant, because the errors
	// of a free run are strongly correlated.
	effectiveSampleCount = 30
	// minRelativeDecrease is the predicted decrease of the error below which the refinement ends.
	minRelativeDecrease = 0.005
	// maxLikelihoodSteps limits the search for x₀, which is only the start of the refinement.
	maxLikelihoodSteps = 40
	// differenceStep is the length of a finite difference in a search coordinate.
	differenceStep = 0.05
)

// refinement is the criterion ν log|e(x)| + ½|x - x₀|², where e holds the errors of
// a network's held-out free runs and x₀ is its maximum-likelihood point. The second
// term keeps the coordinates that the runs do not determine near that point.
type refinement struct {
	ctx       context.Context
	objective *objective.Objective
	solver    *exact.Solver
	origin    []float64
	// x is the last evaluated point, and errors are those at x.
	x, errors []float64
}

// tuneByHeldOutError tunes a network on the rows of d, for a fit to sampleCount rows.
func tuneByHeldOutError(ctx context.Context, network estimators.Network, d *regressors.Data, sampleCount int) (candidate, error) {
	problem, workspace := solver.Problem{Kernel: network.Kernel, Noise: noise.NewModel(network.Noise, d), Data: d}, new(objective.Workspace)
	transform := objective.NewTransform(problem, kernel.Constraint{}, 0, []string{weightName, heldOutName})
	likelihood, err := objective.NewExact(ctx, problem, transform, workspace)
	if err != nil {
		return candidate{}, err
	}
	optimum, err := tune.Minimize(ctx, likelihood, tune.Options{MaxSteps: maxLikelihoodSteps})
	if err != nil || !numeric.IsFinite(optimum.Value) {
		return candidate{}, err
	}
	r := &refinement{ctx: ctx, origin: optimum.X}
	if r.solver, err = exact.New(exact.Problem{Problem: problem}, &workspace.Exact); err != nil {
		return candidate{}, err
	}
	r.objective = objective.New(problem, r.solver, transform)
	result, err := newton.Problem{
		Lower: transform.Lower, Upper: transform.Upper, Reference: r.origin,
		Tolerance: effectiveSampleCount * minRelativeDecrease,
	}.Minimize(r, r.origin)
	if err != nil {
		return candidate{}, err
	}
	point, residuals, err := r.evaluate(result.X)
	c := candidate{errors: residuals}
	for i, value := range point.Values {
		if i == len(point.Values)-1 {
			// The last value is γ. Rescale it so that γN, which represents the noise variance, is
			// the same for sampleCount rows.
			value = value * float64(len(d.Y)) / float64(sampleCount)
		}
		c.hyperparameters = append(c.hyperparameters, estimators.Hyperparameter{Name: transform.Parameters[i].Name, Value: value})
	}
	return c, err
}

// evaluate returns the solution at x and its held-out errors, which are nil if they are not finite.
func (r *refinement) evaluate(x []float64) (objective.Point, []float64, error) {
	point, err := r.objective.Solve(r.ctx, x)
	if err != nil || !numeric.IsFinite(point.Criterion) {
		return point, nil, err
	}
	problem := r.objective.Problem()
	theta, _ := problem.Noise.Split(point.Values[:len(point.Values)-1])
	residuals, err := computeHeldOutErrors(r.ctx, r.solver, problem.Data, problem.Kernel.Sections(theta, problem.Data.X))
	if errors.Is(err, linalg.ErrNotPositive) || !numeric.IsFinite(floats.Sum(residuals)) {
		return point, nil, nil
	}
	return point, residuals, err
}

// Evaluate implements newton.Function.
func (r *refinement) Evaluate(x []float64) (value float64, err error) {
	r.x = x
	if _, r.errors, err = r.evaluate(x); r.errors == nil {
		return math.Inf(1), err
	}
	distance := floats.Distance(x, r.origin, 2)
	return effectiveSampleCount*math.Log(floats.Norm(r.errors, 2)) + distance*distance/2, err
}

// Differentiate implements newton.Function, with the Gauss-Newton Hessian.
func (r *refinement) Differentiate() ([]float64, *mat.SymDense, error) {
	factor := effectiveSampleCount / floats.Dot(r.errors, r.errors)
	gradient, jacobian := make([]float64, len(r.x)), make([][]float64, len(r.x))
	for i := range r.x {
		x, step := slices.Clone(r.x), differenceStep
		if x[i]+step > r.objective.Transform().Upper[i] {
			step = -step
		}
		x[i] += step
		_, perturbed, err := r.evaluate(x)
		if err != nil {
			return nil, nil, err
		}
		if jacobian[i] = make([]float64, len(r.errors)); perturbed != nil {
			floats.Scale(1/step, floats.SubTo(jacobian[i], perturbed, r.errors))
		}
		gradient[i] = factor*floats.Dot(jacobian[i], r.errors) + r.x[i] - r.origin[i]
	}
	hessian := solver.ComputeGram(jacobian, factor)
	for i := range r.x {
		hessian.SetSym(i, i, hessian.At(i, i)+1)
	}
	return gradient, hessian, nil
}
