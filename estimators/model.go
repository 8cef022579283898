package estimators

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/freerun"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/systems"
)

// ErrDiverged is the cause of a free run's failure when the model's own
// predictions, fed back, grow without bound.
var ErrDiverged = errors.New("the free run diverged")

// model is a posterior that predicts in the data's units.
type model struct {
	regressors.Scaling
	freerun.Model
	summary Summary
	process noise.Process
	// psi holds the parameters ψ of process.
	psi []float64
	// channels are those of the identification data.
	channels []kernel.Channel
	// linearComponent holds the linear terms of the kernel, or is nil if there are none.
	linearComponent kernel.Kernel
	// predictors holds solver.Predictor values, which are costly to build and not safe to share.
	predictors sync.Pool
}

// Summary implements Model.
func (m *model) Summary() Summary { return m.summary }

// EditSummary implements Annotatable.
func (m *model) EditSummary() *Summary { return &m.summary }

func addFlag(m Model, flag string) {
	summary := m.(Annotatable).EditSummary()
	summary.Flags = append(summary.Flags, flag)
}

// Predict implements Model.
func (m *model) Predict(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	predict, isReused := m.predictors.Get().(solver.Predictor)
	if !isReused {
		predict = m.Posterior.NewPredictor()
	}
	defer m.predictors.Put(predict)
	points, _, err := m.buildPoints(ctx, predict, record, rows)
	if err != nil {
		return nil, err
	}
	means, err := predict(ctx, points)
	for i, mean := range means {
		means[i] = m.Output.Invert(mean)
	}
	return means, err
}

// PredictStdDev implements ProbabilisticModel.
func (m *model) PredictStdDev(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	points, simulated, err := m.buildPoints(ctx, m.Posterior.NewPredictor(), record, rows)
	if err != nil {
		return nil, err
	}
	var deviations []float64
	if len(simulated) == 0 {
		deviations, err = m.Posterior.Variances(ctx, points)
	} else {
		deviations, err = m.PropagateVariances(ctx, points, simulated)
	}
	for i, variance := range deviations {
		deviations[i] = m.Output.Scale * math.Sqrt(variance)
	}
	return deviations, err
}

// NoiseAutocovariance implements ColouredNoiseModel.
func (m *model) NoiseAutocovariance(lagCount int) []float64 {
	autocovariance := m.process.Autocorrelation(m.psi, lagCount)
	floats.Scale(m.summary.NoiseVariance, autocovariance)
	return autocovariance
}

// buildPoints returns the regressors of a record's rows, and the time steps whose outputs are NaN in
// the record and were simulated to fill those regressors.
func (m *model) buildPoints(ctx context.Context, predict solver.Predictor, record systems.Record, rows []int) (*kernel.Regressors, []int, error) {
	if len(record.Inputs) != len(m.Inputs) {
		return nil, nil, fmt.Errorf("the model has %d inputs, and the record has %d", len(m.Inputs), len(record.Inputs))
	}
	layout := m.NewLayout(record)
	points := layout.BuildRegressors(rows)
	if m.Lags.Outputs == 0 || len(rows) == 0 {
		return points, nil, nil
	}
	var unmeasured []int
	for t, y := range record.Output[:rows[len(rows)-1]] {
		if math.IsNaN(y) {
			unmeasured = append(unmeasured, t)
		}
	}
	simulated, bound := layout.ToSteps(unmeasured), m.Peaks.ComputeBound(points)
	return points, simulated, freerun.Simulate(points, [][]int{simulated}, func(point *kernel.Regressors, _ []int, stepIndex int) ([]float64, error) {
		mean, err := predict(ctx, point)
		if err == nil && !(math.Abs(mean[0]) <= bound) {
			err = fmt.Errorf("%w after %d steps, at an output of %.3g", ErrDiverged, stepIndex+1, m.Output.Invert(mean[0]))
		}
		return mean, err
	})
}
