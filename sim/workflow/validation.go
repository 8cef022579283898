package workflow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
	"montecarlo/score/validation"
	"montecarlo/sim/store"
	"montecarlo/systems/measured"
)

// kStep is the OutputResult.Prediction of a request with a horizon.
const kStep store.Prediction = "k-step"

func checkHorizon(horizon int, scoring measured.Scoring) error {
	switch {
	case horizon < 0:
		return fmt.Errorf("the horizon is %d, and must be at least 1", horizon)
	case horizon > 0 && scoring.OneStep:
		return errors.New("--horizon and --one-step are mutually exclusive")
	}
	return nil
}

// Residuals is the validation.ResidualAnalysis of one record.
type Residuals struct {
	Record            string        `json:"record"`
	Autocorrelation   Correlation   `json:"autocorrelation"`
	CrossCorrelations []Correlation `json:"cross_correlations"`
}

// Correlation is validation.Correlation, for JSON.
type Correlation struct {
	Lags   []int         `json:"lags"`
	Values store.Numbers `json:"values"`
	Bound  Nullable      `json:"bound"`
	PValue Nullable      `json:"p_value"`
}

func convertCorrelation(c validation.Correlation) Correlation {
	return Correlation{c.Lags, c.Values, Nullable(c.Bound), Nullable(c.PValue)}
}

// AddResiduals analyses each output's residuals on each record of ListPredictedRecordings.
func (e *Evaluation) AddResiduals(ctx context.Context) error {
	scoring := e.Data.Scoring
	scoring.OneStep = true
	for _, recording := range e.ListPredictedRecordings() {
		for output, b := range e.models.bind(ctx, recording, scoring) {
			if b.err != nil {
				return b.err
			}
			analysis, err := validation.AnalyzeResiduals(ctx, b.model, b.test.Record, b.test.Skip, validation.DefaultMaxLag)
			if err != nil {
				return fmt.Errorf("%s: %w", recording.Describe(), err)
			}
			residuals := Residuals{Record: recording.Describe(), Autocorrelation: convertCorrelation(analysis.Autocorrelation)}
			for _, c := range analysis.CrossCorrelations[:len(recording.Inputs)] {
				residuals.CrossCorrelations = append(residuals.CrossCorrelations, convertCorrelation(c))
			}
			e.Results[output].Residuals = append(e.Results[output].Residuals, residuals)
		}
	}
	return nil
}

// FrequencyResponse is the validation.FrequencyResponse of one input, with its phase in degrees.
type FrequencyResponse struct {
	Frequencies     store.Numbers `json:"frequency"`
	Magnitude       store.Numbers `json:"magnitude"`
	MagnitudeStdDev store.Numbers `json:"magnitude_sd,omitempty"`
	Phase           store.Numbers `json:"phase"`
	PhaseStdDev     store.Numbers `json:"phase_sd,omitempty"`
}

// AddFrequencyResponses computes each output's response to each input.
func (e *Evaluation) AddFrequencyResponses(ctx context.Context) error {
	responses := make([][]validation.FrequencyResponse, len(e.models))
	for output, m := range e.models {
		var err error
		responses[output], err = validation.ComputeFrequencyResponses(ctx, m.Model, nil)
		if errors.Is(err, validation.ErrNoLinearPart) || errors.Is(err, estimators.ErrNoLinearPart) {
			return newInputErrorf("%s: %w; try linear(tc), arx or oe", m.label, err)
		} else if err != nil {
			return err
		}
	}
	inputCount := len(e.ListInputNames())
	if e.models.hasCoupled() {
		if err := closeCouplingLoop(responses, inputCount); err != nil {
			return err
		}
	}
	for output := range responses {
		for _, r := range responses[output][:inputCount] {
			floats.Scale(180/math.Pi, r.Phase)
			floats.Scale(180/math.Pi, r.PhaseStdDev)
			e.Results[output].FrequencyResponses = append(e.Results[output].FrequencyResponses,
				FrequencyResponse{r.Frequencies, r.Magnitude, r.MagnitudeStdDev, r.Phase, r.PhaseStdDev})
		}
	}
	return nil
}

// closeCouplingLoop replaces the responses G of the coupled models to the inputs by
// (I - z⁻¹H)⁻¹G, where H holds their responses to the other outputs. A complex
// system AX = B is solved as the real one [Re A, -Im A; Im A, Re A] [Re X; Im X] = [Re B; Im B].
func closeCouplingLoop(responses [][]validation.FrequencyResponse, inputCount int) error {
	n := len(responses)
	for k, frequency := range responses[0][0].Frequencies {
		a, b := mat.NewDense(2*n, 2*n, nil), mat.NewDense(2*n, inputCount, nil)
		for i, row := range responses {
			a.Set(i, i, 1)
			a.Set(n+i, n+i, 1)
			for input, r := range row[:inputCount] {
				g := cmplx.Rect(r.Magnitude[k], r.Phase[k])
				b.Set(i, input, real(g))
				b.Set(n+i, input, imag(g))
			}
			for j, r := range row[inputCount:] {
				if j >= i {
					j++
				}
				h := -cmplx.Rect(r.Magnitude[k], r.Phase[k]-frequency)
				a.Set(i, j, real(h))
				a.Set(i, n+j, -imag(h))
				a.Set(n+i, j, imag(h))
				a.Set(n+i, n+j, real(h))
			}
		}
		var x mat.Dense
		if err := x.Solve(a, b); err != nil {
			return fmt.Errorf("the coupled models have a pole at %.3g rad/sample: %w", frequency, err)
		}
		for i, row := range responses {
			for input := 0; input < inputCount && len(row) > inputCount; input++ {
				r := &row[input]
				r.Magnitude[k], r.Phase[k] = cmplx.Polar(complex(x.At(i, input), x.At(n+i, input)))
				if r.MagnitudeStdDev, r.PhaseStdDev = nil, nil; k > 0 {
					r.Phase[k] = r.Phase[k-1] + math.Remainder(r.Phase[k]-r.Phase[k-1], 2*math.Pi)
				}
			}
		}
	}
	return nil
}
