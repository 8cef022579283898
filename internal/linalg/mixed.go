package linalg

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/parallel"
	"montecarlo/internal/simd"
)

const (
	singleHeight = 2 * height
	// SingleEpsilon is the spacing of float32 values at 1.
	SingleEpsilon = 0x1p-23
	// At most 1/maxLeadingDivisor of the columns precede a float32 part. Beyond
	// that, float32 would save under a sixth of the time.
	maxLeadingDivisor = 3
	// dither is added to every entry of the scaled Schur complement. It is far below
	// rounding error, and keeps products from becoming subnormal, which is slow.
	dither = 0x1p-40
)

// FactorMixed is Factor at up to twice the speed. It computes the leading columns
// of L in float64, until their Schur complement S has a mean diagonal of at most
// maxDiagonal, and then factors S in float32. If S stays larger, all is in float64.
//
// Eliminating the leading columns removes a kernel matrix's largest eigenvalues. Rounding
// errors are then relative to S, whose diagonal is often within a small factor of the ridge.
func (c *Cholesky) FactorMixed(ctx context.Context, source Source, maxDiagonal float64) error {
	size, t := Padded(c.n), &c.trailing
	scratch := make([][simd.Tile]float64, parallel.CoreCount(ctx))
	t.diagonal = slices.Grow(t.diagonal[:0], size)[:size]
	err := parallel.For(ctx, PanelCount(c.n), func(worker, panel int) {
		tile, row := scratch[worker][:], panel*height
		source(worker, row, row, tile)
		for i := range height {
			t.diagonal[row+i] = tile[i*height+i]
		}
	})
	// The first step has 0 or 24 columns, so that the rest is a whole number of float32 panels.
	c.width = 0
	for end := size % singleHeight; err == nil && end <= size/maxLeadingDivisor; end += singleHeight {
		if err = c.factorColumns(ctx, source, end); err != nil {
			break
		}
		if mean := floats.Sum(t.diagonal[end:c.n]) / float64(c.n-end); mean <= maxDiagonal {
			return c.factorTrailingSingle(ctx, source, mean, scratch)
		}
	}
	if err != nil {
		return err
	}
	return c.factorTrailingDouble(ctx, source)
}

// factorColumns extends the float64 columns of L to end, and updates the diagonal of S.
func (c *Cholesky) factorColumns(ctx context.Context, source Source, end int) error {
	l, first := &c.double, c.width
	solvePanel := func(worker, row int) {
		panel := l.panel(row, 0)
		for col := first; col < min(row, end); col += height {
			tile := l.tile(row, col)
			source(worker, row, col, tile)
			for k := 0; row+height > c.n && k < simd.Tile; k += height {
				clear(tile[k+c.n-row : k+height])
			}
			cpu.Solve(panel, l.panel(col, 0), col, l.reciprocals[col:])
		}
	}
	for row := first; row < end; row += height {
		solvePanel(0, row)
		source(0, row, row, l.tile(row, row))
		cpu.SubtractSquare(l.tile(row, row), l.panel(row, 0), row)
		if !l.factorDiagonal(row) {
			return ErrNotPositive
		}
	}
	c.width = end
	return parallel.For(ctx, PanelCount(c.n-end), func(worker, panel int) {
		row := end + panel*height
		solvePanel(worker, row)
		for col := first; col < end; col++ {
			column := l.panel(row, col)
			cpu.AddMul(c.trailing.diagonal[row:row+height], -1, column, column)
		}
	})
}

// loadSchurTile writes the tile of S that is at (row, col) in A.
func (c *Cholesky) loadSchurTile(source Source, worker, row, col int, tile []float64) {
	source(worker, row, col, tile)
	left, right := c.double.panel(row, 0), c.double.panel(col, 0)
	for k := 0; k < c.width; k += simd.Depth {
		cpu.SubtractProduct(tile, left[k*height:], right[k*height:], min(c.width-k, simd.Depth), tile)
	}
}

// factorTrailingDouble factors S in float64, which completes the float64 factor.
func (c *Cholesky) factorTrailingDouble(ctx context.Context, source Source) error {
	width := c.width
	l := triangle[float64]{cpu: &cpu.Kernels, height: height, reciprocals: c.double.reciprocals[width:]}
	for row := width; row < c.n; row += height {
		l.panels = append(l.panels, c.double.panel(row, width))
	}
	defer func() { c.width = Padded(c.n) }()
	return l.factor(ctx, func(worker, row int) {
		for col := 0; col <= row; col += height {
			c.loadSchurTile(source, worker, width+row, width+col, l.tile(row, col))
		}
		l.pad(row, c.n-width)
	})
}

