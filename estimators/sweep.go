package estimators

import (
	"context"
	"fmt"
	"slices"

	"montecarlo/estimators/internal/objective"
	"montecarlo/estimators/tune"
	"montecarlo/systems"
)

// Sweep is a family of networks that differ in integer hyperparameters, such as the memory. All are
// fitted to the same rows, so that their likelihoods are comparable, and each search is warm-started
// from its neighbour's optimum.
type Sweep struct {
	// Name is the first integer's name, and Values its value in each member.
	Name   string
	Values []int
	// OtherValues is nil, or holds each member's other integer hyperparameters. The grid is then in
	// serpentine order, so that consecutive members differ by one step in one integer.
	OtherValues [][]Hyperparameter
	// Networks has a member per value. They differ only in their kernels.
	Networks []Network
}

// Candidates implements Family.
func (s Sweep) Candidates(ctx context.Context, identification systems.Record) ([]Candidate, error) {
	first := s.Networks[0]
	first.Membership.Memory = UnionMemories(s.Networks)
	d, err := first.prepareData(identification)
	if err != nil {
		return nil, err
	}
	tuningData := first.selectTuningRows(d)
	objectives, workspace := make([]*objective.Objective, len(s.Networks)), new(objective.Workspace)
	for i := range objectives {
		if objectives[i], err = s.selectMember(i).newObjective(ctx, tuningData, workspace); err != nil {
			return nil, err
		}
	}
	results, err := tune.MinimizeFamily(ctx, objectives, first.Search)
	if err != nil {
		return nil, err
	}
	candidates := make([]Candidate, len(results))
	for i, result := range results {
		c, member := Candidate{Name: s.Name, Value: s.Values[i]}, s.selectMember(i)
		if member.IsLowRank(len(d.Y)) {
			c.Model, err = member.finishLowRank(ctx, d, objectives[i], result, false)
		} else {
			c.Model, c.solveExactly, err = member.buildCandidateModel(ctx, objectives[i], result)
		}
		if err != nil {
			return nil, fmt.Errorf("%s = %d: %w", s.Name, s.Values[i], err)
		}
		candidates[i] = c
	}
	return candidates, nil
}

// Restore implements Restorer, for the member that the hyperparameters name.
func (s Sweep) Restore(ctx context.Context, identification systems.Record, hyperparameters []Hyperparameter) (Model, error) {
	isAbsent := func(h Hyperparameter) bool { return !slices.Contains(hyperparameters, h) }
	for i := range s.Networks {
		if !slices.ContainsFunc(s.listIntegers(i), isAbsent) {
			member := s.selectMember(i)
			member.Membership.Memory = UnionMemories(s.Networks)
			return member.Restore(ctx, identification, hyperparameters)
		}
	}
	return nil, fmt.Errorf("the hyperparameter %s is missing or out of range", s.Name)
}

// Bytes returns the memory that a sweep on sampleCount rows needs.
func (s Sweep) Bytes(sampleCount int) int64 { return MaxBytes(s.Networks, sampleCount) }

// selectMember returns network i, with its integer hyperparameters set for the summary.
func (s Sweep) selectMember(i int) Network {
	network := s.Networks[i]
	network.Membership.Hyperparameters = s.listIntegers(i)
	return network
}

// listIntegers returns the values that distinguish a member from the others.
func (s Sweep) listIntegers(i int) []Hyperparameter {
	integers := []Hyperparameter{{Name: s.Name, Value: float64(s.Values[i])}}
	if s.OtherValues != nil {
		integers = append(integers, s.OtherValues[i]...)
	}
	return integers
}
