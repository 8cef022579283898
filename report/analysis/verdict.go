package analysis

import (
	"cmp"
	"slices"

	"montecarlo/report/stats"
	"montecarlo/sim/store"
)

// The outcomes for which one side has no successful fit, and so no test is reported.
const (
	ChallengerFailed stats.Outcome = "every fit failed"
	BaselineFailed   stats.Outcome = "every baseline fit failed"
)

// Verdict is the paired comparison of a challenger, which is any estimator other
// than the baseline, with the baseline on one case.
type Verdict struct {
	stats.Comparison
	Challenger, Baseline *Series
	// PairedFits holds the challenger's and the baseline's fit of each compared run.
	PairedFits [][]*store.Fit
}

// IsTested reports whether both sides have a successful fit.
func (v Verdict) IsTested() bool { return v.Outcome != ChallengerFailed && v.Outcome != BaselineFailed }

// GetFirstCause returns the cause of the first failed fit. IsTested must be false.
func (v Verdict) GetFirstCause() string {
	if v.Outcome == BaselineFailed {
		return v.Baseline.Fits[0].Cause
	}
	return v.Challenger.Fits[0].Cause
}

// compareWithBaseline returns the verdict of every series that can be paired with
// the baseline's. Holm's correction covers all of them, so selecting fewer for
// display cannot make one significant.
func compareWithBaseline(cases []*Case, baseline *Estimator, metric Metric) map[*Series]Verdict {
	var candidates []Verdict
	var pairsByComparison [][]stats.Pair
	for _, c := range cases {
		for _, challenger := range c.series {
			v := Verdict{Challenger: challenger, Baseline: c.GetSeries(baseline)}
			if challenger == v.Baseline || c.IsSingleRecord() || challenger.LacksScore() || v.Baseline.LacksScore() {
				continue
			}
			v.PairedFits = alignRuns([]*Series{challenger, v.Baseline}, metric)
			var pairs []stats.Pair
			for _, fits := range v.PairedFits {
				pairs = append(pairs, stats.Pair{Challenger: metric.ComputeLoss(fits[0]), Baseline: metric.ComputeLoss(fits[1])})
			}
			if pairs != nil {
				candidates, pairsByComparison = append(candidates, v), append(pairsByComparison, pairs)
			}
		}
	}
	verdicts := map[*Series]Verdict{}
	for i, comparison := range stats.Compare(pairsByComparison, metric.scale) {
		v := candidates[i]
		v.Comparison = comparison
		switch {
		case len(v.Challenger.Successful) == 0:
			v.Outcome = ChallengerFailed
		case len(v.Baseline.Successful) == 0:
			v.Outcome = BaselineFailed
		}
		verdicts[v.Challenger] = v
	}
	return verdicts
}

// MinVerdictRuns returns the smallest run count at which any comparison of a
// plan can be decided, and the number of comparisons. Both are 0 if it has none.
func MinVerdictRuns(plan store.Plan) (runCount, comparisonCount int) {
	for _, c := range plan.Cases {
		if !isSingleRecord(c) {
			comparisonCount += len(plan.Estimators) - 1
		}
	}
	if comparisonCount == 0 {
		return 0, 0
	}
	return stats.MinRuns(comparisonCount), comparisonCount
}

// Confirmation is a verdict on a fresh seed, and the outcome on the original seed.
type Confirmation struct {
	Verdict
	Original stats.Outcome
}

// WasDecided reports whether the original outcome is one that can be confirmed.
func (c Confirmation) WasDecided() bool {
	return slices.Contains([]stats.Outcome{stats.Better, stats.Worse, stats.Mixed}, c.Original)
}

// MatchVerdicts pairs each verdict of a repeated study with the original's, challenger by challenger.
func MatchVerdicts(original, repeated *Study) []Confirmation {
	type key struct{ caseLabel, estimatorLabel string }
	getKey := func(v Verdict) key { return key{v.Challenger.Case.Label(), v.Challenger.Estimator.Label} }
	outcomes := map[key]stats.Outcome{}
	for _, v := range original.Verdicts {
		outcomes[getKey(v)] = v.Outcome
	}
	var confirmations []Confirmation
	for _, v := range slices.Concat(repeated.GroupVerdictsByChallenger()...) {
		confirmations = append(confirmations, Confirmation{v, cmp.Or(outcomes[getKey(v)], stats.Undecided)})
	}
	return confirmations
}
