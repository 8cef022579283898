package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"montecarlo/internal/lagged"
	"montecarlo/internal/qr"
	"montecarlo/systems"
)

const (
	// feedbackOutputLags is the number of past outputs that are tested.
	feedbackOutputLags = 4
	// maxFeedbackInputLags bounds the past inputs that the test conditions on.
	maxFeedbackInputLags = 60
	// feedbackSignificanceLevel is the significance level of the test.
	feedbackSignificanceLevel = 1e-3
	// Feedback is suspected at suspicionSignificanceLevel. maxSpuriousFeedthrough bounds the
	// feedthroughNats that feedback near that detection threshold can cause.
	suspicionSignificanceLevel, maxSpuriousFeedthrough = 0.05, 20
	// minFeedbackFraction is the least fraction of an input's innovation variance
	// that past outputs must explain.
	minFeedbackFraction = 0.02
)

// DetectFeedback reports whether an input depends on the output: on its past, or
// within the sample through a controller whose setpoint moves in steps.
func DetectFeedback(record systems.Record) bool {
	isDetected, _ := AssessFeedback(record)
	return isDetected
}

// AssessFeedback is DetectFeedback with a second result. isSuspected reports Granger causality from
// the output to an input at a less strict level, if direct feedthrough is negligible. A closed-loop
// model omits lag 0, so a false positive then costs little likelihood.
func AssessFeedback(record systems.Record) (isDetected, isSuspected bool) {
	record = subsampleBlocks(record)
	for _, r := range testGrangerCausality(record) {
		isDetected = isDetected || r.pValue < feedbackSignificanceLevel
		isSuspected = isSuspected || r.pValue < suspicionSignificanceLevel && r.feedthroughNats < maxSpuriousFeedthrough
	}
	return isDetected || detectController(record), isSuspected
}

// grangerResult describes the dependence of one input on the output.
type grangerResult struct {
	// pValue is that of the hypothesis that past outputs do not predict the input, given past inputs.
	pValue float64
	// feedthroughNats is the gain in log likelihood from predicting the output by the current input too.
	feedthroughNats float64
}

// testGrangerCausality returns a result for each input, or none if the record is too
// short, or if past outputs explain too little of every input.
func testGrangerCausality(record systems.Record) (results []grangerResult) {
	s := standardizeAllRows(record, feedbackOutputLags)
	inputLags := min(len(s.rows)/(10*max(len(s.inputs), 1)), maxFeedbackInputLags)
	if inputLags < feedbackOutputLags {
		return nil
	}
	// The targets are the output at the lags from 0 on, and then each input at lag 0.
	layout := s.newLayout(inputLags)
	signals, targets := []lagged.Signal{layout.selectLags(s.output, 0, feedbackOutputLags)}, []int(nil)
	for lag := range feedbackOutputLags + 1 {
		targets = append(targets, 1+lag)
	}
	for i, input := range s.inputs {
		signals, targets = append(signals, layout.selectLags(input, 0, inputLags)), append(targets, 2+feedbackOutputLags+i*(inputLags+1))
	}
	m, gram := layout.newRegression(signals)
	if !slices.ContainsFunc(targets[feedbackOutputLags+1:], func(input int) bool {
		return computeExplainedFraction(m, gram, targets, targets[1:feedbackOutputLags+1], input) >= minFeedbackFraction
	}) {
		return nil
	}
	residuals := computeResiduals(m, gram, targets)
	current, outputs := residuals[0], orthonormalize(residuals[1:feedbackOutputLags+1])
	projectOut(current, outputs)
	for i := 0; i < len(s.inputs) && len(outputs) > 0; i++ {
		innovations := residuals[feedbackOutputLags+1+i]
		pValue := testCorrelation(innovations, outputs)
		projectOut(innovations, outputs)
		correlation := dot(innovations, current) / math.Sqrt(dot(innovations, innovations)*dot(current, current))
		results = append(results, grangerResult{pValue, -float64(len(current)) / 2 * math.Log1p(-correlation*correlation)})
	}
	return results
}

// testCorrelation returns the p-value of the heteroscedasticity-robust score test of innovations on
// orthonormal regressors. The F test would raise false alarms on an input whose
// innovations are a few steps.
func testCorrelation(innovations []float64, regressors [][]float64) float64 {
	n, total, explained := float64(len(innovations)), dot(innovations, innovations), 0.0
	var scores [][]float64
	for _, regressor := range regressors {
		product := dot(regressor, innovations)
		explained += product * product
		scores = append(scores, floats.MulTo(make([]float64, len(regressor)), regressor, innovations))
	}
	if total < ridge*ridge*n || explained < minFeedbackFraction*total {
		return 1
	}
	factor := qr.New(len(scores)+1, ridge)
	factor.AddColumns(append(scores, slices.Repeat([]float64{1}, len(innovations))), 0, len(innovations))
	statistic := n - factor.ComputeRSS(len(scores))
	return distuv.ChiSquared{K: float64(len(scores))}.Survival(statistic)
}
