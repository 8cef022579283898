package sim

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"montecarlo/internal/memory"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
)

// dataBytesPerSample is the memory for generating, holding and copying one sample.
const dataBytesPerSample = 96

// Options select a batch's fits.
type Options struct {
	Shard Shard
	// Retry recomputes stored failures.
	Retry bool
	// Reuse lists other studies' directories, which need not exist. Their
	// successful fits are copied instead of computed.
	Reuse []string
}

// Batch is the part of a study that one process has to compute.
type Batch struct {
	study   *experiment.Study
	dir     string
	options Options
	// reusedFitDirectories maps each fit to be copied to its source directory.
	reusedFitDirectories map[store.ID]string

	// Index is what the directory held when the batch was prepared.
	Index store.Index
	// Stored counts the shard's fits by status. Stored.Missing is the number to
	// compute, including the failures to retry.
	Stored StatusCounts
	// ChangedSeries names each series whose definition differs from that in the
	// directory's current plan.
	ChangedSeries []string
	// PeakBytes is the largest memory requirement among the missing fits.
	PeakBytes int64

	largestTask task
	// missingCounts holds the number of missing fits under each key.
	missingCounts map[string]int
}

// Prepare finds the fits of study that are not stored in dir. It writes nothing.
func Prepare(study *experiment.Study, dir string, options Options) (*Batch, error) {
	index, err := store.ReadIndex(dir, study.Plan)
	if err != nil {
		return nil, err
	}
	b := &Batch{study: study, dir: dir, options: options, Index: index, reusedFitDirectories: map[store.ID]string{}, missingCounts: map[string]int{}}
	for _, source := range options.Reuse {
		if err := b.findReusableFits(source); err != nil {
			return nil, err
		}
	}
	if current, err := store.ReadPlan(dir); err == nil {
		b.ChangedSeries = listChangedSeries(current, study.Plan)
	}
	for t := range options.Shard.iterateTasks(study.Plan) {
		status := b.getStatus(t.ID)
		if b.Stored.add(status); status != "" {
			continue
		}
		if b.missingCounts[t.Key]++; b.missingCounts[t.Key] > 1 {
			continue
		}
		c := study.Cases[t.caseIndex]
		if bytes := c.Entries[t.estimatorIndex].Bytes(c.Samples) + dataBytesPerSample*int64(c.Samples); bytes > b.PeakBytes {
			b.PeakBytes, b.largestTask = bytes, t
		}
	}
	return b, nil
}

func (b *Batch) findReusableFits(source string) error {
	index, err := store.ReadIndex(source, b.study.Plan)
	if err != nil {
		return err
	}
	for t := range b.iterateMissing() {
		if index.Entries[t.ID].Status == store.OK {
			b.reusedFitDirectories[t.ID] = source
		}
	}
	return nil
}

// CountReused returns the number of fits that other directories supply.
func (b *Batch) CountReused() int { return len(b.reusedFitDirectories) }

// getStatus returns "" for a fit that has to be computed.
func (b *Batch) getStatus(id store.ID) store.Status {
	if _, ok := b.reusedFitDirectories[id]; ok {
		return store.OK
	}
	if status := b.Index.Entries[id].Status; status != store.Failed || !b.options.Retry {
		return status
	}
	return ""
}

// iterateMissing yields the fits that have to be computed.
func (b *Batch) iterateMissing() iter.Seq[task] {
	return func(yield func(task) bool) {
		for t := range b.options.Shard.iterateTasks(b.study.Plan) {
			if b.getStatus(t.ID) == "" && !yield(t) {
				return
			}
		}
	}
}

// ListUnfinishedShards returns the indices, below shardCount, of the shards that have a missing fit.
func (b *Batch) ListUnfinishedShards(shardCount int) []int {
	unfinished := map[int]bool{}
	for t := range b.iterateMissing() {
		unfinished[t.ordinal%shardCount] = true
	}
	return slices.Sorted(maps.Keys(unfinished))
}

// ChooseWorkerCount returns how many fits to run at once: requested, or if that
// is 0, one for each core as far as availableBytes allows.
func (b *Batch) ChooseWorkerCount(requested, coreCount int, availableBytes int64) (int, error) {
	workerCount := int64(max(min(cmp.Or(requested, coreCount), b.Stored.Missing), 1))
	if err := memory.Check(b.PeakBytes, availableBytes); err != nil {
		c := b.study.Cases[b.largestTask.caseIndex]
		return 0, fmt.Errorf("one fit of %s to %d samples %w; use fewer samples", c.Entries[b.largestTask.estimatorIndex].Label, c.Samples, err)
	}
	maxCount := memory.ComputeMaxAllocationCount(b.PeakBytes, availableBytes)
	if requested > 0 && workerCount > maxCount {
		return 0, fmt.Errorf("%d workers need %s of memory each, and %s is available; use at most %d",
			workerCount, humanize.Bytes(uint64(b.PeakBytes)), humanize.Bytes(uint64(availableBytes)), maxCount)
	}
	return int(min(workerCount, maxCount)), nil
}

// CheckWritable returns an error if WritePlanAndImportFits would overwrite a
// user's file or cannot write.
func (b *Batch) CheckWritable() error {
	experimentFile, err := b.study.EncodeRelativeTo(store.GetStorePath(b.dir))
	if err != nil {
		return err
	}
	return store.CheckPlanWritable(b.dir, experimentFile)
}

// WritePlanAndImportFits makes the study the directory's current one, and copies
// in the fits that other directories supply.
func (b *Batch) WritePlanAndImportFits() error {
	experimentFile, err := b.study.EncodeRelativeTo(store.GetStorePath(b.dir))
	if err != nil {
		return err
	}
	if err := store.WritePlan(b.dir, b.study.Plan, experimentFile); err != nil {
		return err
	}
	for _, source := range b.options.Reuse {
		err = errors.Join(err, store.Copy(b.dir, source, b.study.Plan, func(id store.ID, status store.Status) bool {
			return status == store.OK && b.reusedFitDirectories[id] == source
		}))
	}
	return err
}

// listChangedSeries names the series whose key differs between two plans.
func listChangedSeries(previous, next store.Plan) []string {
	keys := map[string]string{}
	for _, s := range listSeries(previous) {
		keys[s.String()] = s.key
	}
	var names []string
	for _, s := range listSeries(next) {
		if key, found := keys[s.String()]; found && key != s.key {
			names = append(names, s.String())
		}
	}
	return names
}

// newWorkload returns the workload of the batch's own missing fits.
func (b *Batch) newWorkload() workload {
	w := newWorkload(b.study.Plan, b.Index)
	for key, series := range w {
		series.missingCount = b.missingCounts[key]
	}
	return w
}
