package kernel

import (
	"math"
	"slices"
	"sort"
)

// The past of a held input is a sum of rectangular pulses, x(τ) = Σ h_k [τ < p_k].
// For two pulses of unit height, with widths p ≤ q, equation (22) gives
//
//	H(p, q) = B(p) + p E(q),  where  B(p) = 2 M(p) - p E(p),
//
// and E and M are the integrals of exp(-βτ) and τ exp(-βτ) from 0. Since H
// separates, one merge of two sorted lists adds up all pairs of pulses.

// stableSpline is the kernel (29) on [0, horizon]².
type stableSpline struct{ beta, horizon float64 }

// pulses is the decomposition of an input's past at one instant into rectangular pulses.
type pulses struct {
	// widths increase.
	widths []float64
	// value gives the kernel, and slope its derivative in β.
	value, slope factors
}

// factors holds the separated terms of H, two numbers per pulse, padded with zeros. The sum of H
// between pulse k of one list and the wider pulses l, l+1, ... of another is
// narrow[2k:2k+2] · wide[2l:2l+2]. For the value, narrow holds h B(p) and h p, and wide the suffix
// sums of h and of h E(p).
type factors struct{ narrow, wide []float64 }

// resize allocates count pulses, and one of zeros after them.
func (f *factors) resize(count int) {
	size := 2*count + 2
	f.narrow, f.wide = slices.Grow(f.narrow[:0], size)[:size], slices.Grow(f.wide[:0], size)[:size]
	clear(f.narrow[2*count:])
	clear(f.wide[2*count:])
}

// change is a step of a held input.
type change struct {
	// The input holds level from time on.
	time, level float64
	// decay is exp(-β × the time since the change before).
	decay float64
}

// heldInput is a signal that is zero until its first change.
type heldInput struct {
	stableSpline
	changes []change
	// spacing is the time between changes, or zero if it varies.
	spacing float64
}

// spacingTolerance is the relative error within which instants count as evenly spaced.
// H is smooth across p = q, so misordering two widths this close gives an error of O(tolerance²).
const spacingTolerance = 1e-8

func (s stableSpline) newHeldInput(x *Regressors, signal []float64) heldInput {
	input, previous := heldInput{stableSpline: s}, change{time: x.time(0)}
	for step, level := range signal {
		if level != previous.level {
			previous = change{x.time(step), level, math.Exp(s.beta * (previous.time - x.time(step)))}
			input.changes = append(input.changes, previous)
		}
	}
	if len(input.changes) < 2 {
		return input
	}
	first := input.changes[0].time
	spacing := (previous.time - first) / float64(len(input.changes)-1)
	for k, c := range input.changes {
		if math.Abs(c.time-first-float64(k)*spacing) > spacingTolerance*spacing {
			return input
		}
	}
	input.spacing = spacing
	return input
}

// findChanges returns the changes before now within the horizon, and the last one before those.
func (u heldInput) findChanges(now float64) []change {
	end := sort.Search(len(u.changes), func(k int) bool { return u.changes[k].time >= now })
	oldest := max(sort.Search(end, func(k int) bool { return now-u.changes[k].time < u.horizon })-1, 0)
	return u.changes[oldest:end]
}

// writePast writes the input's past at an instant to x, and reuses its memory.
func (u heldInput) writePast(x *pulses, now float64) {
	changes := u.findChanges(now)
	count := len(changes)
	x.widths = slices.Grow(x.widths[:0], count)[:count]
	x.value.resize(count)
	x.slope.resize(count)
	if count == 0 {
		return
	}
	// Each pulse's exp(-βp) is stored in widths until it is used.
	decay := math.Exp(u.beta * (changes[count-1].time - now))
	for k := range count {
		x.widths[k], decay = decay, decay*changes[count-1-k].decay
	}
	var previousLevel, tail, tailSlope float64
	scale := 1 / u.beta
	for i, c := range changes {
		k := count - 1 - i
		p, decay, height := now-c.time, x.widths[k], c.level-previousLevel
		if p > u.horizon {
			p, decay = u.horizon, math.Exp(-u.beta*u.horizon)
		}
		e := (1 - decay) * scale
		m := (e - p*decay) * scale
		square := (2*m - p*p*decay) * scale // ∫τ² exp(-βτ) = -∂M/∂β, as M = -∂E/∂β
		x.widths[k], previousLevel, tail, tailSlope = p, c.level, tail+height*e, tailSlope-height*m
		*(*[2]float64)(x.value.narrow[2*k:]) = [2]float64{height * (2*m - p*e), height * p}
		*(*[2]float64)(x.slope.narrow[2*k:]) = [2]float64{height * (p*m - 2*square), height * p}
		*(*[2]float64)(x.value.wide[2*k:]) = [2]float64{c.level, tail}
		*(*[2]float64)(x.slope.wide[2*k:]) = [2]float64{c.level, tailSlope}
	}
}

// mergePulses returns Σ_kl h_k h_l H(p_k, p_l), or its derivative if the
// factors xf of x and af of a are their slopes.
func mergePulses(x, a *pulses, xf, af *factors) float64 {
	var xNarrowerSum, aNarrowerSum float64
	for i, j := 0, 0; i < len(x.widths) && j < len(a.widths); {
		if x.widths[i] <= a.widths[j] {
			xNarrowerSum += xf.narrow[2*i]*af.wide[2*j] + xf.narrow[2*i+1]*af.wide[2*j+1]
			i++
		} else {
			aNarrowerSum += af.narrow[2*j]*xf.wide[2*i] + af.narrow[2*j+1]*xf.wide[2*i+1]
			j++
		}
	}
	return xNarrowerSum + aNarrowerSum
}

// computeResponse returns ∫K(τ, t) x(t) dt = Σ h_k ∂H(τ, p_k)/∂τ, the term of equation (24).
func (s stableSpline) computeResponse(x *pulses, lag float64) float64 {
	k, decay := sort.SearchFloat64s(x.widths, lag), math.Exp(-s.beta*lag)
	area := 0.0
	for i := range k {
		area += x.value.narrow[2*i+1]
	}
	level, tail := x.value.wide[2*k], x.value.wide[2*k+1]
	return area*decay + level*(lag*decay-(1-decay)/s.beta) + tail
}
