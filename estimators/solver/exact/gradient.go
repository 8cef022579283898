package exact

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
)

// differentiateLikelihood returns the gradient ½ tr(A⁻¹∂A) - ½ c'∂A c / s, and the
// average information as the Hessian.
func (s *Solver) differentiateLikelihood(ctx context.Context, indices []int, probeCount int) (solver.Derivatives, error) {
	if err := s.sketch.Inverse(ctx, s.factor, probeCount); err != nil {
		return solver.Derivatives{}, err
	}
	if s.isCoarse {
		s.sketch.Narrow(s.factor)
	}
	sums, err := s.contract(ctx, indices)
	if err != nil {
		return solver.Derivatives{}, err
	}
	norm := floats.Norm(s.whitened, 2)
	scale := norm * norm / float64(s.countSamples())
	gradient := make([]float64, len(sums.derivativeProducts))
	for k, product := range sums.derivativeProducts {
		gradient[k] = (sums.traces[k] - floats.Dot(s.weights, product)/scale) / 2
	}
	information := s.ComputeInformation(sums.derivativeProducts, 1/(2*scale))
	return solver.Derivatives{Gradient: gradient, Hessian: information, MeanDiagonal: sums.meanDiagonal}, nil
}

// ComputeInformation returns factor times the Gram matrix of the vectors L⁻¹v, projected orthogonally
// to L⁻¹(y - b) and L⁻¹1, since the scale and the intercept are profiled out. It overwrites the
// vectors, which are padded.
func (s *Solver) ComputeInformation(vectors [][]float64, factor float64) *mat.SymDense {
	s.factor.Forward(vectors...)
	direction := floats.ScaleTo(make([]float64, len(s.whitened)), 1/floats.Norm(s.whitened, 2), s.whitened)
	for _, vector := range vectors {
		solver.RemoveComponent(vector, direction)
		solver.RemoveComponent(vector, s.whitenedInterceptBasis)
	}
	return solver.ComputeGram(vectors, factor)
}

// contraction holds the reductions of ∂A that the gradient and the Hessian need, for each selected
// parameter and then for the ridge.
type contraction struct {
	// traces holds tr(W ∂A), where W is the matrix that Workspace.sketch approximates.
	traces []float64
	// derivativeProducts holds the padded vectors ∂A c.
	derivativeProducts [][]float64
	// meanDiagonal holds the mean diagonal of ∂K, and has no element for the ridge.
	meanDiagonal []float64
}

// contract passes once over the lower blocks of every ∂A, and stores none.
func (s *Solver) contract(ctx context.Context, indices []int) (contraction, error) {
	theta, psi := s.problem.Noise.Split(s.parameters)
	split, _ := slices.BinarySearch(indices, len(theta))
	terms := []kernel.Term{{Matrix: s.matrix, ParameterCount: len(theta), Requested: indices[:split]}}
	if s.covariance != nil {
		noise := kernel.Term{Matrix: s.covariance, ParameterCount: len(psi), IncludesValues: true, IsZero: s.covariance.IsZero}
		for _, i := range indices[split:] {
			noise.Requested = append(noise.Requested, i-len(theta))
		}
		terms = append(terms, noise)
	}
	contractor := kernel.Contractor{Size: s.countRows(), FillWeights: s.sketch.Tile, Vector: s.weights, IsCoarse: s.isCoarse}
	results, err := contractor.Contract(ctx, terms...)
	if err != nil {
		return contraction{}, err
	}
	if s.covariance == nil { // by the ridge, ∂A = I
		diagonal := make([]float64, len(s.weights))
		s.sketch.Diagonal(diagonal)
		results = append(results, []kernel.Contraction{{Trace: floats.Sum(diagonal), Product: slices.Clone(s.weights)}})
	}
	total := contraction{meanDiagonal: make([]float64, len(indices))}
	for k, c := range slices.Concat(results...) {
		if k < split {
			total.meanDiagonal[k] = c.MeanDiagonal
		} else if k < len(indices) { // by ψ, ∂A = ridge·∂Σ
			c.Trace *= s.ridge
			floats.Scale(s.ridge, c.Product)
		}
		total.traces, total.derivativeProducts = append(total.traces, c.Trace), append(total.derivativeProducts, c.Product)
	}
	return total, nil
}
