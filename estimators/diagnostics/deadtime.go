package diagnostics

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/lagged"
	"montecarlo/internal/simd"
	"montecarlo/systems"
)

const (
	// MaxDeadTime is the longest dead time that is searched, in samples. It is
	// also limited to half of the longest segment.
	MaxDeadTime = 1000
	// deadTimeOutputLags and deadTimeWindow are the orders of the scanned ARX models.
	deadTimeOutputLags, deadTimeWindow = 6, 4
	// minDeadTimeStatistic is the increase in 2 log likelihood that counts as
	// significant: χ² with 4 degrees of freedom exceeds it with probability 5e-6.
	minDeadTimeStatistic = 30
	// The shortest dead time whose statistic reaches deadTimeTieFraction of the largest is
	// selected, since a periodic input repeats the optimum every period.
	deadTimeTieFraction = 0.9
)

// EstimateDeadTimes returns the first lag at which each input acts on the output,
// or 0 if there is no evidence of one. It scans the delay of a low-order ARX
// model. On a plant that responds slowly, the result can exceed the true value.
func EstimateDeadTimes(record systems.Record) []int {
	delays := make([]int, len(record.Inputs))
	record = subsampleBlocks(record)
	s := standardizeAllRows(record, 1)
	if len(s.rows) < 4*(deadTimeOutputLags+deadTimeWindow) {
		return delays
	}
	maxDelay := 0
	for _, segment := range record.Segments() {
		maxDelay = min(max(maxDelay, (segment.End-segment.Start)/2), MaxDeadTime)
	}
	layout := s.newLayout(maxDelay + max(deadTimeWindow, deadTimeOutputLags))
	output := layout.selectLags(s.output, 0, deadTimeOutputLags)
	// With several inputs, the second pass accounts for the effects of the others.
	for pass := range min(len(delays), 2) {
		for i, input := range s.inputs {
			base := []lagged.Signal{output}
			for j, other := range s.inputs {
				if pass > 0 && j != i {
					base = append(base, layout.selectLags(other, delays[j], delays[j]+deadTimeWindow-1))
				}
			}
			delays[i] = layout.projectLags(layout.selectLags(input, 0, maxDelay+deadTimeWindow-1), base).selectDelay()
		}
	}
	return delays
}

// projectedLags describes the lags of an input and a target, after other regressors are projected out.
type projectedLags struct {
	// gram[l][j] is the inner product of the lags l and l-j, and cross[l] that of lag l and the target.
	gram  [][deadTimeWindow]float64
	cross []float64
	// total is the target's sum of squares.
	total    float64
	rowCount int
}

// projectLags takes the first column of base as the target, and projects out its others and an intercept.
func (l lagLayout) projectLags(input lagged.Signal, base []lagged.Signal) projectedLags {
	const targetColumn = 1
	products, _ := l.newMatrix(base...).ComputeProducts(context.Background(), input) // It fails only if the context ends.
	m, gram := l.newRegression(base)
	// With the target last, the coordinates in the orthonormalized columns are U⁻ᵀ times the products.
	columns := append(listOtherColumns(m.Cols(), targetColumn), targetColumn)
	factor, last := factorizeGram(gram, columns, computeJitter(m)), len(columns)-1
	coordinates := mat.NewDense(len(columns), input.Lags, nil)
	coordinates.SetRow(0, l.newMatrix(input).SumColumns())
	for k, col := range columns[1:] {
		coordinates.SetRow(k+1, products.RawRowView(col-1))
	}
	blas64.Trsm(blas.Left, blas.Trans, 1, factor.RawTriangular(), coordinates.RawMatrix())

	norm := factor.At(last, last)
	p := projectedLags{make([][deadTimeWindow]float64, input.Lags), coordinates.RawRowView(last), norm * norm, len(l.rows)}
	floats.Scale(norm, p.cross)
	// The product of the lags l and l-j is a column sum of the signal u(t)·u(t-j), at lag l-j.
	product := lagged.Signal{Values: make([]float64, len(input.Values))}
	for j := range deadTimeWindow {
		simd.Active().Mul(product.Values[j:], 1, input.Values[j:], input.Values)
		product.Lags = input.Lags - j
		sums := l.newMatrix(product).SumColumns()
		for k := range last {
			simd.Active().AddMul(sums, -1, coordinates.RawRowView(k), coordinates.RawRowView(k)[j:])
		}
		for lag, sum := range sums {
			p.gram[lag+j][j] = sum
		}
	}
	return p
}

// selectDelay returns the delay of the window of lags that best explains the target.
func (p projectedLags) selectDelay() int {
	n, maxDelay := float64(p.rowCount), len(p.cross)-deadTimeWindow
	// computeStatistic returns the increase in 2 log likelihood from the last k+1 lags of a window.
	computeStatistic := func(explained [deadTimeWindow]float64, k int) float64 {
		return -n * math.Log(max(1-explained[k]/p.total, 1e-10))
	}
	explain := func(delay int) [deadTimeWindow]float64 {
		return computeExplainedSquares(p.gram, p.cross, delay+deadTimeWindow-1, 1e-10*n)
	}
	statistics := make([]float64, maxDelay+1)
	for delay := range statistics {
		statistics[delay] = computeStatistic(explain(delay), deadTimeWindow-1)
	}
	best := slices.Max(statistics)
	if !(best > minDeadTimeStatistic) {
		return 0
	}
	delay := slices.IndexFunc(statistics, func(statistic float64) bool { return statistic >= deadTimeTieFraction*best })
	// Drop the leading lags of the window that add nothing significant.
	needed := 0
	for computeStatistic(explain(delay), needed) < statistics[delay]-minDeadTimeStatistic/2 {
		needed++
	}
	return delay + deadTimeWindow - 1 - needed
}

// computeExplainedSquares returns the sums of squares that are explained by the lags last,
// then also last-1, and so on, from a Cholesky factor of their Gram matrix.
func computeExplainedSquares(gram [][deadTimeWindow]float64, cross []float64, last int, jitter float64) (explained [deadTimeWindow]float64) {
	var factor [deadTimeWindow][deadTimeWindow]float64
	var solution [deadTimeWindow]float64
	// The elements that are not yet computed are zero.
	dotRows := func(x, y *[deadTimeWindow]float64) float64 { return x[0]*y[0] + x[1]*y[1] + x[2]*y[2] + x[3]*y[3] }
	for i := range deadTimeWindow {
		for j := range i {
			factor[i][j] = (gram[last-j][i-j] - dotRows(&factor[i], &factor[j])) / factor[j][j]
		}
		factor[i][i] = math.Sqrt(max(gram[last-i][0]-dotRows(&factor[i], &factor[i]), 0) + jitter)
		solution[i] = (cross[last-i] - dotRows(&factor[i], &solution)) / factor[i][i]
		explained[i] = dotRows(&solution, &solution)
	}
	return explained
}
