package parametric

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// Names of hyperparameters.
const (
	integratorName    = "integrator"
	heldPresampleName = "held_presample"
	noiseVarianceName = "noise_variance"
)

// oeModel is a fitted output-error or Box-Jenkins model.
type oeModel struct {
	linearSystem
	structure  oeStructure
	freeFactor lti.Monic
	noise      lti.Autoregression
	// innovationVariance and fitted are in scaled units.
	innovationVariance float64
	fitted             []float64
	initial            initialCondition
	summary            estimators.Summary
}

// newOEModel returns the model with the polynomials A and D.
func newOEModel(data *dataset, structure oeStructure, a, d lti.Monic) (*oeModel, error) {
	noise, err := newNoiseProcess(d)
	if err != nil {
		return nil, err
	}
	freeFactor := a
	if structure.hasIntegrator {
		quotient := slices.Concat([]float64{1}, a)
		freeFactor = floats.CumSum(quotient, quotient)[1:len(a)]
	}
	problem := oeProblem{data, NewFixedRange(len(d))}
	point, _ := problem.solveLinear(structure, freeFactor, noise)
	if point.linear == nil {
		return nil, data.newTooFewRowsError(OEName)
	}
	point.setNoise(noise, point.splitResiduals())
	if !numeric.IsFinite(point.nll) {
		return nil, fmt.Errorf("%w on the identification data", estimators.ErrDiverged)
	}
	count := len(point.linear) + len(freeFactor)
	degreesOfFreedom := max(point.rowCount-count-len(d)-structure.na*len(point.segments), 1)
	m := &oeModel{
		linearSystem: linearSystem{orders: structure.orders, data: data, theta: slices.Concat(point.linear, a)},
		structure:    structure, freeFactor: freeFactor, noise: noise,
		innovationVariance: point.variance * float64(point.rowCount) / float64(degreesOfFreedom),
	}
	m.covarianceRoot = problem.linearize(point, false).CovarianceRoot(count, math.Sqrt(m.innovationVariance))
	if structure.hasIntegrator {
		m.covarianceRoot = expandIntegratorRows(m.covarianceRoot, len(point.linear))
	}
	m.initial = newInitialCondition(m.linearSystem, point.segments)
	m.fitted = m.simulate(m.theta, data.Record, nil).outputs
	for _, segment := range point.segments {
		copy(m.fitted[segment.start:], segment.simulated)
	}
	m.summary = m.summarize(point, d)
	return m, nil
}

// expandIntegratorRows maps the rows of the free factor f to those of
// A = (1 - q⁻¹) f, by a_j = f_j - f_{j-1}.
func expandIntegratorRows(root *mat.Dense, linearCount int) *mat.Dense {
	count, _ := root.Dims()
	expanded := mat.NewDense(count+1, count, nil)
	expanded.Copy(root)
	for i := linearCount; i < count; i++ {
		floats.Sub(expanded.RawRowView(i+1), root.RawRowView(i))
	}
	return expanded
}

func (m *oeModel) summarize(point *oePoint, d lti.Monic) estimators.Summary {
	var arguments []string
	if len(d) > 0 {
		arguments = append(arguments, fmt.Sprintf("noise=ar(%d)", len(d)))
	}
	noiseVariance := m.NoiseAutocovariance(1)[0]
	indicator := map[bool]float64{true: 1}
	hyperparameters := append(m.listHyperparameters(m.data.Record),
		estimators.Hyperparameter{Name: "nd", Value: float64(len(d))},
		estimators.Hyperparameter{Name: integratorName, Value: indicator[m.structure.hasIntegrator]},
		estimators.Hyperparameter{Name: heldPresampleName, Value: indicator[m.structure.holdsPresample], Coefficient: true},
		estimators.Hyperparameter{Name: noiseVarianceName, Value: noiseVariance})
	return estimators.Summary{
		Structure:             m.formatExpression(OEName, m.data.isRaw, arguments...),
		NLL:                   point.nll + float64(point.rowCount)*math.Log(m.data.outputScaling.scale),
		Samples:               point.rowCount,
		EstimatesInitialState: true,
		Hyperparameters:       appendSeries(append(hyperparameters, m.listCoefficients()...), "d", d),
		NoiseVariance:         noiseVariance,
	}
}

