package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"montecarlo/catalogue"
	"montecarlo/estimators/diagnostics"
	"montecarlo/internal/memory"
	"montecarlo/score"
	"montecarlo/systems"
	"montecarlo/systems/measured"
)

// FitRequest is the arguments of Fit.
type FitRequest struct {
	measured.Selection
	// Estimator is a name or an expression. The default is auto.
	Estimator string
	// Raw disables standardization and the intercept.
	Raw bool
	// Horizon, unless 0, scores predictions that many steps ahead.
	Horizon int
	// OnStage, unless nil, is called with a description of each stage as it starts.
	OnStage func(description string)
}

// Fit fits one model to each output of measured data, and scores it on every test
// record. A failed test is part of the evaluation, and not an error.
func Fit(ctx context.Context, registry *catalogue.Catalogue, request FitRequest) (*Evaluation, error) {
	f := fitter{FitRequest: request}
	if err := f.prepare(registry); err != nil {
		return nil, MarkInputError(err)
	}
	var models modelSet
	for output := range f.data.CountOutputs() {
		model, err := f.fitOutput(ctx, output, f.data.BuildIdentification(output))
		if err = f.diagnose(ctx, &model, err); err != nil {
			return nil, err
		}
		models = append(models, model)
	}
	models, err := f.fitCoupledModels(ctx, models)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{Data: f.data, models: models, columns: request.Identification.Columns, Horizon: request.Horizon}
	f.reportStage("Testing")
	e.scoreModels(ctx)
	return e, ctx.Err()
}

type fitter struct {
	FitRequest
	entry catalogue.Entry
	data  measured.Data
}

func (f *fitter) reportStage(format string, args ...any) {
	if f.OnStage != nil {
		f.OnStage(fmt.Sprintf(format, args...))
	}
}

// prepare reads the data, and makes every check that needs no fit.
func (f *fitter) prepare(registry *catalogue.Catalogue) (err error) {
	if f.entry, err = registry.Resolve(cmp.Or(f.Estimator, "auto"), catalogue.Options{Raw: f.Raw}); err != nil {
		return err
	}
	if err := checkHorizon(f.Horizon, f.Scoring); err != nil {
		return err
	}
	if f.entry.Oracle != nil && !f.HasTest() {
		return fmt.Errorf("%s is an oracle, which selects by test fit; give --test, --test-rows or test columns", f.entry.Label)
	}
	if f.data, err = f.Load(); err != nil {
		return err
	}
	if !f.HasTest() {
		if err := checkSkip(f.Skip, f.data.Identification); err != nil {
			return err
		}
	}
	for output := range f.data.CountOutputs() {
		for _, recording := range f.data.Tests {
			if err := score.Check(recording.BuildTest(output, f.Scoring)); err != nil {
				return fmt.Errorf("%s: %w", recording.Describe(), err)
			}
		}
		record := f.data.BuildIdentification(output)
		if err := diagnostics.CheckExcitation(record); err != nil {
			return fmt.Errorf("%s: %w", f.data.Identification[0].File, err)
		}
		if err := f.entry.Check(record); err != nil {
			return err
		}
		if err := checkSampling(f.entry, f.entry.Spec, record, f.data); err != nil {
			return err
		}
		if err := checkFitMemory(f.entry, record, f.data, memory.AvailableBytes()); err != nil {
			return fmt.Errorf("%w%s", err, f.suggestLowRank(registry, len(record.Measured(0))))
		}
	}
	return nil
}

// suggestLowRank returns advice to approximate the estimator, or "" if that is impossible or does not help.
func (f *fitter) suggestLowRank(registry *catalogue.Catalogue, sampleCount int) string {
	expression := fmt.Sprintf("tune(%s, rank=512)", f.entry.Spec)
	entry, err := registry.Resolve(expression, catalogue.Options{Raw: f.Raw})
	if err != nil || memory.Check(entry.Bytes(sampleCount), memory.AvailableBytes()) != nil {
		return ""
	}
	return ", or use the low-rank solver: " + expression
}

