package workflow

import (
	"context"
	"fmt"
	"strings"

	"montecarlo/estimators"
	"montecarlo/estimators/block"
	"montecarlo/internal/table"
	"montecarlo/systems/measured"
)

// Channel is the path from one input to one output, both by index.
type Channel struct{ Input, Output int }

// DescribeChannel names the estimator and the two columns, for a figure's title.
func (e *Evaluation) DescribeChannel(c Channel) string {
	return fmt.Sprintf("%s, from %s to %s", e.models[c.Output].label, e.ListInputNames()[c.Input], e.GetOutputName(c.Output))
}

// ListInputNames returns the name of each input, for a figure.
func (e *Evaluation) ListInputNames() (names []string) {
	for input, name := range e.ListPredictedRecordings()[0].Names.Inputs {
		names = append(names, measured.FormatColumnName(name, fmt.Sprint("input ", input+1)))
	}
	return names
}

// GetOutputName returns the name of an output, for a figure.
func (e *Evaluation) GetOutputName(output int) string {
	return measured.FormatColumnName(e.GetOutputColumn(output), fmt.Sprint("output ", output+1))
}

// GetOutputColumn returns the name or number of an output's column. If the data lack
// that column, it returns the one stored with the model, which may be empty.
func (e *Evaluation) GetOutputColumn(output int) string {
	name := e.ListPredictedRecordings()[0].Names.Outputs[output]
	if name == "" && output < len(e.columns.Outputs) {
		return strings.TrimPrefix(e.columns.Outputs[output], table.IndexPrefix)
	}
	return name
}

// ListBlocks returns the branches of each output's model, which must be block-oriented.
func (e *Evaluation) ListBlocks() (branches [][]block.Branch, err error) {
	for _, m := range e.models {
		blockModel, ok := m.Model.(interface{ Blocks() []block.Branch })
		if !ok {
			return nil, newInputErrorf("%s did not give a block-oriented model, so there are no blocks to draw; try --estimator %s", m.label, block.Name)
		}
		branches = append(branches, blockModel.Blocks())
	}
	return branches, nil
}

// ImpulseResponse is that of one channel.
type ImpulseResponse struct {
	Channel
	estimators.ImpulseResponse
	// LagLabel gives the unit of the lags.
	LagLabel string
}

// ComputeImpulseResponses returns the response of every channel. Each model must be linear.
func (e *Evaluation) ComputeImpulseResponses(ctx context.Context) (responses []ImpulseResponse, err error) {
	for output, m := range e.models {
		linear, ok := m.Model.(estimators.Linear)
		if !ok || m.isCoupled {
			return nil, newInputErrorf("%s did not give a linear model of the inputs alone, so there is no impulse response; try linear(tc)", m.label)
		}
		byInput, err := linear.ImpulseResponses(ctx)
		if err != nil {
			return nil, err
		}
		label := "Lag"
		if timeName := e.ListPredictedRecordings()[0].Names.Time; timeName != "" && !m.entry.IsDiscrete(m.Summary.Structure) {
			label = "Lag in " + measured.FormatColumnName(timeName, "time")
		}
		for input, response := range byInput {
			responses = append(responses, ImpulseResponse{Channel{input, output}, response, label})
		}
	}
	return responses, nil
}
