package estimators

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/systems"
)

var rawRegressors = Regressors{Offsets: Raw, Initial: DiscardInitialRows}

func fitResponses(t *testing.T, e Estimator, record systems.Record) (Model, []ImpulseResponse) {
	model := fixture.Must(e.Fit(t.Context(), record))(t)
	return model, fixture.Must(model.(Linear).ImpulseResponses(t.Context()))(t)
}

// solveNormalEquations returns θ = (Φ'Φ + Q)⁻¹Φ'y and that inverse, for two inputs
// and a last weight that is the intercept. Q is zero if it is nil.
func solveNormalEquations(t *testing.T, record systems.Record, lags int, penalty *mat.Dense) (*mat.VecDense, *mat.Dense) {
	var entries, y []float64
	for _, row := range record.Measured(lags - 1) {
		for _, input := range record.Inputs {
			for i := range lags {
				entries = append(entries, input[row-i])
			}
		}
		entries, y = append(entries, 1), append(y, record.Output[row])
	}
	var inverse mat.Dense
	var theta mat.VecDense
	phi := mat.NewDense(len(y), 2*lags+1, entries)
	if inverse.Mul(phi.T(), phi); penalty != nil {
		inverse.Add(&inverse, penalty)
	}
	if err := inverse.Inverse(&inverse); err != nil {
		t.Fatal(err)
	}
	theta.MulVec(phi.T(), mat.NewVecDense(len(y), y))
	theta.MulVec(&inverse, mat.VecDenseCopyOf(&theta))
	return &theta, &inverse
}

func TestImpulseResponses_MatchEquation18(t *testing.T) {
	const lags, alpha, gamma = 6, 0.7, 0.01
	record := fixture.GenerateTwoInputRecord(3, 150, true)
	// Scaling an input to unit variance divides its prior by that variance.
	samples, penalty := float64(len(record.Measured(lags-1))), mat.NewDense(2*lags+1, 2*lags+1, nil)
	for i := range 2 * lags {
		deviation := stat.PopStdDev(record.Inputs[i/lags], nil)
		penalty.Set(i, i, gamma*samples*deviation*deviation/math.Pow(alpha, float64(i%lags+1)))
	}
	k := newLinearKernel(kernel.DI{Lags: lags, Alpha: kernel.Fix(alpha)})
	k.Weight = kernel.Fix(1)
	for name, c := range map[string]struct {
		estimator Estimator
		penalty   *mat.Dense
	}{
		"weight space":  {Network{Kernel: k, Gamma: kernel.Fix(gamma), Initial: DiscardInitialRows}, penalty},
		"kernel space":  {Network{Kernel: k, Gamma: kernel.Fix(gamma), Initial: DiscardInitialRows, Criterion: solver.LeaveOneOut}, penalty},
		"least squares": {LeastSquares{Memories: []int{lags}, Initial: DiscardInitialRows}, nil},
	} {
		model, responses := fitResponses(t, c.estimator, record)
		theta, inverse := solveNormalEquations(t, record, lags, c.penalty)
		noise, _ := Lookup(model.Summary().Hyperparameters, "noise_variance")
		deviations := make([]float64, 2*lags)
		for i := range deviations {
			deviations[i] = math.Sqrt(noise * inverse.At(i, i))
		}
		weights := theta.RawVector().Data
		fixture.AssertNear(t, name+": mean", slices.Concat(responses[0].Mean, responses[1].Mean), weights[:2*lags], 1e-10)
		fixture.AssertNear(t, name+": deviation", slices.Concat(responses[0].StdDev, responses[1].StdDev), deviations, 1e-8)
		atRest := systems.Record{Inputs: [][]float64{make([]float64, lags), make([]float64, lags)}, Output: make([]float64, lags)}
		fixture.AssertNear(t, name+": intercept", fixture.Must(model.Predict(t.Context(), atRest, []int{lags - 1}))(t), weights[2*lags:], 1e-10)
	}
}

// drawFromSpline draws a response with the covariance exp(-β max(t, s)) at the
// times 0, step, ...: it is Brownian motion at the transformed time exp(-βt).
func drawFromSpline(random *rand.Rand, beta, step float64, count int) []float64 {
	theta, value, previousVariance := make([]float64, count), 0.0, 0.0
	for i := count - 1; i >= 0; i-- {
		variance := math.Exp(-beta * step * float64(i))
		value += math.Sqrt(variance-previousVariance) * random.NormFloat64()
		theta[i], previousVariance = value, variance
	}
	return theta
}

