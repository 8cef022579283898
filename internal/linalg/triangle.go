package linalg

import (
	"context"
	"math"

	"montecarlo/internal/parallel"
	"montecarlo/internal/simd"
)

// A band is bandSize consecutive rows, and a slab bandSize consecutive columns. One task factors a
// band, slab by slab, so that their intersection stays in the L2 cache while earlier rows are read.
const bandSize = simd.Depth

// triangle is a lower triangular factor L in either precision, with its blocked
// algorithms. It is a view of storage that a Cholesky owns.
type triangle[T simd.Float] struct {
	cpu    *simd.Kernels[T]
	height int
	// Each panel ends with its diagonal tile.
	panels [][]T
	// reciprocals holds 1/L_jj for every row, padding included.
	reciprocals []T
}

// panel returns the panel that starts at row, from column col on.
func (l *triangle[T]) panel(row, col int) []T {
	return l.panels[uint32(row)/uint32(l.height)][col*l.height:]
}

func (l *triangle[T]) tile(row, col int) []T { return l.panel(row, col)[:l.height*l.height] }

// pad makes the rows from rowCount on those of the identity, in the panel that starts at row.
func (l *triangle[T]) pad(row, rowCount int) {
	panel := l.panel(row, 0)
	for i := rowCount - row; i < l.height; i++ {
		for k := i; k < len(panel); k += l.height {
			panel[k] = 0
		}
		panel[(row+i)*l.height+i] = 1
	}
}

// factor computes L in place. It calls load for each panel just before it needs it.
// Bands form a pipeline: finished[band][slab] is closed once that part of L is final.
func (l *triangle[T]) factor(ctx context.Context, load func(worker, row int)) error {
	size := len(l.reciprocals)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	finished := make([][]chan struct{}, (size+bandSize-1)/bandSize)
	for band := range finished {
		for range band + 1 {
			finished[band] = append(finished[band], make(chan struct{}))
		}
	}
	err := parallel.For(ctx, len(finished), func(worker, band int) {
		cause := ErrNotPositive
		// Deferred, so that later bands do not wait for one that panicked.
		defer func() {
			if cause != nil {
				cancel(cause)
			}
		}()
		first, end := band*bandSize, min((band+1)*bandSize, size)
		for row := first; row < end; row += l.height {
			load(worker, row)
		}
		cause = l.factorBand(ctx, first, end, finished)
	})
	if err != nil {
		return context.Cause(ctx)
	}
	return nil
}

// factorBand computes L_ij = (A_ij - Σ_{k<j} L_ik L_jkᵀ) L_jj⁻ᵀ for the tiles of
// the rows [first, end), adding up the sum slab by slab.
func (l *triangle[T]) factorBand(ctx context.Context, first, end int, finished [][]chan struct{}) error {
	for slab := 0; slab < end; slab += bandSize {
		for col := slab; col < end; col += l.height {
			if col < first && col%bandSize == 0 && !waitUntilClosed(ctx, finished[col/bandSize][slab/bandSize]) {
				return ctx.Err()
			}
			for row := max(first, col); row < end; row += l.height {
				if !l.updateTile(row, col, slab) {
					return ErrNotPositive
				}
			}
		}
		close(finished[first/bandSize][slab/bandSize])
	}
	return nil
}

// waitUntilClosed reports whether a channel closes before the context ends. The
// first select is the common case, and takes no lock.
func waitUntilClosed(ctx context.Context, channel chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
	}
	select {
	case <-channel:
		return true
	case <-ctx.Done():
		return false
	}
}

// updateTile subtracts the terms of the slab that starts at column slab, and finishes
// the tile if they are its last. It returns false at a pivot that is not positive.
func (l *triangle[T]) updateTile(row, col, slab int) bool {
	left, right, depth := l.panel(row, slab), l.panel(col, slab), col-slab
	switch {
	case row == col:
		l.cpu.SubtractSquare(l.tile(row, col), left, min(depth, bandSize))
		return depth >= bandSize || l.factorDiagonal(row)
	case depth >= bandSize:
		// The panels of the band together prefetch the next column's part of the slab.
		l.cpu.SubtractProduct(l.tile(row, col), left, right, bandSize, l.tile(col+l.height, slab+row%bandSize))
	default:
		l.cpu.Solve(left, right, depth, l.reciprocals[col:])
	}
	return true
}

// factorDiagonal factors a diagonal tile by columns, and zeroes its upper part.
func (l *triangle[T]) factorDiagonal(row int) bool {
	h, tile := l.height, l.tile(row, row)
	scratch := l.reciprocals[row : row+h] // holds row j of L; the reciprocals are written last
	for j := range h {
		for k := range j {
			scratch[k] = tile[k*h+j]
		}
		column := tile[j*h : (j+1)*h]
		l.cpu.MulVec(column, -1, tile, scratch[:j])
		pivot := float64(column[j])
		if !(pivot > 0) || math.IsInf(pivot, 1) {
			return false
		}
		l.cpu.Scale(column, T(1/math.Sqrt(pivot)), column)
		clear(column[:j])
	}
	for j := range scratch {
		scratch[j] = 1 / tile[j*h+j]
	}
	return true
}

// logDet returns log det L Lᵀ, over the first rowCount rows.
func (l *triangle[T]) logDet(rowCount int) float64 {
	sum := 0.0
	for _, reciprocal := range l.reciprocals[:rowCount] {
		sum -= 2 * math.Log(float64(reciprocal))
	}
	return sum
}
