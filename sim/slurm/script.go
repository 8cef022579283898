// Package slurm submits a study as a Slurm job array, with one shard per task and
// a dependent job that writes the report, and queries the array's state.
package slurm

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
)

// logDirectory, within a study's directory, holds the jobs' output.
const logDirectory = "slurm"

// Study holds the parameters of a study's job array and report job.
type Study struct {
	Name string
	// Program and Dir are absolute paths that every node can reach.
	Program, Dir string
	// Experiment is the file that the tasks run, with paths relative to Dir. It is
	// embedded in the script.
	Experiment []byte
	// ShardCount is the number of parts of the study, and Tasks are the increasing
	// indices of those to run.
	ShardCount int
	Tasks      []int
	// Retry computes stored failures again.
	Retry bool
	Resources
}

// Check rejects paths and options that a batch script cannot hold.
func (s Study) Check() error {
	if strings.Contains(filepath.ToSlash(s.Dir), `\`) {
		return fmt.Errorf("%s has a backslash, which Slurm drops from the path of a log", s.Dir)
	}
	for _, option := range s.buildArrayJob().options {
		if strings.ContainsFunc(option, unicode.IsControl) {
			return fmt.Errorf("a batch script cannot hold the control character in %q", option)
		}
	}
	return s.checkExtraArguments()
}

// FormatScript returns the job array's batch script.
func (s Study) FormatScript() string { return s.buildArrayJob().formatScript() }

// GetLogDirectory returns the directory of the logs, which must exist before a job starts.
func (s Study) GetLogDirectory() string { return filepath.Join(s.Dir, logDirectory) }

// batchJob is what one call of sbatch submits.
type batchJob struct {
	options  []string
	commands string
}

// buildArrayJob writes ShardCount into the script, since SLURM_ARRAY_TASK_COUNT is
// smaller in a partial resubmission. The script uses exec so that the program gets the signals.
func (s Study) buildArrayJob() batchJob {
	array := "--array=" + formatRanges(s.Tasks)
	if s.MaxConcurrentTasks > 0 {
		array += fmt.Sprint("%", s.MaxConcurrentTasks)
	}
	retry := ""
	if s.Retry {
		retry = " --retry"
	}
	return batchJob{
		s.listOptions(s.Name, "%A_%a.log", array, fmt.Sprint("--cpus-per-task=", max(s.CPUs, 1))),
		fmt.Sprintf(`export GOMAXPROCS="${SLURM_CPUS_PER_TASK:-1}"
cd %[2]s || exit
exec %[1]s run - --out %s --shard "$SLURM_ARRAY_TASK_ID/%d"%s <<'END OF EXPERIMENT'
%s
END OF EXPERIMENT
`, shellescape.Quote(s.Program), shellescape.Quote(s.Dir), s.ShardCount, retry, strings.TrimSpace(string(s.Experiment))),
	}
}

// buildReportJob depends on the array with afterany. With afterok, one failed
// task would leave it pending indefinitely.
func (s Study) buildReportJob(array Job) batchJob {
	if array.Cluster != "" { // a job ID is valid on one cluster only
		s.ExtraArguments = append(removeOption(s.ExtraArguments, clustersOption()), "--clusters="+array.Cluster)
	}
	return batchJob{
		append(s.listOptions(s.Name+"-report", "%j_report.log"), "--dependency=afterany:"+array.ID),
		"exec " + shellescape.QuoteCommand([]string{s.Program, "report", s.Dir}) + "\n",
	}
}

// listOptions returns a job's arguments for sbatch. The log's path is a file name
// pattern, so each % in the directory is escaped as %%.
func (s Study) listOptions(name, log string, jobOptions ...string) []string {
	log = filepath.Join(strings.ReplaceAll(s.GetLogDirectory(), "%", "%%"), log)
	options := []string{"--job-name=" + name, "--chdir=" + s.Dir, "--output=" + log, "--open-mode=append"}
	for _, option := range []string{"--partition=" + s.Partition, "--time=" + s.Time, "--mem=" + s.Memory} {
		if !strings.HasSuffix(option, "=") {
			options = append(options, option)
		}
	}
	return slices.Concat(options, jobOptions, removeOption(s.ExtraArguments, quietOption()))
}

func (j batchJob) formatScript() string {
	var text strings.Builder
	text.WriteString("#!/bin/sh")
	for _, argument := range j.options {
		if strings.HasPrefix(argument, "-") {
			text.WriteString("\n#SBATCH")
		}
		text.WriteString(" " + quoteDirective(argument))
	}
	return text.String() + "\n\n" + j.commands
}

// quoteDirective quotes one argument for an #SBATCH line, which sbatch reads with
// quotes, backslashes and comments, but with no expansion.
func quoteDirective(argument string) string {
	if !regexp.MustCompile(`^$|[\s"'\\#]`).MatchString(argument) {
		return argument
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(argument) + `"`
}

// formatRanges writes increasing indices as in "0-3,7".
func formatRanges(indices []int) string {
	var parts []string
	for len(indices) > 0 {
		last := 0
		for last+1 < len(indices) && indices[last+1] == indices[last]+1 {
			last++
		}
		part := fmt.Sprint(indices[0])
		if last > 0 {
			part += fmt.Sprint("-", indices[last])
		}
		parts, indices = append(parts, part), indices[last+1:]
	}
	return strings.Join(parts, ",")
}
