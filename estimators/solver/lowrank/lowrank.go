// Package lowrank approximates a network with white noise on M inducing rows, by
// Titsias's variational bound, in O(N M²) time and without any N × M matrix.
//
// With K_mm = L Lᵀ and V = L⁻¹K_mn, the kernel matrix is replaced by Q = VᵀV. The
// criterion is the NLL of A = Q + ridge·I, plus tr(K - Q) / (2·ridge), which makes it
// an upper bound on the exact NLL. All solves use the M × M matrix B = V Vᵀ + ridge·I.
package lowrank

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
	"montecarlo/internal/simd"
)

const blockSize = kernel.BlockSize

var cpu = simd.Active()

// Solver implements solver.Solver.
type Solver struct {
	kernel kernel.Kernel
	data   *regressors.Data
	// candidates are the inducing rows. Solve drops those that are linearly dependent at θ.
	candidates *kernel.Regressors

	// The last solution.
	posterior posterior
	// gram is V Vᵀ, and projection is V c.
	gram       *linalg.Symmetric
	projection []float64
	// traceTerm is tr(K - Q) / (2·ridge).
	traceTerm float64
}

// EstimateBytes returns the memory that a fit of sampleCount rows at a rank needs.
func EstimateBytes(sampleCount, rank int) int64 {
	const sampleBytes, matrixCount, lagCopyCount = 16 * 8, 12 + maxPartitionCount, 16
	m := int64(linalg.Padded(rank))
	return sampleBytes*int64(sampleCount) + 8*m*(matrixCount*m+int64(countPoolRows(sampleCount, rank))) +
		8*lagCopyCount*regressors.DefaultLagLimit*int64(countPoolRows(sampleCount, rank))
}

// New returns a solver on the inducing rows with the given increasing indices. The
// problem's noise must be white, and its criterion the likelihood.
func New(problem solver.Problem, inducingIndices []int) (*Solver, error) {
	d := problem.Data
	if len(inducingIndices) == 0 || !slices.IsSorted(inducingIndices) || inducingIndices[0] < 0 || slices.Max(inducingIndices) >= len(d.Y) {
		return nil, fmt.Errorf("the inducing rows must be increasing indices below %d", len(d.Y))
	}
	return &Solver{kernel: problem.Kernel, data: d, candidates: selectRows(d, inducingIndices)}, nil
}

// selectRows returns the regressors at indices. Their Fitted is a fixed subsample of d, so that
// a kernel.Sum has the same normalisation for all indices.
func selectRows(d *regressors.Data, indices []int) *kernel.Regressors {
	x := d.Select(indices).X
	x.Fitted = d.Subsample(batchSize).X
	return x
}

// SetParameters implements solver.Solver.
func (s *Solver) SetParameters(theta []float64) float64 {
	s.posterior = posterior{kernel: s.kernel, theta: theta}
	return s.computeMeanDiagonal(s.candidates.Fitted, nil)
}

func (s *Solver) computeMeanDiagonal(x *kernel.Regressors, gradient []float64) float64 {
	return kernel.MeanDiagonal(s.kernel.Sections(s.posterior.theta, x).At(x), len(x.Rows), gradient)
}

// products are the sums over some rows that a solution needs.
type products struct {
	// gram is V Vᵀ, outputs V y, ones V 1, and trace tr K.
	gram          *linalg.Symmetric
	outputs, ones []float64
	trace         float64
}

// Solve implements solver.Solver.
func (s *Solver) Solve(ctx context.Context, ridge float64) (solver.Solution, error) {
	p := &s.posterior
	if err := p.factorInducing(ctx, s.candidates); err != nil {
		return solver.Solution{}, err
	}
	sums, err := s.accumulateProducts(ctx)
	if err != nil {
		return solver.Solution{}, err
	}
	n, m, y := float64(len(s.data.Y)), len(p.inducing.Rows), s.data.Y
	p.ridge, p.bFactor, s.gram = ridge, linalg.NewCholesky(m), sums.gram
	err = p.bFactor.Factor(ctx, func(_, row, col int, tile []float64) {
		copy(tile, sums.gram.Tile(row, col))
		for i := 0; row == col && i < len(tile); i += blockSize + 1 {
			tile[i] += ridge
		}
	})
	if err != nil {
		return solver.Solution{}, err
	}
	// u'A⁻¹v = (u'v - (V u)'B⁻¹(V v)) / ridge.
	p.bFactor.Forward(sums.outputs, sums.ones)
	quadratic := (floats.Dot(y, y) - floats.Dot(sums.outputs, sums.outputs)) / ridge
	if p.intercept, p.whitenedOnes = 0, nil; s.data.HasIntercept {
		p.whitenedOnes, p.interceptPrecision = sums.ones, (n-floats.Dot(sums.ones, sums.ones))/ridge
		p.intercept = (floats.Sum(y) - floats.Dot(sums.ones, sums.outputs)) / ridge / p.interceptPrecision
		quadratic -= p.intercept * p.intercept * p.interceptPrecision
	}
	p.scale, s.projection = quadratic/n, sums.outputs
	floats.AddScaled(s.projection, -p.intercept, sums.ones)
	p.bFactor.Backward(s.projection)
	p.weights = slices.Clone(s.projection)
	p.inducingFactor.Backward(p.weights)
	for i := range m {
		sums.trace -= sums.gram.At(i, i)
	}
	s.traceTerm = max(sums.trace, 0) / (2 * ridge)
	bound := solver.ProfiledNLL(len(y), p.scale, (n-float64(m))*math.Log(ridge)+p.bFactor.LogDet()) + s.traceTerm
	return solver.Solution{Criterion: bound, NLL: bound, Scale: p.scale, Intercept: p.intercept, Posterior: *p}, nil
}

func (s *Solver) accumulateProducts(ctx context.Context) (*products, error) {
	m := len(s.posterior.inducing.Rows)
	partitions, err := reduceBatches(ctx, s, func() *products {
		return &products{gram: linalg.NewSymmetric(m), outputs: make([]float64, linalg.Padded(m)), ones: make([]float64, linalg.Padded(m))}
	}, func(sums *products, b batch) {
		sums.trace += float64(len(b.y)) * kernel.MeanDiagonal(b.sections.At(b.x), len(b.y), nil)
		var transposed linalg.Panels
		ones := make([]float64, chunkSize)
		floats.AddConst(1, ones)
		for first, v := range s.posterior.whitenChunks(b.sections, len(b.y)) {
			transposed.Transpose(v)
			sums.gram.RankUpdate(&transposed)
			transposed.MulVec(sums.outputs, 1, b.y[first:])
			transposed.MulVec(sums.ones, 1, ones)
		}
	})
	if err != nil {
		return nil, err
	}
	total := partitions[0]
	for _, sums := range partitions[1:] {
		total.gram.Add(sums.gram)
		floats.Add(total.outputs, sums.outputs)
		floats.Add(total.ones, sums.ones)
		total.trace += sums.trace
	}
	return total, nil
}
