package estimators_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/kernel"
)

func TestTransferFunctions_RecoverARecursion(t *testing.T) {
	record := fixture.GenerateRecursion(1, 400, 1e-3, fixture.ComputeResonantOutput)
	floats.Scale(3, record.Output)
	function := fixture.Must(fitModel(t, estimators.Network{Kernel: arx}, record).(estimators.LinearPart).TransferFunctions(t.Context()))(t)[0]
	fixture.AssertNear(t, "coefficients", slices.Concat(function.Numerator, function.Denominator), []float64{3, -1.2, 0.5}, 1e-3)

	if _, err := fitModel(t, estimators.Network{Kernel: gaussianNARX}, record).(estimators.LinearPart).TransferFunctions(t.Context()); !errors.Is(err, estimators.ErrNoLinearPart) {
		t.Errorf("a Gaussian kernel gave the error %v", err)
	}
}

func TestTransferFunctions_MatchImpulseResponses(t *testing.T) {
	record, delayed := fixture.GenerateTwoInputRecord(1, 200, false), estimators.Regressors{Delay: 2}
	for name, e := range map[string]estimators.Estimator{
		"network":       estimators.Network{Kernel: kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.TC{Lags: 8}}, Regressors: delayed},
		"least squares": estimators.LeastSquares{Memories: []int{8}, Regressors: delayed},
	} {
		model := fitModel(t, e, record)
		responses := fixture.Must(model.(estimators.Linear).ImpulseResponses(t.Context()))(t)
		for input, function := range fixture.Must(model.(estimators.LinearPart).TransferFunctions(t.Context()))(t) {
			deviations := make([]float64, len(function.Numerator))
			for i := range deviations {
				deviations[i] = math.Sqrt(function.Covariance.At(i, i))
			}
			fixture.AssertNear(t, name+": mean", function.Numerator, responses[input].Mean, 1e-9)
			fixture.AssertNear(t, name+": deviation", deviations, responses[input].StdDev, 1e-6)
		}
	}
}
