package systems

import (
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// frequencyGridLength is the length of the transform in computeUltimateGain: 13
// frequencies per period of e^(-iωn) at the largest lag, n = warmUpLength.
const frequencyGridLength = 1 << 17

// computeUltimateGain returns the smallest k > 0 at which the loop 1/(1 + kG) is unstable:
// -1 over the leftmost point at which G(e^iω) crosses the real axis. response[0] is 0,
// so the Nyquist curve encloses the origin and that point is negative.
func computeUltimateGain(response []float64) float64 {
	padded := make([]float64, frequencyGridLength)
	copy(padded, response)
	g := fourier.NewFFT(frequencyGridLength).Coefficients(nil, padded)
	leftmost := min(real(g[0]), real(g[len(g)-1]))
	for k := 1; k < len(g); k++ {
		if a, b := g[k-1], g[k]; (imag(a) < 0) != (imag(b) < 0) {
			leftmost = min(leftmost, real(a)+(real(b)-real(a))*imag(a)/(imag(a)-imag(b)))
		}
	}
	return -1 / leftmost
}

// simulateClosedLoop returns u = reference - gain·y and y = response ⊗ u + noise, from rest.
// response[0] must be 0.
func simulateClosedLoop(response []float64, gain float64, reference, noise []float64) (u, y []float64) {
	reversed := slices.Clone(response[1:])
	slices.Reverse(reversed)
	u, y = make([]float64, len(reference)), make([]float64, len(reference))
	for t := range reference {
		lagCount := min(len(reversed), t)
		y[t] = floats.Dot(reversed[len(reversed)-lagCount:], u[t-lagCount:t]) + noise[t]
		u[t] = reference[t] - gain*y[t]
	}
	return u, y
}
