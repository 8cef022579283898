package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/qr"
	"montecarlo/systems"
)

const (
	// controllerOrder is the number of lags of each signal in a controller. A PID controller with
	// a derivative filter needs 3 in incremental form, where a constant setpoint cancels.
	controllerOrder = 3
	// maxControllerResidualRatio is the largest median residual of a controller, relative
	// to that of the same regression without the current output.
	maxControllerResidualRatio = 0.5
	// minSetpointStep is the least size of a setpoint step, in robust standard
	// deviations of the input's innovation.
	minSetpointStep = 5
	// maxFeedthroughFraction is the largest fraction of a setpoint step that the
	// current output may explain.
	maxFeedthroughFraction = 0.3
	// A step persists if minPersistence of it remains one sample later. Fewer than
	// minStepCount steps that do not persist may be glitches in the input's measurement.
	minPersistence, minStepCount = 0.2, 5
	// maxRobustRows bounds the rows of a robust regression.
	maxRobustRows = 1000
	// normalMedianMagnitude is the median of |x| for a standard normal x.
	normalMedianMagnitude = 0.6745
	// minInnovationSize is the resolution of fitRobustly on standardized
	// signals. An input with smaller innovations is constant between its steps.
	minInnovationSize = 1e-5
)

// detectController reports a controller that computes u(t) from y(t), under a piecewise constant
// setpoint. Correlations cannot distinguish that from a plant with direct feedthrough, but
// setpoint steps can. Between steps, y(t) and past samples determine u(t). At a step u(t) jumps
// and y(t) does not, whereas under feedthrough both would jump.
func detectController(record systems.Record) bool {
	s := standardize(record, controllerOrder).withMeasuredLags(controllerOrder, record)
	past := slices.Concat(intercept, listLags(s.output, 1, controllerOrder))
	for _, input := range s.inputs {
		past = append(past, listLags(input, 1, controllerOrder)...)
	}
	if len(s.rows) < 10*len(past) {
		return false
	}
	sample := s.atRows(subsampleEvenly(s.rows, maxRobustRows), record)
	return slices.ContainsFunc(s.inputs, func(input []float64) bool {
		computeResiduals := func(columns []lagColumn) []float64 {
			return s.subtractFit(lagColumn{input, 0}, columns, fitRobustly(sample.gather(slices.Concat(columns, listLags(input, 0, 0)))))
		}
		residuals := computeResiduals(slices.Concat(past, listLags(s.output, 0, 0)))
		residualSize := computeMedianMagnitude(residuals)
		if floats.Norm(residuals, math.Inf(1))*maxControllerResidualRatio < minSetpointStep*residualSize/normalMedianMagnitude {
			return false
		}
		innovations := computeResiduals(past)
		innovationSize := computeMedianMagnitude(innovations)
		if innovationSize < minInnovationSize || residualSize > maxControllerResidualRatio*innovationSize {
			return false
		}
		var feedthroughFractions, persistences []float64
		for i, step := range residuals {
			if t := s.rows[i]; math.Abs(step) > minSetpointStep*innovationSize/normalMedianMagnitude {
				feedthroughFractions = append(feedthroughFractions, math.Abs(innovations[i]/step-1))
				persistences = append(persistences, (input[min(t+1, len(input)-1)]-input[t-1])/step)
			}
		}
		return len(feedthroughFractions) > 0 && computeQuantile(feedthroughFractions, 0.5) < maxFeedthroughFraction &&
			(len(feedthroughFractions) >= minStepCount || computeQuantile(persistences, 0.5) > minPersistence)
	})
}

func computeMedianMagnitude(values []float64) float64 {
	magnitudes := make([]float64, len(values))
	for i, value := range values {
		magnitudes[i] = math.Abs(value)
	}
	return computeQuantile(magnitudes, 0.5)
}

// fitRobustly returns the coefficients of the last column on the others, by iteratively
// reweighted least squares. The Cauchy weights 1/(1 + (r/c)²) take c from the median
// residual, so they converge quickly to a relation that holds in most rows.
func fitRobustly(columns [][]float64) (coefficients []float64) {
	const maxIterations, minScaleChange = 30, 0.01
	count, weights := len(columns)-1, slices.Repeat([]float64{1}, len(columns[0]))
	residuals := make([]float64, len(weights))
	factor, previous := qr.New(len(columns), ridge), math.Inf(1)
	for range maxIterations {
		factor.ResetLeading(len(columns), ridge)
		factor.AddRows(len(weights), func(dst []float64, column, offset int) {
			floats.MulTo(dst, columns[column][offset:][:len(dst)], weights[offset:][:len(dst)])
		})
		coefficients = factor.Solve(count)
		copy(residuals, columns[count])
		for j, coefficient := range coefficients {
			floats.AddScaled(residuals, -coefficient, columns[j])
		}
		scale := computeMedianMagnitude(subsampleEvenly(residuals, maxRobustRows/4))
		if scale < minInnovationSize/10 || math.Abs(scale/previous-1) < minScaleChange {
			break
		}
		for i, r := range residuals {
			weights[i] = 1 / math.Sqrt(1+r*r/(scale*scale))
		}
		previous = scale
	}
	return coefficients
}
