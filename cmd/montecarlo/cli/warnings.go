package cli

import (
	"fmt"
	"io"
	"slices"

	"montecarlo/internal/prose"
	"montecarlo/report/analysis"
	"montecarlo/sim/store"
	"montecarlo/sim/workflow"
)

// printPreparationWarnings reports corrupt records, changed definitions, reused fits,
// too few runs, and the dependencies of external programs.
func printPreparationWarnings(w io.Writer, prepared *workflow.PreparedStudy) {
	batch := prepared.Batch
	warnCorruptRecords(w, batch.Index.CorruptRecords)
	if len(batch.ChangedSeries) > 0 {
		fmt.Fprintf(w, "The data or the definition changed for %s. The earlier fits are kept in the directory, but not used.\n", prose.FormatShortList(batch.ChangedSeries))
	}
	if reusedCount := batch.CountReused(); reusedCount > 0 {
		fmt.Fprintf(w, "Reusing %s from other studies.\n", prose.FormatCount(reusedCount, "stored fit"))
	}
	warnTooFewRuns(w, prepared.Plan)
	for _, program := range prepared.Programs {
		if dependencies := program.ListDependencies(); dependencies == nil {
			fmt.Fprintf(w, "The fits of %s are reused even after an edit, since it has no known dependency; name its files with files=.\n", program.Label)
		} else {
			fmt.Fprintf(w, "The fits of %s are reused until a dependency changes: %s. To add more, use files=.\n", program.Label, prose.FormatShortList(dependencies))
		}
	}
}

// warnTooFewRuns warns if no difference, however large, could be significant.
func warnTooFewRuns(w io.Writer, plan store.Plan) {
	requiredCount, comparisonCount := analysis.MinVerdictRuns(plan)
	runCount := slices.MaxFunc(plan.Cases, func(a, b store.Case) int { return a.Runs - b.Runs }).Runs
	if runCount < requiredCount {
		fmt.Fprintf(w, "Too few runs for any verdict: with %s, a significant difference needs at least %d runs, and the study has %d.\n",
			prose.FormatCount(comparisonCount, "comparison"), requiredCount, runCount)
	}
}

// writePlan makes a study the current one of its directory, and reports the removal of a stale confirmation.
func writePlan(w io.Writer, prepared *workflow.PreparedStudy) error {
	staleConfirmation, err := prepared.WritePlan()
	if staleConfirmation != "" {
		fmt.Fprintf(w, "Removing the report in %s, which confirmed an earlier comparison. Its fits stay.\n", staleConfirmation)
	}
	return err
}

func warnOtherWriters(w io.Writer, running []store.Provenance) {
	if len(running) > 0 {
		fmt.Fprintf(w, "Another process is writing to this directory (%s). Nothing is lost, but work may be done twice; --shard divides it.\n", describeWriters(running))
	}
}

func describeWriters(writers []store.Provenance) string {
	var names []string
	for _, writer := range writers {
		names = append(names, fmt.Sprintf("process %d on %s", writer.Process, writer.Host))
	}
	return prose.FormatShortList(names)
}

// warnCorruptRecords prints the first description, and counts the others.
func warnCorruptRecords(w io.Writer, descriptions []string) {
	if len(descriptions) == 0 {
		return
	}
	others := ""
	if len(descriptions) > 1 {
		others = fmt.Sprintf(", and %d more", len(descriptions)-1)
	}
	fmt.Fprintf(w, "%s%s. No other fit is affected.\n", descriptions[0], others)
}