// factorTrailingSingle factors S in float32. Each float32 panel takes the storage
// of the second of the two float64 panels that it replaces.
func (c *Cholesky) factorTrailingSingle(ctx context.Context, source Source, meanDiagonal float64, scratch [][simd.Tile]float64) error {
	if !(meanDiagonal > 0) {
		return ErrNotPositive
	}
	t, width, size := &c.trailing, c.width, Padded(c.n)-c.width
	t.scale = 1 / math.Sqrt(meanDiagonal)
	t.triangle = triangle[float32]{&cpu.Single, singleHeight, t.panels[:0], slices.Grow(t.reciprocals[:0], size)[:size]}
	for row := width + height; row < c.n; row += singleHeight {
		storage := c.double.panel(row, width)
		t.panels = append(t.panels, unsafe.Slice((*float32)(unsafe.Pointer(&storage[0])), 2*len(storage)))
	}
	return t.factor(ctx, func(worker, row int) {
		tile := scratch[worker][:]
		for half := 0; half < singleHeight; half += height {
			for col := 0; col <= row+half; col += height {
				c.loadSchurTile(source, worker, width+row+half, width+col, tile)
				cpu.Narrow(t.panel(row, col)[half:], t.scale*t.scale, tile, dither)
			}
		}
		for col := row + height; col < row+singleHeight; col++ {
			clear(t.panel(row, col)[:height]) // above the diagonal; stale bytes could be subnormal
		}
		t.pad(row, c.n-width)
	})
}

// RoundingError estimates how far float32 has moved (log det A + y'A⁻¹y / s) / 2,
// given the weights A⁻¹y and the scale s. It is a few standard deviations of the
// error, which is proportional to the diagonal of S.
func (c *Cholesky) RoundingError(weights []float64, scale float64) float64 {
	sum := 0.0
	for i := c.width; i < c.n; i++ {
		reciprocal := c.trailing.scale * float64(c.trailing.reciprocals[i-c.width])
		sum += c.trailing.diagonal[i] * (weights[i]*weights[i]/scale + reciprocal*reciprocal)
	}
	return SingleEpsilon * sum
}

// ErrorPerDiagonal returns RoundingError as it would be for S = I, in either precision.
// For a similar matrix, a tolerance divided by it is a maxDiagonal for FactorMixed.
func (c *Cholesky) ErrorPerDiagonal(weights []float64, scale float64) float64 {
	leading := c.double.reciprocals[:min(c.width, c.n)]
	sum := floats.Dot(weights, weights)/scale + floats.Dot(leading, leading)
	for i := c.width; i < c.n; i++ {
		reciprocal := c.trailing.scale * float64(c.trailing.reciprocals[i-c.width])
		sum += reciprocal * reciprocal
	}
	return SingleEpsilon * sum
}

// WorstErrorPerDiagonal bounds ErrorPerDiagonal for n rows, if no eigenvalue of A is below 1.
func WorstErrorPerDiagonal(n int) float64 { return 2 * SingleEpsilon * float64(n) }

// trailingFactor is the float32 factor of scale²·S.
type trailingFactor struct {
	triangle[float32]
	scale float64
	// diagonal holds the diagonal of S, indexed by the rows of A.
	diagonal []float64
}

// solveVectors applies a float32 solve to the trailing part of each vector.
func (t *trailingFactor) solveVectors(vectors [][]float64, solve func(vectors [][]float32, width int)) {
	size := len(t.reciprocals)
	first := len(t.diagonal) - size
	narrowed, norms := make([][]float32, len(vectors)), make([]float64, len(vectors))
	for k, x := range vectors {
		narrowed[k], norms[k] = make([]float32, size), max(floats.Norm(x[first:first+size], 1), 0x1p-1022)
		factor := 1 / norms[k]
		for i, value := range x[first : first+size] {
			narrowed[k][i] = float32(value * factor)
		}
	}
	solve(narrowed, size)
	for k, x := range vectors {
		widen(x[first:], norms[k]*t.scale, narrowed[k])
	}
}

// backwardPanels solves the columns from first on of one or two float64 panels,
// whose entries must be within the range of float32.
func (t *trailingFactor) backwardPanels(buffer *[]float32, panels [][]float64, first int) {
	size := (len(panels[0])/height - first + singleHeight - 1) / singleHeight * singleHeight
	x := slices.Grow((*buffer)[:0], size*singleHeight)[:size*singleHeight]
	*buffer = x
	clear(x)
	for k, panel := range panels {
		for col := first; col < len(panel)/height; col += height {
			cpu.Narrow(x[(col-first)*singleHeight+k*height:], 1, panel[col*height:], 0)
		}
	}
	denseEnd := 0
	if len(panels) > 1 {
		denseEnd = len(panels[1])/height - first
	}
	t.backwardPanel(x, size, denseEnd)
	for k, panel := range panels {
		for col := first; col < len(panel)/height; col++ {
			widen(panel[col*height:], t.scale, x[(col-first)*singleHeight+k*height:][:height])
		}
	}
}

// widen sets dst = α x.
func widen(dst []float64, alpha float64, x []float32) {
	dst = dst[:len(x)]
	for i, value := range x {
		dst[i] = alpha * float64(value)
	}
}
