package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"montecarlo/internal/prose"
	"montecarlo/sim"
	"montecarlo/sim/slurm"
)

func newStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "status DIR",
		Short:             "Count a study's done, failed and missing fits, and the time left",
		Example:           "  montecarlo status results/figure1",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := findStudy(cmd, args[0])
			if err != nil {
				return err
			}
			status, err := sim.ReadStatus(dir)
			if err != nil {
				return markUsageError(err)
			}
			for _, description := range status.Index.CorruptRecords {
				warnCorruptRecords(cmd.ErrOrStderr(), []string{description})
			}
			out, counts := cmd.OutOrStdout(), status.StatusCounts
			fmt.Fprintf(out, "%s: %d done, %d failed, %d missing, of %s\n\n", status.Plan.Name, counts.Done, counts.Failed, counts.Missing, prose.FormatCount(counts.Total(), "fit"))
			if err := printSeries(out, status.Series); err != nil {
				return err
			}
			printFailures(out, status)
			printRemainingWork(cmd.Context(), out, status, dir)
			return nil
		},
	}
}

func printSeries(out io.Writer, all []sim.Series) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "System\tEstimator\tDone\tFailed\tMissing\tSeconds per fit")
	for _, s := range all {
		seconds := "-"
		if s.StatusCounts.Missing < s.StatusCounts.Total() {
			seconds = fmt.Sprintf("%.3f", s.Seconds)
		}
		fmt.Fprintf(table, "%s\t%s\t%4d\t%6d\t%7d\t%15s\n", s.Case, s.Estimator, s.StatusCounts.Done, s.StatusCounts.Failed, s.StatusCounts.Missing, seconds)
	}
	return table.Flush()
}

func printFailures(out io.Writer, status *sim.Status) {
	const maxCauseCount = 3
	if status.StatusCounts.Failed > 0 {
		fmt.Fprintln(out, "\nFailures")
	}
	for _, s := range status.Series {
		for i, failure := range s.Failures {
			if i == maxCauseCount {
				fmt.Fprintf(out, "  %s: %s, which the report command writes to %s\n", s, prose.FormatCount(len(s.Failures)-i, "more cause"), sim.CSVFile)
				break
			}
			var runs []string
			for _, run := range failure.Runs {
				runs = append(runs, strconv.Itoa(run))
			}
			fmt.Fprintf(out, "  %s, %s %s: %s\n", s, english.PluralWord(len(runs), "run", ""), prose.FormatShortList(runs), strings.ReplaceAll(failure.Cause, "\n", "\n    "))
		}
	}
}

// printRemainingWork prints the time left, the running processes, and how to resume.
func printRemainingWork(ctx context.Context, out io.Writer, status *sim.Status, dir string) {
	fmt.Fprintln(out)
	if others := status.Index.UnselectedCount; others > 0 {
		fmt.Fprintf(out, "The directory also keeps %s of earlier experiments.\n", prose.FormatCount(others, "fit"))
	}
	if status.StatusCounts.Failed > 0 {
		fmt.Fprintf(out, "To try the failed fits again: %s\n", formatCommandLine("run", dir, "--retry"))
	}
	if status.StatusCounts.Missing == 0 {
		fmt.Fprintln(out, "The study is finished.")
		return
	}
	if timeLeft, workerCount, isKnown := status.EstimateTimeLeft(); isKnown {
		fmt.Fprintf(out, "Time left: about %s on %s.\n", formatDuration(timeLeft), prose.FormatCount(workerCount, "worker"))
	} else {
		fmt.Fprintln(out, "Time left: not known until each estimator has a stored fit.")
	}
	if running := status.Index.Running; len(running) > 0 {
		fmt.Fprintf(out, "Running: %s.\n", describeWriters(running))
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // a busy Slurm must not delay the output
	defer cancel()
	switch job, isQueued, err := slurm.QueryLastJob(ctx, dir); {
	case err != nil:
		fmt.Fprintf(out, "The state of job %s is unknown: %v\n", job.ID, err)
	case isQueued:
		fmt.Fprintf(out, "Job %s is in Slurm's queue.\n", job.ID)
	case job.ID != "":
		fmt.Fprintf(out, "Nothing is running. To resume, run the submit command of job %s again.\n", job.ID)
	default:
		fmt.Fprintf(out, "Nothing is running. To resume: %s\n", formatCommandLine("run", dir))
	}
}
