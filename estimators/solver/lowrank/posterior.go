package lowrank

import (
	"context"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
	"montecarlo/internal/parallel"
)

// posterior implements solver.Posterior. Its mean is b + Σ_i β_i K(z_i, ·), over the inducing rows z_i.
type posterior struct {
	kernel   kernel.Kernel
	theta    []float64
	inducing *kernel.Regressors
	// The factors of K_mm and of B.
	inducingFactor, bFactor *linalg.Cholesky
	// weights is β. whitenedOnes is L_B⁻¹ V 1, with B = L_B L_Bᵀ, or nil without an intercept.
	weights, whitenedOnes []float64
	// interceptPrecision is 1'A⁻¹1.
	ridge, scale, intercept, interceptPrecision float64
}

// factorInducing factors K_mm, without the candidates that θ makes redundant.
func (p *posterior) factorInducing(ctx context.Context, candidates *kernel.Regressors) error {
	pivots, _, err := findPivots(ctx, p.kernel, p.theta, candidates, len(candidates.Rows), math.Inf(-1))
	if err != nil {
		return err
	}
	for i, pivot := range pivots {
		pivots[i] = candidates.Rows[pivot]
	}
	p.inducing, p.inducingFactor = regressors.WithRows(candidates, pivots), linalg.NewCholesky(len(pivots))
	matrix, blocks := p.kernel.Sections(p.theta, p.inducing).At(p.inducing), make([]kernel.Block, parallel.CoreCount(ctx))
	return p.inducingFactor.Factor(ctx, func(worker, row, col int, tile []float64) {
		b := &blocks[worker]
		b.Row, b.Col, b.Values = row, col, tile[:min(blockSize, len(pivots)-col)*blockSize]
		matrix.Fill(b)
	})
}

// whitenChunks splits the rowCount centres of sections into chunks. It yields the first index of each,
// and its rows of Vᵀ = K_nm L⁻ᵀ, which the next iteration overwrites.
func (p posterior) whitenChunks(sections kernel.Sections, rowCount int) iter.Seq2[int, *linalg.Panels] {
	return func(yield func(int, *linalg.Panels) bool) {
		m, matrix, b := len(p.inducing.Rows), sections.At(p.inducing), kernel.NewBlock(0, nil)
		panel := make([]float64, linalg.Padded(m)*blockSize)
		var v linalg.Panels
		for first := 0; first < rowCount; first += chunkSize {
			count := min(chunkSize, rowCount-first)
			v.Resize(count, m)
			for row := 0; row < count; row += blockSize {
				for col := 0; col < m; col += blockSize {
					matrix.Fill(b.Move(first+row, col, m))
					copy(panel[col*blockSize:], b.Values)
				}
				clearPaddingRows(panel, count-row)
				p.inducingFactor.ForwardPanel(panel)
				copy(v.Panel(row, 0), panel)
			}
			if !yield(first, &v) {
				return
			}
		}
	}
}

// clearPaddingRows zeroes the rows of a panel from rowCount on.
func clearPaddingRows(panel []float64, rowCount int) {
	for i := 0; rowCount < blockSize && i < len(panel); i += blockSize {
		clear(panel[i+rowCount : i+blockSize])
	}
}

// NewPredictor implements solver.Posterior.
func (p posterior) NewPredictor() solver.Predictor {
	return solver.NewExpansionPredictor(p.kernel.Sections(p.theta, p.inducing), p.weights, p.intercept, false)
}

// computeCovarianceFactors yields, for each point, v = L⁻¹k and the vector w with which the posterior
// covariance of two points is s (K - v'v + w'w). w is √ridge·L_B⁻¹v, followed by the intercept's term.
func (p posterior) computeCovarianceFactors(sections kernel.Sections, points *kernel.Regressors, yield func(v, w []float64)) {
	m := len(p.inducing.Rows)
	size := linalg.Padded(m)
	panel := make([]float64, size*blockSize)
	for _, chunk := range p.whitenChunks(sections, len(points.Rows)) {
		count, _ := chunk.Dims()
		for row := 0; row < count; row += blockSize {
			copy(panel, chunk.Panel(row, 0))
			p.bFactor.ForwardPanel(panel)
			for i := range min(blockSize, count-row) {
				v, w := make([]float64, m), make([]float64, m+1)
				for j := range m {
					v[j], w[j] = chunk.Column(row, j)[i], panel[j*blockSize+i]
				}
				if p.whitenedOnes != nil {
					w[m] = (regressors.InterceptRegressor(points) - floats.Dot(w[:m], p.whitenedOnes[:m])) / math.Sqrt(p.interceptPrecision)
				}
				floats.Scale(math.Sqrt(p.ridge), w[:m])
				yield(v, w)
			}
		}
	}
}

// Variances implements solver.Posterior.
func (p posterior) Variances(ctx context.Context, points *kernel.Regressors) ([]float64, error) {
	variances := make([]float64, len(points.Rows))
	return variances, parallel.For(ctx, (len(variances)+batchSize-1)/batchSize, func(_, index int) {
		i := index * batchSize
		x := regressors.WithRows(points, points.Rows[i:min(i+batchSize, len(variances))])
		x.Fitted = p.inducing.Fitted
		sections := p.kernel.Sections(p.theta, x)
		copy(variances[i:], computeDiagonal(sections.At(x), len(x.Rows)))
		p.computeCovarianceFactors(sections, x, func(v, w []float64) {
			// Rounding can take a tiny residual variance below zero.
			variances[i] = p.scale * (max(variances[i]-floats.Dot(v, v), 0) + floats.Dot(w, w))
			i++
		})
	})
}

// Moments implements solver.Posterior.
func (p posterior) Moments(ctx context.Context, component kernel.Kernel, points *kernel.Regressors) ([]float64, *mat.SymDense, error) {
	mean, err := solver.NewExpansionPredictor(component.Sections(p.theta, p.inducing), p.weights, 0, false)(ctx, points)
	if err != nil {
		return nil, nil, err
	}
	points.Fitted = p.inducing.Fitted
	var vs, ws [][]float64
	p.computeCovarianceFactors(component.Sections(p.theta, points), points, func(v, w []float64) { vs, ws = append(vs, v), append(ws, w) })
	covariance := linalg.Gram(vs)
	covariance.ScaleSym(-1, covariance)
	covariance.AddSym(covariance, linalg.Gram(ws))
	covariance.AddSym(covariance, mat.NewSymDense(len(mean), kernel.Gram(component, p.theta, points).RawMatrix().Data))
	covariance.ScaleSym(p.scale, covariance)
	return mean, covariance, nil
}
