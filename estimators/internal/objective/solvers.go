package objective

import (
	"context"

	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/estimators/solver/lowrank"
	"montecarlo/estimators/solver/weightspace"
	"montecarlo/estimators/tune"
)

// Workspace holds the buffers that the solvers of a family share. The zero value is ready to use.
type Workspace struct {
	Exact       exact.Workspace
	weightSpace weightspace.Workspace
	isRankLow   bool
}

// NewExact returns the objective of a problem, with the cheapest solver that is exact for it.
func NewExact(ctx context.Context, problem solver.Problem, transform *tune.Transform, workspace *Workspace) (*Objective, error) {
	if weightspace.IsApplicable(problem) {
		s, err := weightspace.New(ctx, problem, &workspace.weightSpace)
		return New(problem, s, transform), err
	}
	s, err := exact.New(exact.Problem{Problem: problem}, &workspace.Exact)
	o := New(problem, s, transform)
	o.surrogate = surrogateSchedule{solver: lowrank.NewSurrogate(problem), isRankLow: &workspace.isRankLow}
	return o, err
}

// isCubic reports whether a solution by s takes O(N³) time.
func isCubic(s solver.Solver) bool {
	_, isExact := s.(*exact.Solver)
	return isExact
}
