package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"montecarlo/internal/memory"
	"montecarlo/internal/prose"
	"montecarlo/internal/simd"
	"montecarlo/report"
	"montecarlo/sim"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
	"montecarlo/sim/workflow"
	"montecarlo/systems"
)

// runFlags holds the flags of a command that computes a study on this machine.
type runFlags struct {
	studyFlags
	workerCount int
	shard       string
	dryRun      bool
}

func (f *runFlags) register(flags *pflag.FlagSet) {
	f.studyFlags.register(flags)
	flags.IntVar(&f.workerCount, "workers", 0, "compute `W` fits at once, on at most W cores (default: all cores)")
	flags.StringVar(&f.shard, "shard", "", "compute only part `I/N` of the study, with I from 0")
	flags.BoolVar(&f.dryRun, "dry-run", false, "count the fits, estimate their time and memory, and write nothing")
	f.registerData(flags)
}

// newJob returns the job that the flags describe.
func (f *runFlags) newJob(cmd *cobra.Command, study *experiment.Study, dir string) (job workflow.StudyJob, err error) {
	job = workflow.StudyJob{Study: study, Directory: dir, Retry: f.retry, RequestedWorkers: f.workerCount}
	if cmd.Flags().Changed("workers") && f.workerCount < 1 {
		return job, newUsageErrorf("--workers: %d is out of range; it must be at least 1", f.workerCount)
	}
	if cmd.Flags().Changed("shard") {
		if job.Shard, err = sim.ParseShard(f.shard); err != nil {
			return job, newUsageErrorf("--shard: %w", err)
		}
	}
	return job, nil
}

// prepareJob runs every check that needs no fit, and checks that the report's files can be written.
func prepareJob(job workflow.StudyJob) (*workflow.PreparedStudy, error) {
	prepared, err := job.Prepare()
	if err != nil {
		return nil, err
	}
	return prepared, markUsageError(report.CheckOutputs(job.Directory, job.Plan))
}

// runJob computes the missing fits of a job. If the study is then complete, it
// writes the report and prints the footer. If any fit failed, it returns an error
// even though isReported is true.
func (f *runFlags) runJob(cmd *cobra.Command, job workflow.StudyJob, footer string) (isReported bool, err error) {
	prepared, err := prepareJob(job)
	if err != nil {
		return false, err
	}
	workerCount, err := prepared.ChooseWorkerCount()
	if err != nil {
		return false, err
	}
	stderr := cmd.ErrOrStderr()
	printPreparationWarnings(stderr, prepared)
	if f.shard == "" {
		warnOtherWriters(stderr, prepared.Batch.Index.Running)
	}
	if f.dryRun {
		return false, printDryRun(cmd, prepared, workerCount)
	}
	if err := writePlan(stderr, prepared); err != nil {
		return false, err
	}
	progress := startProgress(stderr, job.Plan.Name, prepared.Batch.Stored, workerCount)
	outcome, err := prepared.Run(cmd.Context(), newProvenance(workerCount), progress.update)
	progress.stop()
	switch {
	case errors.Is(err, sim.ErrTooManyAbandonedFits):
		return true, errors.Join(err, writeReport(cmd, job.Directory, footer))
	case errors.As(err, new(*systems.DivergenceError)):
		return false, markUsageError(err)
	case err != nil:
		return false, newStoppedError(cmd, err, outcome.StatusCounts)
	case outcome.DuplicateCount > 0:
		fmt.Fprintf(stderr, "Another process in this directory also computed %s. Each counts once.\n", prose.FormatCount(outcome.DuplicateCount, "fit"))
	case f.shard == "" && len(prepared.Batch.Index.Running) == 0:
		warnOtherWriters(stderr, outcome.OtherWriters)
	}
	if outcome.MissingCount > 0 {
		fmt.Fprintf(stderr, "Shard %s is finished, and the study still lacks %s.\n", f.shard, prose.FormatCount(outcome.MissingCount, "fit"))
	} else {
		isReported, err = true, writeReport(cmd, job.Directory, footer)
	}
	return isReported, cmp.Or(err, newFailedFitsError(outcome.StatusCounts, job.Directory))
}

func newProvenance(workerCount int) store.Provenance {
	host, _ := os.Hostname() // informational only
	return store.Provenance{
		Program: getVersion(), Platform: runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH, CPU: simd.Active().Name,
		Host: host, Process: os.Getpid(), Workers: workerCount, Started: time.Now().UTC().Truncate(time.Second),
		Name: getProgramName(), Command: os.Args[1:],
	}
}

// newStoppedError says why a batch ended early, and how to resume.
func newStoppedError(cmd *cobra.Command, cause error, counts sim.StatusCounts) error {
	if cmd.Context().Err() != nil {
		cause = errInterrupted
	}
	return fmt.Errorf("%w; %d of %s are stored, and the same command resumes from there",
		cause, counts.Done+counts.Failed, prose.FormatCount(counts.Total(), "fit"))
}

// newFailedFitsError returns nil if no fit failed.
func newFailedFitsError(counts sim.StatusCounts, dir string) error {
	if counts.Failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed; `%s` gives the causes, and --retry tries again",
		counts.Failed, prose.FormatCount(counts.Total(), "fit"), formatCommandLine("status", dir))
}

func printDryRun(cmd *cobra.Command, prepared *workflow.PreparedStudy, workerCount int) error {
	out, plan, batch := cmd.OutOrStdout(), prepared.Plan, prepared.Batch
	fmt.Fprintf(out, "Study       %s, in %s\n", plan.Name, prepared.Directory)
	fmt.Fprintf(out, "Fits        %d, of %s on %s\n", plan.CountFits(), prose.FormatCount(len(plan.Estimators), "estimator"), prose.FormatCount(len(plan.Cases), "case"))
	fmt.Fprintf(out, "Stored      %d done, %d failed\n", batch.Stored.Done, batch.Stored.Failed)
	fmt.Fprintf(out, "To compute  %d\n", batch.Stored.Missing)
	if batch.Stored.Missing == 0 {
		return nil
	}
	if batch.PeakBytes > 0 {
		fmt.Fprintf(out, "Memory      %s for each worker; %s is available\n", humanize.Bytes(uint64(batch.PeakBytes)), humanize.Bytes(uint64(memory.AvailableBytes())))
	}
	estimate, err := batch.EstimateDuration(cmd.Context(), min(workerCount, runtime.GOMAXPROCS(0)))
	if err == nil {
		fmt.Fprintf(out, "Time        about %s on %s\n", formatDuration(estimate), prose.FormatCount(workerCount, "worker"))
	}
	return err
}
