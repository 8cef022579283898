package ensemble

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/freerun"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver/exact"
)

// foldCount is the number of contiguous folds of the cross-validation.
const foldCount = 8

func splitFolds(rowCount int) []exact.Fold {
	folds := make([]exact.Fold, foldCount)
	for i := range folds {
		folds[i] = exact.Fold{First: i * rowCount / foldCount, End: (i + 1) * rowCount / foldCount}
	}
	return folds
}

// selectFoldCentres returns the data of at most maxRowCount rows: the middle of each fold.
func selectFoldCentres(d *regressors.Data, maxRowCount int) *regressors.Data {
	var indices []int
	for _, fold := range splitFolds(len(d.Y)) {
		excess := max(fold.End-fold.First-maxRowCount/foldCount, 0)
		for i := fold.First + excess/2; i < fold.End-(excess+1)/2; i++ {
			indices = append(indices, i)
		}
	}
	return d.Select(indices)
}

// computeHeldOutErrors returns, for the solver's last solution, the error at each row
// of a free run over its fold by the network that is fitted to the other folds. Each
// run starts from the measured outputs before it.
func computeHeldOutErrors(ctx context.Context, s *exact.Solver, d *regressors.Data, sections kernel.Sections) ([]float64, error) {
	models, err := s.HoldOut(ctx, splitFolds(len(d.Y)))
	if err != nil {
		return nil, err
	}
	residuals := make([]float64, len(d.Y))
	// Folds in one batch must not read each other's predictions. They advance in lockstep, so that
	// holds if their first rows are at least d.Lags.Outputs apart.
	stride := (max(d.Lags.Outputs, 1)-1)/(len(d.Y)/foldCount) + 1
	for first := range min(stride, foldCount) {
		var batch []exact.HoldOutModel
		for i := first; i < foldCount; i += stride {
			batch = append(batch, models[i])
		}
		if err := simulateFolds(ctx, residuals, d, sections, batch); err != nil {
			return nil, err
		}
	}
	return residuals, nil
}

// simulateFolds simulates each model over its fold, and writes the errors at those rows.
func simulateFolds(ctx context.Context, residuals []float64, d *regressors.Data, sections kernel.Sections, models []exact.HoldOutModel) error {
	const size = kernel.BlockSize
	x, bound, b := d.X, math.Inf(1), kernel.NewBlock(0, nil)
	if d.Lags.Outputs > 0 {
		x, bound = regressors.WithPastOutputs(x, slices.Clone(regressors.GetPastOutputs(x))), freerun.MeasurePeaks(x).ComputeBound(x)
	}
	var runs [][]int
	for _, model := range models {
		runs = append(runs, x.Rows[model.First:model.End])
	}
	return freerun.Simulate(x, runs, func(points *kernel.Regressors, runIndices []int, stepIndex int) ([]float64, error) {
		matrix, means := sections.At(points), make([]float64, len(runIndices))
		for row := 0; row < len(d.Y); row += size {
			matrix.Fill(b.Move(row, 0, len(runIndices)))
			for j, run := range runIndices {
				means[j] += floats.Dot(b.Values[j*size:][:size], models[run].Weights[row:][:size])
			}
		}
		for j, run := range runIndices {
			i := models[run].First + stepIndex
			means[j] = min(max(means[j]+models[run].Intercept, -bound), bound)
			residuals[i] = means[j] - d.Y[i]
		}
		return means, ctx.Err()
	})
}
