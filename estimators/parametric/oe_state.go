package parametric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
	"montecarlo/internal/qr"
	"montecarlo/systems"
)

const (
	// priorSampleCount is the number of identification rows that define the prior of the initial state.
	priorSampleCount = 100
	// priorSpanLength is the number of further rows from which the presample inputs of each of
	// those rows are estimated.
	priorSpanLength = 500
	// maxSteadyStateRatio bounds the steady-state response to one standard
	// deviation of an input, relative to the peak of the identification output.
	maxSteadyStateRatio = 10
)

// initialCondition is the distribution of an output-error model's state at the
// start of a new record. A state is the numerator N of its transient N(q)/A(q) δ.
type initialCondition struct {
	// isIntegrating reports a steady state that the identification data do not approach: a time
	// constant longer than the record, or a static gain far beyond the output's range. If so, the
	// mean state is an equilibrium with the output restLevel. Otherwise it is the steady state of
	// the presample inputs.
	isIntegrating bool
	restLevel     float64
	// root is L, for the covariance LLᵀ.
	root *mat.Dense
}

// newInitialCondition estimates the state's covariance. It restarts the simulation from the mean state
// at evenly spaced identification rows, averages the outer products of the state errors, and adds that
// of a unit output offset.
func newInitialCondition(system linearSystem, segments []oeSegment) initialCondition {
	a, record := system.denominator(), system.data.Record
	c := initialCondition{restLevel: segments[0].simulated[0]}
	c.isIntegrating = slices.ContainsFunc(a.Roots(), func(pole complex128) bool {
		return math.Hypot(1-real(pole), imag(pole))*float64(record.Len()) < 1
	})
	for i := range record.Inputs {
		gainLimit := maxSteadyStateRatio * system.data.outputPeak * math.Abs(a.EvaluateAtOne())
		c.isIntegrating = c.isIntegrating || math.Abs(floats.Sum(system.numerator(i))) >= gainLimit
	}
	factor := qr.New(system.na, ridge)
	addTransient := func(head []float64, weight float64) {
		a.Multiply(head)
		factor.AddRows(1, func(dst []float64, column, _ int) { dst[0] = weight * head[column] })
	}
	addTransient(slices.Repeat([]float64{1}, system.na), 1)
	length, stride := max(system.maxInputLag(), system.na), max(record.Len()/priorSampleCount, 1)
	outputs := make([]float64, length)
	for _, segment := range segments {
		for t := 0; t+length <= len(segment.simulated); t += stride {
			span := systems.Segment{Start: segment.start + t, End: segment.start + min(t+length+priorSpanLength, len(segment.simulated))}
			c.simulate(outputs, system, record, span, nil)
			floats.Sub(outputs, segment.simulated[t:t+length])
			addTransient(outputs[length-system.na:], math.Sqrt(float64(stride)/float64(record.Len())))
		}
	}
	c.root = mat.NewDense(system.na, system.na, nil)
	c.root.Apply(func(i, j int, _ float64) float64 { return factor.At(j, i) }, c.root)
	return c
}

// simulate writes the response from the mean initial state, for the first rows of a span. If
// isIntegrating, the first measured value in known replaces restLevel.
func (c initialCondition) simulate(outputs []float64, system linearSystem, record systems.Record, span systems.Segment, known []float64) {
	if len(outputs) == 0 {
		return
	}
	a, start, presample := system.denominator(), span.Start, system.data.estimatePresample(record, span)
	gains, forcing := make([]float64, len(record.Inputs)), system.constant()
	for i := range record.Inputs {
		gains[i] = floats.Sum(system.numerator(i))
		forcing += gains[i] * presample[i]
	}
	level, equilibriumError := forcing/a.EvaluateAtOne(), 0.0
	if c.isIntegrating {
		level = c.restLevel
		if i := slices.IndexFunc(known, numeric.IsMeasured); i >= 0 {
			level = known[i]
		}
		// The earlier inputs differ from the presample values by the least change that gives equilibrium.
		equilibriumError = (forcing - a.EvaluateAtOne()*level) / (floats.Dot(gains, gains) + ridge*ridge)
	}
	clear(outputs)
	for i, input := range record.Inputs {
		rest := presample[i] - equilibriumError*gains[i]
		for j, b := range system.numerator(i) {
			shifted := outputs[min(system.delays[i]+j, len(outputs)):]
			for t, u := range input[start:][:len(shifted)] {
				shifted[t] += b * (u - rest)
			}
		}
	}
	a.Divide(outputs)
	floats.AddConst(level, outputs)
}

// addEstimatedTransient adds to outputs the posterior mean of the transient, given the known
// first outputs, and returns the root of the state's posterior covariance.
func (c initialCondition) addEstimatedTransient(outputs, known []float64, a lti.Monic, noise lti.Autoregression, variance float64) *mat.Dense {
	if !slices.ContainsFunc(known, numeric.IsMeasured) {
		return c.root
	}
	// With state = L z and z ~ N(0, I), the posterior mean of z is a ridge regression with the
	// penalty variance × |z|².
	columns := make([][]float64, len(a), len(a)+1)
	for j := range columns {
		columns[j] = computeTransient(a, mat.Col(nil, j, c.root), len(known))
	}
	residuals := floats.SubTo(make([]float64, len(known)), known, outputs[:len(known)])
	factor := qr.New(len(a)+1, math.Sqrt(variance))
	addWhitenedRows(factor, append(columns, residuals), residuals, noise)
	var state mat.VecDense
	state.MulVec(c.root, mat.NewVecDense(len(a), factor.Solve(len(a))))
	floats.Add(outputs, computeTransient(a, state.RawVector().Data, len(outputs)))
	var root mat.Dense
	root.Mul(c.root, factor.CovarianceRoot(len(a), math.Sqrt(variance)))
	return &root
}

// computeTransient returns the first samples of the impulse response of state/A.
func computeTransient(a lti.Monic, state []float64, length int) []float64 {
	transient := make([]float64, length)
	copy(transient, state)
	a.Divide(transient)
	return transient
}

// oeSimulation is a simulated record, with the posterior of each initial state.
type oeSimulation struct {
	outputs []float64
	states  []statePosterior
}

// statePosterior is the root of the covariance of a segment's state at a row.
type statePosterior struct {
	span systems.Segment
	row  int
	root *mat.Dense
}

// computeStateVariances returns the variance that the initial states cause at each
// row. Rows that depend on unknown earlier inputs get the scaled output's variance, 1.
func (s oeSimulation) computeStateVariances(a lti.Monic) []float64 {
	variances := slices.Repeat([]float64{1}, len(s.outputs))
	for _, state := range s.states {
		tail := variances[state.row:state.span.End]
		clear(tail)
		for j := range a {
			for t, value := range computeTransient(a, mat.Col(nil, j, state.root), len(tail)) {
				tail[t] += value * value
			}
		}
	}
	return variances
}
