package tune_test

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/tune"
)

// analyticObjective is ½|r(x)|² with the Gauss-Newton Hessian. Its last coordinate is a ridge.
type analyticObjective struct {
	transform *tune.Transform
	residuals func(x []float64) []float64
	rowCount  int
	// head is the objective on any subset of the rows. If it is nil, subsets are not offered.
	head *analyticObjective
	// surrogate is nil, or replaces residuals wherever a surrogate is allowed.
	surrogate func(x []float64) []float64
	err       error

	x                              []float64
	lastResiduals                  func(x []float64) []float64
	evaluationCount, gradientCount int
	lastMaxError                   float64
}

var (
	// The coordinate of frequency is its value.
	frequency   = kernel.Parameter{Name: "w", Start: 3, Upper: 6, Scale: kernel.Interval, Role: kernel.Frequency}
	lengthScale = kernel.Parameter{Name: "eta", Start: 1, Lower: 1e-5, Upper: 1e5, Role: kernel.LengthScale}
	ridge       = kernel.Parameter{Name: "gamma", Start: math.Exp(-5), Lower: math.Exp(-25), Upper: math.Exp(10), Role: kernel.NoiseRatio}
)

// newAnalyticObjective returns a function of one parameter, plus a quadratic in the ridge's
// coordinate with its minimum at -8.
func newAnalyticObjective(p kernel.Parameter, residuals func(x float64) []float64) *analyticObjective {
	return &analyticObjective{
		transform: tune.NewTransform([]kernel.Parameter{p, ridge}), rowCount: 100,
		residuals: func(x []float64) []float64 { return append(residuals(x[0]), 2*(x[1]+8)) },
	}
}

// newPeriodicObjective has local minima about π/2 apart, and the value 0 at optimum.
func newPeriodicObjective(optimum float64) *analyticObjective {
	return newAnalyticObjective(frequency, func(w float64) []float64 { return []float64{8 * math.Sin(2*(w-optimum)), 2 * (w - optimum)} })
}

func newQuadraticObjective(optimum float64) *analyticObjective {
	return newAnalyticObjective(lengthScale, func(x float64) []float64 { return []float64{5 * (x - optimum)} })
}

func (o *analyticObjective) Transform() *tune.Transform { return o.transform }

func (o *analyticObjective) Properties() tune.Properties {
	return tune.Properties{RowCount: o.rowCount, NoiseOnlyNLL: 1000, IsCubic: o.head != nil}
}

func (o *analyticObjective) Head(context.Context, int) (tune.Objective, error) { return o.head, nil }

func (o *analyticObjective) Evaluate(_ context.Context, x []float64, precision tune.Precision) (tune.Evaluation, error) {
	isSurrogate := precision.AllowsSurrogate && o.surrogate != nil
	if o.lastResiduals = o.residuals; isSurrogate {
		o.lastResiduals = o.surrogate
	}
	r := o.lastResiduals(x)
	o.x, o.lastMaxError = slices.Clone(x), precision.MaxError
	o.evaluationCount++
	value := floats.Dot(r, r) / 2
	return tune.Evaluation{Value: value, NLL: value, NoiseRatio: math.Exp(x[len(x)-1]), IsApproximate: precision.MaxError > 0, IsSurrogate: isSurrogate}, o.err
}

func (o *analyticObjective) Differentiate(context.Context, int) ([]float64, *mat.SymDense, error) {
	o.gradientCount++
	r := o.lastResiduals(o.x)
	jacobian := mat.NewDense(len(r), len(o.x), nil)
	fd.Jacobian(jacobian, func(r, x []float64) { copy(r, o.lastResiduals(x)) }, o.x, &fd.JacobianSettings{Formula: fd.Central})
	var gradient mat.VecDense
	var hessian mat.SymDense
	gradient.MulVec(jacobian.T(), mat.NewVecDense(len(r), r))
	hessian.SymOuterK(1, jacobian.T())
	return gradient.RawVector().Data, &hessian, nil
}
