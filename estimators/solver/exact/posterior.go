package exact

import (
	"cmp"
	"context"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
	"montecarlo/internal/parallel"
)

// Posterior implements solver.Posterior. Its mean is b + Σ_i c_i K(x_i, ·).
type Posterior struct {
	problem                 Problem
	parameters, weights     []float64
	ridge, intercept, scale float64
	isCoarse                bool
}

// Weights returns c, padded with zeros.
func (p Posterior) Weights() []float64 { return p.weights }

func (p Posterior) buildSections(centres *kernel.Regressors) kernel.Sections {
	theta, _ := p.problem.Noise.Split(p.parameters)
	return p.problem.Kernel.Sections(theta, centres)
}

// NewPredictor implements solver.Posterior.
func (p Posterior) NewPredictor() solver.Predictor {
	return solver.NewExpansionPredictor(p.buildSections(p.problem.Data.X), p.weights, p.intercept, p.isCoarse)
}

// refactorize recomputes the Cholesky factor, which a Posterior does not store, to save memory.
func (p Posterior) refactorize(ctx context.Context) (*Solver, error) {
	problem := p.problem
	problem.Criterion = solver.Likelihood
	collectGarbage(len(problem.Data.Y))
	s, err := New(problem, new(Workspace))
	if err != nil {
		return nil, err
	}
	s.SetParameters(p.parameters)
	_, err = s.Solve(ctx, p.ridge)
	s.sections, s.matrix = nil, nil // release them: a filtered kernel's matrix is as large as the factor
	return s, err
}

// Variances returns s (K(x,x) - k'A⁻¹k + (1 - 1'A⁻¹k)² / 1'A⁻¹1), where the last
// term is the intercept's.
func (p Posterior) Variances(ctx context.Context, points *kernel.Regressors) ([]float64, error) {
	s, err := p.refactorize(ctx)
	if err != nil {
		return nil, err
	}
	centres := p.problem.Data.X
	sections, variances := p.buildSections(centres), make([]float64, len(points.Rows))
	return variances, solver.ForEachBatch(points, func(batch *kernel.Regressors, first int) error {
		collectGarbage(len(centres.Rows))
		batch.Fitted = cmp.Or(centres.Fitted, centres)
		cross, prior, count := sections.At(batch), p.buildSections(batch).At(batch), len(batch.Rows)
		return parallel.For(ctx, linalg.PanelCount(count), func(_, panel int) {
			b, col := kernel.NewBlock(0, nil), panel*blockSize
			reductions := s.computeVarianceReductions(s.whitenColumns(cross, b, col, count), regressors.InterceptRegressor(points))
			prior.Fill(b.Move(col, col, count))
			for j := range b.Cols() {
				// Rounding can take a tiny variance below zero.
				variances[first+col+j] = p.scale * max(b.Values[j*blockSize+j]-reductions[j], 0)
			}
		})
	})
}
