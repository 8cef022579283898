package systems

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestComputeUltimateGain_MatchesClosedForms(t *testing.T) {
	// The closed-loop polynomials are z + 2k, z - 2k, and z² + k z + k, whose roots have modulus √k.
	assertClose(t, "delay", computeUltimateGain([]float64{0, 2}), 0.5, 1e-9)
	assertClose(t, "inverted delay", computeUltimateGain([]float64{0, -2}), 0.5, 1e-9)
	assertClose(t, "two lags", computeUltimateGain([]float64{0, 1, 1}), 1, 1e-8)
}

func TestComputeUltimateGain_IsTheStabilityLimit(t *testing.T) {
	impulse, noise := make([]float64, 6000), make([]float64, 6000)
	impulse[0] = 1
	for run := range 5 {
		response := Defaults().drawResponse(randomStreams{run: run})
		gain := computeUltimateGain(response)
		for factor, isStable := range map[float64]bool{0.95: true, 1.05: false} {
			_, y := simulateClosedLoop(response, factor*gain, impulse, noise)
			if decays := floats.Norm(y[5000:], 2) < floats.Norm(y[:1000], 2); decays != isStable {
				t.Errorf("run %d at %v of the ultimate gain: the response decays: %t", run, factor, decays)
			}
		}
	}
}

func TestGenerate_ClosesTheLoopOnMeasuredOutputs(t *testing.T) {
	common := []string{"noise=coloured", "snr=2", "history=2000"}
	open, closed := generateData(t, "linear", 3, common...), generateData(t, "linear", 3, append(common, "feedback=0.5")...)
	theta, u, y := closed.Test.ImpulseResponse, closed.Identification.Inputs[0], listOutputs(closed.Identification)
	reference := open.Identification.Inputs[0]
	assertEqual(t, "control law", u[2000:], floats.AddScaledTo(make([]float64, 1000), reference[2000:], -0.5*computeUltimateGain(theta), y), 1e-12)
	computeNoise := func(u, y []float64) []float64 {
		return floats.SubTo(make([]float64, 1000), y, convolve(theta, u, 1000))
	}
	assertEqual(t, "noise", computeNoise(u, y), computeNoise(reference, listOutputs(open.Identification)), 1e-10)
	assertEqual(t, "test outputs", listOutputs(closed.Test.Record), listOutputs(open.Test.Record), 0)

	assertError(t, newSettings(t, "feedback=0.5", FileKey+"="+writeResponseFile(t, "1\n0.5\n")).Check(1), "needs a delay")
}

func TestDrawNoiseWithWarmUp_IsStationaryAtEndOfWarmUp(t *testing.T) {
	settings := newSettings(t, "noise=coloured")
	var before, after []float64
	for run := range 300 {
		e := settings.drawNoiseWithWarmUp(randomStreams{run: run}, 1)
		before, after = append(before, e[warmUpLength-1]), append(after, e[warmUpLength])
	}
	assertClose(t, "correlation", stat.Correlation(before, after, nil), 0.8, 0.07)
	assertClose(t, "variance", stat.Variance(before, nil), 1, 4*math.Sqrt(2.0/300))
}
