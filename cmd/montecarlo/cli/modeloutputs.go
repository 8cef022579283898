package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"montecarlo/internal/prose"
	"montecarlo/internal/safefile"
	"montecarlo/internal/table"
	"montecarlo/report/figure"
	"montecarlo/sim/workflow"
)

// modelOutputs holds the flags that say what fit and predict write.
type modelOutputs struct {
	asJSON, omitStdDevs          bool
	modelPath                    string
	predictionsPath, plotPath    string
	impulsePath, impulsePlotPath string
	blocksPlotPath               string
	validation                   validationOutputs
	width                        figure.Width
	// predictionsStream, unless nil, receives the predictions in place of a file.
	predictionsStream io.Writer
}

func (o *modelOutputs) register(flags *pflag.FlagSet) {
	flags.BoolVar(&o.asJSON, "json", false, "print the result as one JSON object")
	flags.StringVar(&o.predictionsPath, "predictions", "", "write the predictions and their standard deviations to a CSV `FILE`")
	flags.StringVar(&o.plotPath, "plot", "", "draw measured and predicted outputs in a .svg, .pdf or .png `FILE`")
	flags.BoolVar(&o.omitStdDevs, "no-sd", false, "omit the predictions' standard deviations, which take longer than the predictions")
	flags.StringVar(&o.impulsePath, "impulse", "", "write a linear model's impulse response and its 95% credible band to a CSV `FILE`")
	flags.StringVar(&o.impulsePlotPath, "impulse-plot", "", "draw that response and band in a figure `FILE`")
	flags.StringVar(&o.blocksPlotPath, "blocks-plot", "", "draw a block-oriented model's filters and nonlinearity in a figure `FILE`")
	o.validation.register(flags)
	registerWidth(flags, &o.width)
}

// checkPaths verifies that each output is writable, and is neither another output nor an input.
func (o *modelOutputs) checkPaths(inputPaths []string) error {
	figurePaths := []string{o.plotPath, o.impulsePlotPath, o.blocksPlotPath, o.validation.residualPlotPath, o.validation.bodePlotPath}
	for _, path := range figurePaths {
		if _, err := figure.FormatOf(path); path != "" && err != nil {
			return err
		}
	}
	usedPaths := slices.Clone(inputPaths)
	for _, path := range append(figurePaths, o.modelPath, o.predictionsPath, o.impulsePath, o.validation.residualsPath, o.validation.bodePath) {
		if path == "" {
			continue
		}
		if slices.ContainsFunc(usedPaths, func(other string) bool { return safefile.IsSame(path, other) }) {
			return fmt.Errorf("will not overwrite %s, which this command also reads or writes; choose another name", path)
		}
		if err := safefile.CheckWritable(path); err != nil {
			return err
		}
		usedPaths = append(usedPaths, path)
	}
	return nil
}

func (o *modelOutputs) saveModel(cmd *cobra.Command, e *workflow.Evaluation) error {
	if o.modelPath == "" {
		return nil
	}
	contents, err := e.EncodeModels()
	if err != nil {
		return err
	}
	return saveFile(cmd, o.modelPath, contents)
}

// write prints the result to summary, and writes every requested file that it can.
func (o *modelOutputs) write(cmd *cobra.Command, summary io.Writer, e *workflow.Evaluation) error {
	validationErr := o.validation.write(cmd, e, o.width) // It adds to e.Results, so it precedes the printing.
	var printErr error
	if o.asJSON {
		printErr = e.WriteJSON(summary)
	} else {
		printErr = printEvaluation(summary, e)
	}
	predictionErr := e.Err()
	if predictionErr == nil {
		predictionErr = o.writePredictions(cmd, e)
	}
	return errors.Join(predictionErr, printErr, validationErr, o.writeImpulseResponses(cmd, e), o.drawBlocks(cmd, e))
}

