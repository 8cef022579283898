package linalg

import "montecarlo/internal/simd"

// Each solve has a parameter width, and treats the columns of L from width on as those of the identity.

// forward replaces each vector x by L⁻¹x.
func (l *triangle[T]) forward(vectors [][]T, width int) {
	h, scratch := l.height, make([]T, l.height)
	for len(vectors) >= minPanelVectors {
		group := vectors[:min(h, len(vectors))]
		l.forwardAsPanel(group, width)
		vectors = vectors[len(group):]
	}
	for row := 0; row < len(l.reciprocals); row += h {
		for _, x := range vectors {
			part := x[row : row+h]
			l.cpu.MulVec(part, -1, l.panel(row, 0), x[:min(row, width)])
			if row < width {
				l.forwardDiagonal(part, row, scratch)
			}
		}
	}
}

// substitutionWidth is the size of the triangles that are solved in scalar arithmetic.
const substitutionWidth = 8

// forwardDiagonal solves with the diagonal tile at row, whose upper part is zero.
func (l *triangle[T]) forwardDiagonal(x []T, row int, scratch []T) {
	h, tile, solved := l.height, l.tile(row, row), scratch[:substitutionWidth]
	for first := 0; first < h; first += substitutionWidth {
		for i := range solved {
			sum := x[first+i]
			for j, value := range solved[:i] {
				sum -= tile[(first+j)*h+first+i] * value
			}
			solved[i] = sum * l.reciprocals[row+first+i]
		}
		l.cpu.MulVec(x, -1, tile[first*h:], solved)
		copy(x[first:], solved)
	}
}

// backwardDiagonal solves with the transpose of the diagonal tile at row.
func (l *triangle[T]) backwardDiagonal(x []T, row int, solved []T) {
	h, tile := l.height, l.tile(row, row)
	clear(solved)
	for end := h; end > 0; end -= substitutionWidth {
		first := end - substitutionWidth
		l.cpu.MulVecTransposed(x[first:end], -1, tile[first*h:], solved)
		for j := end - 1; j >= first; j-- {
			sum := x[j]
			for i := j + 1; i < end; i++ {
				sum -= tile[j*h+i] * solved[i]
			}
			solved[j] = sum * l.reciprocals[row+j]
		}
	}
	copy(x, solved)
}

// minPanelVectors is the number of vectors from which one panel solve is faster than separate solves.
const minPanelVectors = 7

// forwardAsPanel is forward for as many vectors as a panel has rows, at most.
func (l *triangle[T]) forwardAsPanel(vectors [][]T, width int) {
	h, size := l.height, len(l.reciprocals)
	panel := make([]T, h*size)
	for first := 0; first < size; first += h {
		for i, x := range vectors {
			for j, value := range x[first : first+h] {
				panel[(first+j)*h+i] = value
			}
		}
	}
	l.forwardPanel(panel, width)
	for first := 0; first < size; first += h {
		for i, x := range vectors {
			for j := first; j < first+h; j++ {
				x[j] = panel[j*h+i]
			}
		}
	}
}

// forwardPanel is forward for the rows of a panel x.
func (l *triangle[T]) forwardPanel(x []T, width int) {
	for row := 0; row < len(l.reciprocals); row += l.height {
		if row < width {
			l.cpu.Solve(x, l.panel(row, 0), row, l.reciprocals[row:])
			continue
		}
		for col := 0; col < width; col += simd.Depth {
			l.cpu.SubtractProduct(x[row*l.height:], x[col*l.height:], l.panel(row, col), min(width-col, simd.Depth), x)
		}
	}
}

// backward replaces each vector x by L⁻ᵀx.
func (l *triangle[T]) backward(vectors [][]T, width int) {
	h, scratch := l.height, make([]T, l.height)
	for row := len(l.reciprocals) - h; row >= 0; row -= h {
		for _, x := range vectors {
			part := x[row : row+h]
			if row < width {
				l.backwardDiagonal(part, row, scratch)
			}
			l.cpu.MulVecTransposed(x[:min(row, width)], -1, l.panel(row, 0), part)
		}
	}
}

// backwardPanel is backward for the rows of a panel x. A panel with fewer columns
// than L is implicitly padded with zero columns, whose solution is zero. From column denseEnd on,
// only the first 24 rows of x are nonzero.
func (l *triangle[T]) backwardPanel(x []T, width, denseEnd int) {
	h, rowCount := l.height, height
	for row := len(x)/h - h; row >= 0; row -= h {
		if row < denseEnd {
			rowCount = h
		}
		diagonal, part := l.tile(row, row), x[row*h:]
		for j := h - 1; j >= 0 && row < width; j-- {
			column := part[j*h : (j+1)*h]
			l.cpu.MulVec(column, -1, part[(j+1)*h:], diagonal[j*h+j+1:(j+1)*h])
			l.cpu.Scale(column, l.reciprocals[row+j], column)
		}
		for col := 0; col < min(row, width); col += h {
			l.cpu.SubtractTileProduct(x[col*h:], part, l.tile(row, col), rowCount)
		}
	}
}
