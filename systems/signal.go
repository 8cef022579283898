package systems

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// Every signal here is stationary with unit variance, and for the same random
// stream a shorter signal is a prefix of a longer one.

// The kinds of input and noise.
const (
	white       = "white"
	lowPass     = "low-pass"
	prbs        = "prbs"
	multisine   = "multisine"
	steps       = "steps"
	coloured    = "coloured"
	heavyTailed = "heavy-tailed"
)

// multisinePeriod is the number of samples after which a multisine repeats.
const multisinePeriod = 1024

// drawInput draws n samples of the input signal, times the amplitude.
func (s Settings) drawInput(random *rand.Rand, n int, amplitude float64) []float64 {
	u := make([]float64, n)
	switch s.Input {
	case white:
		fillAutoregressive(u, random, 0)
	case lowPass:
		fillAutoregressive(u, random, s.InputPole)
	case prbs:
		fillPRBS(u, random)
	case multisine:
		fillMultisine(u, random, s.InputBand)
	case steps:
		fillSteps(u, random, s.InputHold)
	}
	floats.Scale(amplitude*math.Sqrt(s.InputVariance), u)
	return u
}

// drawNoise draws n samples of noise. All kinds are made of the same normal draws.
func (s Settings) drawNoise(draws randomStreams, n int) []float64 {
	return s.drawNamedNoise(draws, "noise", n)
}

func (s Settings) drawNamedNoise(draws randomStreams, streamName string, n int) []float64 {
	e := make([]float64, n)
	fillAutoregressive(e, draws.open(streamName), s.getNoisePole())
	if s.Noise == heavyTailed {
		convertToStudentT(e, draws.open(streamName+" tails"), s.NoiseDegrees)
	}
	return e
}

// drawNoiseWithWarmUp returns the samples of drawNoise after those of the warm-up. A Gaussian
// autoregression is time-reversible, so the warm-up is the same process simulated backwards from
// drawNoise's first sample.
func (s Settings) drawNoiseWithWarmUp(draws randomStreams, n int) []float64 {
	e, past := s.drawNoise(draws, n), s.drawNamedNoise(draws, "warm-up noise", warmUpLength+1)
	correction := e[0] - past[0]
	for lag := range past {
		past[lag] += correction
		correction *= s.getNoisePole()
	}
	slices.Reverse(past)
	return append(past[:warmUpLength], e...)
}

func (s Settings) getNoisePole() float64 {
	if s.Noise == coloured {
		return s.NoisePole
	}
	return 0
}

// fillAutoregressive draws x_t = pole·x_{t-1} + √(1 - pole²)·w_t for normal w.
func fillAutoregressive(x []float64, random *rand.Rand, pole float64) {
	gain := math.Sqrt(1 - pole*pole)
	for t := range x {
		x[t] = random.NormFloat64()
		if t > 0 {
			x[t] = pole*x[t-1] + gain*x[t]
		}
	}
}

// convertToStudentT turns normal draws z into z·√((ν - 2)/χ²_ν), which is Student's
// t with unit variance.
func convertToStudentT(z []float64, random *rand.Rand, degrees int) {
	normal := make([]float64, degrees)
	for t := range z {
		fillAutoregressive(normal, random, 0)
		z[t] *= math.Sqrt(float64(degrees-2)) / floats.Norm(normal, 2)
	}
}

// fillPRBS runs the maximal-length shift register of x³² + x²² + x² + x + 1
// from a random state.
func fillPRBS(x []float64, random *rand.Rand) {
	const taps = 1<<31 | 1<<21 | 1<<1 | 1
	state := 1 + random.Uint32N(math.MaxUint32)
	for t := range x {
		bit := state & 1
		state = state>>1 ^ bit*taps
		x[t] = 2*float64(bit) - 1
	}
}

// fillMultisine sums equal sines with random phases, at every harmonic within
// the band, a fraction of the Nyquist frequency.
func fillMultisine(x []float64, random *rand.Rand, band float64) {
	const nyquist = multisinePeriod / 2
	harmonicCount := min(int(band*nyquist), nyquist-1)
	spectrum := make([]complex128, nyquist+1)
	for k := 1; k <= harmonicCount; k++ {
		spectrum[k] = cmplx.Rect(1/math.Sqrt(2*float64(harmonicCount)), drawUniform(random, 0, 2*math.Pi))
	}
	period := fourier.NewFFT(multisinePeriod).Sequence(nil, spectrum)
	for t := 0; t < len(x); t += multisinePeriod {
		copy(x[t:], period)
	}
}

// fillSteps holds a normal level, and leaves it with probability 1/hold at
// each sample.
func fillSteps(x []float64, random *rand.Rand, hold float64) {
	for t := range x {
		x[t] = random.NormFloat64()
		if stay := random.Float64()*hold >= 1; stay && t > 0 {
			x[t] = x[t-1]
		}
	}
}
