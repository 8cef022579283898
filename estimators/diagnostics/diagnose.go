package diagnostics

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// Kind is the condition that a warning reports.
type Kind int

// The kinds of warning, in the order in which Diagnose returns them.
const (
	PoorExcitation Kind = iota
	Outliers
	StuckSensor
	Feedback
	UnstablePlant
	CorrelatedResiduals
)

func (k Kind) String() string {
	return [...]string{"excitation", "outliers", "stuck", "feedback", "unstable", "correlated-residuals"}[k]
}

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// Warning is a condition that makes a model unreliable.
type Warning struct {
	Kind Kind
	// Message is one sentence, without row numbers.
	Message string
	// Rows are the increasing rows of the record that it concerns, or nil.
	Rows []int
}

// Diagnose returns the warnings for a model and its identification record. With a
// nil model, as after a failed fit, it checks the record alone.
func Diagnose(ctx context.Context, model estimators.Model, record systems.Record) ([]Warning, error) {
	var warnings []Warning
	warn := func(kind Kind, rows []int, format string, args ...any) {
		warnings = append(warnings, Warning{kind, fmt.Sprintf(format, args...), rows})
	}
	var downWeighted []int
	if model != nil {
		downWeighted = slices.Sorted(slices.Values(model.Summary().Outliers))
	}
	for _, message := range describePoorExcitation(record) {
		warn(PoorExcitation, nil, "too little excitation: %s", message)
	}
	// Each check sees the record without the rows that the earlier ones found.
	outliers := FindOutliers(record)
	if record = record.WithoutOutputs(outliers); len(outliers) > 0 {
		warn(Outliers, outliers, "gross outliers in %d of the outputs; %s", len(outliers), describeTreatment(outliers, downWeighted))
	}
	stuck := ListRows(FindStuckRanges(record))
	stuck = slices.DeleteFunc(stuck, func(t int) bool { return !numeric.IsMeasured(record.Output[t]) })
	if record = record.WithoutOutputs(stuck); len(stuck) > 0 {
		warn(StuckSensor, stuck, "the sensor seems stuck: %d outputs repeat a value while the input moves; %s", len(stuck), describeTreatment(stuck, downWeighted))
	}
	if DetectFeedback(record) {
		warn(Feedback, nil, "feedback: the input depends on the output, so a model needs a noise model and a delay of at least 1 to be unbiased")
	}
	if modulus, isUnstable := FindUnstablePole(record); isUnstable {
		warn(UnstablePlant, nil, "the plant seems unstable, with a pole of modulus %.4g, so every free run diverges; validate by one-step prediction", modulus)
	}
	if model == nil {
		return warnings, ctx.Err()
	}
	fraction, err := measureResidualCorrelation(ctx, model, record.WithoutOutputs(downWeighted))
	if err != nil && !errors.Is(err, estimators.ErrDiverged) {
		return warnings, fmt.Errorf("cannot compute the residuals: %w", err)
	}
	if fraction >= minPredictableFraction {
		warn(CorrelatedResiduals, nil, "the residuals are correlated: their past predicts %.0f%% of their variance, "+
			"so the model lacks dynamics or a noise model, and its uncertainty band is too narrow", 100*fraction)
	}
	return warnings, ctx.Err()
}

// describeTreatment says whether the fit down-weighted most of the faulty rows.
func describeTreatment(rows, downWeighted []int) string {
	count := 0
	for _, t := range rows {
		if _, isFound := slices.BinarySearch(downWeighted, t); isFound {
			count++
		}
	}
	if 2*count > len(rows) {
		return "the fit down-weighted them"
	}
	return "the fit used them, so set those outputs to NaN and fit again"
}
