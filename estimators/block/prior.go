package block

import (
	"math"
	"slices"
)

// The hyperparameters of a prior, as indices of prior.parameters.
const (
	logScale = iota
	logRate
	atanhCorrelation
	hyperparameterCount
)

const (
	// bandwidth is the number of nonzero elements in a row of a whitening matrix.
	bandwidth = 4
	// maxAttenuation bounds rate × distance, so that no precision overflows.
	maxAttenuation = 30
	// deadTimeTapStdDev is the prior standard deviation of a tap within the dead time.
	deadTimeTapStdDev = 1e-7
	// levelStdDev and slopeStdDev are the prior standard deviations of a
	// nonlinearity's value and slope at its first knot, in standardized units.
	levelStdDev, slopeStdDev = 8, 3
)

// prior is a Gauss-Markov prior on a sequence d, with the dc covariance
//
//	cov(d_j, d_k) = s_j s_k ρ^|j-k|,  s_k = scale · exp(-rate · distance(k)).
//
// For a filter, d is the impulse response and the distance is the lag after
// its dead time. For a nonlinearity, d is the second difference of the spline coefficients and the
// distance is that from the mean of its argument: f″ is an Ornstein-Uhlenbeck
// process whose variance may decay towards the tails, as a saturation's does.
type prior struct {
	parameters [hyperparameterCount]float64
	// deadTime is the number of a filter's first taps that are held at zero.
	deadTime int
}

func newPrior(scale, rate, correlation float64) prior {
	return prior{parameters: [...]float64{math.Log(scale), math.Log(rate), math.Atanh(correlation)}}
}

// computeDeadTimePenalty returns -log P(deadTime), for P(k) = 1 / ((k+1)(k+2)).
func (p prior) computeDeadTimePenalty() float64 {
	return math.Log(float64((p.deadTime + 1) * (p.deadTime + 2)))
}

// bandMatrix is lower triangular: element (k, k-j) is m[k][j].
type bandMatrix [][bandwidth]float64

// multiply returns M x.
func (m bandMatrix) multiply(x []float64) []float64 {
	product := make([]float64, len(m))
	for k, row := range m {
		for j, element := range row[:min(k+1, bandwidth)] {
			product[k] += element * x[k-j]
		}
	}
	return product
}

// addTransposedProduct sets y += Mᵀ x.
func (m bandMatrix) addTransposedProduct(y, x []float64) {
	for k, row := range m {
		for j, element := range row[:min(k+1, bandwidth)] {
			y[k-j] += element * x[k]
		}
	}
}

// solveTransposed replaces x by M⁻ᵀ x.
func (m bandMatrix) solveTransposed(x []float64) {
	for k := len(m) - 1; k >= 0; k-- {
		x[k] /= m[k][0]
		for j := 1; j < min(k+1, bandwidth); j++ {
			x[k-j] -= m[k][j] * x[k]
		}
	}
}

// computeGram returns the lower triangle of MᵀM.
func (m bandMatrix) computeGram() bandMatrix {
	gram := make(bandMatrix, len(m))
	for k, row := range m {
		for i := range min(k+1, bandwidth) {
			for j := i; j < min(k+1, bandwidth); j++ {
				gram[k-i][j-i] += row[i] * row[j]
			}
		}
	}
	return gram
}

func (m bandMatrix) logDet() float64 {
	sum := 0.0
	for _, row := range m {
		sum += math.Log(row[0])
	}
	return sum
}

// whitening is the matrix W for which W × coefficients is standard normal under
// a prior, so that the prior precision is WᵀW, with its derivatives.
type whitening struct {
	matrix      bandMatrix
	derivatives [hyperparameterCount]bandMatrix
}

// newWhitening returns the whitening of count filter taps, or of count spline
// coefficients if grid is not nil.
func (p prior) newWhitening(count int, grid *knotGrid) whitening {
	w := whitening{matrix: make(bandMatrix, count)}
	for i := range w.derivatives {
		w.derivatives[i] = make(bandMatrix, count)
	}
	for k := range p.deadTime {
		w.matrix[k][0] = 1 / deadTimeTapStdDev
	}
	first, origin := p.deadTime, float64(p.deadTime)
	// combine returns the row of a·d_k + b·d_{k-1}.
	combine := func(a, b float64) [bandwidth]float64 { return [bandwidth]float64{a, b} }
	if grid != nil {
		first, origin = 2, 2-grid.lower/grid.spacing
		combine = func(a, b float64) [bandwidth]float64 { return [bandwidth]float64{a, b - 2*a, a - 2*b, b} }
		w.matrix[0][0] = 1.0 / levelStdDev
		w.matrix[1] = [bandwidth]float64{1 / (slopeStdDev * grid.spacing), -1 / (slopeStdDev * grid.spacing)}
	}
	rate := math.Exp(p.parameters[logRate])
	cosh, sinh := 1.0, 0.0 // 1/√(1-ρ²) and ρ/√(1-ρ²) after the first element
	var previousInverse, previousSensitivity float64
	for k := first; k < count; k++ {
		attenuation := rate * math.Abs(float64(k)-origin)
		inverse, sensitivity := math.Exp(min(attenuation, maxAttenuation)-p.parameters[logScale]), attenuation
		if attenuation > maxAttenuation {
			sensitivity = 0
		}
		a, b := cosh*inverse, -sinh*previousInverse
		w.matrix[k] = combine(a, b)
		w.derivatives[logScale][k] = combine(-a, -b)
		w.derivatives[logRate][k] = combine(a*sensitivity, b*previousSensitivity)
		w.derivatives[atanhCorrelation][k] = combine(sinh*inverse, -cosh*previousInverse)
		if k == first {
			cosh, sinh = math.Cosh(p.parameters[atanhCorrelation]), math.Sinh(p.parameters[atanhCorrelation])
		}
		previousInverse, previousSensitivity = inverse, sensitivity
	}
	return w
}

// priorBounds limits the hyperparameters, in standardized units.
type priorBounds struct{ lower, upper [hyperparameterCount]float64 }

var (
	filterBounds = priorBounds{lower: [...]float64{-12, -7, -3}, upper: [...]float64{8, 1.5, 4}}
	splineBounds = priorBounds{lower: [...]float64{-12, -6, 0}, upper: [...]float64{4, 0, 3.5}}
)

// clamp returns the nearest prior within the bounds.
func (b priorBounds) clamp(p prior) prior {
	for i, value := range p.parameters {
		p.parameters[i] = min(max(value, b.lower[i]), b.upper[i])
	}
	return p
}

// estimateFilterPrior returns a prior whose dead time, variance, mean lag and
// correlation are those of an impulse response.
func estimateFilterPrior(response []float64) prior {
	deadTime := max(slices.IndexFunc(response, func(tap float64) bool { return math.Abs(tap) > 100*deadTimeTapStdDev }), 0)
	response = response[deadTime:]
	energy, moment, product := 1e-12, 0.0, 0.0
	for k, value := range response {
		energy, moment = energy+value*value, moment+float64(k)*value*value
		if k > 0 {
			product += value * response[k-1]
		}
	}
	// A geometric energy sequence with this decay has the mean lag moment/energy + 2. The extra 2
	// lags allow for a longer response.
	decay := 1 - 1/(moment/energy+3)
	p := newPrior(math.Sqrt(energy*(1-decay)), -math.Log(decay)/2, 0.9*product/energy)
	p.deadTime = deadTime
	return filterBounds.clamp(p)
}
