package diagnostics_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"montecarlo/estimators/diagnostics"
	"montecarlo/systems"
)

// controller is a PID law on the current output of a first-order plant, under a
// setpoint that steps every meanHold rows on average, or once if that is 0.
type controller struct {
	proportional, integral, derivative float64
	meanHold                           int
	isBinary                           bool
	limit, inputNoise                  float64
}

func (c controller) generate(seed uint64, rowCount int) systems.Record {
	random, u, y := rand.New(rand.NewPCG(seed, 9)), make([]float64, rowCount), make([]float64, rowCount)
	var state, disturbance, sum, previous float64
	setpoint := 1.0
	for t := range u {
		switch isStep := (c.meanHold == 0 && t == rowCount/3) || (c.meanHold > 0 && random.IntN(c.meanHold) == 0); {
		case isStep && c.isBinary:
			setpoint = -setpoint
		case isStep:
			setpoint = random.NormFloat64()
		}
		disturbance = 0.9*disturbance + 0.05*random.NormFloat64()
		y[t] = state + disturbance + 0.02*random.NormFloat64()
		deviation := setpoint - y[t]
		sum += deviation
		u[t], previous = c.proportional*deviation+c.integral*sum+c.derivative*(deviation-previous), deviation
		if c.limit > 0 {
			u[t] = min(max(u[t], -c.limit), c.limit)
		}
		state = 0.9*state + 0.1*u[t]
		u[t] += c.inputNoise * random.NormFloat64()
	}
	return systems.Record{Inputs: [][]float64{u}, Output: y}
}

func TestDetectFeedback_FindsControllerWithinSample(t *testing.T) {
	for _, c := range []controller{
		{proportional: 3, meanHold: 10},
		{proportional: 0.5, meanHold: 40},
		{proportional: 8, meanHold: 5, isBinary: true},
		{proportional: 2, integral: 0.3, meanHold: 20},
		{proportional: 2, integral: 0.2, derivative: 1, meanHold: 20},
		{proportional: 3, isBinary: true},
		{proportional: 3, meanHold: 20, limit: 3},
		{proportional: 3, meanHold: 20, inputNoise: 0.03},
	} {
		for seed := range uint64(5) {
			if !diagnostics.DetectFeedback(c.generate(seed, 600)) {
				t.Errorf("%+v, seed %d: feedback is not detected", c, seed)
			}
		}
	}
}

func TestDetectFeedback_AcceptsFeedthroughInOpenLoop(t *testing.T) {
	nonlinearities := map[string]func(float64) float64{
		"linear":     func(x float64) float64 { return x },
		"tanh":       math.Tanh,
		"saturation": func(x float64) float64 { return min(max(x, -1), 1) },
		"dead zone":  func(x float64) float64 { return x - min(max(x, -0.5), 0.5) },
		"cube":       func(x float64) float64 { return x * x * x },
	}
	for name, f := range nonlinearities {
		for _, input := range []struct{ stepSize, dither, glitch float64 }{{0, 1, 0}, {1, 0, 0}, {1, 0.05, 0}, {0, 1, 20}} {
			for _, noise := range []float64{0, 0.01} {
				random, u, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 600), make([]float64, 600)
				var level, state float64
				for i := range u {
					if random.IntN(10) == 0 {
						level = input.stepSize * random.NormFloat64()
					}
					u[i] = level + input.dither*random.NormFloat64()
					state = 0.5*state + 0.5*u[i]
					y[i] = f(state) + noise*random.NormFloat64()
				}
				u[300] += input.glitch
				if diagnostics.DetectFeedback(systems.Record{Inputs: [][]float64{u}, Output: y}) {
					t.Errorf("%s, input %+v, noise %v: feedback is reported", name, input, noise)
				}
			}
		}
	}
}

// generateWeakLoop returns 200 rows of y = G u + e, with a white reference, AR(1) noise e, and u = r - gain·y.
// One of gain and feedthrough must be zero.
func generateWeakLoop(seed uint64, gain, feedthrough float64) systems.Record {
	random, u, y := rand.New(rand.NewPCG(seed, 5)), make([]float64, 200), make([]float64, 200)
	var state, disturbance float64
	for i := range u {
		disturbance = 0.8*disturbance + 0.4*random.NormFloat64()
		u[i] = random.NormFloat64() - gain*(state+disturbance)
		y[i] = state + disturbance + feedthrough*u[i]
		state = 0.5*state + u[i]
	}
	return systems.Record{Inputs: [][]float64{u}, Output: y}
}

func TestAssessFeedback_SuspectsWeakLoopsWithoutFeedthrough(t *testing.T) {
	const runCount = 200
	isSuspected := func(record systems.Record) bool {
		_, suspected := diagnostics.AssessFeedback(record)
		return suspected
	}
	count := func(test func(systems.Record) bool, gain, feedthrough float64) (positives int) {
		for seed := range uint64(runCount) {
			if test(generateWeakLoop(seed, gain, feedthrough)) {
				positives++
			}
		}
		return positives
	}
	if suspected, detected := count(isSuspected, 0.45, 0), count(diagnostics.DetectFeedback, 0.45, 0); suspected < detected+runCount/5 {
		t.Errorf("of %d closed loops, %d are suspected and %d detected", runCount, suspected, detected)
	}
	if delayed, direct := count(isSuspected, 0, 0), count(isSuspected, 0, 1); delayed > runCount/10 || direct > 0 {
		t.Errorf("of %d open loops, %d are suspected without feedthrough and %d with it", runCount, delayed, direct)
	}
}
