package kernel

import (
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/linalg"
)

// stencil filters by a prior of finite memory. It holds P, then each ∂P/∂θ, and
// costs one multiplication per entry of the result and nonzero entry of P.
type stencil []*mat.Dense

func newStencil(prior Prior, theta []float64) stencil {
	p, derivatives := fillPrior(prior, theta, prior.Memory(), true)
	return append(stencil{p}, derivatives...)
}

func (s stencil) memory() int { return s[0].RawMatrix().Rows - 1 }

func (s stencil) upperRowCount() int { return linalg.Padded(s.memory()) }

func (s stencil) newColumnFilter(rowCount int, differentiate bool) columnFilter {
	if !differentiate {
		s = s[:1]
	}
	recent, results := newColumns(s.memory()+1, rowCount), newColumns(len(s), rowCount)
	return func(column []float64, firstRow int) [][]float64 {
		oldest := recent[len(recent)-1]
		copy(recent[1:], recent)
		recent[0] = oldest
		copy(oldest[firstRow:], column[firstRow:])
		for k, p := range s {
			result := results[k][firstRow:]
			clear(result)
			for j, earlier := range recent {
				for i, weight := range p.RawRowView(j) {
					if weight != 0 {
						cpu.AddScaled(result[i:], weight, earlier[firstRow:])
					}
				}
			}
		}
		return results
	}
}
