package kernel

import (
	"slices"

	"montecarlo/internal/linalg"
)

// minPullbackWeights is the number of weights from which a relevancePullback is cheaper
// than a derivative block for each.
const minPullbackWeights = 8

// relevanceWeight is the weight of one lag in an ARD prior.
type relevanceWeight struct {
	channel, lag int
	// requestIndex is its index in Term.Requested, and factor its channel's weight.
	requestIndex int
	factor       float64
}

// findRelevanceWeights returns a term's requested ARD weights, or nil if they are too few for a pull-back.
func findRelevanceWeights(term Term) (weights []relevanceWeight) {
	m, ok := term.Matrix.(*shapedMatrix)
	if !ok {
		return nil
	}
	for _, part := range m.parts {
		_, isARD := unwrapName(part.prior).(ARD)
		for lag := 0; isARD && lag < part.lagCount; lag++ {
			if k := slices.Index(term.Requested, part.first+lag); k >= 0 {
				weights = append(weights, relevanceWeight{part.channel, lag, k, part.factor})
			}
		}
	}
	if len(weights) < minPullbackWeights {
		return nil
	}
	return weights
}

// lagFeatures holds x, c∘x and c∘x², with a row per ARD weight and a column per sample. x is the
// signal at the weight's lag, and ∘ the elementwise product.
type lagFeatures struct{ lags, scaledLags, scaledSquares *linalg.Panels }

func newLagFeatures(weights []relevanceWeight, x *Regressors) lagFeatures {
	count, size := len(weights), linalg.Padded(len(x.Rows))
	f := lagFeatures{linalg.NewPanels(count, size), linalg.NewPanels(count, size), linalg.NewPanels(count, size)}
	for first := 0; first < count; first += BlockSize {
		for t, step := range x.Rows {
			column := f.lags.Column(first, t)
			for i, weight := range weights[first:min(first+BlockSize, count)] {
				column[i] = x.Channels[weight.channel].At(step, weight.lag)
			}
		}
	}
	return f
}

// scale computes the columns [from, end) of scaledLags and scaledSquares from c.
func (f lagFeatures) scale(c []float64, from, end int) {
	count, _ := f.lags.Dims()
	for first := 0; first < count; first += BlockSize {
		for t := from; t < end; t++ {
			cpu.Scale(f.scaledLags.Column(first, t), c[t], f.lags.Column(first, t))
		}
		cpu.Mul(f.scaledSquares.Panel(first, from)[:(end-from)*BlockSize], 1, f.scaledLags.Panel(first, from), f.lags.Panel(first, from))
	}
}

// relevancePullback contracts the derivatives by all the weights of ARD priors at
// once. With x for one lag of the regressors, its weight has the derivative
//
//	∂K(t,s) = E(t,s) x_t x_s + D(t,s) (x_t² + x_s²),  where D = ∂K/∂d and E = ∂K/∂g - 2D,
//
// so five products of a block with 24 lags replace 24 derivative blocks.
type relevancePullback struct {
	accumulator *accumulator
	shaped      *shapedMatrix
	weights     []relevanceWeight
	// rows and cols are the same for a symmetric matrix.
	rows, cols *pullbackSide
	// crossTraces accumulates -(W∘E)x for the rows, laid out as lagFeatures.
	crossTraces *linalg.Panels
	// distanceContraction is the contraction of D, and productDiagonal the diagonal of ∂K/∂g.
	distanceContraction Contraction
	productDiagonal     []float64
	cross, weighted     [BlockSize * BlockSize]float64
}

// pullbackSide holds the sums for the rows of the matrix, or for those of its transpose.
type pullbackSide struct {
	lagFeatures
	// These accumulate -E(c∘x) and -D(c∘x²), with c and x of the other side.
	crossProducts, squareProducts *linalg.Panels
	// distanceSums accumulates (W∘D)1.
	distanceSums []float64
}

func newPullbackSide(features lagFeatures) *pullbackSide {
	count, size := features.lags.Dims()
	return &pullbackSide{features, linalg.NewPanels(count, size), linalg.NewPanels(count, size), make([]float64, size)}
}

// newRelevancePullback returns a pullback for weights, and removes their derivatives from those that
// the accumulator's block requests.
func newRelevancePullback(a *accumulator, weights []relevanceWeight, rows, cols lagFeatures) *relevancePullback {
	r := &relevancePullback{
		accumulator: a, shaped: a.Matrix.(*shapedMatrix), weights: weights, rows: newPullbackSide(rows),
		crossTraces: linalg.NewPanels(rows.lags.Dims()), distanceContraction: a.newContraction(), productDiagonal: make([]float64, a.rows.size),
	}
	if r.cols = r.rows; !a.isSymmetric {
		r.cols = newPullbackSide(cols)
	}
	for _, weight := range weights {
		a.block.Derivatives[a.Requested[weight.requestIndex]] = nil
	}
	return r
}

