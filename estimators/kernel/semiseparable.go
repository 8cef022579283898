package kernel

import (
	"montecarlo/internal/linalg"
	"montecarlo/internal/simd"
)

// geometricTerm is the term coefficient·pole^k + slope·k·pole^(k-1) of a shiftMatrix's column[k].
type geometricTerm struct{ coefficient, slope, pole float64 }

// semiseparable is the matrix weights[min(i,j)]·column[|i-j|], where column is a sum of terms.
type semiseparable struct {
	weights []float64
	terms   []geometricTerm
}

// toSemiseparables returns matrices on lagCount lags whose sum is P or, if derivative is not nil, ∂P.
// It returns nil unless the columns are sums of geometric terms.
func (p shiftMatrix) toSemiseparables(derivative *shiftMatrix, lagCount int) []semiseparable {
	powers, slopes := tabulatePowers(p.decay, lagCount)
	switch {
	case p.terms == nil:
		return nil
	case derivative == nil:
		return []semiseparable{{powers, p.terms}}
	case derivative.decay == 0:
		return []semiseparable{{powers, derivative.terms}}
	}
	cpu.Scale(slopes, derivative.decay, slopes)
	return []semiseparable{{powers, derivative.terms}, {slopes, p.terms}}
}

// addProduct adds X Q to dst, which has a column per lag. Each term is a recursive filter along the
// lags, forwards for the triangle i <= j of Q and backwards for i > j.
func (q semiseparable) addProduct(dst *linalg.Panels, panelOfX func(row int) []float64) {
	rowCount, lagCount := dst.Dims()
	forward, backward := make([]simd.FilterGains, lagCount), make([]simd.FilterGains, lagCount)
	for _, term := range q.terms {
		for lag, weight := range q.weights {
			forward[lag] = simd.FilterGains{Input: weight, Sum: term.coefficient, Slope: term.slope}
			// The backward sum starts one lag later, which multiplies it by the pole.
			backward[lagCount-1-lag] = simd.FilterGains{Input: 1, Sum: weight * (term.coefficient*term.pole + term.slope), Slope: weight * term.slope * term.pole}
		}
		for row := 0; row < rowCount && lagCount > 0; row += BlockSize {
			panel, x := dst.Panel(row, 0), panelOfX(row)
			cpu.FilterColumns(panel, x, term.pole, forward, false)
			if term.pole != 0 || term.slope != 0 {
				cpu.FilterColumns(panel, x[BlockSize:], term.pole, backward[1:], true)
			}
		}
	}
}
