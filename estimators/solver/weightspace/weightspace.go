// Package weightspace solves linear models, regularized or not, from the Gram
// matrix of their regressors, as in equation (18) of the paper.
//
// The data enter only through the inner products of the columns of [Φ 1 y]. So
// its N rows can be replaced by the r rows of its Gram factor, where r is about
// the number of lags. Scaled by √(r/N), these have the same mean squares, so the
// exact solver finds the same solution on them. No prior is inverted, so it
// may be singular.
package weightspace

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/internal/linalg"
)

// Workspace holds the compression of some data. Solvers on the same data and noise
// process may share one, and use it in turn. The zero value is ready to use.
type Workspace struct {
	compression *compression
	buffers     exact.Workspace

	// inner solves the compressed problem. The other fields describe its last solution.
	inner      *exact.Solver
	problem    exact.Problem
	parameters []float64
	filter     noise.Filter
	ridge      float64
	solution   solver.Solution
}

// Solver implements solver.Solver.
type Solver struct {
	*Workspace
	kernel kernel.Kernel
}

// SupportsKernel reports whether a kernel and a criterion have a weight-space form.
// The leave-one-out criterion needs the uncompressed rows.
func SupportsKernel(k kernel.Kernel, criterion solver.Criterion) bool {
	return kernel.ClassifyLinearity(k) == kernel.DiscreteTime && criterion == solver.Likelihood
}

// IsApplicable reports whether a problem has a weight-space form with fewer rows.
func IsApplicable(problem solver.Problem) bool {
	order, d := problem.Noise.Process.Order(), problem.Data
	return SupportsKernel(problem.Kernel, problem.Criterion) && order != kernel.Infinite &&
		countCompressedRows(d, order) < len(d.Y)
}

// EstimateBytes returns the memory that a fit of sampleCount rows needs, if they
// compress to rowCount rows.
func EstimateBytes(sampleCount, rowCount int) int64 {
	const sampleBytes, matrixCount = 16 * 8, 12
	return sampleBytes*int64(sampleCount) + 8*matrixCount*int64(rowCount)*int64(rowCount) + exact.EstimateBytes(rowCount, solver.Likelihood)
}

// New returns a solver for a problem to which weight space is applicable.
func New(ctx context.Context, problem solver.Problem, workspace *Workspace) (*Solver, error) {
	if workspace.compression == nil {
		c, err := compress(ctx, problem.Data, problem.Noise.Process)
		if err != nil {
			return nil, err
		}
		// This allocates the buffers, after which exact.New cannot fail.
		if _, err := exact.New(c.unfiltered, &workspace.buffers); err != nil {
			return nil, err
		}
		workspace.compression = c
	}
	return &Solver{workspace, problem.Kernel}, nil
}

// SetParameters implements solver.Solver.
func (s *Solver) SetParameters(values []float64) float64 {
	c := s.compression
	theta, psi := c.unfiltered.Noise.Split(values)
	s.parameters, s.filter = values, noise.NewFilter(c.unfiltered.Noise.Process, psi)
	s.problem = c.whiten(s.filter)
	s.problem.Kernel = s.kernel
	s.inner, _ = exact.New(s.problem, &s.buffers)
	meanDiagonal := s.inner.SetParameters(values)
	if c.order > 0 {
		return s.computeUnfilteredMeanDiagonal(theta, nil)
	}
	return meanDiagonal
}

// computeUnfilteredMeanDiagonal is kernel.MeanDiagonal for the K of the original rows.
func (s *Solver) computeUnfilteredMeanDiagonal(theta, gradient []float64) float64 {
	x := s.compression.unfiltered.Data.X
	return kernel.MeanDiagonal(s.kernel.Sections(theta, x).At(x), len(x.Rows), gradient)
}

// Solve implements solver.Solver. It corrects log det A: r eigenvalues were scaled
// by r/N, and the other N - r are the ridge times the innovation variance.
func (s *Solver) Solve(ctx context.Context, ridge float64) (result solver.Solution, err error) {
	fraction := s.compression.rowFraction
	if s.solution, err = s.inner.Solve(ctx, ridge*fraction); err != nil {
		return result, err
	}
	s.ridge, result = ridge, s.solution
	result.NLL += (float64(s.problem.OmittedRows)*math.Log(ridge*s.filter.InnovationVariance) - float64(len(s.problem.Data.Y))*math.Log(fraction)) / 2
	result.Criterion, result.Posterior = result.NLL, posterior{result.Posterior, s.problem.Data.X.Channels, result.Intercept}
	return result, nil
}

