package lti

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/simd"
)

// maxReflection keeps a fitted process stationary.
const maxReflection = 1 - 1e-6

// Autoregression is a stationary process D(q) v = e, with e white of variance 1.
type Autoregression struct {
	// Predictors[k] is the prediction-error filter on k past values, and
	// StdDevs[k] the standard deviation of its error. The last filter is D.
	Predictors []Monic
	StdDevs    []float64
}

// NewAutoregression returns the process with the given reflection coefficients,
// which lie in (-1, 1). With none it is white.
func NewAutoregression(reflections []float64) Autoregression {
	p := Autoregression{Predictors: []Monic{nil}, StdDevs: slices.Repeat([]float64{1}, len(reflections)+1)}
	for i, k := range reflections {
		p.Predictors = append(p.Predictors, p.Predictors[i].stepUp(k))
		floats.Scale(1/math.Sqrt(1-k*k), p.StdDevs[:i+1])
	}
	return p
}

// Order returns the degree of D.
func (p Autoregression) Order() int { return len(p.Predictors) - 1 }

// Polynomial returns D.
func (p Autoregression) Polynomial() Monic { return p.Predictors[p.Order()] }

// Whiten writes the standardized prediction errors of run[offset:] to dst. The
// run holds consecutive samples, and nothing before it is used.
func (p Autoregression) Whiten(dst, run []float64, offset int) {
	copy(dst, run[offset:])
	startupCount := min(max(p.Order()-offset, 0), len(dst))
	for i := range startupCount {
		t := offset + i
		for j, coefficient := range p.Predictors[t] {
			dst[i] += coefficient * run[t-1-j]
		}
		dst[i] /= p.StdDevs[t]
	}
	if startupCount < len(dst) {
		for j, coefficient := range p.Polynomial() {
			simd.Active().AddScaled(dst[startupCount:], coefficient, run[offset+startupCount-1-j:][:len(dst)-startupCount])
		}
	}
}

// Evaluate returns vᵀΣ⁻¹v and log det Σ, summed over independent runs v.
func (p Autoregression) Evaluate(runs [][]float64) (sumOfSquares, logDet float64) {
	var buffer [512]float64
	for _, run := range runs {
		for offset := 0; offset < len(run); offset += len(buffer) {
			white := buffer[:min(len(buffer), len(run)-offset)]
			p.Whiten(white, run, offset)
			sumOfSquares += floats.Dot(white, white)
		}
		for _, stdDev := range p.StdDevs[:min(p.Order(), len(run))] {
			logDet += 2 * math.Log(stdDev)
		}
	}
	return sumOfSquares, logDet
}

// Autocovariance returns the autocovariance at lags 0 to lagCount-1.
func (p Autoregression) Autocovariance(lagCount int) []float64 {
	r := make([]float64, lagCount)
	for lag := range r {
		if lag == 0 {
			r[0] = p.StdDevs[0] * p.StdDevs[0]
		}
		for j, coefficient := range p.Predictors[min(lag, p.Order())] {
			r[lag] -= coefficient * r[lag-1-j]
		}
		if math.Abs(r[lag]) < flushToZeroThreshold {
			r[lag] = 0
		}
	}
	return r
}

// FitBurg returns the reflection coefficients k_1, ..., k_order of independent runs of
// one zero-mean process, by Burg's method.
func FitBurg(runs [][]float64, order int) []float64 {
	if order == 0 {
		return nil
	}
	var forward, backward [][]float64
	for _, run := range runs {
		forward, backward = append(forward, slices.Clone(run)), append(backward, slices.Clone(run))
	}
	reflections := make([]float64, order)
	for stage := range reflections {
		cross, energy := 0.0, math.SmallestNonzeroFloat64
		for i, f := range forward {
			if len(f) > 0 {
				f, b := f[1:], backward[i][:len(f)-1]
				forward[i], backward[i] = f, b
				cross += floats.Dot(f, b)
				energy += floats.Dot(f, f) + floats.Dot(b, b)
			}
		}
		k := min(max(-2*cross/energy, -maxReflection), maxReflection)
		reflections[stage] = k
		for i, f := range forward {
			b := backward[i][:len(f)]
			for t := range f {
				f[t], b[t] = f[t]+k*b[t], b[t]+k*f[t]
			}
		}
	}
	return reflections
}

// FitLevinson returns the reflection coefficients of a process with the given
// autocovariance, by the Durbin-Levinson recursion, without trailing zeros.
func FitLevinson(autocovariance []float64) []float64 {
	const zeroTolerance = 1e-7
	var reflections []float64
	var predictor Monic
	variance, order := autocovariance[0], 0
	for lag := 1; lag < len(autocovariance) && variance > 0; lag++ {
		sum := autocovariance[lag]
		for j, coefficient := range predictor {
			sum += coefficient * autocovariance[lag-1-j]
		}
		k := min(max(-sum/variance, -maxReflection), maxReflection)
		reflections, predictor, variance = append(reflections, k), predictor.stepUp(k), variance*(1-k*k)
		if math.Abs(k) > zeroTolerance {
			order = lag
		}
	}
	return reflections[:order]
}

// SelectOrder returns the order, from minOrder on, that minimizes
// n Σ log(1 - k²) + penalty·order, where n counts the runs' rows that have that many lags.
func SelectOrder(reflections []float64, runs [][]float64, minOrder int, penalty float64) int {
	order, cost, bestCost := minOrder, 0.0, 0.0
	for i := minOrder; i < len(reflections); i++ {
		rowCount := 0
		for _, run := range runs {
			rowCount += max(len(run)-i-1, 0)
		}
		if cost += float64(rowCount)*math.Log(1-reflections[i]*reflections[i]) + penalty; cost < bestCost {
			order, bestCost = i+1, cost
		}
	}
	return order
}

// FindRuns yields each maximal subslice of values that holds no NaN, with its start index.
func FindRuns(values []float64) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		for start := 0; start < len(values); start++ {
			end := start
			for end < len(values) && !math.IsNaN(values[end]) {
				end++
			}
			if end > start && !yield(start, values[start:end]) {
				return
			}
			start = end
		}
	}
}

// AppendRuns appends the subslices of FindRuns.
func AppendRuns(runs [][]float64, values []float64) [][]float64 {
	for _, run := range FindRuns(values) {
		runs = append(runs, run)
	}
	return runs
}
