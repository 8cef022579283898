package objective

import (
	"context"
	"errors"
	"math"

	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/lowrank"
)

// surrogateSchedule decides at which evaluations the low-rank surrogate is attempted.
type surrogateSchedule struct {
	// solver is nil if the problem has no surrogate.
	solver *lowrank.Surrogate
	// isRankLow describes the last solution in the Workspace, which a family's members share.
	isRankLow *bool
	// Each consecutive failure doubles backoff. skipCount is the number of attempts left to skip.
	backoff, skipCount int
}

// recordRank estimates the numerical rank at a solution by the information gain ½ Σ log(1 + λ/ridge),
// over the eigenvalues λ of K. It is of the order of the number that are not negligible.
func (s *surrogateSchedule) recordRank(p Point, rowCount int) {
	if n := float64(rowCount); s.solver != nil {
		gain := p.Criterion - solver.ProfiledNLL(rowCount, p.Scale, n*math.Log(p.Gamma()*n))
		*s.isRankLow = gain < float64(s.solver.MaxRank())
	}
}

// solveBySurrogate returns false if the surrogate is not attempted at x, or has no solution there.
func (o *Objective) solveBySurrogate(ctx context.Context, x []float64, maxError float64) (bool, error) {
	s := &o.surrogate
	if s.solver == nil || !*s.isRankLow {
		return false, nil
	}
	if s.skipCount > 0 {
		s.skipCount--
		return false, nil
	}
	point, err := o.solve(ctx, s.solver, o.transform.ToValues(x), o.transform.HasRelativeRidge(), maxError)
	if errors.Is(err, lowrank.ErrRankLimit) || math.IsInf(point.Criterion, 1) {
		s.skipCount, s.backoff = s.backoff, 2*s.backoff+1
		return false, nil
	}
	point.x, s.backoff = x, 0
	o.last = point
	return true, err
}
