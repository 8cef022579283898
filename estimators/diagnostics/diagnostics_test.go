package diagnostics_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"montecarlo/estimators/diagnostics"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/parametric"
	"montecarlo/systems"
)

// loop is x(t) = pole x(t-1) + 0.2 u(t-delay) and y = x + noise, with u(t) = r(t) - gain y(t-1).
// The reference r is random steps unless it is given.
type loop struct {
	pole, gain, noisePole float64
	delay                 int
	reference             func(t int) float64
}

var openLoop = loop{pole: 0.8, delay: 1}

func (l loop) generate(seed uint64, rowCount int) systems.Record {
	random, u, y := rand.New(rand.NewPCG(seed, 3)), make([]float64, rowCount), make([]float64, rowCount)
	var reference, state, noise float64
	for t := range u {
		if l.reference != nil {
			reference = l.reference(t)
		} else if random.IntN(4) == 0 {
			reference = random.NormFloat64()
		}
		if u[t], state = reference-l.gain*y[max(t-1, 0)], l.pole*state; t >= l.delay {
			state += 0.2 * u[t-l.delay]
		}
		noise = l.noisePole*noise + 0.05*random.NormFloat64()
		y[t] = state + noise
	}
	return systems.Record{Inputs: [][]float64{u}, Output: y}
}

// mapOutputs returns an open-loop record whose output at each row t is f(t, clean outputs).
func mapOutputs(f func(t int, y []float64) float64) systems.Record {
	record := openLoop.generate(1, 600)
	clean := slices.Clone(record.Output)
	for t := range clean {
		record.Output[t] = f(t, clean)
	}
	return record
}

func replaceRows(rows []int, f func(y []float64, t int) float64) systems.Record {
	return mapOutputs(func(t int, y []float64) float64 {
		if slices.Contains(rows, t) {
			return f(y, t)
		}
		return y[t]
	})
}

func listRange(start, end int) []int {
	return diagnostics.ListRows([]systems.Segment{{Start: start, End: end}})
}

func TestDiagnose_NamesEachCondition(t *testing.T) {
	spikes, sentinels, stuck := []int{40, 41, 42, 200, 333, 470}, append([]int{0}, listRange(300, 330)...), listRange(200, 260)
	quantize := func(record systems.Record) systems.Record {
		for t, y := range record.Output {
			record.Output[t] = math.Round(10*y) / 10
		}
		return record
	}
	duplicated, halfConstant := openLoop.generate(1, 600), openLoop.generate(1, 600)
	duplicated.Inputs = append(duplicated.Inputs, duplicated.Inputs[0])
	halfConstant.Inputs = append(halfConstant.Inputs, make([]float64, 600))
	for _, c := range []struct {
		name   string
		record systems.Record
		kind   diagnostics.Kind
		word   string
		rows   []int
	}{
		{"spikes", replaceRows(spikes, func(y []float64, t int) float64 { return y[t] + 6 }), diagnostics.Outliers, "outliers", spikes},
		{"one sentinel", replaceRows([]int{599}, func([]float64, int) float64 { return -9999 }), diagnostics.Outliers, "outliers", []int{599}},
		{"run of sentinels", replaceRows(sentinels, func([]float64, int) float64 { return -9999 }), diagnostics.Outliers, "outliers", sentinels},
		{"stuck", replaceRows(stuck, func(y []float64, _ int) float64 { return y[200] }), diagnostics.StuckSensor, "stuck", stuck},
		{"stuck outside the output range", replaceRows(stuck, func([]float64, int) float64 { return 5 }), diagnostics.StuckSensor, "stuck", stuck},
		{"stuck and quantized", quantize(replaceRows(stuck, func([]float64, int) float64 { return 1.04 })), diagnostics.StuckSensor, "stuck", stuck},
		{"sine", loop{pole: 0.8, delay: 1, reference: func(t int) float64 { return 5 + math.Sin(0.2*float64(t)) }}.generate(1, 600),
			diagnostics.PoorExcitation, "excitation", nil},
		{"duplicated input", duplicated, diagnostics.PoorExcitation, "excitation", nil},
		{"one constant input", halfConstant, diagnostics.PoorExcitation, "excitation", nil},
		{"feedback", loop{pole: 0.8, delay: 1, gain: 3, noisePole: 0.9}.generate(1, 2000), diagnostics.Feedback, "feedback", nil},
		{"unstable in open loop", loop{pole: 1.02, delay: 1}.generate(1, 300), diagnostics.UnstablePlant, "unstable", nil},
		{"unstable", loop{pole: 1.1, delay: 1, gain: 2}.generate(1, 600), diagnostics.UnstablePlant, "unstable", nil},
	} {
		warnings := fixture.Must(diagnostics.Diagnose(t.Context(), nil, c.record))(t)
		if c.kind == diagnostics.UnstablePlant {
			warnings = slices.DeleteFunc(warnings, func(w diagnostics.Warning) bool { return w.Kind == diagnostics.Feedback })
		}
		if len(warnings) != 1 || warnings[0].Kind != c.kind || !strings.Contains(warnings[0].Message, c.word) || !slices.Equal(warnings[0].Rows, c.rows) {
			t.Errorf("%s: %+v", c.name, warnings)
		}
	}
}

