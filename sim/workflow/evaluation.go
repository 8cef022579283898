package workflow

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"montecarlo/estimators"
	"montecarlo/estimators/diagnostics"
	"montecarlo/modelfile"
	"montecarlo/score"
	"montecarlo/sim/store"
	"montecarlo/systems/measured"
)

// Evaluation is one model for each output, applied to measured records.
type Evaluation struct {
	// Data has no identification records if the models were restored.
	Data measured.Data
	// Results has one element for each output.
	Results []OutputResult
	// Horizon, unless 0, is the prediction horizon, in steps, of the scores and forecasts.
	Horizon int

	models modelSet
	// columns are the data columns that the request selected, or the outputs of the restored models.
	columns measured.Columns
}

// Err returns the failures of the tests, or nil.
func (e *Evaluation) Err() (err error) {
	for _, result := range e.Results {
		if result.err != nil && len(e.Results) > 1 {
			err = errors.Join(err, fmt.Errorf("output %s: %w", result.Output, result.err))
		} else {
			err = errors.Join(err, result.err)
		}
	}
	return err
}

// WriteJSON writes the result of one output, or an object whose key outputs lists several.
func (e *Evaluation) WriteJSON(w io.Writer) error {
	encoder := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if len(e.Results) == 1 {
		return json.MarshalEncode(encoder, e.Results[0], json.Deterministic(true))
	}
	return json.MarshalEncode(encoder, struct {
		Outputs []OutputResult `json:"outputs"`
	}{e.Results}, json.Deterministic(true))
}

// ListPredictedRecordings returns the test records, or if there is none the identification records.
func (e *Evaluation) ListPredictedRecordings() []measured.Recording {
	if len(e.Data.Tests) > 0 {
		return e.Data.Tests
	}
	return e.Data.Identification
}

// scoreModels sets Results. A model of past outputs is scored both as a free run and one step ahead.
func (e *Evaluation) scoreModels(ctx context.Context) {
	scoring, hasFeedback := e.Data.Scoring, slices.ContainsFunc(e.models, func(m outputModel) bool { return m.Summary.Feedback })
	tests := e.scoreTests(ctx, scoring, 0)
	var otherModeTests, kStepTests [][]TestResult
	if e.Horizon > 0 {
		kStepTests = e.scoreTests(ctx, scoring, e.Horizon)
	}
	if scoring.OneStep = !scoring.OneStep; hasFeedback {
		otherModeTests = e.scoreTests(ctx, scoring, 0)
	}
	for output, m := range e.models {
		if len(m.Summary.Hyperparameters) == 0 { // An external program reports them with its predictions.
			e.models[output].Summary.Hyperparameters = m.Model.Summary().Hyperparameters
		}
		result := e.describeModel(output)
		result.Tests, result.Score = tests[output], poolTests(tests[output])
		if m.Summary.Feedback && result.Tests != nil {
			requested, other := result.Score, poolTests(otherModeTests[output])
			result.Prediction, result.FreeRun, result.OneStep = store.FreeRun, &requested, &other
			if e.Data.OneStep {
				result.Prediction, result.FreeRun, result.OneStep = store.OneStep, &other, &requested
			}
			result.LacksInitialOutputs = slices.ContainsFunc(e.Data.Tests, func(r measured.Recording) bool {
				test := r.BuildTest(output, scoring)
				return !slices.ContainsFunc(test.Output[:test.Skip], func(y float64) bool { return !math.IsNaN(y) })
			})
		}
		if e.Horizon > 0 && result.Tests != nil {
			result.Prediction, result.Horizon, result.FreeRun = kStep, e.Horizon, new(result.Score)
			result.Tests, result.Score = kStepTests[output], poolTests(kStepTests[output])
		}
		e.Results = append(e.Results, result)
	}
}

// scoreTests returns, for each output, its score on each test record that can be scored.
func (e *Evaluation) scoreTests(ctx context.Context, scoring measured.Scoring, horizon int) [][]TestResult {
	tests := make([][]TestResult, len(e.models))
	for _, recording := range e.Data.Tests {
		for output, b := range e.models.bindKStep(ctx, recording, scoring, horizon) {
			if score.Check(b.test) == nil {
				tests[output] = append(tests[output], TestResult{recording.Describe(), newScore(b.computeScore(ctx))})
			}
		}
	}
	return tests
}

func poolTests(tests []TestResult) Score {
	var scores []Score
	for _, test := range tests {
		scores = append(scores, test.Score)
	}
	return poolScores(scores)
}

