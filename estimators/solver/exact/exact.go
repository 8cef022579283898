// Package exact computes the likelihood, its gradient, the posterior and cross-validation fits of a
// network in kernel space, equation (6) of the paper, from the Cholesky factor L of the N × N matrix
// A = K + ridge·Σ.
package exact

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
	"montecarlo/internal/parallel"
	"montecarlo/internal/simd"
)

const blockSize = kernel.BlockSize

var cpu = simd.Active()

// Problem is a solver.Problem whose rows may be a compression of a longer record.
type Problem struct {
	solver.Problem
	// OmittedRows is the number of rows that the compression removed.
	OmittedRows int
	// InterceptColumn is the intercept's regressor, or nil for all ones.
	InterceptColumn []float64
}

// Workspace holds the large buffers and the last solution. Solvers on the same
// number of rows may share one, and use it in turn. The zero value is ready to use.
type Workspace struct {
	factor *linalg.Cholesky
	sketch linalg.Sketch
	blocks []*kernel.Block // one for each worker

	// owner is the solver whose problem the other fields describe.
	owner      *Solver
	sections   kernel.Sections
	parameters []float64
	ridge      float64
	// meanDiagonal is that of K.
	meanDiagonal float64
	// isCoarse reports that A is so well conditioned that its blocks may be coarse, and its sketch in float32.
	isCoarse bool
	matrix   kernel.Matrix
	// covariance is Σ, or nil for the identity.
	covariance *noise.Covariance
	// whitened is L⁻¹(y - b), and weights is c = A⁻¹(y - b). Both are padded with zeros.
	whitened, weights []float64
	// whitenedInterceptBasis is L⁻¹1 scaled to length 1, or nil without an intercept.
	whitenedInterceptBasis []float64
	// interceptPrecision is 1'A⁻¹1.
	interceptPrecision float64
	leaveOneOut        leaveOneOutResiduals
	// sensitivity is the estimated rounding error of the last SolveWithin, in nats, if the diagonal of
	// the float32 Schur complement equalled the ridge. It is 0 if unknown.
	sensitivity float64
}

// Solver implements solver.Solver.
type Solver struct {
	*Workspace
	problem Problem
}

// New returns a solver, or a *memory.ShortageError.
func New(problem Problem, workspace *Workspace) (*Solver, error) {
	if n := len(problem.Data.Y); workspace.factor == nil {
		if err := solver.CheckAvailableMemory(n, EstimateBytes(n, problem.Criterion)); err != nil {
			return nil, err
		}
		workspace.factor = linalg.NewCholesky(n)
	}
	return &Solver{workspace, problem}, nil
}

// SetParameters implements solver.Solver.
func (s *Solver) SetParameters(values []float64) float64 {
	theta, psi := s.problem.Noise.Split(values)
	x := s.problem.Data.X
	if s.owner != s {
		s.owner, s.sections = s, nil
	}
	if s.sections = kernel.UpdateSections(s.sections, theta); s.sections == nil {
		kernel.Release(s.matrix)
	}
	s.parameters, s.matrix, s.covariance = values, nil, nil
	if collectGarbage(len(x.Rows)); s.sections == nil {
		s.sections = s.problem.Kernel.Sections(theta, x)
	}
	s.matrix = s.sections.At(x)
	if !s.problem.Noise.IsIdentity() {
		s.covariance = s.problem.Noise.Covariance(psi)
	}
	s.meanDiagonal = kernel.MeanDiagonal(s.matrix, len(x.Rows), nil)
	return s.meanDiagonal
}

// Solve implements solver.Solver.
func (s *Solver) Solve(ctx context.Context, ridge float64) (solver.Solution, error) {
	if err := s.factor.Factor(ctx, s.newSource(ctx, ridge, false)); err != nil {
		return solver.Solution{}, err
	}
	result := s.solveFactored()
	var err error
	if s.problem.Criterion == solver.LeaveOneOut {
		result.Criterion, err = s.evaluateLeaveOneOut(ctx)
	}
	return result, err
}

// newSource stores its arguments, and returns the function that fills the tiles of A.
func (s *Solver) newSource(ctx context.Context, ridge float64, isCoarse bool) linalg.Source {
	s.ridge, s.isCoarse = ridge, isCoarse
	for len(s.blocks) < parallel.CoreCount(ctx) {
		s.blocks = append(s.blocks, new(kernel.Block))
	}
	return func(worker, row, col int, tile []float64) { s.fillTile(s.blocks[worker], row, col, tile) }
}

