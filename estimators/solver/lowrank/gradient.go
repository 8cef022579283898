package lowrank

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
)

// contractions holds the sums over rows that the derivatives need. They involve a list of vectors p:
// ∂K_nm β for each parameter, c = A⁻¹(y - b) for the ridge, and the vector of ones.
type contractions struct {
	// gradient holds <G_nm, ∂K_nm> + tr ∂K / (2·ridge), and transposedProducts ∂K_mn c.
	gradient           []float64
	transposedProducts [][]float64
	// gram holds the products of the vectors p, and projections V p.
	gram        *mat.SymDense
	projections [][]float64
}

// Differentiate implements solver.Solver. The chain rule uses the criterion's gradients
// by K_nm and K_mm:
//
//	G_nm = -Vᵀ (I/ridge - B⁻¹) L⁻¹ - c βᵀ / s,
//	G_mm = ½ L⁻ᵀ (B/ridge - 2I + ridge·B⁻¹) L⁻¹ + β βᵀ / (2s).
func (s *Solver) Differentiate(ctx context.Context, indices []int, _ int) (solver.Derivatives, error) {
	p, m, last := s.posterior, len(s.posterior.inducing.Rows), len(indices)
	inverseB := newSquare(m, identityAt)
	defer inverseB.Release()
	applyToRows(inverseB, p.bFactor.ForwardPanel, p.bFactor.BackwardPanel)
	crossWeights := newSquare(m, func(i, j int) float64 { return inverseB.At(i, j) - identityAt(i, j)/p.ridge })
	applyToRows(crossWeights, p.inducingFactor.BackwardPanel)
	crossWeights = transposeSquare(crossWeights, m)
	defer crossWeights.Release()
	sums, err := s.accumulateContractions(ctx, indices, crossWeights)
	if err != nil {
		return solver.Derivatives{}, err
	}

	inducingWeights := newSquare(m, func(i, j int) float64 {
		return (s.gram.At(i, j)/p.ridge - identityAt(i, j) + p.ridge*inverseB.At(i, j)) / 2
	})
	for range 2 {
		applyToRows(inducingWeights, p.inducingFactor.BackwardPanel)
		inducingWeights = transposeSquare(inducingWeights, linalg.Padded(m))
	}
	defer inducingWeights.Release()
	// corrections holds z = L⁻¹(∂K_mn c - ∂K_mm β), with which ∂Q c = p + Vᵀz.
	gradient, corrections := slices.Concat(sums.gradient, []float64{0}), sums.transposedProducts
	matrix, b := s.kernel.Sections(p.theta, p.inducing).At(p.inducing), kernel.NewBlock(len(p.theta), indices)
	for row := 0; row < m; row += blockSize {
		for col := 0; col < m; col += blockSize {
			matrix.Fill(b.Move(row, col, m))
			for k, i := range indices {
				product := make([]float64, blockSize)
				clearPaddingRows(b.Derivatives[i], m-row)
				cpu.MulVec(product, 1, b.Derivatives[i], p.weights[col:col+b.Cols()])
				cpu.AddScaled(corrections[k][row:row+blockSize], -1, product)
				cpu.AddDot(gradient[k:], b.Derivatives[i], inducingWeights.Panel(row, col))
				gradient[k] += floats.Dot(product, p.weights[row:row+blockSize]) / (2 * p.scale)
			}
		}
	}
	p.inducingFactor.Forward(corrections...)

	traceInverse := float64(len(s.data.Y)-m) / p.ridge
	for i := range m {
		traceInverse += inverseB.At(i, i)
	}
	gradient[last] = (traceInverse-sums.gram.At(last, last)/p.scale)/2 - s.traceTerm/p.ridge
	result := solver.Derivatives{Gradient: gradient, Hessian: s.computeInformation(sums, corrections)}
	meanDiagonal := make([]float64, len(p.theta))
	s.computeMeanDiagonal(s.candidates.Fitted, meanDiagonal)
	for _, i := range indices {
		result.MeanDiagonal = append(result.MeanDiagonal, meanDiagonal[i])
	}
	return result, nil
}

