package cli

import (
	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/sim/workflow"
)

func newPredictCommand(registry *catalogue.Catalogue) *cobra.Command {
	var request workflow.PredictRequest
	var outputs modelOutputs
	cmd := &cobra.Command{
		Use:   "predict MODEL FILE...",
		Short: "Predict the outputs of data files with a saved model",
		Long: `Predict the output at every row of data files, with a model that fit saved.

The predictions and their standard deviations are printed as CSV, unless
--predictions names a file for them or --json asks for the scores. The columns
default to those that fit was given. A file needs no output; if it has one, the
predictions are scored against it. The rows before --rows supply the past inputs
and outputs.`,
		Example: `  montecarlo predict plant.model new.csv > predicted.csv
  montecarlo predict plant.model new.csv --skip 50 --json --plot predicted.svg`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.ModelPath, request.Files = args[0], args[1:]
			if err := outputs.checkPaths(args); err != nil {
				return markUsageError(err)
			}
			evaluation, err := workflow.Predict(cmd.Context(), registry, request)
			if err != nil {
				return err
			}
			summary := cmd.OutOrStdout()
			if outputs.predictionsPath == "" && !outputs.asJSON {
				outputs.predictionsStream, summary = summary, cmd.ErrOrStderr()
			}
			return outputs.write(cmd, summary, evaluation)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	registerSource(flags, &request.Source, &request.IgnoreTime)
	flags.Lookup("input").Usage = "an input's `COLUMN`; repeatable (default: the inputs given to fit)"
	flags.Lookup("output").Usage = "an output's `COLUMN`; repeatable (default: the outputs given to fit)"
	registerScoring(flags, &request.Scoring)
	registerHorizon(flags, &request.Horizon)
	outputs.register(flags)
	return cmd
}
