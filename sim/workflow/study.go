package workflow

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"montecarlo/internal/memory"
	"montecarlo/internal/parallel"
	"montecarlo/internal/safefile"
	"montecarlo/sim"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
)

// StudyJob is a study, the directory that stores it, and the part of it to compute.
type StudyJob struct {
	*experiment.Study
	Directory string
	sim.Options
	// RequestedWorkers is 0 for one worker on each core, as far as memory allows.
	RequestedWorkers int
}

// PreparedStudy is a job that has passed every check that needs no fit.
type PreparedStudy struct {
	StudyJob
	Batch *sim.Batch
}

// StudyOutcome is the state of the directory after a run, to which other
// processes may have contributed.
type StudyOutcome struct {
	// StatusCounts counts the job's own shard.
	StatusCounts sim.StatusCounts
	// MissingCount is the number of fits that the whole study lacks.
	MissingCount int
	// DuplicateCount is the number of fits that another process also computed meanwhile.
	DuplicateCount int
	// OtherWriters are the processes that are still writing to the directory.
	OtherWriters []store.Provenance
}

// Prepare finds the missing fits, and checks that the plan would overwrite no user's
// file and that no file of the current report is an input. It writes nothing.
func (j StudyJob) Prepare() (*PreparedStudy, error) {
	batch, err := sim.Prepare(j.Study, j.Directory, j.Options)
	if err == nil {
		err = batch.CheckWritable()
	}
	var reportPaths []string
	if err == nil {
		reportPaths, err = store.OpenOutputs(j.Directory).ListPaths(store.ReportGroup)
	}
	if err == nil {
		err = checkNotInputs(j.Study, reportPaths...)
	}
	return &PreparedStudy{j, batch}, MarkInputError(err)
}

// checkNotInputs returns an error if one of outputPaths is a file that the study reads.
func checkNotInputs(study *experiment.Study, outputPaths ...string) error {
	for _, input := range study.ListInputFiles() {
		if i := slices.IndexFunc(outputPaths, func(output string) bool { return safefile.IsSame(input, output) }); i >= 0 {
			return fmt.Errorf("would overwrite %s, which is an input of the study; copy it elsewhere, or choose another --out", outputPaths[i])
		}
	}
	return nil
}

// ChooseWorkerCount returns the number of fits to run at once on this machine.
func (p *PreparedStudy) ChooseWorkerCount() (int, error) {
	count, err := p.Batch.ChooseWorkerCount(p.RequestedWorkers, runtime.GOMAXPROCS(0), memory.AvailableBytes())
	return count, MarkInputError(err)
}

// WritePlan makes the study the directory's current one. If the directory holds
// the confirmation of another plan, it removes its report and returns its directory.
func (p *PreparedStudy) WritePlan() (staleConfirmation string, err error) {
	if err := p.Batch.WritePlanAndImportFits(); err != nil {
		return "", MarkInputError(err)
	}
	return removeStaleConfirmation(p.Directory, p.Plan)
}

// Run computes the missing fits, after WritePlan. The outcome's StatusCounts is valid
// also with an error. If the study is then complete, its plan is the current one.
func (p *PreparedStudy) Run(ctx context.Context, provenance store.Provenance, onProgress func(sim.Progress)) (StudyOutcome, error) {
	// The study uses at most RequestedWorkers cores, so that a machine can be shared.
	coreCount := parallel.CoreCount(ctx)
	ctx = parallel.WithCoreCount(ctx, min(cmp.Or(p.RequestedWorkers, coreCount), coreCount))
	counts, err := p.Batch.Run(ctx, provenance, onProgress)
	outcome := StudyOutcome{StatusCounts: counts}
	if err != nil {
		return outcome, err
	}
	allShards, err := sim.Prepare(p.Study, p.Directory, sim.Options{})
	if err != nil {
		return outcome, err
	}
	outcome.MissingCount, outcome.OtherWriters = allShards.Stored.Missing, allShards.Index.Running
	outcome.DuplicateCount = allShards.Index.DuplicateCount - p.Batch.Index.DuplicateCount
	if outcome.MissingCount == 0 {
		err = allShards.WritePlanAndImportFits() // another process may have replaced the plan
	}
	return outcome, err
}
