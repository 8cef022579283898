package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"montecarlo/catalogue"
	"montecarlo/internal/prose"
	"montecarlo/modelfile"
	"montecarlo/systems/measured"
)

// PredictRequest is the arguments of Predict.
type PredictRequest struct {
	// ModelPath names a model file.
	ModelPath string
	// Source defaults to the columns that the fit was given.
	measured.Source
	measured.Scoring
	// Horizon is as in FitRequest.
	Horizon int
	// IgnoreTime is as in measured.Selection.
	IgnoreTime bool
}

// Predict restores saved models and applies them to data files. It scores them
// as Fit does, where the files have outputs.
func Predict(ctx context.Context, registry *catalogue.Catalogue, request PredictRequest) (*Evaluation, error) {
	saved, err := modelfile.Read(request.ModelPath)
	if err != nil {
		return nil, MarkInputError(err)
	}
	e := &Evaluation{Data: measured.Data{Scoring: request.Scoring}, Horizon: request.Horizon}
	if e.Data.Tests, err = request.readRecordings(saved); err != nil {
		return nil, MarkInputError(err)
	}
	for _, s := range saved {
		e.columns.Outputs = append(e.columns.Outputs, s.Columns.Output)
		m := outputModel{label: s.Estimator, isOracle: s.Oracle, isCoupled: s.Coupled, record: s.BuildRecord()}
		if m.Model, m.entry, err = s.Restore(ctx, registry); err != nil {
			return nil, newInputErrorf("%s: %w", request.ModelPath, err)
		}
		if err := checkSampling(m.entry, s.Structure, m.record, e.Data); err != nil {
			return nil, err
		}
		m.Summary = m.Model.Summary()
		e.models = append(e.models, m)
	}
	e.scoreModels(ctx)
	return e, ctx.Err()
}

// readRecordings reads the records to predict, and checks them against the models.
func (r PredictRequest) readRecordings(saved []modelfile.Model) ([]measured.Recording, error) {
	first := saved[0]
	columns := measured.Columns{Inputs: first.Columns.Inputs, Time: first.Columns.Time, Record: first.Columns.Record}
	for _, s := range saved {
		if s.Columns.Output != "" {
			columns.Outputs = append(columns.Outputs, s.Columns.Output)
		}
	}
	if err := cmp.Or(r.Check(), checkHorizon(r.Horizon, r.Scoring)); err != nil {
		return nil, err
	}
	if r.Time != "" && first.Times == nil {
		return nil, errors.New("the model was fitted without --time")
	}
	recordings, err := r.Read(measured.PredictionOptions{Columns: columns, Period: first.SamplingPeriod, IgnoreTime: r.IgnoreTime})
	if err != nil {
		return nil, err
	}
	hasOtherInputs := len(r.Inputs) > 0 && !slices.EqualFunc(r.Inputs, columns.Inputs, strings.EqualFold)
	for _, recording := range recordings {
		outputNames := recording.Names.Outputs
		switch inputCount := first.CountInputs(len(saved)); {
		case len(recording.Inputs) != inputCount:
			return nil, fmt.Errorf("the model has %s, and %d are given", prose.FormatCount(inputCount, "input"), len(recording.Inputs))
		case len(outputNames) != len(saved):
			return nil, fmt.Errorf("the model has %s, and %d are given", prose.FormatCount(len(saved), "output"), len(outputNames))
		case hasOtherInputs && len(r.Outputs) == 0 && outputNames[0] != "": // The file may hold several experiments side by side.
			return nil, fmt.Errorf("--input differs from the model's input columns, so select the output column of %s "+
				"with --output (the model's is %s)", recording.File, outputNames[0])
		case (r.OneStep || r.Horizon > 0) && slices.Contains(outputNames, ""):
			return nil, fmt.Errorf("prediction with --one-step or --horizon needs measured outputs; name their column in %s with --output", recording.File)
		}
	}
	return recordings, checkSkip(r.Skip, recordings)
}
