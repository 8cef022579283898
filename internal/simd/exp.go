package simd

import "math"

// Exp sets dst = exp(α x), with a relative error of about ε |α x| from rounding the exponent. Results below
// 2⁻¹⁰²² may become zero, since subnormal numbers are slow, and results above 1e308 infinite.
func (p *Backend) Exp(dst []float64, alpha float64, x []float64) {
	applyUnary(p.exp2, exp2Plain, dst, x, alpha*math.Log2E)
}

// CoarseExpError bounds the relative error of CoarseExp.
const CoarseExpError = 6e-11

// CoarseExp is a faster Exp, for α x <= 0.
func (p *Backend) CoarseExp(dst []float64, alpha float64, x []float64) {
	applyUnary(p.coarseExp2, exp2Plain, dst, x, alpha*math.Log2E)
}

// minExponent is the binary exponent of the smallest normal float64.
const minExponent = -1022

// The assembly for AVX2 and NEON reads the constants in this order. The polynomials are
// Chebyshev approximations of 2^r for |r| <= 1/2, from the highest power down.
//
//nolint:unused // Only assembly reads them.
var (
	exp2Constants = [...]float64{
		minExponent - 1, 1024, // clamps whose powers of two encode 0 and +Inf
		0x1.8p52 + 1023, // adding this rounds to an integer, and biases it
	}
	exp2Polynomial = [...]float64{
		4.4558180309131894e-10, 7.0725862145606216e-09, 1.0178057086967843e-07, 1.3215442586429446e-06,
		1.5252733841558449e-05, 0.00015403530441738847, 0.0013333558146406469, 0.009618129107606887,
		0.055504108664821625, 0.24022650695910097, 0.6931471805599453, 1,
	}
	coarseExp2Polynomial = [...]float64{
		1.5303700711365693e-05, 0.00015469729214118296, 0.0013333478473685416, 0.009618025613318034,
		0.055504109063258665, 0.24022651213498092, 0.6931471805568324, 0.9999999999595618,
	}
)

// These are the same for AVX-512, where 0 <= r <= 1/16.
//
//nolint:unused // Only assembly reads them.
var (
	exp2TableConstants = [...]float64{
		// 2^(k/16) for k < 16.
		1, 1.0442737824274138, 1.0905077326652577, 1.1387886347566916,
		1.189207115002721, 1.241857812073484, 1.2968395546510096, 1.3542555469368927,
		math.Sqrt2, 1.4768261459394993, 1.5422108254079407, 1.6104903319492543,
		1.681792830507429, 1.7562521603732995, 1.8340080864093424, 1.9152065613971474,
		minExponent,
		0x1.8p48, // adding this rounds to a multiple of 1/16
	}
	exp2TablePolynomial = [...]float64{
		0.00015692477082120772, 0.0013331519531652465, 0.009618135725550642, 0.055504108567779896,
		0.24022650695962094, 0.6931471805599448, 1,
	}
	coarseExp2TablePolynomial = [...]float64{
		0.009828930860810502, 0.055492537316250035, 0.24022676568057053, 0.6931471785371542, 1.0000000000025289,
	}
)
