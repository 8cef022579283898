// Package oracle selects among fitted models by their test fit, which bounds what any
// selection rule could achieve and cannot be done in practice.
package oracle

import (
	"context"
	"fmt"
	"math"

	"montecarlo/estimators"
	"montecarlo/score"
	"montecarlo/systems"
)

// Candidate is a member of the family and its test fit, which is NaN if its
// predictions could not be scored.
type Candidate struct {
	estimators.Candidate
	Fit float64
}

// Choice holds the best candidate, its score, and all candidates.
type Choice struct {
	Best       Candidate
	Score      score.Result
	Candidates []Candidate
}

// Choose fits every member of the family to the identification data alone,
// and returns the first with the best fit on the test data.
func Choose(ctx context.Context, family estimators.Family, data systems.Dataset) (Choice, error) {
	fitted, err := family.Candidates(ctx, data.Identification)
	if err != nil {
		return Choice{}, err
	}
	var choice Choice
	var scoreErr error
	bestIndex := -1
	for i, member := range fitted {
		result, err := score.EvaluateModel(ctx, member.Model, data.Test)
		if ctx.Err() != nil {
			return Choice{}, ctx.Err()
		}
		candidate := Candidate{member, result.Fit}
		switch {
		case err != nil:
			candidate.Fit, scoreErr = math.NaN(), err
		case bestIndex < 0 || candidate.Fit > choice.Candidates[bestIndex].Fit:
			bestIndex = i
		}
		choice.Candidates = append(choice.Candidates, candidate)
	}
	if bestIndex < 0 {
		return Choice{}, fmt.Errorf("no candidate could be scored: %w", scoreErr)
	}
	if choice.Best.Candidate, err = fitted[bestIndex].Finalize(ctx); err != nil {
		return Choice{}, err
	}
	choice.Score, err = score.EvaluateModel(ctx, choice.Best.Model, data.Test)
	choice.Best.Fit = choice.Score.Fit
	// Only Fit is updated. Listing the finalized model would make the candidates'
	// hyperparameters and NLLs depend on the test outputs, which selected it.
	choice.Candidates[bestIndex].Fit = choice.Best.Fit
	return choice, err
}

// Flags returns a warning if the best candidate is the last, since the optimum may lie beyond the range.
func (c Choice) Flags() []string {
	if last := len(c.Candidates) - 1; last > 0 && c.Best.Value == c.Candidates[last].Value {
		return []string{"oracle chose the largest " + c.Best.Name}
	}
	return nil
}
