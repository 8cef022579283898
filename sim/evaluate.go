package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"montecarlo/catalogue"
	"montecarlo/internal/activetime"
	"montecarlo/internal/numeric"
	"montecarlo/internal/panics"
	"montecarlo/score"
	"montecarlo/sim/experiment"
	"montecarlo/systems"
)

// gracePeriod is how long a cancelled fit has to return, and to terminate any
// subprocess, before it is abandoned.
const gracePeriod = 500 * time.Millisecond

// attempt is the result of one fit, successful or not.
type attempt struct {
	catalogue.Outcome
	test    systems.Test
	seconds float64
	err     error
	// exceededLimit is the study's time limit if that ended the fit, and otherwise 0.
	exceededLimit time.Duration
	// abandonedDone is nil unless the fit was still running after gracePeriod.
	// It is closed when the fit's goroutine returns.
	abandonedDone <-chan struct{}
}

// generateData returns the data of a run. A panic in a user's system is an error.
func generateData(ctx context.Context, c experiment.Case, run int) (_ systems.Dataset, err error) {
	defer panics.Catch(&err)
	return c.Generate(ctx, run)
}

// evaluateWithTimeout computes one fit. It returns within gracePeriod after parent ends or
// the time limit passes, even if the estimator ignores its context. A limit of 0 disables the timeout.
func evaluateWithTimeout(parent context.Context, entry catalogue.Entry, data systems.Dataset, limit time.Duration) attempt {
	if program, ok := experiment.FindProgram(entry); ok {
		release, err := program.Reserve(parent) // a worker's start-up counts toward neither seconds nor limit
		if err != nil {
			return attempt{err: err}
		}
		defer release()
	}
	// The run's estimators share data, so each gets a copy that it may modify.
	data.Identification, data.Test.Record = cloneRecord(data.Identification), cloneRecord(data.Test.Record)
	stopwatch := activetime.Start()
	ctx, cancel := activetime.WithTimeout(parent, limit)
	defer cancel()
	var finished attempt
	done := make(chan struct{})
	go func() {
		defer close(done)
		finished.fitAndScore(ctx, entry, data)
	}()
	result := attempt{abandonedDone: done}
	select {
	case <-done:
		result = finished
	case <-ctx.Done():
		select {
		case <-done:
			result = finished
		case <-time.After(gracePeriod):
			result.err = ctx.Err()
		}
	}
	result.test, result.seconds = data.Test, stopwatch.Stop().Seconds()
	if ctx.Err() != nil && parent.Err() == nil {
		result.exceededLimit, result.err = limit, joinTimeoutError(context.Cause(ctx), result.err)
	}
	return result
}

func cloneRecord(record systems.Record) systems.Record {
	record.Output, record.Times, record.Inputs = slices.Clone(record.Output), slices.Clone(record.Times), slices.Clone(record.Inputs)
	for i, input := range record.Inputs {
		record.Inputs[i] = slices.Clone(input)
	}
	return record
}

// joinTimeoutError keeps what the estimator's error adds to the timeout, such as
// the last output of an external program.
func joinTimeoutError(timeout, estimatorErr error) error {
	switch {
	case estimatorErr == nil || estimatorErr == context.Canceled: //nolint:errorlint // A wrapped context.Canceled carries more detail, which is kept.
		return timeout
	case errors.Is(estimatorErr, timeout):
		return estimatorErr
	}
	return fmt.Errorf("%w: %w", timeout, estimatorErr)
}

// fitAndScore sets the outcome or the error, even if the estimator panics.
func (a *attempt) fitAndScore(ctx context.Context, entry catalogue.Entry, data systems.Dataset) {
	defer panics.Catch(&a.err)
	a.err = errors.New("the estimator called runtime.Goexit") // overwritten if Evaluate returns or panics
	if a.Outcome, a.err = entry.Evaluate(ctx, data); a.err == nil {
		a.err = checkFinite(a.Outcome)
	}
}

// addUncertainty adds coverage and NLPD to a successful attempt. This counts toward
// neither a.seconds nor the time limit. If it fails, the fit is kept with a warning, unless ctx has ended.
func (a *attempt) addUncertainty(ctx context.Context, isMeasured bool) {
	target := score.NoiselessOutput
	if isMeasured {
		target = score.MeasuredOutput
	}
	err := func() (err error) {
		defer panics.Catch(&err)
		return a.Score.AddUncertainty(ctx, a.Model, a.test, target)
	}()
	if err != nil && ctx.Err() != nil {
		a.err = err
	} else if err != nil {
		a.Summary.Flags = append(slices.Clip(a.Summary.Flags), "no coverage or nlpd: "+err.Error())
	}
}

// checkFinite rejects a non-finite percentage fit, an infinite NLL, or a NaN hyperparameter.
func checkFinite(outcome catalogue.Outcome) error {
	if !numeric.IsFinite(outcome.Score.Fit) {
		return fmt.Errorf("the fit is %v", outcome.Score.Fit)
	}
	if nll := outcome.Summary.NLL; math.IsInf(nll, 0) { // NaN means that the model has no likelihood
		return fmt.Errorf("the negative log likelihood is %v", nll)
	}
	for _, h := range outcome.Summary.Hyperparameters {
		if math.IsNaN(h.Value) {
			return fmt.Errorf("the hyperparameter %s is NaN", h.Name)
		}
	}
	return nil
}
