package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"montecarlo/internal/prose"
	"montecarlo/report/analysis"
	"montecarlo/report/internal/tabular"
	"montecarlo/report/stats"
)

// verdictFormats are the number formats shared by all of a study's verdicts.
type verdictFormats struct {
	difference formatsBySystem
	ratio      numberFormat
}

func chooseVerdictFormats(study *analysis.Study) verdictFormats {
	tested := study.ListTestedVerdicts()
	ratios := make([]stats.Estimate, len(tested))
	for i, v := range tested {
		ratios[i] = v.Ratio
	}
	return verdictFormats{
		difference: chooseFormats(getScoreDisplay(study), tested,
			func(v analysis.Verdict) *analysis.Case { return v.Challenger.Case },
			func(v analysis.Verdict) stats.Estimate { return v.Difference }),
		ratio: chooseFormat(decimalRange{2, 3}, ratios...),
	}
}

func buildVerdictTable(study *analysis.Study) tabular.Table {
	newDetailColumn := func(title, field string) tabular.Column {
		return tabular.Column{Title: title, Fields: []string{field}, Numeric: true, Role: tabular.Detail}
	}
	winsColumn := newNumericColumn("Wins", "wins", "losses", "pairs", "win_rate")
	winsColumn.Role = tabular.Optional
	t := newSeriesTable(study, "verdict", fmt.Sprintf("Against %s, run by run on the same data.", formatEstimator(study.Baseline)),
		newTextColumn("Verdict", "verdict", "baseline"),
		newNumericColumn("Gain (95% CI)", "gain", "gain_low", "gain_high"), newDetailColumn("SE", "gain_se"),
		newNumericColumn("Ratio (95% CI)", "ratio", "ratio_low", "ratio_high"),
		winsColumn, newNumericColumn("p", "p"),
		newDetailColumn("Failed pairs", "failed_pairs"), newDetailColumn("Runs needed", "runs_needed"))
	if len(study.GroupVerdictsByChallenger()) == 1 {
		t.groupByEstimator()
	}
	formats := chooseVerdictFormats(study)
	for _, v := range study.Verdicts {
		f := formats.difference[v.Challenger.Case.System]
		cells := []tabular.Cell{
			{Text: string(v.Outcome), Values: []string{string(v.Outcome), study.Baseline.Label}},
			f.newIntervalCell(v.Difference), f.newCell(v.Difference.StdErr), formats.ratio.newIntervalCell(v.Ratio),
			newWinsCell(v), pValueFormat.newPositiveCell(v.P), newNonzeroCountCell(v.Incomplete), newRunsNeededCell(v),
		}
		if !v.IsTested() {
			clear(cells[1:])
		}
		t.addSeriesRow(v.Challenger, cells...)
	}
	t.Notes = listVerdictNotes(study)
	return t.Table
}

func listVerdictNotes(study *analysis.Study) []string {
	tested, display := study.ListTestedVerdicts(), getScoreDisplay(study)
	if len(tested) == 0 {
		return nil
	}
	notes := []string{fmt.Sprintf("Gain: mean paired %s, with its Monte Carlo standard error (SE). Ratio: median of %s over the "+
		"baseline's; below 1 is better. p: Wilcoxon signed-rank test, Holm-corrected for %s.",
		display.difference, display.ratio, prose.FormatCount(study.ComparisonCount, "comparison"))}
	addNoteIf := func(applies func(analysis.Verdict) bool, note string) {
		if slices.ContainsFunc(tested, applies) {
			notes = append(notes, note)
		}
	}
	addNoteIf(func(v analysis.Verdict) bool { return v.Incomplete > 0 }, "A failed fit counts as a loss, but its pair is excluded from the gain.")
	addNoteIf(func(v analysis.Verdict) bool { return v.Incomplete > 0 && math.IsInf(v.Ratio.High, 1) }, "The ratio of a failed fit to a successful one is ∞.")
	addNoteIf(func(v analysis.Verdict) bool { return v.Outcome == stats.Mixed }, "Mixed: the test is significant, but the gain or the ratio has the opposite direction.")
	addNoteIf(func(v analysis.Verdict) bool { return v.Outcome == stats.Undecided },
		"Undecided does not mean equal. Runs needed give 80% power, if the true difference is the observed one.")
	return notes
}

func newWinsCell(v analysis.Verdict) tabular.Cell {
	return tabular.Cell{
		Text:   fmt.Sprint(v.Wins, "/", v.Pairs),
		Values: []string{strconv.Itoa(v.Wins), strconv.Itoa(v.Losses), strconv.Itoa(v.Pairs), formatExact(float64(v.Wins) / float64(v.Pairs))},
	}
}

const pValueFormat numberFormat = 3

// newRunsNeededCell prints the estimate rounded up to two significant digits.
func newRunsNeededCell(v analysis.Verdict) tabular.Cell {
	switch {
	case v.Outcome != stats.Undecided:
		return tabular.Cell{}
	case math.IsInf(v.RunsNeeded, 1):
		return tabular.Cell{Text: "unknown"}
	}
	unit := math.Pow10(max(getExponent(v.RunsNeeded)-1, 0))
	return tabular.Cell{Text: numberFormat(0).format(math.Ceil(v.RunsNeeded/unit) * unit), Values: []string{formatExact(v.RunsNeeded)}}
}

