package lowrank

import "montecarlo/internal/linalg"

// newSquare returns an m × m matrix whose columns are padded with zeros to whole
// blocks, as triangular solves on its rows require.
func newSquare(m int, entry func(i, j int) float64) *linalg.Panels {
	square := linalg.AcquirePanels(m, linalg.Padded(m))
	for i := range m {
		for j := range m {
			square.Set(i, j, entry(i, j))
		}
	}
	return square
}

// transposeSquare releases a matrix from newSquare, and returns its transpose with colCount columns.
func transposeSquare(square *linalg.Panels, colCount int) *linalg.Panels {
	defer square.Release()
	m, _ := square.Dims()
	transposed := linalg.AcquirePanels(m, colCount)
	for i := range m {
		for j := range m {
			transposed.Set(i, j, square.At(j, i))
		}
	}
	return transposed
}

// applyToRows applies triangular solves in turn to every row of a matrix from newSquare.
func applyToRows(square *linalg.Panels, solves ...func(panel []float64)) {
	rowCount, _ := square.Dims()
	for row := 0; row < rowCount; row += blockSize {
		for _, solve := range solves {
			solve(square.Panel(row, 0))
		}
	}
}

func identityAt(i, j int) float64 {
	if i == j {
		return 1
	}
	return 0
}

func newVectors(count, length int) [][]float64 {
	vectors := make([][]float64, count)
	for i := range vectors {
		vectors[i] = make([]float64, length)
	}
	return vectors
}
