package sim

import (
	"cmp"
	"slices"
	"time"

	"montecarlo/sim/store"
)

// Status is the progress of the study in a directory.
type Status struct {
	Plan         store.Plan
	Index        store.Index
	Series       []Series
	StatusCounts StatusCounts
}

// Series is the fits of one estimator on one case.
type Series struct {
	Case, Estimator string
	StatusCounts    StatusCounts
	// Seconds is the mean time of a stored fit, or 0 if there is none.
	Seconds float64
	// Failures are grouped by cause, the most frequent first.
	Failures []Failure

	key      string
	runCount int
}

// Failure is a cause of failure, and the runs that failed with it.
type Failure struct {
	Cause string
	Runs  []int
}

// String names the series, as in "nss on S1".
func (s Series) String() string { return s.Estimator + " on " + s.Case }

// ReadStatus counts the fits of a directory's current plan, without parsing them.
func ReadStatus(dir string) (*Status, error) {
	plan, err := store.ReadPlan(dir)
	if err != nil {
		return nil, err
	}
	index, err := store.ReadIndex(dir, plan)
	if err != nil {
		return nil, err
	}
	status := &Status{Plan: plan, Index: index, Series: listSeries(plan)}
	for i := range status.Series {
		s := &status.Series[i]
		s.countFits(index)
		status.StatusCounts = StatusCounts{status.StatusCounts.Done + s.StatusCounts.Done, status.StatusCounts.Failed + s.StatusCounts.Failed, status.StatusCounts.Missing + s.StatusCounts.Missing}
	}
	return status, nil
}

// listSeries returns a plan's series, without counts.
func listSeries(plan store.Plan) []Series {
	var all []Series
	for _, c := range plan.Cases {
		for i, key := range c.Keys {
			all = append(all, Series{Case: c.Label(), Estimator: plan.Estimators[i].Label, key: key, runCount: c.Runs})
		}
	}
	return all
}

func (s *Series) countFits(index store.Index) {
	runsByCause := map[string][]int{}
	for run := range s.runCount {
		entry := index.Entries[store.ID{Key: s.key, Run: run}]
		s.StatusCounts.add(entry.Status)
		s.Seconds += entry.Seconds
		if entry.Status == store.Failed {
			runsByCause[entry.Cause] = append(runsByCause[entry.Cause], run)
		}
	}
	s.Seconds /= float64(max(s.StatusCounts.Done+s.StatusCounts.Failed, 1))
	for cause, runs := range runsByCause {
		s.Failures = append(s.Failures, Failure{cause, runs})
	}
	slices.SortFunc(s.Failures, func(a, b Failure) int { return cmp.Or(len(b.Runs)-len(a.Runs), a.Runs[0]-b.Runs[0]) })
}

// EstimateTimeLeft returns the expected time of the missing fits, and the worker
// count that it assumes: that of the running processes, or else of the last one.
// It reports false while an estimator has no stored fit.
func (s *Status) EstimateTimeLeft() (timeLeft time.Duration, workerCount int, isKnown bool) {
	for _, writer := range s.Index.Running {
		workerCount += writer.Workers
	}
	if writers := s.Index.Writers; workerCount == 0 && len(writers) > 0 {
		workerCount = writers[len(writers)-1].Workers
	}
	workerCount = max(workerCount, 1)
	timeLeft, isKnown = newWorkload(s.Plan, s.Index).estimateTimeLeft(workerCount)
	return timeLeft, workerCount, isKnown
}
