// Package block identifies Wiener, Hammerstein and Wiener-Hammerstein models,
//
//	y = θ ⊗ f(g ⊗ u) + intercept + autoregressive noise,
//
// with dc priors on the filters g and θ and a Gaussian-process prior on the
// spline f, by Levenberg-Marquardt steps whose cost is linear in the number of samples.
package block

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"montecarlo/estimators"
	"montecarlo/systems"
)

const (
	// Name is the estimator's name in expressions.
	Name = "block-oriented"
	// By default a filter has at most a third as many lags as there are samples,
	// within these bounds. A longer one could interpolate the outputs.
	minDefaultLags, maxDefaultLags = 100, 300
	// MaxNoiseOrder is the largest value of Estimator.NoiseOrder.
	MaxNoiseOrder = maxNoiseOrder
	// WhiteNoise is the value of Estimator.NoiseOrder that fixes the order at 0.
	WhiteNoise = -1
	// maxSelectedNoiseOrder is the highest order that BIC may select.
	maxSelectedNoiseOrder = 4
)

// Structure is an arrangement of blocks.
type Structure int

// The structures. With several inputs, a Wiener or Wiener-Hammerstein model has
// a filter g per input and one f, and a Hammerstein model has an f and a θ per input.
const (
	// AutoStructure makes Fit select the structure with the highest penalized marginal likelihood.
	AutoStructure Structure = iota
	Linear
	Wiener
	Hammerstein
	WienerHammerstein
)

// StructureNames returns the name of each Structure, indexed by its value.
func StructureNames() []string {
	return []string{"auto", "linear", "wiener", "hammerstein", "wiener-hammerstein"}
}

func (s Structure) String() string { return StructureNames()[s] }

// Estimator fits a block-oriented model. Its zero value selects the structure,
// the filter lengths and the noise order on the identification data.
type Estimator struct {
	Structure Structure
	// Delay is the first input lag. With 1 or more, the likelihood is valid in closed loop.
	Delay int
	// MaxLags bounds the length of each filter. Zero means a third of the number of
	// samples, but from 100 to 300.
	MaxLags int
	// NoiseOrder is the order of the autoregressive noise model, or WhiteNoise.
	// Zero selects it.
	NoiseOrder int
}

// String returns the estimator's canonical expression.
func (e Estimator) String() string {
	var arguments []string
	if e.Structure != AutoStructure {
		arguments = append(arguments, "structure="+e.Structure.String())
	}
	if e.Delay > 0 {
		arguments = append(arguments, fmt.Sprint("delay=", e.Delay))
	}
	if e.MaxLags > 0 {
		arguments = append(arguments, fmt.Sprint("lags=", e.MaxLags))
	}
	if e.NoiseOrder == WhiteNoise {
		arguments = append(arguments, "noise=white")
	} else if e.NoiseOrder > 0 {
		arguments = append(arguments, fmt.Sprintf("noise=ar(%d)", e.NoiseOrder))
	}
	if arguments == nil {
		return Name
	}
	return Name + "(" + strings.Join(arguments, ", ") + ")"
}

// computeLagBound returns the greatest filter length for any record.
func (e Estimator) computeLagBound() int { return cmp.Or(e.MaxLags, maxDefaultLags) }

func (e Estimator) validate() error {
	switch {
	case e.Structure < AutoStructure || e.Structure > WienerHammerstein:
		return fmt.Errorf("the value of Structure is %d, and must be from 0 to %d", e.Structure, WienerHammerstein)
	case e.Delay < 0 || e.MaxLags < 0:
		return fmt.Errorf("neither Delay nor MaxLags may be negative, but Delay is %d and MaxLags is %d", e.Delay, e.MaxLags)
	case e.NoiseOrder < WhiteNoise || e.NoiseOrder > MaxNoiseOrder:
		return fmt.Errorf("the value of NoiseOrder is %d, and must be WhiteNoise or from 0 to %d", e.NoiseOrder, MaxNoiseOrder)
	}
	return nil
}

// newProblem returns the optimization problem of a record's measured rows.
func (e Estimator) newProblem(record systems.Record, s scaling) problem {
	rows := record.Measured(0)
	p := problem{maxLags: cmp.Or(e.MaxLags, min(max(len(rows)/3, minDefaultLags), maxDefaultLags)), maxNoiseOrder: maxSelectedNoiseOrder}
	if e.NoiseOrder != 0 {
		p.minNoiseOrder, p.maxNoiseOrder = max(e.NoiseOrder, 0), max(e.NoiseOrder, 0)
	}
	return p.withData(newDataset(record, rows, s, e.Delay, 2*e.computeLagBound()))
}

// Fit implements estimators.Estimator. The model is a *Model.
func (e Estimator) Fit(ctx context.Context, identification systems.Record) (estimators.Model, error) {
	if err := e.validate(); err != nil {
		return nil, err
	}
	s, err := newScaling(identification)
	if err != nil {
		return nil, err
	}
	p := e.newProblem(identification, s)
	best, notes, err := findBestCandidate(ctx, p, e.Structure)
	if err != nil {
		return nil, err
	}
	model, err := newModel(ctx, e, s, p, best.cascade, best.noise)
	if err != nil {
		return nil, err
	}
	model.summary.Notes = append(notes, model.summary.Notes...)
	return model, nil
}

// Bytes returns an upper estimate of the memory that a fit with one input needs.
func (e Estimator) Bytes(samples int) int64 {
	const bytesPerSample, matrixCount, jacobianCount = 300, 4 * maxPartialSums, 2 * maxPartialSums
	lags := int64(e.computeLagBound())
	parameterCount := 2*lags + maxBasisSize
	return bytesPerSample*int64(samples) + 4*parameterCount*(matrixCount*parameterCount+jacobianCount*(chunkLength+lags))
}
