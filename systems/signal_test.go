package systems

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const longLength = 200 * multisinePeriod

func checkMoments(t *testing.T, name string, x []float64, variance, correlation float64) {
	t.Helper()
	assertClose(t, name+": mean", stat.Mean(x, nil)/math.Sqrt(variance), 0, 0.04)
	assertClose(t, name+": variance", stat.Variance(x, nil)/variance, 1, 0.04)
	assertClose(t, name+": correlation at lag 1", stat.Correlation(x[1:], x[:len(x)-1], nil), correlation, 0.01)
}

func TestDrawInput_HasStatedMoments(t *testing.T) {
	for kind, correlation := range map[string]float64{white: 0, lowPass: 0.8, prbs: 0, multisine: 2 / math.Pi, steps: 0.9} {
		checkMoments(t, kind, newSettings(t, "input="+kind).drawInput(randomStreams{}.open("u"), longLength, 1), 4, correlation)
	}
	for _, u := range newSettings(t, "input=prbs").drawInput(randomStreams{}.open("u"), 100, 1) {
		assertClose(t, "size of a PRBS", math.Abs(u), 2, 0)
	}
}

func TestDrawInput_MultisineIsFlatWithinItsBand(t *testing.T) {
	u := newSettings(t, "input=multisine", "input_band=0.25").drawInput(randomStreams{}.open("u"), multisinePeriod, 1)
	for k, c := range fourier.NewFFT(len(u)).Coefficients(nil, u) {
		expected := 0.0
		if k >= 1 && k <= 128 {
			expected = 0.25 // 128 sines of power 0.25²/2 make a variance of 4.
		}
		assertClose(t, "amplitude", 2*cmplx.Abs(c)/multisinePeriod, expected, 1e-12)
	}
}

func TestDrawNoise_HasStatedDistribution(t *testing.T) {
	checkMoments(t, white, Defaults().drawNoise(randomStreams{}, longLength), 1, 0)
	checkMoments(t, coloured, newSettings(t, "noise=coloured", "noise_pole=-0.5").drawNoise(randomStreams{}, longLength), 1, -0.5)

	e := newSettings(t, "noise=heavy-tailed").drawNoise(randomStreams{}, longLength)
	student := distuv.StudentsT{Nu: 3, Sigma: math.Sqrt(1.0 / 3)}
	for _, level := range []float64{-4, -1, 0.3, 2} {
		below := 0.0
		for _, value := range e {
			if value < level {
				below++
			}
		}
		p := student.CDF(level)
		assertClose(t, "heavy-tailed distribution", below/longLength, p, 4*math.Sqrt(p*(1-p)/longLength))
	}
}
