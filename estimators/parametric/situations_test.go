package parametric

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/internal/lti"
	"montecarlo/systems"
)

// plant is gain q^-delay / A under random steps that last meanHold rows on average.
// The default gain gives a static gain of 1.
type plant struct {
	poles           []complex128
	delay, meanHold int
	gain            float64
	// initialState is the size of a transient, and drift the standard deviation of
	// the innovations of a disturbance with a pole at 0.97.
	initialState, drift float64
	isNoiseless         bool
}

func generateRecord(seed uint64, rowCount int, p plant) systems.Record {
	random, a := rand.New(rand.NewPCG(seed, 7)), lti.FromRoots(p.poles)
	u, y, drift := make([]float64, rowCount), make([]float64, rowCount), make([]float64, rowCount)
	level := random.NormFloat64()
	for t := range u {
		if random.IntN(cmp.Or(p.meanHold, 4)) == 0 {
			level = random.NormFloat64()
		}
		u[t], drift[t] = level, p.drift*random.NormFloat64()
	}
	floats.ScaleTo(y[p.delay:], cmp.Or(p.gain, a.EvaluateAtOne()), u[:rowCount-p.delay])
	y[0] += p.initialState
	a.Divide(y)
	if !p.isNoiseless {
		lti.Monic{-0.97}.Divide(drift)
		for t := range y {
			y[t] += drift[t] + 0.04*random.NormFloat64()
		}
	}
	return systems.Record{Inputs: [][]float64{u}, Output: y}
}

// measureFit returns the percentage fit of a free run on a noiseless record of the
// plant, whose first 150 outputs are visible.
func measureFit(t *testing.T, model estimators.Model, p plant) float64 {
	t.Helper()
	const skip = 150
	p.isNoiseless = true
	test := generateRecord(99, 700, p)
	visible, rows := fixture.HideOutputs(test, skip)
	predicted, expected := fixture.Must(model.Predict(t.Context(), visible, rows))(t), test.Output[skip:]
	return 100 * (1 - floats.Distance(predicted, expected, 2)/math.Sqrt(stat.PopVariance(expected, nil)*float64(len(rows))))
}

func TestSelect_HandlesOrdinaryPlants(t *testing.T) {
	boxJenkins := OE{Noise: AutoNoise}
	for _, c := range []struct {
		name      string
		plant     plant
		estimator Selector
		minFit    float64
	}{
		{"oe dead time", plant{poles: []complex128{0.85}, delay: 110}, boxJenkins, 97},
		{"arx dead time", plant{poles: []complex128{0.85}, delay: 110}, ARX{}, 95},
		{"narx dead time", plant{poles: []complex128{0.85}, delay: 110}, NARX{Degree: 2}, 95},
		{"oversampled", plant{poles: []complex128{0.993, 0.9}, delay: 1, meanHold: 60}, boxJenkins, 94},
		{"integrator", plant{poles: []complex128{1, 0.6}, delay: 2, gain: 0.03}, boxJenkins, 96},
		{"resonance", plant{poles: []complex128{0.9 + 0.4i, 0.9 - 0.4i, 0.5}, delay: 1}, OE{}, 98},
		{"initial state", plant{poles: []complex128{0.97, 0.8}, delay: 1, initialState: 3}, OE{}, 95},
		{"drift", plant{poles: []complex128{0.8}, delay: 1, drift: 0.03}, boxJenkins, 88},
		{"drift without a noise model", plant{poles: []complex128{0.8}, delay: 1, drift: 0.03}, OE{}, 80},
		{"oe noiseless", plant{poles: []complex128{0.8, 0.5}, delay: 1, isNoiseless: true}, OE{}, 99.999},
		{"arx noiseless", plant{poles: []complex128{0.8, 0.5}, delay: 1, isNoiseless: true}, ARX{}, 99.999},
	} {
		model := fixture.Must(c.estimator.Select(t.Context(), generateRecord(1, 700, c.plant)))(t)
		if fit := measureFit(t, model, c.plant); !(fit >= c.minFit) {
			t.Errorf("%s: %s fits %.3f%%, expected at least %v%%", c.name, model.Summary().Structure, fit, c.minFit)
		}
	}
}