// Summary implements estimators.Model.
func (m *oeModel) Summary() estimators.Summary { return m.summary }

// EditSummary implements estimators.Annotatable.
func (m *oeModel) EditSummary() *estimators.Summary { return &m.summary }

// ParameterCount implements Model.
func (m *oeModel) ParameterCount() int {
	return len(m.theta) - m.na + len(m.freeFactor) + m.noise.Order()
}

// ComputeTrendWeight implements Model. τ is the larger of the mean lag of 1/A and 1/(1 - spectral
// radius), since the mean lag is small for an undamped resonance.
func (m *oeModel) ComputeTrendWeight() float64 {
	count := m.data.measuredCount
	return max(m.structure.computeTrendWeight(m.freeFactor, count), convertRateToTrendWeight(1-m.freeFactor.SpectralRadius(), count))
}

// FittedOutputs implements Model.
func (m *oeModel) FittedOutputs() []float64 {
	return m.data.outputScaling.invert(slices.Clone(m.fitted))
}

// NoiseAutocovariance implements estimators.ColouredNoiseModel.
func (m *oeModel) NoiseAutocovariance(lagCount int) []float64 {
	autocovariance := m.noise.Autocovariance(lagCount)
	floats.Scale(m.innovationVariance*m.data.outputScaling.scale*m.data.outputScaling.scale, autocovariance)
	return autocovariance
}

// Refit implements Model.
func (m *oeModel) Refit(ctx context.Context, identification systems.Record) (Model, error) {
	data, err := m.data.newCompatible(identification)
	if err != nil {
		return nil, err
	}
	problem := oeProblem{data, NewFixedRange(m.noise.Order())}
	model, err := problem.buildConvergedModel(ctx, problem.evaluate(m.structure, m.freeFactor, m.noise))
	if err != nil {
		return nil, err
	}
	return model, nil
}

// Predict implements estimators.Model. It simulates each segment from its inputs.
// Only the outputs before a segment's first requested row are read, to estimate
// the initial state.
func (m *oeModel) Predict(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	scaled, err := m.data.scaleForPrediction(record, rows)
	if err != nil {
		return nil, err
	}
	return m.data.outputScaling.invert(numeric.GatherRows(m.simulate(m.theta, scaled, rows).outputs, rows)), ctx.Err()
}

// PredictStdDev implements estimators.ProbabilisticModel, with the uncertainty of
// the parameters and of the initial state.
func (m *oeModel) PredictStdDev(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	scaled, err := m.data.scaleForPrediction(record, rows)
	if err != nil {
		return nil, err
	}
	variances, err := propagateVariance(ctx, m.theta, m.covarianceRoot, func(theta []float64) []float64 {
		return numeric.GatherRows(m.simulate(theta, scaled, rows).outputs, rows)
	})
	if err != nil {
		return nil, err
	}
	stateVariances := m.simulate(m.theta, scaled, rows).computeStateVariances(m.denominator())
	for i, t := range rows {
		variances[i] = m.data.outputScaling.scale * math.Sqrt(variances[i]+stateVariances[t])
	}
	return variances, nil
}

// simulate runs the model with parameters theta over a scaled record.
func (m *oeModel) simulate(theta []float64, record systems.Record, rows []int) oeSimulation {
	system := m.linearSystem
	system.theta = theta
	simulation := oeSimulation{outputs: make([]float64, record.Len())}
	for _, span := range record.Segments() {
		known := record.Output[span.Start:span.Start]
		if i, _ := slices.BinarySearch(rows, span.Start); i < len(rows) && rows[i] < span.End {
			known = record.Output[span.Start:rows[i]]
		}
		outputs := simulation.outputs[span.Start:span.End]
		m.initial.simulate(outputs, system, record, span, known)
		if offset := m.structure.countWarmUpRows(); offset < len(outputs) {
			root := m.initial.addEstimatedTransient(outputs[offset:], known[min(offset, len(known)):], system.denominator(), m.noise, m.innovationVariance)
			simulation.states = append(simulation.states, statePosterior{span, span.Start + offset, root})
		}
	}
	return simulation
}
