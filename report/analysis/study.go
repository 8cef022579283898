// Package analysis turns a study's stored fits into series, paired comparisons,
// sweeps, ablations, a pooled ranking and the paper's claims. It renders nothing.
package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"montecarlo/internal/group"
	"montecarlo/internal/suggest"
	"montecarlo/sim"
	"montecarlo/sim/store"
)

// Options select the part of a study to analyse. The zero value selects all of
// it, with the experiment's baseline and score.
type Options struct {
	// Estimators and Systems are labels, in display order. One case of a sweep is
	// named with its levels, as in "S1 samples=250".
	Estimators, Systems []string
	// Baseline is the label of the estimator that the others are compared with.
	Baseline string
	Score    store.Score
}

// Study is the selected part of a study, analysed by one metric.
type Study struct {
	Results *sim.Results
	Metric  Metric
	// Estimators and Cases are the selected ones, in display order.
	Estimators []*Estimator
	Cases      []*Case
	// Baseline need not be among Estimators.
	Baseline *Estimator
	// Verdicts are those of the selected series, case by case.
	Verdicts []Verdict
	// ComparisonCount is the number of tests in Holm's correction. It includes
	// the series that are not selected.
	ComparisonCount int

	allEstimators []*Estimator
}

// New analyses a study. It returns an error only for invalid options.
func New(results *sim.Results, options Options) (*Study, error) {
	metric, err := lookUpMetric(cmp.Or(options.Score, results.Score, store.ScoreFit))
	if err != nil {
		return nil, err
	}
	s := &Study{Results: results, Metric: metric}
	estimators, cases := buildSeries(results, metric)
	s.allEstimators = estimators
	if s.Baseline, err = selectBaseline(estimators, cmp.Or(options.Baseline, results.Baseline)); err != nil {
		return nil, err
	}
	if s.Estimators, err = selectByLabel("estimator", estimators, options.Estimators, getEstimatorLabel); err != nil {
		return nil, err
	}
	if s.Cases, err = selectByLabel("system", cases, options.Systems, getSystemLabel, (*Case).Label); err != nil {
		return nil, err
	}
	for i, e := range s.Estimators {
		e.DisplayIndex = i
	}
	verdicts := compareWithBaseline(cases, s.Baseline, metric)
	s.ComparisonCount = len(verdicts)
	for _, series := range s.ListSeries() {
		if verdict, ok := verdicts[series]; ok {
			s.Verdicts = append(s.Verdicts, verdict)
		}
	}
	return s, nil
}

func getEstimatorLabel(e *Estimator) string { return e.Label }
func getSystemLabel(c *Case) string         { return c.System }

// selectBaseline returns the estimator with a label: by default nss, or else the first.
func selectBaseline(all []*Estimator, label string) (*Estimator, error) {
	if label == "" {
		return all[max(slices.IndexFunc(all, func(e *Estimator) bool { return e.Spec == nssSpec }), 0)], nil
	}
	selected, err := selectByLabel("baseline", all, []string{label}, getEstimatorLabel)
	if err != nil {
		return nil, err
	}
	return selected[0], nil
}

// selectByLabel returns the items for which any of labelFuncs gives a requested
// label, in the order of requested, or all items if requested is empty.
func selectByLabel[T comparable](kind string, all []T, requested []string, labelFuncs ...func(T) string) ([]T, error) {
	if len(requested) == 0 {
		return all, nil
	}
	var selected []T
	for _, label := range requested {
		matches := slices.DeleteFunc(slices.Clone(all), func(item T) bool {
			return !slices.ContainsFunc(labelFuncs, func(getLabel func(T) string) bool { return getLabel(item) == label })
		})
		if len(matches) == 0 {
			return nil, suggest.NewUnknownNameError(kind, label, group.Keys(all, labelFuncs[0]))
		}
		if slices.ContainsFunc(selected, func(item T) bool { return slices.Contains(matches, item) }) {
			return nil, fmt.Errorf("the %s %q is named twice", kind, label)
		}
		selected = append(selected, matches...)
	}
	return selected, nil
}

// ListSeries returns the selected series, case by case.
func (s *Study) ListSeries() []*Series {
	var all []*Series
	for _, c := range s.Cases {
		all = append(all, c.ListSeries(s.Estimators)...)
	}
	return all
}

// GroupCasesBySystem returns the selected systems' labels, and the cases of each.
func (s *Study) GroupCasesBySystem() ([]string, map[string][]*Case) {
	return group.By(s.Cases, getSystemLabel)
}

// GroupVerdictsByChallenger returns the verdicts of each selected estimator that has any.
func (s *Study) GroupVerdictsByChallenger() [][]Verdict {
	_, groups := group.By(s.Verdicts, func(v Verdict) *Estimator { return v.Challenger.Estimator })
	var all [][]Verdict
	for _, e := range s.Estimators {
		if verdicts := groups[e]; verdicts != nil {
			all = append(all, verdicts)
		}
	}
	return all
}

// ListTestedVerdicts returns the verdicts that have statistics, challenger by challenger.
func (s *Study) ListTestedVerdicts() []Verdict {
	return slices.DeleteFunc(slices.Concat(s.GroupVerdictsByChallenger()...), func(v Verdict) bool { return !v.IsTested() })
}

// IsAllMeasured reports whether every selected case is measured data.
func (s *Study) IsAllMeasured() bool {
	return !slices.ContainsFunc(s.Cases, func(c *Case) bool { return !c.Measured })
}

// FitCounts counts stored fits. Flagged counts successful fits with at least one flag.
type FitCounts struct{ Stored, Failed, Flagged int }

// CountFits counts the fits of the selected series.
func (s *Study) CountFits() FitCounts {
	var counts FitCounts
	for _, series := range s.ListSeries() {
		counts.Stored += len(series.Fits)
		counts.Failed += series.CountFailed()
		for _, fit := range series.Successful {
			counts.Flagged += min(len(fit.Flags), 1)
		}
	}
	return counts
}
