package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/internal/prose"
	"montecarlo/sim"
	"montecarlo/sim/experiment"
	"montecarlo/sim/workflow"
)

func newExportCommand(registry *catalogue.Catalogue) *cobra.Command {
	var request workflow.ExportRequest
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Write one run's data as CSV, which fit reads back",
		Long: `Write the data of one run as train.csv and test.csv, and print for each estimator
the fit command that replays its fit.

DIR is a study's directory, or else an experiment, as for run. In a sweep a system
is named with its levels, as status shows it.`,
		Example: `  montecarlo export results/figure1 --system S2 --run 17
  montecarlo export examples/sweep.toml --system 'S1 samples=250 snr=10' --run 0 --out data`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: func(cmd *cobra.Command, args []string) error {
			return markUsageError(exportRun(cmd, registry, args[0], request))
		},
	}
	cmd.Flags().StringVar(&request.CaseLabel, "system", "", "the system's `LABEL`, unless there is only one")
	cmd.Flags().IntVar(&request.Run, "run", 0, "the run `N`, counted from 0")
	cmd.Flags().StringVar(&request.OutputDirectory, "out", "", "the `DIRECTORY` for the two files (default DIR/data/SYSTEM-runN)")
	return cmd
}

func exportRun(cmd *cobra.Command, registry *catalogue.Catalogue, name string, request workflow.ExportRequest) error {
	e, err := experiment.Open(name)
	if err != nil {
		return err
	}
	study, err := e.Resolve(registry)
	if err != nil {
		return err
	}
	dir := resolveStudyDirectory(name, e)
	batch, err := sim.Prepare(study, dir, sim.Options{})
	if err != nil {
		return err
	}
	if len(batch.ChangedSeries) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "The data or the definition changed for %s, so a replay may differ from the fit that is stored in %s.\n",
			prose.FormatShortList(batch.ChangedSeries), dir)
	}
	exported, err := workflow.ExportRun(cmd.Context(), study, dir, request)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s\nWrote %s\n", exported.TrainPath, exported.TestPath)
	for i, entry := range exported.Case.Entries {
		fmt.Fprintln(cmd.OutOrStdout(), formatReplayCommand(exported, entry, study.EstimatorDirectories[i]))
	}
	return nil
}
