package exact

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
)

// Fold is the rows [First, End) of a problem.
type Fold struct{ First, End int }

// HoldOutModel is the network fitted without the rows of a fold.
type HoldOutModel struct {
	Fold
	// Weights has an element for every row, and is padded.
	Weights   []float64
	Intercept float64
}

// HoldOut refits the last solution without each fold in turn, and needs no new factor. With B as in
// leaveOneOutResiduals, the fit without the rows F has the prediction errors e = B_FF⁻¹ c_F on them.
// It equals the fit to all rows with e subtracted from y_F.
func (s *Solver) HoldOut(ctx context.Context, folds []Fold) ([]HoldOutModel, error) {
	if err := s.sketch.Inverse(ctx, s.factor, s.countRows()); err != nil {
		return nil, err
	}
	interceptWeights, models := s.computeInterceptWeights(), make([]HoldOutModel, len(folds))
	for k, fold := range folds {
		block, size := s.ExtractInverse(fold), fold.End-fold.First
		if interceptWeights != nil {
			block.SymRankOne(block, -1, mat.NewVecDense(size, interceptWeights[fold.First:fold.End]))
		}
		var factor mat.Cholesky
		var residuals mat.VecDense
		if !factor.Factorize(block) || factor.SolveVecTo(&residuals, mat.NewVecDense(size, s.weights[fold.First:fold.End])) != nil {
			return nil, linalg.ErrNotPositive
		}
		model := HoldOutModel{Fold: fold, Weights: make([]float64, len(s.weights))}
		copy(model.Weights, s.problem.Data.Y)
		floats.Sub(model.Weights[fold.First:fold.End], residuals.RawVector().Data)
		s.factor.Forward(model.Weights)
		if interceptWeights != nil {
			model.Intercept = solver.RemoveComponent(model.Weights, s.whitenedInterceptBasis) / math.Sqrt(s.interceptPrecision)
		}
		s.factor.Backward(model.Weights)
		models[k] = model
	}
	return models, nil
}

// ExtractInverse returns the diagonal block of A⁻¹ on the rows of fold, from the sketch that the last
// call of Differentiate or HoldOut computed.
func (s *Solver) ExtractInverse(fold Fold) *mat.SymDense {
	first, end := fold.First, fold.End
	block, tile := mat.NewSymDense(end-first, nil), make([]float64, blockSize*blockSize)
	corner := first - first%blockSize
	for row := corner; row < end; row += blockSize {
		for col := corner; col <= row; col += blockSize {
			s.sketch.Tile(tile, row, col)
			for j := max(col, first); j < min(col+blockSize, end); j++ {
				for i := max(row, j); i < min(row+blockSize, end); i++ {
					block.SetSym(j-first, i-first, tile[(j-col)*blockSize+i-row])
				}
			}
		}
	}
	return block
}

// leaveOneOutResiduals holds the errors e_i = c_i / B_ii with which each output is
// predicted from the others. B is A⁻¹ - dd', where d holds the intercept's weights.
type leaveOneOutResiduals struct {
	errors, diagonal, interceptWeights []float64
}

// evaluateLeaveOneOut returns ½ N log(Σe² / N), which is on the likelihood's scale.
func (s *Solver) evaluateLeaveOneOut(ctx context.Context) (float64, error) {
	n := s.countRows()
	if err := s.sketch.Inverse(ctx, s.factor, n); err != nil {
		return 0, err
	}
	r := leaveOneOutResiduals{make([]float64, n), make([]float64, len(s.weights)), s.computeInterceptWeights()}
	s.sketch.Diagonal(r.diagonal)
	if r.interceptWeights != nil {
		cpu.AddMul(r.diagonal, -1, r.interceptWeights, r.interceptWeights)
	}
	floats.DivTo(r.errors, s.weights[:n], r.diagonal[:n])
	s.leaveOneOut = r
	return float64(n) / 2 * math.Log(floats.Dot(r.errors, r.errors)/float64(n)), nil
}

// differentiateLeaveOneOut uses ∂e_i = (e_i (B ∂A B)_ii - (B ∂A c)_i) / B_ii. The first
// term, summed against e, is a trace. The second gives a Gauss-Newton Hessian.
func (s *Solver) differentiateLeaveOneOut(ctx context.Context, indices []int) (solver.Derivatives, error) {
	n, r := s.countRows(), s.leaveOneOut
	weights := make([]float64, n)
	for i, e := range r.errors {
		weights[i] = e / math.Sqrt(r.diagonal[i])
	}
	if err := s.sketch.Sandwich(ctx, s.factor, weights, r.interceptWeights); err != nil {
		return solver.Derivatives{}, err
	}
	sums, err := s.contract(ctx, indices)
	if err != nil {
		return solver.Derivatives{}, err
	}
	products := sums.derivativeProducts
	s.factor.Forward(products...)
	for _, product := range products {
		solver.RemoveComponent(product, s.whitenedInterceptBasis)
	}
	s.factor.Backward(products...)
	norm := floats.Norm(r.errors, 2)
	factor, gradient := float64(n)/(norm*norm), make([]float64, len(products))
	direction := floats.ScaleTo(weights, 1/norm, r.errors)
	for k, product := range products {
		floats.Div(product[:n], r.diagonal[:n])
		// Omit the component along e from the Hessian, since the first term of ∂e mostly cancels it.
		gradient[k] = factor * (sums.traces[k] - norm*solver.RemoveComponent(product[:n], direction))
	}
	return solver.Derivatives{Gradient: gradient, Hessian: solver.ComputeGram(products, factor), MeanDiagonal: sums.meanDiagonal}, nil
}
