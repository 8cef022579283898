package ensemble

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/systems"
)

// Member is an estimator whose models can be saved.
type Member interface {
	estimators.Estimator
	estimators.Restorer
}

// Average is the expression ensemble(...): the mean of the predictions of several
// estimators. Fit weighs them equally, and Restore as the hyperparameters say.
type Average struct {
	Members []Member
	// Structure is the estimator's expression, for the model's summary.
	Structure string
}

// Fit implements estimators.Estimator.
func (e Average) Fit(ctx context.Context, identification systems.Record) (estimators.Model, error) {
	models, weights := make([]estimators.Model, len(e.Members)), make([]float64, len(e.Members))
	for i, member := range e.Members {
		var err error
		if models[i], err = member.Fit(ctx, identification); err != nil {
			return nil, fmt.Errorf("estimator %d: %w", i+1, err)
		}
		weights[i] = 1 / float64(len(weights))
	}
	return Combine(e.Structure, models, weights)
}

// Restore implements estimators.Restorer.
func (e Average) Restore(ctx context.Context, identification systems.Record, hyperparameters []estimators.Hyperparameter) (estimators.Model, error) {
	models, weights := make([]estimators.Model, len(e.Members)), make([]float64, len(e.Members))
	for i, member := range e.Members {
		var err error
		memberValues := stripMemberPrefix(i, hyperparameters)
		if models[i], err = member.Restore(ctx, identification, memberValues); err != nil {
			return nil, fmt.Errorf("estimator %d: %w", i+1, err)
		}
		weights[i], _ = estimators.Lookup(hyperparameters, formatWeightName(i))
	}
	return Combine(e.Structure, models, weights)
}

// Bytes returns the memory that a fit of sampleCount rows needs.
func (e Average) Bytes(sampleCount int) (bytes int64) {
	for _, member := range e.Members {
		if sized, ok := member.(estimators.MemoryEstimator); ok {
			bytes = max(bytes, sized.Bytes(sampleCount))
		}
	}
	return bytes
}

// Combine returns the weighted mean of fitted models. Average.Restore rebuilds it, given a member
// for the Summary.Structure of each model.
func Combine(structure string, models []estimators.Model, weights []float64) (estimators.Model, error) {
	if math.Abs(floats.Sum(weights)-1) > 1e-9 {
		return nil, fmt.Errorf("the weights of the average add up to %v, expected 1", floats.Sum(weights))
	}
	m := &model{summary: estimators.Summary{Structure: structure}}
	for i, member := range models {
		probabilistic, ok := member.(estimators.ProbabilisticModel)
		if !ok {
			return nil, fmt.Errorf("estimator %d has no predictive variance", i+1)
		}
		m.summary.Hyperparameters = append(m.summary.Hyperparameters, estimators.Hyperparameter{Name: formatWeightName(i), Value: weights[i]})
		m.addMember(i, probabilistic, weights[i])
	}
	return m, nil
}

func formatWeightName(i int) string { return fmt.Sprint(weightName, i+1) }
