package parametric

import (
	"math"
	"slices"

	"montecarlo/internal/numeric"
	"montecarlo/internal/simd"
	"montecarlo/systems"
)

// divergenceFactor is the multiple of the largest expected magnitude at which a
// free run counts as diverged.
const divergenceFactor = 100

// recursion is y_t = Σ_k coefficients[k] terms[k](t), in scaled units.
type recursion struct {
	data         *dataset
	terms        []term
	coefficients []float64
}

// simulate returns the prediction at each position of f, and f with its missing outputs replaced
// by those predictions. They are NaN from the position at which a segment diverges.
func (r recursion) simulate(f paddedRecord) (predictions []float64, completed paddedRecord) {
	output := slices.Clone(f.signals[outputSignal])
	f, predictions = f.withOutput(output), make([]float64, len(output))
	var feedback []term
	var weights []float64
	values := make([]float64, len(output)-f.padding)
	for k, t := range r.terms {
		if t.readsOutput() {
			feedback, weights = append(feedback, t), append(weights, r.coefficients[k])
		} else {
			f.evaluateTerm(values, t, f.padding)
			simd.Active().AddScaled(predictions[f.padding:], r.coefficients[k], values)
		}
	}
	limit := divergenceFactor * r.data.outputPeak * max(1, f.peak)
	for _, span := range f.spans {
		r.setEquilibrium(f, span.Start)
		hasMeasurement := false
		for i := span.Start; i < span.End; i++ {
			value := predictions[i]
			for k, t := range feedback {
				value += weights[k] * f.evaluateTermAt(t, i)
			}
			if !(math.Abs(value) <= limit) {
				value = math.NaN()
			}
			switch predictions[i] = value; {
			case !numeric.IsMeasured(output[i]):
				output[i] = value
			case !hasMeasurement:
				// The first measurement replaces the assumed level of the earlier outputs.
				hasMeasurement = true
				fill(output[i-f.na:i], output[i])
			}
		}
	}
	return predictions, f
}

// setEquilibrium sets the outputs before a segment to the steady state of its presample
// inputs, found by Newton's method. If there is none within three times the
// identification range, as for an integrator, it takes the first identification output.
func (r recursion) setEquilibrium(f paddedRecord, start int) {
	const iterations, step, tolerance = 20, 1e-6, 1e-9
	past := f.signals[outputSignal][start-f.padding : start]
	computeEquilibriumError := func(level float64) float64 {
		fill(past, level)
		for k, t := range r.terms {
			level -= r.coefficients[k] * f.evaluateTermAt(t, start-1)
		}
		return level
	}
	level := 0.0
	for range iterations {
		equilibriumError := computeEquilibriumError(level)
		change := equilibriumError * step / (computeEquilibriumError(level+step) - equilibriumError)
		if level -= change; math.Abs(change) < tolerance {
			break
		}
	}
	if !(math.Abs(computeEquilibriumError(level)) < step && math.Abs(level) <= 3*r.data.outputPeak) {
		fill(past, r.data.firstOutput)
	}
}

// computeSlopes returns ∂y_t/∂y_{t-j} along a record that simulate has completed, as slopes[j-1][position].
func (r recursion) computeSlopes(f paddedRecord) [][]float64 {
	length := len(f.signals[outputSignal])
	slopes, values := slices.Collect(slices.Chunk(make([]float64, f.na*length), length)), make([]float64, length-f.padding)
	for k, t := range r.terms {
		for i, v := range t {
			if v.signal == outputSignal {
				f.evaluateTerm(values, slices.Concat(t[:i], t[i+1:]), f.padding)
				simd.Active().AddScaled(slopes[v.lag-1][f.padding:], r.coefficients[k], values)
			}
		}
	}
	return slopes
}

// freeRun scores recursions by their simulation error on the identification data.
type freeRun struct {
	// initial holds only the na measured outputs that precede each span, and NaN elsewhere.
	// measured holds all outputs.
	initial  paddedRecord
	measured []float64
	// spans are the simulated positions, which hold rowCount measured outputs.
	spans    []systems.Segment
	rowCount int
	// omittedCost is 2 × the NLL of the other measured outputs, under their marginal distribution.
	omittedCost float64
}

// newFreeRun starts each segment at its first row that is usable with the given orders.
func newFreeRun(f paddedRecord, na, nb int) freeRun {
	measured := f.signals[outputSignal]
	initial := slices.Repeat([]float64{math.NaN()}, len(measured))
	run := freeRun{initial: f.withOutput(initial), measured: measured}
	usable, _ := f.findUsableRows(na, nb)
	for _, span := range f.spans {
		for len(usable) > 0 && usable[0].Start < span.Start {
			usable = usable[1:]
		}
		start := span.End
		if len(usable) > 0 && usable[0].Start < span.End {
			start = usable[0].Start
			copy(initial[start-na:start], measured[start-na:])
			run.spans = append(run.spans, systems.Segment{Start: start, End: span.End})
		}
		for i := span.Start; i < span.End; i++ {
			switch y := measured[i]; {
			case numeric.IsMeasured(y) && i < start:
				run.omittedCost += y*y + math.Log(2*math.Pi)
			case numeric.IsMeasured(y):
				run.rowCount++
			}
		}
	}
	return run
}

// computeMeanSquaredError returns the mean squared simulation error, or +Inf after divergence.
func (run freeRun) computeMeanSquaredError(r recursion) float64 {
	predictions, _ := r.simulate(run.initial)
	squares := 0.0
	for _, span := range run.spans {
		for i := span.Start; i < span.End; i++ {
			if y := run.measured[i]; numeric.IsMeasured(y) {
				squares += (y - predictions[i]) * (y - predictions[i])
			}
		}
	}
	if math.IsNaN(squares) || run.rowCount == 0 {
		return math.Inf(1)
	}
	return squares / float64(run.rowCount)
}

// computeCriterion returns the BIC of a recursion's simulation errors.
func (run freeRun) computeCriterion(r recursion) float64 {
	return r.data.computeBIC(run.rowCount, run.computeMeanSquaredError(r), len(r.terms)) + run.omittedCost
}
