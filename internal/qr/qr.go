// Package qr solves least-squares problems with many rows and few columns, by a
// Householder QR factorization that takes the rows in blocks and stores only R.
package qr

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/simd"
)

// blockRows is the number of buffered rows. It keeps a block in the L2 cache.
const blockRows = 16 * simd.Height

// Factor is the upper triangular R with RᵀR = XᵀX + ridge² I, for the rows of X
// that were added. The target of a regression is a column of X, usually the last.
type Factor struct {
	size             int
	r                []float64 // row-major
	block            [][]float64
	bufferedRowCount int
	sum              [1]float64 // the accumulator of AddDot, a field so that it is allocated once
}

// New returns the factor of a matrix with columnCount columns and no rows. A
// positive ridge keeps every solution finite when the columns are dependent.
func New(columnCount int, ridge float64) *Factor {
	f := &Factor{size: columnCount, r: make([]float64, columnCount*columnCount)}
	f.ResetLeading(columnCount, ridge)
	return f
}

// ResetLeading eliminates the first count variables, and replaces them by new
// ones that are zero in all earlier rows.
func (f *Factor) ResetLeading(count int, ridge float64) {
	f.flush()
	clear(f.r[:count*f.size])
	for j := range count {
		f.r[j*f.size+j] = ridge
	}
}

// AddRows appends rowCount rows. fill(dst, column, offset) must write the values
// of a column to dst, for len(dst) rows starting at the given offset.
func (f *Factor) AddRows(rowCount int, fill func(dst []float64, column, offset int)) {
	if f.block == nil {
		f.block = slices.Collect(slices.Chunk(make([]float64, f.size*blockRows), blockRows))
	}
	for offset := 0; offset < rowCount; {
		count := min(rowCount-offset, blockRows-f.bufferedRowCount)
		for j, column := range f.block {
			fill(column[f.bufferedRowCount:f.bufferedRowCount+count], j, offset)
		}
		offset += count
		if f.bufferedRowCount += count; f.bufferedRowCount == blockRows {
			f.flush()
		}
	}
}

// AddColumns appends the rows [start, end) of the given columns.
func (f *Factor) AddColumns(columns [][]float64, start, end int) {
	f.AddRows(end-start, func(dst []float64, column, offset int) { copy(dst, columns[column][start+offset:]) })
}

func (f *Factor) flush() {
	if f.bufferedRowCount > 0 {
		paddedRowCount := (f.bufferedRowCount + simd.Height - 1) / simd.Height * simd.Height
		for _, column := range f.block {
			clear(column[f.bufferedRowCount:paddedRowCount])
		}
		f.applyHouseholder(f.block, paddedRowCount)
		f.bufferedRowCount = 0
	}
}

// applyHouseholder updates R with the first rowCount rows of columns, which it overwrites.
func (f *Factor) applyHouseholder(columns [][]float64, rowCount int) {
	backend := simd.Active()
	dot := func(x, y []float64) float64 {
		f.sum[0] = 0
		backend.AddDot(f.sum[:], x, y)
		return f.sum[0]
	}
	for j, column := range columns {
		x, row := column[:rowCount], f.r[j*f.size:][:f.size]
		squares := dot(x, x)
		if squares <= 1e-40*row[j]*row[j] { // far below rounding error
			continue
		}
		diagonal := -math.Copysign(math.Sqrt(row[j]*row[j]+squares), row[j])
		reflectorPivot := row[j] - diagonal
		for k := j + 1; k < f.size; k++ {
			y := columns[k][:rowCount]
			weight := (reflectorPivot*row[k] + dot(x, y)) / (diagonal * reflectorPivot)
			row[k] += weight * reflectorPivot
			backend.AddScaled(y, weight, x)
		}
		row[j] = diagonal
	}
}

// At returns R(i, j).
func (f *Factor) At(i, j int) float64 {
	f.flush()
	return f.r[i*f.size+j]
}

// Select returns the factor of the given columns, in the given order.
func (f *Factor) Select(indices []int) *Factor {
	rowCount := slices.Max(indices) + 1
	paddedRowCount := (rowCount + simd.Height - 1) / simd.Height * simd.Height
	columns := slices.Collect(slices.Chunk(make([]float64, len(indices)*paddedRowCount), paddedRowCount))
	for k, j := range indices {
		for i := range j + 1 {
			columns[k][i] = f.At(i, j)
		}
	}
	selected := New(len(indices), 0)
	selected.applyHouseholder(columns, paddedRowCount)
	return selected
}

// Block returns the diagonal block of R from column start on, with count columns.
// It is the factor of those columns after the earlier ones are projected out.
func (f *Factor) Block(start, count int) *Factor {
	f.flush()
	block := New(count, 0)
	for i := range count {
		copy(block.r[i*count:][:count], f.r[(start+i)*f.size+start:])
	}
	return block
}

// Clone returns a copy of the factor.
func (f *Factor) Clone() *Factor { return f.Block(0, f.size) }

// Solve returns the coefficients of the last column's regression on the first count columns.
func (f *Factor) Solve(count int) []float64 { return f.SolveGiven(count, nil) }

// SolveGiven is Solve when the next columns have the given fixed coefficients. It
// returns the solved coefficients, followed by the fixed ones.
func (f *Factor) SolveGiven(count int, fixed []float64) []float64 {
	f.flush()
	coefficients := append(make([]float64, count, count+len(fixed)), fixed...)
	for i := count - 1; i >= 0; i-- {
		row := f.r[i*f.size:][:f.size]
		value := row[f.size-1]
		for j := i + 1; j < len(coefficients); j++ {
			value -= row[j] * coefficients[j]
		}
		coefficients[i] = value / row[i]
	}
	return coefficients
}

// ComputeRSS returns the residual sum of squares of Solve(count).
func (f *Factor) ComputeRSS(count int) float64 {
	sum := 0.0
	for i := count; i < f.size; i++ {
		value := f.At(i, f.size-1)
		sum += value * value
	}
	return sum
}

// CovarianceRoot returns L = σR⁻¹ for the first count columns, so that LLᵀ is the
// covariance of Solve(count) under white noise of standard deviation σ.
func (f *Factor) CovarianceRoot(count int, stdDev float64) *mat.Dense {
	root := mat.NewDense(count, count, nil)
	for j := range count {
		root.Set(j, j, stdDev/f.At(j, j))
		for i := j - 1; i >= 0; i-- {
			sum := 0.0
			for k := i + 1; k <= j; k++ {
				sum += f.At(i, k) * root.At(k, j)
			}
			root.Set(i, j, -sum/f.At(i, i))
		}
	}
	return root
}

// Damp returns a copy of the factor with a further ridge on its first count columns.
func (f *Factor) Damp(count int, ridge float64) *Factor {
	damped := f.Clone()
	columns := slices.Collect(slices.Chunk(make([]float64, f.size*f.size), f.size))
	for j := range count {
		columns[j][j] = ridge
	}
	damped.applyHouseholder(columns, count)
	return damped
}

// ShiftTarget subtracts from the last column the combination of the first columns
// with the given coefficients.
func (f *Factor) ShiftTarget(coefficients []float64) {
	f.flush()
	for i := range coefficients {
		row := f.r[i*f.size:][:f.size]
		row[f.size-1] -= floats.Dot(row[:len(coefficients)], coefficients)
	}
}
