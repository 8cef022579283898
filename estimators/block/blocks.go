package block

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators"
	"montecarlo/internal/linalg"
)

// curvePointCount is the number of points at which a nonlinearity is reported.
const curvePointCount = 201

// Branch is the posterior of one path θ ⊗ f(Σ_j g_j ⊗ u_j) from inputs to the output. Inputs and
// the output are in the data's units. The data do not determine how the gain is split between
// blocks, so a signal between two blocks is scaled to unit variance. Signs are chosen so that the
// largest tap of the first g is positive and, if θ follows f, the best linear approximation of f
// has a positive slope.
type Branch struct {
	// Inputs holds the indices of the branch's inputs.
	Inputs []int
	// InputFilters holds g for each of Inputs, applied to its deviation from its
	// mean. It is nil in a Hammerstein model.
	InputFilters []estimators.ImpulseResponse
	// Nonlinearity is f, or nil in a linear model.
	Nonlinearity *Curve
	// OutputFilter is θ, or nil in a linear or Wiener model.
	OutputFilter *estimators.ImpulseResponse
}

// Curve is the posterior of a static nonlinearity, over the range of its
// argument in the identification data.
type Curve struct{ Argument, Mean, StdDev []float64 }

func (m *Model) describeBranch(b branch, linearGain float64) Branch {
	outputStdDev, result := m.scaling.output.stdDev, Branch{}
	xSign, vSign := 1.0, math.Copysign(1, linearGain)
	if b.inputFilters != nil && b.nonlinearity != nil {
		g := b.inputFilters[0].values
		xSign = math.Copysign(1, g[findRiseLag(g, 1)])
		vSign *= xSign
	}
	for input, g := range b.inputFilters {
		gain := xSign / m.scaling.inputs[input].stdDev
		if b.nonlinearity == nil {
			gain *= outputStdDev
		}
		result.Inputs = append(result.Inputs, input)
		result.InputFilters = append(result.InputFilters, m.describeFilter(g, gain, m.estimator.Delay))
	}
	argument, value, delay := standardization{0, xSign}, standardization{0, vSign}, 0
	if b.inputFilters == nil {
		result.Inputs, argument, delay = []int{b.input}, m.scaling.inputs[b.input], m.estimator.Delay
	}
	if b.outputFilter == nil {
		value = m.scaling.output
	} else {
		result.OutputFilter = new(m.describeFilter(b.outputFilter, vSign*outputStdDev, delay))
	}
	if b.nonlinearity != nil {
		result.Nonlinearity = m.describeNonlinearity(b, argument, value)
	}
	return result
}

func (m *Model) describeFilter(c *component, gain float64, delay int) estimators.ImpulseResponse {
	response := estimators.ImpulseResponse{Mean: make([]float64, delay), StdDev: make([]float64, delay)}
	for i, tap := range c.values {
		response.Mean = append(response.Mean, gain*tap)
		response.StdDev = append(response.StdDev, math.Abs(gain)*math.Sqrt(m.posterior.computeVariance(c.offset+i, []float64{1})))
	}
	for lag := range response.Mean {
		response.Lags = append(response.Lags, float64(lag))
	}
	return response
}

// describeNonlinearity returns f, which includes the intercept if it is the last block.
func (m *Model) describeNonlinearity(b branch, argument, value standardization) *Curve {
	f, interceptWeight := b.nonlinearity, 0.0
	if b.outputFilter == nil {
		interceptWeight = 1
	}
	curve, upper := &Curve{}, f.grid.lower+f.grid.spacing*float64(len(f.values)-splineSupport+1)
	points := floats.Span(make([]float64, curvePointCount), f.grid.lower, upper)
	if argument.stdDev < 0 {
		slices.Reverse(points)
	}
	for _, x := range points {
		first, basis := f.grid.evaluateBasis(x, len(f.values))
		curve.Argument = append(curve.Argument, argument.invert(x))
		curve.Mean = append(curve.Mean, value.invert(floats.Dot(basis[:], f.values[first:][:splineSupport])+interceptWeight*m.cascade.intercept))
		weights := append(resizeSlice(basis[:], m.cascade.countParameters()-1-f.offset-first), interceptWeight)
		curve.StdDev = append(curve.StdDev, math.Abs(value.stdDev)*math.Sqrt(m.posterior.computeVariance(f.offset+first, weights)))
	}
	return curve
}

