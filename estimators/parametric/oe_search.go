package parametric

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"montecarlo/internal/lti"
)

// maxOrdersWithoutImprovement is the number of consecutive orders without a lower criterion after
// which no higher order is tried.
const maxOrdersWithoutImprovement = 3

// oeSearch selects the structure of an output-error model by the BIC.
type oeSearch struct {
	oeProblem
	// na and nb are the allowed orders.
	na, nb Range
	delay  Delay
	// excludesHeldPresample excludes structures with holdsPresample.
	excludesHeldPresample bool
}

// selectStructure fits increasing orders at each candidate delay. It then searches the
// neighbouring structures of the best fit, and those of start unless it is nil.
func (s oeSearch) selectStructure(ctx context.Context, delayCandidates [][]int, start *oePoint) *oePoint {
	var best *oePoint
	if start != nil {
		best = s.searchNeighbours(ctx, start)
	}
	for _, delays := range delayCandidates {
		var bestAtDelay, point *oePoint
		starts := newBalancedReduction(s.dataset, delays)
		for order := 1; order <= s.na.Max && ctx.Err() == nil; order++ {
			if order < s.na.Min && (s.na.Min-order)%2 == 1 {
				continue // lower orders only provide starts, a pole pair at a time
			}
			point = s.fitOrder(ctx, orders{order, s.nb.clamp(order + 1), delays}, point, starts)
			if order >= s.na.Min {
				if bestAtDelay = chooseBetter(bestAtDelay, point); order >= bestAtDelay.na+maxOrdersWithoutImprovement {
					break
				}
			}
		}
		if bestAtDelay != nil {
			best = chooseBetter(best, s.searchNeighbours(ctx, bestAtDelay))
		}
	}
	if ctx.Err() == nil && best.holdsPresample {
		return s.testHeldPresample(ctx, best)
	}
	return best
}

// testHeldPresample returns the point if its first rows fit as well as the others.
// If not, the presample inputs were not constant, and it searches without those rows.
func (s oeSearch) testHeldPresample(ctx context.Context, held *oePoint) *oePoint {
	structure := held.oeStructure
	structure.holdsPresample = false
	omitted := s.minimizeCriterion(ctx, s.evaluate(structure, held.freeFactor, held.noise), coarseRule)
	extraCount := float64(held.rowCount - omitted.rowCount)
	if math.IsInf(omitted.criterion, 1) || extraCount == 0 {
		return held
	}
	// Under a constant presample input, excess is about χ² - extraCount, for a χ² variable with
	// extraCount degrees of freedom.
	excess := 2 * (held.nll - omitted.nll*float64(held.rowCount)/float64(omitted.rowCount))
	if excess < s.computeParameterPenalty()+3*math.Sqrt(2*extraCount*s.varianceInflation) {
		return held
	}
	s.excludesHeldPresample = true
	return s.searchNeighbours(ctx, omitted)
}

// fitOrder returns the best fit from three starts: a lower-order fit, which may be
// nil, with added poles at 0; Steiglitz-McBride from there; and the reduced ARX model.
func (p oeProblem) fitOrder(ctx context.Context, o orders, lower *oePoint, starts balancedReduction) *oePoint {
	structure, padded, noise := oeStructure{orders: o}, make(lti.Monic, o.na), lti.NewAutoregression(nil)
	if lower != nil {
		copy(padded, lower.expandDenominator(lower.freeFactor))
		noise = lower.noise
	}
	nested := p.evaluate(structure, padded, noise)
	best := p.minimizeCriterion(ctx, p.iterateSteiglitzMcBride(nested), coarseRule)
	if a, ok := starts.computeDenominator(o.na); ok {
		best = chooseBetter(best, p.minimizeCriterion(ctx, p.evaluate(structure, a, noise), coarseRule))
	}
	if best.criterion > nested.criterion-p.computeParameterPenalty() {
		best = chooseBetter(best, p.minimizeCriterion(ctx, nested, coarseRule))
	}
	return best
}

