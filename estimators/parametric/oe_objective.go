package parametric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
	"montecarlo/internal/qr"
	"montecarlo/internal/simd"
)

// oeStructure is the discrete part of an output-error model.
type oeStructure struct {
	orders
	// hasIntegrator fixes one of the na poles at 1.
	hasIntegrator bool
	// holdsPresample assumes that the inputs before a segment equal its first input. Otherwise the
	// first countWarmUpRows rows of each segment are not fitted.
	holdsPresample bool
}

// countWarmUpRows returns the number of leading rows that an initial state cannot explain
// when the earlier inputs are unknown.
func (s oeStructure) countWarmUpRows() int { return max(s.maxInputLag()-s.na, 0) }

// expandDenominator returns the denominator A that has the given free factor.
func (s oeStructure) expandDenominator(freeFactor lti.Monic) lti.Monic {
	if s.hasIntegrator {
		return freeFactor.Times(lti.Monic{-1})
	}
	return freeFactor
}

// oeProblem is the prediction-error problem for one dataset.
type oeProblem struct {
	*dataset
	noiseOrders Range
}

// oePoint is a denominator, with the other parameters at their optimum for it.
// The output is linear in the numerators, the constant and the initial states,
// so the search runs over the denominator alone (variable projection).
type oePoint struct {
	oeStructure
	// freeFactor is the denominator A, divided by 1 - q⁻¹ if hasIntegrator.
	freeFactor lti.Monic
	noise      lti.Autoregression
	// linear holds the numerators and the constant.
	linear   []float64
	segments []oeSegment
	// variance is that of the innovations, over rowCount fitted rows.
	variance, nll float64
	rowCount      int
	// criterion is the BIC, or +Inf if the point is infeasible.
	criterion float64
	// trendPenalty is added to criterion when structures are compared.
	trendPenalty float64
}

// oeSegment is the fitted rows [start, start+len(output)) of one experiment.
type oeSegment struct {
	start  int
	output []float64
	// columns are the responses to each initial state, then to each linear parameter.
	columns   [][]float64
	simulated []float64
}

// buildSegments returns the regressors of each segment for a denominator, and the sum of squares
// of the omitted outputs. Up to a constant, that is their 2 × NLL under the scaled output's
// marginal distribution N(0, 1).
func (p oeProblem) buildSegments(s oeStructure, a lti.Monic) (segments []oeSegment, omittedCost float64) {
	for _, span := range p.Segments() {
		start := span.Start
		if !s.holdsPresample {
			start = min(start+s.countWarmUpRows(), span.End)
		}
		omittedCost += sumSquares(p.Output[span.Start:start])
		first := slices.IndexFunc(p.Output[start:span.End], numeric.IsMeasured)
		if first < 0 {
			continue
		}
		start += first
		length := span.End - start
		columns := buildTransientColumns(a, length)
		for i, input := range p.Inputs {
			filtered := make([]float64, s.nb-1+length)
			for k := range filtered {
				filtered[k] = input[max(start+k-(s.nb-1)-s.delays[i], span.Start)]
			}
			a.Divide(filtered)
			columns = appendLags(columns, filtered, s.nb)
		}
		if !p.isRaw {
			columns = append(columns, floats.CumSum(make([]float64, length), columns[0]))
		}
		segments = append(segments, oeSegment{start: start, output: p.Output[start:span.End], columns: columns})
	}
	return segments, omittedCost
}

// buildTransientColumns returns the impulse response of 1/A at the lags 0 to na-1.
// They span the responses to all initial states.
func buildTransientColumns(a lti.Monic, length int) [][]float64 {
	response := make([]float64, len(a)-1+length)
	response[len(a)-1] = 1
	a.Divide(response)
	return appendLags(nil, response, len(a))
}

// appendLags appends the lags 0 to count-1 of a signal that starts count-1 rows early.
func appendLags(columns [][]float64, signal []float64, count int) [][]float64 {
	for lag := range count {
		columns = append(columns, signal[count-1-lag:len(signal)-lag])
	}
	return columns
}

// addWhitenedRows adds to a factor the rows at which output is measured. Each run
// of consecutive rows is whitened on its own.
func addWhitenedRows(factor *qr.Factor, columns [][]float64, output []float64, noise lti.Autoregression) {
	for start, run := range lti.FindRuns(output) {
		factor.AddRows(len(run), func(dst []float64, column, offset int) {
			noise.Whiten(dst, columns[column][start:], offset)
		})
	}
}

// evaluate solves for the linear parameters under the given noise model, and then
// estimates the noise model from the residuals.
func (p oeProblem) evaluate(s oeStructure, freeFactor lti.Monic, noise lti.Autoregression) *oePoint {
	point, omittedCost := p.solveLinear(s, freeFactor, noise)
	if point.linear == nil {
		return point
	}
	runs := point.splitResiduals()
	reflections := lti.FitBurg(runs, p.noiseOrders.Max)
	order := lti.SelectOrder(reflections, runs, p.noiseOrders.Min, p.computeParameterPenalty())
	point.setNoise(lti.NewAutoregression(reflections[:order]), runs)
	// An initial state affects few rows, so its penalty is 2, as in the AIC.
	count, stateCount := len(point.linear)+len(freeFactor)+order, s.na*len(point.segments)
	criterion := 2*point.nll + omittedCost + float64(p.measuredCount-point.rowCount)*math.Log(2*math.Pi) +
		float64(count)*p.computeParameterPenalty() + 2*p.varianceInflation*float64(stateCount) + computeSmallSampleCorrection(point.rowCount, count+stateCount)
	if !math.IsNaN(criterion) {
		point.criterion, point.trendPenalty = criterion, TrendParameterCount*s.computeTrendWeight(freeFactor, p.measuredCount)*p.computeParameterPenalty()
	}
	return point
}

