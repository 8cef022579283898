package systems

import (
	"errors"
	"math"
	"testing"
)

// The expected outputs are from SciPy's solve_ivp (DOP853, rtol 1e-12), restarted at each sample.
func TestOscillatorSimulate_MatchesSciPy(t *testing.T) {
	samples := []int{1, 10, 50, 100, 199}
	for _, c := range []struct {
		system    oscillator
		amplitude float64
		expected  []float64
	}{
		{duffing, 1, []float64{1.806160341, -18.76859722, -13.83376371, 21.89690877, 19.88169537}},
		{duffing, 10, []float64{18.05893012, -8.467803621, -181.4533211, -41.09147008, -49.20784435}},
		{boucWen, 1, []float64{1.100456403, 29.43235354, 35.82610513, -31.65619831, -48.45375182}},
		{boucWen, 10, []float64{11.00407052, 124.4633456, 157.6305682, 59.92029601, -116.713368}},
	} {
		u := make([]float64, 200)
		for i := range u {
			u[i] = c.amplitude * (2*math.Sin(0.45*float64(i)) + 2*math.Cos(float64(i*i)/7))
		}
		y, err := c.system.simulate(t.Context(), [][]float64{u}, len(u))
		if err != nil {
			t.Fatal(err)
		}
		for i, sample := range samples {
			assertClose(t, "output", y[sample], c.expected[i], 1e-5)
		}
	}
}

func TestOscillatorSimulate_RejectsExtremeInput(t *testing.T) {
	_, err := resolveSystem(t, "duffing").Generate(newSettings(t, "input_variance=1e30"), 1, 0)
	assertError(t, err, "reduce input_variance")
}

// A chaotic response would make the test outputs unpredictable from the test inputs.
func TestOscillatorSimulate_ForgetsItsInitialState(t *testing.T) {
	for run, system := range []oscillator{duffing, boucWen, duffing, duffing} {
		u := Defaults().drawInput(randomStreams{run: run}.open("input"), 1500, 1)
		settled, err := system.simulate(t.Context(), [][]float64{u}, 500)
		fromRest, laterErr := system.simulate(t.Context(), [][]float64{u[500:]}, 500)
		if err := errors.Join(err, laterErr); err != nil {
			t.Fatal(err)
		}
		assertEqual(t, "outputs 500 samples after a start from rest", fromRest, settled, 0.1)
	}
}
