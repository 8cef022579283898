package newton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// damping is added to the Hessian's diagonal, to limit steps along flat directions.
	damping = 1e-3
	// plateauCurvature is the diagonal Hessian element below which a coordinate is flat.
	plateauCurvature = 0.5
	// A step updates the Correction only if its length and the change in value that
	// its curvature implies are below these limits.
	maxSecantLength = 1.5
	maxSecantChange = 30
)

// model is the quadratic g't + ½ t'Ht around x.
//
// Usually t is the step s itself. But a flat coordinate far from Problem.Reference is
// the logarithm of a nearly zero weight, or of its inverse. The function is then
// quadratic in the weight, so t is the weight's relative change. One step can then
// reach the bound, or return from it.
type model struct {
	x, gradient []float64
	hessian     *mat.SymDense
	// sign is 0 where t = s, and otherwise ±1, with 1 + sign·t = exp(sign·s).
	sign []float64
	// scale is the largest t in a trust region of radius 1.
	scale []float64
}

// buildModel returns the model at x, after a secant update of the Correction for the
// step from the previous model. It overwrites hessian.
func (p Problem) buildModel(previous model, x, gradient []float64, hessian *mat.SymDense) model {
	n := len(x)
	m := model{x: x, gradient: gradient, hessian: hessian, sign: make([]float64, n), scale: make([]float64, n)}
	for i := range n {
		diagonal := hessian.At(i, i)*(1+1e-9) + 1e-100
		if m.scale[i] = 1; diagonal < plateauCurvature && math.Abs(x[i]-p.Reference[i]) > 1 {
			m.sign[i], m.scale[i] = math.Copysign(1, p.Reference[i]-x[i]), math.Sqrt(plateauCurvature/diagonal)
		}
		hessian.SetSym(i, i, diagonal+damping/(m.scale[i]*m.scale[i]))
	}
	p.Correction.moveTo(m, previous.x == nil)
	u := factorizeFromLast(hessian)
	if u == nil {
		return m
	}
	if previous.x != nil {
		step, gradientChange := m.computeStep(previous.x), make([]float64, n)
		for i, t := range step {
			gradientChange[i] = previous.gradient[i]/(1+m.sign[i]*t) - gradient[i]
		}
		if m.measureStep(step) < maxSecantLength && floats.Dot(step, gradientChange) < 2*maxSecantChange {
			p.Correction.update(u, mat.NewVecDense(n, step), mat.NewVecDense(n, gradientChange))
		}
	}
	m.hessian = p.Correction.computeHessian(u)
	return m
}

// factorizeFromLast returns the lower triangular U with U'U = h, or nil if there is none. Its first
// rows hold the curvature that remains when the last coordinates are minimised out. A Function's
// Hessian should be most accurate in its last coordinate, as a likelihood's is in the ridge. Its error then
// lies in those first rows, and a Correction stays valid when the coupling to that coordinate changes.
func factorizeFromLast(h *mat.SymDense) *mat.TriDense {
	n := h.SymmetricDim()
	data := mat.DenseCopyOf(h).RawMatrix().Data
	slices.Reverse(data) // reverses the order of the rows and of the columns
	var factor mat.Cholesky
	if !factor.Factorize(mat.NewSymDense(n, data)) {
		return nil
	}
	data = mat.DenseCopyOf(factor.RawU()).RawMatrix().Data
	slices.Reverse(data)
	return mat.NewTriDense(n, mat.Lower, data)
}

// computeStep returns the t that leads to x.
func (m model) computeStep(x []float64) []float64 {
	t := floats.SubTo(make([]float64, len(x)), x, m.x)
	for i, sign := range m.sign {
		if sign != 0 {
			t[i] = sign * math.Expm1(sign*t[i])
		}
	}
	return t
}

// measureStep returns the radius of the smallest trust region that contains t.
func (m model) measureStep(t []float64) float64 {
	return floats.Norm(floats.DivTo(make([]float64, len(t)), t, m.scale), math.Inf(1))
}

// minimize returns the model's minimum within the bounds and the trust region, with
// the predicted decrease and the step's length.
func (m model) minimize(lower, upper []float64, radius float64) (x []float64, decrease, length float64) {
	minStep, maxStep := m.computeStep(lower), m.computeStep(upper)
	for i, scale := range m.scale {
		minStep[i], maxStep[i] = max(minStep[i], -radius*scale), min(maxStep[i], radius*scale)
	}
	t := minimizeInBox(m.gradient, m.hessian, minStep, maxStep)
	x = make([]float64, len(t))
	for i, s := range t {
		if sign := m.sign[i]; sign != 0 {
			s = sign * math.Log1p(max(sign*s, -1))
		}
		x[i] = min(max(m.x[i]+s, lower[i]), upper[i])
	}
	step := mat.NewVecDense(len(t), t)
	return x, -floats.Dot(m.gradient, t) - mat.Inner(step, m.hessian, step)/2, m.measureStep(t)
}
