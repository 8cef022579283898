package tune

import (
	"context"
	"math"
	"slices"
)

// Minimize searches for the global minimum of an objective.
func Minimize(ctx context.Context, objective Objective, options Options) (Result, error) {
	counts := new(Counts)
	local, starts := newLocalSearch(ctx, objective, counts), newSampler(objective.Transform())
	local.maxSteps = options.MaxSteps
	best, err := searchCoarsely(local, starts, options.Start)
	if err == nil && options.MaxSteps == 0 {
		if best, err = local.refine(best); err == nil {
			best, err = addStarts(local, starts, best, options.StartCount-1)
		}
	}
	best.Counts = *counts
	return best, err
}

// searchCoarsely descends from warmStart, or searches globally if that is nil.
func searchCoarsely(local *localSearch, starts *sampler, warmStart []float64) (Result, error) {
	if warmStart != nil {
		return local.descend(warmStart, config.coarse, nil)
	}
	m, err := searchGlobally(local, starts, local.maxSteps == 0)
	return m.getBest(), err
}

// searchGlobally descends from the best starts that it can find. A search that isThorough
// also scans each frequency and restarts from plateaus, unless evaluations are too expensive.
func searchGlobally(local *localSearch, starts *sampler, isThorough bool) (*multistart, error) {
	m, err := descendFromStarts(local, starts, isThorough)
	properties := local.objective.Properties()
	if err == nil && isThorough && (!properties.IsCubic || countSubsetRows(properties.RowCount) <= config.maxDirectRows) {
		if err = m.scanFrequencies(starts); err == nil {
			err = m.restartFromPlateaus(starts)
		}
	}
	return m, err
}

func countSubsetRows(rowCount int) int {
	return max(config.minSubsetRows, int(float64(rowCount)/config.rowGrowth))
}

// descendFromStarts descends from sampled starts if evaluations are cheap, and otherwise
// from the optima on a subset of the rows. It then samples starts on all rows too if the subset's optimum
// is noise-only or significantly worse than the default start, or if isThorough and a basin may be missing.
func descendFromStarts(local *localSearch, starts *sampler, isThorough bool) (*multistart, error) {
	m, properties := &multistart{localSearch: local}, local.objective.Properties()
	maxStarts, fallbackStarts, maxOptima := config.maxStartsPerCoordinate*starts.dimension, config.minStarts, config.maxOptima
	if local.maxSteps > 0 && properties.IsCubic {
		maxStarts, fallbackStarts, maxOptima = config.screeningStarts, 1, 1
	}
	if !properties.IsCubic || properties.RowCount <= config.maxDirectRows || starts.dimension == 0 {
		return m, m.sampleStarts(starts, maxStarts)
	}
	subsetRows := countSubsetRows(properties.RowCount)
	subset, err := searchSubset(local, starts, subsetRows, isThorough)
	if err != nil {
		return m, err
	}
	optima := subset.listOptima(maxOptima)
	if subset.isNoiseOnly(optima[0]) {
		return m, m.sampleStarts(starts, fallbackStarts)
	}
	isRepresentative, err := isCompetitiveWithDefault(local, moveOffFrequencyBounds(local.transform, optima[0].X))
	for i := 0; err == nil && i < len(optima); i++ {
		err = m.addStart(moveOffFrequencyBounds(local.transform, optima[i].X))
	}
	// More rows can favour another basin if the smallest subset models a nonlinearity as
	// noise, or interpolates the noise.
	ratio, ridge := m.getBest().NoiseRatio, local.transform.Parameters[len(local.transform.Parameters)-1]
	isInterpolating := local.transform.HasRelativeRidge() && math.Log(ratio/ridge.Lower) < config.plateauDistance
	mayLackBasin := isThorough && !properties.IsLinear && subsetRows <= config.maxDirectRows &&
		slices.ContainsFunc(subset.results, subset.isDisagreement) && (ratio > config.underfitNoiseRatio || isInterpolating)
	if err == nil && (!isRepresentative || mayLackBasin) {
		err = m.sampleStarts(starts, fallbackStarts)
	}
	return m, err
}

// isCompetitiveWithDefault reports whether x is not significantly worse than the default start.
// It evaluates x last, so that a descent from x reuses the evaluation.
func isCompetitiveWithDefault(local *localSearch, x []float64) (bool, error) {
	defaultValue, err := local.Evaluate(local.transform.computeDefaultStart())
	if err != nil {
		return false, err
	}
	value, err := local.Evaluate(x)
	return value < defaultValue+config.significantGap, err
}

// searchSubset is searchGlobally on the first rowCount rows.
func searchSubset(local *localSearch, starts *sampler, rowCount int, isThorough bool) (*multistart, error) {
	head, err := local.objective.Head(local.ctx, rowCount)
	if err != nil {
		return nil, err
	}
	subset := newLocalSearch(local.ctx, head, local.counts)
	subset.maxSteps = local.maxSteps
	return searchGlobally(subset, starts, isThorough)
}

// addStarts descends from count further starts. One replaces the best optimum only if
// it is lower by more than the coarse tolerance, so that equal optima give equal models.
func addStarts(local *localSearch, starts *sampler, best Result, count int) (Result, error) {
	for range count {
		result, err := local.descendAgainst(starts.drawPoint(), best, nil)
		if err == nil && result.Value < best.Value-local.transform.scaleTolerance(config.coarse) {
			best, err = local.refine(result)
		}
		if err != nil {
			return best, err
		}
	}
	return best, nil
}
