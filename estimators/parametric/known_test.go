package parametric

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/internal/lti"
	"montecarlo/systems"
)

// generateUniform returns the MINSTD sequence on (-0.5, 0.5), which any language reproduces.
func generateUniform(seed int64, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		seed = seed * 48271 % math.MaxInt32
		values[i] = float64(seed)/math.MaxInt32 - 0.5
	}
	return values
}

// generateKnownRecord returns the record of the SciPy answers:
// y = lfilter([0, 1, 0.5], [1, -1.5, 0.7], u, zi=[8, -3]) + 2 + e/d.
func generateKnownRecord(d lti.Monic) systems.Record {
	u, e, y := generateUniform(12345, 300), generateUniform(67890, 300), make([]float64, 300)
	floats.Scale(4, u)
	floats.AddConst(1, u)
	y[0], y[1] = 8, -3
	floats.Add(y[1:], u[:299])
	floats.AddScaled(y[2:], 0.5, u[:298])
	lti.Monic{-1.5, 0.7}.Divide(y)
	d.Divide(e)
	floats.Add(y, e)
	floats.AddConst(2, y)
	return systems.Record{Inputs: [][]float64{u}, Output: y}
}

func getHyperparameterValues(t *testing.T, model estimators.Model, names ...string) (values []float64) {
	t.Helper()
	for _, name := range names {
		value, ok := estimators.Lookup(model.Summary().Hyperparameters, name)
		if !ok {
			t.Fatalf("%s has no hyperparameter %s", model.Summary().Structure, name)
		}
		values = append(values, value)
	}
	return values
}

// getStdDevs returns the standard deviations of a1, a2, b1 and b2.
func getStdDevs(t *testing.T, model estimators.Model) (stdDevs []float64) {
	t.Helper()
	covariance := fixture.Must(model.(estimators.LinearPart).TransferFunctions(t.Context()))(t)[0].Covariance
	for _, i := range []int{3, 4, 1, 2} {
		stdDevs = append(stdDevs, math.Sqrt(covariance.At(i, i)))
	}
	return stdDevs
}

var unitDelay = Delay{Min: 1, IsFixed: true}

// The expected values are from scipy.linalg.lstsq.
func TestARX_MatchesSciPy(t *testing.T) {
	model := fixture.Must(ARX{NA: NewFixedRange(2), NB: NewFixedRange(2), Delay: unitDelay}.Fit(t.Context(), generateKnownRecord(nil)))(t)
	fixture.AssertNear(t, "coefficients", getHyperparameterValues(t, model, "a1", "a2", "b1", "b2", "c", "noise_variance"), []float64{
		-1.4288582682909374, 0.6323520807072731, 0.9975275216762937, 0.596575081645234, 0.3368343053626813, 0.29247567108157085,
	}, 1e-10)
	fixture.AssertNear(t, "standard deviations", getStdDevs(t, model),
		[]float64{0.01736245779020291, 0.016987366479404586, 0.02769907189626478, 0.032023764669697266}, 1e-9)
}

// The expected values are from scipy.optimize.least_squares over scipy.signal.lfilter with its initial state.
func TestOE_MatchesSciPy(t *testing.T) {
	model := fixture.Must(OE{}.Fit(t.Context(), generateKnownRecord(nil)))(t)
	if structure := model.Summary().Structure; structure != "oe(2, nb=2, delay=1)" {
		t.Fatalf("selected %s", structure)
	}
	fixture.AssertNear(t, "coefficients", getHyperparameterValues(t, model, "a1", "a2", "b1", "b2", "c"),
		[]float64{-1.4992074342712105, 0.6981359140721101, 1.00067268144468, 0.49184958237877435, 0.39676238102925143}, 1e-6)
	fixture.AssertNear(t, "standard deviations", getStdDevs(t, model),
		[]float64{0.002741987513622396, 0.0022535221029460553, 0.012829930932060885, 0.01747071174725936}, 1e-5)
	fixture.AssertNear(t, "NLL", []float64{model.Summary().NLL}, []float64{39.10379578842748}, 1e-8)
}