// Each case returns a record of a system drawn from the estimator's prior, and
// its true response at the lags that a model reports.
func TestImpulseResponses_HaveNominalCoverage(t *testing.T) {
	const beta, lags, horizon, ticks = 0.25, 25, 10, 40 // 401 instants in the horizon
	discrete := func(random *rand.Rand) (systems.Record, []float64) {
		theta, u, y := drawFromSpline(random, beta, 1, lags), make([]float64, 300), make([]float64, 300)
		for row := range u {
			u[row], y[row] = random.NormFloat64(), random.NormFloat64()/2
			for i := range min(lags, row+1) {
				y[row] += theta[i] * u[row-i]
			}
		}
		return systems.Record{Inputs: [][]float64{u}, Output: y}, theta
	}
	// The input changes, and the output is measured, at irregular ticks of a
	// fine grid, over which the trapezoidal rule gives the convolution.
	continuous := func(random *rand.Rand) (systems.Record, []float64) {
		theta, record := drawFromSpline(random, beta, 1.0/ticks, horizon*ticks+1), systems.Record{Inputs: make([][]float64, 1)}
		var held []float64
		for range 100 {
			u, y := random.NormFloat64(), random.NormFloat64()/2
			for i := range min(horizon*ticks, len(held)) {
				y += (theta[i] + theta[i+1]) / 2 * held[len(held)-1-i] / ticks
			}
			record.Inputs[0], record.Output = append(record.Inputs[0], u), append(record.Output, y)
			record.Times = append(record.Times, float64(len(held))/ticks)
			held = append(held, slices.Repeat([]float64{u}, 10+random.IntN(60))...)
		}
		return record, theta
	}
	// With the prior's own hyperparameters, γN is the noise's variance. A band at
	// tuned ones leaves out their uncertainty, and covers a little less.
	alpha := math.Exp(-beta)
	tc, spline := newLinearKernel(kernel.TC{Lags: lags, Alpha: kernel.Fix(alpha)}), kernel.Continuous{Horizon: horizon, Beta: kernel.Fix(beta)}
	for name, c := range map[string]struct {
		estimator   Estimator
		draw        func(*rand.Rand) (systems.Record, []float64)
		minCoverage float64
	}{
		"tc":            {Network{Kernel: tc, Gamma: kernel.Fix(alpha / 4 / 285), Regressors: rawRegressors}, discrete, 0.935},
		"continuous":    {Network{Kernel: spline, Gamma: kernel.Fix(1.0 / 4 / 95), Regressors: rawRegressors}, continuous, 0.935},
		"least squares": {LeastSquares{Memories: []int{lags}, Regressors: rawRegressors}, discrete, 0.935},
		"tuned tc":      {Network{Kernel: newLinearKernel(kernel.TC{Lags: lags}), Regressors: rawRegressors}, discrete, 0.9},
	} {
		random, covered, total := rand.New(rand.NewPCG(5, 6)), 0.0, 0.0
		for range 200 {
			record, truth := c.draw(random)
			_, responses := fitResponses(t, c.estimator, record)
			for i, expected := range truth {
				if total++; math.Abs(responses[0].Mean[i]-expected) < 1.96*responses[0].StdDev[i] {
					covered++
				}
			}
		}
		t.Logf("%s: the 95%% band covers %.1f%%", name, 100*covered/total)
		if covered/total < c.minCoverage || covered/total > 0.965 {
			t.Errorf("%s: the coverage is not nominal", name)
		}
	}
}

func TestImpulseResponses_IntegrateToTheStepResponse(t *testing.T) {
	data := fixture.Simulate(t, "continuous", "samples", "100", "pole_radius", "0.6", "history", "30")
	model, responses := fitResponses(t, Network{Kernel: kernel.Continuous{Horizon: 12}, Regressors: rawRegressors}, data.Identification)
	// The response to a unit step is the integral of the impulse response.
	r := responses[0]
	step := systems.Record{Inputs: [][]float64{slices.Repeat([]float64{1}, len(r.Lags))}, Output: make([]float64, len(r.Lags)), Times: r.Lags}
	integral := make([]float64, len(r.Lags))
	for i := 1; i < len(integral); i++ {
		integral[i] = integral[i-1] + (r.Mean[i-1]+r.Mean[i])/2*(r.Lags[i]-r.Lags[i-1])
	}
	fixture.AssertNear(t, "step response", fixture.Must(model.Predict(t.Context(), step, step.Measured(0)))(t), integral, 1e-3)

	// In milliseconds, the response is scaled by 1/1000.
	floats.Scale(1000, data.Identification.Times)
	_, slow := fitResponses(t, Network{Kernel: kernel.Continuous{Horizon: 12_000}, Regressors: rawRegressors}, data.Identification)
	floats.Scale(1000, slow[0].Mean)
	fixture.AssertNear(t, "response in other units", slow[0].Mean, r.Mean, 1e-6)
}

func TestLeastSquares_SelectsMemoryAndRejectsTooManyLags(t *testing.T) {
	record := fixture.Simulate(t, "u[t] - 2*u[t-1] + 3*u[t-3]").Identification
	e := LeastSquares{Memories: []int{1, 2, 3, 4, 5, 6, 7, 8}}
	model, responses := fitResponses(t, e, record)
	fixture.AssertNear(t, "response", responses[0].Mean, []float64{1, -2, 0, 3}, 0.03)
	restored := fixture.Must(e.Restore(t.Context(), record, model.Summary().Hyperparameters))(t)
	rows := record.Measured(0)
	fixture.AssertNear(t, "restored", fixture.Must(restored.Predict(t.Context(), record, rows))(t), fixture.Must(model.Predict(t.Context(), record, rows))(t), 0)

	if _, err := (LeastSquares{Memories: []int{1100}}).Fit(t.Context(), record); err == nil || !strings.Contains(err.Error(), "at least 1102 samples") {
		t.Errorf("more lags than samples: %v", err)
	}
	periodic := fixture.Simulate(t, "u[t]", "input", "multisine", "input_band", "0.002", "snr", "1e6")
	model, responses = fitResponses(t, LeastSquares{Memories: []int{10}, Regressors: rawRegressors}, periodic.Identification)
	fixture.AssertNear(t, "one sine", fixture.Must(model.Predict(t.Context(), periodic.Test.Record, rows))(t), periodic.Test.Output[rows[0]:], 1e-3)
	if len(model.Summary().Flags) != 1 || !math.IsNaN(responses[0].StdDev[0]) {
		t.Errorf("one sine cannot determine ten lags, yet the flags are %q and a deviation is %v", model.Summary().Flags, responses[0].StdDev[0])
	}
}
