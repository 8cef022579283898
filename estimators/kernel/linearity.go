package kernel

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Linearity says whether every function in a kernel's space is a convolution.
type Linearity int

// The kinds of kernel.
const (
	// Nonlinear is any kernel that is not known to be one of the others.
	Nonlinear Linearity = iota
	// DiscreteTime is a'Px, equations (17) and (19) of the paper.
	DiscreteTime
	// ContinuousTime is equation (22).
	ContinuousTime
)

// ClassifyLinearity classifies a kernel by its structure.
func ClassifyLinearity(k Kernel) Linearity {
	switch k := k.(type) {
	case Continuous:
		return ContinuousTime
	case Shaped:
		if _, linear := k.Inner.(Identity); linear && k.Radial == nil {
			return DiscreteTime
		}
	case linearComponent:
		return DiscreteTime
	case Sum:
		kind := ClassifyLinearity(k.Terms[0])
		for _, term := range k.Terms {
			if ClassifyLinearity(term) != kind {
				return Nonlinear
			}
		}
		return kind
	}
	return Nonlinear
}

// LinearComponent returns the kernel of a model's linear part: k itself if it is
// DiscreteTime, or else a Sum with the parameters and the normalisation of k, whose
// other terms are zero. It returns false if k has no such term.
func LinearComponent(k Kernel) (Kernel, bool) {
	if isDiscreteTime(k) {
		return k, true
	}
	if sum, ok := k.(Sum); ok && slices.ContainsFunc(sum.Terms, isDiscreteTime) {
		return linearComponent{sum}, true
	}
	return nil, false
}

func isDiscreteTime(k Kernel) bool { return ClassifyLinearity(k) == DiscreteTime }

type linearComponent struct{ Sum }

func (k linearComponent) Sections(theta []float64, centres *Regressors) Sections {
	terms := slices.Clone(k.Terms)
	for i, term := range terms {
		if !isDiscreteTime(term) {
			terms[i] = zeroKernel{term}
		}
	}
	return Sum{terms, k.Weights}.Sections(theta, centres)
}

// zeroKernel is K = 0, with the parameters of another kernel.
type zeroKernel struct{ Kernel }

func (k zeroKernel) Sections([]float64, *Regressors) Sections { return k }

func (k zeroKernel) At(*Regressors) Matrix { return k }

func (zeroKernel) Fill(b *Block) {
	clear(b.Values)
	for _, derivative := range b.Derivatives {
		clear(derivative)
	}
}

// ListImpulseResponseTimes returns the times at which to evaluate the impulse response of a
// ContinuousTime kernel fitted to x. They end at its horizon, or where the prior standard deviation
// has decayed by exp(-7) ≈ 0.001.
func ListImpulseResponseTimes(k Kernel, theta []float64, x *Regressors) []float64 {
	const instants = 401
	return floats.Span(make([]float64, instants), 0, computeDuration(k.Sections(theta, x)))
}

func computeDuration(s Sections) (longest float64) {
	switch s := s.(type) {
	case heldRecord:
		return min(s.horizon, 14/s.beta)
	case *sumSections:
		for _, term := range s.terms {
			longest = max(longest, computeDuration(term.sections))
		}
	}
	return longest
}
