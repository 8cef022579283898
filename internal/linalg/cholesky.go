package linalg

import (
	"context"
	"errors"
	"math"
)

// ErrNotPositive reports a matrix with no Cholesky factor in floating point.
var ErrNotPositive = errors.New("the matrix is not positive definite")

// Cholesky holds the lower triangular L of A = L Lᵀ. Only the tiles on and
// below the diagonal are stored, panel after panel. A is padded with the
// identity to whole panels.
type Cholesky struct {
	n int
	// double holds the first width columns of L in float64, and trailing any others in float32.
	double   triangle[float64]
	width    int
	trailing trailingFactor
}

// NewCholesky allocates the factor of an n × n matrix.
func NewCholesky(n int) *Cholesky {
	c := &Cholesky{n: n, double: triangle[float64]{cpu: &cpu.Kernels, height: height, reciprocals: make([]float64, Padded(n))}}
	storage := make([]float64, CholeskyBytes(n)/8)
	for row := 0; row < n; row += height {
		size := (row + height) * height
		c.double.panels, storage = append(c.double.panels, storage[:size]), storage[size:]
	}
	return c
}

// CholeskyBytes returns the memory that NewCholesky takes.
func CholeskyBytes(n int) int64 {
	size := int64(Padded(n))
	return 8 * size * (size + height) / 2
}

// Source writes the tile of A that starts at (row, col), with col <= row.
// Entries above the diagonal or past the last row are ignored. Concurrent
// calls have different worker indices, as in parallel.For.
type Source func(worker, row, col int, tile []float64)

// Factor computes L in float64. It requests each tile of A just before it needs
// it, so that A is never stored.
func (c *Cholesky) Factor(ctx context.Context, source Source) error {
	c.width = Padded(c.n)
	return c.double.factor(ctx, func(worker, row int) {
		for col := 0; col <= row; col += height {
			source(worker, row, col, c.double.tile(row, col))
		}
		c.double.pad(row, c.n)
	})
}

// IsMixed reports whether part of L is in float32.
func (c *Cholesky) IsMixed() bool { return c.width < c.n }

// LogDet returns log det A.
func (c *Cholesky) LogDet() float64 {
	if !c.IsMixed() {
		return c.double.logDet(c.n)
	}
	count := c.n - c.width
	return c.double.logDet(c.width) + c.trailing.logDet(count) - 2*float64(count)*math.Log(c.trailing.scale)
}

// Forward replaces each padded vector x by L⁻¹x.
func (c *Cholesky) Forward(vectors ...[]float64) {
	c.double.forward(vectors, c.width)
	if c.IsMixed() {
		c.trailing.solveVectors(vectors, c.trailing.forward)
	}
}

// Backward replaces each padded vector x by L⁻ᵀx.
func (c *Cholesky) Backward(vectors ...[]float64) {
	if c.IsMixed() {
		c.trailing.solveVectors(vectors, c.trailing.backward)
	}
	c.double.backward(vectors, c.width)
}

// ForwardPanel is Forward for the 24 vectors that are the rows of a panel. The
// factor must not be mixed.
func (c *Cholesky) ForwardPanel(x []float64) {
	if c.IsMixed() {
		panic("linalg: ForwardPanel needs a float64 factor")
	}
	c.double.forwardPanel(x, c.width)
}

// BackwardPanel is Backward for the 24 vectors that are the rows of a panel. A
// panel with fewer columns than L is implicitly padded with zero columns.
func (c *Cholesky) BackwardPanel(x []float64) { c.backwardPanels(new([]float32), x) }

// backwardPanels is BackwardPanel for one or two panels, the longer first. Two float64 panels fill one
// float32 panel, for which buffer is the scratch memory.
func (c *Cholesky) backwardPanels(buffer *[]float32, panels ...[]float64) {
	if len(panels[0]) > c.width*height {
		c.trailing.backwardPanels(buffer, panels, c.width)
	}
	for _, x := range panels {
		c.double.backwardPanel(x, c.width, 0)
	}
}
