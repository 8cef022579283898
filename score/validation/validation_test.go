package validation

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// staticModel is y = gain u + v, where v has the autocorrelation noisePole^k.
type staticModel struct{ gain, noisePole float64 }

func (staticModel) Summary() estimators.Summary { return estimators.Summary{} }

func (m staticModel) Predict(_ context.Context, record systems.Record, rows []int) ([]float64, error) {
	if len(record.Measured(0)) > 0 {
		return nil, errors.New("a model of inputs alone was shown outputs")
	}
	predictions := numeric.GatherRows(record.Inputs[0], rows)
	floats.Scale(m.gain, predictions)
	return predictions, nil
}

func (m staticModel) NoiseAutocovariance(lagCount int) (autocovariance []float64) {
	for lag := range lagCount {
		autocovariance = append(autocovariance, 3*math.Pow(m.noisePole, float64(lag)))
	}
	return autocovariance
}

// recursiveModel is y(t) = 0.6 y(t-1) + 0.3 y(t-lag) + u(t).
type recursiveModel struct{ lag int }

func (recursiveModel) Summary() estimators.Summary { return estimators.Summary{Feedback: true} }

func (m recursiveModel) Predict(_ context.Context, record systems.Record, rows []int) ([]float64, error) {
	y, predictions := slices.Concat(make([]float64, m.lag), record.Output), make([]float64, record.Len())
	for t := range predictions {
		if predictions[t] = 0.6*y[t+m.lag-1] + 0.3*y[t] + record.Inputs[0][t]; math.IsNaN(y[t+m.lag]) {
			y[t+m.lag] = predictions[t]
		}
	}
	return numeric.GatherRows(predictions, rows), nil
}

// rationalModel has the given transfer function.
type rationalModel struct {
	staticModel
	function estimators.TransferFunction
}

func (m rationalModel) TransferFunctions(context.Context) ([]estimators.TransferFunction, error) {
	return []estimators.TransferFunction{m.function}, nil
}

