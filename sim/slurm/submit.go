package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/manifest"
	"montecarlo/internal/safefile"
)

// Job is a submitted job. Its Cluster is empty unless there are several.
type Job struct{ ID, Cluster string }

// jobPattern matches "id" or "id;cluster" in the output of sbatch --parsable, to
// which some sites add a banner.
var jobPattern = lazyregexp.New(`(?m)^(\d+)(?:;(\S+))?\s*$`)

func parseJob(output []byte) (Job, bool) {
	match := jobPattern().FindSubmatch(output)
	if match == nil {
		return Job{}, false
	}
	return Job{string(match[1]), string(match[2])}, true
}

// getLastJobPath returns the file that names the latest job array of a study's directory.
func getLastJobPath(dir string) string { return filepath.Join(dir, logDirectory, "last-job") }

// Submit submits the job array, and then the report job to the same cluster.
func (s Study) Submit(ctx context.Context) (array, report Job, err error) {
	lastJobPath := getLastJobPath(s.Dir)
	if text, err := os.ReadFile(lastJobPath); err == nil && !jobPattern().Match(text) {
		return array, report, &manifest.CollisionError{Paths: []string{lastJobPath}}
	}
	if err := cmp.Or(os.MkdirAll(s.GetLogDirectory(), 0o777), safefile.CheckWritable(lastJobPath)); err != nil {
		return array, report, err
	}
	if s.Program, err = s.preserveProgram(); err != nil {
		return array, report, err
	}
	if array, err = s.buildArrayJob().submit(ctx); err != nil {
		return array, report, err
	}
	err = safefile.Replace(lastJobPath, []byte(strings.TrimSuffix(array.ID+";"+array.Cluster, ";")+"\n"))
	if err == nil {
		report, err = s.buildReportJob(array).submit(ctx)
	}
	if err != nil {
		err = fmt.Errorf("the tasks were submitted as job %s; for the report job: %w", array.ID, err)
	}
	return array, report, err
}

// submit repeats the script's options as arguments, which unlike #SBATCH lines
// override the SBATCH_ variables that a site may set.
func (j batchJob) submit(ctx context.Context) (Job, error) {
	sbatch := exec.CommandContext(ctx, "sbatch", append([]string{"--parsable"}, j.options...)...)
	var stderr bytes.Buffer
	sbatch.Stdin, sbatch.Stderr = strings.NewReader(j.formatScript()), &stderr
	stdout, err := sbatch.Output()
	if submitted, ok := parseJob(stdout); ok {
		return submitted, nil
	}
	message := cmp.Or(collapseWhitespace(stderr.String()+" "+string(stdout)), fmt.Sprint("sbatch: ", cmp.Or(err, errNoJobID)))
	// Slurm's clients give the cause of a failure only as text. After a timeout the controller may have accepted the job.
	if exit, ok := errors.AsType[*exec.ExitError](err); err == nil || ok && !exit.Exited() || strings.Contains(message, "timed out") {
		return Job{}, fmt.Errorf("a job may have been submitted, so check squeue before submitting again: %s", message)
	}
	return Job{}, fmt.Errorf("no job was submitted: %s", message)
}

var errNoJobID = errors.New("it printed no job ID")

func collapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

// QueryLastJob returns the job array that was last submitted for dir, or the zero
// Job, and whether any of its tasks is pending or running. An error means that
// its state is unknown.
func QueryLastJob(ctx context.Context, dir string) (job Job, isQueued bool, err error) {
	text, _ := os.ReadFile(getLastJobPath(dir)) // a study need not have one
	job, ok := parseJob(text)
	if !ok {
		return Job{}, false, nil
	}
	args := []string{"--noheader", "--all", "--format=%F", "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED", "--jobs=" + job.ID}
	if job.Cluster != "" {
		args = append(args, "--clusters="+job.Cluster)
	}
	squeue := exec.CommandContext(ctx, "squeue", args...)
	// SQUEUE_PARTITION, SQUEUE_USERS and the like would filter the job out.
	squeue.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SQUEUE_") })
	var stderr bytes.Buffer
	squeue.Stderr, squeue.WaitDelay = &stderr, squeueWaitDelay
	stdout, err := squeue.Output()
	if err != nil && !strings.Contains(stderr.String(), "Invalid job id") { // that is a finished job, which Slurm has purged
		return job, false, fmt.Errorf("squeue failed: %s", cmp.Or(collapseWhitespace(stderr.String()), err.Error()))
	}
	return job, slices.Contains(strings.Fields(string(stdout)), job.ID), nil
}

// squeueWaitDelay bounds the wait for the children of a site's wrapper script, after it is killed.
const squeueWaitDelay = time.Second
