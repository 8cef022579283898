package diagnostics

import (
	"math"
	"slices"

	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// interpolator predicts an output from its neighbours on both sides and from the inputs.
type interpolator struct {
	signals
	// original is the output before cleaning, in the units of signals.
	original []float64
	delays   []int
	// changeScales holds the RMS first difference of each input.
	changeScales []float64
	coefficients []float64
}

func newInterpolator(cleaned systems.Record, original []float64) interpolator {
	m := interpolator{signals: standardize(cleaned, 0), delays: EstimateDeadTimes(cleaned)}
	m.original = standardizeLike(original, cleaned.Output)
	for t, y := range m.original {
		if !numeric.IsMeasured(y) {
			m.original[t] = m.output[t]
		}
	}
	for _, input := range m.inputs {
		squares := 0.0
		for t := 1; t < len(input); t++ {
			squares += (input[t] - input[t-1]) * (input[t] - input[t-1])
		}
		m.changeScales = append(m.changeScales, math.Sqrt(squares/float64(len(input)))+ridge)
	}
	isReplaced := func(t int) bool { return cleaned.Output[t] != original[t] }
	m.signals = m.atRows(slices.DeleteFunc(m.rows, isReplaced), cleaned)
	columns := m.listRegressors(m.output)
	if 4*len(columns) <= len(m.rows) {
		m.coefficients = m.factorize(append(columns, lagColumn{m.output, 0})).Solve(len(columns))
	}
	return m
}

func (m interpolator) listRegressors(output []float64) []lagColumn {
	columns := slices.Concat(intercept, listLags(output, -interpolationRadius, -1), listLags(output, 1, interpolationRadius))
	for i, input := range m.inputs {
		columns = append(columns, listLags(input, m.delays[i]-interpolationRadius, m.delays[i]+interpolationInputLags)...)
	}
	return columns
}

// computeErrors returns the magnitude of the error at m.rows, when the original output
// is interpolated from the given neighbours. Without enough rows for a model, it is the distance from the mean.
func (m interpolator) computeErrors(neighbours []float64) []float64 {
	errors := m.subtractFit(lagColumn{m.original, 0}, m.listRegressors(neighbours), m.coefficients)
	for i, value := range errors {
		errors[i] = math.Abs(value)
	}
	return errors
}

// measureInputSize returns the largest standardized input, or change of an input, among the lags
// that act on row t. It is at most maxSize, so that the outlier threshold stays below a sentinel
// value. It is maxSize near a segment's ends, where the inputs or the neighbouring outputs are
// unknown.
func (m interpolator) measureInputSize(t int, segment systems.Segment) float64 {
	const maxSize = 6
	if t < segment.Start+medianRadius+interpolationRadius || t >= segment.End-medianRadius {
		return maxSize
	}
	size := 0.0
	for i, input := range m.inputs {
		for k := max(t-m.delays[i]-interpolationInputLags, 0); k <= min(t-m.delays[i]+interpolationRadius, t); k++ {
			size = max(size, math.Abs(input[k]), math.Abs(input[k]-input[max(k-1, 0)])/m.changeScales[i]/maxTypicalInputSize)
		}
	}
	return min(size, maxSize)
}

// removeNonlinearResponses removes the spikes that are extreme values of a nonlinear response.
// Such a spike follows a large input, at a lag that findLargeInputLags finds for screenedRows. No
// gap of a factor minGapRatio separates its magnitude from those of the other screened rows.
func (m interpolator) removeNonlinearResponses(spikes, screenedRows []int) []int {
	const minInputSize, minGapRatio = 1.5, 20
	if len(spikes) == 0 {
		return nil
	}
	sizes := make([]float64, len(screenedRows))
	for i, t := range screenedRows {
		sizes[i] = math.Abs(m.original[t])
	}
	slices.Sort(sizes)
	tailEnd := sizes[len(sizes)/2]
	for _, size := range sizes[len(sizes)/2:] {
		if size < minGapRatio*tailEnd {
			tailEnd = size
		}
	}
	for i, input := range m.inputs {
		for _, lag := range findLargeInputLags(input, m.delays[i], screenedRows) {
			spikes = slices.DeleteFunc(spikes, func(t int) bool {
				return math.Abs(input[max(t-lag, 0)]) > minInputSize && math.Abs(m.original[t]) <= tailEnd
			})
		}
	}
	return spikes
}

// findLargeInputLags returns the lags, near the delay, at which a standardized input is
// significantly larger before the given rows than elsewhere.
func findLargeInputLags(input []float64, delay int, rows []int) (lags []int) {
	const minRowCount, minZScore = 4, 5
	// E u² = 1, so Var u² = E u⁴ - 1.
	fourthMoment := 0.0
	for _, u := range input {
		fourthMoment += u * u * u * u / float64(len(input))
	}
	for lag := max(delay-interpolationRadius, 0); lag <= delay+interpolationInputLags && len(rows) >= minRowCount; lag++ {
		excess := 0.0
		for _, t := range rows {
			excess += input[max(t-lag, 0)]*input[max(t-lag, 0)] - 1
		}
		if excess > minZScore*math.Sqrt(float64(len(rows))*max(fourthMoment-1, 1)) {
			lags = append(lags, lag)
		}
	}
	return lags
}
