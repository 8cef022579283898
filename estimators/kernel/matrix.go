package kernel

import "gonum.org/v1/gonum/mat"

// Dense computes all of a matrix with centreCount rows and pointCount columns.
func Dense(m Matrix, centreCount, pointCount int) *mat.Dense {
	dense, b := mat.NewDense(centreCount, pointCount, nil), NewBlock(0, nil)
	for row := 0; row < centreCount; row += BlockSize {
		for col := 0; col < pointCount; col += BlockSize {
			m.Fill(b.Move(row, col, pointCount))
			for j := range b.Cols() {
				for i := range min(BlockSize, centreCount-row) {
					dense.Set(row+i, col+j, b.Values[j*BlockSize+i])
				}
			}
		}
	}
	return dense
}

// Gram returns the matrix K(x_i, x_j) at θ, among the rows of x.
func Gram(k Kernel, theta []float64, x *Regressors) *mat.Dense {
	return Dense(k.Sections(theta, x).At(x), len(x.Rows), len(x.Rows))
}

// MeanDiagonal returns the mean diagonal of a matrix whose points are its
// centres. gradient is empty, or receives the mean's derivative by each parameter.
func MeanDiagonal(m Matrix, pointCount int, gradient []float64) float64 {
	var requested []int
	for i := range gradient {
		gradient[i], requested = 0, append(requested, i)
	}
	mean, b := 0.0, NewBlock(len(gradient), requested)
	defer b.Release()
	for row := 0; row < pointCount; row += BlockSize {
		m.Fill(b.Move(row, row, pointCount))
		mean += Trace(b.Values) / float64(pointCount)
		for i, derivative := range b.Derivatives {
			gradient[i] += Trace(derivative) / float64(pointCount)
		}
	}
	return mean
}

// Trace returns the sum of the diagonal of a block's values or derivatives.
func Trace(block []float64) float64 {
	sum := 0.0
	for i := 0; i < len(block); i += BlockSize + 1 {
		sum += block[i]
	}
	return sum
}
