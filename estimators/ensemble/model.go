package ensemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators"
	"montecarlo/systems"
)

// The hyperparameters that an ensemble adds to those of its members.
const (
	weightName  = "share"
	heldOutName = "held_out_rmse"
)

// model is a weighted mean of models, each of which runs on its own predictions.
type model struct {
	members []estimators.ProbabilisticModel
	weights []float64
	summary estimators.Summary
}

// addMember adds the model of the i-th estimator.
func (m *model) addMember(i int, member estimators.ProbabilisticModel, weight float64) {
	m.members, m.weights = append(m.members, member), append(m.weights, weight)
	memberSummary, s := member.Summary(), &m.summary
	if s.Samples, s.NLL = max(s.Samples, memberSummary.Samples), memberSummary.NLL; len(m.members) > 1 {
		s.NLL = math.NaN()
	}
	s.Feedback, s.NoiseVariance = s.Feedback || memberSummary.Feedback, s.NoiseVariance+weight*memberSummary.NoiseVariance
	s.EstimatesInitialState = s.EstimatesInitialState || memberSummary.EstimatesInitialState
	s.Hyperparameters = append(s.Hyperparameters, addMemberPrefix(i, memberSummary.Hyperparameters)...)
	for _, flag := range memberSummary.Flags {
		if flag != estimators.GapFlag { // all members have the same rows
			flag = formatMemberPrefix(i) + flag
		}
		if !slices.Contains(s.Flags, flag) {
			s.Flags = append(s.Flags, flag)
		}
	}
}

func formatMemberPrefix(i int) string { return fmt.Sprintf("k%d.", i+1) }

// addMemberPrefix returns the hyperparameters of member i under their names in an ensemble.
func addMemberPrefix(i int, memberValues []estimators.Hyperparameter) (prefixed []estimators.Hyperparameter) {
	for _, h := range memberValues {
		h.Name = formatMemberPrefix(i) + h.Name
		prefixed = append(prefixed, h)
	}
	return prefixed
}

// stripMemberPrefix is the inverse of addMemberPrefix.
func stripMemberPrefix(i int, prefixed []estimators.Hyperparameter) (memberValues []estimators.Hyperparameter) {
	for _, h := range prefixed {
		var isOwn bool
		if h.Name, isOwn = strings.CutPrefix(h.Name, formatMemberPrefix(i)); isOwn {
			memberValues = append(memberValues, h)
		}
	}
	return memberValues
}

func filterByName(all []estimators.Hyperparameter, names ...string) []estimators.Hyperparameter {
	return slices.DeleteFunc(slices.Clone(all), func(h estimators.Hyperparameter) bool { return !slices.Contains(names, h.Name) })
}

// Summary implements estimators.Model.
func (m *model) Summary() estimators.Summary { return m.summary }

// EditSummary implements estimators.Annotatable.
func (m *model) EditSummary() *estimators.Summary { return &m.summary }

// Predict implements estimators.Model.
func (m *model) Predict(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	mean, _, err := m.predictMembers(ctx, record, rows)
	return mean, err
}

// memberPrediction is the output of a member that contributes to a prediction.
type memberPrediction struct {
	member  estimators.ProbabilisticModel
	weight  float64
	outputs []float64
}

// predictMembers returns the ensemble's predictions, and those of its members. A member whose free
// run diverges is omitted. If all members with a nonzero weight diverge, those with a weight of
// zero are averaged instead.
func (m *model) predictMembers(ctx context.Context, record systems.Record, rows []int) (mean []float64, predictions []memberPrediction, err error) {
	var divergence error
	for _, isFallback := range []bool{false, true} {
		for i, member := range m.members {
			if (m.weights[i] == 0) != isFallback {
				continue
			}
			outputs, err := member.Predict(ctx, record, rows)
			switch {
			case errors.Is(err, estimators.ErrDiverged):
				divergence = err
			case err != nil:
				return nil, nil, err
			default:
				predictions = append(predictions, memberPrediction{member, cmp.Or(m.weights[i], 1), outputs})
			}
		}
		if predictions != nil {
			break
		}
	}
	if predictions == nil {
		return nil, nil, divergence
	}
	totalWeight := 0.0
	for _, p := range predictions {
		totalWeight += p.weight
	}
	mean = make([]float64, len(rows))
	for i := range predictions {
		predictions[i].weight /= totalWeight
		floats.AddScaled(mean, predictions[i].weight, predictions[i].outputs)
	}
	return mean, predictions, nil
}

// PredictStdDev implements estimators.ProbabilisticModel. It is that of the mixture,
// whose variance is Σ_k w_k (σ_k² + (ŷ_k - ŷ)²).
func (m *model) PredictStdDev(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	mean, predictions, err := m.predictMembers(ctx, record, rows)
	if err != nil {
		return nil, err
	}
	total := make([]float64, len(rows))
	for _, p := range predictions {
		deviations, err := p.member.PredictStdDev(ctx, record, rows)
		if err != nil {
			return nil, err
		}
		for row, deviation := range deviations {
			total[row] = math.Hypot(total[row], math.Sqrt(p.weight)*math.Hypot(deviation, p.outputs[row]-mean[row]))
		}
	}
	return total, nil
}
