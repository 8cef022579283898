package parametric

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/systems"
)

// forEachSelector runs a test on each estimator, with two inputs and unmeasured outputs.
func forEachSelector(t *testing.T, test func(t *testing.T, estimator Selector, record systems.Record)) {
	for _, estimator := range []Selector{ARX{NA: Range{1, 4}, NB: Range{1, 4}}, OE{NA: Range{1, 3}, Noise: Range{0, 2}}, NARX{NA: 2, NB: 2}} {
		t.Run(fmt.Sprintf("%T", estimator), func(t *testing.T) { test(t, estimator, fixture.GenerateTwoInputRecord(1, 200, true)) })
	}
}

// predictFreeRun returns the predictions of a free run and their standard deviations.
func predictFreeRun(t *testing.T, model estimators.Model, record systems.Record) (means, stdDevs []float64) {
	t.Helper()
	visible, rows := fixture.HideOutputs(record, 20)
	return fixture.Must(model.Predict(t.Context(), visible, rows))(t),
		fixture.Must(model.(estimators.ProbabilisticModel).PredictStdDev(t.Context(), visible, rows))(t)
}

func TestRestore_ReproducesPredictionsExactly(t *testing.T) {
	forEachSelector(t, func(t *testing.T, estimator Selector, record systems.Record) {
		model := fixture.Must(estimator.Fit(t.Context(), record))(t)
		hyperparameters := model.Summary().Hyperparameters
		restored := fixture.Must(estimator.Restore(t.Context(), record, hyperparameters))(t)
		means, stdDevs := predictFreeRun(t, model, record)
		restoredMeans, restoredStdDevs := predictFreeRun(t, restored, record)
		if !slices.Equal(means, restoredMeans) || !slices.Equal(stdDevs, restoredStdDevs) || model.Summary().NLL != restored.Summary().NLL {
			t.Errorf("%s differs after Restore", model.Summary().Structure)
		}
		if _, err := estimator.Restore(t.Context(), record, hyperparameters[1:]); err == nil {
			t.Error("Restore accepts hyperparameters without na")
		}
	})
}

func TestFit_IsInvariantToScaleAndShift(t *testing.T) {
	forEachSelector(t, func(t *testing.T, estimator Selector, record systems.Record) {
		means, stdDevs := predictFreeRun(t, fixture.Must(estimator.Fit(t.Context(), record))(t), record)
		floats.Scale(1e-6, record.Inputs[0])
		floats.AddConst(1000, record.Inputs[1])
		for _, values := range [][]float64{record.Output, means} {
			floats.AddConst(1000, values)
			floats.Scale(1e6, values)
		}
		floats.Scale(1e6, stdDevs)
		actualMeans, actualStdDevs := predictFreeRun(t, fixture.Must(estimator.Fit(t.Context(), record))(t), record)
		fixture.AssertNear(t, "means", actualMeans, means, 1e-8)
		fixture.AssertNear(t, "standard deviations", actualStdDevs, stdDevs, 1e-4)
	})
}

func TestRefit_PredictsHeldOutBlock(t *testing.T) {
	forEachSelector(t, func(t *testing.T, estimator Selector, record systems.Record) {
		model := fixture.Must(estimator.Select(t.Context(), record))(t)
		record.Output = slices.Clone(record.Output)
		fill(record.Output[80:120], math.NaN())
		refitted := fixture.Must(model.Refit(t.Context(), record))(t)
		if refitted.ParameterCount() != model.ParameterCount() || refitted.Summary().Samples >= model.Summary().Samples {
			t.Errorf("refitted %+v from %+v", refitted.Summary(), model.Summary())
		}
		fixture.AssertNear(t, "held-out outputs", refitted.FittedOutputs()[80:120], model.FittedOutputs()[80:120], 0.02)
	})
}

