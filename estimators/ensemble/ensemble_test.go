package ensemble_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/ensemble"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/parallel"
	"montecarlo/systems"
)

var (
	arx          = kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.Plain{Lags: 1}, Outputs: kernel.Plain{Lags: 2}}
	gaussianNARX = kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: kernel.Plain{Lags: 1}, Outputs: kernel.DI{Lags: 2}}
)

func newEnsemble(kernels ...kernel.Kernel) (e ensemble.Estimator) {
	for _, k := range kernels {
		e.Networks = append(e.Networks, estimators.Network{Kernel: k})
	}
	return e
}

// Noise on the measured output biases a short model of past outputs, which
// still predicts best one step ahead.
func TestFit_PrefersTheKernelThatSimulatesWell(t *testing.T) {
	identification, random := fixture.GenerateRecursion(1, 250, 0, fixture.ComputeResonantOutput), rand.New(rand.NewPCG(3, 0))
	for i := range identification.Output {
		identification.Output[i] += 0.5 * random.NormFloat64()
	}
	fir := kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.DC{Lags: 15}}
	truth := fixture.GenerateRecursion(2, 200, 0, fixture.ComputeResonantOutput)
	record, rows := fixture.HideOutputs(truth, 20)
	computeError := func(model estimators.Model) float64 {
		return floats.Distance(fixture.Must(model.Predict(t.Context(), record, rows))(t), truth.Output[20:], 2)
	}
	chosen, maximumLikelihood := fixture.Must(newEnsemble(arx, fir).Fit(t.Context(), identification))(t), fixture.Must(estimators.Network{Kernel: arx}.Fit(t.Context(), identification))(t)
	share, _ := estimators.Lookup(chosen.Summary().Hyperparameters, "k2.share")
	if share < 0.7 || !(computeError(chosen) <= computeError(maximumLikelihood)/2) {
		t.Errorf("the impulse response has the share %g, and the error is %g against %g", share, computeError(chosen), computeError(maximumLikelihood))
	}
}

func TestFit_IsIndependentOfUnitsAndCoreCount(t *testing.T) {
	e, identification := newEnsemble(arx, gaussianNARX), fixture.GenerateRecursion(1, 120, 0.05, fixture.ComputeSaturatingOutput)
	record, rows := fixture.HideOutputs(fixture.GenerateRecursion(2, 50, 0, fixture.ComputeSaturatingOutput), 5)
	expected := fixture.Must(fixture.Must(e.Fit(t.Context(), identification))(t).Predict(t.Context(), record, rows))(t)

	singleCore, err := e.Fit(parallel.WithCoreCount(t.Context(), 1), identification)
	if err != nil || !slices.Equal(fixture.Must(singleCore.Predict(t.Context(), record, rows))(t), expected) {
		t.Errorf("one core gives another model, or %v", err)
	}
	convert := func(signal []float64, scale float64) {
		floats.AddConst(1000, signal)
		floats.Scale(scale, signal)
	}
	for _, r := range []systems.Record{identification, record} {
		convert(r.Inputs[0], 1e6)
		convert(r.Output, 1e-6)
	}
	convert(expected, 1e-6)
	if gap := floats.Distance(fixture.Must(fixture.Must(e.Fit(t.Context(), identification))(t).Predict(t.Context(), record, rows))(t), expected, math.Inf(1)); !(gap <= 1e-9) {
		t.Errorf("other units move a prediction by %g", gap/1e-6)
	}
}

func TestFit_ReducesOutputLagsForGaps(t *testing.T) {
	identification := fixture.GenerateRecursion(1, 300, 0.05, fixture.ComputeResonantOutput)
	for i := 14; i < 300; i += 15 {
		identification.Output[i] = math.NaN()
	}
	long := kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.Plain{Lags: 2}, Outputs: kernel.DI{Lags: 12}}
	// Each of the 20 runs of 14 outputs loses as many rows as there are past outputs.
	for _, c := range []struct {
		estimators.Estimator
		samples int
		flag    string
	}{
		{estimators.Network{Kernel: long}, 20 * (14 - 12), "over a tenth of the rows left out for gaps in their past outputs"},
		{newEnsemble(long), 20 * (14 - 4), "past outputs cut to 4 lags by gaps"},
	} {
		if summary := fixture.Must(c.Fit(t.Context(), identification))(t).Summary(); summary.Samples != c.samples || !slices.Contains(summary.Flags, c.flag) {
			t.Errorf("%d samples and the flags %q, expected %d and %q", summary.Samples, summary.Flags, c.samples, c.flag)
		}
	}
}

func TestFit_RejectsTooFewRows(t *testing.T) {
	if _, err := newEnsemble(arx).Fit(t.Context(), fixture.GenerateRecursion(1, 20, 0.1, fixture.ComputeResonantOutput)); err == nil || !strings.Contains(err.Error(), "at least 32") {
		t.Errorf("got %v", err)
	}
}

var longNARX = kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: kernel.TC{Lags: 100}, Outputs: kernel.DI{Lags: 4}}

func BenchmarkFreeRunFit(b *testing.B) {
	identification := fixture.GenerateRecursion(1, 1000, 0.05, fixture.ComputeSaturatingOutput)
	for b.Loop() {
		fixture.Must(newEnsemble(longNARX).Fit(b.Context(), identification))(b)
	}
}

func BenchmarkFreeRunOfTenThousandSteps(b *testing.B) {
	model := fixture.Must(estimators.Network{Kernel: longNARX}.Fit(b.Context(), fixture.GenerateRecursion(1, 1000, 0.05, fixture.ComputeSaturatingOutput)))(b)
	record, rows := fixture.HideOutputs(fixture.GenerateRecursion(2, 10_010, 0, fixture.ComputeSaturatingOutput), 10)
	for b.Loop() {
		fixture.Must(model.Predict(b.Context(), record, rows))(b)
	}
}
