package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/sim/experiment"
	"montecarlo/sim/workflow"
)

type compareFlags struct {
	runFlags
	baseline, experiment string
	confirm              bool
}

func newCompareCommand(registry *catalogue.Catalogue) *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare SPEC ...",
		Short: "Run estimators against a baseline, and give a paired verdict",
		Long: `Run each SPEC and the baseline on the same data, and say for each system which
is better, by how much, and with what confidence.

The data are those of Figure 1 unless the flags say otherwise. Fits that an
earlier comparison or the experiment's own study stored are not computed again.`,
		Example: `  montecarlo compare 'linear(tc) + nss(di)'
  montecarlo compare 'Mine=nss(dc)' --baseline auto --system wiener --runs 20
  montecarlo compare 'linear(tc) + nss(di)' --confirm`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, specs []string) error {
			return f.runComparison(cmd, specs, registry)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.baseline, "baseline", "", "the `SPEC` to compare with (default the experiment's baseline, or nss)")
	flags.BoolVar(&f.confirm, "confirm", false, "repeat the comparison on a fresh seed, and say whether each verdict holds")
	flags.StringVar(&f.experiment, "experiment", experiment.Default, "take the systems and settings from this `EXPERIMENT`, given as for the run command")
	f.register(flags)
	registerStudyCompletions(cmd, registry)
	cmd.ValidArgsFunction = newEstimatorCompletion(registry)
	_ = flags.MarkHidden("estimator") // --estimator duplicates SPEC; this fails only for an unknown flag
	return cmd
}

const confirmationHint = "A verdict on the seed that a kernel was developed on has selection bias. Before you\npublish, add --confirm to repeat the comparison on a fresh seed.\n"

func (f *compareFlags) runComparison(cmd *cobra.Command, specs []string, registry *catalogue.Catalogue) error {
	cmd.Flags().Lookup("estimator").Changed = false // DesignComparison applies --estimator, so openExperiment must not
	e, err := f.openExperiment(cmd, f.experiment)
	if err != nil {
		return err
	}
	// Fits are copied from the experiment's study directory. Running there would overwrite its report.
	sourceDirectory := resolveStudyDirectory(f.experiment, e)
	if err := workflow.DesignComparison(e, f.baseline, slices.Concat(specs, f.estimators)); err != nil {
		return err
	}
	study, err := e.Resolve(registry)
	if err != nil {
		return markUsageError(err)
	}
	comparison, err := f.newJob(cmd, study, cmp.Or(f.outputDirectory, getDefaultDirectory(e)))
	if err != nil {
		return err
	}
	comparison.Reuse = []string{sourceDirectory}
	if !f.confirm {
		hint := ""
		if workflow.CanConfirm(study.Plan) {
			hint = confirmationHint
		}
		_, err = f.runJob(cmd, comparison, hint)
		return err
	}

	confirmation, err := workflow.DesignConfirmation(comparison, e, registry)
	if err == nil {
		_, err = prepareJob(confirmation) // reports an output file collision before any fit is computed
	}
	if err != nil {
		return err
	}
	isReported, comparisonErr := f.runJob(cmd, comparison, "")
	if comparisonErr != nil && !isReported {
		return comparisonErr
	}
	fmt.Fprintln(cmd.OutOrStdout())
	_, err = f.runJob(cmd, confirmation, "")
	return cmp.Or(err, comparisonErr)
}