func TestFit_RejectsUnusableRecords(t *testing.T) {
	forEachSelector(t, func(t *testing.T, estimator Selector, record systems.Record) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := estimator.Fit(cancelled, record); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled fit returns %v", err)
		}
		for name, invalid := range map[string]systems.Record{
			"no input":        {Output: []float64{1, 2, 3}},
			"empty":           {Inputs: [][]float64{{}}},
			"two rows":        {Inputs: [][]float64{{1, 2}}, Output: []float64{3, 1}},
			"constant output": {Inputs: record.Inputs, Output: make([]float64, record.Len())},
			"NaN input":       {Inputs: [][]float64{record.Output}, Output: record.Inputs[0]},
		} {
			if model, err := estimator.Fit(t.Context(), invalid); err == nil || model != nil {
				t.Errorf("%s: Fit returns %v, %v", name, model, err)
			}
		}
	})
}

// Short, sparse and fragmented records must give an error or finite predictions.
func TestFit_SurvivesDegenerateRecords(t *testing.T) {
	for rowCount := 3; rowCount < 40; rowCount += 3 {
		record := generateRecord(uint64(rowCount), rowCount, plant{poles: []complex128{0.5}, delay: 1})
		record.Boundaries = []int{1, rowCount - 1}[:rowCount/3%3]
		for i := 0; rowCount%2 == 0 && i < rowCount; i += 2 + rowCount%4 {
			record.Output[i] = math.NaN()
		}
		for _, estimator := range []Selector{ARX{}, OE{}, OE{Noise: NewFixedRange(3), IsRaw: true}, OE{Delay: Delay{20, true}}, NARX{}} {
			if model, err := estimator.Select(t.Context(), record); err == nil {
				rows := record.Measured(0)
				predictions := fixture.Must(model.Predict(t.Context(), record, rows))(t)
				stdDevs := fixture.Must(model.PredictStdDev(t.Context(), record, rows))(t)
				if sum := floats.Sum(predictions) + floats.Sum(stdDevs); math.IsNaN(0 * sum) {
					t.Errorf("%d rows: %s predicts %v ± %v", rowCount, model.Summary().Structure, predictions, stdDevs)
				}
			}
		}
	}
}

func TestCandidates_HoldEachOrder(t *testing.T) {
	record := generateRecord(1, 200, plant{poles: []complex128{0.8, 0.5}, delay: 1})
	for _, family := range []estimators.Family{OE{NA: Range{2, 4}}, ARX{NA: Range{2, 4}}} {
		var values []float64
		for _, candidate := range fixture.Must(family.Candidates(t.Context(), record))(t) {
			values = append(values, float64(candidate.Value), getHyperparameterValues(t, candidate.Model, candidate.Name)[0])
		}
		if !slices.Equal(values, []float64{2, 2, 3, 3, 4, 4}) {
			t.Errorf("%T has the orders %v", family, values)
		}
	}
}

func TestPredict_ReportsDivergence(t *testing.T) {
	record := generateRecord(1, 60, plant{poles: []complex128{1.05}, gain: 1})
	model := fixture.Must(ARX{NA: NewFixedRange(1), NB: NewFixedRange(1), Delay: Delay{IsFixed: true}}.Fit(t.Context(), record))(t)
	visible, rows := fixture.HideOutputs(generateRecord(2, 500, plant{poles: []complex128{0.5}}), 5)
	if _, err := model.Predict(t.Context(), visible, rows); !errors.Is(err, estimators.ErrDiverged) {
		t.Errorf("Predict returns %v", err)
	}
}

func BenchmarkFit(b *testing.B) {
	for _, rowCount := range []int{1000, 100_000} {
		record := generateRecord(1, rowCount, plant{poles: []complex128{0.9 + 0.3i, 0.9 - 0.3i, 0.8, 0.5}, delay: 2})
		for _, estimator := range []Selector{ARX{}, OE{}, NARX{}} {
			b.Run(fmt.Sprintf("%T/%d", estimator, rowCount), func(b *testing.B) {
				for b.Loop() {
					fixture.Must(estimator.Fit(b.Context(), record))(b)
				}
			})
		}
	}
}
