package noise

import (
	"sync"

	"montecarlo/estimators/kernel"
)

const blockSize = kernel.BlockSize

// Covariance is Σ at one ψ, computed a block at a time like a kernel matrix.
// Rows past those of the model's data are innovations of the process, which the
// weight-space solver appends.
type Covariance struct {
	// segments holds each row's segment index, and times its offset from that segment's FirstStep.
	segments, times []int
	// transientLengths holds the steps that each segment's transient lasts.
	transientLengths []int
	isWhite          bool
	value            covarianceTable
	derivatives      func() []covarianceTable
}

// covarianceTable holds the terms of Σ, or of one of its derivatives. A nil slice is zero.
type covarianceTable struct {
	// stationary is indexed by |t-s|, and transient by max(t,s).
	stationary, transient []float64
	innovationVariance    float64
}

// Covariance returns Σ at ψ.
func (m Model) Covariance(psi []float64) *Covariance {
	c, lagCount, longestTransient := &Covariance{isWhite: m.Process.Order() == 0}, 1, 0
	for _, s := range m.data.Segments {
		c.transientLengths = append(c.transientLengths, s.TransientEnd-s.FirstStep)
		longestTransient = max(longestTransient, s.TransientEnd-s.FirstStep)
	}
	for _, step := range m.data.X.Rows {
		segment := m.data.FindSegment(step)
		time := step - m.data.Segments[segment].FirstStep
		c.segments, c.times, lagCount = append(c.segments, segment), append(c.times, time), max(lagCount, time+1)
	}
	// tabulate returns the autocorrelations and then the innovation variance, so that one call of
	// Differentiate gives the derivatives of both.
	tabulate := func(psi []float64) []float64 {
		variance := 1.0
		if m.Process.Order() != kernel.Infinite {
			variance = NewFilter(m.Process, psi).InnovationVariance
		}
		return append(m.Process.Autocorrelation(psi, lagCount), variance)
	}
	toTable := func(values []float64) covarianceTable {
		return covarianceTable{stationary: values[:lagCount], innovationVariance: values[lagCount]}
	}
	c.value = toTable(tabulate(psi))
	var transientDerivatives []covarianceTable
	if longestTransient > 0 {
		c.value.transient, transientDerivatives = tabulateTransient(psi[len(psi)-2], psi[len(psi)-1], longestTransient)
	}
	c.derivatives = sync.OnceValue(func() (tables []covarianceTable) {
		for _, derivative := range m.Differentiate(psi, tabulate) {
			tables = append(tables, toTable(derivative))
		}
		return append(tables, transientDerivatives...)
	})
	return c
}

// tabulateTransient returns μ α^t, and its derivatives by μ and α.
func tabulateTransient(weight, alpha float64, length int) ([]float64, []covarianceTable) {
	values, byWeight, byAlpha := make([]float64, length), make([]float64, length), make([]float64, length)
	for t, power := 0, 1.0; t < length && power > negligibleCorrelation; t, power = t+1, power*alpha {
		values[t], byWeight[t], byAlpha[t] = weight*power, power, weight*float64(t)*power/alpha
	}
	return values, []covarianceTable{{transient: byWeight}, {transient: byAlpha}}
}

// IsZero reports that the block at a row and a column, with col <= row, is zero at any ψ.
func (c *Covariance) IsZero(row, col int) bool {
	if row == col {
		return false
	}
	if row >= len(c.times) || c.segments[row] != c.segments[col+blockSize-1] {
		return true
	}
	return c.isWhite && c.times[row] >= c.transientLengths[c.segments[row]]
}

// Fill implements kernel.Matrix.
func (c *Covariance) Fill(b *kernel.Block) {
	c.fillTable(b.Values, c.value, b.Row, b.Col)
	for i, derivative := range b.Derivatives {
		if derivative != nil {
			c.fillTable(derivative, c.derivatives()[i], b.Row, b.Col)
		}
	}
}

func (c *Covariance) fillTable(block []float64, table covarianceTable, row, col int) {
	clear(block)
	end := min(row+blockSize, len(c.times))
	for j := range len(block) / blockSize {
		column := block[j*blockSize:][:blockSize]
		if col+j >= len(c.times) {
			if row == col {
				column[j] = table.innovationVariance
			}
			continue
		}
		segment, s := c.segments[col+j], c.times[col+j]
		transient := table.transient[:min(len(table.transient), c.transientLengths[segment])]
		for i := row; i < end; i++ {
			if c.segments[i] != segment {
				continue
			}
			earlier, later := min(c.times[i], s), max(c.times[i], s)
			if table.stationary != nil {
				column[i-row] = table.stationary[later-earlier]
			}
			if later < len(transient) {
				column[i-row] += transient[later]
			}
		}
	}
}
