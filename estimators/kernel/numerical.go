package kernel

import (
	"slices"
	"sync"
)

// differenceStep is the step in a parameter's search coordinate that balances the
// rounding and truncation errors of a central difference.
const differenceStep = 1e-5

// Numerical returns sections at theta whose derivatives are central differences. values returns the
// sections, without derivatives, at any θ.
func Numerical(parameters []Parameter, theta []float64, values func(theta []float64) Sections) Sections {
	return numericalSections{parameters, theta, values, values(theta)}
}

type numericalSections struct {
	parameters  []Parameter
	theta       []float64
	values      func(theta []float64) Sections
	unperturbed Sections
}

// difference holds the matrices on either side of one parameter's value.
type difference struct {
	below, above Matrix
	width        float64
}

func (s numericalSections) At(points *Regressors) Matrix {
	m := numericalMatrix{unperturbed: s.unperturbed.At(points)}
	for i, p := range s.parameters {
		m.differences = append(m.differences, sync.OnceValue(func() difference {
			if p.IsFixed() {
				return difference{m.unperturbed, m.unperturbed, 1}
			}
			below, above := slices.Clone(s.theta), slices.Clone(s.theta)
			below[i], _ = p.FromUnconstrained(p.ToUnconstrained(s.theta[i]) - differenceStep)
			above[i], _ = p.FromUnconstrained(p.ToUnconstrained(s.theta[i]) + differenceStep)
			return difference{s.values(below).At(points), s.values(above).At(points), above[i] - below[i]}
		}))
	}
	return m
}

type numericalMatrix struct {
	unperturbed Matrix
	differences []func() difference
}

func (m numericalMatrix) Fill(b *Block) {
	m.unperturbed.Fill(b.Inner(b.Values, nil))
	for i, derivative := range b.Derivatives {
		if derivative == nil {
			continue
		}
		d, below := m.differences[i](), b.Scratch(0)
		d.below.Fill(b.Inner(below, nil))
		d.above.Fill(b.Inner(derivative, nil))
		cpu.AddScaled(derivative, -1, below)
		cpu.Scale(derivative, 1/d.width, derivative)
	}
}
