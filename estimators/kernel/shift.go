package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/linalg"
)

// shiftMatrix is a shift-invariant prior, P(i,j) = decay^min(i,j) column[|i-j|]
// for lags from 0, or else the derivatives of decay and column by one parameter.
// Since P(i+1,j+1) = decay·P(i,j), its kernel matrix follows from a recursion.
type shiftMatrix struct {
	decay  float64
	column []float64
	// terms is nil, or holds the terms whose sum is column.
	terms []geometricTerm
}

// toShiftMatrix returns a prior on lagCount lags and its derivatives, if it is known
// to be shift invariant without filling its matrix.
func toShiftMatrix(prior Prior, theta []float64, lagCount int) (p shiftMatrix, derivatives []shiftMatrix, ok bool) {
	if f, isFormula := unwrapName(prior).(*FormulaPrior); isFormula {
		return f.toShiftMatrix(theta, lagCount)
	}
	terms := toExponentials(prior, theta)
	if terms == nil {
		return p, nil, false
	}
	p, derivatives = toShiftMatrices(terms, lagCount)
	return p, derivatives, true
}

// toShiftMatrices returns a sum of exponentials on lagCount lags, and its derivatives.
func toShiftMatrices(terms []exponential, lagCount int) (p shiftMatrix, derivatives []shiftMatrix) {
	p = shiftMatrix{decay: terms[0].a, column: make([]float64, lagCount)}
	for _, da := range terms[0].da {
		derivatives = append(derivatives, shiftMatrix{decay: da, column: make([]float64, lagCount)})
	}
	for _, e := range terms {
		powers, slopes := tabulatePowers(e.b, lagCount)
		addTerm := func(m *shiftMatrix, coefficient, slope float64) {
			m.terms = append(m.terms, geometricTerm{coefficient, slope, e.b})
			cpu.AddScaled(m.column, coefficient, powers)
			cpu.AddScaled(m.column, slope, slopes)
		}
		addTerm(&p, e.c*e.a, 0)
		for k := range derivatives {
			addTerm(&derivatives[k], e.c*e.da[k], e.c*e.a*e.db[k])
		}
	}
	return p, derivatives
}

// tabulatePowers returns x^k and k x^(k-1) for k < count. Powers below 1e-150
// are flushed to zero, so that no product of two is subnormal, which would be slow.
func tabulatePowers(x float64, count int) (powers, slopes []float64) {
	powers, slopes = make([]float64, count), make([]float64, count+1)
	for k, power := 0, 1.0; k < count && math.Abs(power) > 1e-150; k, power = k+1, power*x {
		powers[k], slopes[k+1] = power, float64(k+1)*power
	}
	return powers, slopes[:count]
}

// scale returns the matrix, or its derivative, times a constant.
func (p shiftMatrix) scale(factor float64) shiftMatrix {
	scaled := shiftMatrix{decay: p.decay, column: floats.ScaleTo(make([]float64, len(p.column)), factor, p.column)}
	for _, term := range p.terms {
		scaled.terms = append(scaled.terms, geometricTerm{factor * term.coefficient, factor * term.slope, term.pole})
	}
	return scaled
}

// countSignificantLags returns the number of lags after which all rows are negligible.
func (p shiftMatrix) countSignificantLags() int {
	peaks, peak := make([]float64, len(p.column)), 0.0
	for i, entry := range p.column {
		peak = max(math.Abs(entry), p.decay*peak)
		peaks[i] = peak
	}
	_, end := findSupport(peaks)
	return end
}

// rowWriter writes row i of a matrix on len(dst) lags.
type rowWriter func(dst []float64, i int)