// solveFactored computes the weights and the marginal likelihood from the factor.
func (s *Solver) solveFactored() solver.Solution {
	result := solver.Solution{Intercept: s.whitenOutputs(), IsApproximate: s.factor.IsMixed() || s.isCoarse}
	s.weights = slices.Clone(s.whitened)
	s.factor.Backward(s.weights)
	result.Scale = floats.Dot(s.whitened, s.whitened) / float64(s.countSamples())
	result.NLL = solver.ProfiledNLL(s.countSamples(), result.Scale, s.factor.LogDet())
	result.Criterion = result.NLL
	result.Posterior = Posterior{s.problem, s.parameters, s.weights, s.ridge, result.Intercept, result.Scale, s.isCoarse}
	return result
}

// Differentiate implements solver.Solver.
func (s *Solver) Differentiate(ctx context.Context, indices []int, probeCount int) (solver.Derivatives, error) {
	if s.problem.Criterion == solver.LeaveOneOut {
		return s.differentiateLeaveOneOut(ctx, indices)
	}
	return s.differentiateLikelihood(ctx, indices, probeCount)
}

func (s *Solver) countRows() int { return len(s.problem.Data.Y) }

// countSamples returns N, the number of rows before any compression.
func (s *Solver) countSamples() int { return s.countRows() + s.problem.OmittedRows }

// fillTile writes one tile of A.
func (s *Solver) fillTile(b *kernel.Block, row, col int, tile []float64) {
	b.Row, b.Col, b.Values, b.IsCoarse = row, col, tile[:min(blockSize, s.countRows()-col)*blockSize], s.isCoarse
	s.matrix.Fill(b)
	if s.covariance == nil {
		for i := 0; row == col && i < len(b.Values); i += blockSize + 1 {
			tile[i] += s.ridge
		}
	} else if !s.covariance.IsZero(row, col) {
		disturbance := b.Inner(b.Scratch(0), nil)
		s.covariance.Fill(disturbance)
		cpu.AddScaled(b.Values, s.ridge, disturbance.Values)
	}
}

// whitenOutputs applies L⁻¹ to the outputs, and returns their intercept 1'A⁻¹y / 1'A⁻¹1.
func (s *Solver) whitenOutputs() float64 {
	n := s.countRows()
	s.whitened, s.whitenedInterceptBasis = make([]float64, linalg.Padded(n)), nil
	copy(s.whitened, s.problem.Data.Y)
	if !s.problem.Data.HasIntercept {
		s.factor.Forward(s.whitened)
		return 0
	}
	basis := make([]float64, linalg.Padded(n))
	floats.AddConst(1, basis[:n])
	copy(basis, s.problem.InterceptColumn)
	s.factor.Forward(s.whitened, basis)
	s.whitenedInterceptBasis, s.interceptPrecision = basis, floats.Dot(basis, basis)
	floats.Scale(1/math.Sqrt(s.interceptPrecision), basis)
	return solver.RemoveComponent(s.whitened, basis) / math.Sqrt(s.interceptPrecision)
}

// computeInterceptWeights returns d = A⁻¹1 / √(1'A⁻¹1), or nil without an intercept.
func (s *Solver) computeInterceptWeights() []float64 {
	if s.whitenedInterceptBasis == nil {
		return nil
	}
	d := slices.Clone(s.whitenedInterceptBasis)
	s.factor.Backward(d)
	return d
}

// whitenColumns returns L⁻¹k for the 24 points from col on, as the rows of a panel.
func (s *Solver) whitenColumns(cross kernel.Matrix, b *kernel.Block, col, pointCount int) []float64 {
	n := s.countRows()
	panel := make([]float64, len(s.weights)*blockSize)
	for row := 0; row < n; row += blockSize {
		cross.Fill(b.Move(row, col, pointCount))
		for j := range b.Cols() {
			for i := range min(blockSize, n-row) {
				panel[(row+i)*blockSize+j] = b.Values[j*blockSize+i]
			}
		}
	}
	s.factor.ForwardPanel(panel)
	return panel
}

// computeVarianceReductions returns the prior minus the posterior variance, over s,
// for each point of a whitened panel.
func (s *Solver) computeVarianceReductions(panel []float64, interceptRegressor float64) []float64 {
	reductions := make([]float64, blockSize)
	for i := range s.countRows() {
		cpu.AddMul(reductions, 1, panel[i*blockSize:], panel[i*blockSize:])
	}
	if s.whitenedInterceptBasis != nil {
		interceptTerm := make([]float64, blockSize)
		floats.AddConst(interceptRegressor/math.Sqrt(s.interceptPrecision), interceptTerm)
		cpu.MulVec(interceptTerm, -1, panel, s.whitenedInterceptBasis)
		cpu.AddMul(reductions, -1, interceptTerm, interceptTerm)
	}
	return reductions
}
