package sim

import (
	"context"
	"errors"
	"math"
	"slices"

	"montecarlo/catalogue"
	"montecarlo/estimators"
	"montecarlo/oracle"
	"montecarlo/score"
	"montecarlo/sim/store"
)

// maxExcerptSamples is the maximum number of test outputs that are stored with a fit, for plotting.
const maxExcerptSamples = 500

// buildStoredFit converts an attempt to its stored form. A failed fit has no details.
func (a attempt) buildStoredFit(id store.ID, c store.Case, estimator store.Estimator) (store.Fit, *store.Details) {
	nan := store.Number(math.NaN())
	fit := store.Fit{ID: id, Status: store.OK, Seconds: a.seconds, Fit: nan, RMSE: nan, ImpulseFit: nan, Coverage: nan, NLPD: nan, NLL: nan}
	if a.err != nil {
		fit.Status, fit.Cause, fit.Timeout.LimitSeconds = store.Failed, a.err.Error(), store.Number(a.exceededLimit.Seconds())
		if a.exceededLimit == 0 && errors.Is(a.err, context.DeadlineExceeded) {
			fit.Timeout.Specs = store.JoinSpecs(c, estimator)
		}
		return fit, nil
	}
	fit.Fit, fit.RMSE, fit.ImpulseFit = store.Number(a.Score.Fit), store.Number(a.Score.RMSE), store.Number(a.Score.ImpulseFit)
	fit.Coverage, fit.NLPD, fit.Calibration = store.Number(a.Score.Coverage), store.Number(a.Score.NLPD), a.Score.Calibration
	fit.NLL, fit.Structure, fit.Flags = store.Number(a.Summary.NLL), a.Summary.Structure, a.Summary.Flags
	fit.Samples, fit.Hyperparameters = a.Summary.Samples, listHyperparameters(a.Summary)
	switch {
	case a.Summary.Feedback && a.test.OneStep:
		fit.Prediction = store.OneStep
	case a.Summary.Feedback:
		fit.Prediction = store.FreeRun
	}
	details := selectExcerpt(a.Score)
	if c.Measured {
		a.addRowsAndTimes(&details)
	}
	if a.Candidates != nil {
		fit.Oracle, details.Candidates = summarizeCandidates(a.Outcome)
	}
	return fit, &details
}

// listHyperparameters leaves out the coefficients of a parametric model.
func listHyperparameters(summary estimators.Summary) []store.Hyperparameter {
	summary.Hyperparameters = estimators.OmitCoefficients(summary.Hyperparameters)
	return store.ConvertHyperparameters(summary)
}

// addRowsAndTimes locates each output of the excerpt in the test record.
func (a attempt) addRowsAndTimes(details *store.Details) {
	details.Rows = a.Score.Rows[details.First:][:len(details.Measured)]
	if a.test.Times != nil {
		for _, row := range details.Rows {
			details.Times = append(details.Times, a.test.Times[row])
		}
	}
}

// summarizeCandidates returns an oracle's results, and each candidate's hyperparameters.
func summarizeCandidates(outcome catalogue.Outcome) (*store.Oracle, [][]store.Hyperparameter) {
	best := slices.IndexFunc(outcome.Candidates, func(c oracle.Candidate) bool { return c.Fit == outcome.Score.Fit })
	results := &store.Oracle{Name: outcome.Candidates[best].Name, Chosen: outcome.Candidates[best].Value}
	var hyperparameters [][]store.Hyperparameter
	for _, candidate := range outcome.Candidates {
		summary := candidate.Model.Summary()
		results.Values = append(results.Values, candidate.Value)
		results.Fits = append(results.Fits, candidate.Fit)
		results.NLLs = append(results.NLLs, summary.NLL)
		hyperparameters = append(hyperparameters, listHyperparameters(summary))
	}
	return results, hyperparameters
}

// selectExcerpt returns the test outputs around the largest error.
func selectExcerpt(result score.Result) store.Details {
	worstIndex, largestError := 0, 0.0
	for i, measured := range result.Measured {
		if absoluteError := math.Abs(measured - result.Predicted[i]); absoluteError > largestError {
			worstIndex, largestError = i, absoluteError
		}
	}
	count := min(maxExcerptSamples, len(result.Measured))
	details := store.Details{First: min(max(worstIndex-count/2, 0), len(result.Measured)-count)}
	for i := details.First; i < details.First+count; i++ {
		details.Measured = append(details.Measured, float32(result.Measured[i]))
		details.Predicted = append(details.Predicted, float32(result.Predicted[i]))
	}
	return details
}
