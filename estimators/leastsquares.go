package estimators

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/freerun"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver/weightspace"
	"montecarlo/systems"
)

// LeastSquares fits a finite impulse response without regularization: equation
// (18) of the paper with γ = 0. It has no marginal likelihood, so Fit selects
// among several memories by the Bayesian information criterion (BIC).
type LeastSquares struct {
	// Memories are the increasing lag counts m to try. All are fitted to the same rows; those with too
	// many coefficients for the row count are skipped.
	Memories []int
	Regressors
	// Structure is the expression for the model's summary.
	Structure string
}

// Fit implements Estimator.
func (e LeastSquares) Fit(ctx context.Context, identification systems.Record) (Model, error) {
	candidates, criteria, err := e.fitAllMemories(ctx, identification)
	if err != nil {
		return nil, err
	}
	i := floats.MinIdx(criteria)
	best := candidates[i].Model
	if i > 0 && i == len(candidates)-1 {
		addFlag(best, "m at upper bound")
	}
	return best, nil
}

// Candidates implements Family.
func (e LeastSquares) Candidates(ctx context.Context, identification systems.Record) ([]Candidate, error) {
	candidates, _, err := e.fitAllMemories(ctx, identification)
	return candidates, err
}

// Restore implements Restorer, for the memory that the hyperparameters name.
func (e LeastSquares) Restore(ctx context.Context, identification systems.Record, hyperparameters []Hyperparameter) (Model, error) {
	candidates, err := e.Candidates(ctx, identification)
	if err != nil {
		return nil, err
	}
	memory, _ := Lookup(hyperparameters, "m")
	i := slices.IndexFunc(candidates, func(c Candidate) bool { return float64(c.Value) == memory })
	if i < 0 {
		return nil, errors.New("the hyperparameter m is missing or out of range")
	}
	return candidates[i].Model, nil
}

// Bytes returns the memory that a fit of sampleCount rows needs.
func (e LeastSquares) Bytes(sampleCount int) int64 {
	return weightspace.EstimateBytes(sampleCount, min(slices.Max(e.Memories), sampleCount)+2)
}

// fitAllMemories returns each memory's model and BIC. Under a flat prior, a transient has one free
// parameter per row, so estimating it equals dropping its rows. They are dropped only if that lowers
// the BIC.
func (e LeastSquares) fitAllMemories(ctx context.Context, identification systems.Record) ([]Candidate, []float64, error) {
	d, err := regressors.Prepare(identification, kernel.Memory{Inputs: slices.Max(e.Memories)}, e.Regressors)
	if err != nil {
		return nil, nil, err
	}
	candidates, criteria, err := e.fitRows(ctx, d, 0)
	if err != nil || !d.HasTransient() {
		return candidates, criteria, err
	}
	steadyStateData := d.WithoutTransient()
	// Compare only if at least two rows per coefficient remain.
	if len(steadyStateData.Y) < 2*len(d.Inputs)*d.Lags.Inputs+2 {
		return candidates, criteria, nil
	}
	others, otherCriteria, err := e.fitRows(ctx, steadyStateData, len(d.Y)-len(steadyStateData.Y))
	if err == nil && floats.Min(otherCriteria) < floats.Min(criteria) {
		return others, otherCriteria, nil
	}
	return candidates, criteria, err
}

// fitRows fits the rows of d incrementally, lag by lag. The BIC counts each of excludedRowCount
// dropped rows as one sample and one parameter.
func (e LeastSquares) fitRows(ctx context.Context, d *regressors.Data, excludedRowCount int) (candidates []Candidate, criteria []float64, err error) {
	sampleCount, inputCount := len(d.Y), len(d.Inputs)
	// One sample is for the intercept, and one for the noise variance.
	maxMemory := min((sampleCount-2)/inputCount, d.Lags.Inputs)
	if e.Memories[0] > maxMemory {
		return nil, nil, fmt.Errorf("least squares with %d lags needs at least %d samples, and there are %d; use fewer lags, or linear(tc)",
			e.Memories[0], e.Memories[0]*inputCount+2, sampleCount)
	}
	qr, err := weightspace.NewQR(ctx, d)
	if err != nil {
		return nil, nil, err
	}
	for lag := 0; lag < maxMemory && ctx.Err() == nil; lag++ {
		for input := range inputCount {
			qr.AddColumn(input*d.Lags.Inputs + lag)
		}
		if slices.Contains(e.Memories, lag+1) {
			candidates = append(candidates, Candidate{Name: "m", Value: lag + 1, Model: e.buildModel(d, qr.Posterior(), lag+1)})
			criteria = append(criteria, qr.ComputeBIC(excludedRowCount))
		}
	}
	return candidates, criteria, ctx.Err()
}

func (e LeastSquares) buildModel(d *regressors.Data, posterior weightspace.FlatPosterior, memory int) Model {
	summary := Summary{
		Structure: e.Structure, NLL: math.NaN(), Samples: len(d.Y),
		NoiseVariance:   posterior.NoiseVariance * d.Output.Scale * d.Output.Scale,
		Hyperparameters: []Hyperparameter{{Name: "m", Value: float64(memory)}},
	}
	summary.appendNoiseAndIntercept(d, posterior.Intercept())
	if posterior.IsRankDeficient {
		summary.Flags = []string{"the input does not excite every lag"}
	}
	return linearModel{&model{
		Scaling: d.Scaling, Model: freerun.Model{Posterior: posterior}, summary: summary, process: noise.White{},
		channels: d.X.Channels, linearComponent: kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.Plain{Lags: memory}},
	}, listLags(memory)}
}
