package score_test

import (
	"context"
	"math"
	"testing"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/score"
	"montecarlo/systems"
)

// identityModel is a linear model that predicts its input, regardless of its impulse response.
type identityModel struct{ response estimators.ImpulseResponse }

func (identityModel) Summary() estimators.Summary { return estimators.Summary{} }

func (identityModel) Predict(_ context.Context, record systems.Record, _ []int) ([]float64, error) {
	return record.Inputs[0], nil
}

func (m identityModel) ImpulseResponses(context.Context) ([]estimators.ImpulseResponse, error) {
	return []estimators.ImpulseResponse{m.response}, nil
}

func TestModel_FollowsEquation35(t *testing.T) {
	test := systems.Test{
		Inputs: [][]float64{{1, 3, 1, 4}}, Output: []float64{1, 3, 1, 3},
		ImpulseResponse: []float64{2, 2, 0, 0},
	}
	for name, c := range map[string]struct {
		lags, mean []float64
		impulseFit float64
	}{
		"a short response":              {[]float64{0, 1}, []float64{2, 1}, 50},
		"a long response":               {[]float64{0, 1, 2, 3, 4}, []float64{2, 2, 0, 0, 0.5}, 75},
		"a response in continuous time": {[]float64{0, 0.25, 0.5, 0.75}, []float64{2, 2, 0, 0}, math.NaN()},
	} {
		actual, err := score.EvaluateModel(t.Context(), identityModel{estimators.ImpulseResponse{Lags: c.lags, Mean: c.mean}}, test)
		if err != nil || actual.Fit != 50 || actual.RMSE != 0.5 {
			t.Errorf("%s: got %+v, %v", name, actual, err)
		}
		if bothNaN := math.IsNaN(actual.ImpulseFit) && math.IsNaN(c.impulseFit); !bothNaN && !numeric.IsClose(actual.ImpulseFit, c.impulseFit, 1e-12) {
			t.Errorf("%s: the impulse fit is %v, expected %v", name, actual.ImpulseFit, c.impulseFit)
		}
	}
}