// searchNeighbours moves to a neighbouring structure while that lowers the criterion.
func (s oeSearch) searchNeighbours(ctx context.Context, point *oePoint) *oePoint {
	visited := map[string]bool{fmt.Sprint(point.oeStructure): true}
	for ctx.Err() == nil && !math.IsInf(point.criterion, 1) {
		best := point
		for _, start := range s.listNeighbours(point) {
			key := fmt.Sprint(start.oeStructure)
			if visited[key] || !s.allows(start.oeStructure) {
				continue
			}
			visited[key] = true

			neighbour := s.evaluate(start.oeStructure, start.freeFactor, point.noise)
			best = chooseBetter(best, s.minimizeCriterion(ctx, neighbour, screeningRule))
		}
		if best == point {
			break
		}
		point = chooseBetter(best, s.minimizeCriterion(ctx, best, coarseRule))
	}
	return point
}

func (s oeSearch) allows(structure oeStructure) bool {
	least, most := slices.Min(structure.delays), slices.Max(structure.delays)
	return s.na.contains(structure.na) && s.nb.contains(structure.nb) && (!s.excludesHeldPresample || !structure.holdsPresample) &&
		least >= s.delay.Min && most <= MaxDelay && (!s.delay.IsFixed || most == s.delay.Min)
}

// oeStart is a structure with an initial free denominator.
type oeStart struct {
	oeStructure
	freeFactor lti.Monic
}

// listNeighbours returns the structures that differ from a point's by one move.
func (s oeSearch) listNeighbours(point *oePoint) []oeStart {
	var starts []oeStart
	add := func(freeFactor lti.Monic, change func(*oeStructure)) {
		structure := point.oeStructure
		structure.delays = slices.Clone(structure.delays)
		change(&structure)
		structure.holdsPresample = structure.holdsPresample && structure.countWarmUpRows() > 0
		starts = append(starts, oeStart{structure, freeFactor})
	}
	add(point.freeFactor, func(n *oeStructure) { n.holdsPresample = !n.holdsPresample })
	for _, sign := range []int{-1, 1} {
		// Add or remove numerator coefficients, at the last lags or at the first.
		for count := 1; count == 1 || (sign < 0 && count < point.nb); count *= 2 {
			add(point.freeFactor, func(n *oeStructure) { n.nb += sign * count })
			add(point.freeFactor, func(n *oeStructure) {
				n.nb += sign * count
				for i := range n.delays {
					n.delays[i] -= sign * count
				}
			})
		}
		for i, delay := range point.delays {
			for shift := 1; shift == 1 || shift <= delay; shift *= 3 {
				add(point.freeFactor, func(n *oeStructure) { n.delays[i] += sign * shift })
			}
		}
	}
	add(point.freeFactor.Times(lti.Monic{0}), func(n *oeStructure) { n.na++ })
	if len(point.freeFactor) > 0 {
		add(removeRoot(point.freeFactor, 0), func(n *oeStructure) { n.na-- })
		add(removeRoot(point.freeFactor, 0), func(n *oeStructure) { n.na, n.nb = n.na-1, n.nb-1 })
	}
	if point.hasIntegrator {
		add(point.expandDenominator(point.freeFactor), func(n *oeStructure) { n.hasIntegrator = false })
	} else {
		add(removeRoot(point.freeFactor, 1), func(n *oeStructure) { n.hasIntegrator = true })
	}
	return starts
}

// removeRoot removes the root nearest to target. If it is complex, its conjugate becomes real.
func removeRoot(a lti.Monic, target complex128) lti.Monic {
	roots := a.Roots()
	slices.SortStableFunc(roots, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x-target), cmplx.Abs(y-target)) })
	if imag(roots[0]) != 0 && len(roots) > 1 {
		roots[1] = complex(real(roots[1]), 0)
	}
	return lti.FromRoots(roots[1:])
}