// accumulateContractions passes over the rows, given the matrix T with G_nm = VᵀTᵀ - c βᵀ / s.
func (s *Solver) accumulateContractions(ctx context.Context, indices []int, crossWeights *linalg.Panels) (*contractions, error) {
	p, size := s.posterior, len(s.posterior.weights)
	partitions, err := reduceBatches(ctx, s, func() *contractions {
		return &contractions{
			gradient: make([]float64, len(indices)), transposedProducts: newVectors(len(indices), size),
			gram: mat.NewSymDense(len(indices)+2, nil), projections: newVectors(len(indices)+2, size),
		}
	}, func(sums *contractions, b batch) {
		meanDiagonal := make([]float64, len(p.theta))
		kernel.MeanDiagonal(b.sections.At(b.x), len(b.y), meanDiagonal)
		for k, i := range indices {
			sums.gradient[k] += meanDiagonal[i] * float64(len(b.y)) / (2 * p.ridge)
		}
		s.contractBatch(sums, b, indices, crossWeights)
	})
	if err != nil {
		return nil, err
	}
	total := partitions[0]
	for _, sums := range partitions[1:] {
		floats.Add(total.gradient, sums.gradient)
		total.gram.AddSym(total.gram, sums.gram)
		for k, vector := range slices.Concat(total.transposedProducts, total.projections) {
			floats.Add(vector, slices.Concat(sums.transposedProducts, sums.projections)[k])
		}
	}
	return total, nil
}

func (s *Solver) contractBatch(sums *contractions, b batch, indices []int, crossWeights *linalg.Panels) {
	p, m, last := s.posterior, len(s.posterior.inducing.Rows), len(indices)
	term := kernel.Term{Matrix: b.sections.At(p.inducing), ParameterCount: len(p.theta), Requested: indices}
	residuals, vectors := make([]float64, len(b.y)+chunkSize), newVectors(last+2, chunkSize)
	contractor := kernel.NewCrossContractor(term, len(b.y), residuals, m, p.weights)
	var weights linalg.Panels
	for first, v := range p.whitenChunks(b.sections, len(b.y)) {
		count, _ := v.Dims()
		c, ones := vectors[last], vectors[last+1]
		clear(c)
		clear(ones)
		floats.AddConst(1, ones[:count])
		floats.AddScaledTo(c[:count], b.y[first:first+count], -p.intercept, ones[:count])
		v.MulVec(c, -1, s.projection)
		floats.Scale(1/p.ridge, c)
		weights.Product(v, crossWeights)
		copy(residuals[first:], c[:count])
		for k, contraction := range contractor.AddRows(first, &weights) {
			copy(vectors[k], contraction.Product[first:])
		}
		for k, vector := range vectors {
			clear(vector[count:])
			v.MulVecTransposed(sums.projections[k], 1, vector)
			if k < last {
				sums.gradient[k] -= floats.Dot(c, vector) / p.scale
			}
		}
		sums.gram.AddSym(sums.gram, solver.ComputeGram(vectors, 1))
	}
	for k, contraction := range contractor.Finish() {
		sums.gradient[k] += contraction.Trace
		floats.Add(sums.transposedProducts[k], contraction.TransposedProduct)
	}
}

// computeInformation returns the average information q'A⁻¹q / (2s) of the vectors
// q = p + Vᵀz, with the scale and the intercept profiled out. With u = V p - ridge·z,
//
//	q'A⁻¹q = (p'p - u'B⁻¹u) / ridge + z'z.
//
// The ridge's diagonal entry also includes ∂²(trace term)/∂(log ridge)², divided by ridge².
func (s *Solver) computeInformation(sums *contractions, corrections [][]float64) *mat.SymDense {
	p, last := s.posterior, len(corrections)
	corrections = append(corrections, newVectors(2, len(p.weights))...)
	for k, u := range sums.projections {
		floats.AddScaled(u, -p.ridge, corrections[k])
	}
	p.bFactor.Forward(sums.projections...)
	product := func(k, l int) float64 {
		return (sums.gram.At(k, l)-floats.Dot(sums.projections[k], sums.projections[l]))/p.ridge + floats.Dot(corrections[k], corrections[l])
	}
	alongResiduals := func(k int) float64 {
		return (sums.gram.At(k, last) + floats.Dot(s.projection, corrections[k])) / math.Sqrt(float64(len(s.data.Y))*p.scale)
	}
	information := mat.NewSymDense(last+1, nil)
	for k := range last + 1 {
		for l := range k + 1 {
			value := product(k, l) - alongResiduals(k)*alongResiduals(l)
			if s.data.HasIntercept {
				value -= product(k, last+1) * product(l, last+1) / p.interceptPrecision
			}
			information.SetSym(k, l, value/(2*p.scale))
		}
	}
	information.SetSym(last, last, information.At(last, last)+s.traceTerm/(p.ridge*p.ridge))
	return information
}
