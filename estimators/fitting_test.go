package estimators_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/memory"
	"montecarlo/internal/numeric"
	"montecarlo/internal/parallel"
	"montecarlo/oracle"
	"montecarlo/score"
	"montecarlo/systems"
)

// plant is a dataset to be generated. Zero values give a Gaussian input and a mild nonlinearity.
type plant struct {
	samples int
	noise   float64
	input   func(t int, random *rand.Rand) float64
	output  func(u []float64) float64
}

func (p plant) generate(seed uint64) systems.Dataset {
	random := rand.New(rand.NewPCG(seed, 2))
	return systems.Dataset{Identification: p.generateRecord(random, p.noise), Test: systems.Test{Record: p.generateRecord(random, 0)}}
}

func (p plant) generateRecord(random *rand.Rand, noise float64) systems.Record {
	const history = 20
	if p.input == nil {
		p.input = func(int, *rand.Rand) float64 { return random.NormFloat64() }
	}
	if p.output == nil {
		p.output = func(u []float64) float64 { return u[2] + 0.5*u[1] - 0.3*u[0] + 0.4*u[2]*u[1] }
	}
	u, y := make([]float64, history+p.samples), slices.Repeat([]float64{math.NaN()}, history+p.samples)
	for t := range u {
		if u[t] = p.input(t, random); t >= history {
			y[t] = p.output(u[t-2:t+1]) + noise*random.NormFloat64()
		}
	}
	return systems.Record{Inputs: [][]float64{u}, Output: y}
}

func newNSSNetwork() estimators.Network {
	return estimators.Network{Kernel: kernel.NSS(kernel.TC{}, kernel.Constraint{})}
}

func newGaussianNetwork(lags int) estimators.Network {
	return estimators.Network{Kernel: kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: kernel.Plain{Lags: lags}}}
}

func newGaussianSweep(members int) estimators.Sweep {
	sweep := estimators.Sweep{Name: "m"}
	for m := 1; m <= members; m++ {
		sweep.Values, sweep.Networks = append(sweep.Values, m), append(sweep.Networks, newGaussianNetwork(m))
	}
	return sweep
}

func fitAndScore(t *testing.T, e estimators.Estimator, data systems.Dataset) (estimators.Model, float64) {
	t.Helper()
	model, err := e.Fit(t.Context(), data.Identification)
	if err != nil {
		t.Fatal(err)
	}
	result, err := score.EvaluateModel(t.Context(), model, data.Test)
	if err != nil {
		t.Fatal(err)
	}
	return model, result.Fit
}

func TestFit_HandlesRepeatedRegressorsAndNoNoise(t *testing.T) {
	inputs := map[string]func(int, *rand.Rand) float64{
		"gaussian": nil,
		"binary":   func(_ int, random *rand.Rand) float64 { return float64(2*random.IntN(2) - 1) },
		"stepped":  func(t int, _ *rand.Rand) float64 { return float64(t / 7 % 4) },
	}
	laplacian := estimators.Network{Kernel: kernel.Shaped{Radial: kernel.Laplacian{}, Inputs: kernel.DI{Lags: 3}}}
	for name, input := range inputs {
		for _, noise := range []float64{0, 0.05} {
			for i, network := range []estimators.Network{newNSSNetwork(), newGaussianNetwork(3), laplacian} {
				if _, fit := fitAndScore(t, network, plant{samples: 150, noise: noise, input: input}.generate(1)); fit < 80 {
					t.Errorf("%s input, noise %v, network %d: fit %.1f", name, noise, i, fit)
				}
			}
		}
	}
}

