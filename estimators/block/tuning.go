package block

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// maxTuningStep bounds the change of each unconstrained hyperparameter in one step.
	maxTuningStep = 1.5
	// tuningDamping is added to the diagonal of the information matrix.
	tuningDamping = 0.3
	// maxTuningTrials is the number of step lengths, each a third of the last, that are tried.
	maxTuningTrials = 3
)

// evidenceDerivatives are those of the linearised negative log marginal
// likelihood with respect to each component's hyperparameters in turn.
type evidenceDerivatives struct {
	gradient []float64
	// information is the average of the observed and the expected information.
	information *mat.SymDense
	// degreesOfFreedom is the effective number of parameters, n - tr(ΣΛ).
	degreesOfFreedom float64
}

// differentiate returns, for the posterior N(μ, Σ), the prior precision Λ = WᵀW
// and its derivatives Λ_i,
//
//	gradient_i     = ½ tr((Σ + μμᵀ) Λ_i) - ∂_i log det W,
//	information_ij = ½ (Λ_i μ)ᵀ (Λ⁻¹ - Σ) (Λ_j μ).
func (p *posterior) differentiate() evidenceDerivatives {
	count, covariance := hyperparameterCount*len(p.components), p.computeCovarianceBand()
	result := evidenceDerivatives{
		information:      mat.NewSymDense(count, nil),
		degreesOfFreedom: float64(p.equations.parameterCount - p.equations.constraintCount),
	}
	var priorWhitened, posteriorWhitened [][]float64
	for index, c := range p.components {
		w, band := p.whitenings[index], covariance[c.offset:c.end()]
		mean := floats.AddTo(make([]float64, len(c.values)), c.values, p.step[c.offset:c.end()])
		whitenedMean := w.matrix.multiply(mean)
		cross := multiplyWithinBand(w.matrix, band)
		for k, row := range w.matrix {
			result.degreesOfFreedom -= dotRows(row, cross[k])
		}
		for _, derivative := range w.derivatives {
			derivativeTimesMean := derivative.multiply(mean)
			gradient := floats.Dot(derivativeTimesMean, whitenedMean)
			for k, row := range derivative {
				gradient += dotRows(row, cross[k]) - row[0]/w.matrix[k][0]
			}
			result.gradient = append(result.gradient, gradient)

			product := make([]float64, len(p.step))
			derivative.addTransposedProduct(product[c.offset:], whitenedMean)
			w.matrix.addTransposedProduct(product[c.offset:], derivativeTimesMean)
			solved := slices.Clone(product)
			w.matrix.solveTransposed(solved[c.offset:])
			priorWhitened, posteriorWhitened = append(priorWhitened, solved), append(posteriorWhitened, product)
		}
	}
	p.factor.Forward(posteriorWhitened...)
	for i := range count {
		for j := range i + 1 {
			result.information.SetSym(i, j, (floats.Dot(priorWhitened[i], priorWhitened[j])-floats.Dot(posteriorWhitened[i], posteriorWhitened[j]))/2)
		}
	}
	return result
}

func dotRows(a, b [bandwidth]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] }

// multiplyWithinBand returns the elements of W Σ that lie in W's band, given the
// lower band of the symmetric Σ.
func multiplyWithinBand(w, covariance bandMatrix) bandMatrix {
	product := make(bandMatrix, len(w))
	for k, row := range w {
		for i := range min(k+1, bandwidth) {
			for j := range min(k+1, bandwidth) {
				product[k][i] += row[j] * covariance[k-min(i, j)][max(i, j)-min(i, j)]
			}
		}
	}
	return product
}

// tunePriors takes one damped Newton step on the linearised marginal likelihood.
// It returns p itself if no step predicts and achieves a decrease.
func (p *posterior) tunePriors(ctx context.Context, derivatives evidenceDerivatives, tolerance float64) *posterior {
	step := p.computeTuningStep(derivatives)
	for trial := 0; trial < maxTuningTrials && -floats.Dot(step, derivatives.gradient) > tolerance; trial++ {
		priors := slices.Clone(p.priors)
		for i, c := range p.components {
			floats.Add(priors[i].parameters[:], step[i*hyperparameterCount:][:hyperparameterCount])
			priors[i] = c.bounds().clamp(priors[i])
		}
		// A failed factorisation rejects the trial point, and is not an error.
		if next, err := newPosterior(ctx, p.equations, p.components, priors); err == nil && next.computeLinearisedNLL() < p.computeLinearisedNLL() {
			return next
		}
		floats.Scale(1.0/3, step)
	}
	return p
}

// tuneDeadTimes improves each filter's dead time by a pattern search on the linearised marginal likelihood.
func (p *posterior) tuneDeadTimes(ctx context.Context, filters []*component) *posterior {
	for _, filter := range filters {
		index := slices.Index(p.components, filter)
		tryStep := func(step int) bool {
			priors := slices.Clone(p.priors)
			if priors[index].deadTime += step; priors[index].deadTime < 0 || priors[index].deadTime >= len(filter.values) {
				return false
			}
			next, err := newPosterior(ctx, p.equations, p.components, priors)
			improved := err == nil && next.computeLinearisedNLL() < p.computeLinearisedNLL()
			if improved {
				p = next
			}
			return improved
		}
		// The likelihood is flat far from the response, so first try where it reaches half its peak.
		mean := floats.AddTo(make([]float64, len(filter.values)), filter.values, p.step[filter.offset:filter.end()])
		if step := findRiseLag(mean, 0.5) - p.priors[index].deadTime; step > minLags {
			tryStep(step)
		}
		for _, direction := range []int{1, -1} {
			for length := 1; length > 0; {
				if tryStep(direction * length) {
					length *= 2
				} else {
					length /= 4
				}
			}
		}
	}
	return p
}

// computeTuningStep returns the Newton step of the hyperparameters that are not held at a bound.
func (p *posterior) computeTuningStep(derivatives evidenceDerivatives) []float64 {
	count := len(derivatives.gradient)
	matrix, negativeGradient := mat.NewSymDense(count, nil), mat.NewVecDense(count, nil)
	var free []int
	for i, gradient := range derivatives.gradient {
		index, kind := i/hyperparameterCount, i%hyperparameterCount
		value, bounds := p.priors[index].parameters[kind], p.components[index].bounds()
		if (value > bounds.lower[kind] || gradient < 0) && (value < bounds.upper[kind] || gradient > 0) {
			free = append(free, i)
			negativeGradient.SetVec(i, -gradient)
			for _, j := range free {
				matrix.SetSym(i, j, derivatives.information.At(i, j))
			}
		}
		matrix.SetSym(i, i, matrix.At(i, i)+tuningDamping)
	}
	step := make([]float64, count)
	var factor mat.Cholesky
	if !factor.Factorize(matrix) || factor.SolveVecTo(mat.NewVecDense(count, step), negativeGradient) != nil {
		return make([]float64, count)
	}
	for part := range slices.Chunk(step, hyperparameterCount) {
		floats.Scale(min(1, maxTuningStep/floats.Norm(part, math.Inf(1))), part)
	}
	return step
}
