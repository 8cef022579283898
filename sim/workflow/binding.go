package workflow

import (
	"context"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/score"
	"montecarlo/score/validation"
	"montecarlo/systems"
	"montecarlo/systems/measured"
)

// binding pairs one output's model with its test record. A coupled model is scored
// without the other models: one step ahead, test.Inputs holds the other delayed
// outputs, and otherwise model is a simulatedModel with precomputed predictions.
type binding struct {
	model estimators.Model
	test  systems.Test
	// err is the failure of the joint simulation that the model depends on.
	err error
}

func (b binding) computeScore(ctx context.Context) (score.Result, error) {
	if b.err != nil {
		return score.Result{}, b.err
	}
	return score.EvaluateModel(ctx, b.model, b.test)
}

// bind returns the binding of each output to a recording.
func (s modelSet) bind(ctx context.Context, recording measured.Recording, scoring measured.Scoring) []binding {
	var joint simulation
	var err error
	if s.hasCoupled() {
		joint, err = s.simulate(ctx, recording, scoring)
	}
	bindings := make([]binding, len(s))
	for output, m := range s {
		b := binding{model: m.Model, test: recording.BuildTest(output, scoring)}
		switch {
		case !m.isCoupled:
		case err != nil:
			b.err = err
		case scoring.OneStep:
			b.test.Inputs = appendOtherSignals(b.test.Inputs, joint.delayed, output)
		default:
			b.model = simulatedModel{m.Model, joint.outputs[output]}
		}
		bindings[output] = b
	}
	return bindings
}

// bindKStep is bind for predictions horizon steps ahead, or bind itself if horizon is 0.
func (s modelSet) bindKStep(ctx context.Context, recording measured.Recording, scoring measured.Scoring, horizon int) []binding {
	if horizon == 0 {
		return s.bind(ctx, recording, scoring)
	}
	var joint [][]float64
	var err error
	if s.hasCoupled() {
		joint, err = s.predictAhead(ctx, recording, scoring, horizon)
	}
	scoring.OneStep = true
	bindings := make([]binding, len(s))
	for output, m := range s {
		b := binding{model: kStepModel{m.Model, horizon}, test: recording.BuildTest(output, scoring)}
		if m.isCoupled && err != nil {
			b.err = err
		} else if m.isCoupled {
			b.model = simulatedModel{m.Model, joint[output]}
		}
		bindings[output] = b
	}
	return bindings
}

// kStepModel predicts each row from the measured outputs up to horizon rows earlier.
type kStepModel struct {
	model   estimators.Model
	horizon int
}

// Predict implements estimators.Model.
func (m kStepModel) Predict(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	return validation.PredictAhead(ctx, m.model, record, rows, m.horizon)
}

// Summary implements estimators.Model. Feedback makes score.MaskScoredOutputs pass the measured outputs.
func (m kStepModel) Summary() estimators.Summary { return estimators.Summary{Feedback: true} }

// simulatedModel returns one output of a joint simulation as its predictions.
type simulatedModel struct {
	estimators.Model
	outputs []float64
}

// Predict implements estimators.Model.
func (m simulatedModel) Predict(_ context.Context, _ systems.Record, rows []int) ([]float64, error) {
	return numeric.GatherRows(m.outputs, rows), nil
}
