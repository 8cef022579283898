package systems

import (
	"context"
	"fmt"
	"math"
)

// oscillatorState is that of an oscillator. Unlike an array, a struct is kept in registers.
type oscillatorState struct{ displacement, velocity, hystereticForce float64 }

// oscillator is an ordinary differential equation, driven by a force that is constant
// between samples. Its output is the displacement at the start of each interval.
type oscillator struct {
	derivative   func(x oscillatorState, force float64) oscillatorState
	samplePeriod float64
	// forceGain converts u to the force, and outputGain the displacement to y. They suit
	// the default variances of the input and the noise.
	forceGain, outputGain float64
	// scale is the typical magnitude of each state, against which the error is measured.
	scale oscillatorState
}

// duffing is ẍ + 0.1 ẋ + x + x³ = F. docs/systems.md gives the sources of both oscillators.
var duffing = oscillator{
	derivative: func(x oscillatorState, force float64) oscillatorState {
		q := x.displacement
		return oscillatorState{x.velocity, force - 0.1*x.velocity - q - q*q*q, 0}
	},
	samplePeriod: 0.5, forceGain: 0.075, outputGain: 100, scale: oscillatorState{0.2, 0.2, 1},
}

// boucWen is m ẍ + c ẋ + k x + z = F with ż = α ẋ - β (γ |ẋ| z + δ ẋ |z|), in SI units.
var boucWen = oscillator{
	derivative: func(x oscillatorState, force float64) oscillatorState {
		const mass, damping, stiffness, alpha, beta, gamma, delta = 2, 10, 5e4, 5e4, 1e3, 0.8, -1.1
		velocity, z := x.velocity, x.hystereticForce
		return oscillatorState{
			velocity,
			(force - damping*velocity - stiffness*x.displacement - z) / mass,
			alpha*velocity - beta*(gamma*math.Abs(velocity)*z+delta*velocity*math.Abs(z)),
		}
	},
	samplePeriod: 1.0 / 750, forceGain: 25, outputGain: 5e4, scale: oscillatorState{5e-4, 0.1, 25},
}

const (
	// integrationTolerance bounds the error of a step, relative to each state's scale plus its magnitude.
	integrationTolerance = 1e-8
	// maxStepCount bounds the steps in one sampling interval.
	maxStepCount = 10_000
)

func (o oscillator) drawPlant(Settings, randomStreams) plant { return plant{simulate: o.simulate} }

// simulate returns the last n outputs of a simulation from rest.
func (o oscillator) simulate(ctx context.Context, inputs [][]float64, n int) ([]float64, error) {
	var x oscillatorState
	y, step := make([]float64, len(inputs[0])), o.samplePeriod
	for t, u := range inputs[0] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		y[t] = o.outputGain * x.displacement
		var isComplete bool
		if x, step, isComplete = o.integrateInterval(x, o.forceGain*u, step); !isComplete {
			return nil, fmt.Errorf("the integrator needs more than %d steps at an input of %.3g; reduce input_variance or test_amplitude: %w",
				maxStepCount, u, &DivergenceError{t + 1, y[t]})
		}
	}
	return y[len(y)-n:], nil
}

// integrateInterval advances x by one sample period, and returns the next step length too.
// Comparing one Runge-Kutta step with two half steps estimates the error, for Richardson extrapolation.
func (o oscillator) integrateInterval(x oscillatorState, force, step float64) (_ oscillatorState, nextStep float64, isComplete bool) {
	remaining := o.samplePeriod
	for range maxStepCount {
		h := min(step, remaining)
		slope := o.derivative(x, force)
		coarse, middle := o.stepRK4(x, slope, force, h), o.stepRK4(x, slope, force, h/2)
		fine := o.stepRK4(middle, o.derivative(middle, force), force, h/2)
		correction := oscillatorState{}.addScaled(1.0/15, fine.addScaled(-1, coarse))
		errorRatio := max(
			math.Abs(correction.displacement)/(o.scale.displacement+math.Abs(x.displacement)),
			math.Abs(correction.velocity)/(o.scale.velocity+math.Abs(x.velocity)),
			math.Abs(correction.hystereticForce)/(o.scale.hystereticForce+math.Abs(x.hystereticForce)),
		) / integrationTolerance
		switch {
		case errorRatio > 1 || math.IsNaN(errorRatio):
			step = h / 2
			continue
		case errorRatio < 1.0/64: // the error is of order h⁵, so a doubled step has half the tolerance
			step = max(step, 2*h)
		}
		if x, remaining = fine.addScaled(1, correction), remaining-h; remaining <= 0 {
			return x, step, true
		}
	}
	return x, step, false
}

// stepRK4 takes a classical Runge-Kutta step of length h from x, where the derivative is k1.
func (o oscillator) stepRK4(x, k1 oscillatorState, force, h float64) oscillatorState {
	k2 := o.derivative(x.addScaled(h/2, k1), force)
	k3 := o.derivative(x.addScaled(h/2, k2), force)
	k4 := o.derivative(x.addScaled(h, k3), force)
	return x.addScaled(h/6, k1.addScaled(2, k2).addScaled(2, k3).addScaled(1, k4))
}

func (x oscillatorState) addScaled(factor float64, v oscillatorState) oscillatorState {
	return oscillatorState{x.displacement + factor*v.displacement, x.velocity + factor*v.velocity, x.hystereticForce + factor*v.hystereticForce}
}
