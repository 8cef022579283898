package sim

import (
	"cmp"
	"time"

	"montecarlo/sim/store"
)

// workload holds, by key, the number of missing fits and the times of the finished ones.
type workload map[string]*seriesWorkload

type seriesWorkload struct {
	caseIndex, estimatorIndex int
	missingCount, timedCount  int
	totalSeconds              float64
}

// newWorkload returns the workload of a plan's fits that are not in index.
func newWorkload(plan store.Plan, index store.Index) workload {
	w := workload{}
	for caseIndex, c := range plan.Cases {
		for estimatorIndex, key := range c.Keys {
			if w[key] != nil {
				continue
			}
			w[key] = &seriesWorkload{caseIndex: caseIndex, estimatorIndex: estimatorIndex, missingCount: c.Runs}
			for run := range c.Runs {
				if entry, stored := index.Entries[store.ID{Key: key, Run: run}]; stored {
					w.recordFit(key, entry.Seconds)
				}
			}
		}
	}
	return w
}

func (w workload) recordFit(key string, seconds float64) {
	series := w[key]
	series.missingCount--
	series.timedCount++
	series.totalSeconds += seconds
}

// computeMeanSeconds returns 0 if no fit is timed.
func (s *seriesWorkload) computeMeanSeconds() float64 {
	return s.totalSeconds / float64(max(s.timedCount, 1))
}

// estimateTimeLeft returns the sum over the series of missing count × mean time,
// divided by workerCount. A series without a timed fit takes the largest mean of
// its estimator. It reports false if that estimator has no timed fit at all.
func (w workload) estimateTimeLeft(workerCount int) (time.Duration, bool) {
	largestMeans := map[int]float64{}
	for _, series := range w {
		if series.timedCount > 0 {
			largestMeans[series.estimatorIndex] = max(largestMeans[series.estimatorIndex], series.computeMeanSeconds())
		}
	}
	seconds := 0.0
	for _, series := range w {
		largestMean, isTimed := largestMeans[series.estimatorIndex]
		if !isTimed && series.missingCount > 0 {
			return 0, false
		}
		seconds += cmp.Or(series.computeMeanSeconds(), largestMean) * float64(series.missingCount)
	}
	const centurySeconds = 100 * 365 * 24 * 3600 // a Duration overflows at 292 years
	return time.Duration(min(seconds/float64(workerCount), centurySeconds) * float64(time.Second)), true
}
