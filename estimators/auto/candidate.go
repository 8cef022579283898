package auto

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/block"
	"montecarlo/estimators/parametric"
	"montecarlo/systems"
)

// Penalties on a negative log likelihood, in nats.
const (
	// hyperparameterPenalty is twice Akaike's, since a structure and its active lags are selected from many.
	hyperparameterPenalty = 2
	// extrapolationPenalty is added for a nonlinearity, and for a pole whose time constant is near the
	// record's length or above, because a model with either extrapolates unreliably.
	extrapolationPenalty = 10
)

// candidate is a fitted model, and the means to fit its structure again.
type candidate struct {
	name  string
	model estimators.Model
	// score is the penalised negative log likelihood of the model as a simulator.
	score    float64
	isLinear bool
	// needsLowRank marks a kernel that needs the low-rank solver on a long record.
	needsLowRank bool
	// refit keeps the structure, and does as little tuning as it can.
	refit func(record systems.Record) (estimators.Model, error)
	// finish turns a candidate from the window into a fully tuned one on the whole record.
	finish func(record systems.Record) (candidate, error)
}

// setScore sets the score from a negative log likelihood and its number of tuned parameters.
func (c *candidate) setScore(nll float64, parameterCount int, isLinear bool) {
	if c.score, c.isLinear = nll+hyperparameterPenalty*float64(parameterCount), isLinear; !isLinear {
		c.score += extrapolationPenalty
	}
}

// hasColouredNoise reports whether the candidate's noise model is not white.
func (c candidate) hasColouredNoise() bool {
	coloured, ok := c.model.(estimators.ColouredNoiseModel)
	return ok && floats.Norm(coloured.NoiseAutocovariance(maxNoiseOrder + 1)[1:], 1) > 0
}

// newFinishFunc returns a finish function that repeats a fit unless the record is the same.
func newFinishFunc(c candidate, fitted systems.Record, fit func(systems.Record) (candidate, error)) func(systems.Record) (candidate, error) {
	return func(record systems.Record) (candidate, error) {
		if len(record.Measured(0)) == len(fitted.Measured(0)) {
			return c, nil
		}
		return fit(record)
	}
}

func fitBlockOriented(ctx context.Context, e block.Estimator, record systems.Record) (candidate, error) {
	model, err := e.Fit(ctx, record)
	if err != nil {
		return candidate{}, err
	}
	c := candidate{name: e.String(), model: model}
	c.setScore(model.Summary().NLL, model.Summary().ActiveParameterCount, model.(*block.Model).Structure() == block.Linear)
	// The refit has no warm start, which would leak the held-out rows through the filter coefficients.
	fixed := e
	fixed.Structure = model.(*block.Model).Structure()
	c.refit = func(record systems.Record) (estimators.Model, error) { return fixed.Fit(ctx, record) }
	c.finish = newFinishFunc(c, record, func(record systems.Record) (candidate, error) { return fitBlockOriented(ctx, e, record) })
	return c, nil
}

// fitParametric scores a model by the Bayesian information criterion, which approximates
// a marginal likelihood. A model of past outputs is scored by its free run.
func fitParametric(ctx context.Context, name string, e parametric.Selector, record systems.Record) (candidate, error) {
	model, err := e.Select(ctx, record)
	if err != nil {
		return candidate{}, err
	}
	rows := record.Measured(0)
	c, n, nll := candidate{name: name, model: model}, float64(len(rows)), model.Summary().NLL
	if model.Summary().Feedback {
		simulated, squares := model.FittedOutputs(), 0.0
		for _, t := range rows {
			squares += (simulated[t] - record.Output[t]) * (simulated[t] - record.Output[t])
		}
		nll = n / 2 * math.Log(2*math.Pi*math.E*squares/n)
	}
	_, isPolynomial := e.(parametric.NARX)
	nll += model.ComputeTrendWeight() * (parametric.TrendParameterCount*math.Log(n)/2 + extrapolationPenalty)
	if nll += float64(model.ParameterCount()) * math.Log(n) / 2; isPolynomial {
		nll += float64(model.ParameterCount()) * hyperparameterPenalty // for the selection of each term
	}
	c.setScore(nll, model.ParameterCount(), !isPolynomial)
	c.refit = func(record systems.Record) (estimators.Model, error) {
		if isPolynomial { // its terms are selected from thousands, so held-out rows must not take part
			return e.Select(ctx, record)
		}
		return model.Refit(ctx, record)
	}
	c.finish = newFinishFunc(c, record, func(record systems.Record) (candidate, error) { return fitParametric(ctx, name, e, record) })
	return c, nil
}

// newRestorableCandidate returns a candidate that is refitted at its model's hyperparameters.
func newRestorableCandidate(ctx context.Context, name string, e estimators.Restorer, model estimators.Model) candidate {
	// Coefficients, such as inducing rows, belong to the rows that the model was fitted to.
	hyperparameters := estimators.OmitCoefficients(model.Summary().Hyperparameters)
	return candidate{name: name, model: model, refit: func(record systems.Record) (estimators.Model, error) {
		return e.Restore(ctx, record, hyperparameters)
	}}
}
