package kernel

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/linalg"
)

// minRecursionLags is the memory from which a recursion is cheaper than a product.
const minRecursionLags = 8

// lagMatrix is a symmetric matrix Q over the lags of one channel: a block of P,
// or a derivative of it. It omits the first and last lags whose entries are all
// below rounding error, so that an infinite memory costs only its significant lags.
type lagMatrix struct {
	firstLag, lagCount int
	// packed returns all of Q. getPanel returns the panel that starts at a row, and
	// may write it to a scratch panel with lagCount columns rather than store Q.
	packed   func() *linalg.Panels
	getPanel func(scratch []float64, row int) []float64
	// summands is nil, or holds matrices whose sum is Q. getPanel is then nil.
	summands []semiseparable
	// displacement is nil unless Q is shift invariant.
	displacement *displacement
}

// displacement describes how G(t,s) = x_t'Q x_s changes along a diagonal:
//
//	G(t+1,s+1) = decay·G(t,s) + gain·G_P(t,s) + terms in the lag that enters - terms in the lag that leaves,
//
// where G_P is the matrix for P itself, and gain is ∂decay if Q = ∂P.
type displacement struct {
	decay, gain float64
	// entering is the first row of Q, and leaving the row after its last. Their
	// diagonal elements are halved, since each is used as a row and as a column.
	entering, leaving []float64
	// isDiagonal reports that Q = P is diagonal, so that each of those rows has one nonzero element.
	isDiagonal bool
}

// packDense packs a dense Q. An entry that is not finite is kept, so that the factorisation fails.
func packDense(q *mat.Dense) *lagMatrix {
	peaks := make([]float64, q.RawMatrix().Rows)
	for i := range peaks {
		// Without the sign bit, floats order as their bit patterns do, with NaN highest.
		var peak uint64
		for _, entry := range q.RawRowView(i) {
			peak = max(peak, math.Float64bits(entry)&^(1<<63))
		}
		peaks[i] = math.Float64frombits(peak)
	}
	first, end := findSupport(peaks)
	packed := linalg.NewPanels(end-first, end-first)
	for j := first; j < end; j++ {
		packed.SetColumn(j-first, q.RawRowView(j)[first:end])
	}
	return &lagMatrix{
		firstLag: first, lagCount: end - first,
		packed:   func() *linalg.Panels { return packed },
		getPanel: func(_ []float64, row int) []float64 { return packed.Panel(row, 0) },
	}
}

// findSupport returns the range outside which peaks is negligible.
func findSupport(peaks []float64) (first, end int) {
	highest := slices.Max(peaks)
	isNegligible := func(i int) bool { return peaks[i] == 0 || peaks[i]/highest < 1e-16 }
	end = len(peaks)
	for first < end && isNegligible(first) {
		first++
	}
	for first < end && isNegligible(end-1) {
		end--
	}
	return first, end
}

// packShift packs the first lagCount lags of P or, if derivative is not nil, of ∂P.
func packShift(p shiftMatrix, derivative *shiftMatrix, lagCount int) *lagMatrix {
	q := &lagMatrix{lagCount: lagCount, summands: p.toSemiseparables(derivative, lagCount)}
	if q.summands == nil {
		q.getPanel = p.newPanelWriter(derivative, lagCount)
	}
	q.packed = sync.OnceValue(func() *linalg.Panels {
		packed, writePanel := linalg.NewPanels(lagCount, lagCount), p.newPanelWriter(derivative, lagCount)
		for row := 0; row < lagCount; row += BlockSize {
			writePanel(packed.Panel(row, 0), row)
		}
		return packed
	})
	if lagCount < minRecursionLags {
		return q
	}
	d := &displacement{decay: p.decay, entering: make([]float64, lagCount), leaving: make([]float64, lagCount)}
	writeRow := p.newRowWriter(derivative, lagCount)
	writeRow(d.leaving, lagCount-1)
	cpu.Scale(d.leaving, d.decay, d.leaving)
	if derivative != nil {
		d.gain = derivative.decay
		p.newRowWriter(nil, lagCount)(d.entering, lagCount-1)
		cpu.AddScaled(d.leaving, d.gain, d.entering)
	}
	writeRow(d.entering, 0)
	d.entering[0] /= 2
	d.leaving[lagCount-1] /= 2
	d.isDiagonal = derivative == nil && floats.Norm(p.column[1:lagCount], 1) == 0
	q.displacement = d
	return q
}

// multiply returns X Q, for rowCount rows of X on the lags of Q.
func (q *lagMatrix) multiply(storage *tableStorage, rowCount int, panelOfX func(row int) []float64) *linalg.Panels {
	if q.summands != nil {
		product := storage.allocate(rowCount, q.lagCount)
		for i := 0; i < len(q.summands) && rowCount > 0; i++ {
			q.summands[i].addProduct(product, panelOfX)
		}
		return product
	}
	// Whole tiles of columns, since a product writes whole tiles.
	product := storage.allocate(rowCount, linalg.Padded(q.lagCount))
	if rowCount == 0 {
		return product
	}
	scratch := make([]float64, q.lagCount*BlockSize)
	for col := 0; col < q.lagCount; col += BlockSize {
		panel := q.getPanel(scratch, col)
		for row := 0; row < rowCount; row += BlockSize {
			cpu.Product(product.Panel(row, col)[:min(BlockSize, q.lagCount-col)*BlockSize], panelOfX(row), panel, q.lagCount)
		}
	}
	return product
}
