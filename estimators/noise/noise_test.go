package noise_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/internal/numeric"
)

// processes are the test cases.
var processes = map[string]noise.Process{
	"white": noise.White{},
	"ar(1)": noise.Autoregressive{Lags: 1},
	"ar(4)": noise.Autoregressive{Lags: 4},
	"drift": noise.Drift{},
}

// The covariance must have a Cholesky factor, and the prediction-error filter must whiten it.
func TestProcess_IsPositiveDefiniteAndHasItsOrder(t *testing.T) {
	const size = 12
	for name, process := range processes {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			var psi []float64
			for _, p := range process.Parameters() {
				psi = append(psi, p.Interpolate(rapid.Float64Range(0.3, 0.7).Draw(t, p.Name)))
			}
			r, covariance := process.Autocorrelation(psi, size), mat.NewSymDense(size, nil)
			for i := range size {
				for j := range i + 1 {
					covariance.SetSym(i, j, r[i-j])
				}
			}
			if r[0] != 1 || !new(mat.Cholesky).Factorize(covariance) {
				t.Fatalf("%v is not the autocorrelation of a process", r)
			}
			if process.Order() == kernel.Infinite {
				return
			}
			filter := noise.NewFilter(process, psi)
			for lag, expected := 0, filter.InnovationVariance; lag < size; lag, expected = lag+1, 0 {
				actual := 0.0
				for j, a := range filter.Coefficients {
					actual += a * covariance.At(j, lag)
				}
				if !numeric.IsClose(actual, expected, 1e-9) {
					t.Fatalf("the innovation's covariance with lag %d is %v, expected %v", lag, actual, expected)
				}
			}
		}))
	}
}

// e_t = 2ρ cos(ω) e_{t-1} - ρ² e_{t-2} + w_t has r_k = ρ^k sin(kω + φ) / sin φ.
func TestAutoregressive_MatchesClosedForm(t *testing.T) {
	const radius, frequency = 0.9, 0.7
	first, second := 2*radius*math.Cos(frequency), -radius*radius
	phase := math.Atan((1 + radius*radius) / (1 - radius*radius) * math.Tan(frequency))
	expected := make([]float64, 30)
	for k := range expected {
		expected[k] = math.Pow(radius, float64(k)) * math.Sin(float64(k)*frequency+phase) / math.Sin(phase)
	}
	process, psi := noise.Autoregressive{Lags: 2}, []float64{first / (1 - second), second}
	fixture.AssertNear(t, "autocorrelation", process.Autocorrelation(psi, len(expected)), expected, 1e-12)
	fixture.AssertNear(t, "filter", noise.NewFilter(process, psi).Coefficients, []float64{1, -first, -second}, 1e-12)
}
