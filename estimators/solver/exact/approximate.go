package exact

import (
	"cmp"
	"context"
	"errors"

	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
	"montecarlo/internal/simd"
)

// sensitivityMargin allows for the change in sensitivity from one solution to the next.
const sensitivityMargin = 1.5

// A solution is coarse if rounding all of A to float32 would cause an error below maxCoarseError nats.
// Coarse blocks then add 1/2000 of that.
const maxCoarseError = 4

// SolveWithin implements solver.Approximator, by a factor whose trailing columns are
// in float32. The previous solution determines the number of leading float64
// columns. If the solution's own error estimate exceeds tolerance, it solves again in float64.
func (s *Solver) SolveWithin(ctx context.Context, ridge, tolerance float64) (solver.Solution, error) {
	if s.problem.Criterion == solver.LeaveOneOut {
		return s.Solve(ctx, ridge)
	}
	sensitivity := cmp.Or(sensitivityMargin*s.sensitivity, linalg.WorstErrorPerDiagonal(s.countRows()))
	isCoarse := s.meanDiagonal*sensitivity < maxCoarseError*ridge
	err := s.factor.FactorMixed(ctx, s.newSource(ctx, ridge, isCoarse), ridge*tolerance/sensitivity)
	if errors.Is(err, linalg.ErrNotPositive) && s.factor.IsMixed() {
		s.sensitivity = 0
		return s.Solve(ctx, ridge)
	}
	if err != nil {
		return solver.Solution{}, err
	}
	result := s.solveFactored()
	errorPerDiagonal, roundingError := s.factor.ErrorPerDiagonal(s.weights, result.Scale), s.factor.RoundingError(s.weights, result.Scale)
	if s.isCoarse {
		roundingError += errorPerDiagonal * s.meanDiagonal * simd.CoarseExpError / linalg.SingleEpsilon
	}
	if s.sensitivity = ridge * errorPerDiagonal; !(roundingError <= tolerance) {
		return s.Solve(ctx, ridge)
	}
	return result, nil
}
