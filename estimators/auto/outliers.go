package auto

import (
	"context"
	"math"

	"montecarlo/estimators"
	"montecarlo/estimators/diagnostics"
	"montecarlo/systems"
)

// outlierThreshold is the prediction error of an outlier, in standard deviations.
const outlierThreshold = 4

// findSuspectRows returns the rows of a stuck sensor, and those whose outputs are far
// from a robust linear prediction. Both lists are increasing.
func findSuspectRows(record systems.Record) (stuck, suspects []int) {
	// Outliers can mask a stuck range and vice versa, so each test excludes the rows of the other.
	suspects = diagnostics.FindOutliers(record)
	if stuck = diagnostics.ListRows(diagnostics.FindStuckRanges(record.WithoutOutputs(suspects))); len(stuck) > 0 {
		suspects = diagnostics.FindOutliers(record.WithoutOutputs(stuck))
	}
	return stuck, suspects
}

// confirmOutliers returns the suspects whose prediction error under the selected model, fitted without
// them, exceeds outlierThreshold. It also returns the model fitted to all other rows.
func confirmOutliers(ctx context.Context, cleaned systems.Record, selected candidate, identification systems.Record, suspects []int) (estimators.Model, []int, error) {
	if len(suspects) == 0 {
		return selected.model, nil, nil
	}
	model := selected.model.(estimators.ProbabilisticModel)
	means, err := model.Predict(ctx, cleaned, suspects)
	if err != nil {
		return model, suspects, ctx.Err()
	}
	deviations, err := model.PredictStdDev(ctx, cleaned, suspects)
	if err != nil {
		return model, suspects, ctx.Err()
	}
	var outliers []int
	for i, t := range suspects {
		variance := deviations[i]*deviations[i] + model.Summary().NoiseVariance
		if math.Abs(identification.Output[t]-means[i]) > outlierThreshold*math.Sqrt(variance) {
			outliers = append(outliers, t)
		}
	}
	if len(outliers) == len(suspects) {
		return model, outliers, nil
	}
	refitted, err := selected.refit(identification.WithoutOutputs(outliers))
	return refitted, outliers, err
}