// TrendParameterCount corrects the BIC for a mode whose time constant is near the record length N. Its
// responses to the constant and to the input are trends, whose coefficients have
// information N³ and N² instead of N, so together they cost 3 log N more. Without
// this, a drifting disturbance is taken for an integrator.
const TrendParameterCount = 3

// computeTrendWeight rises from 0 to 1 as the mean lag of 1/A, τ = Σ p/(1-p) over the poles p, passes N/4.
func (s oeStructure) computeTrendWeight(freeFactor lti.Monic, measuredCount int) float64 {
	if s.hasIntegrator {
		return 1
	}
	moment := 0.0 // -τ A(1)
	for j, coefficient := range freeFactor {
		moment += float64(j+1) * coefficient
	}
	return convertRateToTrendWeight(freeFactor.EvaluateAtOne()/(math.Abs(moment)+ridge), measuredCount)
}

// convertRateToTrendWeight returns 1/(1 + (N/4τ)²), for rate = 1/τ and N = measuredCount.
func convertRateToTrendWeight(rate float64, measuredCount int) float64 {
	ratio := rate * float64(measuredCount) / 4
	return 1 / (1 + ratio*ratio)
}

// solveLinear returns a point without its likelihood, and the omittedCost of buildSegments. The point
// has no linear parameters if the rows are too few.
func (p oeProblem) solveLinear(s oeStructure, freeFactor lti.Monic, noise lti.Autoregression) (*oePoint, float64) {
	point := &oePoint{oeStructure: s, freeFactor: freeFactor, noise: noise, criterion: math.Inf(1)}
	segments, omittedCost := p.buildSegments(s, s.expandDenominator(freeFactor))
	linearCount := len(p.Inputs)*s.nb + p.countConstants()
	degreesOfFreedom := -linearCount - len(freeFactor) - p.noiseOrders.Min
	for _, segment := range segments {
		count := 0
		for _, run := range lti.FindRuns(segment.output) {
			count += len(run)
		}
		point.rowCount, degreesOfFreedom = point.rowCount+count, degreesOfFreedom+max(count-s.na, 0)
	}
	if degreesOfFreedom < 1 {
		return point, 0
	}
	factor, stateFactors := qr.New(s.na+linearCount+1, ridge), make([]*qr.Factor, len(segments))
	for i, segment := range segments {
		factor.ResetLeading(s.na, ridge)
		addWhitenedRows(factor, append(slices.Clip(segment.columns), segment.output), segment.output, noise)
		stateFactors[i] = factor.Clone()
	}
	point.linear, point.segments = factor.Solve(s.na + linearCount)[s.na:], segments
	for i, segment := range segments {
		simulated := make([]float64, len(segment.output))
		for j, weight := range stateFactors[i].SolveGiven(s.na, point.linear) {
			simd.Active().AddScaled(simulated, weight, segment.columns[j])
		}
		segments[i].simulated = simulated
	}
	return point, omittedCost
}

// splitResiduals returns the simulation errors, as runs of consecutive rows.
func (point *oePoint) splitResiduals() (runs [][]float64) {
	for _, segment := range point.segments {
		runs = lti.AppendRuns(runs, floats.SubTo(make([]float64, len(segment.output)), segment.output, segment.simulated))
	}
	return runs
}

// setNoise sets the noise model, and the likelihood of the residuals under it.
func (point *oePoint) setNoise(noise lti.Autoregression, residuals [][]float64) {
	squares, logDet := noise.Evaluate(residuals)
	point.noise, point.variance = noise, max(squares/float64(point.rowCount), minVariance)
	point.nll = computeGaussianNLL(point.rowCount, point.variance) + logDet/2
}

// linearize returns the factor of the whitened columns (linear parameters, free
// denominator coefficients, output), with the initial states eliminated. The
// derivative by a_j is -q⁻ʲ x/A. If x is the simulated output, this is a
// Gauss-Newton step; if it is the measured one, a Steiglitz-McBride step.
func (p oeProblem) linearize(point *oePoint, usesMeasured bool) *qr.Factor {
	sharedCount := len(point.linear) + len(point.freeFactor) + 1
	factor := qr.New(point.na+sharedCount, ridge)
	for _, segment := range point.segments {
		columns := slices.Clone(segment.columns)
		if count := len(point.freeFactor); count > 0 {
			sensitivity := make([]float64, count+len(segment.output))
			for t, x := range segment.simulated {
				if usesMeasured && numeric.IsMeasured(segment.output[t]) {
					x = segment.output[t]
				}
				sensitivity[count+t] = -x
			}
			point.freeFactor.Divide(sensitivity)
			columns = appendLags(columns, sensitivity[:len(sensitivity)-1], count)
		}
		factor.ResetLeading(point.na, ridge)
		addWhitenedRows(factor, append(columns, segment.output), segment.output, point.noise)
	}
	return factor.Block(point.na, sharedCount)
}

// applyStep returns the point at freeFactor + step, projected to the stable polynomials.
func (p oeProblem) applyStep(point *oePoint, step []float64) *oePoint {
	floats.Add(step, point.freeFactor)
	return p.evaluate(point.oeStructure, lti.Monic(step).Stabilize(), point.noise)
}
