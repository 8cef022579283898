package kernel

import (
	"slices"
	"sync"

	"montecarlo/internal/linalg"
	"montecarlo/internal/simd"
)

// preparedRegressors holds what the form a'Qx needs of its left or right argument.
type preparedRegressors struct {
	q     *lagMatrix
	table *lagTable
	// weighted holds each panel of X Q, or nil for one whose blocks are computed by the recursion.
	weighted [][]float64
	// weightedPoint is Q x, if the table is a single point.
	weightedPoint []float64

	// The recursion starts from a block's borders, which are its first row and column.
	// With a the first regressor of a panel, anchors has the row Q a for each panel, and
	// ownBorders has x'Qa for each x of that panel. u and v are the displacement's factors.
	anchors, u, v *linalg.Panels
	ownBorders    []float64
}

func prepareRegressors(q *lagMatrix, table *lagTable) *preparedRegressors {
	p := &preparedRegressors{q: q, table: table}
	if table.point != nil {
		p.weightedPoint = make([]float64, linalg.Padded(q.lagCount))
		q.packed().MulVec(p.weightedPoint, 1, table.point[q.firstLag:])
		p.weightedPoint = p.weightedPoint[:q.lagCount]
		return p
	}
	p.weighted = make([][]float64, linalg.PanelCount(table.countRows()))
	var direct []int
	for panel := range p.weighted {
		if q.displacement == nil || !table.suitsRecursion(panel*BlockSize) {
			direct = append(direct, panel)
		}
	}
	product := q.multiply(table.storage, len(direct)*BlockSize, func(row int) []float64 { return p.getLags(direct[row/BlockSize] * BlockSize) })
	for k, panel := range direct {
		p.weighted[panel] = product.Panel(k*BlockSize, 0)
	}
	if len(direct) < len(p.weighted) {
		p.prepareRecursion()
	}
	return p
}

// getLags returns the stored panel of X that starts at row, on the lags of Q.
func (p *preparedRegressors) getLags(row int) []float64 {
	return p.table.stored().Panel(row, p.q.firstLag)
}

func (p *preparedRegressors) prepareRecursion() {
	d, table, lagCount, panelCount := p.q.displacement, p.table, p.q.lagCount, len(p.weighted)
	firstRows := linalg.AcquirePanels(panelCount, lagCount)
	defer firstRows.Release()
	for panel := range panelCount {
		firstRow, step := getRow(firstRows, panel), table.x.Rows[panel*BlockSize]
		for lag := range lagCount {
			firstRow[lag*BlockSize] = table.channel.At(step, lag)
		}
	}
	p.anchors = p.q.multiply(table.storage, panelCount, func(row int) []float64 { return firstRows.Panel(row, 0) })
	rank := simd.DisplacementRank
	if d.isDiagonal {
		rank = 2
	}
	p.u, p.v = table.storage.allocate(table.countRows(), rank), table.storage.allocate(table.countRows(), rank)
	p.ownBorders = make([]float64, panelCount*BlockSize)
	lags, anchor := firstRows.Panel(0, 0), make([]float64, lagCount)
	for row := 0; row < table.countRows(); row += BlockSize {
		table.writePanel(lags, row)
		cpu.MulVec(p.ownBorders[row:], 1, lags, p.copyAnchor(anchor, row))
		d.writeFactors(p.u.Panel(row, 0), p.v.Panel(row, 0), lags)
	}
}

// writeFactors writes U = [newest, entering, -oldest, -leaving] and V = [entering, newest, leaving, oldest]
// for a panel of X, where the first two of each are taken one step later. If Q is diagonal, the terms of
// U Vᵀ are equal in pairs, which are merged. u and v must be zero.
func (d *displacement) writeFactors(u, v, lags []float64) {
	last := len(d.leaving) - 1
	newest, oldest := lags[1:BlockSize], lags[last*BlockSize:][:BlockSize]
	if d.isDiagonal {
		copy(v, newest)
		copy(v[BlockSize:], oldest)
		cpu.Scale(u[:BlockSize], 2*d.entering[0], v)
		cpu.Scale(u[BlockSize:], -2*d.leaving[last], oldest)
		return
	}
	cpu.MulVec(u, 1, lags, d.entering) // u is scratch memory here
	cpu.MulVec(v[2*BlockSize:], 1, lags, d.leaving)
	copy(v, u[1:BlockSize])
	copy(v[BlockSize:], newest)
	copy(v[3*BlockSize:], oldest)
	for col, sign := range [...]float64{1, 1, -1, -1} {
		cpu.Scale(u[col*BlockSize:][:BlockSize], sign, v[(col^1)*BlockSize:])
	}
}

// copyAnchor writes the anchor of the panel that starts at row to dst, and returns dst.
func (p *preparedRegressors) copyAnchor(dst []float64, row int) []float64 {
	anchor := getRow(p.anchors, row/BlockSize)
	for lag := range dst {
		dst[lag] = anchor[lag*BlockSize]
	}
	return dst
}