func (o *modelOutputs) writePredictions(cmd *cobra.Command, e *workflow.Evaluation) error {
	if o.predictionsPath == "" && o.plotPath == "" && o.predictionsStream == nil {
		return nil
	}
	forecasts, err := e.ComputeForecasts(cmd.Context(), !o.omitStdDevs)
	if err != nil {
		return err
	}
	recordings := e.ListPredictedRecordings()
	rows := longTable{names: []string{"record", "output", "row", "time", "measured", "predicted", "sd"}}
	var panels []figure.Prediction
	for _, f := range forecasts {
		count := len(f.Rows)
		rows.addRows(count, newIndexColumn(f.Record, len(recordings), count), newIndexColumn(f.Output, len(e.Results), count),
			f.Rows, f.Times, f.Measured, f.Predicted, f.StdDevs)
		panels = append(panels, newPredictionPanel(e, f))
	}
	if o.predictionsStream != nil {
		err = table.Write(o.predictionsStream, rows.names, rows.columns)
	} else {
		err = saveTable(cmd, o.predictionsPath, rows.names, rows.columns)
	}
	return errors.Join(err, saveFigure(cmd, o.plotPath, figure.DrawPredictions(panels), o.width))
}

func newPredictionPanel(e *workflow.Evaluation, f workflow.Forecast) figure.Prediction {
	result, recording := e.Results[f.Output], e.ListPredictedRecordings()[f.Record]
	panel := figure.Prediction{Title: result.Estimator, X: f.Rows, Predicted: f.Predicted, StdDev: f.StdDevs}
	panel.Output, panel.XLabel = recording.GetAxisLabels(f.Output)
	switch {
	case e.Horizon > 0:
		panel.Title += ", " + prose.FormatCount(e.Horizon, "step") + " ahead"
	case result.Summary.Feedback && e.Data.OneStep:
		panel.Title += ", one step ahead"
	case result.Summary.Feedback:
		panel.Title += ", free run"
	}
	if len(e.ListPredictedRecordings()) > 1 {
		panel.Title += ", on " + recording.Describe()
	}
	if recording.Names.Outputs[f.Output] != "" {
		panel.Measured = f.Measured
	}
	if f.Times != nil {
		panel.X = f.Times
	}
	return panel
}

func (o *modelOutputs) writeImpulseResponses(cmd *cobra.Command, e *workflow.Evaluation) error {
	if o.impulsePath == "" && o.impulsePlotPath == "" {
		return nil
	}
	responses, err := e.ComputeImpulseResponses(cmd.Context())
	if err != nil {
		return err
	}
	rows := longTable{names: []string{"output", "input", "lag", "mean", "sd", "lower", "upper"}}
	var panels []figure.ImpulseResponse
	for _, r := range responses {
		count := len(r.Lags)
		lower, upper := figure.ComputeBand(r.Mean, r.StdDev)
		rows.addRows(count, newIndexColumn(r.Output, len(e.Results), count), slices.Repeat([]float64{float64(r.Input + 1)}, count),
			r.Lags, r.Mean, r.StdDev, lower, upper)
		panels = append(panels, figure.ImpulseResponse{Title: e.DescribeChannel(r.Channel), LagLabel: r.LagLabel, Lags: r.Lags, Mean: r.Mean, StdDev: r.StdDev})
	}
	return errors.Join(saveTable(cmd, o.impulsePath, rows.names, rows.columns),
		saveFigure(cmd, o.impulsePlotPath, figure.DrawImpulseResponses(panels), o.width))
}

func (o *modelOutputs) drawBlocks(cmd *cobra.Command, e *workflow.Evaluation) error {
	if o.blocksPlotPath == "" {
		return nil
	}
	branches, err := e.ListBlocks()
	if err != nil {
		return err
	}
	var models []figure.BlockModel
	for output := range branches {
		models = append(models, figure.BlockModel{Branches: branches[output], InputNames: e.ListInputNames(), OutputName: e.GetOutputName(output)})
	}
	return saveFigure(cmd, o.blocksPlotPath, figure.DrawBlocks(models...), o.width)
}
