package kernel

import "montecarlo/internal/linalg"

// accumulator sums the contractions of one term over some blocks. For a symmetric
// matrix those are lower blocks, each of which also represents its transpose.
type accumulator struct {
	Term
	rows, cols  sideVector
	isSymmetric bool
	block       *Block
	sums        []Contraction
	// relevance is nil, or computes the contractions for ARD weights, which block then does not
	// request.
	relevance *relevancePullback

	trace         [1]float64
	discardedSums [BlockSize]float64
}

// sideVector is the vector that multiplies the rows or the columns of a matrix.
type sideVector struct {
	size int
	// values is padded with zeros.
	values []float64
}

func newAccumulator(term Term, rows, cols sideVector, isSymmetric bool) *accumulator {
	a := &accumulator{Term: term, rows: rows, cols: cols, isSymmetric: isSymmetric, block: NewBlock(term.ParameterCount, term.Requested)}
	a.block.areValuesUnused = !term.IncludesValues
	for range term.Requested {
		a.sums = append(a.sums, a.newContraction())
	}
	if term.IncludesValues {
		a.sums = append(a.sums, a.newContraction())
	}
	return a
}

func (a *accumulator) newContraction() Contraction {
	c := Contraction{Product: make([]float64, linalg.Padded(a.rows.size))}
	if c.TransposedProduct = c.Product; !a.isSymmetric {
		c.TransposedProduct = make([]float64, linalg.Padded(a.cols.size))
	}
	return c
}

// fillAndAdd computes the block at (row, col) and adds its contractions. w is the same block of W.
func (a *accumulator) fillAndAdd(row, col int, w []float64) {
	if a.IsZero != nil && a.IsZero(row, col) {
		return
	}
	if b := a.block.Move(row, col, a.cols.size); a.relevance != nil {
		a.relevance.fillAndAdd(b, w)
	} else {
		a.Matrix.Fill(b)
	}
	a.add(a.block, w)
}

// add adds the contractions of the filled block b. w is the same block of W.
func (a *accumulator) add(b *Block, w []float64) {
	for k := range a.sums {
		block := b.Values
		if k < len(a.Requested) {
			block = b.Derivatives[a.Requested[k]]
		}
		if block != nil {
			a.contractBlock(&a.sums[k], block, b, w)
		}
	}
}

// isOnDiagonal reports whether b is a diagonal block of a symmetric matrix.
func (a *accumulator) isOnDiagonal(b *Block) bool { return a.isSymmetric && b.Row == b.Col }

// contractBlock adds what the block at b's position contributes to sum.
func (a *accumulator) contractBlock(sum *Contraction, block []float64, b *Block, w []float64) {
	colSums := sum.TransposedProduct[b.Col:]
	if a.isOnDiagonal(b) {
		colSums = a.discardedSums[:]
		sum.MeanDiagonal += Trace(block) / float64(a.rows.size)
	}
	a.trace[0] = 0
	cpu.Contract(a.trace[:], sum.Product[b.Row:], colSums, block, w, a.rows.values[b.Row:], a.cols.values[b.Col:])
	sum.Trace += a.trace[0]
}

// finishSymmetric returns the contractions, given that W's diagonal blocks were halved.
func (a *accumulator) finishSymmetric() []Contraction {
	if a.relevance != nil {
		a.relevance.flushRows(0, a.rows.size)
	}
	a.block.Release()
	for k := range a.sums {
		clear(a.sums[k].Product[a.rows.size:])
		a.sums[k].Trace *= 2
	}
	return a.sums
}

// CrossContractor is a Contractor for the derivatives of a matrix whose points are
// not its centres. It takes the rows in ranges, so that W need not be stored.
type CrossContractor struct{ a *accumulator }

// NewCrossContractor returns a contractor for a rowCount × colCount matrix D, with
// Product = D·colVector and TransposedProduct = Dᵀ·rowVector. Both vectors are padded. An element of
// rowVector is read only when AddRows adds its row.
func NewCrossContractor(term Term, rowCount int, rowVector []float64, colCount int, colVector []float64) CrossContractor {
	a := newAccumulator(term, sideVector{rowCount, rowVector}, sideVector{colCount, colVector}, false)
	if weights := findRelevanceWeights(term); weights != nil {
		m := term.Matrix.(*shapedMatrix)
		cols := newLagFeatures(weights, m.points)
		cols.scale(colVector, 0, colCount)
		a.relevance = newRelevancePullback(a, weights, newLagFeatures(weights, m.centres), cols)
	}
	return CrossContractor{a}
}

// AddRows adds the rows from first on, given those rows of W with zeros in their padding.
// In the contractions that it returns, those rows of Product are complete.
func (c CrossContractor) AddRows(first int, weights *linalg.Panels) []Contraction {
	a := c.a
	count, _ := weights.Dims()
	if a.relevance != nil {
		a.relevance.rows.scale(a.rows.values, first, first+count)
	}
	for row := 0; row < count && len(a.sums) > 0; row += BlockSize {
		for col := 0; col < a.cols.size; col += BlockSize {
			a.fillAndAdd(first+row, col, weights.Panel(row, col))
		}
	}
	if a.relevance != nil {
		a.relevance.flushRows(first, first+count)
	}
	return a.sums
}

// Finish returns the complete contractions. They have no MeanDiagonal.
func (c CrossContractor) Finish() []Contraction {
	if c.a.relevance != nil {
		c.a.relevance.flushCols()
	}
	return c.a.sums
}
