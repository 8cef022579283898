package block

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/internal/linalg"
	"montecarlo/internal/parallel"
	"montecarlo/internal/simd"
	"montecarlo/systems"
)

// Model is a fitted block-oriented model. Its methods may be called concurrently.
type Model struct {
	// estimator.Structure is the fitted structure, never AutoStructure.
	estimator Estimator
	scaling   scaling
	cascade   cascade
	noise     noiseModel
	posterior *posterior
	// linearGains holds the best linear approximation of each branch's nonlinearity.
	linearGains []linearGain
	summary     estimators.Summary
}

var (
	_ estimators.ProbabilisticModel = (*Model)(nil)
	_ estimators.ColouredNoiseModel = (*Model)(nil)
	_ estimators.Annotatable        = (*Model)(nil)
	_ estimators.LinearPart         = (*Model)(nil)
	_ estimators.MemoryEstimator    = Estimator{}
	_ estimators.Restorer           = Estimator{}
)

// newModel computes the Laplace approximation at a cascade.
func newModel(ctx context.Context, e Estimator, s scaling, fitProblem problem, m cascade, noise noiseModel) (*Model, error) {
	d := fitProblem.data
	e.Structure = m.structure()
	equations, err := newNormalEquations(ctx, m, noise, d, m.computeResiduals(d))
	if err != nil {
		return nil, err
	}
	components := m.listComponents()
	p, err := newPosterior(ctx, equations, components, listPriors(components))
	if err != nil {
		return nil, err
	}
	model := &Model{estimator: e, scaling: s, cascade: m, noise: noise, posterior: p}
	for _, b := range m.branches {
		model.linearGains = append(model.linearGains, computeLinearGain(b, d))
	}
	model.summary = model.summarize(fitProblem)
	return model, nil
}

func (m *Model) summarize(p problem) estimators.Summary {
	return estimators.Summary{
		Structure: m.estimator.String(), Samples: p.data.sampleCount,
		NLL:                  m.posterior.computeProfileNLL() + float64(p.data.sampleCount)*math.Log(m.scaling.output.stdDev),
		Hyperparameters:      listHyperparameters(m.cascade, m.noise),
		NoiseVariance:        m.NoiseAutocovariance(1)[0],
		ActiveParameterCount: countHyperparameters(m.cascade, m.noise),
		Flags:                listFlags(m.cascade, p.maxLags),
		Notes:                slices.Concat(describeLinearity(m.cascade, m.linearGains), describeDisturbance(m.cascade, m.noise)),
	}
}

// Summary implements estimators.Model. The scales in its hyperparameters refer to standardized signals.
func (m *Model) Summary() estimators.Summary { return m.summary }

// EditSummary implements estimators.Annotatable.
func (m *Model) EditSummary() *estimators.Summary { return &m.summary }

// Structure returns the structure that was fixed or selected.
func (m *Model) Structure() Structure { return m.estimator.Structure }

func (m *Model) checkInputCount(record systems.Record) error {
	if len(record.Inputs) != len(m.scaling.inputs) {
		return fmt.Errorf("the record has %d inputs, and the model has %d", len(record.Inputs), len(m.scaling.inputs))
	}
	return nil
}

// evaluateRows calls evaluate on each chunk that covers rows, and returns its values at rows.
func (m *Model) evaluateRows(ctx context.Context, record systems.Record, rows []int, evaluate func(*dataset, chunk) []float64) ([]float64, error) {
	if err := m.checkInputCount(record); err != nil {
		return nil, err
	}
	for i, t := range rows {
		if t < 0 || t >= record.Len() || (i > 0 && t <= rows[i-1]) {
			return nil, fmt.Errorf("rows[%d] is %d, but rows must increase from 0 to at most %d", i, t, record.Len()-1)
		}
	}
	d := newDataset(record, rows, m.scaling, m.estimator.Delay, m.cascade.computeMemory())
	chunkValues := make([][]float64, len(d.chunks))
	if err := parallel.For(ctx, len(d.chunks), func(_, k int) { chunkValues[k] = evaluate(d, d.chunks[k]) }); err != nil {
		return nil, err
	}
	values := make([]float64, 0, len(rows))
	for k, c := range d.chunks {
		d.forEachSample(c, func(i, _ int) { values = append(values, chunkValues[k][i]) })
	}
	return values, nil
}

// Predict simulates the noiseless output from the record's inputs alone.
func (m *Model) Predict(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	outputs, err := m.evaluateRows(ctx, record, rows, m.cascade.simulate)
	for i, output := range outputs {
		outputs[i] = m.scaling.output.invert(output)
	}
	return outputs, err
}

// PredictStdDev propagates the parameters' posterior covariance through the linearised model.
func (m *Model) PredictStdDev(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	n, cpu := m.cascade.countParameters(), simd.Active()
	return m.evaluateRows(ctx, record, rows, func(d *dataset, c chunk) []float64 {
		j := jacobianPool.Get().(*jacobian)
		defer jacobianPool.Put(j)
		j.fill(m.cascade, d, c, linalg.Padded(n))
		gradients := &j.unfiltered
		gradients.Transpose(&j.matrix)
		variances := make([]float64, linalg.Padded(c.length()))
		for t := 0; t < len(variances); t += panelHeight {
			m.posterior.factor.ForwardPanel(gradients.Panel(t, 0))
			for k := range n {
				cpu.AddMul(variances[t:t+panelHeight], 1, gradients.Column(t, k), gradients.Column(t, k))
			}
		}
		cpu.Sqrt(variances, 1, variances)
		cpu.Scale(variances, m.scaling.output.stdDev, variances)
		return variances
	})
}

// NoiseAutocovariance implements estimators.ColouredNoiseModel.
func (m *Model) NoiseAutocovariance(lagCount int) []float64 {
	covariance := m.noise.computeAutocovariance(lagCount)
	floats.Scale(m.scaling.output.stdDev*m.scaling.output.stdDev, covariance)
	return covariance
}

// TransferFunctions returns g ⊗ θ for each input, times the slope of the straight
// line that approximates f best on the identification data.
func (m *Model) TransferFunctions(ctx context.Context) ([]estimators.TransferFunction, error) {
	var functions []estimators.TransferFunction
	for input := range m.scaling.inputs {
		functions = append(functions, m.computeTransferFunction(input))
	}
	return functions, ctx.Err()
}

// Blocks returns the model's filters and nonlinearities.
func (m *Model) Blocks() []Branch {
	var branches []Branch
	for i, b := range m.cascade.branches {
		branches = append(branches, m.describeBranch(b, m.linearGains[i].value))
	}
	return branches
}