// describeModel returns the part of a result that does not depend on the scores.
func (e *Evaluation) describeModel(output int) OutputResult {
	m, recordings := e.models[output], slices.Concat(e.Data.Identification, e.Data.Tests)
	result := OutputResult{
		Output: recordings[0].Names.Outputs[output], Estimator: m.label, Structure: m.Summary.Structure,
		NLL: Nullable(m.Summary.NLL), Samples: m.Summary.Samples, Hyperparameters: map[string]Nullable{},
		Notes: m.Summary.Notes, Outliers: locateRows(m.Summary.Outliers, e.Data),
		Search: m.Summary.Search, Oracle: m.isOracle, Summary: m.Summary,
	}
	for _, h := range m.Summary.Hyperparameters {
		result.Hyperparameters[h.Name] = Nullable(h.Value)
	}
	for _, c := range m.Candidates {
		result.Candidates = append(result.Candidates, OracleCandidate{c.Name, c.Value, Nullable(c.Model.Summary().NLL), Nullable(c.Fit)})
	}
	for _, warning := range m.warnings {
		result.Flags = append(result.Flags, formatWarning(warning, e.Data))
	}
	for _, recording := range recordings {
		if recording.Warning != "" {
			result.Flags = append(result.Flags, recording.Warning)
		}
	}
	result.Flags = append(result.Flags, m.Summary.Flags...)
	return result
}

func formatWarning(warning diagnostics.Warning, data measured.Data) string {
	if len(warning.Rows) == 0 {
		return warning.Message
	}
	return fmt.Sprintf("%s (%s)", warning.Message, FormatRows(locateRows(warning.Rows, data)))
}

// locateRows converts increasing rows of the identification record to rows of its files.
func locateRows(rows []int, data measured.Data) (located []FileRows) {
	if len(data.Identification) == 0 {
		return nil
	}
	for _, row := range rows {
		index, fileRow := data.LocateRow(row)
		if file := data.Identification[index].File; located == nil || located[len(located)-1].File != file {
			located = append(located, FileRows{File: file})
		}
		last := &located[len(located)-1]
		last.Rows = append(last.Rows, fileRow)
	}
	return located
}

// Forecast is one output's predictions at the rows of one record that are not skipped.
type Forecast struct {
	// Output indexes Evaluation.Results, and Record the result of ListPredictedRecordings.
	Output, Record int
	// Rows are those of the file. Times and StdDevs may be nil.
	Rows, Times, Measured, Predicted, StdDevs []float64
}

// ComputeForecasts predicts every output on each record of ListPredictedRecordings.
func (e *Evaluation) ComputeForecasts(ctx context.Context, withStdDevs bool) (forecasts []Forecast, err error) {
	for index, recording := range e.ListPredictedRecordings() {
		for output, b := range e.models.bindKStep(ctx, recording, e.Data.Scoring, e.Horizon) {
			if b.err != nil {
				return nil, b.err
			}
			skip := b.test.Skip
			f := Forecast{Output: output, Record: index, Measured: b.test.Output[skip:]}
			rows := listRows(skip, b.test.Len())
			for _, row := range rows {
				f.Rows = append(f.Rows, float64(recording.FirstRow+row))
			}
			if b.test.Times != nil {
				f.Times = b.test.Times[skip:]
			}
			maskedRecord := score.MaskScoredOutputs(b.model, b.test)
			f.Predicted, err = b.model.Predict(ctx, maskedRecord, rows)
			if probabilistic, ok := b.model.(estimators.ProbabilisticModel); ok && withStdDevs && err == nil {
				f.StdDevs, err = probabilistic.PredictStdDev(ctx, maskedRecord, rows)
			}
			if err != nil {
				return nil, err
			}
			forecasts = append(forecasts, f)
		}
	}
	return forecasts, nil
}

// EncodeModels returns the model file of a fit.
func (e *Evaluation) EncodeModels() ([]byte, error) {
	var models []modelfile.Model
	for output, m := range e.models {
		saved, err := modelfile.NewModel(m.entry, m.Model, m.record)
		if err != nil {
			return nil, MarkInputError(err)
		}
		saved.Columns = modelfile.Columns{Inputs: e.columns.Inputs, Time: e.columns.Time, Record: e.columns.Record}
		if len(e.columns.Outputs) > 0 {
			saved.Columns.Output = e.columns.Outputs[output]
		}
		saved.SamplingPeriod, saved.Coupled = e.Data.Period(), m.isCoupled
		models = append(models, saved)
	}
	return modelfile.Encode(models...)
}
