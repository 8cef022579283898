package auto_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"montecarlo/estimators"
	"montecarlo/estimators/auto"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/spec"
	"montecarlo/score"
	"montecarlo/systems"
)

// plant returns the next noiseless output, given the input and that output at each lag.
type plant func(u, y func(lag int) float64) float64

func lag(u, y func(int) float64) float64 { return 0.8*y(1) + 0.6*u(1) }

// generate drives a plant from rest with a white input, and adds AR(1) noise.
func generate(p plant, rowCount int, noiseStdDev, noisePole float64, seed uint64) systems.Record {
	random := rand.New(rand.NewPCG(seed, 0))
	input, noiseless, output, disturbance := make([]float64, rowCount), make([]float64, rowCount), make([]float64, rowCount), 0.0
	for t := range input {
		readPast := func(signal []float64) func(int) float64 {
			return func(lag int) float64 {
				if lag > t {
					return 0
				}
				return signal[t-lag]
			}
		}
		input[t] = random.NormFloat64()
		noiseless[t] = p(readPast(input), readPast(noiseless))
		disturbance = noisePole*disturbance + noiseStdDev*math.Sqrt(1-noisePole*noisePole)*random.NormFloat64()
		output[t] = noiseless[t] + disturbance
	}
	return systems.Record{Inputs: [][]float64{input}, Output: output}
}

// fitAndCheck requires a test fit, and that the model's structure restores it.
func fitAndCheck(t *testing.T, p plant, record systems.Record, minFit float64) estimators.Summary {
	model, test := fixture.Must(auto.Estimator{}.Fit(t.Context(), record))(t), systems.Test{Record: generate(p, 300, 0, 0, 99), Skip: 50}
	summary, result := model.Summary(), fixture.Must(score.EvaluateModel(t.Context(), model, test))(t)
	if !(result.Fit >= minFit) || len(summary.Notes) == 0 {
		t.Errorf("%s has the fit %.1f, expected %.0f; notes: %q", summary.Structure, result.Fit, minFit, summary.Notes)
	}
	restorer := fixture.Must(spec.New().Compile(summary.Structure, spec.Options{}))(t).Estimator.(estimators.Restorer)
	restored := fixture.Must(restorer.Restore(t.Context(), record.WithoutOutputs(summary.Outliers), summary.Hyperparameters))(t)
	fixture.AssertNear(t, "restored", fixture.Must(score.EvaluateModel(t.Context(), restored, test))(t).Predicted, result.Predicted, 1e-6)
	return summary
}

func TestFit_SelectsTheFamily(t *testing.T) {
	for name, c := range map[string]struct {
		plant             plant
		noisePole, minFit float64
		expected          string
	}{
		"low order":      {lag, 0, 95, "oe("},
		"coloured noise": {lag, 0.9, 92, "noise=ar("},
		"dead time":      {func(u, y func(int) float64) float64 { return 0.8*y(1) + 0.6*u(40) }, 0, 95, "delay=40"},
		"hammerstein":    {func(u, y func(int) float64) float64 { return 0.7*y(1) + math.Abs(u(0)) }, 0, 90, "structure=hammerstein"},
		"sparse lags":    {func(u, _ func(int) float64) float64 { return 2*math.Sin(2*u(5)) + math.Cos(2*u(2)) }, 0, 85, "gaussian(ard(6))"},
		"bilinear":       {func(u, y func(int) float64) float64 { return (0.6+0.4*u(1))*y(1) + u(0) }, 0, 90, "narx"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if summary := fitAndCheck(t, c.plant, generate(c.plant, 250, 0.1, c.noisePole, 1), c.minFit); !strings.Contains(summary.Structure, c.expected) {
				t.Errorf("selected %s, expected %s", summary.Structure, c.expected)
			}
		})
	}
}

func TestFit_LeavesOutOutliersAndAStuckSensor(t *testing.T) {
	t.Parallel()
	record := generate(lag, 250, 0.1, 0, 2)
	record.Output[30], record.Output[200] = -9999, record.Output[200]+8
	copy(record.Output[101:], slices.Repeat(record.Output[100:101], 40))
	outliers := fitAndCheck(t, lag, record, 95).Outliers
	if !slices.Contains(outliers, 30) || !slices.Contains(outliers, 120) || !slices.Contains(outliers, 200) || len(outliers) > 43 {
		t.Errorf("the outliers are %v", outliers)
	}
}

func TestFit_UsesEveryRowOfAnyRecord(t *testing.T) {
	t.Parallel()
	for _, rowCount := range []int{3, 12, 1600} {
		if summary := fixture.Must(auto.Estimator{}.Fit(t.Context(), generate(lag, rowCount, 0.1, 0, 3)))(t).Summary(); summary.Samples != rowCount {
			t.Errorf("%s was fitted to %d of %d rows", summary.Structure, summary.Samples, rowCount)
		}
	}
}

func TestFit_SkipsValidationIfWindowRepresentsRecord(t *testing.T) {
	t.Parallel()
	rectifier := func(u, y func(int) float64) float64 { return 0.7*y(1) + math.Abs(u(0)) }
	summary := fitAndCheck(t, rectifier, generate(rectifier, 1600, 0.1, 0, 4), 97)
	if notes := strings.Join(summary.Notes, " "); summary.Samples != 1600 || strings.Contains(notes, "held-out") {
		t.Errorf("%s was fitted to %d rows, expected all and no cross-validation; notes: %s", summary.Structure, summary.Samples, notes)
	}
}
