package kernel

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Shaped is a dot-product or stationary kernel over a lag prior:
// K(a, x) = Inner(g) · Radial(d), with
// g = a'Px and d = (a-x)'P(a-x). One of the profiles may be nil, for 1.
//
// Each channel has its own copy of its prior and, after the first, a weight.
// θ holds those channel by channel, then Inner's parameters, then Radial's.
type Shaped struct {
	Inner, Radial Profile
	// Inputs is the prior of each input, and Outputs that of the past outputs.
	// One of them may be nil, to leave those channels out.
	Inputs, Outputs Prior
	// Weight constrains the weight of each channel after the first.
	Weight Constraint
}

// Memory implements Kernel.
func (k Shaped) Memory() (m Memory) {
	if k.Inputs != nil {
		m.Inputs = k.Inputs.Memory()
	}
	if k.Outputs != nil {
		m.Outputs = k.Outputs.Memory()
	}
	return m
}

// Parameters implements Kernel.
func (k Shaped) Parameters(x *Regressors) []Parameter {
	var all []Parameter
	var firstPower, product, distance float64
	parts := k.listParts(x)
	for _, part := range parts {
		channel, priorParameters := x.Channels[part.channel], part.prior.Parameters()
		mean, variance := stat.PopMeanVariance(channel.Signal, nil)
		power := cmp.Or(variance+mean*mean, 1)
		trace := part.computeTrace(StartValues(priorParameters))
		if part.weight < 0 {
			firstPower = power
		} else {
			weight := k.Weight.Apply(newPositiveParameter("weight", firstPower/power, 1e-8, 1e8))
			priorParameters, trace = append(priorParameters, weight), trace*weight.Start
		}
		// The means of x'Px and of d, if the signal is white.
		product, distance = product+trace*power, distance+2*trace*variance
		for _, parameter := range priorParameters {
			if len(parts) > 1 {
				parameter.Name += "_" + channel.Name
			}
			all = append(all, parameter)
		}
	}
	if k.Inner != nil {
		all = append(all, k.Inner.Parameters(cmp.Or(product, 1))...)
	}
	if k.Radial != nil {
		all = append(all, k.Radial.Parameters(cmp.Or(distance, 1))...)
	}
	return all
}

// listParts returns the blocks of P, in the order of the channels.
func (k Shaped) listParts(x *Regressors) []part {
	var parts []part
	next := 0
	for i, channel := range x.Channels {
		prior := k.Inputs
		if channel.Output {
			prior = k.Outputs
		}
		if prior == nil {
			continue
		}
		p := part{i, prior, min(prior.Memory(), channel.Lags), next, next + len(prior.Parameters()), -1}
		if parts != nil {
			p.weight, p.end = p.end, p.end+1
		}
		parts, next = append(parts, p), p.end
	}
	return parts
}

// Sections implements Kernel.
func (k Shaped) Sections(theta []float64, centres *Regressors) Sections {
	s := &shapedSections{Shaped: k, theta: theta, centres: centres}
	for _, part := range k.listParts(centres) {
		s.parts, s.firstInner = append(s.parts, part.evaluate(theta)), part.end
	}
	s.firstRadial = s.firstInner
	if k.Inner != nil {
		s.firstRadial += len(k.Inner.Parameters(1))
	}
	_, s.isInnerIdentity = k.Inner.(Identity)
	s.gram = s.newMatrix(centres)
	return s
}

// UpdateSections returns the sections of the same kernel and centres at another θ, if they can share the
// quadratic forms of previous, since only a profile's parameters differ. Otherwise it returns nil.
func UpdateSections(previous Sections, theta []float64) Sections {
	s, isShaped := previous.(*shapedSections)
	if !isShaped || !slices.Equal(s.theta[:s.firstInner], theta[:s.firstInner]) {
		return nil
	}
	updated, gram := *s, *s.gram
	updated.theta, updated.gram, gram.shapedSections = theta, &gram, &updated
	return &updated
}
