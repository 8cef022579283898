package regressors

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
	"montecarlo/internal/lagged"
)

// WithRows returns other rows of the same signals.
func WithRows(x *kernel.Regressors, rows []int) *kernel.Regressors {
	other := *x
	other.Rows = rows
	return &other
}

// GetPastOutputs returns the signal of the channel of past outputs.
func GetPastOutputs(x *kernel.Regressors) []float64 { return x.Channels[len(x.Channels)-1].Signal }

// WithPastOutputs returns the same rows, with another signal of past outputs.
func WithPastOutputs(x *kernel.Regressors, outputs []float64) *kernel.Regressors {
	other := *x
	other.Channels = slices.Clone(x.Channels)
	other.Channels[len(x.Channels)-1].Signal = outputs
	return &other
}

// NewDesignMatrix returns Φ, which has a column for each lag of each channel.
func NewDesignMatrix(x *kernel.Regressors) lagged.Matrix {
	phi := lagged.Matrix{Rows: x.Rows}
	for _, channel := range x.Channels {
		phi.Signals = append(phi.Signals, lagged.Signal{Values: channel.Signal, Lags: channel.Lags, Delay: channel.Delay()})
	}
	return phi
}

// FromDesignMatrix returns the regressors whose design matrix is the leading
// columns of phi. Each row has its own window of a synthetic signal.
func FromDesignMatrix(channels []kernel.Channel, phi *mat.Dense) *kernel.Regressors {
	x, stride := &kernel.Regressors{Channels: slices.Clone(channels)}, 0
	for _, channel := range channels {
		stride = max(stride, channel.Lags+1)
	}
	for k := range phi.RawMatrix().Rows {
		x.Rows = append(x.Rows, (k+1)*stride-1)
	}
	firstColumn := 0
	for c, channel := range channels {
		signal := make([]float64, len(x.Rows)*stride)
		for k, t := range x.Rows {
			for i, value := range phi.RawRowView(k)[firstColumn:][:channel.Lags] {
				signal[t-channel.Delay()-i] = value
			}
		}
		x.Channels[c].Signal, firstColumn = signal, firstColumn+channel.Lags
	}
	return x
}

// NewImpulse returns pointCount points, in which a unit impulse passes through
// the lags of the excited channel while the others are zero.
func NewImpulse(channels []kernel.Channel, excitedChannel, pointCount int) *kernel.Regressors {
	x := &kernel.Regressors{Channels: slices.Clone(channels), Impulse: true}
	for c := range channels {
		x.Channels[c].Signal = make([]float64, pointCount+1)
	}
	x.Channels[excitedChannel].Signal[0] = 1
	for i := range pointCount {
		x.Rows = append(x.Rows, channels[excitedChannel].Delay()+i)
	}
	return x
}

// InterceptRegressor returns 1, or 0 for an impulse response, which has no intercept.
func InterceptRegressor(points *kernel.Regressors) float64 {
	if points.Impulse {
		return 0
	}
	return 1
}
