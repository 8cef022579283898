package estimators_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

var (
	arx          = kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.Plain{Lags: 1}, Outputs: kernel.Plain{Lags: 2}}
	gaussianNARX = kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: kernel.Plain{Lags: 1}, Outputs: kernel.DI{Lags: 2}}
)

func fitModel(t testing.TB, e estimators.Estimator, record systems.Record) estimators.ProbabilisticModel {
	t.Helper()
	model, err := e.Fit(t.Context(), record)
	if err != nil {
		t.Fatal(err)
	}
	return model.(estimators.ProbabilisticModel)
}

func predictRows(t testing.TB, model estimators.Model, record systems.Record, rows []int) []float64 {
	t.Helper()
	outputs, err := model.Predict(t.Context(), record, rows)
	if err != nil {
		t.Fatal(err)
	}
	return outputs
}

func TestPredict_FreeRunFollowsTheRecursion(t *testing.T) {
	truth := fixture.GenerateRecursion(2, 200, 0, fixture.ComputeSaturatingOutput)
	record, rows := fixture.HideOutputs(truth, 10)
	model := fitModel(t, estimators.Network{Kernel: gaussianNARX}, fixture.GenerateRecursion(1, 300, 1e-3, fixture.ComputeSaturatingOutput))
	run := predictRows(t, model, record, rows)
	if relativeError := floats.Distance(run, truth.Output[10:], 2) / floats.Norm(run, 2); !(relativeError <= 0.02) {
		t.Errorf("relative error %g", relativeError)
	}
	// It is the one-step prediction from its own outputs.
	copy(record.Output[10:], run)
	if again := predictRows(t, model, record, rows); !floats.EqualApprox(again, run, 1e-6) {
		t.Errorf("one step ahead differs by %g", floats.Distance(again, run, math.Inf(1)))
	}
}

func TestPredict_ReportsDivergence(t *testing.T) {
	growth := func(y1, _, u float64) float64 { return 1.05*y1 + u }
	model := fitModel(t, estimators.Network{Kernel: arx}, fixture.GenerateRecursion(1, 60, 1e-3, growth))
	measured := fixture.GenerateRecursion(2, 400, 1, fixture.ComputeResonantOutput)
	record, rows := fixture.HideOutputs(measured, 5)
	if _, err := model.Predict(t.Context(), record, rows); !errors.Is(err, estimators.ErrDiverged) {
		t.Errorf("got %v", err)
	}
	predictRows(t, model, measured, rows)
}

func TestFit_RejectsGapsThatLeaveNoPastOutputs(t *testing.T) {
	record := fixture.GenerateRecursion(1, 60, 0.1, fixture.ComputeResonantOutput)
	for row := 0; row < record.Len(); row += 3 {
		record.Output[row] = math.NaN()
	}
	if _, err := (estimators.Network{Kernel: arx}).Fit(t.Context(), record); err == nil || !strings.Contains(err.Error(), "reduce the lags in outputs=") {
		t.Errorf("got %v", err)
	}
}

func TestPredict_AllowsALargerInput(t *testing.T) {
	model := fitModel(t, estimators.Network{Kernel: arx}, fixture.GenerateRecursion(1, 100, 1e-3, fixture.ComputeResonantOutput))
	record, rows := fixture.HideOutputs(fixture.GenerateRecursion(2, 100, 0, fixture.ComputeResonantOutput), 2)
	floats.Scale(1e4, record.Inputs[0])
	predictRows(t, model, record, rows)
}

// The error of a linear free run is the noise of earlier steps, filtered by the
// impulse response h of 1/A: its variance after k steps is σ² (h_1² + ... + h_k²).
func TestPredictStdDev_PropagatesNoiseInAFreeRun(t *testing.T) {
	const noise = 0.1
	model := fitModel(t, estimators.Network{Kernel: arx}, fixture.GenerateRecursion(1, 1200, noise, fixture.ComputeResonantOutput))
	record, rows := fixture.HideOutputs(fixture.GenerateRecursion(2, 40, noise, fixture.ComputeResonantOutput), 10)
	deviations, err := model.PredictStdDev(t.Context(), record, rows)
	if err != nil {
		t.Fatal(err)
	}
	variance, h1, h2 := 0.0, 1.0, 0.0
	for k, actual := range deviations {
		if expected := noise * math.Sqrt(variance); !numeric.IsClose(actual, expected, 0.15*noise) {
			t.Errorf("step %d: got %g, expected %g", k, actual, expected)
		}
		h1, h2 = fixture.ComputeResonantOutput(h1, h2, 0), h1
		variance += h1 * h1
	}
}
