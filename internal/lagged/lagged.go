// Package lagged computes products and Gram factors of matrices whose columns are lags of a few
// signals, without forming those matrices.
package lagged

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/simd"
)

// chunkSize is the number of rows whose samples stay in the L1 cache while all
// lags pass over them.
const chunkSize = 60 * simd.Height

// Signal represents the columns Values[t-Delay-i] for i in [0, Lags). It is
// zero before its start.
type Signal struct {
	Values      []float64
	Lags, Delay int
}

func (s Signal) at(t, i int) float64 {
	if t < s.Delay+i {
		return 0
	}
	return s.Values[t-s.Delay-i]
}

// Matrix is Φ: the signals' columns side by side, at increasing rows t.
type Matrix struct {
	Signals []Signal
	Rows    []int
}

// Cols returns the number of columns.
func (m Matrix) Cols() int {
	cols := 0
	for _, s := range m.Signals {
		cols += s.Lags
	}
	return cols
}

// rowRange is the consecutive rows [first, end).
type rowRange struct{ first, end int }

// splitRows splits the rows into ranges of at most maxLength.
func (m Matrix) splitRows(maxLength int) []rowRange {
	var ranges []rowRange
	for _, t := range m.Rows {
		if last := len(ranges) - 1; last >= 0 && ranges[last].end == t && t-ranges[last].first < maxLength {
			ranges[last].end++
		} else {
			ranges = append(ranges, rowRange{t, t + 1})
		}
	}
	return ranges
}

// MulVec returns Φw.
func (m Matrix) MulVec(w []float64) []float64 {
	backend, product, offset := simd.Active(), make([]float64, len(m.Rows)), 0
	for _, r := range m.splitRows(chunkSize) {
		part, weights := product[offset:][:r.end-r.first], w
		for _, s := range m.Signals {
			for i, weight := range weights[:s.Lags] {
				if from := max(r.first, s.Delay+i); from < r.end {
					backend.AddScaled(part[from-r.first:], weight, s.Values[from-s.Delay-i:])
				}
			}
			weights = weights[s.Lags:]
		}
		offset += len(part)
	}
	return product
}

// ComputeGram returns ΦᵀΦ. For N rows without gaps and m columns it takes O(Nm + m²).
func (m Matrix) ComputeGram(ctx context.Context) (*mat.Dense, error) {
	gram := mat.NewDense(m.Cols(), m.Cols(), nil)
	ranges, row := m.partitionRows(), 0
	for k, a := range m.Signals {
		col := row
		for _, b := range m.Signals[k:] {
			if a.Lags > 0 && b.Lags > 0 {
				block := gram.Slice(row, row+a.Lags, col, col+b.Lags).(*mat.Dense)
				if err := ranges.fillProducts(ctx, block, a, b, col == row); err != nil {
					return nil, err
				}
			}
			col += b.Lags
		}
		row += a.Lags
	}
	for i := range m.Cols() {
		for j := range i {
			gram.Set(i, j, gram.At(j, i))
		}
	}
	return gram, ctx.Err()
}

// ComputeProducts returns ΦᵀB, where B holds the columns of b at the same rows.
func (m Matrix) ComputeProducts(ctx context.Context, b Signal) (*mat.Dense, error) {
	products, ranges, row := mat.NewDense(m.Cols(), b.Lags, nil), m.partitionRows(), 0
	for _, a := range m.Signals {
		if err := ranges.fillProducts(ctx, products.Slice(row, row+a.Lags, 0, b.Lags).(*mat.Dense), a, b, false); err != nil {
			return nil, err
		}
		row += a.Lags
	}
	return products, nil
}

// SumColumns returns Φᵀ1, from cumulative sums. For N rows without gaps and m columns it takes O(N + m).
func (m Matrix) SumColumns() []float64 {
	sums, ranges, col := make([]float64, m.Cols()), m.splitRows(math.MaxInt), 0
	for _, s := range m.Signals {
		s.Values = floats.CumSum(make([]float64, len(s.Values)), s.Values)
		for _, r := range ranges {
			for i := range s.Lags {
				sums[col+i] += s.at(r.end-1, i) - s.at(r.first-1, i)
			}
		}
		col += s.Lags
	}
	return sums
}

// GramFactor returns the pivoted Cholesky factor R, with RᵀR = ΦᵀΦ to rounding error
// and as many rows as Φ has rank. So ‖R w‖ = ‖Φ w‖ for every w.
func (m Matrix) GramFactor(ctx context.Context) (*mat.Dense, error) {
	gram, err := m.ComputeGram(ctx)
	if err != nil {
		return nil, err
	}
	// Each signal is scaled to unit norm, so that the rank does not depend on its units.
	n, data := m.Cols(), gram.RawMatrix().Data
	norms := make([]float64, 0, n)
	for _, s := range m.Signals {
		largest := 0.0
		for i := len(norms); i < len(norms)+s.Lags; i++ {
			largest = max(largest, gram.At(i, i))
		}
		norms = append(norms, slices.Repeat([]float64{cmp.Or(math.Sqrt(largest), 1)}, s.Lags)...)
	}
	for i, norm := range norms {
		floats.Div(gram.RawRowView(i), norms)
		floats.Scale(1/norm, gram.RawRowView(i))
	}
	pivots := make([]int, n)
	rank, _ := gonum.Implementation{}.Dpstrf(blas.Upper, n, data, n, pivots, -1, make([]float64, 2*n))
	if rank == 0 {
		return nil, errors.New("the Gram matrix has rank 0: the signals are zero, or their squares overflow")
	}
	factor := mat.NewDense(rank, n, nil)
	for i := range rank {
		for j := i; j < n; j++ {
			factor.Set(i, pivots[j], gram.At(i, j)*norms[pivots[j]])
		}
	}
	return factor, nil
}
