package systems

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// plant is one draw of a system.
type plant struct {
	// simulate returns the noiseless outputs for the last n samples of the inputs.
	simulate func(ctx context.Context, inputs [][]float64, n int) ([]float64, error)
	// response is the impulse response of a plant that is linear in discrete time.
	response []float64
	// modes is set instead of simulate and response for a continuous-time linear plant.
	modes []mode
}

// newStablePlant returns a plant of one input whose simulation cannot fail.
func newStablePlant(simulate func(u []float64, n int) []float64) plant {
	return plant{simulate: func(_ context.Context, inputs [][]float64, n int) ([]float64, error) {
		return simulate(inputs[0], n), nil
	}}
}

const wienerHammersteinName = "wiener-hammerstein"

// Builtin returns the systems that have a name.
func Builtin() []System {
	return []System{
		newBuiltin("S1", "the paper's polynomial f of seven lags", drawS1, nil),
		newBuiltin("S2", "S1 plus a random linear system", drawS2, linearBlockKeys),
		newBuiltin("linear", "a random linear system", drawLinear, slices.Concat(linearBlockKeys, []string{feedbackKey})),
		newBuiltin("hammerstein", "a smooth static nonlinearity, then a random linear system", drawHammerstein, linearBlockKeys),
		newBuiltin("wiener", "a random linear system, then a smooth static nonlinearity", newWienerFamily(smoothNonlinearity), linearBlockKeys),
		newBuiltin(wienerHammersteinName, "a smooth static nonlinearity between two random linear systems", drawWienerHammerstein, linearBlockKeys),
		newBuiltin("saturation", "a random linear system whose output is clipped", newWienerFamily(saturate), linearBlockKeys),
		newBuiltin("continuous", "a random linear system in continuous time, sampled at jittered instants", drawContinuous, slices.Concat(randomResponseKeys, []string{jitterKey})),
		newBuiltin("duffing", "an oscillator with a hardening cubic spring", duffing.drawPlant, nil),
		newBuiltin("bouc-wen", "an oscillator with Bouc-Wen hysteresis", boucWen.drawPlant, nil),
	}
}

func newBuiltin(name, description string, drawPlant func(Settings, randomStreams) plant, usedPlantKeys []string) System {
	return System{Name: name, Description: description, definition: name, inputCount: 1, usedPlantKeys: usedPlantKeys, drawPlant: drawPlant}
}

// evaluatePolynomial returns the last n values of f(x_t) in the paper's section 4.3.
func evaluatePolynomial(u []float64, n int) []float64 {
	y := make([]float64, n)
	for i := range y {
		t := len(u) - n + i
		u0, u1, u2, u3, u4, u5, u6 := u[t], u[t-1], u[t-2], u[t-3], u[t-4], u[t-5], u[t-6]
		y[i] = u0 + 0.6*u1 + 0.35*(u2+u4) - 0.25*u3*u3 +
			0.2*(u5+u6) + 0.9*u3 + 0.25*u0*u1 + 0.75*u2*u2*u2 -
			u1*u2 + 0.5*(u0*u0+u0*u2+u1*u3)
	}
	return y
}

func drawS1(Settings, randomStreams) plant { return newStablePlant(evaluatePolynomial) }

func drawS2(s Settings, draws randomStreams) plant {
	theta := s.drawResponse(draws)
	return newStablePlant(func(u []float64, n int) []float64 {
		y := evaluatePolynomial(u, n)
		floats.Add(y, convolve(theta, u, n))
		return y
	})
}

func drawLinear(s Settings, draws randomStreams) plant {
	theta := s.drawResponse(draws)
	p := newStablePlant(func(u []float64, n int) []float64 { return convolve(theta, u, n) })
	p.response = theta
	return p
}

func drawHammerstein(s Settings, draws randomStreams) plant {
	theta := s.drawResponse(draws)
	return newStablePlant(func(u []float64, n int) []float64 {
		return convolve(theta, mapValues(smoothNonlinearity, u), n)
	})
}

// newWienerFamily draws systems ‖θ‖·f(θ ⊗ u / ‖θ‖), so that the argument of f has
// about the variance of u for any ‖θ‖.
func newWienerFamily(f func(float64) float64) func(Settings, randomStreams) plant {
	return func(s Settings, draws randomStreams) plant {
		theta := s.drawResponse(draws)
		norm := floats.Norm(theta, 2)
		scaled := func(v float64) float64 { return norm * f(v/norm) }
		return newStablePlant(func(u []float64, n int) []float64 {
			return mapValues(scaled, convolve(theta, u, n))
		})
	}
}

func drawWienerHammerstein(s Settings, draws randomStreams) plant {
	inputBlock, theta := s.drawUnitResponse(draws, "front"), s.drawResponse(draws)
	return newStablePlant(func(u []float64, n int) []float64 {
		return convolve(theta, mapValues(smoothNonlinearity, convolve(inputBlock, u, n+len(theta)-1)), n)
	})
}

// smoothNonlinearity has an odd and an even part, and is no polynomial.
func smoothNonlinearity(v float64) float64 { return 2*math.Tanh(v/2) + v*v/8 }

// saturate clips at one standard deviation of the default input.
func saturate(v float64) float64 { return min(max(v, -2), 2) }

func mapValues(f func(float64) float64, x []float64) []float64 {
	y := make([]float64, len(x))
	for t, v := range x {
		y[t] = f(v)
	}
	return y
}
