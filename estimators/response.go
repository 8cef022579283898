package estimators

import (
	"context"
	"math"
	"slices"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
)

// linearModel is a model that is a convolution of its inputs.
type linearModel struct {
	*model
	// lags are 0, 1, 2, ... after the delay, or instants in continuous time.
	lags []float64
}

// wrapIfLinear returns m as a Linear model if k is linear and has no past outputs, and otherwise m
// itself.
func (m *model) wrapIfLinear(k kernel.Kernel, theta []float64, x *kernel.Regressors) Model {
	switch linearity := kernel.ClassifyLinearity(k); {
	case linearity == kernel.Nonlinear || m.summary.Feedback:
		return m
	case linearity == kernel.ContinuousTime:
		return linearModel{m, kernel.ListImpulseResponseTimes(k, theta, x)}
	default:
		return linearModel{m, listLags(min(k.Memory().Inputs, m.Lags.Inputs))}
	}
}

func listLags(count int) []float64 {
	lags := make([]float64, count)
	for i := range lags {
		lags[i] = float64(i)
	}
	return lags
}

// ImpulseResponses implements Linear. They are the posterior of the output
// after a unit impulse, equations (21) and (24), at the tuned hyperparameters.
func (m linearModel) ImpulseResponses(ctx context.Context) ([]ImpulseResponse, error) {
	var responses []ImpulseResponse
	for c, input := range m.Inputs {
		points := regressors.NewImpulse(m.channels, c, len(m.lags))
		points.Times = m.lags
		mean, err := m.Posterior.NewPredictor()(ctx, points)
		if err != nil {
			return nil, err
		}
		deviation, err := m.Posterior.Variances(ctx, points)
		if err != nil {
			return nil, err
		}
		gain := m.Output.Scale / input.Scale
		for i := range mean {
			mean[i], deviation[i] = gain*mean[i], gain*math.Sqrt(deviation[i])
		}
		response := ImpulseResponse{slices.Clone(m.lags), mean, deviation}
		if zeros := make([]float64, m.Delay()); m.Delay() > 0 {
			response = ImpulseResponse{listLags(m.Delay() + len(mean)), slices.Concat(zeros, mean), slices.Concat(zeros, deviation)}
		}
		responses = append(responses, response)
	}
	return responses, nil
}
