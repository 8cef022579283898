package estimators

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"montecarlo/estimators/internal/objective"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/lowrank"
	"montecarlo/estimators/tune"
	"montecarlo/internal/numeric"
)

const (
	// maxSubsetRows is the number of rows on which a low-rank network is first tuned, exactly.
	maxSubsetRows = 2000
	// maxLowRankSteps limits the steps of the search on all rows.
	maxLowRankSteps = 30
)

// IsLowRank reports whether a fit of sampleCount rows is approximate.
func (n Network) IsLowRank(sampleCount int) bool { return 0 < n.Rank && n.Rank < sampleCount }

// selectTuningRows returns the rows of the global search: all, or for a low-rank
// network an evenly spaced subset.
func (n Network) selectTuningRows(d *regressors.Data) *regressors.Data {
	if n.IsLowRank(len(d.Y)) {
		return d.WithoutTransient().Subsample(maxSubsetRows)
	}
	return d
}

// finishLowRank selects inducing rows at result, the optimum on subset, and solves the network on all
// rows of d. If shouldRefine, it first minimises the variational bound, starting from result.
func (n Network) finishLowRank(ctx context.Context, d *regressors.Data, subset *objective.Objective, result tune.Result, shouldRefine bool) (Model, error) {
	if !numeric.IsFinite(result.Value) {
		return nil, ErrNoSolution
	}
	values := subset.Transform().ToValues(result.X)
	o, inducingIndices, err := n.newLowRankObjective(ctx, d, values[:len(values)-1], nil)
	if err != nil {
		return nil, err
	}
	// Keep the noise ratio, which does not depend on N. A bounded γ is clamped to its bounds at the
	// full N.
	result.X = o.Transform().ToCoordinates(func(p kernel.Parameter) float64 {
		return values[slices.IndexFunc(subset.Transform().Parameters, func(other kernel.Parameter) bool { return other.Name == p.Name })]
	})
	if shouldRefine {
		if result, err = tune.Minimize(ctx, o, tune.Options{Start: result.X, MaxSteps: maxLowRankSteps}); err != nil {
			return nil, err
		}
	}
	model, err := n.buildTunedModel(ctx, o, result)
	return recordInducingRows(model, inducingIndices), err
}

// restoreLowRank selects the inducing rows anew if the hyperparameters do not list them.
func (n Network) restoreLowRank(ctx context.Context, d *regressors.Data, hyperparameters []Hyperparameter) (Model, error) {
	values, err := lookupValues(n.newTransform(n.newProblem(d.WithoutTransient())), hyperparameters)
	if err != nil {
		return nil, err
	}
	var inducingIndices []int
	for index, ok := Lookup(hyperparameters, formatInducingName(0)); ok; index, ok = Lookup(hyperparameters, formatInducingName(len(inducingIndices))) {
		inducingIndices = append(inducingIndices, int(index))
	}
	o, inducingIndices, err := n.newLowRankObjective(ctx, d, values[:len(values)-1], inducingIndices)
	if err != nil {
		return nil, err
	}
	model, err := n.solveAndBuildModel(ctx, o, values)
	return recordInducingRows(model, inducingIndices), err
}

// newLowRankObjective returns the variational bound as an objective, and its inducing rows:
// inducingIndices, or if that is nil, the rows selected at theta.
func (n Network) newLowRankObjective(ctx context.Context, d *regressors.Data, theta []float64, inducingIndices []int) (_ *objective.Objective, _ []int, err error) {
	problem := n.newProblem(d.WithoutTransient())
	if !problem.Noise.IsIdentity() || n.Criterion != solver.Likelihood {
		return nil, nil, errors.New("the low-rank solver needs white noise and the likelihood as its criterion")
	}
	if err := solver.CheckAvailableMemory(len(d.Y), lowrank.EstimateBytes(len(d.Y), n.Rank)); err != nil {
		return nil, nil, err
	}
	if inducingIndices == nil {
		if inducingIndices, err = lowrank.SelectInducingRows(ctx, n.Kernel, theta, problem.Data, n.Rank); err != nil {
			return nil, nil, err
		}
	}
	s, err := lowrank.New(problem, inducingIndices)
	if err != nil {
		return nil, nil, err
	}
	return objective.New(problem, s, n.newTransform(problem)), inducingIndices, nil
}

// recordInducingRows records the inducing rows in the summary of a model, which may be nil.
func recordInducingRows(m Model, inducingIndices []int) Model {
	if m == nil {
		return nil
	}
	summary := m.(Annotatable).EditSummary()
	summary.Notes = append(summary.Notes, fmt.Sprintf("Solved by the low-rank solver, on %d inducing rows of %d.", len(inducingIndices), summary.Samples))
	for i, index := range inducingIndices {
		summary.Hyperparameters = append(summary.Hyperparameters, Hyperparameter{Name: formatInducingName(i), Value: float64(index), Coefficient: true})
	}
	return m
}

func formatInducingName(i int) string { return fmt.Sprintf("inducing[%d]", i) }
