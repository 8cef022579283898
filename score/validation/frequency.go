package validation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
)

// ErrNoLinearPart reports a model that has no transfer function.
var ErrNoLinearPart = errors.New("the model has no linear part in discrete time, so it has no frequency response")

// The default grid is logarithmic, from defaultLowestFrequency to π.
const (
	defaultFrequencyCount  = 400
	defaultLowestFrequency = math.Pi / 1000
)

// FrequencyResponse is G(e^iω) for one input.
type FrequencyResponse struct {
	// Frequencies are in radians per sample.
	Frequencies []float64
	// Magnitude is in the data's units, and Phase in radians, continuous from frequency 0.
	Magnitude, Phase []float64
	// MagnitudeStdDev and PhaseStdDev are first-order in the coefficients' errors.
	// They are nil if the model has no covariance.
	MagnitudeStdDev, PhaseStdDev []float64
}

// ComputeFrequencyResponses returns the response to each input, at increasing
// frequencies in (0, π], or on a default grid if they are nil.
func ComputeFrequencyResponses(ctx context.Context, model estimators.Model, frequencies []float64) ([]FrequencyResponse, error) {
	linear, ok := model.(estimators.LinearPart)
	if !ok {
		return nil, ErrNoLinearPart
	}
	if len(frequencies) == 0 {
		frequencies = floats.LogSpan(make([]float64, defaultFrequencyCount), defaultLowestFrequency, math.Pi)
		frequencies[len(frequencies)-1] = math.Pi
	}
	if !slices.IsSorted(frequencies) || !(frequencies[0] > 0 && frequencies[len(frequencies)-1] <= math.Pi) {
		return nil, fmt.Errorf("the frequencies must increase within (0, π]; they run from %v to %v", frequencies[0], frequencies[len(frequencies)-1])
	}
	functions, err := linear.TransferFunctions(ctx)
	if err != nil {
		return nil, err
	}
	if len(functions) == 0 {
		return nil, ErrNoLinearPart
	}
	responses := make([]FrequencyResponse, len(functions))
	for i, g := range functions {
		responses[i] = computeResponse(g, frequencies)
	}
	return responses, ctx.Err()
}

func computeResponse(g estimators.TransferFunction, frequencies []float64) FrequencyResponse {
	r := FrequencyResponse{Frequencies: slices.Clone(frequencies)}
	// The phase is unwrapped in frequency steps Δω with Δω × (longest lag) ≤ π/4.
	maxStep := math.Pi / float64(4*(len(g.Numerator)+len(g.Denominator)+1))
	previous := min(frequencies[0], maxStep)
	value, _ := evaluateTransferFunction(g, previous)
	phase := cmplx.Phase(value)
	for _, frequency := range frequencies {
		for previous < frequency {
			previous = min(previous+maxStep, frequency)
			value, _ = evaluateTransferFunction(g, previous)
			phase += math.Remainder(cmplx.Phase(value)-phase, 2*math.Pi)
		}
		r.Magnitude, r.Phase = append(r.Magnitude, cmplx.Abs(value)), append(r.Phase, phase)
	}
	if g.Covariance != nil {
		r.addStdDevs(g)
	}
	return r
}

// evaluateTransferFunction returns G = B/A and A at z = e^iω, by Horner's rule.
func evaluateTransferFunction(g estimators.TransferFunction, frequency float64) (value, denominator complex128) {
	shift := cmplx.Rect(1, -frequency)
	for _, b := range slices.Backward(g.Numerator) {
		value = value*shift + complex(b, 0)
	}
	for _, a := range slices.Backward(g.Denominator) {
		denominator = (denominator + complex(a, 0)) * shift
	}
	return value / (1 + denominator), 1 + denominator
}

// addStdDevs propagates the covariance through ∂G/∂b_i = z⁻ⁱ/A and ∂G/∂a_j = -G z⁻ʲ/A.
// With d = e^(-i arg G) ∂G, ∂|G| = Re d and ∂(arg G) = Im d / |G|.
func (r *FrequencyResponse) addStdDevs(g estimators.TransferFunction) {
	gradients := mat.NewDense(2*len(r.Frequencies), len(g.Numerator)+len(g.Denominator), nil)
	for k, frequency := range r.Frequencies {
		value, denominator := evaluateTransferFunction(g, frequency)
		scale := cmplx.Rect(1, -r.Phase[k]) / denominator
		setColumn := func(column, lag int, factor complex128) {
			derivative := factor * cmplx.Rect(1, -frequency*float64(lag))
			gradients.Set(2*k, column, real(derivative))
			gradients.Set(2*k+1, column, imag(derivative))
		}
		for i := range g.Numerator {
			setColumn(i, i, scale)
		}
		for j := range g.Denominator {
			setColumn(len(g.Numerator)+j, j+1, -value*scale)
		}
	}
	var products mat.Dense
	products.Mul(gradients, g.Covariance)
	computeStdDev := func(row int) float64 {
		return math.Sqrt(max(floats.Dot(products.RawRowView(row), gradients.RawRowView(row)), 0))
	}
	for k, magnitude := range r.Magnitude {
		// Where the response is smaller than its error, the phase is undetermined.
		phaseStdDev := math.Pi
		if tangentialStdDev := computeStdDev(2*k + 1); tangentialStdDev < math.Pi*magnitude {
			phaseStdDev = tangentialStdDev / magnitude
		}
		r.MagnitudeStdDev, r.PhaseStdDev = append(r.MagnitudeStdDev, computeStdDev(2*k)), append(r.PhaseStdDev, phaseStdDev)
	}
}
