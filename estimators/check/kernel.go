package check

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// VerifyKernel returns a counterexample to a kernel being symmetric and positive
// semidefinite, for a system with the given number of inputs, or nil.
func VerifyKernel(k kernel.Kernel, inputCount int) error {
	const pointCount = 48
	random := rand.New(rand.NewPCG(3, 4))
	for _, stdDev := range []float64{1, 0.25, 3} {
		x := generateRegressors(k, inputCount, smallLagCount, pointCount, func() float64 { return stdDev * random.NormFloat64() })
		parameters := k.Parameters(x)
		for _, p := range parameters {
			if p.Start != p.Clamp(p.Start) || !p.IsFixed() && !numeric.IsFinite(p.ToUnconstrained(p.Lower)+p.ToUnconstrained(p.Upper)) {
				return fmt.Errorf("not tunable: %s needs Lower <= Start <= Upper, within the range of its Scale", p.Name)
			}
		}
		for _, theta := range sampleParameters(parameters, 4) {
			err := verifyCovariance(kernel.Gram(k, theta, x),
				func(i, j int) string { return fmt.Sprintf("K(x%d,x%d)", i+1, j+1) },
				func(size int) string { return fmt.Sprintf("of x1 to x%d", size) })
			if err != nil {
				return addParameterValues(parameters, theta, fmt.Errorf("%w, for successive regressors of white noise of standard deviation %g", err, stdDev))
			}
		}
	}
	return nil
}

// VerifyBounded tests the condition of Proposition 11 of the paper, and returns an error if K(x,x)
// appears unbounded over bounded inputs. It tries the starting parameters on a constant, an
// alternating and a random input, with an increasing number of lags.
func VerifyBounded(k kernel.Kernel) error {
	const shortLagCount, longLagCount = 250, 1000
	random, sign := rand.New(rand.NewPCG(5, 6)), 1.0
	signals := []func() float64{
		func() float64 { return 1 },
		func() float64 { sign = -sign; return sign },
		func() float64 { return 2*random.Float64() - 1 },
	}
	for _, signal := range signals {
		x := generateRegressors(k, 1, longLagCount, 48, signal)
		parameters := k.Parameters(x)
		theta := kernel.StartValues(parameters)
		long := mat.Max(kernel.Gram(k, theta, x).DiagView())
		for i := range x.Channels {
			x.Channels[i].Lags = min(x.Channels[i].Lags, shortLagCount)
		}
		short := mat.Max(kernel.Gram(k, theta, x).DiagView())
		isInfinite := max(k.Memory().Inputs, k.Memory().Outputs) == kernel.Infinite
		if !numeric.IsFinite(long) || (isInfinite && math.Abs(long) > 1.01*math.Abs(short)) {
			return addParameterValues(parameters, theta, fmt.Errorf("for inputs within ±1, K(x,x) reaches %.3g on %d lags and %.3g on %d", short, shortLagCount, long, longLagCount))
		}
	}
	return nil
}

// generateRegressors returns successive points of the signals that next generates.
func generateRegressors(k kernel.Kernel, inputCount, infiniteLagCount, pointCount int, next func() float64) *kernel.Regressors {
	lags := func(memory int) int {
		if memory == kernel.Infinite {
			return infiniteLagCount
		}
		return max(memory, 1)
	}
	memory, x := k.Memory(), new(kernel.Regressors)
	for _, name := range (systems.Record{Inputs: make([][]float64, inputCount)}).InputNames() {
		x.Channels = append(x.Channels, kernel.Channel{Name: name, Lags: lags(memory.Inputs)})
	}
	if memory.Outputs > 0 {
		x.Channels = append(x.Channels, kernel.Channel{Name: "y", Lags: lags(memory.Outputs), Output: true})
	}
	history := max(lags(memory.Inputs), lags(memory.Outputs))
	for i := range x.Channels {
		for range history + pointCount {
			x.Channels[i].Signal = append(x.Channels[i].Signal, next())
		}
	}
	for t := range pointCount {
		x.Rows = append(x.Rows, history+t)
	}
	return x
}
