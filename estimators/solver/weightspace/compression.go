package weightspace

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/internal/lagged"
)

// compression replaces N rows by r rows with the same likelihood, for noise of order p.
//
// The explicit rows are kept as they are, with their dense covariance: those
// within p steps of a segment's start or of its transient. On every other row the
// noise's prediction-error filter leaves a white innovation. Filtering combines
// neighbouring columns, so one Gram factor on p more lags serves every filter.
type compression struct {
	data  *regressors.Data
	order int
	// explicit holds rows of [Φ 1 y], and gramFactor those of the factor on p more
	// lags. Both are scaled by √rowFraction.
	explicit   [][]float64
	gramFactor *mat.Dense
	// rowFraction is r/N.
	rowFraction float64
	// unfiltered is the compressed problem without the prediction-error filter.
	unfiltered exact.Problem
}

// partitionRows returns the indices of the explicit rows, and the steps of the
// others. After a gap in the output the filter does not apply, so all rows are explicit,
// and only the length of explicitIndices is meaningful.
func partitionRows(d *regressors.Data, order int) (explicitIndices, steps []int) {
	if order == 0 && !d.HasTransient() {
		return nil, d.X.Rows
	}
	for i, step := range d.X.Rows {
		segment := d.Segments[d.FindSegment(step)]
		switch {
		case step < segment.TransientEnd+order:
			explicitIndices = append(explicitIndices, i)
		case i >= order && d.X.Rows[i-order] == step-order:
			steps = append(steps, step)
		default:
			return make([]int, len(d.Y)), nil
		}
	}
	return explicitIndices, steps
}

// countCompressedRows returns an upper bound on r.
func countCompressedRows(d *regressors.Data, order int) int {
	explicitIndices, _ := partitionRows(d, order)
	return len(explicitIndices) + regressors.NewDesignMatrix(d.X).Cols() + (len(d.X.Channels)+1)*order + 2
}

// buildAugmentedMatrix returns [Φ 1 y] at some steps, with extraLags more lags of each channel and of y.
func buildAugmentedMatrix(d *regressors.Data, steps []int, extraLags int) lagged.Matrix {
	augmented, y := regressors.NewDesignMatrix(regressors.WithRows(d.X, steps)), make([]float64, d.X.Rows[len(d.Y)-1]+1)
	for i := range augmented.Signals {
		augmented.Signals[i].Lags += extraLags
	}
	for i, step := range d.X.Rows {
		y[step] = d.Y[i]
	}
	augmented.Signals = append(augmented.Signals,
		lagged.Signal{Values: slices.Repeat([]float64{1}, len(y)), Lags: 1}, lagged.Signal{Values: y, Lags: 1 + extraLags})
	return augmented
}

func compress(ctx context.Context, d *regressors.Data, process noise.Process) (*compression, error) {
	c := &compression{data: d, order: process.Order()}
	if err := solver.CheckAvailableMemory(len(d.Y), EstimateBytes(len(d.Y), countCompressedRows(d, c.order))); err != nil {
		return nil, err
	}
	explicitIndices, steps := partitionRows(d, c.order)
	var err error
	if c.gramFactor, err = buildAugmentedMatrix(d, steps, c.order).GramFactor(ctx); err != nil {
		return nil, err
	}
	rowCount := len(explicitIndices) + c.gramFactor.RawMatrix().Rows
	c.rowFraction = float64(rowCount) / float64(len(d.Y))
	c.gramFactor.Scale(math.Sqrt(c.rowFraction), c.gramFactor)
	for _, i := range explicitIndices {
		var row []float64
		for _, channel := range d.X.Channels {
			for lag := range channel.Lags {
				row = append(row, channel.At(d.X.Rows[i], lag))
			}
		}
		row = append(row, 1, d.Y[i])
		floats.Scale(math.Sqrt(c.rowFraction), row)
		c.explicit = append(c.explicit, row)
	}
	c.unfiltered.Noise, c.unfiltered.OmittedRows = noise.NewModel(process, d.Select(explicitIndices)), len(d.Y)-rowCount
	c.unfiltered = c.buildProblem([]float64{1}, true)
	return c, nil
}

// whiten returns the compressed problem with filter applied to the Gram factor's rows, which makes
// their noise white. The explicit rows are unchanged.
func (c *compression) whiten(filter noise.Filter) exact.Problem {
	if c.order == 0 {
		return c.unfiltered
	}
	problem := c.buildProblem(filter.Coefficients, true)
	problem.Data.X.Fitted = c.unfiltered.Data.X
	return problem
}

// buildProblem returns a problem whose rows are the explicit rows (zeros unless includeExplicit), then
// the Gram factor's rows filtered by coefficients.
func (c *compression) buildProblem(coefficients []float64, includeExplicit bool) exact.Problem {
	columnCount, rank := regressors.NewDesignMatrix(c.data.X).Cols(), c.gramFactor.RawMatrix().Rows
	rows := mat.NewDense(len(c.explicit)+rank, columnCount+2, nil)
	for i := 0; includeExplicit && i < len(c.explicit); i++ {
		rows.SetRow(i, c.explicit[i])
	}
	for k := range rank {
		source, target := c.gramFactor.RawRowView(k), rows.RawRowView(len(c.explicit)+k)
		for _, channel := range c.data.X.Channels {
			for j, coefficient := range coefficients {
				floats.AddScaled(target[:channel.Lags], coefficient, source[j:][:channel.Lags])
			}
			source, target = source[channel.Lags+c.order:], target[channel.Lags:]
		}
		target[0], target[1] = floats.Sum(coefficients)*source[0], floats.Dot(coefficients, source[1:][:len(coefficients)])
	}
	data, problem := *c.data, c.unfiltered
	data.X, data.Y = regressors.FromDesignMatrix(c.data.X.Channels, rows), mat.Col(nil, columnCount+1, rows)
	problem.Data, problem.InterceptColumn = &data, mat.Col(nil, columnCount, rows)
	return problem
}
