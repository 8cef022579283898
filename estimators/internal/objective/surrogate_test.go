package objective

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/tune"
	"montecarlo/internal/numeric"
)

func newGaussianKernel(lagCount int) kernel.Shaped {
	return kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: kernel.Plain{Lags: lagCount}}
}

func TestEvaluate_UsesSurrogateOnlyAtLowRank(t *testing.T) {
	const rowCount, maxError = 480, 0.02
	quadratic := kernel.Shaped{Inner: kernel.Polynomial{Degree: 2}, Inputs: kernel.DI{Lags: 4}}
	for name, c := range map[string]struct {
		kernel          kernel.Kernel
		process         noise.Process
		expectSurrogate bool
	}{
		"one lag":        {newGaussianKernel(1), nil, true},
		"polynomial":     {quadratic, nil, true},
		"sum":            {kernel.Sum{Terms: []kernel.Kernel{quadratic, newGaussianKernel(1)}}, nil, true},
		"many lags":      {newGaussianKernel(12), nil, false},
		"coloured noise": {newGaussianKernel(1), noise.Autoregressive{Lags: 1}, false},
		"filter":         {fixture.Must(kernel.Filter(newGaussianKernel(1), kernel.DI{Lags: 2}))(t), nil, false},
	} {
		record := fixture.GenerateRecursion(1, rowCount, 0.1, fixture.ComputeSaturatingOutput)
		d := fixture.Must(regressors.Prepare(record, c.kernel.Memory(), regressors.Config{Initial: regressors.DiscardInitialRows}))(t)
		problem := solver.Problem{Kernel: c.kernel, Noise: noise.NewModel(c.process, d), Data: d}
		o := fixture.Must(NewExact(t.Context(), problem, NewTransform(problem, kernel.Constraint{}, 0, nil), new(Workspace)))(t)
		x := o.LookupCoordinates(func(string) (float64, bool) { return 0, false })
		evaluate := func(precision tune.Precision) (tune.Evaluation, []float64) {
			evaluation := fixture.Must(o.Evaluate(t.Context(), x, precision))(t)
			gradient, _, err := o.Differentiate(t.Context(), rowCount)
			return evaluation, fixture.Must(gradient, err)(t)
		}
		expected, expectedGradient := evaluate(tune.Precision{})
		actual, gradient := evaluate(tune.Precision{MaxError: maxError, AllowsSurrogate: true})
		if expected.IsSurrogate || actual.IsSurrogate != c.expectSurrogate {
			t.Errorf("%s: IsSurrogate is %v, and %v in full precision", name, actual.IsSurrogate, expected.IsSurrogate)
		}
		if !numeric.IsClose(actual.Value, expected.Value, 2*maxError) || floats.Distance(gradient, expectedGradient, 2) > 0.2 {
			t.Errorf("%s: value %v and gradient %v, expected %v and %v", name, actual.Value, gradient, expected.Value, expectedGradient)
		}
		if point := fixture.Must(o.SolveCached(t.Context(), x))(t); actual.IsSurrogate && point.Criterion != expected.Value {
			t.Errorf("%s: the cached solution has the value %v, expected the exact %v", name, point.Criterion, expected.Value)
		}
	}
}
