package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/internal/prose"
	"montecarlo/sim/experiment"
	"montecarlo/sim/slurm"
	"montecarlo/sim/workflow"
)

type submitFlags struct {
	studyFlags
	slurm.Resources
	taskCount int
	printOnly bool
}

func newSubmitCommand(registry *catalogue.Catalogue) *cobra.Command {
	var f submitFlags
	cmd := &cobra.Command{
		Use:   "submit EXPERIMENT [-- SBATCH OPTIONS]",
		Short: "Run a study as a Slurm job array",
		Long: `Run a study as a Slurm job array, followed by a job that writes its report.

This executable and the study's directory must be accessible from every node.
Submitting again starts only the tasks that have missing fits.`,
		Example: `  montecarlo submit examples/sweep.toml --print
  montecarlo submit examples/sweep.toml --tasks 50 --partition short --time 2:00:00 --mem 2G -- --account=control`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.ExtraArguments = args[1:]
			study, dir, err := f.resolveStudy(cmd, args[0], registry)
			if err != nil {
				return err
			}
			return f.submitStudy(cmd, study, dir)
		},
	}
	flags := cmd.Flags()
	f.register(flags)
	flags.IntVar(&f.taskCount, "tasks", 20, "divide the study among `N` tasks")
	flags.IntVar(&f.CPUs, "cpus", 1, "`N` cores for each task")
	flags.IntVar(&f.MaxConcurrentTasks, "at-once", 0, "run at most `N` tasks at the same time")
	flags.StringVar(&f.Partition, "partition", "", "the partition's `NAME`")
	flags.StringVar(&f.Time, "time", "", "each task's `TIME` limit, such as 2h, or as for sbatch")
	flags.StringVar(&f.Memory, "mem", "", "each task's memory `SIZE`, as for sbatch")
	flags.BoolVar(&f.printOnly, "print", false, "print the array's script, and neither submit nor write anything")
	registerStudyCompletions(cmd, registry)
	return cmd
}

func (f *submitFlags) submitStudy(cmd *cobra.Command, study *experiment.Study, dir string) error {
	prepared, err := prepareJob(workflow.StudyJob{Study: study, Directory: dir, Retry: f.retry})
	if err != nil {
		return err
	}
	stderr, stored := cmd.ErrOrStderr(), prepared.Batch.Stored
	jobs, err := f.buildSlurmStudy(stderr, prepared)
	if err != nil {
		return markUsageError(err)
	}
	printPreparationWarnings(stderr, prepared)
	switch {
	case len(jobs.Tasks) == 0:
		fmt.Fprintf(stderr, "%s already stored, so there is nothing to submit; the run command writes the report.\n", prose.FormatCount(stored.Total(), "fit"))
		return newFailedFitsError(stored, dir)
	case f.printOnly && jobs.HasTemporaryProgram():
		return newUsageErrorf("the script would name %s, which go run deletes; use go build, or submit without --print", jobs.Program)
	case f.printOnly:
		fmt.Fprint(cmd.OutOrStdout(), jobs.FormatScript())
		fmt.Fprintf(stderr, "Before you pass this script to sbatch: mkdir -p %s\n", shellescape.Quote(jobs.GetLogDirectory()))
		return nil
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return newUsageErrorf("there is no sbatch on this machine; submit from a login node, or see the script with --print")
	}
	if last, isQueued, err := slurm.QueryLastJob(cmd.Context(), dir); err != nil {
		return fmt.Errorf("no job was submitted, since job %s may still be working on %s: %w", last.ID, dir, err)
	} else if isQueued {
		return newUsageErrorf("job %s is still pending or running for %s; wait for it, or cancel it with scancel %s", last.ID, dir, last.ID)
	}
	if err := writePlan(stderr, prepared); err != nil {
		return err
	}
	array, report, err := jobs.Submit(cmd.Context())
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Submitted job %s, with %s for %s, and the report job %s.\n",
		array.ID, prose.FormatCount(len(jobs.Tasks), "task"), prose.FormatCount(stored.Missing, "missing fit"), report.ID)
	fmt.Fprintf(stderr, "The logs go to %s. To follow the study: %s\n", jobs.GetLogDirectory(), formatCommandLine("status", dir))
	return nil
}

// buildSlurmStudy validates the flags, and returns what is to be submitted.
func (f *submitFlags) buildSlurmStudy(stderr io.Writer, prepared *workflow.PreparedStudy) (jobs slurm.Study, err error) {
	if f.taskCount < 1 || f.CPUs < 1 || f.MaxConcurrentTasks < 0 {
		return jobs, errors.New("--tasks, --cpus and --at-once must each be at least 1")
	}
	if f.Time, err = slurm.ConvertTimeLimit(f.Time); err != nil {
		return jobs, fmt.Errorf("--time: %w", err)
	}
	if taskBytes := slurm.ParseMemory(f.Memory); taskBytes > 0 {
		workerCount, err := prepared.Batch.ChooseWorkerCount(0, f.CPUs, taskBytes)
		if err != nil {
			return jobs, fmt.Errorf("--mem %s: %w", f.Memory, err)
		}
		if workerCount < min(f.CPUs, prepared.Batch.Stored.Missing) {
			fmt.Fprintf(stderr, "--mem %s allows %s in each task, on its %d cores.\n", f.Memory, prose.FormatCount(workerCount, "worker"), f.CPUs)
		}
	}
	jobs = slurm.Study{
		Name: prepared.Plan.Name, ShardCount: f.taskCount, Tasks: prepared.Batch.ListUnfinishedShards(f.taskCount), Retry: f.retry, Resources: f.Resources,
	}
	if jobs.Experiment, err = prepared.EncodeRelativeTo(prepared.Directory); err != nil {
		return jobs, err
	}
	if jobs.Program, err = os.Executable(); err != nil {
		return jobs, err
	}
	if jobs.Dir, err = filepath.Abs(prepared.Directory); err != nil {
		return jobs, err
	}
	return jobs, jobs.Check()
}
