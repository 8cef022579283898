package analysis

import (
	"cmp"
	"slices"

	"montecarlo/report/stats"
)

// MinRankedEstimators is the smallest estimator count that gets a ranking. The
// paired verdicts already order two.
const MinRankedEstimators = 3

// Ranking orders the selected estimators by their mean rank over cases and runs.
type Ranking struct {
	// Entries are sorted by mean rank, and nil if the study has no ranking.
	Entries []RankingEntry
	// CaseCount is the number of pooled cases, and DatasetCount that of their pooled runs.
	CaseCount, DatasetCount int
}

// RankingEntry is one estimator's results on the pooled cases.
type RankingEntry struct {
	Estimator *Estimator
	MeanRank  stats.Estimate
	// Outcomes counts its verdicts against the baseline, and is empty for the baseline.
	Outcomes    map[stats.Outcome]int
	FailedCount int
	Seconds     stats.Sample
}

// Rank pools the selected cases. It ranks the estimators on each data set for
// which all have a score or a failure, in the cases that have at least two such
// data sets. An estimator that has the score on no case is omitted.
func Rank(study *Study) Ranking {
	estimators := slices.DeleteFunc(slices.Clone(study.Estimators), func(e *Estimator) bool {
		return !slices.ContainsFunc(study.Cases, func(c *Case) bool { return len(c.GetSeries(e).Scores) > 0 })
	})
	if len(estimators) < MinRankedEstimators {
		return Ranking{}
	}
	var ranking Ranking
	var pooled []*Case
	var blocksByCase [][]stats.Block
	for _, c := range study.Cases {
		if blocks := listBlocks(c.ListSeries(estimators), study.Metric); len(blocks) > 1 {
			pooled, blocksByCase = append(pooled, c), append(blocksByCase, blocks)
			ranking.DatasetCount += len(blocks)
		}
	}
	if ranking.CaseCount = len(pooled); pooled == nil {
		return Ranking{}
	}
	for i, meanRank := range stats.EstimateMeanRanks(blocksByCase) {
		entry := RankingEntry{Estimator: estimators[i], MeanRank: meanRank, Outcomes: map[stats.Outcome]int{}}
		var seconds []float64
		for _, c := range pooled {
			series := c.GetSeries(entry.Estimator)
			entry.FailedCount += series.CountFailed()
			seconds = append(seconds, series.Seconds...)
		}
		entry.Seconds = stats.NewSample(seconds)
		for _, v := range study.Verdicts {
			if v.Challenger.Estimator == entry.Estimator && slices.Contains(pooled, v.Challenger.Case) {
				entry.Outcomes[v.Outcome]++
			}
		}
		ranking.Entries = append(ranking.Entries, entry)
	}
	slices.SortStableFunc(ranking.Entries, func(a, b RankingEntry) int { return cmp.Compare(a.MeanRank.Value, b.MeanRank.Value) })
	return ranking
}

func listBlocks(all []*Series, metric Metric) []stats.Block {
	if slices.ContainsFunc(all, (*Series).LacksScore) {
		return nil // a series without the score would be ranked only in the runs where it failed
	}
	var blocks []stats.Block
	for _, fits := range alignRuns(all, metric) {
		block := stats.Block{Run: fits[0].Run}
		for _, fit := range fits {
			block.Losses = append(block.Losses, metric.ComputeLoss(fit))
		}
		blocks = append(blocks, block)
	}
	return blocks
}