func TestOE_IdentifiesEarlyStepWithDeadTime(t *testing.T) {
	random, u, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 250), make([]float64, 250)
	fill(u[8:], 1)
	fill(y[8+25:], 0.1)
	lti.Monic{-0.9}.Divide(y)
	for i := range y {
		y[i] += 0.01 * random.NormFloat64()
	}
	model := fixture.Must(OE{Noise: AutoNoise}.Fit(t.Context(), systems.Record{Inputs: [][]float64{u}, Output: y}))(t)
	if fit := measureFit(t, model, plant{poles: []complex128{0.9}, delay: 25}); !(fit > 96) {
		t.Errorf("%s fits %.1f%%", model.Summary().Structure, fit)
	}
}

func TestBoxJenkins_IdentifiesPlantInClosedLoop(t *testing.T) {
	random, u, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 1500), make([]float64, 1500)
	state, disturbance := 0.0, 0.0
	for i := 1; i < len(u); i++ {
		state, disturbance = 0.8*state+0.2*u[i-1], 0.9*disturbance+0.1*random.NormFloat64()
		y[i] = state + disturbance
		u[i] = 0.5*random.NormFloat64() - y[i] - y[i-1]
	}
	model := fixture.Must(OE{Noise: AutoNoise}.Fit(t.Context(), systems.Record{Inputs: [][]float64{u}, Output: y}))(t)
	fixture.AssertNear(t, model.Summary().Structure, getHyperparameterValues(t, model, "delay", "a1", "b1", "d1"), []float64{1, -0.8, 0.2, -0.9}, 0.04)
}

func TestSelect_GivesEachSegmentItsOwnInitialState(t *testing.T) {
	p, record := plant{poles: []complex128{0.95}, delay: 1}, systems.Record{Inputs: make([][]float64, 1)}
	for i := range 6 {
		if i > 0 {
			record.Boundaries = append(record.Boundaries, record.Len())
		}
		p.initialState = 2*float64(i) - 5
		part := generateRecord(uint64(i), 50, p)
		record.Inputs[0], record.Output = append(record.Inputs[0], part.Inputs[0]...), append(record.Output, part.Output...)
	}
	for _, estimator := range []Selector{OE{}, ARX{}, NARX{Degree: 1}} {
		model := fixture.Must(estimator.Select(t.Context(), record))(t)
		if fit := measureFit(t, model, p); !(fit > 90) {
			t.Errorf("%s fits %.1f%%", model.Summary().Structure, fit)
		}
		fixture.AssertNear(t, model.Summary().Structure+" fitted outputs", model.FittedOutputs()[3:50], record.Output[3:50], 0.05)
	}
}

func TestOE_FindsEachInputsDelay(t *testing.T) {
	record := generateRecord(1, 500, plant{poles: []complex128{0.8}, delay: 2})
	other := generateRecord(2, 500, plant{poles: []complex128{0.8}, delay: 30, isNoiseless: true})
	record.Inputs = append(record.Inputs, other.Inputs[0])
	floats.Sub(record.Output, other.Output)
	model := fixture.Must(OE{}.Fit(t.Context(), record))(t)
	if delays := getHyperparameterValues(t, model, "delay_u1", "delay_u2"); !slices.Equal(delays, []float64{2, 30}) {
		t.Fatalf("delays = %v", delays)
	}
	fixture.AssertNear(t, "coefficients", getHyperparameterValues(t, model, "a1", "b2_u1", "b30_u2"), []float64{-0.8, 0.2, -0.2}, 0.01)
}

func TestOEPredictStdDev_HasNominalCoverage(t *testing.T) {
	p := plant{poles: []complex128{0.9}, delay: 1}
	noiseless := p
	noiseless.isNoiseless = true
	estimator, coveredCount, count := OE{NA: NewFixedRange(1), NB: NewFixedRange(1), Delay: unitDelay}, 0, 0
	for seed := range uint64(60) {
		model := fixture.Must(estimator.Select(t.Context(), generateRecord(seed, 150, p)))(t)
		visible, rows := fixture.HideOutputs(generateRecord(1000+seed, 60, p), 5)
		truth := generateRecord(1000+seed, 60, noiseless).Output
		stdDevs := fixture.Must(model.PredictStdDev(t.Context(), visible, rows))(t)
		for i, predicted := range fixture.Must(model.Predict(t.Context(), visible, rows))(t) {
			if count++; math.Abs(predicted-truth[rows[i]]) <= 1.96*stdDevs[i] {
				coveredCount++
			}
		}
	}
	if coverage := float64(coveredCount) / float64(count); !(coverage > 0.91 && coverage < 0.99) {
		t.Errorf("the 95%% band covers %.3f", coverage)
	}
}
