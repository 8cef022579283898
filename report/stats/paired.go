package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Pair holds the losses of two estimators on the same data. The loss of a
// failed fit is +Inf, so any successful fit is better.
type Pair struct{ Challenger, Baseline float64 }

// LossScale says how the ratio of two losses is formed.
type LossScale int

const (
	// LinearLoss is non-negative, and the ratio is challenger / baseline.
	LinearLoss LossScale = iota
	// LogLoss is a logarithm, and the ratio is exp(challenger - baseline).
	LogLoss
)

// Outcome is the result of a comparison, for the challenger.
type Outcome string

// The outcomes of a comparison.
const (
	Better    Outcome = "better"
	Worse     Outcome = "worse"
	Mixed     Outcome = "mixed" // the test is significant, but the mean or the median has the opposite sign
	Undecided Outcome = "undecided"
)

// Comparison is the paired comparison of a challenger with a baseline.
type Comparison struct {
	// Pairs counts the runs. Those neither won nor lost are ties.
	Pairs, Wins, Losses int
	// Incomplete counts the pairs in which a fit failed.
	Incomplete int
	// Difference is the mean of the baseline's loss minus the challenger's, over
	// the complete pairs.
	Difference Estimate
	// Ratio is the median of the challenger's loss divided by the baseline's.
	Ratio Estimate
	// P is the signed-rank test's p-value after Holm's correction.
	P       float64
	Outcome Outcome
	// RunsNeeded is the run count for 80% power in an undecided comparison, if the true effect
	// equals the observed one. It is +Inf if the observed effect is zero.
	RunsNeeded float64
}

// Compare makes one comparison for each list of pairs, and adjusts the
// p-values for multiple testing.
func Compare(family [][]Pair, scale LossScale) []Comparison {
	comparisons := make([]Comparison, len(family))
	z, p := make([]float64, len(family)), make([]float64, len(family))
	for i, pairs := range family {
		var test rankTest
		comparisons[i], test = comparePairs(pairs, scale)
		z[i], p[i] = test.Z, test.P
	}
	for i, adjusted := range adjustHolm(p) {
		c := &comparisons[i]
		c.P, c.Outcome = adjusted, Undecided
		if adjusted < alpha {
			c.Outcome = c.classify(z[i])
		} else {
			c.RunsNeeded = estimateRunsNeeded(c.Pairs, z[i], len(family))
		}
	}
	return comparisons
}

func comparePairs(pairs []Pair, scale LossScale) (Comparison, rankTest) {
	c := Comparison{Pairs: len(pairs)}
	var differences, completeDifferences, ratios []float64
	for _, pair := range pairs {
		difference, ratio := pair.Baseline-pair.Challenger, pair.Challenger/pair.Baseline
		if scale == LogLoss {
			ratio = math.Exp(-difference)
		}
		switch {
		case pair.Challenger < pair.Baseline:
			c.Wins++
		case pair.Challenger > pair.Baseline:
			c.Losses++
		default: // a tie, including Inf - Inf and 0/0
			difference, ratio = 0, 1
		}
		differences, ratios = append(differences, difference), append(ratios, ratio)
		if math.IsInf(max(pair.Challenger, pair.Baseline), 1) {
			c.Incomplete++
		} else {
			completeDifferences = append(completeDifferences, difference)
		}
	}
	c.Difference, c.Ratio = NewSample(completeDifferences).EstimateMean(), NewSample(ratios).EstimateMedian()
	return c, testSignedRank(differences)
}

// classify returns the outcome of a significant test with statistic z. The mean
// difference omits incomplete pairs, so its sign is checked only if there are none.
func (c Comparison) classify(z float64) Outcome {
	switch {
	case z*(1-c.Ratio.Value) < 0, z*c.Difference.Value < 0 && c.Incomplete == 0:
		return Mixed
	case z > 0:
		return Better
	default:
		return Worse
	}
}

// MinRuns returns the smallest run count at which one of comparisonCount tests
// can be significant. Winning all of n runs has the unadjusted p = 2^(1-n).
func MinRuns(comparisonCount int) int { return int(math.Log2(float64(comparisonCount)/alpha)) + 2 }

// estimateRunsNeeded uses that z grows as the square root of the number of runs, and
// tests at the smallest of Holm's thresholds, alpha / comparisonCount.
func estimateRunsNeeded(runs int, z float64, comparisonCount int) float64 {
	const power = 0.8
	if z == 0 {
		return math.Inf(1)
	}
	requiredZ := distuv.UnitNormal.Quantile(1-alpha/2/float64(comparisonCount)) + distuv.UnitNormal.Quantile(power)
	return math.Ceil(float64(runs) * (requiredZ / z) * (requiredZ / z))
}
