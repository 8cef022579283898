package parametric

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
	"montecarlo/internal/lti"
)

// maxImpulseLags bounds the length of an impulse response after its dead time.
const maxImpulseLags = 2000

// linearSystem is A(q) y = Σ_i B_i(q) u_i(t - delay_i) + c, in scaled units.
type linearSystem struct {
	orders
	data *dataset
	// theta is (b of each input, c unless the data are raw, a), and its
	// covariance is LLᵀ for L = covarianceRoot.
	theta          []float64
	covarianceRoot *mat.Dense
}

func (s linearSystem) numerator(input int) []float64 { return s.theta[input*s.nb:][:s.nb] }

func (s linearSystem) denominator() lti.Monic { return s.theta[len(s.theta)-s.na:] }

func (s linearSystem) constant() float64 {
	if s.data.isRaw {
		return 0
	}
	return s.theta[len(s.delays)*s.nb]
}

// gainScale converts an input's numerator to the data's units.
func (s linearSystem) gainScale(input int) float64 {
	return s.data.outputScaling.scale / s.data.inputScalings[input].scale
}

// listCoefficients returns a, b by lag, and c, in the data's units.
func (s linearSystem) listCoefficients() []estimators.Hyperparameter {
	list := appendSeries(nil, "a", s.denominator())
	constant := s.data.outputScaling.scale*s.constant() + s.denominator().EvaluateAtOne()*s.data.outputScaling.center
	for i, delay := range s.delays {
		for j, b := range s.numerator(i) {
			name := fmt.Sprint("b", delay+j, formatInputSuffix(s.data.Record, i))
			list = append(list, estimators.Hyperparameter{Name: name, Value: b * s.gainScale(i), Coefficient: true})
			constant -= b * s.gainScale(i) * s.data.inputScalings[i].center
		}
	}
	if !s.data.isRaw {
		list = append(list, estimators.Hyperparameter{Name: "c", Value: constant, Coefficient: true})
	}
	return list
}

// TransferFunctions implements estimators.LinearPart.
func (s linearSystem) TransferFunctions(ctx context.Context) ([]estimators.TransferFunction, error) {
	var functions []estimators.TransferFunction
	_, columnCount := s.covarianceRoot.Dims()
	for i, delay := range s.delays {
		numerator, root := make([]float64, delay+s.nb), mat.NewDense(delay+s.nb+s.na, columnCount, nil)
		floats.ScaleTo(numerator[delay:], s.gainScale(i), s.numerator(i))
		for j := range s.nb {
			floats.ScaleTo(root.RawRowView(delay+j), s.gainScale(i), s.covarianceRoot.RawRowView(i*s.nb+j))
		}
		for j := range s.na {
			root.SetRow(len(numerator)+j, s.covarianceRoot.RawRowView(len(s.theta)-s.na+j))
		}
		covariance := &mat.SymDense{}
		covariance.SymOuterK(1, root)
		functions = append(functions, estimators.TransferFunction{
			Numerator: numerator, Denominator: slices.Clone(s.denominator()), Covariance: covariance,
		})
	}
	return functions, ctx.Err()
}

// ImpulseResponses implements estimators.Linear. Each response ends where the
// slowest mode has decayed, or grown, by a factor of 1e4.
func (s linearSystem) ImpulseResponses(ctx context.Context) ([]estimators.ImpulseResponse, error) {
	decayLags := math.Log(1e4) / math.Abs(math.Log(s.denominator().SpectralRadius()))
	length := s.maxInputLag() + s.na + 1 + int(min(decayLags, maxImpulseLags))
	var responses []estimators.ImpulseResponse
	for i, delay := range s.delays {
		respond := func(theta []float64) []float64 {
			perturbed, response := s, make([]float64, length)
			perturbed.theta = theta
			floats.ScaleTo(response[delay:][:s.nb], s.gainScale(i), perturbed.numerator(i))
			perturbed.denominator().Divide(response)
			return response
		}
		variances, err := propagateVariance(ctx, s.theta, s.covarianceRoot, respond)
		if err != nil {
			return nil, err
		}
		lags := make([]float64, length)
		for lag := range variances {
			lags[lag], variances[lag] = float64(lag), math.Sqrt(variances[lag])
		}
		responses = append(responses, estimators.ImpulseResponse{Lags: lags, Mean: respond(s.theta), StdDev: variances})
	}
	return responses, nil
}
