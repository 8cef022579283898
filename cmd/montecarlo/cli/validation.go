package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"montecarlo/report/figure"
	"montecarlo/sim/workflow"
)

// validationOutputs holds the flags for residual correlations and frequency responses.
type validationOutputs struct {
	residualsPath, residualPlotPath string
	bodePath, bodePlotPath          string
}

func (o *validationOutputs) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.residualsPath, "residuals", "", "write the residuals' autocorrelation and cross-correlations with the inputs to a CSV `FILE`")
	flags.StringVar(&o.residualPlotPath, "residual-plot", "", "draw those correlations and their 95% bounds in a figure `FILE`")
	flags.StringVar(&o.bodePath, "bode", "", "write the frequency response of a linear model or linear part to a CSV `FILE`")
	flags.StringVar(&o.bodePlotPath, "bode-plot", "", "draw that response and its 95% band in a figure `FILE`")
}

// write adds the requested analyses to the evaluation's results, and writes their files.
func (o *validationOutputs) write(cmd *cobra.Command, e *workflow.Evaluation, width figure.Width) error {
	return errors.Join(o.writeResiduals(cmd, e, width), o.writeFrequencyResponses(cmd, e, width))
}

func (o *validationOutputs) writeResiduals(cmd *cobra.Command, e *workflow.Evaluation, width figure.Width) error {
	if o.residualsPath == "" && o.residualPlotPath == "" {
		return nil
	}
	if err := e.AddResiduals(cmd.Context()); err != nil {
		return err
	}
	rows := longTable{names: []string{"record", "output", "input", "lag", "correlation", "bound"}}
	var panels []figure.Correlation
	for output, result := range e.Results {
		for record, residuals := range result.Residuals {
			subject := "Residuals of " + e.GetOutputName(output)
			if len(result.Residuals) > 1 {
				subject += " on " + residuals.Record
			}
			for input, c := range append([]workflow.Correlation{residuals.Autocorrelation}, residuals.CrossCorrelations...) {
				panel := figure.Correlation{Title: subject + ": autocorrelation", Values: c.Values, Bound: float64(c.Bound)}
				if input > 0 {
					panel.Title = fmt.Sprintf("%s: cross-correlation with %s", subject, e.ListInputNames()[input-1])
				}
				for _, lag := range c.Lags {
					panel.Lags = append(panel.Lags, float64(lag))
				}
				count := len(c.Lags)
				rows.addRows(count, newIndexColumn(record, len(result.Residuals), count), newIndexColumn(output, len(e.Results), count),
					slices.Repeat([]float64{float64(input)}, count), panel.Lags, c.Values, slices.Repeat([]float64{panel.Bound}, count))
				panels = append(panels, panel)
			}
		}
	}
	return errors.Join(saveTable(cmd, o.residualsPath, rows.names, rows.columns),
		saveFigure(cmd, o.residualPlotPath, figure.DrawCorrelations(panels), width))
}

func (o *validationOutputs) writeFrequencyResponses(cmd *cobra.Command, e *workflow.Evaluation, width figure.Width) error {
	if o.bodePath == "" && o.bodePlotPath == "" {
		return nil
	}
	if err := e.AddFrequencyResponses(cmd.Context()); err != nil {
		return err
	}
	rows := longTable{names: []string{"output", "input", "frequency", "magnitude", "magnitude_sd", "phase", "phase_sd"}}
	var panels []figure.FrequencyResponse
	for output, result := range e.Results {
		for input, r := range result.FrequencyResponses {
			count := len(r.Frequencies)
			rows.addRows(count, newIndexColumn(output, len(e.Results), count), slices.Repeat([]float64{float64(input + 1)}, count),
				r.Frequencies, r.Magnitude, r.MagnitudeStdDev, r.Phase, r.PhaseStdDev)
			panels = append(panels, figure.FrequencyResponse{
				Title: e.DescribeChannel(workflow.Channel{Input: input, Output: output}), Frequencies: r.Frequencies,
				Magnitude: r.Magnitude, MagnitudeStdDev: r.MagnitudeStdDev, Phase: r.Phase, PhaseStdDev: r.PhaseStdDev,
			})
		}
	}
	return errors.Join(saveTable(cmd, o.bodePath, rows.names, rows.columns), saveFigure(cmd, o.bodePlotPath, figure.DrawBode(panels), width))
}
