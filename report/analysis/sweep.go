package analysis

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"montecarlo/internal/group"
	"montecarlo/internal/numeric"
	"montecarlo/report/stats"
	"montecarlo/sim/store"
)

// SamplesSetting is the data setting that holds the number of identification samples.
const SamplesSetting = "samples"

// Levels are the values of a swept setting or parameter.
type Levels struct {
	Texts []string
	// Values are increasing, or nil unless every text is a finite number.
	Values []float64
}

// sortByLevel returns the level of each item. If all are numbers, it first sorts the items by them.
func sortByLevel[T any](items []T, getText func(T) string) Levels {
	parse := func(item T) float64 {
		value, err := strconv.ParseFloat(getText(item), 64)
		if err != nil {
			return math.NaN()
		}
		return value
	}
	isNumeric := !slices.ContainsFunc(items, func(item T) bool { return !numeric.IsFinite(parse(item)) })
	if isNumeric {
		slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(parse(a), parse(b)) })
	}
	var levels Levels
	for _, item := range items {
		levels.Texts = append(levels.Texts, getText(item))
		if isNumeric {
			levels.Values = append(levels.Values, parse(item))
		}
	}
	return levels
}

// Sweep is a data setting with several levels among the selected cases.
type Sweep struct {
	Setting  string
	Sections []SweepSection
}

// SweepSection is the cases that differ only in a sweep's setting, one per level.
type SweepSection struct {
	// Common is their system and other settings.
	Common store.Case
	Cases  []*Case
	Levels Levels
}

// ListSeries returns an estimator's series at each level.
func (s SweepSection) ListSeries(e *Estimator) []*Series {
	all := make([]*Series, len(s.Cases))
	for i, c := range s.Cases {
		all[i] = c.GetSeries(e)
	}
	return all
}

// ListSweeps returns the numeric sweeps, followed by the categorical ones.
func ListSweeps(study *Study) []Sweep {
	var numerical, categorical []Sweep
	for _, setting := range study.Results.ListSweptSettings() {
		sweep := Sweep{Setting: setting}
		labels, byLabel := group.By(study.Cases, func(c *Case) string { return c.OmitSettings(setting).Label() })
		for _, label := range labels {
			if cases := byLabel[label]; len(cases) > 1 {
				levels := sortByLevel(cases, func(c *Case) string { return c.Setting(setting) })
				sweep.Sections = append(sweep.Sections, SweepSection{cases[0].OmitSettings(setting), cases, levels})
			}
		}
		switch {
		case sweep.Sections == nil:
		case sweep.Sections[0].Levels.Values != nil:
			numerical = append(numerical, sweep)
		default:
			categorical = append(categorical, sweep)
		}
	}
	return append(numerical, categorical...)
}

// FitConvergenceRates returns the least-squares slope of log RMSE against log
// level in each run that succeeded at every level. The levels share their random
// draws, so only the runs are independent.
func (s SweepSection) FitConvergenceRates(e *Estimator) stats.Sample {
	var logLevels, slopes []float64
	logErrorsByRun := map[int][]float64{}
	for i, series := range s.ListSeries(e) {
		logLevels = append(logLevels, math.Log(s.Levels.Values[i]))
		for _, fit := range series.Successful {
			logErrorsByRun[fit.Run] = append(logErrorsByRun[fit.Run], math.Log(getRMSE(fit)))
		}
	}
	for _, logErrors := range logErrorsByRun {
		if len(logErrors) == len(logLevels) {
			_, slope := stat.LinearRegression(logLevels, logErrors, nil, false)
			slopes = append(slopes, slope)
		}
	}
	return stats.NewSample(slopes)
}

// Ablation is the estimators that differ only in one value of their expression, one per level.
type Ablation struct {
	Label, Parameter string
	Estimators       []*Estimator
	Levels           Levels
}

// ListAblations returns the ablations that have at least two selected levels.
// Ablations of the same parameter all get the union of their selected levels.
func ListAblations(study *Study) []Ablation {
	type level struct{ parameter, value string }
	getLevel := func(e *Estimator) level { return level{e.Ablation.Parameter, e.Ablation.Value} }
	selectedLevels := group.Keys(study.Estimators, getLevel)
	keys, byKey := group.By(study.allEstimators, func(e *Estimator) store.Ablation {
		return store.Ablation{Group: e.Ablation.Group, Parameter: e.Ablation.Parameter}
	})
	var ablations []Ablation
	for _, key := range keys {
		isSelected := slices.ContainsFunc(byKey[key], func(e *Estimator) bool { return slices.Contains(study.Estimators, e) })
		estimators := slices.DeleteFunc(byKey[key], func(e *Estimator) bool { return !slices.Contains(selectedLevels, getLevel(e)) })
		if key.Parameter != "" && isSelected && len(estimators) > 1 {
			levels := sortByLevel(estimators, func(e *Estimator) string { return e.Ablation.Value })
			ablations = append(ablations, Ablation{key.Group, key.Parameter, estimators, levels})
		}
	}
	return ablations
}
