// Package parametric holds the classical estimators with few parameters: ARX,
// output-error and Box-Jenkins, and polynomial NARX models.
package parametric

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
	"montecarlo/estimators/diagnostics"
	"montecarlo/systems"
)

// Limits on the structure of a model.
const (
	MaxOrder      = 100
	MaxDelay      = 100_000
	MaxDegree     = 5
	MaxNoiseOrder = 30
)

const (
	// ridge regularizes every regression on scaled data. It matters only in
	// directions that the data do not determine.
	ridge = 1e-6
	// minVariance is the least noise variance of scaled data. Without it, rounding
	// errors would decide the order of a model of noiseless data.
	minVariance = 1e-14
)

// Selector is an estimator of this package.
type Selector interface {
	estimators.Estimator
	estimators.Restorer
	// Select is Fit with a more specific result type.
	Select(ctx context.Context, identification systems.Record) (Model, error)
	// Bytes returns the memory that a fit needs.
	Bytes(samples int) int64
}

// Model is a fitted model of this package.
type Model interface {
	estimators.ProbabilisticModel
	// Refit estimates the same structure on a record with the same inputs, for example with
	// held-out outputs set to NaN.
	Refit(ctx context.Context, identification systems.Record) (Model, error)
	// ParameterCount returns the number of coefficients, without initial states.
	ParameterCount() int
	// ComputeTrendWeight returns w = 1/(1 + (N/4τ)²), for the longest time constant τ and N measured
	// outputs. A BIC counts w × [TrendParameterCount] additional parameters.
	ComputeTrendWeight() float64
	// FittedOutputs returns the free-run simulation at every identification row,
	// measured or not, from the fitted initial state of each segment. It is NaN
	// from the row at which the simulation diverges.
	FittedOutputs() []float64
}

// Range is the integers from Min to Max.
type Range struct{ Min, Max int }

// NewFixedRange returns the range that holds one value.
func NewFixedRange(value int) Range { return Range{value, value} }

func (r Range) contains(value int) bool { return r.Min <= value && value <= r.Max }

func (r Range) clamp(value int) int { return min(max(value, r.Min), r.Max) }

// listGrid returns values from Min to Max, in steps that grow by about a quarter.
func (r Range) listGrid() []int {
	var grid []int
	for value := r.Min; value < r.Max; value += 1 + value/4 {
		grid = append(grid, value)
	}
	return append(grid, r.Max)
}

// orDefault returns fallback if r is the zero value.
func (r Range) orDefault(fallback Range) Range {
	if r == (Range{}) {
		return fallback
	}
	return r
}

// Delay constrains the first input lag. The zero value selects it for each input.
type Delay struct {
	// Min is the least delay, or the only one if IsFixed.
	Min     int
	IsFixed bool
}

// listCandidates returns the least delays and, if they differ, the estimated dead times.
func (d Delay) listCandidates(record systems.Record) [][]int {
	least := slices.Repeat([]int{d.Min}, len(record.Inputs))
	if d.IsFixed {
		return [][]int{least}
	}
	estimated := diagnostics.EstimateDeadTimes(record)
	for i := range estimated {
		estimated[i] = max(estimated[i], d.Min)
	}
	return slices.CompactFunc([][]int{least, estimated}, slices.Equal)
}

// orders are the numbers of output lags and of lags per input, and each input's first lag.
type orders struct {
	na, nb int
	delays []int
}

// maxInputLag returns the oldest input lag.
func (o orders) maxInputLag() int { return slices.Max(o.delays) + o.nb - 1 }

// formatExpression returns the expression of an estimator with these orders. Unequal delays are
// omitted, and are stored only in the hyperparameters.
func (o orders) formatExpression(estimatorName string, isRaw bool, arguments ...string) string {
	parts := []string{fmt.Sprint(o.na), fmt.Sprint("nb=", o.nb)}
	if slices.Min(o.delays) == slices.Max(o.delays) {
		parts = append(parts, fmt.Sprint("delay=", o.delays[0]))
	}
	if parts = append(parts, arguments...); isRaw {
		parts = append(parts, "offsets=raw")
	}
	return estimatorName + "(" + strings.Join(parts, ", ") + ")"
}

