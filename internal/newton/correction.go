package newton

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Correction is a quasi-Newton estimate of C and E, where a function's Hessian is U'CU + E
// and the approximation that it supplies is U'U. C is relative to U, so it stays
// valid when U changes scale. The excess E is curvature that U'U lacks altogether, as between equal
// factors of a product. C changes slowly, so it carries over to a similar function.
// E does so only along flat coordinates. Elsewhere it may come from a step that only the gradient's noise spoiled.
// The zero value is C = I and E = 0.
type Correction struct {
	factor, excess *mat.SymDense
	// x is the centre of the last model. E is a Hessian with respect to that model's step t.
	x []float64
}

// The eigenvalues of C are at least minEigenvalue. Their spread grows with the
// dimension, so their upper limit is the dimension, clamped to the range below.
const (
	minEigenvalue                          = 0.12
	minEigenvalueLimit, maxEigenvalueLimit = 3, 10
)

// excessRetention is the fraction of E that carries over to the next point. Curvature
// that no later update renews must decay, or it would shorten the steps and end a search early.
const excessRetention = 0.8

// moveTo expresses E in the step t of m, and multiplies it by excessRetention.
// A relative change of a weight has less effect once the weight has shrunk, so its row and
// column shrink with it. isNewFunction reports the first model of a search.
func (k *Correction) moveTo(m model, isNewFunction bool) {
	if n := len(m.x); len(k.x) != n {
		k.factor, k.excess, k.x = newIdentity(n), mat.NewSymDense(n, nil), m.x
	}
	ratios := make([]float64, len(m.x))
	for i, sign := range m.sign {
		if sign != 0 || !isNewFunction {
			ratios[i] = min(math.Exp(sign*(m.x[i]-k.x[i])), 1)
		}
		for j := range i + 1 {
			k.excess.SetSym(i, j, excessRetention*k.excess.At(i, j)*ratios[i]*ratios[j])
		}
	}
	k.x = m.x
}

func newIdentity(n int) *mat.SymDense {
	identity := mat.NewSymDense(n, nil)
	for i := range n {
		identity.SetSym(i, i, 1)
	}
	return identity
}

// computeHessian returns U'CU + E.
func (k *Correction) computeHessian(u *mat.TriDense) *mat.SymDense {
	var product mat.Dense
	product.Product(u.T(), k.factor, u)
	product.Add(&product, k.excess)
	return mat.NewSymDense(len(k.x), product.RawMatrix().Data)
}

// updateAfterRejection resets C. If the function exceeded the model at the trial point by a
// modelError below maxSecantChange, it adds to E and to m the rank-one curvature that removes that error.
func (k *Correction) updateAfterRejection(m model, trial []float64, modelError float64) {
	k.factor = newIdentity(len(trial))
	if !(modelError < maxSecantChange) {
		return
	}
	step := mat.NewVecDense(len(trial), m.computeStep(trial))
	direction := mat.NewVecDense(len(trial), nil)
	for i, scale := range m.scale {
		direction.SetVec(i, step.AtVec(i)/(scale*scale))
	}
	curvature := 2 * modelError / math.Pow(mat.Dot(direction, step), 2)
	k.excess.SymRankOne(k.excess, curvature, direction)
	m.hessian.SymRankOne(m.hessian, curvature, direction)
}

// update applies the BFGS update for a step and the change in gradient along it.
func (k *Correction) update(u *mat.TriDense, step, change *mat.VecDense) {
	// total is C + U⁻ᵀE U⁻¹, the Hessian in the coordinates U·step.
	whitenedExcess := mat.DenseCopyOf(k.excess).RawMatrix()
	blas64.Trsm(blas.Left, blas.Trans, 1, u.RawTriangular(), whitenedExcess)
	blas64.Trsm(blas.Right, blas.NoTrans, 1, u.RawTriangular(), whitenedExcess)
	total := mat.NewSymDense(step.Len(), whitenedExcess.Data)
	total.AddSym(total, k.factor)

	var s, y, predicted mat.VecDense
	s.MulVec(u, step)
	y.CloneFromVec(change)
	blas64.Trsv(blas.Trans, u.RawTriangular(), y.RawVector())
	predicted.MulVec(total, &s)
	observed, modelled := mat.Dot(&s, &y), mat.Dot(&s, &predicted)
	if !(modelled > 0) {
		return
	}
	// Powell's damping keeps the Hessian positive definite.
	if minimum := 0.2 * modelled; observed < minimum {
		fraction := (modelled - minimum) / (modelled - observed)
		y.ScaleVec(fraction, &y)
		y.AddScaledVec(&y, 1-fraction, &predicted)
		observed = minimum
	}
	total.SymRankOne(total, -1/modelled, &predicted)
	total.SymRankOne(total, 1/observed, &y)
	k.split(total, u)
}

// split sets C to total with its eigenvalues clamped to their limits, and E to what exceeds the upper limit.
func (k *Correction) split(total *mat.SymDense, u *mat.TriDense) {
	n := total.SymmetricDim()
	k.excess.Zero()
	var eigen mat.EigenSym
	if !eigen.Factorize(total, true) {
		k.factor = newIdentity(n)
		return
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	limit := float64(min(max(n, minEigenvalueLimit), maxEigenvalueLimit))
	// C is rebuilt, since subtracting a large excess would leave its rounding error.
	k.factor.Zero()
	for i, value := range eigen.Values(nil) {
		k.factor.SymRankOne(k.factor, min(max(value, minEigenvalue), limit), vectors.ColView(i))
		if value > limit {
			var direction mat.VecDense
			direction.MulVec(u.T(), vectors.ColView(i))
			k.excess.SymRankOne(k.excess, value-limit, &direction)
		}
	}
}
