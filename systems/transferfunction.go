package systems

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// zeroRadius bounds the zeros of a random transfer function.
const zeroRadius = 0.95

// drawResponse returns the impulse response, from lag 0, of a system's main linear
// block: the run's column of the file if there is one, or a random one.
func (s Settings) drawResponse(draws randomStreams) []float64 {
	if s.responses != nil {
		return s.responses.getResponse(draws.run)
	}
	response := s.drawUnitResponse(draws, "system")
	floats.Scale(s.Norm, response)
	return response
}

// drawUnitResponse draws a stable transfer function with one step of delay and
// unit ℓ2 norm. Its impulse response ends where it falls below rounding error.
func (s Settings) drawUnitResponse(draws randomStreams, streamName string) []float64 {
	poles := drawRoots(draws.open(streamName+" poles"), s.Order, s.PoleRadius)
	zeros := drawRoots(draws.open(streamName+" zeros"), s.Order, zeroRadius)

	// One section (1 - z q⁻¹)/(1 - p q⁻¹) at a time: the coefficients of the
	// expanded polynomials would lose the roots of a high order to rounding.
	signal := make([]complex128, min(warmUpLength, int(float64(50+s.Order)/(1-s.PoleRadius))))
	signal[1] = 1
	for k, pole := range poles {
		var in, out complex128
		for t, x := range signal {
			in, out = x, x-zeros[k]*in+pole*out
			signal[t] = out
		}
	}
	response := make([]float64, len(signal))
	for t, x := range signal {
		response[t] = real(x)
	}
	floats.Scale(1/floats.Norm(response, 2), response)
	for math.Abs(response[len(response)-1]) < 1e-17 {
		response = response[:len(response)-1]
	}
	return response
}

// drawRoots adds a real root or a conjugate pair, with equal probability,
// until there are count of them.
func drawRoots(random *rand.Rand, count int, radius float64) []complex128 {
	roots := make([]complex128, 0, count)
	for len(roots) < count {
		if random.Float64() < 0.5 || len(roots) == count-1 {
			roots = append(roots, complex(drawUniform(random, -radius, radius), 0))
			continue
		}
		root := cmplx.Rect(drawUniform(random, 0, radius), drawUniform(random, 0, math.Pi))
		roots = append(roots, root, cmplx.Conj(root))
	}
	return roots
}

// convolve returns the last n samples of response ⊗ u, with u zero before its start.
func convolve(response, u []float64, n int) []float64 {
	reversed := slices.Clone(response)
	slices.Reverse(reversed)
	y := make([]float64, n)
	for i := range y {
		end := len(u) - n + i + 1
		lags := min(len(reversed), end)
		y[i] = floats.Dot(reversed[len(reversed)-lags:], u[end-lags:end])
	}
	return y
}