// The expected values maximize the exact likelihood, with a dense Toeplitz covariance.
// Burg's estimate of D differs from that maximum by O(1/N).
func TestBoxJenkins_MatchesSciPy(t *testing.T) {
	model := fixture.Must(OE{Noise: AutoNoise}.Fit(t.Context(), generateKnownRecord(lti.Monic{-0.8})))(t)
	if structure := model.Summary().Structure; structure != "oe(2, nb=2, delay=1, noise=ar(1))" {
		t.Fatalf("selected %s", structure)
	}
	fixture.AssertNear(t, "coefficients", getHyperparameterValues(t, model, "a1", "a2", "b1", "b2", "d1"),
		[]float64{-1.4886412504296958, 0.6900196911854064, 0.9948343757732868, 0.5188873669321962, -0.7593180261969731}, 2e-3)
	fixture.AssertNear(t, "NLL", []float64{model.Summary().NLL}, []float64{37.9194162288438}, 2e-4)
	autocovariance := model.(estimators.ColouredNoiseModel).NoiseAutocovariance(2)
	fixture.AssertNear(t, "autocovariance", autocovariance, []float64{0.18, 0.137}, 0.03)
}

func TestNARX_RecoversPolynomial(t *testing.T) {
	record := fixture.GenerateRecursion(1, 300, 0, func(y1, y2, u float64) float64 { return 0.5*y1 - 0.2*y2 + u + 0.1*y1*u + 0.3*u*u })
	model := fixture.Must(NARX{IsRaw: true, NA: 3, NB: 3}.Select(t.Context(), record))(t)
	data := fixture.Must(newDataset(record, true))(t)
	u, y := data.inputScalings[0].scale, data.outputScaling.scale
	fixture.AssertNear(t, "scaled coefficients", getHyperparameterValues(t, model, "terms", "y[t-1]", "y[t-2]", "u[t]", "y[t-1]*u[t]", "u[t]*u[t]"),
		[]float64{5, 0.5, -0.2, u / y, 0.1 * u, 0.3 * u * u / y}, 1e-8)
}

func TestImpulseResponses_MatchFirstOrderClosedForm(t *testing.T) {
	model := fixture.Must(OE{}.Fit(t.Context(), generateRecord(1, 300, plant{poles: []complex128{0.8}, delay: 3})))(t)
	response := fixture.Must(model.(estimators.Linear).ImpulseResponses(t.Context()))(t)[0]
	g := fixture.Must(model.(estimators.LinearPart).TransferFunctions(t.Context()))(t)[0]
	if len(g.Numerator) != 4 || len(g.Denominator) != 1 {
		t.Fatalf("selected %s", model.Summary().Structure)
	}
	b, pole := g.Numerator[3], -g.Denominator[0]
	mean, stdDev := make([]float64, len(response.Lags)), make([]float64, len(response.Lags))
	for k := range mean[3:] {
		byB, byA := math.Pow(pole, float64(k)), -b*float64(k)*math.Pow(pole, float64(k-1))
		mean[3+k] = b * byB
		stdDev[3+k] = math.Sqrt(byB*byB*g.Covariance.At(3, 3) + 2*byB*byA*g.Covariance.At(3, 4) + byA*byA*g.Covariance.At(4, 4))
	}
	fixture.AssertNear(t, "mean", response.Mean, mean, 1e-12)
	fixture.AssertNear(t, "standard deviation", response.StdDev, stdDev, 1e-4)
}

func TestARXPredictStdDev_AccumulatesEquationErrors(t *testing.T) {
	record := fixture.GenerateRecursion(1, 20000, 0.5, func(y1, y2, u float64) float64 { return 1.2*y1 - 0.5*y2 + u })
	model := fixture.Must(ARX{NA: NewFixedRange(2), NB: NewFixedRange(1), Delay: Delay{IsFixed: true}}.Select(t.Context(), record))(t)
	test, rows := fixture.HideOutputs(fixture.GenerateRecursion(2, 14, 0.5, fixture.ComputeResonantOutput), 10)
	// The impulse response of 1/A is 1, 1.2, 0.94, 0.528, and the first error is not fed back yet.
	fixture.AssertNear(t, "standard deviations", fixture.Must(model.PredictStdDev(t.Context(), test, rows))(t),
		[]float64{0, 0.6, 0.5 * math.Hypot(1.2, 0.94), 0.5 * math.Hypot(math.Hypot(1.2, 0.94), 0.528)}, 0.02)
}
