package kernel

import "gonum.org/v1/gonum/mat"

// PriorSum is the prior P = P_1 + Σ_k λ_k P_k, of an impulse response that is a sum
// of independent parts. θ holds each term's parameters in turn, then the weights λ.
type PriorSum struct {
	Terms []Prior
	// Weights must have one constraint for each term after the first.
	Weights []Constraint
}

// Memory implements Prior.
func (s PriorSum) Memory() (lags int) {
	for _, term := range s.Terms {
		lags = max(lags, term.Memory())
	}
	return lags
}

// Parameters implements Prior.
func (s PriorSum) Parameters() (parameters []Parameter) {
	for _, term := range s.Terms {
		parameters = append(parameters, term.Parameters()...)
	}
	for _, constraint := range s.Weights {
		parameters = append(parameters, constraint.Apply(Parameter{Name: "lambda", Start: 1, Lower: 1e-10, Upper: 1e10, Role: Weight}))
	}
	return parameters
}

// Fill implements Prior.
func (s PriorSum) Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	first, firstWeight := 0, len(theta)-len(s.Weights)
	for k, term := range s.Terms {
		size, count, weight := min(term.Memory(), p.RawMatrix().Rows), len(term.Parameters()), 1.0
		corner := func(m *mat.Dense) *mat.Dense { return m.Slice(0, size, 0, size).(*mat.Dense) }
		values := mat.NewDense(size, size, nil)
		var termDerivatives []*mat.Dense
		for i := 0; derivatives != nil && i < count; i++ {
			termDerivatives = append(termDerivatives, mat.NewDense(size, size, nil))
		}
		term.Fill(theta[first:first+count], values, termDerivatives)
		if k > 0 {
			if weight = theta[firstWeight+k-1]; derivatives != nil {
				corner(derivatives[firstWeight+k-1]).Copy(values)
			}
		}
		for i, derivative := range termDerivatives {
			corner(derivatives[first+i]).Scale(weight, derivative)
		}
		values.Scale(weight, values)
		sum := corner(p)
		sum.Add(sum, values)
		first += count
	}
}