// generateRecord returns y = 2u + v, where u has a pole at 0.8 and v one at noisePole.
func generateRecord(seed uint64, rowCount int, noisePole float64) systems.Record {
	random, u, y := rand.New(rand.NewPCG(seed, 5)), make([]float64, rowCount), make([]float64, rowCount)
	for t := range u {
		u[t], y[t] = random.NormFloat64(), random.NormFloat64()
	}
	lti.Monic{-0.8}.Divide(u)
	lti.Monic{-noisePole}.Divide(y)
	floats.AddScaled(y, 2, u)
	return systems.Record{Inputs: [][]float64{u}, Output: y}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertClose(t *testing.T, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !numeric.IsClose(actual, expected, tolerance) {
		t.Errorf("%s = %v, expected %v ± %v", name, actual, expected, tolerance)
	}
}

// rejectionRates accumulates how often bounds and joint tests reject.
type rejectionRates struct{ outside, rejected, count float64 }

func (r *rejectionRates) add(values []float64, c Correlation) {
	r.count++
	r.outside += float64(floats.Count(func(value float64) bool { return math.Abs(value) > c.Bound }, values)) / float64(len(values))
	if c.PValue < 1-ConfidenceLevel {
		r.rejected++
	}
}

func TestAnalyzeResiduals_HasNominalLevel(t *testing.T) {
	for _, c := range []struct {
		name                 string
		noisePole, modelPole float64
		hasGaps              bool
	}{{"white", 0, 0, false}, {"modelled colour, gaps and segments", 0.8, 0.8, true}, {"unmodelled colour", 0.8, 0, false}} {
		var auto, cross rejectionRates
		for seed := range uint64(400) {
			record := generateRecord(seed, 400, c.noisePole)
			for i := 3; c.hasGaps && i < record.Len(); i += 9 {
				record.Output[i], record.Boundaries = math.NaN(), []int{150}
			}
			analysis, err := AnalyzeResiduals(t.Context(), staticModel{2, c.modelPole}, record, 5, 10)
			requireNoError(t, err)
			auto.add(analysis.Autocorrelation.Values[1:], analysis.Autocorrelation)
			cross.add(analysis.CrossCorrelations[0].Values, analysis.CrossCorrelations[0])
		}
		// The tolerances are three standard errors.
		assertClose(t, c.name+": cross-correlations outside", cross.outside/cross.count, 0.05, 0.02)
		assertClose(t, c.name+": independence rejected", cross.rejected/cross.count, 0.05, 0.033)
		if c.noisePole == c.modelPole {
			assertClose(t, c.name+": autocorrelations outside", auto.outside/auto.count, 0.05, 0.011)
			assertClose(t, c.name+": whiteness rejected", auto.rejected/auto.count, 0.05, 0.033)
		} else {
			assertClose(t, c.name+": whiteness rejected", auto.rejected/auto.count, 1, 0)
		}
	}
}

func TestAnalyzeResiduals_LocatesUnmodelledLag(t *testing.T) {
	record := generateRecord(1, 2000, 0)
	floats.Add(record.Output[3:], record.Inputs[0][:1997])
	analysis, err := AnalyzeResiduals(t.Context(), staticModel{gain: 2}, record, 0, DefaultMaxLag)
	requireNoError(t, err)
	cross := analysis.CrossCorrelations[0]
	assertClose(t, "lag of the peak", float64(cross.Lags[floats.MaxIdx(cross.Values)]), 3, 0)
	assertClose(t, "peak", floats.Max(cross.Values), 1/math.Sqrt(1.36), 0.02)
	assertClose(t, "p-value", cross.PValue, 0, 1e-10)
}

func TestPredictAhead_MatchesOneFreeRunPerRow(t *testing.T) {
	record := generateRecord(1, 450, 0)
	rows := record.Measured(10)
	for _, c := range []struct{ lag, horizon int }{{2, 1}, {2, 7}, {2, 1000}, {135, 7}} {
		actual, err := PredictAhead(t.Context(), recursiveModel{c.lag}, record, rows, c.horizon)
		requireNoError(t, err)
		for i, row := range rows {
			visible := record
			visible.Output = slices.Clone(record.Output)
			floats.AddConst(math.NaN(), visible.Output[max(row-c.horizon+1, 0):])
			expected, err := recursiveModel{c.lag}.Predict(t.Context(), visible, []int{row})
			requireNoError(t, err)
			assertClose(t, "prediction", actual[i], expected[0], 1e-12)
		}
	}
}

func TestPredictAhead_AddsDisturbanceForecast(t *testing.T) {
	const horizon, pole = 3, 0.8
	record := generateRecord(1, 60, pole)
	record.Boundaries, record.Output[20] = []int{40}, math.NaN()
	u, y, rows := record.Inputs[0], record.Output, record.Measured(10)
	actual, err := PredictAhead(t.Context(), staticModel{2, pole}, record, rows, horizon)
	requireNoError(t, err)
	for i, row := range rows {
		expected, last := 2*u[row], row-horizon
		if last == 20 {
			last--
		}
		if row < 40 || last >= 40 {
			expected += math.Pow(pole, float64(row-last)) * (y[last] - 2*u[last])
		}
		assertClose(t, "prediction", actual[i], expected, 1e-12)
	}
	if _, err := PredictAhead(t.Context(), staticModel{}, record, rows, 0); err == nil {
		t.Error("a horizon of 0 is accepted")
	}
}

func TestComputeFrequencyResponses_MatchesClosedForm(t *testing.T) {
	// G = b z^-delay / (1 + a z⁻¹), with independent errors in b and a.
	const delay, b, a, bStdDev, aStdDev = 120, 0.5, -0.9, 0.01, 0.002
	g := estimators.TransferFunction{Numerator: make([]float64, delay+1), Denominator: []float64{a}, Covariance: mat.NewSymDense(delay+2, nil)}
	g.Numerator[delay] = b
	g.Covariance.SetSym(delay, delay, bStdDev*bStdDev)
	g.Covariance.SetSym(delay+1, delay+1, aStdDev*aStdDev)
	for _, frequencies := range [][]float64{nil, {0.5, 3}} {
		responses, err := ComputeFrequencyResponses(t.Context(), rationalModel{function: g}, frequencies)
		requireNoError(t, err)
		r := responses[0]
		for k, w := range r.Frequencies {
			sin, cos := math.Sincos(w)
			power := 1 + 2*a*cos + a*a
			magnitude := b / math.Sqrt(power)
			assertClose(t, "magnitude", r.Magnitude[k], magnitude, 1e-11)
			assertClose(t, "phase", r.Phase[k], -delay*w+math.Atan2(a*sin, 1+a*cos), 1e-10)
			assertClose(t, "magnitude's standard deviation", r.MagnitudeStdDev[k], magnitude*math.Hypot(bStdDev/b, aStdDev*(cos+a)/power), 1e-11)
			assertClose(t, "phase's standard deviation", r.PhaseStdDev[k], aStdDev*sin/power, 1e-11)
		}
	}
	if _, err := ComputeFrequencyResponses(t.Context(), staticModel{}, nil); !errors.Is(err, ErrNoLinearPart) {
		t.Errorf("a model without a linear part gives %v", err)
	}
}