func buildRankingTable(study *analysis.Study, ranking analysis.Ranking) tabular.Table {
	const rankFormat numberFormat = 2
	outcomes := []stats.Outcome{stats.Better, stats.Worse}
	t := tabular.Table{
		Name: "ranking", Caption: describeRanking(study, ranking) + ".",
		Columns: []tabular.Column{
			newEstimatorColumn(tabular.Key), newNumericColumn("Mean rank (95% CI)", "mean_rank", "mean_rank_low", "mean_rank_high"),
			newNumericColumn("", "mean_rank_se"), newNumericColumn("Better", "better"), newNumericColumn("Worse", "worse"),
			newNumericColumn("Failed", "failed"), newNumericColumn("s/fit", "seconds"),
		},
		Notes: []string{"Rank 1 is best on a data set, and a failed fit ranks last. Each case has the same weight. " +
			"The interval covers the randomness of the runs, not the choice of cases."},
	}
	secondsFormat := chooseSecondsFormat(study.ListSeries())
	for _, entry := range ranking.Entries {
		e := entry.Estimator
		row := []tabular.Cell{
			newEstimatorCell(e.Label, e.Oracle, e.Predictions), rankFormat.newIntervalCell(entry.MeanRank),
			{Values: []string{formatExact(entry.MeanRank.StdErr)}},
		}
		for _, outcome := range outcomes {
			cell := tabular.Cell{}
			if len(entry.Outcomes) > 0 {
				cell = newCountCell(entry.Outcomes[outcome])
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, append(row, newNonzeroCountCell(entry.FailedCount), secondsFormat.newPositiveCell(entry.Seconds.Median())))
	}
	if study.Verdicts != nil {
		t.Notes = append(t.Notes, fmt.Sprintf("Better, Worse: the number of cases with that verdict against %s.", formatEstimator(study.Baseline)))
	}
	return t
}

func describeRanking(study *analysis.Study, ranking analysis.Ranking) string {
	return fmt.Sprintf("Mean rank by %s, over %s of %s", getScoreDisplay(study).comparedScore,
		prose.FormatCount(ranking.DatasetCount, "data set"), prose.FormatCount(ranking.CaseCount, "case"))
}

// buildConfirmationTable says whether each verdict of original recurred in
// repeated, which is the same study on a fresh seed.
func buildConfirmationTable(original, repeated *analysis.Study) tabular.Table {
	t := newSeriesTable(repeated, "confirmation",
		fmt.Sprintf("Confirmation against %s on the fresh seed %d. Its numbers are the ones to publish.", formatEstimator(repeated.Baseline), repeated.Results.Seed),
		newTextColumn(fmt.Sprint("Seed ", original.Results.Seed), "first"), newTextColumn("Fresh seed", "fresh"), newTextColumn("Confirmed", "confirmed"))
	t.groupByEstimator()
	for _, c := range analysis.MatchVerdicts(original, repeated) {
		confirmed := "no"
		switch {
		case !c.WasDecided():
			confirmed = "nothing to confirm"
		case c.Original == c.Outcome:
			confirmed = "yes"
		}
		t.addSeriesRow(c.Challenger, tabular.NewTextCell(string(c.Original)), tabular.NewTextCell(string(c.Outcome)), tabular.NewTextCell(confirmed))
	}
	return t.Table
}

func buildClaimsTable(study *analysis.Study) tabular.Table {
	t := tabular.Table{Name: "claims", Caption: "The paper's claims beside this study.", Columns: []tabular.Column{
		newTextColumn("Claim", "claim"), newTextColumn("Here", "finding"), newTextColumn("Evidence", "evidence"),
	}}
	var differences []string
	formats := chooseScoreFormats(study)
	for _, c := range analysis.EvaluateClaims(study) {
		for _, s := range analysis.ListNonPaperSettings(c.Series.Case) {
			differences = append(differences, s.Name+" = "+s.Value)
		}
		evidence := fmt.Sprintf("median %s; %d/%d poor", formats[c.Series.Case.System].format(c.Median), c.Count, c.Total)
		switch {
		case math.IsNaN(c.Median):
			evidence = string(analysis.ChallengerFailed)
		case c.Kind == analysis.OftenChoosesSmallMemory:
			evidence = fmt.Sprintf("median m %g; %d/%d small", c.Median, c.Count, c.Total)
		}
		t.Rows = append(t.Rows, []tabular.Cell{tabular.NewTextCell(c.Text), tabular.NewTextCell(string(c.Finding)), tabular.NewTextCell(evidence)})
	}
	if differences != nil {
		slices.Sort(differences)
		t.Notes = []string{"These data differ from the paper's (" + prose.FormatList(slices.Compact(differences)) + "), so they do not test it."}
	}
	t.Notes = append(t.Notes, fmt.Sprintf("The paper prints no numbers, so these rules are ours, and no numerical match is claimed. "+
		"Poor: a fit below %d, or a failure. Satisfactory or well: a median of at least %d, and at most %d%% of runs poor. "+
		"Many: at least %d%%. Small: m of at most %d. Often: at least %d%%. A finding needs %d runs.", analysis.PoorFit, analysis.GoodMedianFit,
		analysis.FewPercent, analysis.ManyPercent, analysis.SmallMemory, analysis.OftenPercent, analysis.MinClaimRuns))
	return t
}
