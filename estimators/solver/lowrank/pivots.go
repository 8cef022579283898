package lowrank

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/linalg"
)

const (
	// Inducing rows are selected from a pool of poolFactor times as many rows.
	poolFactor = 16
	// pivotTolerance is the residual variance, relative to the largest prior variance,
	// below which a row is redundant. It keeps K_mm positive definite without a jitter.
	pivotTolerance = 1e-12
)

func countPoolRows(sampleCount, rank int) int { return min(sampleCount, poolFactor*rank) }

// SelectInducingRows returns the increasing indices of at most rank rows: the pivots of
// a Cholesky factorisation of the kernel matrix at θ, on an evenly spaced pool of rows.
func SelectInducingRows(ctx context.Context, k kernel.Kernel, theta []float64, d *regressors.Data, rank int) ([]int, error) {
	pool := regressors.SpreadIndices(len(d.Y), countPoolRows(len(d.Y), rank))
	indices, _, err := findPivots(ctx, k, theta, selectRows(d, pool), rank, math.Inf(-1))
	for i, pivot := range indices {
		indices[i] = pool[pivot]
	}
	return indices, err
}

// findPivots repeatedly selects the row of x with the largest residual variance, until the sum of those
// variances is below minTrace. It returns the rows' increasing indices and that sum, or
// linalg.ErrNotPositive if no row has a positive variance.
func findPivots(ctx context.Context, k kernel.Kernel, theta []float64, x *kernel.Regressors, maxCount int, minTrace float64) ([]int, float64, error) {
	n, sections, b := len(x.Rows), k.Sections(theta, x), kernel.NewBlock(0, nil)
	residuals := computeDiagonal(sections.At(x), n)
	threshold, factor := pivotTolerance*floats.Max(residuals), linalg.AcquirePanels(n, min(maxCount, n))
	defer factor.Release()
	defer b.Release()
	var pivots []int
	for len(pivots) < min(maxCount, n) && ctx.Err() == nil {
		pivot := floats.MaxIdx(residuals)
		if !(residuals[pivot] > threshold) || pivots != nil && floats.Sum(residuals) < minTrace {
			break
		}
		matrix, scale := sections.At(regressors.WithRows(x, x.Rows[pivot:pivot+1])), 1/math.Sqrt(residuals[pivot])
		pivotRow := make([]float64, len(pivots))
		for j := range pivotRow {
			pivotRow[j] = factor.At(pivot, j)
		}
		for row := 0; row < n; row += blockSize {
			matrix.Fill(b.Move(row, 0, 1))
			cpu.MulVec(b.Values, -1, factor.Panel(row, 0), pivotRow)
			column := factor.Column(row, len(pivots))
			cpu.Scale(column, scale, b.Values)
			cpu.AddMul(residuals[row:min(row+blockSize, n)], -1, column, column)
		}
		pivots, residuals[pivot] = append(pivots, pivot), 0
	}
	if pivots == nil && ctx.Err() == nil {
		return nil, 0, linalg.ErrNotPositive
	}
	slices.Sort(pivots)
	return pivots, floats.Sum(residuals), ctx.Err()
}

// computeDiagonal returns the diagonal of a matrix whose n points are its centres.
func computeDiagonal(matrix kernel.Matrix, n int) []float64 {
	diagonal, b := make([]float64, n), kernel.NewBlock(0, nil)
	defer b.Release()
	for row := 0; row < n; row += blockSize {
		matrix.Fill(b.Move(row, row, n))
		for j := range b.Cols() {
			diagonal[row+j] = b.Values[j*blockSize+j]
		}
	}
	return diagonal
}
