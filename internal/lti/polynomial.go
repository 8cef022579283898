// Package lti holds the monic polynomials of linear time-invariant filters, and
// the autoregressive processes that they define.
//
// A run is a sequence of consecutive samples without NaN, not a Monte Carlo run.
package lti

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Monic holds a_1, ..., a_n of A(q) = 1 + a_1 q⁻¹ + ... + a_n q⁻ⁿ.
type Monic []float64

// flushToZeroThreshold is the magnitude below which a filter's output is set to zero,
// because arithmetic on subnormal numbers is slow.
const flushToZeroThreshold = 1e-100

// Divide replaces x by x/A, with zero initial conditions.
func (a Monic) Divide(x []float64) {
	for t, value := range x {
		past := x[max(t-len(a), 0):t]
		for i, earlier := range past {
			value -= a[len(past)-1-i] * earlier
		}
		if math.Abs(value) < flushToZeroThreshold {
			value = 0
		}
		x[t] = value
	}
}

// Multiply replaces x by A x, with zero initial conditions.
func (a Monic) Multiply(x []float64) {
	for t := len(x) - 1; t > 0; t-- {
		for j, coefficient := range a[:min(t, len(a))] {
			x[t] += coefficient * x[t-1-j]
		}
	}
}

// Times returns the product of two polynomials.
func (a Monic) Times(b Monic) Monic {
	product := slices.Concat([]float64{1}, a, make([]float64, len(b)))
	b.Multiply(product)
	return product[1:]
}

// EvaluateAtOne returns A(1), the reciprocal of the static gain of 1/A.
func (a Monic) EvaluateAtOne() float64 { return 1 + floats.Sum(a) }

// Roots returns the poles of 1/A. They are NaN if a coefficient is not finite.
func (a Monic) Roots() []complex128 {
	if len(a) == 0 {
		return nil
	}
	companion := mat.NewDense(len(a), len(a), nil)
	for j, coefficient := range a {
		companion.Set(0, j, -coefficient)
		if j > 0 {
			companion.Set(j, j-1, 1)
		}
	}
	var eigen mat.Eigen
	if math.IsNaN(0*floats.Sum(a)) || !eigen.Factorize(companion, mat.EigenNone) {
		return slices.Repeat([]complex128{cmplx.NaN()}, len(a))
	}
	return eigen.Values(nil)
}

// SpectralRadius returns the largest modulus of a root.
func (a Monic) SpectralRadius() float64 {
	radius := 0.0
	for _, root := range a.Roots() {
		radius = max(radius, cmplx.Abs(root))
	}
	return radius
}

// FromRoots returns the polynomial with the given roots, which must be real or
// in conjugate pairs.
func FromRoots(roots []complex128) Monic {
	a := Monic{}
	for _, root := range roots {
		switch {
		case imag(root) == 0:
			a = a.Times(Monic{-real(root)})
		case !(imag(root) < 0):
			a = a.Times(Monic{-2 * real(root), real(root)*real(root) + imag(root)*imag(root)})
		}
	}
	return a
}

// Stabilize moves each root outside the unit circle radially onto it.
func (a Monic) Stabilize() Monic {
	if _, isStable := a.Reflections(); isStable {
		return a
	}
	roots := a.Roots()
	for i, root := range roots {
		if modulus := cmplx.Abs(root); modulus > 1 {
			roots[i] = complex(real(root)/modulus, imag(root)/modulus)
		}
	}
	return FromRoots(roots)
}

// Reflections returns the reflection coefficients by the step-down recursion, and
// whether all roots are strictly inside the unit circle. If not, it returns nil.
func (a Monic) Reflections() ([]float64, bool) {
	reflections := slices.Clone([]float64(a))
	for n := len(a) - 1; n >= 0; n-- {
		k := reflections[n]
		if !(math.Abs(k) < 1) {
			return nil, false
		}
		for i, j := 0, n-1; i <= j; i, j = i+1, j-1 {
			reflections[i], reflections[j] = (reflections[i]-k*reflections[j])/(1-k*k), (reflections[j]-k*reflections[i])/(1-k*k)
		}
	}
	return reflections, true
}

// stepUp returns the polynomial of the next order, with reflection coefficient k.
func (a Monic) stepUp(k float64) Monic {
	next := append(slices.Clone(a), k)
	for i := range a {
		next[i] += k * a[len(a)-1-i]
	}
	return next
}
