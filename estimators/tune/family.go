package tune

import (
	"context"
	"slices"
)

// MinimizeFamily minimises each of a sequence of objectives on the same data, whose
// optima change little from one to the next, to the coarse accuracy.
//
// The likelihood can have two basins, such as a nonlinear and a nearly linear one,
// whose order changes anywhere. So one continuation path ascends from the first member,
// and one descends from the global optimum of the last. They meet where their values
// are predicted to cross, and each continues through the other's members until it is significantly worse.
func MinimizeFamily[O Objective](ctx context.Context, objectives []O, options Options) ([]Result, error) {
	members := make([]*member, len(objectives))
	for i, objective := range objectives {
		members[i] = &member{objective: objective}
	}
	if err := followPaths(ctx, members, options.MaxSteps); err != nil {
		return nil, err
	}
	results := make([]Result, len(members))
	for i, m := range members {
		// Further starts follow both paths, so that they cannot divert one.
		local := newLocalSearch(ctx, m.objective, &m.counts)
		best, err := addStarts(local, newSampler(local.transform), *m.best, options.StartCount-1)
		if err != nil {
			return nil, err
		}
		best.Counts = m.counts
		results[i] = best
	}
	return results, nil
}

// followPaths sets the best result of every member.
func followPaths(ctx context.Context, members []*member, maxSteps int) error {
	// The ascending path starts as if the previous optimum were the noise-only model.
	ascending := &continuationPath{ctx: ctx, maxSteps: maxSteps, smoothing: config.ascendingSmoothing, isNoiseOnly: true, isLowSNR: true}
	ascending.value.position = members[0].objective.Properties().NoiseOnlyNLL
	descending := &continuationPath{ctx: ctx, maxSteps: maxSteps, smoothing: config.descendingSmoothing}
	// members[first:end] are unvisited. A path that runs into the other's basin takes many steps, so
	// the one advances that is predicted to be lower at the middle of those members.
	first, end := int(config.ascendingFraction*float64(len(members))), len(members)
	err := ascending.continueThrough(members[:first])
	for err == nil && first < end {
		middle := float64(end-first+1) / 2
		if first > 0 && end < len(members) && ascending.value.extrapolate(middle) < descending.value.extrapolate(middle) {
			err, first = ascending.continueThrough(members[first:first+1]), first+1
		} else {
			err, end = descending.continueThrough(members[end-1:end]), end-1
		}
	}
	if err == nil {
		err = ascending.continueThrough(members[first:])
	}
	if err != nil {
		return err
	}
	remaining := slices.Clone(members[:end])
	slices.Reverse(remaining)
	return descending.continueThrough(remaining)
}

// member is one objective of a family.
type member struct {
	objective Objective
	counts    Counts
	// best is nil until a path has visited the member.
	best *Result
}
