package tune_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"montecarlo/estimators/tune"
	"montecarlo/internal/newton"
	"montecarlo/internal/numeric"
)

func minimize(t *testing.T, o tune.Objective, options tune.Options) tune.Result {
	t.Helper()
	result, err := tune.Minimize(t.Context(), o, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func requireOptimum(t *testing.T, result tune.Result, expected float64) {
	t.Helper()
	if !numeric.IsClose(result.X[0], expected, 0.06) || !numeric.IsClose(result.X[1], -8, 0.2) {
		t.Errorf("x = %v, expected [%v -8]", result.X, expected)
	}
}

func TestMinimize_FindsGlobalMinimumInFrequency(t *testing.T) {
	for optimum := 0.1; optimum < 6; optimum += 0.25 {
		o := newPeriodicObjective(optimum)
		result := minimize(t, o, tune.Options{})
		requireOptimum(t, result, optimum)
		if result.Status != newton.Converged || result.IsApproximate || o.lastMaxError != 0 {
			t.Errorf("optimum %v: %+v, expected convergence in float64", optimum, result)
		}
		if result.Counts.Evaluations != o.evaluationCount || result.Counts.Gradients != o.gradientCount {
			t.Errorf("counts %+v, expected %d evaluations and %d gradients", result.Counts, o.evaluationCount, o.gradientCount)
		}
	}
}

// The basin is 3% of the range, and the rest is flat, so all descents agree without finding it.
func TestMinimize_FindsNarrowResonance(t *testing.T) {
	for optimum := 0.3; optimum < 6; optimum += 0.41 {
		requireOptimum(t, minimize(t, newAnalyticObjective(frequency, func(w float64) []float64 {
			distance := (w - optimum) / 0.06
			return []float64{4 - 3*math.Exp(-distance*distance)}
		}), tune.Options{}), optimum)
	}
}

// Above a ridge coordinate of -20 the value is that of noise alone, and has no slope.
func TestMinimize_FindsSignalBelowSampledRidges(t *testing.T) {
	o := newQuadraticObjective(0)
	o.residuals = func(x []float64) []float64 {
		return []float64{x[0], math.Sqrt(2000) * min(math.Abs(x[1]+23)/3, 1)}
	}
	if result := minimize(t, o, tune.Options{}); !(result.Value < 1) {
		t.Errorf("the value is %v at %v, expected 0 at a ridge coordinate of -23", result.Value, result.X)
	}
}

func TestMinimize_MakesMoreDescentsIfTheyDisagree(t *testing.T) {
	unimodal, multimodal := minimize(t, newQuadraticObjective(1), tune.Options{}), minimize(t, newPeriodicObjective(1), tune.Options{})
	if unimodal.Counts.Descents >= multimodal.Counts.Descents {
		t.Errorf("%d descents for one minimum, and %d for several", unimodal.Counts.Descents, multimodal.Counts.Descents)
	}
}

func TestMinimize_MoreStartsAreNeverWorse(t *testing.T) {
	// About 100 local minima, more than the default search visits.
	residuals := func(w float64) []float64 { return []float64{9 * math.Sin(60*(w-1)), 20 * (w - 1)} }
	first := minimize(t, newAnalyticObjective(frequency, residuals), tune.Options{})
	previous := first
	for startCount := 2; startCount < 600; startCount *= 2 {
		result := minimize(t, newAnalyticObjective(frequency, residuals), tune.Options{StartCount: startCount})
		// A further start either improves the optimum clearly, or leaves it bit for bit.
		if !(result.Value < previous.Value-0.03) && !slices.Equal(result.X, previous.X) {
			t.Errorf("%d starts: %+v, after %+v with fewer", startCount, result, previous)
		}
		previous = result
	}
	if requireOptimum(t, previous, 1); !(previous.Value < first.Value) {
		t.Errorf("the default search has the value %v, so no further start was tested", first.Value)
	}
}

func TestMinimize_StaysLocalWithWarmStart(t *testing.T) {
	o := newPeriodicObjective(1)
	o.rowCount, o.head = 5000, newPeriodicObjective(1)
	result := minimize(t, o, tune.Options{Start: []float64{4, -7}})
	if !numeric.IsClose(result.X[0], 4.1, 0.1) || o.head.evaluationCount > 0 {
		t.Errorf("x = %v after %d evaluations of a subset, expected the local minimum near 4.1", result.X, o.head.evaluationCount)
	}
}

func TestMinimize_ReportsStepLimit(t *testing.T) {
	result := minimize(t, newQuadraticObjective(10), tune.Options{Start: []float64{0, -8}, MaxSteps: 1})
	if result.Status != newton.StepLimit || result.Counts.Evaluations != 2 {
		t.Errorf("%+v, expected the step limit after 2 evaluations", result)
	}
}

func TestMinimize_SamplesStartsOnSubset(t *testing.T) {
	o := newPeriodicObjective(1)
	o.rowCount, o.head = 1000, newPeriodicObjective(1.1)
	requireOptimum(t, minimize(t, o, tune.Options{}), 1)
	if o.evaluationCount >= o.head.evaluationCount {
		t.Errorf("%d evaluations on all rows, expected fewer than the subset's %d", o.evaluationCount, o.head.evaluationCount)
	}
}

func TestMinimize_RecoversFromUnrepresentativeSubset(t *testing.T) {
	for name, residuals := range map[string]func(float64) []float64{
		"another optimum": func(w float64) []float64 { return []float64{9 * (w - 5.4)} },
		"noise only":      func(float64) []float64 { return []float64{45} },
		"undefined":       func(float64) []float64 { return []float64{math.Inf(1)} },
	} {
		t.Run(name, func(t *testing.T) {
			o := newPeriodicObjective(3)
			o.rowCount, o.head = 1000, newAnalyticObjective(frequency, residuals)
			requireOptimum(t, minimize(t, o, tune.Options{}), 3)
		})
	}
}

// cos(w) is stationary at the subset's optimum, w = 0.
func TestMinimize_LeavesStationaryFrequencyBound(t *testing.T) {
	o := newAnalyticObjective(frequency, func(w float64) []float64 { return []float64{40 * (math.Cos(w/2) - math.Cos(0.4))} })
	o.rowCount, o.head = 1000, newAnalyticObjective(frequency, func(w float64) []float64 { return []float64{5 * (w + 1)} })
	requireOptimum(t, minimize(t, o, tune.Options{}), 0.8)
}

func TestMinimize_RaisesRidgeAtUndefinedStart(t *testing.T) {
	o := newQuadraticObjective(1)
	residuals := o.residuals
	o.residuals = func(x []float64) []float64 {
		if x[1] < -12 {
			return []float64{math.Inf(1), 0}
		}
		return residuals(x)
	}
	requireOptimum(t, minimize(t, o, tune.Options{Start: []float64{0, -22}}), 1)
}

func TestMinimize_ReportsUndefinedObjective(t *testing.T) {
	o := newAnalyticObjective(lengthScale, func(float64) []float64 { return []float64{math.Inf(1)} })
	if result := minimize(t, o, tune.Options{StartCount: 2}); result.Status != newton.Undefined || !math.IsInf(result.Value, 1) {
		t.Errorf("%+v, expected an undefined result", result)
	}
}

func TestMinimize_ReturnsEvaluationError(t *testing.T) {
	o := newQuadraticObjective(1)
	o.err = errors.New("cancelled")
	if _, err := tune.Minimize(t.Context(), o, tune.Options{}); !errors.Is(err, o.err) || o.evaluationCount != 1 {
		t.Errorf("error %v after %d evaluations, expected %v after 1", err, o.evaluationCount, o.err)
	}
}

func TestMinimizeFamily_WarmStartsEachMember(t *testing.T) {
	var objectives []*analyticObjective
	for i := range 30 {
		objectives = append(objectives, newQuadraticObjective(0.1*float64(i)))
	}
	results, err := tune.MinimizeFamily(t.Context(), objectives, tune.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i, result := range results {
		requireOptimum(t, result, 0.1*float64(i))
		if count := result.Counts.Evaluations; count != objectives[i].evaluationCount || (0 < i && i < 29 && count > 4) {
			t.Errorf("member %d reports %d of its %d evaluations, expected at most 4", i, count, objectives[i].evaluationCount)
		}
	}
}

// The minima near -2 and 2 change order at a member on either side of the paths' split.
func TestMinimizeFamily_FollowsCrossingBasins(t *testing.T) {
	for _, crossing := range []float64{3.5, 15.5} {
		var objectives []*analyticObjective
		for i := range 20 {
			preferred := max(-2, min(2, (float64(i)-crossing)/2))
			objectives = append(objectives, newAnalyticObjective(lengthScale, func(x float64) []float64 {
				return []float64{2 * (x*x - 4), x - preferred}
			}))
		}
		results, err := tune.MinimizeFamily(t.Context(), objectives, tune.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for i, result := range results {
			if (result.X[0] > 0) != (float64(i) > crossing) {
				t.Errorf("crossing at %v: member %d has x = %v", crossing, i, result.X)
			}
		}
	}
}

func TestMinimizeFamily_CorrectsOptimumOfSurrogate(t *testing.T) {
	objectives := []*analyticObjective{newQuadraticObjective(1), newQuadraticObjective(1), newQuadraticObjective(1)}
	for _, o := range objectives {
		o.surrogate = newQuadraticObjective(1.5).residuals
	}
	results, err := tune.MinimizeFamily(t.Context(), objectives, tune.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i, result := range results {
		if requireOptimum(t, result, 1); result.IsSurrogate {
			t.Errorf("member %d ends on the surrogate: %+v", i, result)
		}
	}
}
