package block

import (
	"slices"
	"sync"

	"montecarlo/internal/linalg"
	"montecarlo/internal/simd"
)

// panelHeight is the number of rows in a panel of linalg.Panels.
const panelHeight = simd.Height

// jacobian holds the derivatives of a cascade's output on one chunk, with a row
// per parameter and a column per sample.
type jacobian struct {
	matrix linalg.Panels
	// unfiltered holds the derivatives of v, and toeplitz the output filter that is applied to them.
	unfiltered, toeplitz linalg.Panels
}

var jacobianPool = sync.Pool{New: func() any { return new(jacobian) }}

// fill computes the derivatives, in a matrix of rowCount rows that is zero
// elsewhere. It returns the signals of each branch.
func (j *jacobian) fill(m cascade, d *dataset, c chunk, rowCount int) []branchSignals {
	j.matrix.Resize(rowCount, linalg.Padded(c.length()))
	j.matrix.Zero()
	var signals []branchSignals
	for _, b := range m.branches {
		s := b.computeSignals(d, c)
		signals = append(signals, s)
		if b.outputFilter == nil {
			b.writeDerivatives(&j.matrix, 0, d, c, s)
			continue
		}
		j.addFilteredDerivatives(b, d, c, s)
		writeLags(&j.matrix, b.outputFilter.offset, len(b.outputFilter.values), s.v, c.length(), nil)
	}
	j.matrix.SetRow(m.countParameters()-1, slices.Repeat([]float64{1}, c.length()))
	return signals
}

// writeDerivatives writes ∂v/∂g_j(i) = f′(x_t) u_j(t-i) and ∂v/∂c_k = B_k(x_t), for the spline
// coefficients c_k and basis functions B_k. Parameter p has row p - firstRow.
func (b branch) writeDerivatives(matrix *linalg.Panels, firstRow int, d *dataset, c chunk, s branchSignals) {
	for input, g := range b.inputFilters {
		writeLags(matrix, g.offset-firstRow, len(g.values), d.inputs[input][:c.end], len(s.x), s.slope)
	}
	if f := b.nonlinearity; f != nil {
		for t, x := range s.x {
			first, basis := f.grid.evaluateBasis(x, len(f.values))
			for k, value := range basis {
				matrix.Set(f.offset-firstRow+first+k, t, value)
			}
		}
	}
}

// addFilteredDerivatives adds θ ⊗ ∂v, as matrix products with a Toeplitz panel of θ. Each product
// covers panelHeight parameters and panelHeight samples.
func (j *jacobian) addFilteredDerivatives(b branch, d *dataset, c chunk, s branchSignals) {
	firstRow := b.nonlinearity.offset
	if b.inputFilters != nil {
		firstRow = b.inputFilters[0].offset
	}
	firstRow -= firstRow % panelHeight
	rowCount, depth := b.nonlinearity.end()-firstRow, b.countHistoryRows()+panelHeight
	j.unfiltered.Resize(rowCount, b.countHistoryRows()+linalg.Padded(c.length()))
	j.unfiltered.Zero()
	b.writeDerivatives(&j.unfiltered, firstRow, d, c, s)

	j.toeplitz.Resize(panelHeight, depth)
	j.toeplitz.Zero()
	for lag, tap := range b.outputFilter.values {
		for t := range panelHeight {
			j.toeplitz.Set(t, t+b.countHistoryRows()-lag, tap)
		}
	}
	cpu := simd.Active()
	for row := 0; row < rowCount; row += panelHeight {
		for t := 0; t < c.length(); t += panelHeight {
			cpu.AddProduct(j.matrix.Panel(firstRow+row, t)[:simd.Tile], j.unfiltered.Panel(row, t), j.toeplitz.Panel(0, 0), depth)
		}
	}
}

// writeLags sets element (firstRow+i, t) to factors[t] × signal(t-i), for
// lagCount lags and the last columnCount samples of signal. Nil factors are 1.
func writeLags(matrix *linalg.Panels, firstRow, lagCount int, signal []float64, columnCount int, factors []float64) {
	reversed := slices.Clone(signal[len(signal)-columnCount-lagCount+1:])
	slices.Reverse(reversed)
	for lag := 0; lag < lagCount; {
		inPanel := (firstRow + lag) % panelHeight
		panel, count := matrix.Panel(firstRow+lag-inPanel, 0)[inPanel:], min(panelHeight-inPanel, lagCount-lag)
		for t := range columnCount {
			dst, src := panel[t*panelHeight:][:count], reversed[columnCount-1-t+lag:][:count]
			if factors == nil {
				copy(dst, src)
				continue
			}
			factor := factors[t]
			for i, value := range src {
				dst[i] = factor * value
			}
		}
		lag += count
	}
}

// whiten applies the noise filter along the samples, and zeroes the columns
// that are not samples of the chunk.
func (j *jacobian) whiten(filter noiseFilter, d *dataset, c chunk) {
	cpu := simd.Active()
	rowCount, columnCount := j.matrix.Dims()
	weights := filter.computeWeights(d, c)
	for row := 0; row < rowCount; row += panelHeight {
		panel := j.matrix.Panel(row, 0)
		for i := columnCount - 1; i >= 0; i-- {
			column := panel[i*panelHeight:][:panelHeight]
			if i >= c.length() || weights[i] == 0 {
				clear(column)
				continue
			}
			if predictor := filter.selectPredictor(d, c.start+i); len(predictor) > 0 {
				cpu.MulVec(column, -1, panel[(i-len(predictor))*panelHeight:], predictor)
			}
			if weights[i] != 1 {
				cpu.Scale(column, weights[i], column)
			}
		}
	}
}
