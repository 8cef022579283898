package regressors

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators/kernel"
)

// Offsets is the treatment of the levels and scales of the signals.
type Offsets int

// The treatments. The first two give each signal zero mean and unit variance.
const (
	// Intercept also estimates a constant output by generalised least squares.
	Intercept Offsets = iota
	// Mean takes the output's mean for that constant.
	Mean
	// Raw leaves the data as they are.
	Raw
)

// Scaling is the part of the result of Prepare that a model needs to build the regressors of other
// records.
type Scaling struct {
	Inputs []Affine
	Output Affine
	// Lags is the truncated memory.
	Lags   kernel.Memory
	config Config
}

// Delay returns the first input lag.
func (s Scaling) Delay() int { return s.config.Delay }

// Affine standardizes a signal.
type Affine struct{ Mean, Scale float64 }

func (o Offsets) fitAffine(signal []float64) Affine {
	if o == Raw {
		return Affine{0, 1}
	}
	if floats.Min(signal) == floats.Max(signal) {
		return Affine{signal[0], 1}
	}
	mean, deviation := stat.PopMeanStdDev(signal, nil)
	return Affine{mean, deviation}
}

// Apply returns (value - Mean) / Scale.
func (a Affine) Apply(value float64) float64 { return (value - a.Mean) / a.Scale }

// Invert is the inverse of Apply.
func (a Affine) Invert(value float64) float64 { return a.Mean + a.Scale*value }