// fillAndAdd fills the block, and adds its part of the sums, given the block of W.
func (r *relevancePullback) fillAndAdd(b *Block, w []float64) {
	productSlope, distanceSlope := r.shaped.fill(b, true)
	cross, weighted, isOnDiagonal := r.cross[:len(b.Values)], r.weighted[:len(b.Values)], r.accumulator.isOnDiagonal(b)
	switch {
	case distanceSlope == nil:
		cross = productSlope[:len(cross)]
	case productSlope == nil:
		cpu.Scale(cross, -2, distanceSlope)
	default:
		cpu.Combine(cross, 1, productSlope, -2, distanceSlope)
	}
	for i := 0; isOnDiagonal && productSlope != nil && i < b.Cols(); i++ {
		r.productDiagonal[b.Row+i] = productSlope[i*BlockSize+i]
	}
	cpu.Mul(weighted, 1, cross, w)
	for first := 0; first < len(r.weights); first += BlockSize {
		subtract := func(sums, x *linalg.Panels, block []float64) {
			cpu.SubtractProduct(sums.Panel(first, b.Row), x.Panel(first, b.Col), block, b.Cols(), block)
		}
		subtractTransposed := func(sums, x *linalg.Panels, block []float64) {
			if !isOnDiagonal {
				cpu.SubtractTileProduct(sums.Panel(first, b.Col), x.Panel(first, b.Row), block, BlockSize)
			}
		}
		subtract(r.crossTraces, r.cols.lags, weighted)
		subtract(r.rows.crossProducts, r.cols.scaledLags, cross)
		subtractTransposed(r.cols.crossProducts, r.rows.scaledLags, cross)
		if distanceSlope != nil {
			subtract(r.rows.squareProducts, r.cols.scaledSquares, distanceSlope)
			subtractTransposed(r.cols.squareProducts, r.rows.scaledSquares, distanceSlope)
		}
	}
	if distanceSlope != nil {
		r.accumulator.contractBlock(&r.distanceContraction, distanceSlope, b, w)
		cpu.Mul(weighted, 1, distanceSlope, w)
		cpu.MulVec(r.rows.distanceSums[b.Row:], 1, weighted, ones[:b.Cols()])
		cpu.MulVecTransposed(r.cols.distanceSums[b.Col:][:b.Cols()], 1, weighted, ones)
	}
}

// flushRows completes the rows [from, end) of each weight's contraction.
func (r *relevancePullback) flushRows(from, end int) {
	r.forEachRange(from, end, func(i int, sum *Contraction, factor float64, from, end int) {
		sum.Trace += factor * r.rows.flush(sum.Product, r.distanceContraction.Product, factor, i, from, end)
		lags, crossTraces := getRow(r.rows.lags, i), getRow(r.crossTraces, i)
		var trace, diagonal float64
		for t := from; t < end; t++ {
			x := lags[t*BlockSize]
			trace, diagonal = trace-x*crossTraces[t*BlockSize], diagonal+x*x*r.productDiagonal[t]
		}
		sum.Trace += factor * trace
		sum.MeanDiagonal += factor * diagonal / float64(r.accumulator.rows.size)
	})
}

// flushCols completes the transposed products of a matrix that is not symmetric.
func (r *relevancePullback) flushCols() {
	r.forEachRange(0, r.accumulator.cols.size, func(i int, sum *Contraction, factor float64, from, end int) {
		sum.Trace += factor * r.cols.flush(sum.TransposedProduct, r.distanceContraction.TransposedProduct, factor, i, from, end)
	})
}

// forEachRange visits each weight with parts of [from, end) that fit the L1 cache.
func (r *relevancePullback) forEachRange(from, end int, visit func(i int, sum *Contraction, factor float64, from, end int)) {
	const length = 2 * BlockSize
	for ; from < end; from += length {
		for i, weight := range r.weights {
			visit(i, &r.accumulator.sums[weight.requestIndex], weight.factor, from, min(from+length, end))
		}
	}
}

// flush writes the elements [from, end) of factor·∂K c for weight i, given D c. It returns their part of x²ᵀ(W∘D)1.
func (s *pullbackSide) flush(product, distanceProduct []float64, factor float64, i, from, end int) (trace float64) {
	lags, crossProducts, squareProducts := getRow(s.lags, i), getRow(s.crossProducts, i), getRow(s.squareProducts, i)
	for t := from; t < end; t++ {
		k := t * BlockSize
		x := lags[k]
		product[t] = factor * (x*(x*distanceProduct[t]-crossProducts[k]) - squareProducts[k])
		trace += x * x * s.distanceSums[t]
	}
	return trace
}

// getRow returns row i of a matrix, whose elements are BlockSize apart.
func getRow(m *linalg.Panels, i int) []float64 { return m.Panel(i-i%BlockSize, 0)[i%BlockSize:] }
