// Package sim runs studies: it finds the missing fits, estimates their time, computes
// them on a pool of workers, and loads the stored fits as results, CSV or status.
package sim

import "montecarlo/sim/store"

// Results is a study as its directory holds it, finished or not.
type Results struct {
	store.Plan
	// Dir is the directory.
	Dir string
	// Fits[c][e] holds the stored fits, successful and failed, of case c and
	// estimator e, in the order of their runs. A missing run is left out. Fits
	// of one case and run were made on the same data.
	Fits [][][]store.Fit
	// StatusCounts counts the plan's fits by status, including the missing ones.
	StatusCounts StatusCounts
	// Writers are the processes that stored the fits, oldest first.
	Writers []store.Provenance
	// CorruptRecords describes each record that could not be read.
	CorruptRecords []string
}

// StatusCounts counts fits by their state.
type StatusCounts struct{ Done, Failed, Missing int }

// Load reads the fits that a directory's current plan selects.
func Load(dir string) (*Results, error) {
	plan, err := store.ReadPlan(dir)
	if err != nil {
		return nil, err
	}
	index, fits, err := store.ReadFits(dir, plan)
	if err != nil {
		return nil, err
	}
	results := &Results{Plan: plan, Dir: dir, Writers: index.Writers, CorruptRecords: index.CorruptRecords}
	for _, c := range plan.Cases {
		series := make([][]store.Fit, len(c.Keys))
		for e, key := range c.Keys {
			for run := range c.Runs {
				fit, stored := fits[store.ID{Key: key, Run: run}]
				if stored {
					series[e] = append(series[e], fit)
				}
				results.StatusCounts.add(fit.Status)
			}
		}
		results.Fits = append(results.Fits, series)
	}
	return results, nil
}

// Details reads the measured and predicted test outputs of a successful fit.
func (r *Results) Details(fit store.Fit) (store.Details, error) {
	return store.ReadDetails(r.Dir, fit)
}

// add counts a fit. An empty status counts as missing.
func (t *StatusCounts) add(status store.Status) {
	switch status {
	case store.OK:
		t.Done++
	case store.Failed:
		t.Failed++
	default:
		t.Missing++
	}
}

// markStored moves one fit from Missing to the count for status.
func (t *StatusCounts) markStored(status store.Status) {
	t.Missing--
	t.add(status)
}

// Total returns the number of fits in any state.
func (t StatusCounts) Total() int { return t.Done + t.Failed + t.Missing }
