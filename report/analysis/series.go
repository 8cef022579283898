package analysis

import (
	"maps"
	"math"
	"slices"

	"montecarlo/internal/group"
	"montecarlo/internal/numeric"
	"montecarlo/report/stats"
	"montecarlo/score"
	"montecarlo/sim"
	"montecarlo/sim/store"
)

// Estimator is one of the plan's estimators.
type Estimator struct {
	store.Estimator
	// DisplayIndex is its index in Study.Estimators.
	DisplayIndex int
	// Predictions are the sorted prediction modes (free run or one step) of its fits.
	// Only a model with past outputs as regressors has one.
	Predictions []store.Prediction
	planIndex   int
}

// Series is the stored fits of one estimator on one case.
type Series struct {
	Case      *Case
	Estimator *Estimator
	// Fits are in run order, and Successful are those that did not fail.
	Fits       []store.Fit
	Successful []*store.Fit
	// Scores and Seconds are those of the successful fits.
	Scores, Seconds stats.Sample
	// Predictions is as in Estimator, for this case only.
	Predictions []store.Prediction
}

// buildSeries returns all the plan's estimators and cases, with a series for each combination.
func buildSeries(results *sim.Results, metric Metric) (estimators []*Estimator, cases []*Case) {
	for i, e := range results.Estimators {
		estimators = append(estimators, &Estimator{Estimator: e, planIndex: i})
	}
	for i, stored := range results.Cases {
		c := &Case{Case: stored}
		for _, e := range estimators {
			series := newSeries(c, e, results.Fits[i][e.planIndex], metric)
			c.series = append(c.series, series)
			e.Predictions = slices.Compact(slices.Sorted(slices.Values(append(e.Predictions, series.Predictions...))))
		}
		cases = append(cases, c)
	}
	return estimators, cases
}

func newSeries(c *Case, e *Estimator, fits []store.Fit, metric Metric) *Series {
	s := &Series{Case: c, Estimator: e, Fits: fits}
	for i := range fits {
		if fit := &fits[i]; fit.Status == store.OK {
			s.Successful = append(s.Successful, fit)
			if fit.Prediction != "" && !slices.Contains(s.Predictions, fit.Prediction) {
				s.Predictions = append(s.Predictions, fit.Prediction)
			}
		}
	}
	slices.Sort(s.Predictions)
	s.Scores = s.collectValues(metric.GetValue)
	s.Seconds = s.collectValues(func(fit *store.Fit) float64 { return fit.Seconds })
	return s
}

// collectValues returns the values of the successful fits, without any NaN.
func (s *Series) collectValues(getValue func(*store.Fit) float64) stats.Sample {
	values := make([]float64, len(s.Successful))
	for i, fit := range s.Successful {
		values[i] = getValue(fit)
	}
	return stats.NewSample(values)
}

// CountFailed returns the number of stored fits that failed.
func (s *Series) CountFailed() int { return len(s.Fits) - len(s.Successful) }

// CountMissing returns the number of runs that have no stored fit.
func (s *Series) CountMissing() int { return s.Case.Runs - len(s.Fits) }

// LacksScore reports whether fits succeeded but none has the score, as for the
// coverage of a model without a band.
func (s *Series) LacksScore() bool { return len(s.Successful) > 0 && len(s.Scores) == 0 }

// IsEligibleAsBest reports whether the series has scores and no failed fit, and its estimator is not an oracle.
func (s *Series) IsEligibleAsBest() bool {
	return len(s.Scores) > 0 && s.CountFailed() == 0 && !s.Estimator.Oracle
}

// CollectHyperparameter returns the finite values of the hyperparameter with a name.
func (s *Series) CollectHyperparameter(name string) stats.Sample {
	return s.collectValues(func(fit *store.Fit) float64 {
		for _, h := range fit.Hyperparameters {
			if h.Name == name && numeric.IsFinite(float64(h.Value)) {
				return float64(h.Value)
			}
		}
		return math.NaN()
	})
}

