// Package validation computes the classical checks of a fitted model: residual
// correlations, k-step prediction and the frequency response.
package validation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"montecarlo/estimators"
	"montecarlo/estimators/diagnostics"
	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
	"montecarlo/internal/qr"
	"montecarlo/systems"
)

// DefaultMaxLag is the usual highest lag of a residual analysis.
const DefaultMaxLag = 25

// ConfidenceLevel is the probability that a correlation lies within its bound, if the model is right.
const ConfidenceLevel = 0.95

// Correlation is a sample correlation function.
type Correlation struct {
	Lags   []int
	Values []float64
	// Bound is the half width of the interval about 0 that holds each value with probability ConfidenceLevel.
	Bound float64
	// PValue is that of the joint χ² test of the lags k ≥ 1, or k ≥ 0 in a cross-correlation.
	PValue float64
}

// ResidualAnalysis holds the correlations of a model's one-step prediction errors e.
type ResidualAnalysis struct {
	// Autocorrelation is that of e(t) and e(t-k), for k from 0.
	Autocorrelation Correlation
	// CrossCorrelations are those of e(t) and each input u(t-k). Correlation at k ≥ 0
	// indicates unmodelled dynamics, and at k < 0 feedback.
	CrossCorrelations []Correlation
	// RowCount is the number of residuals.
	RowCount int
}

// AnalyzeResiduals tests the residuals at the measured rows, after the first skip
// rows of each segment. The highest lag is maxLag, or a quarter of the rows if that
// is less. The bounds and p-values are valid only for data that the model was not fitted to.
func AnalyzeResiduals(ctx context.Context, model estimators.Model, record systems.Record, skip, maxLag int) (ResidualAnalysis, error) {
	segments := record.Segments()
	var rows []int
	for _, segment := range segments {
		rows = append(rows, systems.Record{Output: record.Output[:segment.End]}.Measured(segment.Start+skip)...)
	}
	if maxLag = min(maxLag, len(rows)/4); maxLag < 1 {
		return ResidualAnalysis{}, fmt.Errorf("a residual analysis needs at least 4 measured outputs and 1 lag; there are %d outputs", len(rows))
	}
	residuals, err := diagnostics.ComputeInnovations(ctx, model, record, rows)
	if err != nil {
		return ResidualAnalysis{}, err
	}
	if slices.ContainsFunc(rows, func(t int) bool { return !numeric.IsFinite(residuals[t]) }) {
		return ResidualAnalysis{}, errors.New("a prediction is not finite")
	}
	e, quantile := newSeries(residuals, segments), distuv.UnitNormal.Quantile((1+ConfidenceLevel)/2)
	auto := e.correlate(e, 0, maxLag)
	auto.Bound = quantile / math.Sqrt(e.knownCount)
	auto.PValue = distuv.ChiSquared{K: float64(maxLag)}.Survival(e.knownCount * floats.Dot(auto.Values[1:], auto.Values[1:]))
	analysis := ResidualAnalysis{Autocorrelation: auto, RowCount: len(rows)}
	process := diagnostics.FitAutoregression(residuals, segments)
	for _, input := range record.Inputs {
		u := newSeries(input, segments)
		cross := e.correlate(u, -maxLag, maxLag)
		cross.Bound = quantile * math.Sqrt(u.computeVarianceInflation(process)/e.knownCount)
		cross.PValue = testIndependence(e, u, process, maxLag)
		analysis.CrossCorrelations = append(analysis.CrossCorrelations, cross)
	}
	return analysis, ctx.Err()
}

// series is a standardized signal, which is NaN where it is unknown, and 0 if it is constant.
type series struct {
	values     []float64
	segments   []systems.Segment
	knownCount float64
}

func newSeries(signal []float64, segments []systems.Segment) series {
	known := slices.DeleteFunc(slices.Clone(signal), math.IsNaN)
	mean, stdDev := stat.PopMeanStdDev(known, nil)
	if slices.Min(known) == slices.Max(known) {
		stdDev = math.Inf(1)
	}
	s := series{make([]float64, len(signal)), segments, float64(len(known))}
	for t, value := range signal {
		s.values[t] = (value - mean) / stdDev
	}
	return s
}

// correlate returns Σ s(t) other(t-k) / √(n n_k) for k from first to last, where n is
// s.knownCount and n_k pairs are known. With that weight, every lag has the same variance.
func (s series) correlate(other series, first, last int) Correlation {
	var c Correlation
	for lag := first; lag <= last; lag++ {
		sum, pairCount := 0.0, 0.0
		for _, segment := range s.segments {
			for t := segment.Start + max(lag, 0); t < segment.End+min(lag, 0); t++ {
				if product := s.values[t] * other.values[t-lag]; !math.IsNaN(product) {
					sum, pairCount = sum+product, pairCount+1
				}
			}
		}
		c.Lags, c.Values = append(c.Lags, lag), append(c.Values, sum/math.Sqrt(s.knownCount*max(pairCount, 1)))
	}
	return c
}

// computeVarianceInflation returns Bartlett's Σ_k ρ_e(k) ρ_s(k) over all lags, for
// residuals e with the autoregressive model process. It is the mean square of s after the filter
// that turns white noise into e.
func (s series) computeVarianceInflation(process lti.Autoregression) float64 {
	filtered := slices.Clone(s.values)
	for _, segment := range s.segments {
		process.Polynomial().Divide(filtered[segment.Start:segment.End])
	}
	return floats.Dot(filtered, filtered) / (s.knownCount * process.StdDevs[0] * process.StdDevs[0])
}

// testIndependence returns the p-value of n R², from the regression of e on the lags
// 0 to maxLag of u. Both are first filtered so that e is white.
func testIndependence(e, u series, process lti.Autoregression, maxLag int) float64 {
	const ridge, rankTolerance = 1e-7, 1e-4
	target, input := diagnostics.WhitenSignal(e.values, e.segments, process), diagnostics.WhitenSignal(u.values, u.segments, process)
	// The columns are a constant, the lags and the target.
	factor, rowCount := qr.New(maxLag+3, ridge), 0.0
	for _, segment := range e.segments {
		first := min(segment.Start+maxLag+process.Order(), segment.End)
		for start, run := range lti.FindRuns(target[first:segment.End]) {
			rowCount += float64(len(run))
			factor.AddRows(len(run), func(dst []float64, column, offset int) {
				switch column {
				case 0:
					for i := range dst {
						dst[i] = 1
					}
				case maxLag + 2:
					copy(dst, run[offset:])
				default:
					copy(dst, input[first+start+offset-(column-1):])
				}
			})
		}
	}
	rank := 0.0
	for j := 1; j <= maxLag+1; j++ {
		if math.Abs(factor.At(j, j)) > rankTolerance*math.Sqrt(rowCount) {
			rank++
		}
	}
	if rank == 0 || rowCount <= rank {
		return 1
	}
	return distuv.ChiSquared{K: rank}.Survival(rowCount * (1 - factor.ComputeRSS(maxLag+2)/factor.ComputeRSS(1)))
}
