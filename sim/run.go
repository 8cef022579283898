package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"time"

	"montecarlo/internal/activetime"
	"montecarlo/internal/parallel"
	"montecarlo/internal/subprocess"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

// maxAbandonedFits is how many fits of one estimator may still be running after
// their timeout. More would starve the other fits into timeouts too.
const maxAbandonedFits = 8

// ErrTooManyAbandonedFits means that Run computed all fits but those of an estimator that
// cannot be cancelled.
var ErrTooManyAbandonedFits = errors.New("ignores its context")

// Progress is the state of a running batch. It is valid only during the call that receives it.
type Progress struct {
	StatusCounts
	// EstimateTimeLeft reports false until every estimator has a timed fit.
	EstimateTimeLeft func() (time.Duration, bool)
}

// Run computes the missing fits on provenance.Workers workers, which share the
// parallel.CoreCount(ctx) cores. It stores each fit as it finishes, and then calls
// onProgress. It returns the shard's counts of the fits that are on disk.
//
// A fit that fails is stored as a failure. Run stops early only if ctx ends, a
// fit cannot be stored, a simulation diverges, or an external program is edited.
func (b *Batch) Run(ctx context.Context, provenance store.Provenance, onProgress func(Progress)) (StatusCounts, error) {
	if b.Stored.Missing == 0 {
		return b.Stored, nil
	}
	writer, err := store.NewWriter(b.dir, b.study.Plan, provenance)
	if err != nil {
		return b.Stored, err
	}
	ctx, cancel := context.WithCancelCause(parallel.WithCoreCount(ctx, parallel.CoreCount(ctx)/provenance.Workers))
	defer cancel(nil)
	defer b.study.StopWorkers()
	p := &workerPool{
		Batch: b, workerCount: provenance.Workers, writer: writer, onProgress: onProgress,
		counts: b.Stored, workload: b.newWorkload(), abandonedFits: map[int][]<-chan struct{}{},
	}
	jobs := make(chan job)
	var workers sync.WaitGroup
	for range provenance.Workers {
		workers.Go(func() {
			for j := range jobs {
				if err := p.computeFit(ctx, j); err != nil {
					cancel(err)
				}
			}
		})
	}
	b.dispatchJobs(ctx, jobs)
	workers.Wait()
	err = cmp.Or(context.Cause(ctx), writer.Close(), p.abandonedErr)
	synced := b.Stored
	for _, status := range p.appended[:writer.CountSynced()] {
		synced.markStored(status)
	}
	return synced, err
}

// job is a task with the data of its run.
type job struct {
	task
	loadData func() (systems.Dataset, error)
}

// dispatchJobs sends the missing fits, and closes jobs. Those of one case and run
// are consecutive, and share one data set, which is generated on first use.
func (b *Batch) dispatchJobs(ctx context.Context, jobs chan<- job) {
	defer close(jobs)
	var current job
	for t := range b.iterateMissing() {
		if ctx.Err() != nil {
			return
		}
		if current.loadData == nil || t.caseIndex != current.caseIndex || t.Run != current.Run {
			current.loadData = sync.OnceValues(func() (systems.Dataset, error) { return generateData(ctx, b.study.Cases[t.caseIndex], t.Run) })
		}
		current.task = t
		jobs <- current
	}
}

// workerPool is the state that the workers share.
type workerPool struct {
	*Batch
	workerCount int
	onProgress  func(Progress)

	mutex  sync.Mutex
	writer *store.Writer
	// appended holds the status of each fit that the writer accepted, in order.
	appended []store.Status
	counts   StatusCounts
	workload workload
	// abandonedFits holds, by estimator index, a channel for each fit that kept
	// running after its timeout. The channel is closed when the fit returns.
	abandonedFits map[int][]<-chan struct{}
	abandonedErr  error
}

// computeFit computes one fit and stores it.
func (p *workerPool) computeFit(ctx context.Context, j job) error {
	if ctx.Err() != nil || p.hasTooManyAbandonedFits(j.estimatorIndex) {
		return nil
	}
	c, estimator := p.study.Cases[j.caseIndex], p.study.Plan.Estimators[j.estimatorIndex]
	stopwatch := activetime.Start()
	data, err := j.loadData()
	if _, hasDiverged := errors.AsType[*systems.DivergenceError](err); hasDiverged {
		stopwatch.Stop()
		return fmt.Errorf("run %d of %s: %w", j.Run, c.Label(), err)
	}
	result := attempt{err: err}
	if err == nil {
		result = evaluateWithTimeout(ctx, c.Entries[j.estimatorIndex], data, p.study.TimeLimit)
	}
	if result.err == nil {
		result.addUncertainty(ctx, c.Measured)
	}
	elapsed := stopwatch.Stop()
	if isKilledBySignal(result.err) {
		// A scheduler signals every process of a job, possibly the subprocess first.
		// Wait for this process's signal, so that the fit is not stored as a failure.
		select {
		case <-ctx.Done():
		case <-time.After(gracePeriod):
		}
	}
	if result.err != nil && ctx.Err() != nil {
		return nil // an interrupted fit stays missing
	}
	if errors.Is(result.err, subprocess.ErrChanged) {
		return fmt.Errorf("stopped at %s on %s: %w; restore it, or all the fits that depend on it are recomputed", estimator.Label, c.Label(), result.err)
	}
	fit, details := result.buildStoredFit(j.ID, c.Case, estimator)

	p.mutex.Lock()
	defer p.mutex.Unlock()
	if result.abandonedDone != nil {
		p.abandonedFits[j.estimatorIndex] = append(p.abandonedFits[j.estimatorIndex], result.abandonedDone)
	}
	if err := p.writer.Append(fit, details); err != nil {
		return err
	}
	p.appended = append(p.appended, fit.Status)
	p.counts.markStored(fit.Status)
	p.workload.recordFit(j.Key, elapsed.Seconds())
	p.onProgress(Progress{p.counts, func() (time.Duration, bool) { return p.workload.estimateTimeLeft(p.workerCount) }})
	return nil
}

// isKilledBySignal reports whether err is that of a program that a signal terminated.
func isKilledBySignal(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && (!exit.Exited() || exit.ExitCode() > 128) // a shell exits with 128 + signal
}

func (p *workerPool) hasTooManyAbandonedFits(estimatorIndex int) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	running := slices.DeleteFunc(p.abandonedFits[estimatorIndex], func(done <-chan struct{}) bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	})
	p.abandonedFits[estimatorIndex] = running
	if len(running) < maxAbandonedFits {
		return false
	}
	p.abandonedErr = fmt.Errorf("%s %w: %d of its fits kept running after the time limit, so the rest were not started",
		p.study.Plan.Estimators[estimatorIndex].Label, ErrTooManyAbandonedFits, len(running))
	return true
}
