package kernel

import (
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// part is one channel's diagonal block of a Shaped kernel's P.
type part struct {
	// channel is an index into the regressors' channels.
	channel  int
	prior    Prior
	lagCount int
	// θ[first:end] belongs to the part: the prior's parameters, then the weight
	// at index weight, which is -1 for the first part.
	first, end, weight int
}

// fillPrior returns P on lagCount lags and, on request, its derivatives.
func fillPrior(prior Prior, theta []float64, lagCount int, differentiate bool) (p *mat.Dense, derivatives []*mat.Dense) {
	p = mat.NewDense(lagCount, lagCount, nil)
	for i := 0; differentiate && i < len(theta); i++ {
		derivatives = append(derivatives, mat.NewDense(lagCount, lagCount, nil))
	}
	prior.Fill(theta, p, derivatives)
	return p, derivatives
}

// computeTrace returns the trace of the unweighted block.
func (p part) computeTrace(priorTheta []float64) float64 {
	if shift, _, ok := toShiftMatrix(p.prior, priorTheta, p.lagCount); ok {
		powers, _ := tabulatePowers(shift.decay, p.lagCount)
		return shift.column[0] * floats.Sum(powers)
	}
	block, _ := fillPrior(p.prior, priorTheta, p.lagCount, false)
	return mat.Trace(block)
}

// evaluatedPart is a part at one θ.
type evaluatedPart struct {
	part
	// factor is the part's weight.
	factor float64
	// tableLags is the number of lags that the block and its derivatives need in a lagTable.
	tableLags int
	value     *lagMatrix
	// derivatives has a lazy matrix for each element of θ[first:end].
	derivatives []func() *lagMatrix
}

// evaluate packs the weighted block, as a shift-invariant matrix if it is one.
func (p part) evaluate(theta []float64) *evaluatedPart {
	e, priorTheta := &evaluatedPart{part: p, factor: 1, tableLags: p.lagCount}, theta[p.first:p.end]
	if p.weight >= 0 {
		e.factor, priorTheta = theta[p.weight], theta[p.first:p.weight]
	}
	var packBlock func(factor float64) *lagMatrix
	var packDerivative func(k int) *lagMatrix
	if shift, derivatives, ok := toShiftMatrix(p.prior, priorTheta, p.lagCount); ok {
		// At least one lag, since a P of zero can have a derivative.
		e.tableLags = max(shift.countSignificantLags(), 1)
		packBlock = func(factor float64) *lagMatrix { return packShift(shift.scale(factor), nil, e.tableLags) }
		packDerivative = func(k int) *lagMatrix {
			return packShift(shift.scale(e.factor), new(derivatives[k].scale(e.factor)), e.tableLags)
		}
	} else {
		packBlock, packDerivative = e.newDensePackers(priorTheta)
	}
	e.value = packBlock(e.factor)
	for k := range priorTheta {
		e.derivatives = append(e.derivatives, sync.OnceValue(func() *lagMatrix { return packDerivative(k) }))
	}
	if p.weight >= 0 {
		e.derivatives = append(e.derivatives, sync.OnceValue(func() *lagMatrix { return packBlock(1) }))
	}
	return e
}

// newDensePackers returns the functions that pack the block and its derivatives, for a prior that must
// be evaluated as a dense matrix by Fill.
func (e *evaluatedPart) newDensePackers(priorTheta []float64) (packBlock func(factor float64) *lagMatrix, packDerivative func(k int) *lagMatrix) {
	block, _ := fillPrior(e.prior, priorTheta, e.lagCount, false)
	shift, isShift := detectShift(block)
	derivatives := sync.OnceValue(func() []*mat.Dense {
		_, derivatives := fillPrior(e.prior, priorTheta, e.lagCount, true)
		return derivatives
	})
	packScaled := func(factor float64, q *mat.Dense) *lagMatrix {
		var scaled mat.Dense
		scaled.Scale(factor, q)
		return packDense(&scaled)
	}
	packBlock = func(factor float64) *lagMatrix {
		if isShift {
			return packShift(shift.scale(factor), nil, shift.countSignificantLags())
		}
		return packScaled(factor, block)
	}
	return packBlock, func(k int) *lagMatrix {
		if isShift {
			if derivative, ok := shift.detectDerivative(derivatives()[k]); ok {
				return packShift(shift.scale(e.factor), new(derivative.scale(e.factor)), e.value.lagCount)
			}
		}
		return packScaled(e.factor, derivatives()[k])
	}
}