// ListHyperparameterNames returns the hyperparameters of the series' fits, in order of first appearance.
func ListHyperparameterNames(all ...*Series) []string {
	var names []string
	seen := map[string]bool{}
	for _, s := range all {
		for _, fit := range s.Successful {
			for _, h := range fit.Hyperparameters {
				if !seen[h.Name] {
					names, seen[h.Name] = append(names, h.Name), true
				}
			}
		}
	}
	return names
}

// CollectCoverage returns the coverage of each fit that has a band.
func (s *Series) CollectCoverage() stats.Sample { return s.collectValues(getCoverage) }

// EstimateCalibration returns the mean coverage at each of
// score.CalibrationLevels, or nil if no fit has a band.
func (s *Series) EstimateCalibration() []stats.Estimate {
	var estimates []stats.Estimate
	for i := range score.CalibrationLevels() {
		coverages := s.collectValues(func(fit *store.Fit) float64 {
			if i >= len(fit.Calibration) {
				return math.NaN()
			}
			return fit.Calibration[i]
		})
		if len(coverages) == 0 {
			return nil
		}
		estimates = append(estimates, coverages.EstimateMean())
	}
	return estimates
}

// CollectOracleChoices returns the parameter value, such as the memory m, that an oracle chose in each run.
func (s *Series) CollectOracleChoices() stats.Sample {
	return s.collectValues(func(fit *store.Fit) float64 {
		if fit.Oracle == nil {
			return math.NaN()
		}
		return float64(fit.Oracle.Chosen)
	})
}

// OracleCandidate is one value of the parameter that an oracle selects, with its test fits in all runs.
type OracleCandidate struct {
	Value, ChosenCount int
	Fits               stats.Sample
}

// SummarizeOracle returns the name of the parameter that an oracle selects, such as m, and its
// candidates in increasing order. They are nil for any other estimator.
func (s *Series) SummarizeOracle() (name string, candidates []OracleCandidate) {
	chosenCounts, fits := map[int]int{}, map[int][]float64{}
	for _, fit := range s.Successful {
		if oracle := fit.Oracle; oracle != nil {
			name = oracle.Name
			chosenCounts[oracle.Chosen]++
			for i, value := range oracle.Values {
				fits[value] = append(fits[value], oracle.Fits[i])
			}
		}
	}
	for _, value := range slices.Sorted(maps.Keys(fits)) {
		candidates = append(candidates, OracleCandidate{value, chosenCounts[value], stats.NewSample(fits[value])})
	}
	return name, candidates
}

// Occurrence is a failure cause, flag or structure, and the runs that have it.
type Occurrence struct {
	Text string
	Runs []int
}

// CountOccurrences returns each text that listTexts gives for any fit, the most frequent first.
func (s *Series) CountOccurrences(listTexts func(*store.Fit) []string) []Occurrence {
	var occurrences []Occurrence
	indices := map[string]int{}
	for i := range s.Fits {
		for _, text := range listTexts(&s.Fits[i]) {
			if _, seen := indices[text]; !seen {
				indices[text], occurrences = len(occurrences), append(occurrences, Occurrence{Text: text})
			}
			occurrence := &occurrences[indices[text]]
			occurrence.Runs = append(occurrence.Runs, s.Fits[i].Run)
		}
	}
	slices.SortStableFunc(occurrences, func(a, b Occurrence) int { return len(b.Runs) - len(a.Runs) })
	return occurrences
}

// alignRuns returns, for each run in which every series has a loss, its fits in the order of all.
func alignRuns(all []*Series, metric Metric) [][]*store.Fit {
	var scored []*store.Fit
	for _, s := range all {
		for i := range s.Fits {
			if fit := &s.Fits[i]; !math.IsNaN(metric.ComputeLoss(fit)) {
				scored = append(scored, fit)
			}
		}
	}
	runs, byRun := group.By(scored, func(fit *store.Fit) int { return fit.Run })
	var aligned [][]*store.Fit
	for _, run := range runs {
		if len(byRun[run]) == len(all) {
			aligned = append(aligned, byRun[run])
		}
	}
	return aligned
}
