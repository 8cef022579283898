package kernel

import (
	"errors"
	"slices"
)

// maxHistory is the maximum number of steps before the first row that a filter of infinite memory
// reads. All earlier steps are taken to equal the earliest one.
const maxHistory = 2000

// Filter returns a kernel filtered by a lag prior:
//
//	K(t, s) = Σ_ij P(i,j) k(x_{t-i+1}, x_{s-j+1}),
//
// the covariance of a random linear system whose input is a function drawn from
// k. θ holds k's parameters, then P's. Unlike other kernels it stores its matrix,
// since every entry follows from its neighbours.
func Filter(k Kernel, p Prior) (Kernel, error) {
	if k.Memory().Outputs > 0 {
		return nil, errors.New("a filter cannot take past outputs; add them in a term of their own")
	}
	if terms := toExponentials(p, StartValues(p.Parameters())); p.Memory() == Infinite && (terms == nil || terms[0].da == nil) {
		return nil, errors.New("a filter needs di, tc, dc or ss, or else a prior with a memory, such as m=30")
	}
	return filtered{k, p}, nil
}

type filtered struct {
	inner Kernel
	prior Prior
}

func (k filtered) Memory() Memory {
	lags := int64(max(k.inner.Memory().Inputs, 1)) + int64(k.prior.Memory()) - 1
	return Memory{Inputs: int(min(lags, Infinite))}.Union(k.inner.Memory())
}

func (k filtered) Parameters(x *Regressors) []Parameter {
	return slices.Concat(k.inner.Parameters(x), k.prior.Parameters())
}

func (k filtered) Sections(theta []float64, centres *Regressors) Sections {
	split := len(theta) - len(k.prior.Parameters())
	s := &filteredSections{centres: centres, innerParameterCount: split, history: k.prior.Memory() - 1}
	if k.prior.Memory() == Infinite {
		s.history, s.filter = maxHistory, recursion(toExponentials(k.prior, theta[split:]))
	} else {
		s.filter = newStencil(k.prior, theta[split:])
	}
	s.rows = s.newWindow(centres)
	s.inner = k.inner.Sections(theta[:split], s.rows.steps)
	s.gram = s.newMatrix(s.rows, true)
	return s
}

type filteredSections struct {
	centres             *Regressors
	innerParameterCount int
	history             int
	filter              filter
	rows                historyWindow
	inner               Sections
	gram                *filteredMatrix
}

// historyWindow is a set of rows, extended by the preceding time steps that a filter reads.
type historyWindow struct {
	steps *Regressors
	// rowIndices holds the index of each row among the steps.
	rowIndices []int
	// first is the index in steps of the first block with a filter weight above rounding error.
	first int
}

func (s *filteredSections) newWindow(x *Regressors) historyWindow {
	// Before step -1 every regressor is zero, so a recursion is in its steady state there.
	start := x.Rows[0] - s.history
	if _, recursive := s.filter.(recursion); recursive {
		start = max(start, -1)
	}
	// The copy of the record begins at origin, which may be negative.
	origin, end := start, x.Rows[len(x.Rows)-1]+1
	for _, channel := range x.Channels {
		origin = min(origin, start-channel.Lags)
	}
	copyWindow := func(signal []float64) []float64 {
		return append(make([]float64, max(-origin, 0)), signal[max(origin, 0):end]...)
	}
	w := historyWindow{steps: &Regressors{Channels: slices.Clone(x.Channels)}}
	for i, channel := range x.Channels {
		w.steps.Channels[i].Signal = copyWindow(channel.Signal)
	}
	if x.Fitted != nil {
		w.steps.Fitted = s.newWindow(x.Fitted).steps
	}
	if x.Times != nil {
		w.steps.Times = copyWindow(x.Times)
		for i := range -origin {
			w.steps.Times[i] = x.Times[0] + float64(origin+i)
		}
	}
	for _, row := range x.Rows {
		for step := max(start, row-s.history); step <= row; step++ {
			w.steps.Rows = append(w.steps.Rows, step-origin)
		}
		w.rowIndices, start = append(w.rowIndices, len(w.steps.Rows)-1), row+1
	}
	w.first = max(w.rowIndices[0]-s.filter.memory(), 0) / BlockSize * BlockSize
	return w
}

func (s *filteredSections) At(points *Regressors) Matrix {
	if points == s.centres {
		return s.gram
	}
	return s.newMatrix(s.newWindow(points), false)
}
