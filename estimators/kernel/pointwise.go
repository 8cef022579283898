package kernel

import "slices"

// Pointwise is a kernel written as a plain function of two regressors. It is
// the quickest way to try one in Go, and is differentiated numerically.
type Pointwise struct {
	// Lags is the memory.
	Lags Memory
	// Theta describes the parameters.
	Theta []Parameter
	// Func returns K(a, x). Each regressor holds u_t, u_{t-1}, ... for each
	// input in turn, then y_{t-1}, y_{t-2}, ...
	Func func(theta, a, x []float64) float64
}

// Memory implements Kernel.
func (k Pointwise) Memory() Memory { return k.Lags }

// Parameters implements Kernel.
func (k Pointwise) Parameters(*Regressors) []Parameter { return slices.Clone(k.Theta) }

// Sections implements Kernel.
func (k Pointwise) Sections(theta []float64, centres *Regressors) Sections {
	vectors := k.toVectors(centres)
	return Numerical(k.Theta, theta, func(theta []float64) Sections {
		return pointwiseMatrix{kernel: k, theta: theta, centres: vectors}
	})
}

func (k Pointwise) toVectors(x *Regressors) [][]float64 {
	vectors := make([][]float64, len(x.Rows))
	for _, channel := range x.Channels {
		lags := min(k.Lags.CountLags(channel), channel.Lags)
		for row, t := range x.Rows {
			for i := range lags {
				vectors[row] = append(vectors[row], channel.At(t, i))
			}
		}
	}
	return vectors
}

type pointwiseMatrix struct {
	kernel          Pointwise
	theta           []float64
	centres, points [][]float64
}

func (m pointwiseMatrix) At(points *Regressors) Matrix {
	m.points = m.kernel.toVectors(points)
	return m
}

func (m pointwiseMatrix) Fill(b *Block) {
	clear(b.Values)
	for j, x := range m.points[b.Col : b.Col+b.Cols()] {
		for i, a := range m.centres[b.Row:min(b.Row+BlockSize, len(m.centres))] {
			b.Values[j*BlockSize+i] = m.kernel.Func(m.theta, a, x)
		}
	}
}
