package parametric

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/lti"
	"montecarlo/internal/qr"
)

// stoppingRule ends a descent after maxIterations, or when the criterion falls by
// less than tolerance.
type stoppingRule struct {
	maxIterations int
	tolerance     float64
}

var (
	// screeningRule applies to the neighbours of a structure, coarseRule to the comparison of
	// orders, and fineRule to the returned model.
	screeningRule = stoppingRule{maxIterations: 3, tolerance: 0.5}
	coarseRule    = stoppingRule{maxIterations: 15, tolerance: 0.2}
	fineRule      = stoppingRule{maxIterations: 100, tolerance: 1e-6}
)

const (
	// maxDampingTrials bounds the trial points of one Levenberg-Marquardt iteration.
	maxDampingTrials = 8
	// steiglitzMcBrideSteps is the number of prefiltering iterations of a start.
	steiglitzMcBrideSteps = 5
	// maxHighOrder is the order of the ARX model that is reduced to give starts.
	maxHighOrder = 40
)

// minimizeCriterion minimizes the criterion over the denominator by Levenberg-Marquardt.
func (p oeProblem) minimizeCriterion(ctx context.Context, point *oePoint, rule stoppingRule) *oePoint {
	damping := 0.0
	for range rule.maxIterations {
		if ctx.Err() != nil || math.IsInf(point.criterion, 1) {
			break
		}
		count := len(point.freeFactor)
		reduced := p.linearize(point, false).Block(len(point.linear), count+1)
		previous := point
		for range maxDampingTrials {
			step, predictedDecrease := solveDamped(reduced, count, damping)
			if trial := p.applyStep(point, slices.Clone(step)); trial.criterion < point.criterion {
				point, damping = trial, damping/5
				break
			}
			if predictedDecrease/point.variance < rule.tolerance {
				break
			}
			// The first damping is the curvature along the rejected step.
			damping = max(10*damping, predictedDecrease/floats.Dot(step, step))
		}
		if previous.criterion-point.criterion < rule.tolerance {
			break
		}
	}
	return point
}

// buildConvergedModel minimizes the criterion from a point under fineRule, and returns the model.
func (p oeProblem) buildConvergedModel(ctx context.Context, point *oePoint) (*oeModel, error) {
	point = p.minimizeCriterion(ctx, point, fineRule)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if math.IsInf(point.criterion, 1) {
		return nil, p.newTooFewRowsError(OEName)
	}
	return newOEModel(p.dataset, point.oeStructure, point.expandDenominator(point.freeFactor), point.noise.Polynomial())
}

// solveDamped minimizes |R x - r|² + damping |x|² for the factor [R r], and returns
// x and the decrease of the damped sum of squares.
func solveDamped(reduced *qr.Factor, count int, damping float64) ([]float64, float64) {
	damped := reduced.Damp(count, math.Sqrt(damping))
	return damped.Solve(count), damped.ComputeRSS(0) - damped.ComputeRSS(count)
}

// iterateSteiglitzMcBride returns the best iterate of equation-error fits, each on
// data that are prefiltered by the previous denominator.
func (p oeProblem) iterateSteiglitzMcBride(point *oePoint) *oePoint {
	var best *oePoint
	for range steiglitzMcBrideSteps {
		if math.IsInf(point.criterion, 1) {
			break
		}
		count, previous := len(point.freeFactor), point.criterion
		point = p.applyStep(point, p.linearize(point, true).Block(len(point.linear), count+1).Solve(count))
		best = chooseBetter(best, point)
		if math.Abs(point.criterion-previous) < 1 {
			break
		}
	}
	return chooseBetter(best, point)
}

// chooseBetter returns the point with the lower penalized criterion. The first may be nil.
func chooseBetter(first, second *oePoint) *oePoint {
	if first == nil || second.criterion+second.trendPenalty < first.criterion+first.trendPenalty {
		return second
	}
	return first
}

// balancedReduction holds the observability matrix of a balanced realization of a high-order ARX
// model. The matrix is nil if the record is too short for that model.
type balancedReduction struct{ observability *mat.Dense }

// newBalancedReduction takes the singular vectors of the Hankel matrix of the ARX model's
// impulse responses (Kung's method).
func newBalancedReduction(data *dataset, delays []int) balancedReduction {
	order := min(data.measuredCount/(5*(len(delays)+1)), maxHighOrder)
	if order < 2 {
		return balancedReduction{}
	}
	highOrders := orders{order, order, delays}
	terms := highOrders.listLinearTerms(data.isRaw)
	factor, rowCount := data.newPaddedRecord(data.Record, highOrders).factorize(terms)
	if rowCount < 2*len(terms) {
		return balancedReduction{}
	}
	system := linearSystem{orders: highOrders, data: data, theta: factor.Solve(len(terms))}
	floats.Scale(-1, system.denominator())
	a, size := system.denominator().Stabilize(), 3*order/2
	hankel := mat.NewDense(size, size*len(delays), nil)
	for i := range delays {
		response := slices.Concat(system.numerator(i), make([]float64, 2*size))
		a.Divide(response)
		for row := range size {
			copy(hankel.RawRowView(row)[i*size:][:size], response[1+row:])
		}
	}
	var svd mat.SVD
	if math.IsNaN(0*mat.Sum(hankel)) || !svd.Factorize(hankel, mat.SVDThinU) {
		return balancedReduction{}
	}
	r := balancedReduction{&mat.Dense{}}
	svd.UTo(r.observability)
	return r
}

// computeDenominator returns the denominator of the model truncated to an order,
// from the shift invariance of the observability matrix.
func (r balancedReduction) computeDenominator(order int) (lti.Monic, bool) {
	if r.observability == nil || order < 1 || order >= r.observability.RawMatrix().Rows {
		return nil, false
	}
	size := r.observability.RawMatrix().Rows
	var transition mat.Dense
	var eigen mat.Eigen
	if transition.Solve(r.observability.Slice(0, size-1, 0, order), r.observability.Slice(1, size, 0, order)) != nil ||
		!eigen.Factorize(&transition, mat.EigenNone) {
		return nil, false
	}
	return lti.FromRoots(eigen.Values(nil)).Stabilize(), true
}
