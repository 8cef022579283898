// Package catalogue resolves names and expressions to estimators and systems,
// built-in or added by a user's program, and fits and scores the resolved estimators.
package catalogue

import (
	"context"

	"montecarlo/estimators"
	"montecarlo/internal/panics"
	"montecarlo/oracle"
	"montecarlo/score"
	"montecarlo/systems"
)

// Entry is a resolved estimator. Exactly one of Estimator and Oracle is set.
type Entry struct {
	// Label names it in tables and figures.
	Label string
	// Spec is the text that resolves to it, without a label.
	Spec string
	// Definition is the same for two entries only if they compute the same
	// fits. It covers the canonical expression, the options, the algorithm's
	// revision, and the contents of any files or binary that it depends on.
	Definition string
	// SpecDefinition is the definition of Spec, if Spec is a bare name. Tuning describes how
	// the hyperparameters are chosen, as in "by maximum marginal likelihood". Either may be empty.
	SpecDefinition, Tuning string
	// Estimator receives only the identification data.
	Estimator estimators.Estimator
	// Oracle is a family whose member is chosen by test fit.
	Oracle estimators.Family
	// Bytes returns the memory, in bytes, that a fit of sampleCount rows needs.
	Bytes func(sampleCount int) int64

	// validateKernel returns an error if the kernel is invalid for inputCount inputs.
	validateKernel func(inputCount int) error
	// isDiscrete reports whether an expression is a discrete-time model.
	isDiscrete func(structure string) bool
}

// Outcome is a model and its score.
type Outcome struct {
	Model estimators.Model
	// Summary is the model's, with the oracle's flags added.
	Summary estimators.Summary
	Score   score.Result
	// Candidates are the models that an oracle selected from, and nil for other estimators.
	Candidates []oracle.Candidate
}

// Check returns an error if the entry's kernel is invalid for a record. Resolve checks
// one input only, and a radial formula may be indefinite in more dimensions.
func (e Entry) Check(record systems.Record) (err error) {
	defer panics.Catch(&err)
	if inputCount := len(record.Inputs); inputCount > 1 && e.validateKernel != nil {
		return e.validateKernel(inputCount)
	}
	return nil
}

// Fit fits an entry that is not an oracle to the identification data. It calls CheckSampling
// after the fit, since an estimator may select a discrete-time structure.
func (e Entry) Fit(ctx context.Context, data systems.Dataset) (estimators.Model, error) {
	model, err := e.Estimator.Fit(ctx, data.Identification)
	if err == nil {
		err = e.CheckSampling(model.Summary().Structure, data)
	}
	if err != nil {
		return nil, err
	}
	return model, nil
}

// Evaluate fits the entry to the identification data, and scores it on the test data.
func (e Entry) Evaluate(ctx context.Context, data systems.Dataset) (Outcome, error) {
	if err := score.Check(data.Test); err != nil {
		return Outcome{}, err
	}
	if err := e.Check(data.Identification); err != nil {
		return Outcome{}, err
	}
	if err := e.CheckSampling(e.Spec, data); err != nil {
		return Outcome{}, err
	}
	if e.Oracle != nil {
		choice, err := oracle.Choose(ctx, e.Oracle, data)
		if err != nil {
			return Outcome{}, err
		}
		summary := choice.Best.Model.Summary()
		summary.Flags = append(choice.Flags(), summary.Flags...)
		return Outcome{choice.Best.Model, summary, choice.Score, choice.Candidates}, nil
	}
	model, err := e.Fit(ctx, data)
	if err != nil {
		return Outcome{}, err
	}
	result, err := score.EvaluateModel(ctx, model, data.Test)
	return Outcome{Model: model, Summary: model.Summary(), Score: result}, err
}