// Differentiate implements solver.Solver. A filter's derivatives need the exact inverse.
func (s *Solver) Differentiate(ctx context.Context, indices []int, probeCount int) (solver.Derivatives, error) {
	if s.compression.order > 0 {
		probeCount = len(s.problem.Data.Y)
	}
	result, err := s.inner.Differentiate(ctx, indices, probeCount)
	if err != nil {
		return result, err
	}
	last, fraction := len(indices), s.compression.rowFraction
	result.Gradient[last] = result.Gradient[last]*fraction + float64(s.problem.OmittedRows)/(2*s.ridge)
	for i := range result.Gradient {
		result.Hessian.SetSym(i, last, result.Hessian.At(i, last)*fraction)
	}
	result.Hessian.SetSym(last, last, result.Hessian.At(last, last)*fraction)
	if s.compression.order > 0 {
		s.addFilterDerivatives(result, indices)
	}
	return result, nil
}

// addFilterDerivatives adds the effect of ψ through the filtered rows X and y. If
// they change by Ẋ and ẏ, the residuals change by ė = ẏ - ḃ - K(Ẋ,X) c, and the NLL
// by tr(A⁻¹K(Ẋ,X)) + c'ė / s. The Hessian gains the Gauss-Newton term of ė.
func (s *Solver) addFilterDerivatives(result solver.Derivatives, indices []int) {
	model, n := s.problem.Noise, len(s.problem.Data.Y)
	theta, psi := model.Split(s.parameters)
	meanDiagonal := make([]float64, len(theta))
	s.computeUnfilteredMeanDiagonal(theta, meanDiagonal)
	for k, i := range indices {
		if i < len(theta) {
			result.MeanDiagonal[k] = meanDiagonal[i]
		}
	}
	filterDerivatives := model.Differentiate(psi, func(psi []float64) []float64 {
		filter := noise.NewFilter(model.Process, psi)
		return append(filter.Coefficients, math.Log(filter.InnovationVariance))
	})
	sections := s.kernel.Sections(theta, s.problem.Data.X)
	inverse := mat.DenseCopyOf(s.inner.ExtractInverse(exact.Fold{End: n})).RawMatrix().Data
	weights := s.solution.Posterior.(exact.Posterior).Weights()[:n]
	first, _ := slices.BinarySearch(indices, len(theta)) // indices includes all of ψ, which is never fixed
	var residualDerivatives [][]float64
	for k, derivative := range filterDerivatives {
		coefficients, logVariance := derivative[:len(derivative)-1], derivative[len(derivative)-1]
		rowDerivatives := s.compression.buildProblem(coefficients, false)
		cross := kernel.Dense(sections.At(rowDerivatives.Data.X), n, n)
		residuals := make([]float64, linalg.Padded(n))
		floats.AddScaledTo(residuals[:n], rowDerivatives.Data.Y, -s.solution.Intercept, rowDerivatives.InterceptColumn)
		for i, weight := range weights {
			floats.AddScaled(residuals[:n], -weight, cross.RawRowView(i))
		}
		result.Gradient[first+k] += floats.Dot(inverse, cross.RawMatrix().Data) + floats.Dot(weights, residuals[:n])/s.solution.Scale +
			float64(s.problem.OmittedRows)*logVariance/2
		residualDerivatives = append(residualDerivatives, residuals)
	}
	block := result.Hessian.SliceSym(first, first+len(filterDerivatives)).(*mat.SymDense)
	block.AddSym(block, s.inner.ComputeInformation(residualDerivatives, 1/s.solution.Scale))
}

// posterior predicts by the weights θ = Σ_i c_i P x_i, equation (21).
type posterior struct {
	solver.Posterior
	channels  []kernel.Channel
	intercept float64
}

// NewPredictor implements solver.Posterior.
func (p posterior) NewPredictor() solver.Predictor {
	var weights []float64
	return func(ctx context.Context, points *kernel.Regressors) (_ []float64, err error) {
		if weights == nil {
			if weights, err = p.computeLagWeights(ctx); err != nil {
				return nil, err
			}
		}
		return convolve(weights, p.intercept, points), ctx.Err()
	}
}

func (p posterior) computeLagWeights(ctx context.Context) (weights []float64, err error) {
	predict := p.Posterior.NewPredictor()
	for c, channel := range p.channels {
		response, err := predict(ctx, regressors.NewImpulse(p.channels, c, channel.Lags))
		if err != nil {
			return nil, err
		}
		weights = append(weights, response...)
	}
	return weights, nil
}

// convolve returns Φθ + b at the points.
func convolve(weights []float64, intercept float64, points *kernel.Regressors) []float64 {
	outputs := regressors.NewDesignMatrix(points).MulVec(weights)
	floats.AddConst(intercept*regressors.InterceptRegressor(points), outputs)
	return outputs
}
