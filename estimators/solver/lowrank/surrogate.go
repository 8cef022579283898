package lowrank

import (
	"context"
	"errors"
	"math"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
)

const (
	// A Surrogate has at most one inducing row per minRowsPerRank rows, beyond which the exact solver is
	// as fast, and at most maxSurrogateRank, which bounds the cost of a selection that fails.
	minRowsPerRank, maxSurrogateRank = 8, 400
	// traceMargin is the factor by which a new selection is more accurate than requested, so that it
	// still suffices at nearby parameters.
	traceMargin = 4
)

// ErrRankLimit reports a kernel matrix whose numerical rank is too high for a Surrogate.
var ErrRankLimit = errors.New("the kernel matrix exceeds the surrogate's rank limit")

// Surrogate approximates the exact likelihood of a kernel matrix of low numerical rank. It
// selects as many inducing rows as make the trace term, which is the bound's expected gap, negligible.
type Surrogate struct {
	Solver
	maxRank int
}

// NewSurrogate returns the surrogate of a problem, or nil if the problem does not support one.
func NewSurrogate(problem solver.Problem) *Surrogate {
	if !problem.Noise.IsIdentity() || problem.Criterion != solver.Likelihood || !kernel.HasCheapColumns(problem.Kernel) {
		return nil
	}
	return &Surrogate{Solver{kernel: problem.Kernel, data: problem.Data}, min(len(problem.Data.Y)/minRowsPerRank, maxSurrogateRank)}
}

// MaxRank returns the largest number of inducing rows.
func (s *Surrogate) MaxRank() int { return s.maxRank }

// SetParameters implements solver.Solver.
func (s *Surrogate) SetParameters(theta []float64) float64 {
	s.posterior = posterior{kernel: s.kernel, theta: theta}
	return s.computeMeanDiagonal(s.data.X, nil)
}

// SolveWithin implements solver.Approximator. It keeps the previous inducing rows if their
// trace term is within tolerance, and returns ErrRankLimit if that of no selection is.
func (s *Surrogate) SolveWithin(ctx context.Context, ridge, tolerance float64) (solver.Solution, error) {
	if s.candidates != nil {
		if solution, err := s.Solve(ctx, ridge); err != nil || s.traceTerm <= tolerance {
			return solution, err
		}
	}
	s.candidates = nil
	maxTrace := 2 * ridge * tolerance
	pivots, trace, err := findPivots(ctx, s.kernel, s.posterior.theta, s.data.X, s.maxRank, maxTrace/traceMargin)
	if err != nil {
		return solver.Solution{}, err
	}
	if !(math.Abs(trace) <= maxTrace) {
		return solver.Solution{}, ErrRankLimit
	}
	s.candidates = s.data.Select(pivots).X
	s.candidates.Fitted = s.data.X
	return s.Solve(ctx, ridge)
}
