package score_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/catalogue"
	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/score"
	"montecarlo/systems"
)

const lagCount = 6

// simulateFIR returns rowCount outputs of a finite impulse response to white
// input, after lagCount-1 presample rows, and their regression matrix.
func simulateFIR(random *rand.Rand, response []float64, rowCount int, noiseStdDev float64) (systems.Record, *mat.Dense) {
	input, output := make([]float64, rowCount+lagCount-1), make([]float64, rowCount+lagCount-1)
	regressors := mat.NewDense(rowCount, lagCount, nil)
	for t := range input {
		input[t], output[t] = random.NormFloat64(), math.NaN()
		if row := t - (lagCount - 1); row >= 0 {
			regressors.SetRow(row, input[row:t+1])
			output[t] = floats.Dot(response, regressors.RawRowView(row)) + noiseStdDev*random.NormFloat64()
		}
	}
	return systems.Record{Inputs: [][]float64{input}, Output: output}, regressors
}

// The systems are drawn from the prior θ ~ N(0, I) of linear(plain(6)). With
// ridge γN = σ², the posterior is N(A⁻¹Φ'y, sA⁻¹) for A = Φ'Φ + σ²I, where s is
// the estimated noise variance.
func TestAddUncertainty_IsCalibratedOnSystemsFromThePrior(t *testing.T) {
	const systemCount, sampleCount, testCount, noiseStdDev = 300, 120, 30, 2.0
	expression := fmt.Sprintf("tune(linear(plain(%d)), gamma=%v)", lagCount, noiseStdDev*noiseStdDev/sampleCount)
	entry, err := catalogue.Builtin().Resolve(expression, catalogue.Options{Raw: true})
	if err != nil {
		t.Fatal(err)
	}
	for target, testNoise := range map[score.Target]float64{score.NoiselessOutput: 0, score.MeasuredOutput: noiseStdDev} {
		random, calibration := rand.New(rand.NewPCG(1, 2)), make([]float64, len(score.CalibrationLevels()))
		coverage := 0.0
		for range systemCount {
			response := make([]float64, lagCount)
			for i := range response {
				response[i] = random.NormFloat64()
			}
			identification, regressors := simulateFIR(random, response, sampleCount, noiseStdDev)
			record, testRegressors := simulateFIR(random, response, testCount, testNoise)
			test := systems.Test{Record: record}
			outcome, err := entry.Evaluate(t.Context(), systems.Dataset{Identification: identification, Test: test})
			if err != nil {
				t.Fatal(err)
			}
			result := outcome.Score
			if err := result.AddUncertainty(t.Context(), outcome.Model, test, target); err != nil {
				t.Fatal(err)
			}
			coverage += result.Coverage / systemCount
			floats.AddScaled(calibration, 1.0/systemCount, result.Calibration)

			var precision, covariance mat.Dense
			precision.Mul(regressors.T(), regressors)
			for i := range lagCount {
				precision.Set(i, i, precision.At(i, i)+noiseStdDev*noiseStdDev)
			}
			if err := covariance.Inverse(&precision); err != nil {
				t.Fatal(err)
			}
			outputs, expected := mat.NewVecDense(sampleCount, identification.Output[lagCount-1:]), 0.0
			var correlation mat.VecDense
			correlation.MulVec(regressors.T(), outputs)
			for i, measured := range result.Measured {
				x := testRegressors.RowView(i)
				variance := mat.Inner(x, &covariance, x)
				if target == score.MeasuredOutput {
					variance++
				}
				variance *= outcome.Summary.NoiseVariance
				residual := measured - mat.Inner(x, &covariance, &correlation)
				expected += (math.Log(2*math.Pi*variance) + residual*residual/variance) / 2 / testCount
			}
			if !numeric.IsClose(result.NLPD, expected, 1e-7) {
				t.Fatalf("target %d: NLPD is %v, expected %v", target, result.NLPD, expected)
			}
		}
		if !numeric.IsClose(coverage, score.BandLevel, 0.015) || !floats.EqualApprox(calibration, score.CalibrationLevels(), 0.03) {
			t.Errorf("target %d: coverage is %.3f and calibration %.3f, expected the nominal levels", target, coverage, calibration)
		}
	}
}

// fixedBandModel is an identityModel with given standard deviations.
type fixedBandModel struct {
	identityModel
	stdDevs []float64
}

func (m fixedBandModel) PredictStdDev(_ context.Context, record systems.Record, _ []int) ([]float64, error) {
	if rows := record.Measured(0); len(rows) > 0 {
		return nil, fmt.Errorf("the test outputs of rows %v were passed to the model", rows)
	}
	return m.stdDevs, nil
}

func TestAddUncertainty_HandlesDegenerateBands(t *testing.T) {
	test := systems.Test{Inputs: [][]float64{{1, 3, 2}}, Output: []float64{1, 3, 0}}
	for name, c := range map[string]struct {
		model         estimators.Model
		isScored      bool
		expectedError bool
	}{
		"no band":       {identityModel{}, false, false},
		"zero variance": {fixedBandModel{stdDevs: []float64{0, 1, 1}}, true, false},
		"NaN":           {fixedBandModel{stdDevs: []float64{1, math.NaN(), 1}}, false, true},
		"negative":      {fixedBandModel{stdDevs: []float64{1, -1, 1}}, false, true},
		"wrong length":  {fixedBandModel{stdDevs: []float64{1}}, false, true},
	} {
		result, err := score.EvaluateModel(t.Context(), c.model, test)
		if err != nil {
			t.Fatal(err)
		}
		err = result.AddUncertainty(t.Context(), c.model, test, score.NoiselessOutput)
		if (err != nil) != c.expectedError || numeric.IsFinite(result.NLPD) != c.isScored || (result.Coverage == 2.0/3) != c.isScored {
			t.Errorf("%s: coverage %v, NLPD %v, error %v", name, result.Coverage, result.NLPD, err)
		}
	}
}
