package kernel

import "math"

// Parameter describes one element of θ, in its natural units.
type Parameter struct {
	// Name is how the parameter is printed. Duplicate names get a numeric suffix.
	Name string
	// Group, if not empty, ties all parameters of that group to one value.
	Group string
	// Start is where tuning begins, within Lower and Upper. Equal bounds fix
	// the parameter.
	Start, Lower, Upper float64
	// Scale is the transform under which it is tuned.
	Scale Scale
	// Role tells the search which range to sample starts from. It may be left unset.
	Role Role
}

// Role is the way in which a parameter acts on a kernel.
type Role int

// The roles.
const (
	// Unspecified leaves the role to [Parameter.InferRole].
	Unspecified Role = iota
	// Decay is a factor per lag in (0, 1): a larger one gives a longer memory.
	Decay
	// DecayRate is an exponent per unit time: a larger one gives a shorter memory.
	DecayRate
	// Correlation is the correlation of neighbouring lags, in (-1, 1).
	Correlation
	// LengthScale divides a distance: a larger one gives a smoother function.
	LengthScale
	// Weight is the relative size of a term or a channel.
	Weight
	// Relevance is one of many weights, any of which may be zero at the optimum.
	Relevance
	// Frequency gives the likelihood many local optima anywhere within its bounds.
	Frequency
	// NoiseRatio is the noise variance relative to the kernel's.
	NoiseRatio
	// Damping is the Decay of an oscillation: a larger one gives a narrower resonance.
	Damping
)

// InferRole returns the declared role, or else the one that the scale and the bounds imply.
func (p Parameter) InferRole() Role {
	switch {
	case p.Role != Unspecified:
		return p.Role
	case p.Scale == Logit && p.Lower > 0:
		return Decay
	case p.Scale == Logit:
		return Correlation
	case p.Scale == Interval:
		return Frequency
	}
	return Weight
}

// Scale is a transform to a coordinate in which a step of 1 is a large but plausible change.
type Scale int

// The scales.
const (
	// Log suits a positive width or weight.
	Log Scale = iota
	// Logit suits a Decay, with bounds strictly between 0 and 1, or a
	// correlation, with a negative lower bound and both strictly between -1 and 1.
	Logit
	// Interval suits any other parameter with finite bounds.
	Interval
)

// intervalLength is the range of an Interval's coordinate.
const intervalLength = 6

// IsFixed reports whether Lower equals Upper.
func (p Parameter) IsFixed() bool { return p.Lower == p.Upper }

// ToUnconstrained returns the search coordinate of a value.
func (p Parameter) ToUnconstrained(value float64) float64 {
	switch p.Scale {
	case Log:
		return math.Log(value)
	case Logit:
		return math.Log((value - p.getLogitOrigin()) / (1 - value))
	default:
		return intervalLength * (value - p.Lower) / (p.Upper - p.Lower)
	}
}

// FromUnconstrained inverts ToUnconstrained, and clamps the value to the bounds.
// It also returns the value's derivative by the coordinate.
func (p Parameter) FromUnconstrained(x float64) (value, derivative float64) {
	switch p.Scale {
	case Log:
		value = math.Exp(x)
		derivative = value
	case Logit:
		fraction, width := 1/(1+math.Exp(-x)), 1-p.getLogitOrigin()
		value, derivative = p.getLogitOrigin()+width*fraction, width*fraction*(1-fraction)
	default:
		derivative = (p.Upper - p.Lower) / intervalLength
		value = p.Lower + derivative*x
	}
	return p.Clamp(value), derivative
}

// Interpolate returns the value that lies a fraction of the way from the lower bound
// to the upper, in the search coordinate.
func (p Parameter) Interpolate(fraction float64) float64 {
	if p.IsFixed() {
		return p.Lower
	}
	value, _ := p.FromUnconstrained((1-fraction)*p.ToUnconstrained(p.Lower) + fraction*p.ToUnconstrained(p.Upper))
	return value
}

// Clamp returns the nearest value within the bounds.
func (p Parameter) Clamp(value float64) float64 { return min(max(value, p.Lower), p.Upper) }

func (p Parameter) getLogitOrigin() float64 {
	if p.Lower < 0 {
		return -1
	}
	return 0
}

// StartValues returns θ with each parameter at its start.
func StartValues(parameters []Parameter) []float64 {
	theta := make([]float64, len(parameters))
	for i, p := range parameters {
		theta[i] = p.Start
	}
	return theta
}

// newPositiveParameter returns a Log parameter whose bounds are multiples of its start.
func newPositiveParameter(name string, start, lowerFactor, upperFactor float64) Parameter {
	return Parameter{Name: name, Start: start, Lower: start * lowerFactor, Upper: start * upperFactor}
}

// Constraint overrides a parameter's defaults. The zero value changes nothing.
type Constraint struct {
	// Bounded replaces the bounds by Lower and Upper; equal ones fix the value.
	Bounded      bool
	Lower, Upper float64
	// Group ties the parameter to all others of that group.
	Group string
}

// Fix returns the constraint that fixes a parameter at a value.
func Fix(value float64) Constraint { return Between(value, value) }

// Between returns the constraint that tunes a parameter within bounds.
func Between(lower, upper float64) Constraint {
	return Constraint{Bounded: true, Lower: lower, Upper: upper}
}

// Apply returns p with the constraint applied.
func (s Constraint) Apply(p Parameter) Parameter {
	p.Group = s.Group
	if !s.Bounded {
		return p
	}
	p.Lower, p.Upper = s.Lower, s.Upper
	p.Start = p.Clamp(p.Start)
	if p.Lower <= 0 || (p.Scale == Logit && p.Upper >= 1) {
		p.Scale = Interval
	}
	return p
}
