package stats

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// alpha is the significance level of every test, and 1 - alpha the confidence level of every interval.
const alpha = 0.05

// Estimate is a value with its confidence interval. A field is NaN if the sample
// is too small to estimate it.
type Estimate struct {
	Value, Low, High float64
	// StdErr is the Monte Carlo standard error.
	StdErr float64
}

func newPointEstimate(value float64) Estimate {
	return Estimate{value, math.NaN(), math.NaN(), math.NaN()}
}

// EstimateMean returns the mean with Student's t interval.
func (s Sample) EstimateMean() Estimate {
	n := float64(len(s))
	if n < 2 {
		return newPointEstimate(s.Median())
	}
	mean, stdDev := stat.MeanStdDev(s, nil)
	return newStudentEstimate(mean, stat.StdErr(stdDev, n), n-1)
}

func newStudentEstimate(mean, stdErr, degreesOfFreedom float64) Estimate {
	halfWidth := stdErr * distuv.StudentsT{Sigma: 1, Nu: degreesOfFreedom}.Quantile(1-alpha/2)
	return Estimate{mean, mean - halfWidth, mean + halfWidth, stdErr}
}

// EstimateMedian returns the median with the interval between the k-th
// smallest and k-th largest values, which holds for any distribution and needs
// n ≥ 6. The standard error is the one that the interval's width implies.
func (s Sample) EstimateMedian() Estimate {
	n := len(s)
	below := distuv.Binomial{N: float64(n), P: 0.5} // the number of values below the true median
	k := sort.Search(n/2, func(k int) bool { return below.CDF(float64(k)) > alpha/2 })
	if k == 0 {
		return newPointEstimate(s.Median())
	}
	low, high := s[k-1], s[n-k]
	z := -distuv.UnitNormal.Quantile(below.CDF(float64(k - 1)))
	return Estimate{s.Median(), low, high, (high - low) / (2 * z)}
}
