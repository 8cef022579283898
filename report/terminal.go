package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"montecarlo/internal/prose"
	"montecarlo/report/analysis"
	"montecarlo/report/internal/tabular"
	"montecarlo/report/internal/wrap"
	"montecarlo/report/stats"
)

const (
	terminalWidth = 80
	// maxTerminalRows is the largest number of rows printed of one table.
	maxTerminalRows = 24
	// maxTerminalMedians is the number of medians above which the ranking replaces their table.
	maxTerminalMedians = 150
	// maxDetailedVerdicts is the largest number of verdicts that are printed in full.
	maxDetailedVerdicts = 4
)

// Summary returns the report for a terminal of 80 columns. The verdicts and the
// ranking are last, so that they remain on the screen.
func (r *Report) Summary() string {
	study, t := r.study, r.tables
	title, _ := resolveTitle(study.Results.Plan)
	parts := []string{formatParagraphs(slices.Concat([]string{title + ": " + describeScope(study) + "."}, listUnfinishedNotes(study), listOracleNotes(study), listMissingScoreNotes(study))...)}
	overview := t.summary
	if len(overview.Rows) > maxTerminalRows && t.medians.Rows != nil {
		overview = t.medians
		overview.Notes = nil // the notes explain bold cells, and the terminal prints no bold
	}
	if len(study.Cases)*len(study.Estimators) > maxTerminalMedians && t.ranking.Rows != nil {
		parts = append(parts, formatParagraphs("The scores on each case are in "+tablesDirectory+"/medians.md and summary.md."))
		overview.Rows = nil
	}
	if len(t.uncertainty.Rows) > maxTerminalRows {
		t.uncertainty.Rows = nil
	}
	overview, t.rates, t.failures = truncateTable(overview, maxTerminalRows), truncateTable(t.rates, maxTerminalRows), truncateTable(t.failures, maxTerminalRows)
	for _, table := range dropEmptyTables(overview, t.measured, t.uncertainty, t.rates, t.failures) {
		parts = append(parts, formatTerminalTable(table))
	}
	parts = append(parts, formatParagraphs(slices.Concat(listFlagNotes(study), listCorruptRecordNotes(study))...))
	if t.claims.Rows == nil || study.Results.Baseline != "" || len(study.Estimators) > 2 { // otherwise the claims table replaces the verdicts
		parts = append(parts, formatVerdicts(study, t.verdict), formatPrefixedParagraphs("* ", listConclusions(study)))
	}
	parts = append(parts, formatTerminalTable(t.ranking), formatTerminalTable(t.claims), formatTerminalTable(t.confirmation))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// formatVerdicts prints up to maxDetailedVerdicts verdicts in full, up to maxTerminalRows
// as a table, and more as a reference to their file.
func formatVerdicts(study *analysis.Study, t tabular.Table) string {
	switch count := len(study.Verdicts); {
	case count > maxTerminalRows:
		return formatParagraphs(fmt.Sprintf("The %d comparisons are in %s/verdict.md. In short:", count, tablesDirectory))
	case count > maxDetailedVerdicts:
		t.Notes = append(slices.Clone(t.Notes), "The columns omitted here are in "+tablesDirectory+"/verdict.md.")
		return formatTerminalTable(t)
	}
	var blocks []string
	formats := chooseVerdictFormats(study)
	for _, v := range slices.Concat(study.GroupVerdictsByChallenger()...) {
		blocks = append(blocks, formatVerdict(v, formats))
	}
	if t.Notes != nil {
		blocks = append(blocks, formatParagraphs(strings.Join(t.Notes, " ")))
	}
	return strings.Join(blocks, "\n")
}

func formatVerdict(v analysis.Verdict, formats verdictFormats) string {
	text := formatParagraphs(fmt.Sprintf("%s: %s against %s", formatCase(v.Challenger.Case), formatSeriesEstimator(v.Challenger), formatSeriesEstimator(v.Baseline)))
	addLine := func(name, format string, values ...any) {
		text += wrap.Paragraph(fmt.Sprintf(format, values...), fmt.Sprintf("  %-14s", name), terminalWidth)
	}
	if !v.IsTested() {
		addLine("Verdict", "%s", v.Outcome)
		addLine("First cause", "%s", wrap.Shorten(v.GetFirstCause(), maxCauseLength))
		return text
	}
	if v.P < pValueFormat.getUnit() {
		addLine("Verdict", "%s (p < %v)", v.Outcome, pValueFormat.getUnit())
	} else {
		addLine("Verdict", "%s (p = %s)", v.Outcome, pValueFormat.format(v.P))
	}
	f := formats.difference[v.Challenger.Case.System]
	addLine("Gain", "%s", formatInterval(f, v.Difference, "; SE "+f.format(v.Difference.StdErr)))
	addLine("Ratio", "%s", formatInterval(formats.ratio, v.Ratio, ""))
	addLine("Wins", "%d of %s (%.0f%%)", v.Wins, prose.FormatCount(v.Pairs, "run"), 100*float64(v.Wins)/float64(v.Pairs))
	if ties := v.Pairs - v.Wins - v.Losses; ties > 0 {
		addLine("Ties", "%d", ties)
	}
	if v.Incomplete > 0 {
		addLine("Failed pairs", "%d", v.Incomplete)
	}
	f = chooseSecondsFormat([]*analysis.Series{v.Challenger, v.Baseline})
	addLine("Time per fit", "%s s against %s s", f.newPositiveCell(v.Challenger.Seconds.Median()).Text, f.newPositiveCell(v.Baseline.Seconds.Median()).Text)
	if v.Outcome == stats.Undecided {
		addLine("Runs needed", "%s", newRunsNeededCell(v).Text)
	}
	return text
}

// formatInterval returns "1.2 (95% CI 1.0 to 1.4)", with suffix inside the brackets.
func formatInterval(f numberFormat, e stats.Estimate, suffix string) string {
	switch {
	case math.IsNaN(e.Value):
		return "unknown"
	case math.IsNaN(e.Low):
		return f.format(e.Value) + " (too few runs for an interval)"
	}
	return fmt.Sprintf("%s (95%% CI %s to %s%s)", f.format(e.Value), f.format(e.Low), f.format(e.High), suffix)
}

func formatTerminalTable(t tabular.Table) string {
	if t.Rows == nil {
		return ""
	}
	return formatParagraphs(t.Caption) + t.Text(terminalWidth) + formatParagraphs(strings.Join(t.Notes, " "))
}

func formatParagraphs(texts ...string) string { return formatPrefixedParagraphs("", texts) }

func formatPrefixedParagraphs(prefix string, texts []string) string {
	var all strings.Builder
	for _, text := range texts {
		all.WriteString(wrap.Paragraph(text, prefix, terminalWidth))
	}
	return all.String()
}
