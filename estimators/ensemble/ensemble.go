// Package ensemble averages models, with equal weights or with those that their
// simulation errors under blocked cross-validation select.
package ensemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/internal/parallel"
	"montecarlo/systems"
)

// Estimator is the expression freerun(...). It selects by the error of free runs
// over contiguous folds of the identification rows, each held out in turn.
//
// The likelihood scores predictions one step ahead, and a model that is good at
// those can simulate poorly. So each network starts from its maximum-likelihood
// hyperparameters, which then move to lower the held-out error. The model is the
// weighted mean of their free runs that has the least such error.
type Estimator struct {
	// Networks differ only in their kernels, and are all fitted to the same rows.
	Networks []estimators.Network
	// Structure is the estimator's expression, for the model's summary.
	Structure string
}

const (
	// A longer record is tuned on maxTuningRows of its rows, and fitted to all.
	maxTuningRows = 2000
	// minTuningRows leaves each fold a few steps to simulate.
	minTuningRows = 4 * foldCount
	// selectionRounds is the length of the greedy selection, so weights are multiples of 1/selectionRounds.
	selectionRounds = 10
	// minOutputLags is the lower limit when gaps reduce the output lags. An oscillatory model
	// needs 2.
	minOutputLags = 2
	// maxGapFraction is the largest fraction of the rows that may be omitted because a past output
	// is missing.
	maxGapFraction = 1.0 / 3
)

// candidate is a tuned network.
type candidate struct {
	hyperparameters []estimators.Hyperparameter
	// errors are those of its held-out free runs, or nil if it has no finite ones.
	errors []float64
}

// Fit implements estimators.Estimator.
func (e Estimator) Fit(ctx context.Context, identification systems.Record) (estimators.Model, error) {
	all, err := regressors.Prepare(identification, e.chooseMemory(identification), e.Networks[0].Regressors)
	if err != nil {
		return nil, err
	}
	if len(all.Y) < minTuningRows {
		return nil, fmt.Errorf("there are %d samples to fit, and held-out free runs need at least %d", len(all.Y), minTuningRows)
	}
	if err := solver.CheckAvailableMemory(len(all.Y), e.Bytes(len(all.Y))); err != nil {
		return nil, err
	}
	d, count := selectFoldCentres(all, maxTuningRows), len(e.Networks)
	candidates, failures := make([]candidate, count), make([]error, count)
	memberContext := parallel.WithCoreCount(ctx, parallel.CoreCount(ctx)/count)
	err = parallel.For(ctx, count, func(_, i int) {
		candidates[i], failures[i] = tuneByHeldOutError(memberContext, e.Networks[i], d, len(all.Y))
	})
	if err = cmp.Or(err, cmp.Or(failures...)); err != nil {
		return nil, err
	}
	var candidateErrors [][]float64
	for _, c := range candidates {
		candidateErrors = append(candidateErrors, c.errors)
	}
	weights, ensembleErrors := SelectGreedy(candidateErrors)
	if ensembleErrors == nil {
		return nil, errors.New("no kernel gave a finite free run on the held-out rows")
	}
	toRMSE := func(residuals []float64) estimators.Hyperparameter {
		return estimators.Hyperparameter{Name: heldOutName, Value: d.Output.Scale * floats.Norm(residuals, 2) / math.Sqrt(float64(len(residuals)))}
	}
	selected := []estimators.Hyperparameter{toRMSE(ensembleErrors)}
	for i, c := range candidates {
		if weights[i] > 0 {
			weight := estimators.Hyperparameter{Name: weightName, Value: weights[i]}
			selected = append(selected, addMemberPrefix(i, append(c.hyperparameters, weight, toRMSE(c.errors)))...)
		}
	}
	return e.Restore(ctx, identification, selected)
}

// chooseMemory returns the lags that cover all the networks. Each gap in the output
// costs as many rows as there are past outputs, so frequent gaps reduce the output lags.
func (e Estimator) chooseMemory(record systems.Record) kernel.Memory {
	memory := estimators.UnionMemories(e.Networks)
	for memory.Outputs != kernel.Infinite && memory.Outputs > minOutputLags && regressors.ComputeGapFraction(record, memory.Outputs) > maxGapFraction {
		memory.Outputs--
	}
	return memory
}

// SelectGreedy is greedy ensemble selection with replacement: each round adds the
// candidate that gives the mean the least error. It returns the candidates'
// weights and the mean's errors, or nil if no candidate has finite errors.
func SelectGreedy(candidateErrors [][]float64) (weights, ensembleErrors []float64) {
	weights = make([]float64, len(candidateErrors))
	for range selectionRounds {
		best, bestSum := -1, []float64{math.Inf(1)}
		for i, residuals := range candidateErrors {
			sum := slices.Clone(residuals)
			if sum != nil && ensembleErrors != nil {
				floats.Add(sum, ensembleErrors)
			}
			if sum != nil && floats.Norm(sum, 2) < floats.Norm(bestSum, 2) {
				best, bestSum = i, sum
			}
		}
		if best < 0 {
			return nil, nil
		}
		weights[best], ensembleErrors = weights[best]+1, bestSum
	}
	for i := range weights {
		weights[i] /= selectionRounds
	}
	floats.Scale(1.0/selectionRounds, ensembleErrors)
	return weights, ensembleErrors
}

// Restore implements estimators.Restorer.
func (e Estimator) Restore(ctx context.Context, identification systems.Record, hyperparameters []estimators.Hyperparameter) (estimators.Model, error) {
	m, memory := &model{summary: estimators.Summary{Structure: e.Structure}}, e.chooseMemory(identification)
	m.summary.Hyperparameters = filterByName(hyperparameters, heldOutName)
	for i, network := range e.Networks {
		memberValues := stripMemberPrefix(i, hyperparameters)
		weight, _ := estimators.Lookup(memberValues, weightName)
		if weight <= 0 {
			continue
		}
		network.Membership = estimators.Membership{Memory: memory, Hyperparameters: filterByName(memberValues, weightName, heldOutName)}
		member, err := network.Restore(ctx, identification, memberValues)
		if err != nil {
			return nil, fmt.Errorf("kernel %d: %w", i+1, err)
		}
		m.addMember(i, member.(estimators.ProbabilisticModel), weight)
	}
	if math.Abs(floats.Sum(m.weights)-1) > 1e-9 {
		return nil, fmt.Errorf("the weights of the kernels add up to %v, expected 1", floats.Sum(m.weights))
	}
	if rank := e.Networks[0].Rank; e.Networks[0].IsLowRank(m.summary.Samples) {
		m.summary.Notes = []string{fmt.Sprintf("Solved by the low-rank solver, on at most %d inducing rows of %d.", rank, m.summary.Samples)}
	}
	if memory != estimators.UnionMemories(e.Networks) {
		m.summary.Flags = append(m.summary.Flags, fmt.Sprintf("past outputs cut to %d lags by gaps", memory.Outputs))
	}
	if m.summary.Samples > maxTuningRows {
		m.summary.Flags = append(m.summary.Flags, fmt.Sprintf("tuned on %d of the rows", maxTuningRows))
	}
	return m, nil
}

// Bytes returns the memory that a fit of sampleCount rows needs.
func (e Estimator) Bytes(sampleCount int) int64 {
	tuning := int64(len(e.Networks)) * exact.EstimateBytes(min(sampleCount, maxTuningRows), solver.LeaveOneOut)
	return max(tuning, estimators.MaxBytes(e.Networks, sampleCount))
}