func TestDiagnose_AcceptsOrdinaryRecords(t *testing.T) {
	step := func(row int) func(int) float64 { return func(t int) float64 { return float64(min(t/row, 1)) } }
	records := map[string]systems.Record{
		"early step":  loop{pole: 0.9, delay: 1, reference: step(10)}.generate(1, 300),
		"late step":   loop{pole: 0.9, delay: 1, reference: step(150)}.generate(1, 300),
		"square wave": loop{pole: 0.8, delay: 1, reference: func(t int) float64 { return float64(t / 20 % 2) }}.generate(1, 600),
		"integrator":  loop{pole: 1, delay: 1}.generate(1, 600),
		"dead time":   loop{pole: 0.8, delay: 120}.generate(1, 600),
		"quantized":   mapOutputs(func(t int, y []float64) float64 { return math.Round(y[t]) }),
		"saturated":   mapOutputs(func(t int, y []float64) float64 { return min(max(y[t], -0.5), 0.3) }),
		"dead zone":   mapOutputs(func(t int, y []float64) float64 { return y[t] - min(max(y[t], -0.4), 0.4) }),
		"held output": mapOutputs(func(t int, y []float64) float64 { return y[t-t%12] }),
		"quintic":     fixture.GenerateRecursion(1, 2000, 0.1, func(_, _, u float64) float64 { return u * u * u * u * u }),
		"gaps":        fixture.GenerateTwoInputRecord(1, 600, true),
		"three rows":  openLoop.generate(1, 3),
		"no outputs":  mapOutputs(func(int, []float64) float64 { return math.NaN() }),
	}
	for name, record := range records {
		if warnings := fixture.Must(diagnostics.Diagnose(t.Context(), nil, record))(t); len(warnings) > 0 {
			t.Errorf("%s: %+v", name, warnings)
		}
	}
}

func TestDiagnose_RarelyWarnsOnCorrectModels(t *testing.T) {
	const runCount = 60
	estimator, warnedCount := parametric.OE{NA: parametric.NewFixedRange(1), NB: parametric.NewFixedRange(1)}, 0
	for seed := range uint64(runCount) {
		record := openLoop.generate(seed, 300)
		if len(fixture.Must(diagnostics.Diagnose(t.Context(), fixture.Must(estimator.Fit(t.Context(), record))(t), record))(t)) > 0 {
			warnedCount++
		}
	}
	if 20*warnedCount >= runCount {
		t.Errorf("%d of %d fits get a warning", warnedCount, runCount)
	}
}

func TestDiagnose_TestsResidualsAfterTheNoiseModel(t *testing.T) {
	record := loop{pole: 0.8, delay: 1, noisePole: 0.9}.generate(1, 600)
	for noise, expectedCount := range map[parametric.Range]int{{}: 1, parametric.AutoNoise: 0} {
		model := fixture.Must(parametric.OE{NA: parametric.NewFixedRange(1), Noise: noise}.Fit(t.Context(), record))(t)
		warnings := fixture.Must(diagnostics.Diagnose(t.Context(), model, record))(t)
		if len(warnings) != expectedCount || (expectedCount > 0 && warnings[0].Kind != diagnostics.CorrelatedResiduals) {
			t.Errorf("%s: %+v", model.Summary().Structure, warnings)
		}
	}
}

func TestCheckExcitation_RejectsConstantInput(t *testing.T) {
	record := loop{reference: func(int) float64 { return 0.1 }}.generate(1, 50)
	if err := diagnostics.CheckExcitation(record); !errors.Is(err, diagnostics.ErrNoExcitation) {
		t.Errorf("a constant input gives %v", err)
	}
	record.Inputs[0][49] = 1
	if err := diagnostics.CheckExcitation(record); err != nil {
		t.Errorf("a varying input gives %v", err)
	}
}

func TestEstimateDeadTimes_FindsFirstLag(t *testing.T) {
	for _, delay := range []int{0, 1, 7, 150} {
		if actual := diagnostics.EstimateDeadTimes(loop{pole: 0.8, delay: delay}.generate(1, 600)); actual[0] != delay {
			t.Errorf("dead time %d is estimated as %v", delay, actual)
		}
	}
}

func BenchmarkDiagnose(b *testing.B) {
	for name, rowCount := range map[string]int{"1000": 1000, "1000000": 1_000_000} {
		record := openLoop.generate(1, rowCount)
		model := fixture.Must(parametric.OE{NA: parametric.NewFixedRange(1), NB: parametric.NewFixedRange(1), Delay: parametric.Delay{Min: 1, IsFixed: true}}.Fit(b.Context(), record))(b)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fixture.Must(diagnostics.Diagnose(b.Context(), model, record))(b)
			}
		})
	}
}

func TestDiagnose_ChecksLongRecord(t *testing.T) {
	record := loop{pole: 1.1, delay: 1, gain: 2}.generate(1, 30000)
	record.Boundaries, record.Output[15000] = []int{5300}, -9999
	var kinds []diagnostics.Kind
	for _, warning := range fixture.Must(diagnostics.Diagnose(t.Context(), nil, record))(t) {
		kinds = append(kinds, warning.Kind)
	}
	if !slices.Equal(kinds, []diagnostics.Kind{diagnostics.Outliers, diagnostics.Feedback, diagnostics.UnstablePlant}) {
		t.Errorf("the warnings are %v", kinds)
	}
}