// newRowWriter returns the rows of P on its first lagCount lags or, if derivative is
// not nil, those of ∂P.
func (p shiftMatrix) newRowWriter(derivative *shiftMatrix, lagCount int) rowWriter {
	powers, slopes := tabulatePowers(p.decay, lagCount)
	// addRows adds the matrix weights[min(i,j)]·column[|i-j|].
	addRows := func(factor float64, weights, column []float64) rowWriter {
		reversed := slices.Clone(column[:lagCount])
		slices.Reverse(reversed)
		return func(dst []float64, i int) {
			cpu.AddMul(dst[:i], factor, weights, reversed[lagCount-1-i:])
			cpu.AddScaled(dst[i:], factor*weights[i], column)
		}
	}
	terms := []rowWriter{addRows(1, powers, p.column)}
	if derivative != nil {
		terms = []rowWriter{addRows(1, powers, derivative.column), addRows(derivative.decay, slopes, p.column)}
	}
	return func(dst []float64, i int) {
		clear(dst)
		for _, add := range terms {
			add(dst, i)
		}
	}
}

// newPanelWriter returns a function that writes the panel of P or ∂P that starts at
// a row, and returns it. Each tile is a multiple of one in the first row or column of tiles.
func (p shiftMatrix) newPanelWriter(derivative *shiftMatrix, lagCount int) func(dst []float64, row int) []float64 {
	packEdges := func(derivative *shiftMatrix) (left, top *linalg.Panels) {
		left, top = linalg.NewPanels(lagCount, min(lagCount, BlockSize)), new(linalg.Panels)
		writeRow, row := p.newRowWriter(derivative, lagCount), make([]float64, lagCount)
		for j := range min(lagCount, BlockSize) {
			writeRow(row, j)
			left.SetColumn(j, row)
		}
		top.Transpose(left)
		return left, top
	}
	left, top := packEdges(derivative)
	valueLeft, valueTop, gain := left, top, 0.0
	if derivative != nil && derivative.decay != 0 {
		valueLeft, valueTop = packEdges(nil)
		gain = derivative.decay
	}
	powers, slopes := tabulatePowers(p.decay, lagCount)
	return func(dst []float64, row int) []float64 {
		for col := 0; col < row; col += BlockSize {
			cpu.Combine(dst[col*BlockSize:][:BlockSize*BlockSize], powers[col], left.Panel(row-col, 0), gain*slopes[col], valueLeft.Panel(row-col, 0))
		}
		cpu.Combine(dst[row*BlockSize:], powers[row], top.Panel(0, 0), gain*slopes[row], valueTop.Panel(0, 0))
		return dst
	}
}

// detectShift returns a dense P as a shiftMatrix, if it is one to rounding error.
func detectShift(dense *mat.Dense) (shiftMatrix, bool) {
	column := dense.RawRowView(0)
	if len(column) < minRecursionLags {
		return shiftMatrix{}, false
	}
	p := shiftMatrix{decay: dense.At(1, 1) / column[0], column: column}
	return p, 0 < p.decay && p.decay <= 1 && matchesRows(dense, p.newRowWriter(nil, len(column)))
}

// detectDerivative is detectShift for a dense ∂P.
func (p shiftMatrix) detectDerivative(dense *mat.Dense) (shiftMatrix, bool) {
	derivative := p.newDerivative(dense.RawRowView(0), dense.At(1, 1))
	return derivative, matchesRows(dense, p.newRowWriter(&derivative, len(p.column)))
}

// newDerivative returns ∂P, given its first column and its second diagonal element.
func (p shiftMatrix) newDerivative(column []float64, secondDiagonal float64) shiftMatrix {
	return shiftMatrix{decay: (secondDiagonal - p.decay*column[0]) / p.column[0], column: column}
}

// shiftTolerance is the relative rounding error within which a prior counts as shift invariant.
const shiftTolerance = 5e-14

// matchesRows reports whether two matrices agree to rounding error in the Frobenius norm.
func matchesRows(dense *mat.Dense, writeRow rowWriter) bool {
	var squaredNorm, squaredError [1]float64
	row := make([]float64, dense.RawMatrix().Rows)
	for i := range row {
		expected := dense.RawRowView(i)
		writeRow(row, i)
		cpu.AddScaled(row, -1, expected)
		cpu.AddDot(squaredError[:], row, row)
		cpu.AddDot(squaredNorm[:], expected, expected)
	}
	return squaredError[0] < shiftTolerance*shiftTolerance*squaredNorm[0]
}