func TestFit_ConstantInputGivesTheMean(t *testing.T) {
	record := plant{samples: 60, noise: 1, input: func(int, *rand.Rand) float64 { return 0.1 }}.generate(1).Identification
	mean := floats.Sum(record.Output[20:]) / 60
	for _, network := range []estimators.Network{newNSSNetwork(), newGaussianNetwork(3)} {
		model, err := network.Fit(t.Context(), record)
		if err != nil {
			t.Fatal(err)
		}
		if actual, err := model.Predict(t.Context(), record, []int{40}); err != nil || !numeric.IsClose(actual[0], mean, 1e-4) {
			t.Errorf("predicted %v, expected %v (error: %v)", actual, mean, err)
		}
	}
}

func TestFit_IsInvariantToUnits(t *testing.T) {
	for _, offsets := range []regressors.Offsets{estimators.Intercept, estimators.Raw} {
		for _, network := range []estimators.Network{newNSSNetwork(), newGaussianNetwork(3)} {
			network.Offsets = offsets
			_, expected := fitAndScore(t, network, plant{samples: 120, noise: 0.2}.generate(2))
			for _, c := range []struct{ scale, shift float64 }{{1e6, 0}, {1e-6, 0}, {1, 1000}} {
				for signal := 0; signal < 2 && (c.shift == 0 || offsets != estimators.Raw); signal++ {
					data := plant{samples: 120, noise: 0.2}.generate(2)
					for _, record := range []systems.Record{data.Identification, data.Test.Record} {
						values := [][]float64{record.Inputs[0], record.Output}[signal]
						floats.Scale(c.scale, values)
						floats.AddConst(c.shift, values)
					}
					if _, actual := fitAndScore(t, network, data); !numeric.IsClose(actual, expected, 1e-3) {
						t.Errorf("offsets %d, signal %d, %+v: fit %v, expected %v", offsets, signal, c, actual, expected)
					}
				}
			}
		}
	}
}

func TestFit_RejectsDegenerateRecords(t *testing.T) {
	for expected, p := range map[string]plant{
		"the output is constant": {samples: 50, output: func([]float64) float64 { return 3 }},
		"at least 3 are needed":  {samples: 2},
	} {
		if _, err := newNSSNetwork().Fit(t.Context(), p.generate(1).Identification); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error = %v, expected %q", err, expected)
		}
	}
}

func TestFit_FlagsActiveBounds(t *testing.T) {
	data := plant{samples: 100, noise: 0.1}.generate(3)
	model, _ := fitAndScore(t, estimators.Network{Kernel: kernel.NSS(kernel.TC{Alpha: kernel.Between(0.9, 0.95)}, kernel.Constraint{}), Lags: 20}, data)
	for _, expected := range []string{"alpha at lower bound", "memory cut off by the lag limit"} {
		if flags := model.Summary().Flags; !slices.Contains(flags, expected) {
			t.Errorf("flags = %q, expected %q", flags, expected)
		}
	}
	choice, err := oracle.Choose(t.Context(), newGaussianSweep(3), data)
	if err != nil || !slices.Equal(choice.Flags(), []string{"oracle chose the largest m"}) {
		t.Errorf("flags = %q (error: %v)", choice.Flags(), err)
	}
}

func TestFit_FlagsABindingLagLimit(t *testing.T) {
	data := plant{samples: 100, noise: 0.1}.generate(3)
	for _, c := range []struct {
		lags  int
		alpha float64
		binds bool
	}{{1, 0.9, true}, {5, 0.9, true}, {9, 0.1, false}} {
		model, _ := fitAndScore(t, estimators.Network{Kernel: kernel.NSS(kernel.TC{Alpha: kernel.Fix(c.alpha)}, kernel.Constraint{}), Lags: c.lags}, data)
		if flags := model.Summary().Flags; slices.Contains(flags, "memory cut off by the lag limit") != c.binds {
			t.Errorf("%+v: flags = %q", c, flags)
		}
	}
}

