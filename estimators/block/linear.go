package block

import (
	"context"
	"slices"
)

const (
	// shortStartLags is the initial filter length of the start that fits the noise model first.
	shortStartLags = 60
	// maxInitialTaps bounds the total initial length of the filters of the other starts.
	maxInitialTaps = 480
)

// linearFits are the best linear approximations from which all starts derive.
type linearFits struct {
	best *candidate
	// white is fitted under white noise, and is nil if best has white noise too. It is kept
	// because a coloured noise model can absorb most of a narrowband output, which makes the
	// impulse response of best nearly zero.
	white *candidate
}

// fitLinear fits a linear model from up to three starts, because a slow response is hard to
// distinguish from coloured noise. The first start fits the noise model from the first iteration.
// The second first fits the response under white noise. The third is the second plus transients,
// and needs measured outputs near the start of an experiment.
func fitLinear(ctx context.Context, p problem) (linearFits, error) {
	d := p.data
	longStartLags := min(max(min(d.sampleCount/3, maxInitialTaps/len(d.inputs)), shortStartLags), p.maxLags)
	white := []*candidate{newLinearStart(d, longStartLags)}
	if d.experimentCount*minLags <= maxTransientTaps && d.elapsed[d.chunks[0].start+maxNoiseOrder] < startLags {
		c := newLinearStart(d, longStartLags)
		for range d.experimentCount {
			c.transients = append(c.transients, &component{values: make([]float64, longStartLags), prior: newBroadPrior(1, longStartLags)})
		}
		white = append(white, c)
	}
	for range refinementRounds {
		if err := optimizeAll(ctx, p.withWhiteNoise(), white, 2); err != nil {
			return linearFits{}, err
		}
	}
	candidates := []*candidate{newLinearStart(d, shortStartLags)}
	for _, c := range white {
		candidates = append(candidates, c.clone())
	}
	if err := optimizeAll(ctx, p, candidates, 2*screeningIterations); err != nil {
		return linearFits{}, err
	}
	if err := candidates[0].refine(ctx, p); err != nil {
		return linearFits{}, err
	}
	if len(candidates[0].noise.reflections) == 0 {
		return linearFits{best: candidates[0]}, nil
	}
	// Select the white-noise fit with the same number of transients as the best fit. Selecting by
	// score would favour transients, because they fit the coloured noise.
	index := slices.IndexFunc(white, func(c *candidate) bool { return len(c.transients) == len(candidates[0].transients) })
	white[index].resizeFilters(p)
	return linearFits{candidates[0], white[index]}, nil
}

// newBroadPrior returns a prior whose standard deviation decays to under 1% over lagCount lags.
func newBroadPrior(scale float64, lagCount int) prior {
	return newPrior(scale, 5/float64(lagCount), 0.5)
}

func newLinearStart(d *dataset, lagCount int) *candidate {
	c := newCandidate(newCascade(Linear, slices.Repeat([][]float64{make([]float64, lagCount)}, len(d.inputs)), nil), noiseModel{})
	for _, g := range c.listFilters() {
		g.prior = newBroadPrior(0.2, lagCount)
	}
	c.damping = 0
	return c
}
