package block

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/linalg"
	"montecarlo/internal/simd"
)

// posterior is the Gaussian posterior of a linearised cascade's parameters.
type posterior struct {
	equations  *normalEquations
	components []*component
	// priors and whitenings have an element per component.
	priors     []prior
	whitenings []whitening
	// priorPrecision is Λ, and negativeGradient is that of the regularized error.
	priorPrecision   bandMatrix
	negativeGradient []float64
	// factor is the Cholesky factor of JᵀJ/σ² + Λ, and step is the posterior mean minus the
	// current parameters.
	factor *linalg.Cholesky
	step   []float64
	// nll is the Laplace approximation of the negative log marginal likelihood at
	// the current parameters. The intercept has a flat prior.
	nll float64
}

func listPriors(components []*component) []prior {
	priors := make([]prior, len(components))
	for i, c := range components {
		priors[i] = c.prior
	}
	return priors
}

// newPosterior combines the normal equations with a prior for each component.
func newPosterior(ctx context.Context, e *normalEquations, components []*component, priors []prior) (*posterior, error) {
	n := e.parameterCount
	p := &posterior{equations: e, components: components, priors: priors, negativeGradient: make([]float64, linalg.Padded(n))}
	p.nll = e.logNormalizer + e.computeMisfit()
	for i, c := range components {
		w := priors[i].newWhitening(len(c.values), c.grid)
		p.whitenings, p.priorPrecision = append(p.whitenings, w), append(p.priorPrecision, w.matrix.computeGram()...)
		whitened := w.matrix.multiply(c.values)
		p.nll += floats.Dot(whitened, whitened)/2 - w.matrix.logDet()
		if c.grid == nil {
			p.nll += priors[i].computeDeadTimePenalty()
		}
		w.matrix.addTransposedProduct(p.negativeGradient[c.offset:], whitened)
	}
	for i := range n {
		p.negativeGradient[i] = e.precision*e.gram.At(n, i) - p.negativeGradient[i]
	}
	var err error
	if p.factor, p.step, err = p.solve(ctx, 0); err != nil {
		return nil, err
	}
	p.nll += p.factor.LogDet() / 2
	return p, nil
}

// solve returns the Levenberg-Marquardt step, for which the diagonal of JᵀJ is
// multiplied by 1 + damping, and the factor of its matrix.
func (p *posterior) solve(ctx context.Context, damping float64) (*linalg.Cholesky, []float64, error) {
	e := p.equations
	factor := linalg.NewCholesky(e.parameterCount)
	err := factor.Factor(ctx, func(_, row, col int, tile []float64) {
		simd.Active().Scale(tile[:simd.Tile], e.precision, e.gram.Tile(row, col))
		if row-col > panelHeight {
			return
		}
		for i := range panelHeight {
			if row == col {
				tile[i*panelHeight+i] *= 1 + damping
			}
			for j := 0; j < bandwidth && row+i < len(p.priorPrecision); j++ {
				if k := row + i - j - col; 0 <= k && k < panelHeight {
					tile[k*panelHeight+i] += p.priorPrecision[row+i][j]
				}
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	step := slices.Clone(p.negativeGradient)
	factor.Forward(step)
	factor.Backward(step)
	return factor, step, nil
}

// computeLinearisedNLL returns the negative log marginal likelihood of the linearised model.
func (p *posterior) computeLinearisedNLL() float64 {
	return p.nll - floats.Dot(p.negativeGradient, p.step)/2
}

// computePenalty returns half the squared prior norm of a cascade with the same components.
func (p *posterior) computePenalty(m cascade) float64 {
	sum := 0.0
	for i, c := range m.listComponents() {
		whitened := p.whitenings[i].matrix.multiply(c.values)
		sum += floats.Dot(whitened, whitened)
	}
	return sum / 2
}

// computeCovarianceRoot returns Z, for which Z Zᵀ is the posterior covariance.
func (p *posterior) computeCovarianceRoot() *linalg.Panels {
	n := p.equations.parameterCount
	root := linalg.NewPanels(n, linalg.Padded(n))
	for i := range n {
		root.Set(i, i, 1)
	}
	for row := 0; row < n; row += panelHeight {
		p.factor.ForwardPanel(root.Panel(row, 0))
	}
	return root
}

// computeCovarianceBand returns the diagonal and the first subdiagonals of the posterior covariance.
func (p *posterior) computeCovarianceBand() bandMatrix {
	n, root := p.equations.parameterCount, p.computeCovarianceRoot()
	band, tile := make(bandMatrix, linalg.Padded(n)), make([]float64, simd.Tile)
	for row := 0; row < n; row += panelHeight {
		for col := max(row-panelHeight, 0); col <= row; col += panelHeight {
			// Z is upper triangular, so the product starts at column row.
			simd.Active().Product(tile, root.Panel(row, row), root.Panel(col, row), len(band)-row)
			for i := range panelHeight {
				for j := range bandwidth {
					if k := row + i - j - col; 0 <= k && k < panelHeight {
						band[row+i][j] = tile[k*panelHeight+i]
					}
				}
			}
		}
	}
	return band[:n]
}

// computeVariance returns the posterior variance of Σ_i weights[i] × parameter (offset + i).
func (p *posterior) computeVariance(offset int, weights []float64) float64 {
	vector := make([]float64, len(p.step))
	copy(vector[offset:], weights)
	p.factor.Forward(vector)
	return floats.Dot(vector, vector)
}

// computeProfileNLL returns nll with the intercept at its optimum instead of
// integrated out, which is how kernel models treat it.
func (p *posterior) computeProfileNLL() float64 {
	return p.nll + math.Log(p.computeVariance(p.equations.parameterCount-1, []float64{1}))/2
}
