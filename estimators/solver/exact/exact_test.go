package exact_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/internal/numeric"
)

func newSolver(t *testing.T, k kernel.Kernel) (*exact.Solver, *kernel.Regressors) {
	d := fixture.Must(regressors.Prepare(fixture.GenerateRecursion(1, 450, 0.01, fixture.ComputeSaturatingOutput), k.Memory(), regressors.Config{Initial: regressors.DiscardInitialRows}))(t)
	problem := exact.Problem{Kernel: k, Noise: noise.NewModel(nil, d), Data: d}
	return fixture.Must(exact.New(problem, new(exact.Workspace)))(t), d.X
}

// The steps jump in the ridge and the length scale, so that predictions of the rounding error fail too.
func TestSolveWithin_StaysWithinTolerance(t *testing.T) {
	const tolerance = 0.02
	s, x := newSolver(t, kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: kernel.Plain{Lags: 10}})
	points := regressors.WithRows(x, x.Rows[:50])
	summarise := func(solution solver.Solution, ridge float64) (means, gradient []float64) {
		gradient = fixture.Must(s.Differentiate(t.Context(), []int{0}, 24))(t).Gradient
		gradient[1] *= ridge
		return fixture.Must(solution.Posterior.NewPredictor()(t.Context(), points))(t), gradient
	}
	for _, step := range []struct {
		eta, ridge    float64
		mustUseSingle bool
	}{
		{100, 1e-2, true},
		{1e4, 1e-8, true}, // a float32 matrix would lose this ridge altogether
		{300, 1e-10, false},
		{3, 1e-10, true},
		{3000, 1e-11, false},
		{0.01, 1, true},
	} {
		s.SetParameters([]float64{step.eta})
		// The second solution has the first one's error estimate.
		for attempt := range 2 {
			actual := fixture.Must(solver.SolveWithin(t.Context(), s, step.ridge, tolerance))(t)
			actualMeans, actualGradient := summarise(actual, step.ridge)
			expected := fixture.Must(s.Solve(t.Context(), step.ridge))(t)
			means, gradient := summarise(expected, step.ridge)
			if attempt == 1 && step.mustUseSingle && !actual.IsApproximate || expected.IsApproximate {
				t.Errorf("%v: IsApproximate is %v, and %v for Solve", step, actual.IsApproximate, expected.IsApproximate)
			}
			if !numeric.IsClose(actual.NLL, expected.NLL, tolerance) {
				t.Errorf("%v: nll = %v, expected %v", step, actual.NLL, expected.NLL)
			}
			if !floats.EqualApprox(actualMeans, means, 1e-4) || !floats.EqualApprox(actualGradient, gradient, 1e-2) {
				t.Errorf("%v: the means differ by %v; gradient %v, expected %v", step, floats.Distance(actualMeans, means, 2), actualGradient, gradient)
			}
		}
	}
}

// A solver keeps its quadratic forms while only η changes, and otherwise reuses their storage.
func TestDifferentiate_IsIndependentOfEarlierSolutions(t *testing.T) {
	k := kernel.NSS(kernel.TC{Lags: 30}, kernel.Constraint{})
	reused, _ := newSolver(t, k)
	for i, indices := range [][]int{{0, 1}, {0, 1}, nil, {0, 1}, {1}, {0}} {
		fresh, _ := newSolver(t, k)
		var results [][]float64
		for _, s := range []*exact.Solver{reused, fresh} {
			s.SetParameters([]float64{0.6 + 0.05*float64(i/2), 10 + float64(i)})
			result := []float64{fixture.Must(s.Solve(t.Context(), 0.01))(t).NLL}
			if indices != nil {
				derivatives := fixture.Must(s.Differentiate(t.Context(), indices, 24))(t)
				result = slices.Concat(result, derivatives.Gradient, derivatives.Hessian.RawSymmetric().Data, derivatives.MeanDiagonal)
			}
			results = append(results, result)
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("step %d: the NLL and its derivatives are %v, expected %v", i, results[0], results[1])
		}
	}
}
