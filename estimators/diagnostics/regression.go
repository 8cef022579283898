package diagnostics

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/lagged"
	"montecarlo/internal/simd"
	"montecarlo/systems"
)

// Regressions on many lags use the normal equations, whose cost hardly depends on the number of lags.
// They resolve a residual down to about 1e-5 of a signal. The test of stability needs more, and uses QR.

// lagLayout concatenates the segments that hold some rows. padding copies of its first value precede each,
// so that a lagged.Signal has the columns of listLags.
type lagLayout struct {
	segments []systems.Segment
	// rows are the indices of the rows in the concatenation, which has length elements.
	rows            []int
	padding, length int
}

func (s signals) newLayout(maxLag int) lagLayout {
	l := lagLayout{rows: make([]int, 0, len(s.rows)), padding: maxLag}
	for i, run := range s.runs {
		if i == 0 || run.segment != s.runs[i-1].segment {
			l.segments, l.length = append(l.segments, run.segment), l.length+maxLag+run.segment.End-run.segment.Start
		}
		for t := run.Start; t < run.End; t++ {
			l.rows = append(l.rows, l.length-run.segment.End+t)
		}
	}
	return l
}

// selectLags returns the lags [first, last] of a signal.
func (l lagLayout) selectLags(signal []float64, first, last int) lagged.Signal {
	values := make([]float64, 0, l.length)
	for _, segment := range l.segments {
		for range l.padding {
			values = append(values, signal[segment.Start])
		}
		values = append(values, signal[segment.Start:segment.End]...)
	}
	return lagged.Signal{Values: values, Lags: last - first + 1, Delay: first}
}

func (l lagLayout) newMatrix(signals ...lagged.Signal) lagged.Matrix {
	return lagged.Matrix{Signals: signals, Rows: l.rows}
}

// newRegression returns the matrix of an intercept and the signals, and its Gram matrix.
func (l lagLayout) newRegression(signals []lagged.Signal) (lagged.Matrix, *mat.Dense) {
	m := l.newMatrix(slices.Insert(signals, 0, lagged.Signal{Values: slices.Repeat([]float64{1}, l.length), Lags: 1})...)
	gram, _ := m.ComputeGram(context.Background()) // It fails only if the context ends.
	return m, gram
}

// computeJitter returns a ridge that is about 100 times the rounding error of a Gram matrix of standardized columns.
func computeJitter(m lagged.Matrix) float64 { return 1e-14 * float64(len(m.Rows)*m.Cols()) }

// factorizeGram returns the upper Cholesky factor of the given rows and columns of gram + jitter·I.
func factorizeGram(gram *mat.Dense, columns []int, jitter float64) *mat.TriDense {
	selected := mat.NewSymDense(len(columns), nil)
	for i, row := range columns {
		for j, col := range columns[:i] {
			selected.SetSym(i, j, gram.At(row, col))
		}
		selected.SetSym(i, i, gram.At(row, row)+jitter)
	}
	factor, _ := lapack64.Potrf(selected.RawSymmetric()) // The jitter makes it positive definite.
	return mat.NewTriDense(len(columns), mat.Upper, factor.Data)
}

// listOtherColumns returns the increasing indices below count that are not excluded.
func listOtherColumns(count int, excluded ...int) (columns []int) {
	for col := range count {
		if !slices.Contains(excluded, col) {
			columns = append(columns, col)
		}
	}
	return columns
}

// computeExplainedFraction returns the fraction of the target's residual in computeResiduals that the
// residuals of some other targets explain.
func computeExplainedFraction(m lagged.Matrix, gram *mat.Dense, targets, others []int, target int) float64 {
	columns := slices.Concat(listOtherColumns(m.Cols(), targets...), others, []int{target})
	last := len(columns) - 1
	coordinates := mat.Col(nil, last, factorizeGram(gram, columns, computeJitter(m)))[last-len(others):]
	return 1 - math.Pow(coordinates[len(others)], 2)/floats.Dot(coordinates, coordinates)
}

// computeResiduals regresses each target column of m on the columns that are not targets. A residual
// is set to zero if the jitter's bias could be a significant part of it.
func computeResiduals(m lagged.Matrix, gram *mat.Dense, targets []int) (residuals [][]float64) {
	const minSquaresPerBias = 100
	regressors, jitter := listOtherColumns(m.Cols(), targets...), computeJitter(m)
	coefficients := mat.NewDense(len(regressors), len(targets), nil)
	coefficients.Apply(func(i, k int, _ float64) float64 { return gram.At(regressors[i], targets[k]) }, coefficients)
	lapack64.Potrs(factorizeGram(gram, regressors, jitter).RawTriangular(), coefficients.RawMatrix())
	for k, target := range targets {
		weights := make([]float64, m.Cols())
		weights[target] = 1
		for i, col := range regressors {
			weights[col] = -coefficients.At(i, k)
		}
		residual := m.MulVec(weights)
		if dot(residual, residual) < minSquaresPerBias*jitter*floats.Dot(weights, weights) {
			clear(residual)
		}
		residuals = append(residuals, residual)
	}
	return residuals
}

func dot(x, y []float64) float64 {
	var sum [1]float64
	simd.Active().AddDot(sum[:], x, y)
	return sum[0]
}

// projectOut subtracts from x its projection on an orthonormal basis.
func projectOut(x []float64, basis [][]float64) {
	for _, direction := range basis {
		simd.Active().AddScaled(x, -dot(x, direction), direction)
	}
}

// orthonormalize overwrites standardized columns with an orthonormal basis of their span.
func orthonormalize(columns [][]float64) [][]float64 {
	var basis [][]float64
	for _, column := range columns {
		projectOut(column, basis)
		if norm := math.Sqrt(dot(column, column)); norm > ridge {
			floats.Scale(1/norm, column)
			basis = append(basis, column)
		}
	}
	return basis
}
