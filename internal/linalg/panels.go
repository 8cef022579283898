// Package linalg provides products, Cholesky factors, triangular solves and randomized sketches of
// inverses for large dense matrices, with blocked algorithms over the micro-kernels of package simd,
// which defines panels and tiles. Every sum has a fixed order, so results do not depend on the number
// of cores.
package linalg

import (
	"slices"

	"montecarlo/internal/simd"
)

const height = simd.Height

// cpu is a variable so that tests can run every backend.
var cpu = simd.Active()

// PanelCount returns the number of panels that hold rowCount rows.
func PanelCount(rowCount int) int { return (rowCount + height - 1) / height }

// Padded rounds rowCount up to whole panels. Vectors that this package works on
// have such a length, and zeros in the padding.
func Padded(rowCount int) int { return PanelCount(rowCount) * height }

// Panels is a dense matrix stored as a stack of panels. Its methods run on one
// core. The zero value is an empty matrix.
type Panels struct {
	rows, cols int
	data       []float64
}

// NewPanels returns a matrix of zeros.
func NewPanels(rows, cols int) *Panels {
	return &Panels{rows, cols, make([]float64, Padded(rows)*cols)}
}

// Resize changes the shape, reuses the storage, and leaves the contents undefined.
func (m *Panels) Resize(rows, cols int) {
	size := Padded(rows) * cols
	m.rows, m.cols, m.data = rows, cols, slices.Grow(m.data[:0], size)[:size]
}

// Dims returns the numbers of rows and columns.
func (m *Panels) Dims() (rows, cols int) { return m.rows, m.cols }

// Zero sets every element to zero.
func (m *Panels) Zero() { clear(m.data) }

// Panel returns the panel that starts at row, a multiple of 24, from column col on.
func (m *Panels) Panel(row, col int) []float64 {
	return m.data[row*m.cols+col*height : (row+height)*m.cols]
}

// DataFrom returns the storage from Column(row, col) on. The same column of the next panel is 24·cols further.
func (m *Panels) DataFrom(row, col int) []float64 { return m.data[row*m.cols+col*height:] }

// Column returns column col of the panel that starts at row.
func (m *Panels) Column(row, col int) []float64 { return m.Panel(row, col)[:height] }

// At returns element (i, j).
func (m *Panels) At(i, j int) float64 { return m.Column(i-i%height, j)[i%height] }

// Set sets element (i, j).
func (m *Panels) Set(i, j int, value float64) { m.Column(i-i%height, j)[i%height] = value }

// SetColumn copies values to the first rows of column col.
func (m *Panels) SetColumn(col int, values []float64) {
	for row := 0; row < len(values); row += height {
		copy(m.Column(row, col), values[row:])
	}
}

// SetRow copies values to the first columns of row i.
func (m *Panels) SetRow(i int, values []float64) {
	panel := m.Panel(i-i%height, 0)[i%height:]
	for j, value := range values {
		panel[j*height] = value
	}
}

// Transpose sets m = Aᵀ, with zeros in the padding. m must not be a.
func (m *Panels) Transpose(a *Panels) {
	m.Resize(a.cols, a.rows)
	var src, dst [simd.Tile]float64
	for row := 0; row < a.rows; row += height {
		for col := 0; col < a.cols; col += height {
			clear(src[copy(src[:], a.Panel(row, col)):])
			transposeTile(dst[:], src[:])
			copy(m.Panel(col, row), dst[:])
		}
	}
}

func transposeTile(dst, src []float64) {
	from := (*[simd.Tile]float64)(src)
	for j := range height {
		column := (*[height]float64)(dst[j*height:])
		for i := 0; i < height; i += 4 {
			k := i*height + j
			column[i], column[i+1], column[i+2], column[i+3] = from[k], from[k+height], from[k+2*height], from[k+3*height]
		}
	}
}

// Product sets m = A Bᵀ. m must be neither a nor b.
func (m *Panels) Product(a, b *Panels) {
	m.Resize(a.rows, b.rows)
	m.Zero()
	m.AddProduct(a, b)
}

// AddProduct sets m += A Bᵀ.
func (m *Panels) AddProduct(a, b *Panels) {
	if a.cols != b.cols || m.rows != a.rows || m.cols != b.rows {
		panic("linalg: dimension mismatch in Panels.AddProduct")
	}
	edge := make([]float64, simd.Tile) // the micro-kernel writes whole tiles
	forEachTile(m.rows, m.cols, a.cols, false, func(row, col, from, depth int) {
		tile := m.Panel(row, col)
		if len(tile) >= simd.Tile {
			cpu.AddProduct(tile[:simd.Tile], a.Panel(row, from), b.Panel(col, from), depth)
			return
		}
		cpu.AddProduct(edge[:copy(edge, tile)], a.Panel(row, from), b.Panel(col, from), depth)
		copy(tile, edge)
	})
}

// forEachTile orders the tile products of a matrix product for the caches: a
// band of A stays in L2, and a part of B's panel in L1. If lowerOnly, it skips
// the tiles above the diagonal.
func forEachTile(rows, cols, depth int, lowerOnly bool, multiply func(row, col, from, depth int)) {
	for band := 0; band < rows; band += bandSize {
		end := min(band+bandSize, rows)
		for from := 0; from < depth; from += simd.Depth {
			for col := 0; col < cols; col += height {
				for row := band; row < end; row += height {
					if !lowerOnly || col <= row {
						multiply(row, col, from, min(depth-from, simd.Depth))
					}
				}
			}
		}
	}
}

// MulVec sets y += α A x, for a padded vector y.
func (m *Panels) MulVec(y []float64, alpha float64, x []float64) {
	for row := 0; row < m.rows; row += height {
		cpu.MulVec(y[row:], alpha, m.Panel(row, 0), x[:m.cols])
	}
}

// MulVecTransposed sets y += α Aᵀ x, for a padded vector x.
func (m *Panels) MulVecTransposed(y []float64, alpha float64, x []float64) {
	for row := 0; row < m.rows; row += height {
		cpu.MulVecTransposed(y[:m.cols], alpha, m.Panel(row, 0), x[row:])
	}
}