// maxBorderCount limits a table of borders to 16 MB. Beyond about 7000 rows they
// are computed block by block, at a cost that is negligible beside the factorisation's.
const maxBorderCount = 1 << 21

// tabulateBorders returns x'Qa for every row x of p and the first row a of each
// panel of other, or nil if that table is too large.
func (p *preparedRegressors) tabulateBorders(other *preparedRegressors, storage *tableStorage) *linalg.Panels {
	rowCount, panelCount := p.table.countRows(), len(other.weighted)
	if rowCount*panelCount > maxBorderCount {
		return nil
	}
	borders, scratch := storage.allocate(rowCount, panelCount), linalg.AcquirePanels(BlockSize, BlockSize+p.q.lagCount)
	defer scratch.Release()
	tile, lags := scratch.Panel(0, 0), scratch.Panel(0, BlockSize)
	for row := 0; row < rowCount; row += BlockSize {
		p.table.writePanel(lags, row)
		for col := 0; col < panelCount; col += BlockSize {
			part := tile[:min(BlockSize, panelCount-col)*BlockSize]
			cpu.Product(part, lags, other.anchors.Panel(col, 0), p.q.lagCount)
			copy(borders.Panel(row, col), part)
		}
	}
	return borders
}

// computeBorder writes x'Qa to dst and returns it, for the panel of p at row and row otherRow of other.
func (p *preparedRegressors) computeBorder(dst []float64, row int, other *preparedRegressors, otherRow int, b *Block) []float64 {
	b.anchor = slices.Grow(b.anchor[:0], p.q.lagCount)[:p.q.lagCount]
	clear(dst)
	cpu.MulVec(dst, 1, p.getLags(row), other.copyAnchor(b.anchor, otherRow))
	return dst
}

// form is the matrix of a'Qx between centres a and points x, for one channel.
//
// A block of consecutive time steps under a shift-invariant Q follows from its first
// row and column by the displacement. That costs about as much as a product over 7 lags.
type form struct {
	centres, points *preparedRegressors
	// The tables of first columns and of first rows are built for the first block off the diagonal.
	leftBorders, topBorders func() *linalg.Panels
}

func newForm(centres, points *preparedRegressors) form {
	f := form{centres: centres, points: points}
	if centres.anchors == nil || points.anchors == nil {
		return f
	}
	f.leftBorders = sync.OnceValue(func() *linalg.Panels { return centres.tabulateBorders(points, points.table.storage) })
	if f.topBorders = f.leftBorders; points != centres {
		f.topBorders = sync.OnceValue(func() *linalg.Panels { return points.tabulateBorders(centres, points.table.storage) })
	}
	return f
}

// isRecursive reports that fill computes the block at b's position by the recursion.
func (f form) isRecursive(b *Block) bool {
	return f.points.weightedPoint == nil && f.points.weighted[b.Col/BlockSize] == nil && f.centres.weighted[b.Row/BlockSize] == nil
}

// fill writes the block at b's position to g. If Q = ∂P, valueBlock is that block for P.
func (f form) fill(g []float64, b *Block, valueBlock []float64) {
	centres, points, row, col := f.centres, f.points, b.Row, b.Col
	if points.weightedPoint != nil {
		clear(g)
		cpu.MulVec(g, 1, centres.getLags(row), points.weightedPoint)
		return
	}
	if weighted := points.weighted[col/BlockSize]; weighted != nil {
		cpu.Product(g, centres.getLags(row), weighted, centres.q.lagCount)
		return
	}
	if weighted := centres.weighted[row/BlockSize]; weighted != nil {
		cpu.Product(g, weighted, points.getLags(col), centres.q.lagCount)
		return
	}
	d := centres.q.displacement
	var r simd.DiagonalRecursion // a literal would be copied, which stalls on its stores
	r.U, r.V, r.Decay, r.Gain = centres.u.Panel(row, 0), points.v.Panel(col, 0), d.decay, d.gain
	if d.gain != 0 {
		r.Source = valueBlock
	}
	if row == col && points == centres {
		r.Left, r.Top = centres.ownBorders[row:], centres.ownBorders[row:]
	} else if left, top := f.leftBorders(), f.topBorders(); left != nil && top != nil {
		r.Left, r.Top = left.Column(row, col/BlockSize), top.Column(col, row/BlockSize)
		if next := col + BlockSize; next < points.table.countRows() {
			r.NextTop = top.Column(next, row/BlockSize)
		}
	} else {
		r.Left = centres.computeBorder(b.borders[:BlockSize], row, points, col, b)
		r.Top = points.computeBorder(b.borders[BlockSize:], col, centres, row, b)
	}
	cpu.RecurDiagonals(g, &r)
}
