package tune

import (
	"cmp"
	"math"
	"slices"

	"montecarlo/internal/newton"
)

// multistart collects the results of descents on one objective.
type multistart struct {
	*localSearch
	// results is ordered by increasing value.
	results []Result
	// iterates holds the points that the descents have passed.
	iterates []iterate
}

// iterate is a point of a descent, and the result at which that descent ended.
type iterate struct {
	x     []float64
	value float64
	end   *Result
}

// getBest returns the lowest result.
func (m *multistart) getBest() Result {
	if m.results == nil {
		return newUndefinedResult()
	}
	return m.results[0]
}

// addStart descends from a start, with the best result as the incumbent. If it joins
// the path of an earlier descent, it would end as that one did, and takes its result.
func (m *multistart) addStart(start []float64) error {
	var result Result
	earlier, joinedIndex := m.iterates, -1
	result, err := m.descendAgainst(start, m.getBest(), func(p newton.Progress) bool {
		m.iterates = append(m.iterates, iterate{p.X, p.Value, &result})
		joinedIndex = slices.IndexFunc(earlier, func(other iterate) bool {
			gap := p.Value - other.value
			return 0 <= gap && gap < config.significantGap && m.transform.measureDistance(p.X, other.x) < config.basinRadius
		})
		return joinedIndex >= 0
	})
	if joinedIndex >= 0 {
		result = *earlier[joinedIndex].end
	}
	m.results = append(m.results, result)
	slices.SortStableFunc(m.results, func(a, b Result) int { return cmp.Compare(a.Value, b.Value) })
	return err
}

// sampleStarts descends from the default start, and then from sampled starts and
// mutations of the best optimum in turn. An optimum that explains nothing is not worth
// mutating, so low-noise starts replace its mutations. The more descents disagree, the more it adds.
func (m *multistart) sampleStarts(starts *sampler, maxCount int) error {
	err := m.addStart(m.transform.computeDefaultStart())
	for i := 1; err == nil && i < min(maxCount, m.countRequiredStarts()); i++ {
		switch best := m.getBest(); {
		case i < config.minStarts || i%2 == 1:
			err = m.addStart(starts.drawPoint())
		case m.isNoiseOnly(best):
			err = m.addStart(starts.drawLowNoisePoint())
		default:
			err = m.addStart(starts.drawMutation(best.X))
		}
	}
	return err
}

// restartFromPlateaus descends from the best optimum with each coordinate that is on a plateau
// moved to the sampled box in turn. A descent has no slope there, even if a lower basin is near.
func (m *multistart) restartFromPlateaus(starts *sampler) (err error) {
	for i := 0; err == nil && i < len(m.getBest().X); i++ {
		x := slices.Clone(m.getBest().X)
		if starts.lower[i] < starts.upper[i] && starts.isOnPlateau(x, i) && i != m.transform.getRidgeCoordinate() {
			x[i] = starts.clampToBox(x, i)
			err = m.addStart(x)
		}
	}
	return err
}

// countRequiredStarts returns minStarts, plus 1 for each result that is significantly worse than the
// best, plus startsPerDisagreement for each other result that is noise-only or in another basin.
func (m *multistart) countRequiredStarts() int {
	count, best := config.minStarts, m.getBest()
	for _, result := range m.results {
		switch {
		case result.Value > best.Value+config.significantGap:
			count++
		case m.isDisagreement(result):
			count += config.startsPerDisagreement
		}
	}
	return count
}

// isDisagreement reports a descent that ended outside the best optimum's basin. Every noise-only
// result is one, since agreement among those is no evidence of a global optimum.
func (m *multistart) isDisagreement(result Result) bool {
	return m.isNoiseOnly(result) || !m.isSameOptimum(result, m.getBest(), config.negligibleGap)
}

// isSameOptimum compares values too, since equal optima may differ in a flat
// coordinate, or by a permutation of terms.
func (m *multistart) isSameOptimum(a, b Result, tolerance float64) bool {
	return math.Abs(a.Value-b.Value) <= tolerance || m.transform.measureDistance(a.target, b.target) < config.basinRadius
}

// listOptima returns at most maxCount distinct optima that are not significantly worse than the best.
func (m *multistart) listOptima(maxCount int) []Result {
	optima, tolerance := []Result{m.getBest()}, m.transform.scaleTolerance(config.coarse)
	for _, result := range m.results {
		isListed := slices.ContainsFunc(optima, func(other Result) bool { return m.isSameOptimum(result, other, tolerance) })
		if !isListed && len(optima) < maxCount && result.Value < optima[0].Value+config.significantGap {
			optima = append(optima, result)
		}
	}
	return optima
}
