package block

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	// minLags is the shortest filter, unless the limit on lags is lower.
	minLags = 8
	// maxTailSignalToNoise bounds the prior energy of a filter's truncated tail times the data's
	// precision for that tail.
	maxTailSignalToNoise = 0.3
	// maxTransientTaps bounds the total length of the transients of all experiments.
	maxTransientTaps = 480
	// minSignalStdDev keeps the normalization of a vanishing signal finite.
	minSignalStdDev = 1e-8
)

// computeMemory returns the largest total number of lags along a branch.
func (m cascade) computeMemory() int {
	memory := 0
	for _, b := range m.branches {
		memory = max(memory, b.countHistoryRows()+1)
		for _, g := range b.inputFilters {
			memory = max(memory, b.countHistoryRows()+len(g.values))
		}
	}
	return memory
}

// computeRequiredLags returns the lag L after the dead time at which the prior energy of the tail,
// scale² exp(-2·rate·L) / (2·rate), equals maxTailSignalToNoise / tailPrecision.
func (p prior) computeRequiredLags(tailPrecision float64) float64 {
	rate := math.Exp(p.parameters[logRate])
	return (2*p.parameters[logScale] + math.Log(tailPrecision/(2*rate*maxTailSignalToNoise))) / (2 * rate)
}

// resizeFilters gives each filter the length that its prior requires, but at
// most twice its current one.
func (m cascade) resizeFilters(p problem) {
	for _, c := range m.listFilters() {
		c.resizeFilter(p.maxLags)
	}
	for _, c := range m.transients {
		c.resizeFilter(max(min(p.maxLags, min(maxTransientTaps, p.data.sampleCount/3)/len(m.transients)), 1))
	}
}

// needsLongerFilter reports whether resizeFilters would lengthen a filter by over a tenth.
func (m cascade) needsLongerFilter(p problem) bool {
	resized := m.clone()
	resized.resizeFilters(p)
	return !slices.EqualFunc(resized.listComponents(), m.listComponents(), func(after, before *component) bool {
		return 10*len(after.values) <= 11*len(before.values)
	})
}

func (c *component) resizeFilter(maxLags int) {
	length := len(c.values)
	if c.tailPrecision > 0 {
		length = min(c.prior.deadTime+int(min(max(c.prior.computeRequiredLags(c.tailPrecision)+1, minLags), float64(maxLags))), 2*length)
	}
	c.values = resizeSlice(c.values, min(length, maxLags))
	c.prior.deadTime = min(c.prior.deadTime, len(c.values)-1)
}

// resizeSlice returns a copy of values, truncated or padded with zeros.
func resizeSlice(values []float64, length int) []float64 {
	resized := make([]float64, length)
	copy(resized, values)
	return resized
}

// scale multiplies a component's values and its prior by a positive factor.
func (c *component) scale(factor float64) {
	floats.Scale(factor, c.values)
	c.prior.parameters[logScale] += math.Log(factor)
	c.prior = c.bounds().clamp(c.prior)
}

// newIdentity returns the nonlinearity f(x) = x.
func newIdentity() *component {
	grid := &knotGrid{lower: -3, spacing: 0.5}
	return &component{
		values: grid.interpolate(func(x float64) float64 { return x }, 15),
		prior:  newPrior(0.1, 0.05, 0.5), grid: grid,
	}
}

// normalize gives x unit mean square, spreads basisSize basis functions over its
// range, and gives v zero mean and, before an output filter, unit variance. The
// output changes only by the error of interpolating f.
func (m *cascade) normalize(d *dataset, basisSize int) {
	for _, b := range m.branches {
		f := b.nonlinearity
		if f == nil {
			continue
		}
		x, gain := b.collectArguments(d), 1.0
		if b.inputFilters != nil {
			gain = max(floats.Norm(x, 2)/math.Sqrt(float64(len(x))), minSignalStdDev)
			floats.Scale(1/gain, x)
			for _, g := range b.inputFilters {
				g.scale(1 / gain)
			}
		}
		f.regrid(min(floats.Min(x), -0.5), max(floats.Max(x), 0.5), gain, basisSize)

		v := x
		for i := range v {
			v[i], _ = f.grid.evaluate(f.values, x[i])
		}
		mean, stdDev := stat.PopMeanStdDev(v, nil)
		floats.AddConst(-mean, f.values)
		if b.outputFilter == nil {
			m.intercept += mean
			continue
		}
		m.intercept += mean * floats.Sum(b.outputFilter.values)
		f.scale(1 / max(stdDev, minSignalStdDev))
		b.outputFilter.scale(max(stdDev, minSignalStdDev))
	}
}

// regrid replaces a nonlinearity f by x ↦ f(gain·x), on knots from lower to upper.
func (c *component) regrid(lower, upper, gain float64, basisSize int) {
	grid := &knotGrid{lower, (upper - lower) / float64(basisSize-splineSupport+1)}
	values := grid.interpolate(func(x float64) float64 {
		value, _ := c.grid.evaluate(c.values, gain*x)
		return value
	}, basisSize)
	// Rescale the hyperparameters to the new knot spacing, so that the prior of f″ is unchanged.
	ratio, parameters := gain*grid.spacing/c.grid.spacing, &c.prior.parameters
	parameters[logScale] += 2 * math.Log(ratio)
	parameters[logRate] += math.Log(ratio)
	parameters[atanhCorrelation] = math.Atanh(math.Pow(math.Tanh(parameters[atanhCorrelation]), ratio))
	c.values, c.grid, c.prior = values, grid, splineBounds.clamp(c.prior)
}
