package kernel

import (
	"cmp"
	"math"
	"slices"
)

// Continuous is the linear kernel in continuous time, equation (22), over the
// stable spline kernel (29):
//
//	K(x, a) = ∫∫ exp(-β max(t, s)) x(t) a(s) dt ds.
//
// Inputs are piecewise constant between samples (zero-order hold), so the integral
// has a closed form. Several inputs add their kernels, and share β.
type Continuous struct {
	Beta Constraint
	// Horizon is the time after which the impulse response is zero, as in
	// equation (14). Zero means that it never ends.
	Horizon float64
}

// negligibleExponent is the βt at which exp(-βt) falls below rounding error.
const negligibleExponent = 37

// Memory implements Kernel. The kernel reads the signals themselves, so no
// lag limit truncates it.
func (Continuous) Memory() Memory { return Memory{Inputs: Infinite} }

// Parameters returns β, which is in the inverse of the unit of time.
func (c Continuous) Parameters(x *Regressors) []Parameter {
	last := x.Rows[len(x.Rows)-1]
	span := cmp.Or(x.time(last)-x.time(0), 1)
	interval := cmp.Or((x.time(last)-x.time(x.Rows[0]))/float64(len(x.Rows)), span)
	// A response longer than the record is not identifiable, so the prior must decay within the
	// record, unless Horizon is shorter than the record.
	lower, upper := 10/span, 20*float64(last+1)/span
	if c.Horizon > 0 && c.Horizon < span {
		lower = 0.1 / c.Horizon
	}
	return []Parameter{c.Beta.Apply(Parameter{
		Name: "beta", Scale: Log, Role: DecayRate,
		Lower: lower, Upper: max(lower, upper), Start: max(lower, min(0.3/interval, upper)),
	})}
}

// Sections returns the kernel's sections at β = theta[0].
func (c Continuous) Sections(theta []float64, centres *Regressors) Sections {
	spline := stableSpline{beta: theta[0], horizon: min(cmp.Or(c.Horizon, math.Inf(1)), negligibleExponent/theta[0])}
	return spline.newHeldRecord(centres)
}

// heldRecord is a set of regressors with each input under a zero-order hold.
type heldRecord struct {
	*Regressors
	stableSpline
	pasts []pastSource // one per input
}

func (s stableSpline) newHeldRecord(x *Regressors) heldRecord {
	held := heldRecord{Regressors: x, stableSpline: s}
	for _, channel := range x.Channels {
		if !channel.Output {
			held.pasts = append(held.pasts, s.newHeldInput(x, channel.Signal).newPastSource(x))
		}
	}
	return held
}

// At implements Sections, with the rows of r as the centres.
func (r heldRecord) At(points *Regressors) Matrix {
	if points.Impulse {
		return impulseMatrix{r, points}
	}
	if points == r.Regressors {
		return newContinuousMatrix(r.pasts, r.pasts)
	}
	return newContinuousMatrix(r.pasts, r.newHeldRecord(points).pasts)
}

// impulseMatrix is the kernel between the centres and a unit impulse, with a column per time since the
// impulse. It has no derivatives.
type impulseMatrix struct {
	centres heldRecord
	points  *Regressors
}

func (m impulseMatrix) Fill(b *Block) {
	clear(b.Values)
	var past pulses
	excited := slices.IndexFunc(m.points.Channels, func(c Channel) bool { return c.Signal[0] != 0 })
	for i, row := range m.centres.blockRows(b.Row) {
		now := m.centres.time(row)
		m.centres.pasts[excited].input.writePast(&past, now)
		for j, col := range m.points.Rows[b.Col:][:b.Cols()] {
			switch lag := m.points.time(col); {
			case lag > m.centres.horizon:
			case m.centres.Impulse:
				b.Values[j*BlockSize+i] = math.Exp(-m.centres.beta * max(lag, now))
			default:
				b.Values[j*BlockSize+i] = m.centres.computeResponse(&past, lag)
			}
		}
	}
}
