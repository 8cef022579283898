package kernel

import (
	"math"
	"slices"

	"montecarlo/internal/simd"
)

// Profile is a function f of one number: the inner product g = a'Px, or the
// squared distance d = (a-x)'P(a-x).
type Profile interface {
	// Parameters describes each element of θ, given a typical argument.
	Parameters(typical float64) []Parameter
	// Apply writes f(x) to the block's values, ∂f/∂θ to the derivatives that it
	// requests, and f'(x) to slope. slope is nil exactly if b.Derivatives is.
	Apply(theta, x, slope []float64, b *Block)
}

var (
	cpu  = simd.Active()
	ones = slices.Repeat([]float64{1}, BlockSize*BlockSize)
)

// Identity is f(g) = g, the linear kernel.
type Identity struct{}

// Parameters implements Profile.
func (Identity) Parameters(float64) []Parameter { return nil }

// Apply implements Profile.
func (Identity) Apply(_, x, slope []float64, b *Block) {
	copy(b.Values, x)
	copy(slope, ones)
}

// Polynomial is f(g) = (g + c)^Degree, where Offset sets c. Degree is at least 1.
type Polynomial struct {
	Degree int
	Offset Constraint
}

// Parameters implements Profile.
func (f Polynomial) Parameters(typical float64) []Parameter {
	return []Parameter{f.Offset.Apply(newPositiveParameter("c", typical, 1e-6, 1e6))}
}

// Apply implements Profile.
func (f Polynomial) Apply(theta, x, slope []float64, b *Block) {
	base, power := x, ones
	if theta[0] != 0 {
		base = b.Scratch(0)
		cpu.Combine(base, 1, x, theta[0], ones)
	}
	if f.Degree > 1 {
		power = base
	}
	for range f.Degree - 2 {
		cpu.Mul(b.Scratch(1), 1, power, base)
		power = b.Scratch(1)
	}
	cpu.Mul(b.Values, 1, power, base)
	if slope != nil {
		cpu.Scale(b.Derivatives[0], float64(f.Degree), power)
	}
	if slope != nil && !b.isSlopeUnused {
		cpu.Scale(slope, float64(f.Degree), power)
	}
}

// Gaussian is f(d) = exp(-d/η), equation (31) of the paper.
type Gaussian struct{ Eta Constraint }

// Parameters implements Profile.
func (f Gaussian) Parameters(typical float64) []Parameter {
	eta := newPositiveParameter("eta", 6*typical, 1e-5, 1e5)
	eta.Role = LengthScale
	return []Parameter{f.Eta.Apply(eta)}
}

// Apply implements Profile.
func (Gaussian) Apply(theta, x, slope []float64, b *Block) {
	eta := theta[0]
	b.fillExp(-1/eta, x)
	if slope != nil {
		cpu.Mul(b.Derivatives[0], 1/(eta*eta), b.Values, x)
	}
	if slope != nil && !b.isSlopeUnused {
		cpu.Scale(slope, -1/eta, b.Values)
	}
}

// Laplacian is f(d) = exp(-r), with r = √d/η: equation (32) of the paper.
type Laplacian struct{ Eta Constraint }

// Parameters implements Profile.
func (f Laplacian) Parameters(typical float64) []Parameter { return newLengthScale(f.Eta, typical) }

// Apply implements Profile. The slope is infinite at d = 0, but there d does
// not depend on any parameter, so slope is set to zero.
func (Laplacian) Apply(theta, x, slope []float64, b *Block) {
	eta := theta[0]
	r := applyExponentialDecay(1, eta, x, b)
	if slope == nil {
		return
	}
	cpu.Mul(b.Derivatives[0], 1/eta, b.Values, r)
	if b.isSlopeUnused {
		return
	}
	for i, radius := range r {
		slope[i] = 0
		if radius > 0 {
			slope[i] = -b.Values[i] / (2 * eta * eta * radius)
		}
	}
}

// Matern32 is f(d) = (1 + r) exp(-r), with r = √(3d)/η.
type Matern32 struct{ Eta Constraint }

// Parameters implements Profile.
func (f Matern32) Parameters(typical float64) []Parameter { return newLengthScale(f.Eta, typical) }

// Apply implements Profile.
func (Matern32) Apply(theta, x, slope []float64, b *Block) {
	eta := theta[0]
	r := applyExponentialDecay(3, eta, x, b)
	if slope != nil {
		cpu.Scale(slope, -1.5/(eta*eta), b.Values)
		cpu.Mul(b.Derivatives[0], -2/eta, slope, x)
	}
	cpu.AddMul(b.Values, 1, b.Values, r)
}

// Matern52 is f(d) = (1 + r + r²/3) exp(-r), with r = √(5d)/η.
type Matern52 struct{ Eta Constraint }

// Parameters implements Profile.
func (f Matern52) Parameters(typical float64) []Parameter { return newLengthScale(f.Eta, typical) }

// Apply implements Profile.
func (Matern52) Apply(theta, x, slope []float64, b *Block) {
	eta, linear := theta[0], b.Scratch(1)
	r := applyExponentialDecay(5, eta, x, b)
	cpu.Mul(linear, 1, b.Values, r)
	cpu.AddScaled(b.Values, 1, linear)
	if slope != nil {
		cpu.Scale(slope, -5/(6*eta*eta), b.Values)
		cpu.Mul(b.Derivatives[0], -2/eta, slope, x)
	}
	cpu.AddMul(b.Values, 1.0/3, linear, r)
}

// applyExponentialDecay sets the block's values to exp(-r) and returns r = √(factor d)/η.
func applyExponentialDecay(factor, eta float64, d []float64, b *Block) []float64 {
	r := b.Scratch(0)
	cpu.Sqrt(r, factor/(eta*eta), d)
	b.fillExp(-1, r)
	return r
}

// newLengthScale returns an η that divides √d, given a typical d.
func newLengthScale(constraint Constraint, typical float64) []Parameter {
	eta := newPositiveParameter("eta", 3*math.Sqrt(typical), 1e-3, 1e4)
	eta.Role = LengthScale
	return []Parameter{constraint.Apply(eta)}
}
