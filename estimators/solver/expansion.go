package solver

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/linalg"
	"montecarlo/internal/parallel"
	"montecarlo/internal/simd"
)

// NewExpansionPredictor returns the function b + Σ_i c_i K(x_i, ·), given the
// sections at the centres x_i and the weights c, padded with zeros. isCoarse is kernel.Block.IsCoarse.
func NewExpansionPredictor(sections kernel.Sections, weights []float64, intercept float64, isCoarse bool) Predictor {
	var blocks []*kernel.Block
	return func(ctx context.Context, points *kernel.Regressors) ([]float64, error) {
		for len(blocks) < parallel.CoreCount(ctx) {
			blocks = append(blocks, kernel.NewBlock(0, nil))
			blocks[len(blocks)-1].IsCoarse = isCoarse
		}
		means := make([]float64, len(points.Rows))
		floats.AddConst(intercept*regressors.InterceptRegressor(points), means)
		return means, ForEachBatch(points, func(batch *kernel.Regressors, first int) error {
			matrix, count := sections.At(batch), len(batch.Rows)
			defer kernel.Release(matrix)
			return parallel.For(ctx, linalg.PanelCount(count), func(worker, panel int) {
				b, col := blocks[worker], panel*kernel.BlockSize
				for row := 0; row < len(weights); row += kernel.BlockSize {
					matrix.Fill(b.Move(row, col, count))
					simd.Active().MulVecTransposed(means[first+col:][:b.Cols()], 1, b.Values, weights[row:])
				}
			})
		})
	}
}

// ForEachBatch visits the points in batches, so that memory does not grow with their number.
func ForEachBatch(points *kernel.Regressors, visit func(batch *kernel.Regressors, first int) error) error {
	const batchSize = 80 * kernel.BlockSize
	for first := 0; first < len(points.Rows); first += batchSize {
		batch := regressors.WithRows(points, points.Rows[first:min(first+batchSize, len(points.Rows))])
		if err := visit(batch, first); err != nil {
			return err
		}
	}
	return nil
}
