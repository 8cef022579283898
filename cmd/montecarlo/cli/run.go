package cli

import (
	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/sim/experiment"
)

func newRunCommand(registry *catalogue.Catalogue) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [EXPERIMENT]",
		Short: "Run a study, or resume it, and report on it",
		Long: `Run a study, and write its figures and tables.

EXPERIMENT is a built-in name, a .toml file, the directory of an earlier study, or
- for standard input. The default is figure1. Flags override its settings.

Each fit is stored as it finishes, so running the same command again computes
only what is missing.`,
		Example: `  montecarlo run --runs 3 --samples 200
  montecarlo run examples/sweep.toml --dry-run
  montecarlo run --data plant.csv --test-rows 700: --estimator nss --estimator auto`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			study, dir, err := f.resolveStudy(cmd, getExperimentName(args), registry)
			if err != nil {
				return err
			}
			job, err := f.newJob(cmd, study, dir)
			if err == nil {
				_, err = f.runJob(cmd, job, "")
			}
			return err
		},
	}
	f.register(cmd.Flags())
	registerStudyCompletions(cmd, registry)
	return cmd
}

// getExperimentName returns the first argument, or the default experiment if there is none.
func getExperimentName(args []string) string {
	if len(args) == 0 {
		return experiment.Default
	}
	return args[0]
}
