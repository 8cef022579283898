package report

import (
	"fmt"
	"slices"
	"strings"

	"montecarlo/internal/group"
	"montecarlo/internal/prose"
	"montecarlo/report/analysis"
	"montecarlo/report/internal/wrap"
	"montecarlo/report/stats"
)

// listConclusions returns a sentence for each challenger, or one that says that the runs are too few.
func listConclusions(study *analysis.Study) []string {
	if study.Verdicts == nil {
		return nil
	}
	minRuns := stats.MinRuns(study.ComparisonCount)
	if !slices.ContainsFunc(study.Verdicts, func(v analysis.Verdict) bool { return v.Pairs >= minRuns || v.Outcome != stats.Undecided }) {
		return []string{fmt.Sprintf("Undecided: with %s, a verdict takes at least %d runs.", prose.FormatCount(study.ComparisonCount, "comparison"), minRuns)}
	}
	var sentences []string
	for _, verdicts := range study.GroupVerdictsByChallenger() {
		_, byOutcome := group.By(verdicts, func(v analysis.Verdict) stats.Outcome { return v.Outcome })
		var findings []string
		for _, outcome := range []stats.Outcome{stats.Better, stats.Worse, stats.Mixed, stats.Undecided, analysis.ChallengerFailed, analysis.BaselineFailed} {
			if matching := byOutcome[outcome]; matching != nil {
				findings = append(findings, fmt.Sprint(outcome, " on ", formatCaseList(matching, len(verdicts))))
			}
		}
		sentences = append(sentences, fmt.Sprintf("%s against %s: %s.%s", formatEstimator(verdicts[0].Challenger.Estimator),
			formatEstimator(study.Baseline), strings.Join(findings, "; "), describeFailures(verdicts)))
	}
	return sentences
}

// formatCaseList names the verdicts' cases, or counts them among caseCount if the list would be long.
func formatCaseList(verdicts []analysis.Verdict, caseCount int) string {
	const maxLength, maxNamedCaseCount = 80, 3
	if len(verdicts) == caseCount && caseCount > maxNamedCaseCount {
		return fmt.Sprintf("all %d cases", caseCount)
	}
	names := group.Keys(verdicts, func(v analysis.Verdict) string { return formatCase(v.Challenger.Case) })
	if list := prose.FormatList(names); len(names) == 1 || len(list) <= maxLength {
		return list
	}
	return fmt.Sprintf("%d of %d cases", len(verdicts), caseCount)
}

// describeFailures returns sentences with the first failure cause and the failed fit counts of the verdicts.
func describeFailures(verdicts []analysis.Verdict) string {
	challengerCount, baselineCount, text := 0, 0, ""
	for _, v := range verdicts {
		if v.IsTested() {
			challengerCount += v.Challenger.CountFailed()
			baselineCount += v.Baseline.CountFailed()
		} else if text == "" {
			text = fmt.Sprintf(" The first cause: %s.", strings.TrimSuffix(wrap.Shorten(v.GetFirstCause(), maxCauseLength), "."))
		}
	}
	if challengerCount+baselineCount > 0 {
		text += fmt.Sprintf(" Failed fits, which count as losses: %d of its own, %d of the baseline's.", challengerCount, baselineCount)
	}
	return text
}

// describeScope returns the study's run count, sample count and seed.
func describeScope(study *analysis.Study) string {
	if study.IsAllMeasured() {
		return "measured data"
	}
	runCount := slices.MaxFunc(study.Cases, func(a, b *analysis.Case) int { return a.Runs - b.Runs }).Runs
	scope := prose.FormatCount(runCount, "run")
	if sampleCounts := group.Keys(study.Cases, func(c *analysis.Case) int { return c.Samples }); len(sampleCounts) == 1 {
		scope += " of " + prose.FormatCount(sampleCounts[0], "sample")
	}
	return fmt.Sprintf("%s, seed %d", scope, study.Results.Seed)
}

// Each function below returns one sentence, or nil if its condition does not apply.

func listUnfinishedNotes(study *analysis.Study) []string {
	counts := study.Results.StatusCounts
	if counts.Missing == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Unfinished study: %d of %s are stored.", counts.Total()-counts.Missing, prose.FormatCount(counts.Total(), "fit"))}
}

func listOracleNotes(study *analysis.Study) []string {
	isOracle := func(e *analysis.Estimator) bool { return e.Oracle }
	if !slices.ContainsFunc(study.Estimators, isOracle) && (!study.Baseline.Oracle || study.Verdicts == nil) {
		return nil
	}
	return []string{"An oracle chooses its model by the test fit, so it cannot be used in practice."}
}

func listMissingScoreNotes(study *analysis.Study) []string {
	lacking := slices.DeleteFunc(study.ListSeries(), func(s *analysis.Series) bool { return !s.LacksScore() })
	if len(lacking) == 0 {
		return nil
	}
	labels := group.Keys(lacking, formatSeriesEstimator)
	return []string{fmt.Sprintf("The score %s is missing for %s on at least one case, so those fits are not compared. %s",
		study.Metric.Score, prose.FormatShortList(labels), getScoreDisplay(study).requirement)}
}

func listFlagNotes(study *analysis.Study) []string {
	counts := study.CountFits()
	if counts.Flagged == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Flagged: %d of %s; the table of flags says why.", counts.Flagged, prose.FormatCount(counts.Stored-counts.Failed, "successful fit"))}
}

func listCorruptRecordNotes(study *analysis.Study) []string {
	count := len(study.Results.CorruptRecords)
	if count == 0 {
		return nil
	}
	return []string{"Skipped " + prose.FormatCount(count, "truncated or corrupt record") + " in the store; montecarlo status names each."}
}
