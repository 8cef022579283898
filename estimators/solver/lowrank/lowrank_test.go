package lowrank_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/estimators/solver/lowrank"
)

const ridge = 0.05

var sum = kernel.Sum{Terms: []kernel.Kernel{
	kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.TC{Lags: 6}},
	kernel.Shaped{Radial: kernel.Matern32{}, Inputs: kernel.DI{Lags: 4}, Outputs: kernel.Plain{Lags: 2}},
}}

func newProblem(t testing.TB, k kernel.Kernel, rowCount int, offsets regressors.Offsets) (solver.Problem, []float64) {
	record := fixture.GenerateRecursion(1, rowCount, 0.1, fixture.ComputeSaturatingOutput)
	d := fixture.Must(regressors.Prepare(record, k.Memory(), regressors.Config{Offsets: offsets, Initial: regressors.DiscardInitialRows}))(t)
	return solver.Problem{Kernel: k, Noise: noise.NewModel(nil, d), Data: d}, kernel.StartValues(k.Parameters(d.X))
}

func newSolver(t testing.TB, problem solver.Problem, theta []float64, rank int) solver.Solver {
	return fixture.Must(lowrank.New(problem, fixture.Must(lowrank.SelectInducingRows(t.Context(), problem.Kernel, theta, problem.Data, rank))(t)))(t)
}

func solve(t testing.TB, s solver.Solver, theta []float64, ridge float64) solver.Solution {
	s.SetParameters(theta)
	return fixture.Must(s.Solve(t.Context(), ridge))(t)
}

func differentiate(t testing.TB, s solver.Solver, theta []float64) solver.Derivatives {
	indices := make([]int, len(theta))
	for i := range indices {
		indices[i] = i
	}
	return fixture.Must(s.Differentiate(t.Context(), indices, math.MaxInt16))(t)
}

func TestSolver_MatchesTheExactSolverAtFullRank(t *testing.T) {
	for _, offsets := range []regressors.Offsets{regressors.Intercept, regressors.Raw} {
		problem, theta := newProblem(t, sum, 130, offsets)
		summarise := func(s solver.Solver) [][]float64 {
			solution := solve(t, s, theta, ridge)
			derivatives := differentiate(t, s, theta)
			points := regressors.WithRows(problem.Data.X, []int{0, 1, 2, 3, 50})
			variances := fixture.Must(solution.Posterior.Variances(t.Context(), points))(t)
			means := fixture.Must(solution.Posterior.NewPredictor()(t.Context(), points))(t)
			points.Impulse = true
			mean, covariance, err := solution.Posterior.Moments(t.Context(), sum, points)
			if err != nil {
				t.Fatal(err)
			}
			return [][]float64{
				{solution.NLL, solution.Scale, solution.Intercept}, derivatives.Gradient, mat.DenseCopyOf(derivatives.Hessian).RawMatrix().Data,
				means, variances, slices.Concat(mean, mat.DenseCopyOf(covariance).RawMatrix().Data),
			}
		}
		actual := summarise(newSolver(t, problem, theta, len(problem.Data.Y)))
		for i, expected := range summarise(fixture.Must(exact.New(exact.Problem{Problem: problem}, new(exact.Workspace)))(t)) {
			fixture.AssertNear(t, []string{"solution", "gradient", "Hessian", "means", "variances", "moments"}[i], actual[i], expected, 1e-7)
		}
	}
}

func TestSolve_BoundTightensWithRank(t *testing.T) {
	problem, theta := newProblem(t, sum, 300, regressors.Intercept)
	previous := math.Inf(1)
	for _, rank := range []int{20, 50, 120, 300} {
		bound := solve(t, newSolver(t, problem, theta, rank), theta, ridge).NLL
		if !(bound < previous) {
			t.Errorf("rank %d has the bound %v, and a lower rank %v", rank, bound, previous)
		}
		previous = bound
	}
}

// The record spans three batches, the last of them partly.
func TestDifferentiate_MatchesFiniteDifferences(t *testing.T) {
	problem, theta := newProblem(t, sum, 5000, regressors.Intercept)
	s, values := newSolver(t, problem, theta, 31), append(slices.Clone(theta), ridge)
	expected := fd.Gradient(nil, func(values []float64) float64 {
		return solve(t, s, slices.Clone(values[:len(theta)]), values[len(theta)]).Criterion
	}, values, &fd.Settings{Formula: fd.Central, Step: 2e-5})
	solve(t, s, theta, ridge)
	for i, actual := range differentiate(t, s, theta).Gradient {
		fixture.AssertNear(t, "derivative "+strconv.Itoa(i), []float64{actual}, expected[i:i+1], 1e-5)
	}
}

// BenchmarkValueAndGradient times one step of tuning at rank 512, on 24 regressors.
func BenchmarkValueAndGradient(b *testing.B) {
	for name, prior := range map[string]kernel.Prior{"plain": kernel.Plain{Lags: 24}, "ard": kernel.ARD{Lags: 24}} {
		for _, rowCount := range []int{100_000, 1_000_000} {
			b.Run(name+"/"+strconv.Itoa(rowCount), func(b *testing.B) {
				problem, theta := newProblem(b, kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: prior}, rowCount, regressors.Intercept)
				s := newSolver(b, problem, theta, 512)
				for b.Loop() {
					solve(b, s, theta, ridge)
					differentiate(b, s, theta)
				}
			})
		}
	}
}