// fitOutput fits the identification record of one output. Only an oracle
// receives a test record, the first.
func (f *fitter) fitOutput(ctx context.Context, output int, record systems.Record) (m outputModel, err error) {
	first := f.data.Identification[0]
	f.reportStage("Fitting %s to %d samples of %s", f.entry.Label, len(record.Measured(0)), measured.FormatColumnName(first.Names.Outputs[output], "the output"))
	m = outputModel{entry: f.entry, label: f.entry.Label, isOracle: f.entry.Oracle != nil, record: record}
	if m.isOracle {
		m.Outcome, err = f.entry.Evaluate(ctx, systems.Dataset{Identification: record, Test: f.data.Tests[0].BuildTest(output, f.Scoring)})
	} else if m.Model, err = f.entry.Estimator.Fit(ctx, record); err == nil {
		m.Summary = m.Model.Summary()
		if m.Summary.Structure == "" && !f.HasTest() { // An external program fits only when it predicts.
			_, err = m.Model.Predict(ctx, record, record.Measured(0))
		}
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", first.File, err)
	}
	if m.isOracle && len(f.data.Tests) > 1 {
		m.Summary.Notes = append(m.Summary.Notes, "The oracle selected by the first test record.")
	}
	return m, checkSampling(f.entry, m.Summary.Structure, record, f.data) // The estimator may have chosen the structure.
}

// diagnose sets the model's warnings. After a failed fit it adds those about the
// record to fitErr, since they may be its cause.
func (f *fitter) diagnose(ctx context.Context, m *outputModel, fitErr error) (err error) {
	model := m.Model
	if fitErr != nil || m.Summary.Structure == "" { // A model without a structure may be an external program, which each prediction reruns.
		model = nil
	}
	f.reportStage("Checking the data and the residuals")
	if m.warnings, err = diagnostics.Diagnose(ctx, model, m.record); err != nil && fitErr == nil {
		m.Summary.Flags = append(slices.Clip(m.Summary.Flags), err.Error())
	}
	for _, warning := range m.warnings {
		if fitErr != nil {
			fitErr = fmt.Errorf("%w; %s", fitErr, formatWarning(warning, f.data))
		}
	}
	return cmp.Or(ctx.Err(), fitErr)
}

// checkSkip rejects a skip that leaves no row of a recording to predict.
func checkSkip(skip int, recordings []measured.Recording) error {
	for _, recording := range recordings {
		if skip >= recording.Len()-recording.PastRowCount {
			return fmt.Errorf("%s: --skip %d leaves no row to predict", recording.Describe(), skip)
		}
	}
	return nil
}

// checkSampling is catalogue.Entry.CheckSampling for every test record, with the file and line in its error.
func checkSampling(entry catalogue.Entry, structure string, identification systems.Record, data measured.Data) error {
	for _, recording := range append([]measured.Recording{{}}, data.Tests...) {
		test := systems.Test{Times: recording.Times, Output: make([]float64, len(recording.Times))}
		err := entry.CheckSampling(structure, systems.Dataset{Identification: identification, Test: test})
		if sampling, ok := errors.AsType[*catalogue.SamplingError](err); ok {
			if !sampling.InTest && len(data.Identification) > 0 {
				index, _ := data.LocateRow(sampling.Row)
				recording = data.Identification[index]
			}
			return newInputErrorf("%s: %w", cmp.Or(recording.GapLocation, recording.File, "the model"), err)
		}
	}
	return nil
}

// checkFitMemory rejects a fit that exceeds availableBytes, and suggests a row range that does not.
func checkFitMemory(entry catalogue.Entry, record systems.Record, data measured.Data, availableBytes int64) error {
	rows := record.Measured(0)
	err := memory.Check(entry.Bytes(len(rows)), availableBytes)
	if err == nil {
		return nil
	}
	maxSamples := sort.Search(len(rows)-1, func(samples int) bool { return memory.Check(entry.Bytes(samples+1), availableBytes) != nil })
	advice := fmt.Sprintf("fit at most %d samples", maxSamples)
	if first := data.Identification[0].FirstRow; len(data.Identification) == 1 {
		advice = fmt.Sprintf("select at most --rows %d:%d", first, first+rows[maxSamples])
	}
	return fmt.Errorf("%s: a fit of %d samples %w; %s", entry.Label, len(rows), err, advice)
}
