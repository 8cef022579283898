package lagged

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/simd"
)

// rowPartition holds the rows as ranges that fit in the cache, and as maximal ranges.
type rowPartition struct{ chunks, maximalRanges []rowRange }

func (m Matrix) partitionRows() rowPartition {
	return rowPartition{m.splitRows(chunkSize), m.splitRows(math.MaxInt)}
}

// fillProducts writes the products of a's columns with b's. isSymmetric reports that a is b.
func (p rowPartition) fillProducts(ctx context.Context, block *mat.Dense, a, b Signal, isSymmetric bool) error {
	if block.SetRow(0, correlate(a, b, p.chunks)); isSymmetric {
		block.SetCol(0, block.RawRowView(0))
	} else {
		block.SetCol(0, correlate(b, a, p.chunks))
	}
	return extendDiagonals(ctx, block, a, b, p.maximalRanges)
}

// From minPanelLags lags and minPanelRows consecutive rows on, a correlation is done by matrix products.
const minPanelLags, minPanelRows = 10 * simd.Height, 10 * simd.Height

// correlate returns the products of a's first column with each of b's.
func correlate(a, b Signal, ranges []rowRange) []float64 {
	backend, sums := simd.Active(), make([]float64, b.Lags)
	for _, r := range ranges {
		// The panels of b reach up to 47 rows further back than its lags do.
		if first := max(r.first, a.Delay, b.Delay+b.Lags+2*simd.Height); b.Lags >= minPanelLags && r.end-first >= minPanelRows {
			first += (r.end - first) % simd.Height
			correlatePanels(sums, a.Values[first-a.Delay:r.end-a.Delay], b.Values, first-b.Delay)
			r.end = first
		}
		for j := range sums {
			if from := max(r.first, a.Delay, b.Delay+j); from < r.end {
				backend.AddDot(sums[j:], a.Values[from-a.Delay:r.end-a.Delay], b.Values[from-b.Delay-j:])
			}
		}
	}
	return sums
}

// correlatePanels adds Σ_t x[t]·y[offset+t-lag] to sums[lag]. With each 24 samples as a column of
// a panel, that is a sum along a diagonal of the panels' product.
func correlatePanels(sums, x, y []float64, offset int) {
	const h = simd.Height
	tile, padded := make([]float64, simd.Tile), make([]float64, len(sums)+4*h)
	for shift := 0; shift < len(sums)+h-1; shift += h {
		simd.Active().Product(tile, x, y[offset-shift:], len(x)/h)
		for j := range h {
			floats.Add(padded[h+shift-j:][:h], tile[j*h:][:h])
		}
	}
	floats.Add(sums, padded[h:][:len(sums)])
}

// extendDiagonals fills a block from its first row and column. Entry (i+1, j+1) is entry (i, j) plus
// the product at the row before each range, minus that at its last row.
func extendDiagonals(ctx context.Context, block *mat.Dense, a, b Signal, ranges []rowRange) error {
	rows, cols := block.Dims()
	if rows == 1 || cols == 1 {
		return nil
	}
	backend, edge := simd.Active(), make([]float64, cols-1)
	addEdge := func(t int, sign float64) {
		for j := range edge {
			edge[j] = b.at(t, j)
		}
		for i := 1; i < rows; i++ {
			backend.AddScaled(block.RawRowView(i)[1:], sign*a.at(t, i-1), edge)
		}
	}
	for _, r := range ranges {
		if err := ctx.Err(); err != nil {
			return err
		}
		addEdge(r.first-1, 1)
		addEdge(r.end-1, -1)
	}
	for i := 1; i < rows; i++ {
		floats.Add(block.RawRowView(i)[1:], block.RawRowView(i - 1)[:cols-1])
	}
	return nil
}
