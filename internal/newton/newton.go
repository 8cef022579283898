// Package newton minimises an expensive function within bounds, by trust-region
// steps on an approximate Hessian that the function supplies.
package newton

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"
)

// Function is the objective. It should be scaled so that 1 is a large but plausible
// change in any coordinate, and a significant change in the value.
type Function interface {
	// Evaluate returns +Inf where the function is undefined.
	Evaluate(x []float64) (float64, error)
	// Differentiate returns the gradient, and a positive semidefinite approximation
	// of the Hessian, at the last evaluated point.
	Differentiate() ([]float64, *mat.SymDense, error)
}

// Problem holds the bounds and the termination criteria.
type Problem struct {
	Lower, Upper []float64
	// Reference is a point with nonzero curvature in every coordinate. Coordinates that
	// are far from it and have little curvature are reparameterized exponentially.
	Reference []float64
	// Tolerance is the predicted decrease below which the search has converged.
	Tolerance float64
	// NoiseLevel is the decrease that the noise in a gradient alone may predict. The
	// rejection of a step that predicts less ends the search.
	NoiseLevel float64
	// MaxSteps limits the trial steps. The default is 200.
	MaxSteps int
	// ShouldStop, if set, is called before each trial step.
	ShouldStop func(Progress) bool
	// Correction, if set, is used and updated, so that it carries over to a similar problem.
	Correction *Correction
}

// Status is the reason why a search ended.
type Status int

// The statuses.
const (
	// Converged means that the predicted decrease fell below the tolerance.
	Converged Status = iota
	// StepLimit means that MaxSteps steps were tried.
	StepLimit
	// Stopped means that ShouldStop returned true.
	Stopped
	// Undefined means that the function is infinite at the start.
	Undefined
)

// String implements fmt.Stringer.
func (s Status) String() string {
	return [...]string{"converged", "step limit", "stopped", "undefined"}[s]
}

// Result is the lowest point that was evaluated.
type Result struct {
	X     []float64
	Value float64
	// Target minimises the last quadratic model. It may not have been evaluated.
	Target []float64
	Status Status
}

// Progress is the state of a search before a trial step to Target.
type Progress struct {
	Result
	// StepCount is the number of trial steps before this one.
	StepCount         int
	PredictedDecrease float64
	// IsNewtonStep reports that Target is in the interior of the trust region.
	IsNewtonStep bool
}

const (
	defaultMaxSteps = 200
	initialRadius   = 2.0
	maxRadius       = 4.0
	// minModelError is the relative error that is assumed of a model, even if it
	// predicted the last decrease exactly. It is lower with a Correction from similar problems.
	minModelError, minCorrectedModelError = 0.5, 0.25
	// With such a Correction, a step that decreases less than predicted has overshot a minimum that is
	// bracketed, so this fraction of its shortfall counts as model error.
	correctedOvershootWeight = 0.5
)

// Minimize searches from a start within the bounds.
func (p Problem) Minimize(f Function, start []float64) (Result, error) {
	value, err := f.Evaluate(start)
	best := Result{X: start, Value: value, Target: start}
	if math.IsInf(value, 1) {
		best.Status = Undefined
	}
	if err != nil || best.Status == Undefined || len(start) == 0 {
		return best, err
	}
	baseError, overshootWeight := minModelError, 1.0
	if p.Correction = cmp.Or(p.Correction, new(Correction)); p.Correction.x != nil {
		baseError, overshootWeight = minCorrectedModelError, correctedOvershootWeight
	}
	var m model
	radius, isAccepted := initialRadius, true
	for stepCount := range cmp.Or(p.MaxSteps, defaultMaxSteps) {
		if isAccepted {
			gradient, hessian, err := f.Differentiate()
			if err != nil {
				return best, err
			}
			m = p.buildModel(m, best.X, gradient, hessian)
		}
		target, predicted, length := m.minimize(p.Lower, p.Upper, radius)
		best.Target = target
		isNewtonStep := length < 0.999*radius
		if !(predicted > p.Tolerance) {
			return best, nil
		}
		if p.ShouldStop != nil && p.ShouldStop(Progress{best, stepCount, predicted, isNewtonStep}) {
			best.Status = Stopped
			return best, nil
		}
		if value, err = f.Evaluate(target); err != nil {
			return best, err
		}
		reductionRatio := (best.Value - value) / predicted
		if isAccepted = reductionRatio > 0; isAccepted {
			best.X, best.Value = target, value
		} else if isNewtonStep && predicted < p.NoiseLevel {
			best.Target = best.X
			return best, nil
		} else {
			p.Correction.updateAfterRejection(m, target, value-best.Value+predicted)
		}
		// After a Newton step, the remaining decrease is about predicted·modelError².
		modelError := baseError + max(reductionRatio-1, overshootWeight*(1-reductionRatio))
		if isAccepted && isNewtonStep && predicted*modelError*modelError < p.Tolerance {
			return best, nil
		}
		radius = updateRadius(radius, length, reductionRatio)
	}
	best.Status = StepLimit
	return best, nil
}

// updateRadius takes the ratio of the actual to the predicted decrease of a step.
func updateRadius(radius, stepLength, reductionRatio float64) float64 {
	switch {
	case reductionRatio > 0.6:
		return min(max(radius, 2*stepLength), maxRadius)
	case reductionRatio > 0.2:
		return radius
	default:
		// The minimum of the parabola that has the model's slope and the true value.
		return stepLength * max(1/(2-reductionRatio), 0.25)
	}
}
