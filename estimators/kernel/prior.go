package kernel

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// Prior is a symmetric, positive semidefinite matrix P(i,j) over the lags
// i, j = 1, 2, ... It is the prior covariance of an impulse response.
type Prior interface {
	// Memory returns the number of lags, or Infinite.
	Memory() int
	// Parameters describes each element of θ. The caller may change the slice.
	Parameters() []Parameter
	// Fill writes P to a square matrix of zeros that has at most Memory rows.
	// derivatives is nil, or has such a matrix for each ∂P/∂θ.
	Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense)
}

// Plain is P = I on Lags lags.
type Plain struct{ Lags int }

// Memory implements Prior.
func (k Plain) Memory() int { return toMemory(k.Lags) }

// Parameters implements Prior.
func (Plain) Parameters() []Parameter { return nil }

// Fill implements Prior.
func (k Plain) Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	fillExponentials(k, theta, p, derivatives)
}

// ARD is P(i,j) = w_i δ_ij: each of Lags lags has a weight of its own.
type ARD struct{ Lags int }

// Memory implements Prior.
func (k ARD) Memory() int { return k.Lags }

// Parameters implements Prior.
func (k ARD) Parameters() []Parameter {
	weights := make([]Parameter, k.Lags)
	for i := range weights {
		weights[i] = newPositiveParameter("w"+strconv.Itoa(i+1), 1, 1e-10, 1e4)
		weights[i].Role = Relevance
	}
	return weights
}

// Fill implements Prior.
func (ARD) Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	for i := range p.RawMatrix().Rows {
		p.Set(i, i, theta[i])
		if derivatives != nil {
			derivatives[i].Set(i, i, 1)
		}
	}
}

// DI is P(i,j) = α^i δ_ij. In it and the priors below, Lags is the memory, and
// zero means infinite.
type DI struct {
	Lags  int
	Alpha Constraint
}

// Memory implements Prior.
func (k DI) Memory() int { return toMemory(k.Lags) }

// Parameters implements Prior.
func (k DI) Parameters() []Parameter { return []Parameter{newDecay(k.Alpha, 0.6)} }

// Fill implements Prior.
func (k DI) Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	fillExponentials(k, theta, p, derivatives)
}

// TC is the first-order stable spline, P(i,j) = α^max(i,j).
type TC struct {
	Lags  int
	Alpha Constraint
}

// Memory implements Prior.
func (k TC) Memory() int { return toMemory(k.Lags) }

// Parameters implements Prior.
func (k TC) Parameters() []Parameter { return []Parameter{newDecay(k.Alpha, 0.6)} }

// Fill implements Prior.
func (k TC) Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	fillExponentials(k, theta, p, derivatives)
}

// SS is the second-order stable spline,
// P(i,j) = α^(i+j+max(i,j))/2 - α^(3 max(i,j))/6.
type SS struct {
	Lags  int
	Alpha Constraint
}

// Memory implements Prior.
func (k SS) Memory() int { return toMemory(k.Lags) }

// Parameters implements Prior. The diagonal decays as α³, so α³ starts at TC's 0.6.
func (k SS) Parameters() []Parameter { return []Parameter{newDecay(k.Alpha, math.Cbrt(0.6))} }

// Fill implements Prior.
func (k SS) Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	fillExponentials(k, theta, p, derivatives)
}

// DC is P(i,j) = α^((i+j)/2) ρ^|i-j|.
type DC struct {
	Lags       int
	Alpha, Rho Constraint
}

// Memory implements Prior.
func (k DC) Memory() int { return toMemory(k.Lags) }

// Parameters implements Prior.
func (k DC) Parameters() []Parameter {
	rho := Parameter{Name: "rho", Start: 0.5, Lower: -0.9999, Upper: 0.9999, Scale: Logit, Role: Correlation}
	return []Parameter{newDecay(k.Alpha, 0.6), k.Rho.Apply(rho)}
}

// Fill implements Prior.
func (k DC) Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	fillExponentials(k, theta, p, derivatives)
}

// toMemory returns lags, or Infinite if lags is 0.
func toMemory(lags int) int {
	if lags == 0 {
		return Infinite
	}
	return lags
}

// newDecay returns a prior's α.
func newDecay(constraint Constraint, start float64) Parameter {
	return constraint.Apply(Parameter{Name: "alpha", Start: start, Lower: 1e-4, Upper: 0.9999, Scale: Logit, Role: Decay})
}

// exponential is the term c a^min(i,j) b^|i-j| of a prior.
type exponential struct {
	c, a, b float64
	// da and db are the derivatives of a and b by each parameter.
	da, db []float64
}

// toExponentials returns a built-in prior as a sum of exponentials that share
// their a, or nil for any other prior.
func toExponentials(p Prior, theta []float64) []exponential {
	// newTerm returns the term with a = α^m and b = α^n.
	newTerm := func(c, m, n float64) exponential {
		alpha := theta[0]
		return exponential{c, math.Pow(alpha, m), math.Pow(alpha, n), []float64{m * math.Pow(alpha, m-1)}, []float64{n * math.Pow(alpha, n-1)}}
	}
	switch unwrapName(p).(type) {
	case Plain:
		return []exponential{{c: 1, a: 1}}
	case DI:
		return []exponential{{1, theta[0], 0, []float64{1}, []float64{0}}}
	case TC:
		return []exponential{newTerm(1, 1, 1)}
	case SS:
		return []exponential{newTerm(1.0/2, 3, 2), newTerm(-1.0/6, 3, 3)}
	case DC:
		root, rho := math.Sqrt(theta[0]), theta[1]
		return []exponential{{1, theta[0], root * rho, []float64{1, 0}, []float64{rho / (2 * root), root}}}
	}
	return nil
}

// fillExponentials is Prior.Fill for a sum of exponentials.
func fillExponentials(prior Prior, theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	lagCount := p.RawMatrix().Rows
	value, slopes := toShiftMatrices(toExponentials(prior, theta), lagCount)
	fill := func(dst *mat.Dense, derivative *shiftMatrix) {
		writeRow := value.newRowWriter(derivative, lagCount)
		for i := range lagCount {
			writeRow(dst.RawRowView(i), i)
		}
	}
	fill(p, nil)
	for k, derivative := range derivatives {
		fill(derivative, &slopes[k])
	}
}
