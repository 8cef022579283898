package block

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"montecarlo/internal/parallel"
)

const (
	// searchSamples is the size of the subset on which starts and structures are compared.
	searchSamples = 3000
	// residualStartCount is the number of Wiener-Hammerstein starts that come from residual fits.
	residualStartCount = 8
	// screeningIterations is the length of the first round of successive halving.
	screeningIterations = 4
	// refinementIterations bounds the iterations between two changes of the filter
	// lengths, and refinementRounds the number of those changes.
	refinementIterations, refinementRounds = 12, 3
	// maxDelayShifts bounds the one-sample shifts of delay between g and θ in each direction. Each
	// must lower the score by minShiftImprovement nats.
	maxDelayShifts, minShiftImprovement = 8, 0.5
)

// findBestCandidate returns the best candidate of a structure, or of all structures if it is
// AutoStructure, with notes on the selection.
func findBestCandidate(ctx context.Context, full problem, structure Structure) (*candidate, []string, error) {
	p := full.withData(full.data.selectSubset(searchSamples))
	linear, err := fitLinear(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	var sources []startSource
	if structure != Linear {
		if sources, err = listStartSources(ctx, p, linear); err != nil {
			return nil, nil, err
		}
	}
	var bestPerStructure []*candidate
	for s := Linear; s <= WienerHammerstein; s++ {
		if structure != AutoStructure && structure != s {
			continue
		}
		best := linear.best
		if s != Linear {
			if best, err = fitStructure(ctx, p, s, sources); err != nil {
				return nil, nil, err
			}
		}
		bestPerStructure = append(bestPerStructure, best)
	}
	sortByScore(bestPerStructure)
	best, notes := bestPerStructure[0], describeSelection(bestPerStructure, p.data.sampleCount)
	if err := best.refine(ctx, full); err != nil {
		return nil, nil, err
	}
	if math.IsInf(best.score, 1) {
		return nil, nil, errors.New("the normal equations of the block-oriented model are not positive definite at any start")
	}
	return best, notes, nil
}

func sortByScore(candidates []*candidate) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.score, b.score) })
}

// optimizeAll optimizes the candidates concurrently, and sorts them by score.
func optimizeAll(ctx context.Context, p problem, candidates []*candidate, iterationLimit int) error {
	errs := make([]error, len(candidates))
	inner := parallel.WithCoreCount(ctx, parallel.CoreCount(ctx)/len(candidates))
	if err := parallel.For(ctx, len(candidates), func(_, i int) { errs[i] = candidates[i].optimize(inner, p, iterationLimit) }); err != nil {
		return err
	}
	sortByScore(candidates)
	return cmp.Or(errs...)
}

// fitStructure selects among the starts of a nonlinear structure by successive halving.
func fitStructure(ctx context.Context, p problem, s Structure, sources []startSource) (*candidate, error) {
	coarse := p
	coarse.basisSize, coarse.fixedDeadTimes = minBasisSize, true
	// Screening fixes the transients at the linear model's values, since they can be most of the
	// parameters.
	linear := sources[0].linear
	coarse.data = linear.subtractTransients(p.data)
	var candidates []*candidate
	for _, o := range sources {
		starts := o.listStarts(s, residualStartCount)
		if o.white {
			if err := optimizeAll(ctx, coarse.withWhiteNoise(), starts, screeningIterations); err != nil {
				return nil, err
			}
			starts = starts[:(len(starts)+1)/2]
		}
		candidates = append(candidates, starts...)
	}
	for limit := screeningIterations; len(candidates) > 1; limit += screeningIterations / 2 {
		if err := optimizeAll(ctx, coarse, candidates, limit); err != nil {
			return nil, err
		}
		candidates = candidates[:len(candidates)/2]
	}
	best := candidates[0]
	if s == WienerHammerstein {
		var err error
		if best, err = alignFilters(ctx, coarse, best); err != nil {
			return nil, err
		}
	}
	best.transients = cloneAll(linear.transients)
	return best, best.refine(ctx, p)
}

// alignFilters shifts delay between g and θ while that improves the score. Each split of the delay
// is a separate local optimum.
func alignFilters(ctx context.Context, p problem, best *candidate) (*candidate, error) {
	if err := best.optimize(ctx, p, refinementIterations); err != nil {
		return nil, err
	}
	for _, lag := range []int{1, -1} {
		for range maxDelayShifts {
			trial := best.clone()
			moveDelay(trial.branches[0], lag)
			trial.damping = initialDamping
			if err := trial.optimize(ctx, p, 3*screeningIterations/2); err != nil {
				return nil, err
			}
			if !(trial.score < best.score-minShiftImprovement) {
				break
			}
			best = trial
		}
	}
	return best, nil
}

// moveDelay delays each g by lag samples, and advances θ as much.
func moveDelay(b branch, lag int) {
	shiftFilter := func(c *component, lag int) {
		// The dead time never increases, so the leading taps that a delay adds are estimated.
		c.values, c.prior.deadTime = shiftResponse(c.values, lag), max(c.prior.deadTime+min(lag, 0), 0)
	}
	for _, g := range b.inputFilters {
		shiftFilter(g, lag)
	}
	shiftFilter(b.outputFilter, -lag)
}
