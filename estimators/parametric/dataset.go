package parametric

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// affine maps a signal to (x - center) / scale.
type affine struct{ center, scale float64 }

// fitAffine returns the map to zero mean and unit variance, or if isRaw to unit mean square.
func fitAffine(values []float64, isRaw bool) affine {
	mean, stdDev := stat.PopMeanStdDev(values, nil)
	if slices.Min(values) == slices.Max(values) {
		mean, stdDev = values[0], 0
	}
	if isRaw {
		mean, stdDev = 0, math.Hypot(mean, stdDev)
	}
	if stdDev == 0 {
		stdDev = 1
	}
	return affine{mean, stdDev}
}

func (a affine) apply(values []float64) []float64 {
	scaled := make([]float64, len(values))
	for t, value := range values {
		scaled[t] = (value - a.center) / a.scale
	}
	return scaled
}

// invert maps scaled values back, in place.
func (a affine) invert(values []float64) []float64 {
	for t, value := range values {
		values[t] = a.center + a.scale*value
	}
	return values
}

// dataset is a scaled identification record.
type dataset struct {
	systems.Record
	inputScalings []affine
	outputScaling affine
	// inputMeans are in scaled units.
	inputMeans []float64
	// isRaw omits the centring and the constant term.
	isRaw         bool
	measuredCount int
	// firstOutput is the first measured output, and outputPeak the largest magnitude.
	firstOutput, outputPeak float64
	// varianceInflation is the number of rows per independent residual. It multiplies the penalty
	// of a parameter when a criterion treats correlated residuals as white.
	varianceInflation float64
}

func newDataset(record systems.Record, isRaw bool) (*dataset, error) {
	if len(record.Inputs) == 0 {
		return nil, errors.New("the record has no input")
	}
	if err := checkRecord(record, len(record.Inputs)); err != nil {
		return nil, err
	}
	measured := slices.DeleteFunc(slices.Clone(record.Output), math.IsNaN)
	if len(measured) < 2 || slices.Min(measured) == slices.Max(measured) {
		return nil, fmt.Errorf("the output is constant over its %d measured samples, so no model can be identified", len(measured))
	}
	d := &dataset{outputScaling: fitAffine(measured, isRaw), isRaw: isRaw, measuredCount: len(measured), varianceInflation: 1}
	for _, input := range record.Inputs {
		d.inputScalings = append(d.inputScalings, fitAffine(input, isRaw))
	}
	d.Record, measured = d.scale(record), d.outputScaling.apply(measured)
	for _, input := range d.Inputs {
		d.inputMeans = append(d.inputMeans, stat.Mean(input, nil))
	}
	d.firstOutput, d.outputPeak = measured[0], max(slices.Max(measured), -slices.Min(measured))
	return d, nil
}

// newCompatible returns the dataset of another record with the same inputs.
func (d *dataset) newCompatible(record systems.Record) (*dataset, error) {
	if err := checkRecord(record, len(d.Inputs)); err != nil {
		return nil, err
	}
	return newDataset(record, d.isRaw)
}

func checkRecord(record systems.Record, inputCount int) error {
	if len(record.Inputs) != inputCount {
		return fmt.Errorf("the model has %d inputs, and the record has %d", inputCount, len(record.Inputs))
	}
	for i, input := range record.Inputs {
		if len(input) != record.Len() {
			return fmt.Errorf("input %d has %d rows, and the output has %d", i+1, len(input), record.Len())
		}
		if t := slices.IndexFunc(input, func(u float64) bool { return !numeric.IsFinite(u) }); t >= 0 {
			return fmt.Errorf("input %d is %v at row %d", i+1, input[t], t)
		}
	}
	if t := slices.IndexFunc(record.Output, func(y float64) bool { return math.IsInf(y, 0) }); t >= 0 {
		return fmt.Errorf("the output is infinite at row %d", t)
	}
	return nil
}

// scale returns a record in the dataset's scaled units.
func (d *dataset) scale(record systems.Record) systems.Record {
	scaled := systems.Record{Output: d.outputScaling.apply(record.Output), Boundaries: record.Boundaries}
	for i, input := range record.Inputs {
		scaled.Inputs = append(scaled.Inputs, d.inputScalings[i].apply(input))
	}
	return scaled
}

// scaleForPrediction validates a record and the rows to predict, and scales the record.
func (d *dataset) scaleForPrediction(record systems.Record, rows []int) (systems.Record, error) {
	if err := checkRecord(record, len(d.Inputs)); err != nil {
		return systems.Record{}, err
	}
	if len(rows) > 0 && (!slices.IsSorted(rows) || rows[0] < 0 || rows[len(rows)-1] >= record.Len()) {
		return systems.Record{}, fmt.Errorf("the rows to predict must be in increasing order, from 0 to at most %d", record.Len()-1)
	}
	return d.scale(record), nil
}

// estimatePresample returns the value to assume for each input before a span of a scaled record.
func (d *dataset) estimatePresample(record systems.Record, span systems.Segment) []float64 {
	values := make([]float64, len(record.Inputs))
	for i, input := range record.Inputs {
		values[i] = regressors.EstimatePresample(input[span.Start:span.End], d.inputMeans[i])
	}
	return values
}

// countConstants returns the number of constant terms in a model: 0 or 1.
func (d *dataset) countConstants() int {
	if d.isRaw {
		return 0
	}
	return 1
}

// computeParameterPenalty returns the BIC's penalty for one parameter, on the scale of 2 × NLL.
func (d *dataset) computeParameterPenalty() float64 {
	return d.varianceInflation * math.Log(float64(d.measuredCount))
}

// withVarianceInflation returns the dataset with varianceInflation = Σ_k ρ_k² over all lags k,
// for the autocorrelation ρ of residuals. By Bartlett's formula, the variance of their
// mean square is that many times larger than for white residuals.
func (d *dataset) withVarianceInflation(residuals [][]float64) *dataset {
	const minIndependentRows = 15
	process := lti.NewAutoregression(lti.FitBurg(residuals, AutoNoise.Max))
	r := process.Autocovariance(max(d.measuredCount/4, 1))
	inflated := *d
	inflated.varianceInflation = max(min(2*floats.Dot(r, r)/(r[0]*r[0])-1, float64(d.measuredCount)/minIndependentRows), 1)
	return &inflated
}

// computeBIC returns the BIC of a model whose residuals have a given mean square,
// with the small-sample correction of the AICc.
func (d *dataset) computeBIC(rowCount int, meanSquare float64, parameterCount int) float64 {
	return 2*computeGaussianNLL(rowCount, max(meanSquare, minVariance)) +
		float64(parameterCount)*d.computeParameterPenalty() + computeSmallSampleCorrection(rowCount, parameterCount)
}

func computeSmallSampleCorrection(rowCount, parameterCount int) float64 {
	return float64(2*parameterCount*(parameterCount+1)) / float64(max(rowCount-parameterCount-1, 1))
}

// newTooFewRowsError reports that no allowed structure can be estimated.
func (d *dataset) newTooFewRowsError(estimatorName string) error {
	return fmt.Errorf("%s has too few usable rows for its orders and delay: the record has %d measured outputs", estimatorName, d.measuredCount)
}

// sumSquares returns the sum of the squared values that are not NaN.
func sumSquares(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		if numeric.IsMeasured(value) {
			sum += value * value
		}
	}
	return sum
}