func TestFit_LimitsLagsOnAShortRecord(t *testing.T) {
	for _, c := range []struct{ samples, history, requested, expected int }{
		{60, 0, 0, 30}, {400, 0, 0, 100}, {1000, 0, 0, 200}, {100, 150, 0, 150}, {100, 0, 80, 80},
	} {
		record := plant{samples: c.samples + c.history, noise: 0.1}.generate(3).Identification
		record.Inputs[0], record.Output = record.Inputs[0][20:], record.Output[20:]
		for t := range c.history {
			record.Output[t] = math.NaN()
		}
		linear := estimators.Network{Kernel: kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.TC{}}, Lags: c.requested}
		model, err := linear.Fit(t.Context(), record)
		if err != nil {
			t.Fatal(err)
		}
		responses, err := model.(estimators.Linear).ImpulseResponses(t.Context())
		if err != nil || len(responses[0].Lags) != c.expected {
			t.Errorf("%+v: %d lags (error: %v)", c, len(responses[0].Lags), err)
		}
	}
}

func TestFit_LagLimitCoversAFiniteMemory(t *testing.T) {
	const delay = 230
	delayed := func(seed uint64) systems.Record {
		record := plant{samples: 900}.generate(seed).Identification
		for t := range record.Output {
			if record.Output[t] = math.NaN(); t >= delay {
				record.Output[t] = record.Inputs[0][t-delay]
			}
		}
		return record
	}
	sum := kernel.Sum{Terms: []kernel.Kernel{
		kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.Plain{Lags: delay + 1}}, newNSSNetwork().Kernel,
	}}
	data := systems.Dataset{Identification: delayed(1), Test: systems.Test{Record: delayed(2)}}
	if _, fit := fitAndScore(t, estimators.Network{Kernel: sum}, data); fit < 99 {
		t.Errorf("fit = %.1f", fit)
	}
}

func TestFit_RejectsANonFiniteKernel(t *testing.T) {
	for _, value := range []float64{math.NaN(), math.Inf(1)} {
		nonFinite := kernel.Pointwise{Lags: kernel.Memory{Inputs: 1}, Func: func(_, _, _ []float64) float64 { return value }}
		_, err := estimators.Network{Kernel: nonFinite}.Fit(t.Context(), plant{samples: 30}.generate(1).Identification)
		if err == nil || !strings.Contains(err.Error(), "not finite") {
			t.Errorf("K = %v: error = %v", value, err)
		}
	}
}

func TestPredictStdDev_IsNeverNegative(t *testing.T) {
	data := plant{samples: 150, noise: 1e-7, output: func(u []float64) float64 { return u[2] + 0.5*u[1] + 1e-6*u[0]*u[0] }}.generate(4)
	for _, network := range []estimators.Network{newNSSNetwork(), newGaussianNetwork(3)} {
		model, _ := fitAndScore(t, network, data)
		deviations, err := model.(estimators.ProbabilisticModel).PredictStdDev(t.Context(), data.Identification, data.Identification.Measured(0))
		if err != nil || floats.HasNaN(deviations) || floats.Min(deviations) < 0 || floats.Max(deviations) > 0.01 {
			t.Errorf("deviations = %v (error: %v)", deviations, err)
		}
	}
}

func TestFit_RejectsARecordBeyondMemory(t *testing.T) {
	_, err := newNSSNetwork().Fit(t.Context(), plant{samples: 2_000_000}.generate(1).Identification)
	if _, ok := errors.AsType[*memory.ShortageError](err); !ok {
		t.Errorf("error = %v", err)
	}
}

func TestFit_IsIndependentOfCoreCount(t *testing.T) {
	data := plant{samples: 450, noise: 0.2}.generate(5)
	var expected []float64
	for _, cores := range []int{1, 2, 5} {
		ctx := parallel.WithCoreCount(t.Context(), cores)
		model, err := newNSSNetwork().Fit(ctx, data.Identification)
		if err != nil {
			t.Fatal(err)
		}
		result, err := score.EvaluateModel(ctx, model, data.Test)
		if expected == nil {
			expected = result.Predicted
		}
		if err != nil || !slices.Equal(result.Predicted, expected) {
			t.Errorf("%d cores give different predictions (error: %v)", cores, err)
		}
	}
}