func (o orders) listHyperparameters(record systems.Record) []estimators.Hyperparameter {
	list := []estimators.Hyperparameter{{Name: "na", Value: float64(o.na)}, {Name: "nb", Value: float64(o.nb)}}
	for i, delay := range o.delays {
		list = append(list, estimators.Hyperparameter{Name: "delay" + formatInputSuffix(record, i), Value: float64(delay)})
	}
	return list
}

// formatInputSuffix returns "" for the only input, and otherwise "_u1", "_u2", ...
func formatInputSuffix(record systems.Record, input int) string {
	if len(record.Inputs) == 1 {
		return ""
	}
	return "_" + record.InputNames()[input]
}

// hyperparameterReader reads stored hyperparameters, and keeps the first error.
type hyperparameterReader struct {
	list []estimators.Hyperparameter
	err  error
}

func (r *hyperparameterReader) readValue(name string) float64 {
	value, ok := estimators.Lookup(r.list, name)
	if !ok && r.err == nil {
		r.err = fmt.Errorf("the hyperparameter %s is missing", name)
	}
	return value
}

func (r *hyperparameterReader) readInteger(name string, allowed Range) int {
	value := r.readValue(name)
	if value == math.Trunc(value) && float64(allowed.Min) <= value && value <= float64(allowed.Max) {
		return int(value)
	}
	if r.err == nil {
		r.err = fmt.Errorf("the hyperparameter %s is %v, and must be an integer from %d to %d", name, value, allowed.Min, allowed.Max)
	}
	return allowed.Min
}

// readSeries reads prefix1, prefix2, ... up to count.
func (r *hyperparameterReader) readSeries(prefix string, count int) []float64 {
	values := make([]float64, count)
	for j := range values {
		values[j] = r.readValue(fmt.Sprint(prefix, j+1))
	}
	return values
}

func (r *hyperparameterReader) readOrders(record systems.Record) orders {
	o := orders{na: r.readInteger("na", Range{1, MaxOrder}), nb: r.readInteger("nb", Range{1, MaxOrder + 1})}
	for i := range record.Inputs {
		o.delays = append(o.delays, r.readInteger("delay"+formatInputSuffix(record, i), Range{0, MaxDelay}))
	}
	return o
}

// appendSeries appends values as the coefficients prefix1, prefix2, ...
func appendSeries(list []estimators.Hyperparameter, prefix string, values []float64) []estimators.Hyperparameter {
	for j, value := range values {
		list = append(list, estimators.Hyperparameter{Name: fmt.Sprint(prefix, j+1), Value: value, Coefficient: true})
	}
	return list
}

// propagateVariance returns the variance of f(θ), to first order, where θ has
// covariance LLᵀ for L = root. It differences f along each column of L.
func propagateVariance(ctx context.Context, theta []float64, root mat.Matrix, f func(theta []float64) []float64) ([]float64, error) {
	const step = 1e-4 // in standard deviations
	center := f(theta)
	variances := make([]float64, len(center))
	_, columnCount := root.Dims()
	for j := 0; j < columnCount && ctx.Err() == nil; j++ {
		direction := mat.Col(nil, j, root)
		size := step / max(1, floats.Norm(direction, math.Inf(1)))
		for i, value := range f(floats.AddScaledTo(direction, theta, size, direction)) {
			slope := (value - center[i]) / size
			variances[i] += slope * slope
		}
	}
	return variances, ctx.Err()
}

// findMinimum returns the first element with the least key.
func findMinimum[T any](elements []T, key func(T) float64) T {
	return slices.MinFunc(elements, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}

// computeGaussianNLL returns the negative log likelihood of count residuals whose
// mean square is the given variance.
func computeGaussianNLL(count int, variance float64) float64 {
	return float64(count) / 2 * (math.Log(2*math.Pi*variance) + 1)
}
