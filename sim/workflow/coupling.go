package workflow

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/catalogue"
	"montecarlo/estimators/diagnostics"
	"montecarlo/internal/prose"
	"montecarlo/score"
	"montecarlo/systems"
	"montecarlo/systems/measured"
)

// maxCoupledErrorRatio bounds the free-run error of coupled models on the
// identification data, relative to that of separate ones.
const maxCoupledErrorRatio = 1.25

// outputModel is the model of one output.
type outputModel struct {
	catalogue.Outcome
	entry    catalogue.Entry
	label    string
	isOracle bool
	// isCoupled reports that the last inputs are the other outputs, delayed by one row.
	// A model without those inputs is called separate.
	isCoupled bool
	// record is the identification record, with those inputs.
	record systems.Record
	// warnings is nil for a restored model.
	warnings []diagnostics.Warning
}

// listMeasuredOutputs returns the identification outputs that are neither NaN nor outliers.
func (m outputModel) listMeasuredOutputs() []float64 {
	return slices.DeleteFunc(m.record.WithoutOutputs(m.Summary.Outliers).Output, math.IsNaN)
}

// modelSet holds one model for each output.
type modelSet []outputModel

func (s modelSet) hasCoupled() bool {
	return slices.ContainsFunc(s, func(m outputModel) bool { return m.isCoupled })
}

// fitCoupledModels refits each model of past outputs with the past of every output. It keeps
// the separate models if coupling multiplies the free-run error by more than maxCoupledErrorRatio.
func (f *fitter) fitCoupledModels(ctx context.Context, separate modelSet) (modelSet, error) {
	usesPastOutputs := func(m outputModel) bool { return m.Summary.Feedback && !m.isOracle }
	if len(separate) == 1 || !slices.ContainsFunc(separate, usesPastOutputs) {
		return separate, nil
	}
	delayed := make([][]float64, len(separate))
	for _, recording := range f.data.Identification {
		simulation, err := separate.simulate(ctx, recording, measured.Scoring{Skip: recording.Len()})
		if err != nil {
			return nil, fmt.Errorf("%s: filling in the unmeasured outputs: %w", recording.File, err)
		}
		for output, values := range simulation.delayed {
			delayed[output] = append(delayed[output], values...)
		}
	}
	coupled := slices.Clone(separate)
	for output, m := range separate {
		if !usesPastOutputs(m) {
			continue
		}
		m.record.Inputs = appendOtherSignals(m.record.Inputs, delayed, output)
		if f.entry.Check(m.record) != nil {
			continue
		}
		if refitted, err := f.fitOutput(ctx, output, m.record); err == nil && refitted.Summary.Feedback {
			// Diagnosing the coupled record would report the delayed outputs as feedback, so
			// the separate model's warnings are kept, except that about its residuals.
			refitted.warnings = slices.DeleteFunc(slices.Clone(m.warnings), func(w diagnostics.Warning) bool { return w.Kind == diagnostics.CorrelatedResiduals })
			refitted.isCoupled = true
			coupled[output] = refitted
		}
	}
	if coupled.computeFreeRunError(ctx, f.data.Identification) > maxCoupledErrorRatio*separate.computeFreeRunError(ctx, f.data.Identification) {
		coupled = separate
	}
	for output, m := range coupled {
		names, inputNames := f.data.Identification[0].Names, m.record.InputNames()
		note := fmt.Sprintf("The model also uses the past of %s, as its %s.",
			prose.FormatList(slices.Delete(slices.Clone(names.Outputs), output, output+1)), prose.FormatList(inputNames[len(names.Inputs):]))
		if !m.isCoupled {
			note = "The past of the other outputs is not used: it did not help to simulate the identification data."
		}
		if usesPastOutputs(m) {
			coupled[output].Summary.Notes = append(slices.Clip(m.Summary.Notes), note)
		}
	}
	return coupled, ctx.Err()
}

// appendOtherSignals returns inputs followed by all signals but the one at index.
func appendOtherSignals(inputs, signals [][]float64, index int) [][]float64 {
	return slices.Concat(inputs, signals[:index], signals[index+1:])
}

// computeFreeRunError returns √Σ (y - ŷ)²/var y over all outputs and recordings,
// skipping the first tenth of each recording. It is +Inf if a simulation fails.
func (s modelSet) computeFreeRunError(ctx context.Context, recordings []measured.Recording) (norm float64) {
	for _, recording := range recordings {
		for output, b := range s.bind(ctx, recording, measured.Scoring{Skip: recording.Len() / 10}) {
			if score.Check(b.test) != nil {
				continue
			}
			result, err := b.computeScore(ctx)
			if err != nil {
				return math.Inf(1)
			}
			norm = math.Hypot(norm, floats.Distance(result.Measured, result.Predicted, 2)/stat.StdDev(s[output].listMeasuredOutputs(), nil))
		}
	}
	return norm
}