// linearGain is cov(x, f(x)) / var(x) on the identification data, with its
// gradient with respect to the spline coefficients.
type linearGain struct {
	value    float64
	gradient []float64
	// distortion is the RMS deviation of f from its best linear approximation, divided by the
	// standard deviation of f.
	distortion float64
}

func computeLinearGain(b branch, d *dataset) linearGain {
	f := b.nonlinearity
	if f == nil {
		return linearGain{value: 1}
	}
	arguments, gradient := b.collectArguments(d), make([]float64, len(f.values))
	mean, variance := stat.PopMeanVariance(arguments, nil)
	sumSquares := float64(len(arguments)) * max(variance, minSignalStdDev*minSignalStdDev)
	values := make([]float64, len(arguments))
	for i, x := range arguments {
		first, basis := f.grid.evaluateBasis(x, len(f.values))
		values[i] = floats.Dot(basis[:], f.values[first:][:splineSupport])
		floats.AddScaled(gradient[first:][:splineSupport], (x-mean)/sumSquares, basis[:])
	}
	correlation := stat.Correlation(arguments, values, nil)
	return linearGain{floats.Dot(gradient, f.values), gradient, math.Sqrt(max(1-correlation*correlation, 0))}
}

// convolve returns the full convolution of two impulse responses.
func convolve(a, b []float64) []float64 {
	product := make([]float64, len(a)+len(b)-1)
	for lag, tap := range a {
		floats.AddScaled(product[lag:][:len(b)], tap, b)
	}
	return product
}

// computeTransferFunction returns the linear part of one input, with its
// covariance by the delta method.
func (m *Model) computeTransferFunction(input int) estimators.TransferFunction {
	index := min(input, len(m.cascade.branches)-1)
	b, slope, delay := m.cascade.branches[index], m.linearGains[index], m.estimator.Delay
	g, theta := []float64{1}, []float64{1}
	if b.inputFilters != nil {
		g = b.inputFilters[input].values
	}
	if b.outputFilter != nil {
		theta = b.outputFilter.values
	}
	units, product := m.scaling.output.stdDev/m.scaling.inputs[input].stdDev, convolve(g, theta)
	length := delay + len(product)
	// delayed returns response × gain in the data's units, delayed by delay + lag samples.
	delayed := func(response []float64, lag int, gain float64) []float64 {
		result := resizeSlice(slices.Concat(make([]float64, delay+lag), response), length)
		floats.Scale(units*gain, result)
		return result
	}
	derivatives := linalg.NewPanels(length, linalg.Padded(m.cascade.countParameters()))
	for lag := 0; b.inputFilters != nil && lag < len(g); lag++ {
		derivatives.SetColumn(b.inputFilters[input].offset+lag, delayed(theta, lag, slope.value))
	}
	for lag := 0; b.outputFilter != nil && lag < len(theta); lag++ {
		derivatives.SetColumn(b.outputFilter.offset+lag, delayed(g, lag, slope.value))
	}
	for k, derivative := range slope.gradient {
		derivatives.SetColumn(b.nonlinearity.offset+k, delayed(product, 0, derivative))
	}
	for row := 0; row < length; row += panelHeight {
		m.posterior.factor.ForwardPanel(derivatives.Panel(row, 0))
	}
	covariance := linalg.NewSymmetric(length)
	covariance.RankUpdate(derivatives)
	return estimators.TransferFunction{Numerator: delayed(product, 0, slope.value), Covariance: covariance.Dense()}
}
