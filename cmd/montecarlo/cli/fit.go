package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/sim/workflow"
)

type fitFlags struct {
	request workflow.FitRequest
	outputs modelOutputs
	// estimators is a list so that a repeated --estimator gets a specific error message.
	estimators []string
}

func newFitCommand(registry *catalogue.Catalogue) *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:   "fit FILE...",
		Short: "Fit one estimator to data files, and test it",
		Long: `Fit one estimator to data files, and score it on test files, on other columns
or on other rows. Each file is a separate experiment on the same plant.

A file is CSV or other delimited text, MAT, .npy, .npz or .xlsx, with one row per
time step. A row whose output is empty, NaN or NA is neither fitted nor scored,
but its inputs are used. Columns are selected by name, or by number from 1. Rows
count from 0, so 0:700 is the first 700 and 700: is the rest.`,
		Example: `  montecarlo fit train.csv --test test.csv
  montecarlo fit plant.csv --input valve --output level --test-rows 700: --save plant.model
  montecarlo fit a.mat b.mat --estimator 'linear(tc)' --impulse-plot impulse.svg`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.request.Identification.Files = args
			return f.run(cmd, registry)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.estimators, "estimator", nil, "the estimator's name, or a kernel expression (`SPEC`) (default auto)")
	flags.BoolVar(&f.request.Raw, "raw", false, "do not standardize the data or estimate an intercept")
	registerSelection(flags, &f.request.Selection)
	registerHorizon(flags, &f.request.Horizon)
	flags.StringVar(&f.outputs.modelPath, "save", "", "save the model in a `FILE`, for predict")
	f.outputs.register(flags)
	_ = cmd.RegisterFlagCompletionFunc("estimator", newEstimatorCompletion(registry)) // the flag exists
	return cmd
}

func (f *fitFlags) run(cmd *cobra.Command, registry *catalogue.Catalogue) error {
	request := f.request
	if len(f.estimators) > 1 {
		return newUsageErrorf("fit takes one --estimator; to compare several, give the same data flags to montecarlo run --data %s", request.Identification.Files[0])
	}
	if len(f.estimators) == 1 {
		if request.Estimator = f.estimators[0]; request.Estimator == "" {
			return newUsageErrorf("--estimator is empty")
		}
	}
	if err := f.outputs.checkPaths(slices.Concat(request.Identification.Files, request.Test.Files)); err != nil {
		return markUsageError(err)
	}
	progress := startFitProgress(cmd.ErrOrStderr())
	request.OnStage = progress.setStage
	evaluation, err := workflow.Fit(cmd.Context(), registry, request)
	progress.stop()
	if err != nil {
		return err
	}
	// The model is saved and printed even if scoring it on a test record failed.
	return errors.Join(f.outputs.saveModel(cmd, evaluation), f.outputs.write(cmd, cmd.OutOrStdout(), evaluation))
}
