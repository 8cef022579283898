package auto

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

const (
	// foldCount is the number of contiguous folds. Of a record that is too long for the
	// exact solver only the last is held out, up to maxHeldOutRows rows.
	foldCount, maxHeldOutRows = 5, 10_000
	// initialRowCount rows at the start of each segment are never held out, since
	// they are the initial condition of a free run.
	initialRowCount = 20
)

// splitFolds returns the rows of each fold that is held out.
func splitFolds(record systems.Record) [][]int {
	var rows []int
	for _, segment := range record.Segments() {
		own := slices.DeleteFunc(record.Measured(segment.Start), func(t int) bool { return t >= segment.End })
		rows = append(rows, own[min(initialRowCount, len(own)):]...)
	}
	size := (len(rows) + foldCount - 1) / foldCount
	if len(rows) > maxExactRows {
		return [][]int{rows[len(rows)-min(size, maxHeldOutRows):]}
	}
	return slices.Collect(slices.Chunk(rows, max(size, 1)))
}

// computeHeldOutErrors refits a candidate without each fold, and simulates the fold as a
// test would. The run starts half a fold early, so that a model gains little from
// the measured outputs that initialise it. It returns nil if a run fails or diverges.
func computeHeldOutErrors(ctx context.Context, record systems.Record, c candidate, folds [][]int) (residuals []float64) {
	for _, fold := range folds {
		model, err := c.refit(record.WithoutOutputs(fold))
		if err != nil {
			return nil
		}
		for _, segment := range record.Segments() {
			rows := slices.DeleteFunc(slices.Clone(fold), func(t int) bool { return t < segment.Start || t >= segment.End })
			if len(rows) == 0 {
				continue
			}
			predictions, err := simulateRows(ctx, record, model, segment, rows, len(fold)/2)
			if err != nil || !numeric.IsFinite(floats.Sum(predictions)) {
				return nil
			}
			for i, t := range rows {
				residuals = append(residuals, predictions[i]-record.Output[t])
			}
		}
	}
	return residuals
}

// simulateRows predicts rows of a segment in a free run that starts up to leadRowCount rows before them.
func simulateRows(ctx context.Context, record systems.Record, model estimators.Model, segment systems.Segment, rows []int, leadRowCount int) ([]float64, error) {
	measured := slices.DeleteFunc(record.Measured(segment.Start), func(t int) bool { return t >= rows[0] })
	lead := measured[max(len(measured)-leadRowCount, min(initialRowCount, len(measured))):]
	requested := slices.Concat(lead, rows)
	visible := record
	visible.Output = slices.Clone(visible.Output)
	floats.AddConst(math.NaN(), visible.Output[requested[0]:])
	predictions, err := model.Predict(ctx, visible, requested)
	if err != nil {
		return nil, err
	}
	return predictions[len(lead):], nil
}

// pruneErrors sets to nil the errors whose median magnitude exceeds maxMedianRatio times the lowest.
// Greedy selection would use them to cancel other errors by chance. The median keeps a
// candidate that fails only where its fold lies outside the other rows' range.
func pruneErrors(heldOutErrors [][]float64) [][]float64 {
	const maxMedianRatio = 2
	medians := slices.Repeat([]float64{math.Inf(1)}, len(heldOutErrors))
	for i, residuals := range heldOutErrors {
		if magnitudes := slices.Clone(residuals); residuals != nil {
			for t, residual := range residuals {
				magnitudes[t] = math.Abs(residual)
			}
			slices.Sort(magnitudes)
			medians[i] = magnitudes[len(magnitudes)/2]
		}
	}
	pruned := slices.Clone(heldOutErrors)
	for i, median := range medians {
		if median > maxMedianRatio*slices.Min(medians) {
			pruned[i] = nil
		}
	}
	return pruned
}

// countIndependentErrors returns the number of independent errors whose mean square is as
// precise as that of some correlated ones: N / Σ_k ρ_k², over the lags until ρ first turns negative.
// A slow drift makes that too small for any gain to count, so it is at least foldCount.
func countIndependentErrors(residuals []float64) float64 {
	n, sum := len(residuals), 1.0
	for lag, total := 1, floats.Dot(residuals, residuals); lag < n; lag++ {
		correlation := floats.Dot(residuals[lag:], residuals[:n-lag]) / total
		if !(correlation > 0) {
			break
		}
		sum += 2 * correlation * correlation
	}
	return max(float64(n)/sum, foldCount)
}

func computeOutputStdDev(record systems.Record) float64 {
	return stat.PopStdDev(slices.DeleteFunc(slices.Clone(record.Output), math.IsNaN), nil)
}

// computeRMSE returns +Inf for a candidate without errors.
func computeRMSE(residuals []float64) float64 {
	if residuals == nil {
		return math.Inf(1)
	}
	return floats.Norm(residuals, 2) / math.Sqrt(float64(len(residuals)))
}
