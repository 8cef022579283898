package score

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// BandLevel is the nominal probability of the band that Result.Coverage refers to.
const BandLevel = 0.95

// CalibrationLevels returns the nominal probabilities of the central intervals
// in Result.Calibration. Stored fits depend on these values and their order.
func CalibrationLevels() []float64 {
	return []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, BandLevel, 0.99}
}

// Target says what the outputs of a test record are, and thus which predictive
// distribution applies to them.
type Target int

const (
	// NoiselessOutput is a simulated system's true output.
	NoiselessOutput Target = iota
	// MeasuredOutput includes the disturbance, so Summary.NoiseVariance is added
	// to the posterior variance.
	MeasuredOutput
)

// minRelativeStdDev is the lower bound on a predictive standard deviation,
// relative to that of the test outputs. It keeps the density finite where the
// posterior variance is exactly 0, as for a linear model at zero input.
const minRelativeStdDev = 1e-12

// AddUncertainty sets Coverage, NLPD and Calibration in a result that EvaluateModel
// returned for the same model and test record. The predictive distribution of
// each output is taken as normal. It leaves the result unchanged after an error,
// or if the model is not an estimators.ProbabilisticModel.
//
// It is separate from EvaluateModel because a kernel model's variances cost O(N²) per
// test row, against O(N) for its predictions.
func (r *Result) AddUncertainty(ctx context.Context, model estimators.Model, test systems.Test, target Target) error {
	probabilistic, ok := model.(estimators.ProbabilisticModel)
	if !ok {
		return nil
	}
	stdDevs, err := probabilistic.PredictStdDev(ctx, MaskScoredOutputs(model, test), r.Rows)
	if err != nil {
		return err
	}
	if len(stdDevs) != len(r.Rows) {
		return fmt.Errorf("the model gave %d standard deviations for %d rows", len(stdDevs), len(r.Rows))
	}
	noiseStdDev := 0.0
	if target == MeasuredOutput {
		noiseStdDev = math.Sqrt(model.Summary().NoiseVariance)
	}
	minStdDev := minRelativeStdDev * stat.PopStdDev(r.Measured, nil)
	standardized, logDensity := make([]float64, len(stdDevs)), 0.0
	for i, stdDev := range stdDevs {
		if !numeric.IsFinite(stdDev) || stdDev < 0 {
			return fmt.Errorf("the standard deviation for test row %d is %v", r.Rows[i], stdDev)
		}
		predictive := distuv.Normal{Mu: r.Predicted[i], Sigma: max(math.Hypot(stdDev, noiseStdDev), minStdDev)}
		standardized[i] = (r.Measured[i] - predictive.Mu) / predictive.Sigma
		logDensity += predictive.LogProb(r.Measured[i])
	}
	r.Coverage, r.NLPD = computeCoverage(standardized, BandLevel), -logDensity/float64(len(stdDevs))
	r.Calibration = nil
	for _, level := range CalibrationLevels() {
		r.Calibration = append(r.Calibration, computeCoverage(standardized, level))
	}
	return nil
}

// computeCoverage returns the fraction of standardized errors inside the
// central interval of the unit normal distribution that has probability level.
func computeCoverage(standardized []float64, level float64) float64 {
	halfWidth, count := distuv.UnitNormal.Quantile((1+level)/2), 0
	for _, z := range standardized {
		if math.Abs(z) <= halfWidth {
			count++
		}
	}
	return float64(count) / float64(len(standardized))
}
