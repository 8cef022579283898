package kernel

import (
	"cmp"
	"slices"
	"sync"
)

// Sum is Σ_k λ_k K_k / m_k, where m_k is the mean diagonal of K_k on the
// fitted rows. The first weight is 1, since the likelihood sets the overall scale.
// θ holds each term's parameters in turn, then the other weights.
type Sum struct {
	Terms []Kernel
	// Weights is nil, or sets the weight of each term after the first.
	Weights []Constraint
}

// Memory implements Kernel.
func (k Sum) Memory() Memory { return unionMemories(k.Terms) }

// Parameters implements Kernel.
func (k Sum) Parameters(x *Regressors) []Parameter {
	var all []Parameter
	for _, term := range k.Terms {
		all = append(all, term.Parameters(x)...)
	}
	for i := range len(k.Terms) - 1 {
		weight := newPositiveParameter("lambda", 1, 1e-10, 1e10)
		if k.Weights != nil {
			weight = k.Weights[i].Apply(weight)
		}
		all = append(all, weight)
	}
	return all
}

// Sections implements Kernel.
func (k Sum) Sections(theta []float64, centres *Regressors) Sections {
	s := &sumSections{terms: newOperands(k.Terms, theta, centres), firstWeight: len(theta) - len(k.Terms) + 1}
	s.weights = append([]float64{1}, theta[s.firstWeight:]...)
	terms := s.terms
	if s.isNormalisedOnCentres = centres.Fitted == nil; !s.isNormalisedOnCentres {
		centres = centres.Fitted
		terms = newOperands(k.Terms, theta, centres)
	}
	grams := newMatrices(terms, centres)
	for _, matrix := range grams {
		s.means = append(s.means, cmp.Or(MeanDiagonal(matrix, len(centres.Rows), nil), 1))
	}
	s.meanDerivatives = sync.OnceValue(func() []float64 {
		derivatives := make([]float64, s.firstWeight)
		for i, term := range s.terms {
			MeanDiagonal(grams[i], len(centres.Rows), derivatives[term.first:term.first+term.count])
		}
		return derivatives
	})
	return s
}

type sumSections struct {
	terms          []operand
	firstWeight    int
	weights, means []float64
	// isNormalisedOnCentres reports that means were computed on the centres, and not on
	// Regressors.Fitted.
	isNormalisedOnCentres bool
	// meanDerivatives has ∂m_k/∂θ for each parameter of each term.
	meanDerivatives func() []float64
}

func (s *sumSections) At(points *Regressors) Matrix {
	return sumMatrix{s, newMatrices(s.terms, points)}
}

type sumMatrix struct {
	*sumSections
	matrices []Matrix
}

func (m sumMatrix) Fill(b *Block) {
	values, accumulate := b.Scratch(0), cpu.Scale
	for i, term := range m.terms {
		termDerivatives, factor := b.SliceDerivatives(term.first, term.count), m.weights[i]/m.means[i]
		m.matrices[i].Fill(b.Inner(values, termDerivatives))
		accumulate(b.Values, factor, values)
		accumulate = cpu.AddScaled
		// ∂(K/m) = (∂K - K ∂m/m) / m.
		for j, derivative := range termDerivatives {
			if derivative != nil {
				cpu.Combine(derivative, factor, derivative, -factor*m.meanDerivatives()[term.first+j]/m.means[i], values)
			}
		}
		if i > 0 && b.Derivatives != nil {
			cpu.Scale(b.Derivatives[m.firstWeight+i-1], 1/m.means[i], values)
		}
	}
}

// splitRequest converts the requested derivatives of the sum into a request for each term.
func (m sumMatrix) splitRequest(requested []int) []Term {
	terms := make([]Term, len(m.terms))
	for k, operand := range m.terms {
		term := Term{Matrix: m.matrices[k], ParameterCount: operand.count}
		for _, i := range requested {
			if operand.first <= i && i < operand.first+operand.count {
				term.Requested = append(term.Requested, i-operand.first)
			}
		}
		term.IncludesValues = len(term.Requested) > 0 || k > 0 && slices.Contains(requested, m.firstWeight+k-1)
		terms[k] = term
	}
	return terms
}

// combineContractions applies the formulas of Fill to the terms' contractions, and adds them to results.
func (m sumMatrix) combineContractions(results []Contraction, requested []int, terms []Term, termContractions [][]Contraction) []Contraction {
	for k, term := range terms {
		if !term.IncludesValues {
			continue
		}
		values, factor := termContractions[k][len(term.Requested)], m.weights[k]/m.means[k]
		for j, i := range term.Requested {
			result, derivative := &results[slices.Index(requested, m.terms[k].first+i)], termContractions[k][j]
			result.addScaled(factor, derivative)
			result.addScaled(-factor*derivative.MeanDiagonal/m.means[k], values)
		}
		if j := slices.Index(requested, m.firstWeight+k-1); k > 0 && j >= 0 {
			results[j].addScaled(1/m.means[k], values)
		}
	}
	return results
}
