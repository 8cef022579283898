package analysis

import (
	"cmp"
	"math"
	"slices"

	"montecarlo/internal/suggest"
	"montecarlo/report/stats"
	"montecarlo/score"
	"montecarlo/sim/store"
)

// Metric is a score, and the loss by which it is compared.
type Metric struct {
	Score store.Score
	// GetValue returns NaN for a fit that has no such score.
	GetValue func(*store.Fit) float64
	// ToLoss maps a score to a loss, for which smaller is better.
	ToLoss func(float64) float64
	scale  stats.LossScale
}

func lookUpMetric(name store.Score) (Metric, error) {
	identity := func(value float64) float64 { return value }
	percentError := func(fit float64) float64 { return 100 - fit }
	// Rounding makes deviations of equal size tie, as for 0.94 and 0.96.
	coverageError := func(coverage float64) float64 { return math.Round(1e12*math.Abs(coverage-score.BandLevel)) / 1e12 }
	var names []string
	for _, m := range []Metric{
		{store.ScoreFit, func(fit *store.Fit) float64 { return float64(fit.Fit) }, percentError, stats.LinearLoss},
		{store.ScoreImpulseFit, func(fit *store.Fit) float64 { return float64(fit.ImpulseFit) }, percentError, stats.LinearLoss},
		{store.ScoreRMSE, getRMSE, identity, stats.LinearLoss},
		{store.ScoreCoverage, getCoverage, coverageError, stats.LinearLoss},
		{store.ScoreNLPD, func(fit *store.Fit) float64 { return float64(fit.NLPD) }, identity, stats.LogLoss},
	} {
		if m.Score == name {
			return m, nil
		}
		names = append(names, string(m.Score))
	}
	return Metric{}, suggest.NewUnknownNameError("score", string(name), names)
}

func getRMSE(fit *store.Fit) float64     { return float64(fit.RMSE) }
func getCoverage(fit *store.Fit) float64 { return float64(fit.Coverage) }

// ComputeLoss returns +Inf for a failed fit, and NaN for one without the score.
func (m Metric) ComputeLoss(fit *store.Fit) float64 {
	if fit.Status != store.OK {
		return math.Inf(1)
	}
	return m.ToLoss(m.GetValue(fit))
}

// FindWorstFit returns the successful fit with the largest loss. s.Scores must not be empty.
func (m Metric) FindWorstFit(s *Series) *store.Fit {
	return slices.MaxFunc(s.Successful, func(a, b *store.Fit) int { return cmp.Compare(m.ComputeLoss(a), m.ComputeLoss(b)) })
}

// FindBestSeries returns the series whose median score has the smallest loss,
// among those that are eligible, or nil if there is none.
func (m Metric) FindBestSeries(all []*Series) *Series {
	var best *Series
	for _, s := range all {
		if s.IsEligibleAsBest() && (best == nil || m.ToLoss(s.Scores.Median()) < m.ToLoss(best.Scores.Median())) {
			best = s
		}
	}
	return best
}
