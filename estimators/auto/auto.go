// Package auto is the default estimator: one selection procedure over kernels with
// their noise models, block-oriented and low-order models, and models of past
// outputs, on the identification data alone.
//
// outliers.go removes suspect outputs. likelihood.go ranks the models that simulate
// from the inputs by penalised likelihood, and kernels.go finds the kernels among
// them. If the best leaves something unexplained, validation.go compares it with the
// models of past outputs by the held-out simulation errors of heldout.go.
package auto

import (
	"context"
	"fmt"
	"slices"

	"montecarlo/estimators"
	"montecarlo/estimators/block"
	"montecarlo/estimators/diagnostics"
	"montecarlo/estimators/spec"
	"montecarlo/systems"
)

// Estimator is auto. Its model is that of an ordinary expression, which the
// model's summary gives.
type Estimator struct {
	// Options apply to every expression that it compiles.
	Options spec.Options
}

// selection is the state of one fit.
type selection struct {
	ctx context.Context
	Estimator
	// record is the identification data without their outliers, and window its last
	// maxWindowRows measured rows.
	record, window systems.Record
	// isClosedLoop reports that the input depends, or may depend, on past outputs.
	isClosedLoop bool
	notes        []string
}

// Fit implements estimators.Estimator.
func (e Estimator) Fit(ctx context.Context, identification systems.Record) (estimators.Model, error) {
	stuck, suspects := findSuspectRows(identification)
	identification = identification.WithoutOutputs(stuck)
	s := &selection{ctx: ctx, Estimator: e, record: identification.WithoutOutputs(suspects)}
	s.window = selectWindow(s.record)
	isDetected, isSuspected := diagnostics.AssessFeedback(s.record)
	if s.isClosedLoop = isDetected || isSuspected; isDetected {
		s.addNote("The input depends on past outputs, so every model has a delay of at least 1.")
	} else if isSuspected {
		s.addNote("The input may depend on past outputs, and has little direct effect, so every model has a delay of at least 1.")
	}
	selected, err := s.selectModel()
	if err != nil {
		return nil, err
	}
	model, outliers, err := confirmOutliers(ctx, s.record, selected, identification, suspects)
	if err != nil {
		return nil, err
	}
	summary := model.(estimators.Annotatable).EditSummary()
	summary.Notes = append(s.notes, summary.Notes...)
	summary.Outliers = slices.Compact(slices.Sorted(slices.Values(append(outliers, stuck...))))
	// The user set no bound, so only a limit on the lags calls for action.
	summary.Flags = slices.DeleteFunc(summary.Flags, func(flag string) bool { return flag != estimators.CutOffFlag && flag != block.LagLimitFlag })
	return model, nil
}

func (s *selection) addNote(format string, arguments ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, arguments...))
}

// Bytes returns the memory that a fit of sampleCount rows needs. Only the kernels of
// the ensemble and the block-oriented model are in memory for long.
func (e Estimator) Bytes(sampleCount int) int64 {
	ensemble, err := e.compile(formatNARX(0, sampleCount))
	if err != nil {
		return 0
	}
	return ensemble.(estimators.MemoryEstimator).Bytes(sampleCount) + block.Estimator{}.Bytes(sampleCount)
}

func (e Estimator) compile(expression string) (estimators.Estimator, error) {
	compiled, err := spec.New().Compile(expression, e.Options)
	if err != nil {
		return nil, err
	}
	return compiled.Estimator, nil
}
