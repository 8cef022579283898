package tune

import (
	"context"
	"math"

	"montecarlo/internal/newton"
	"montecarlo/internal/numeric"
)

// continuationPath follows one optimum from member to member, by warm starts.
type continuationPath struct {
	ctx      context.Context
	maxSteps int
	// smoothing is the weight of the latest change in a trend.
	smoothing  float64
	correction newton.Correction

	// The other fields describe the previous member's optimum. coordinates is keyed by parameter name.
	coordinates map[string]trackedCoordinate
	value       trackedCoordinate
	// isLowSNR reports that it is noise-only, or that its noise ratio exceeds config.lowSNRNoiseRatio.
	isLowSNR, isNoiseOnly bool
	// isMerged reports that the other path has the same optimum.
	isMerged bool
}

// trackedCoordinate is a coordinate or the value of an optimum, and its smoothed change per member.
type trackedCoordinate struct{ position, trend float64 }

// extrapolate returns the position that the trend reaches after memberCount members.
func (t trackedCoordinate) extrapolate(memberCount float64) float64 {
	return t.position + memberCount*t.trend
}

// continueThrough visits members in order, until the path is significantly worse than the other.
func (c *continuationPath) continueThrough(members []*member) error {
	for _, m := range members {
		local := newLocalSearch(c.ctx, m.objective, &m.counts)
		local.maxSteps, local.maxSurrogateGap = c.maxSteps, config.maxSurrogateGap
		if m.best != nil && c.isRedundant(local.transform, *m.best) {
			c.recordOptimum(local, *m.best)
			c.isMerged = true
			continue
		}
		optimum, err := c.minimizeMember(local, m.best)
		if err != nil || (m.best != nil && optimum.Value > m.best.Value+config.significantGap) {
			return err
		}
		c.recordOptimum(local, optimum)
		c.isMerged = m.best != nil && local.transform.measureDistance(optimum.target, m.best.target) < config.mergeDistance
		if m.best == nil || optimum.Value < m.best.Value {
			m.best = &optimum
		}
	}
	return nil
}

// isRedundant reports that the path would only find the incumbent again.
func (c *continuationPath) isRedundant(transform *Transform, incumbent Result) bool {
	distance := transform.measureDistance(c.predictOptimum(transform), incumbent.target)
	areBothLowSNR := c.isLowSNR && incumbent.NoiseRatio > config.lowSNRNoiseRatio
	return numeric.IsFinite(incumbent.Value) &&
		(distance < config.mergeDistance || (c.isMerged && (distance < config.basinChangeDistance || areBothLowSNR)))
}

// minimizeMember returns the path's optimum of a member. incumbent is the other path's, or nil.
func (c *continuationPath) minimizeMember(local *localSearch, incumbent *Result) (Result, error) {
	if c.coordinates == nil && !c.isNoiseOnly {
		// The search need not be thorough: the ascending path finds a basin that a subset of the rows lacks.
		m, err := searchGlobally(local, newSampler(local.transform), false)
		return m.getBest(), err
	}
	start, value, err := c.selectStart(local)
	if err != nil {
		return Result{}, err
	}
	local.correction = &c.correction
	switch {
	case incumbent == nil:
		return local.descend(start, config.coarse, nil)
	case incumbent.NoiseRatio > config.lowSNRNoiseRatio && !c.isLowSNR && value > incumbent.Value+config.significantGap:
		return newUndefinedResult(), nil // the descent would end at the low-SNR incumbent
	}
	// A descent that is halfway to the incumbent has left the path's own basin. A warm start is
	// near its optimum, so its first predicted decrease already shows whether it can overtake the incumbent.
	radius, hasMerged := local.transform.measureDistance(start, incumbent.target)/2, false
	optimum, err := local.descendAgainst(start, *incumbent, func(p newton.Progress) bool {
		hasMerged = local.isApproaching(p, *incumbent, radius)
		return hasMerged || p.IsNewtonStep && p.Value-incumbent.Value > config.maxGapPerProgress*p.PredictedDecrease
	})
	if hasMerged {
		return *incumbent, err
	}
	return optimum, err
}

// selectStart returns a member's start, and its value: the predicted optimum, or after a noise-only
// optimum the best of listRestarts, up to the first that finds a signal. The default start replaces it if lower.
// After a low-SNR optimum the default is evaluated only if the value has changed by significantGap. Otherwise it
// is evaluated only for leave-one-out, whose gradient vanishes at a nearly linear kernel with a tiny ridge.
func (c *continuationPath) selectStart(local *localSearch) ([]float64, float64, error) {
	candidates := [][]float64{c.predictOptimum(local.transform)}
	if c.isNoiseOnly {
		candidates = listRestarts(local.transform)
	}
	start, value, err := local.selectLowest(candidates...)
	needsDefault := local.objective.Properties().IsLeaveOneOut
	if c.isLowSNR {
		needsDefault = math.Abs(value-c.value.position) >= config.significantGap
	}
	if err != nil || !needsDefault {
		return start, value, err
	}
	defaultStart, defaultValue, err := local.selectLowest(local.transform.computeDefaultStart())
	if defaultValue < value {
		return defaultStart, defaultValue, err
	}
	return start, value, err
}

// predictOptimum extrapolates the path to a member.
func (c *continuationPath) predictOptimum(transform *Transform) []float64 {
	x := transform.computeDefaultStart()
	for coordinate, i := range transform.parameterIndex {
		if tracked, ok := c.coordinates[transform.Parameters[i].Name]; ok {
			x[coordinate] = tracked.extrapolate(1)
		}
	}
	return x
}

// recordOptimum advances the path. A change of basin resets the trends. The Hessian's correction is
// reset only after a low-SNR optimum, since a long descent along a valley is what estimates it best.
func (c *continuationPath) recordOptimum(local *localSearch, optimum Result) {
	transform, coordinates := local.transform, map[string]trackedCoordinate{}
	isSmooth := !c.isLowSNR && transform.measureDistance(c.predictOptimum(transform), optimum.target) < config.basinChangeDistance
	for coordinate, i := range transform.parameterIndex {
		name, tracked := transform.Parameters[i].Name, trackedCoordinate{position: optimum.target[coordinate]}
		previous, ok := c.coordinates[name]
		if change := tracked.position - previous.position; ok && isSmooth && math.Abs(change) < config.maxTrend {
			tracked.trend = previous.trend + c.smoothing*(change-previous.trend)
		}
		coordinates[name] = tracked
	}
	if c.isLowSNR {
		c.correction = newton.Correction{}
	}
	if change := optimum.Value - c.value.position; c.coordinates != nil {
		c.value.trend += c.smoothing * (change - c.value.trend)
	}
	c.coordinates, c.value.position, c.isNoiseOnly = coordinates, optimum.Value, local.isNoiseOnly(optimum)
	c.isLowSNR = c.isNoiseOnly || optimum.NoiseRatio > config.lowSNRNoiseRatio
}
