package sim

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"montecarlo/sim/store"
)

// Shard is one of Count parts of a study, numbered from 0. The zero value is
// the whole study.
type Shard struct{ Index, Count int }

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 0 || index >= count {
		return Shard{}, fmt.Errorf("%q is not a shard I/N, with I from 0 to N-1", text)
	}
	return Shard{index, count}, nil
}

// task is one fit of a plan.
type task struct {
	store.ID
	caseIndex, estimatorIndex int
	// ordinal numbers the plan's fits, with the runs of one case and estimator
	// consecutive. Round-robin assignment by ordinal then balances the slow fits.
	ordinal int
}

// iterateTasks yields a shard's fits run by run, so that an unfinished study has as
// many runs of one estimator as of another. A fit that the plan lists under
// two labels is yielded once.
func (s Shard) iterateTasks(plan store.Plan) iter.Seq[task] {
	type series struct {
		first    task
		runCount int
	}
	var all []series
	seen := map[string]bool{}
	ordinal, maxRunCount := 0, 0
	for i, c := range plan.Cases {
		for j, key := range c.Keys {
			if !seen[key] {
				all = append(all, series{task{store.ID{Key: key}, i, j, ordinal}, c.Runs})
				seen[key], ordinal, maxRunCount = true, ordinal+c.Runs, max(maxRunCount, c.Runs)
			}
		}
	}
	return func(yield func(task) bool) {
		for run := range maxRunCount {
			for _, series := range all {
				t := series.first
				t.Run, t.ordinal = run, t.ordinal+run
				if run < series.runCount && t.ordinal%max(s.Count, 1) == s.Index && !yield(t) {
					return
				}
			}
		}
	}
}
