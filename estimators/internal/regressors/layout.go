package regressors

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/kernel"
	"montecarlo/systems"
)

// Layout concatenates the segments of a record into one signal per channel. The
// padding before each segment stands for its presample values, so that a kernel
// needs to know neither boundaries nor the delay.
type Layout struct {
	Scaling
	record   systems.Record
	segments []paddedSegment
}

type paddedSegment struct {
	systems.Segment
	// Row t has the step t + shift, and padding steps precede the first row.
	padding, shift int
}

// NewLayout lays out a record for prediction at any of its rows.
func (s Scaling) NewLayout(record systems.Record) Layout { return s.newLayout(record, nil) }

// newLayout omits the part of the first segment's padding that no lag of the given rows reads.
func (s Scaling) newLayout(record systems.Record, rows []int) Layout {
	layout, shift := Layout{Scaling: s, record: record}, 0
	for i, segment := range record.Segments() {
		padding := max(s.Lags.Inputs-1, s.Lags.Outputs)
		switch {
		case i > 0:
		case s.config.Initial == DiscardInitialRows:
			padding = 0 // a channel is zero before its start
		case rows != nil:
			padding = max(padding-rows[0], 0)
		}
		shift += padding
		layout.segments = append(layout.segments, paddedSegment{segment, padding, shift})
	}
	return layout
}

// ToSteps returns the step of each of the increasing rows.
func (l Layout) ToSteps(rows []int) []int {
	steps, segments := make([]int, len(rows)), l.segments
	for i, t := range rows {
		for len(segments) > 1 && t >= segments[0].End {
			segments = segments[1:]
		}
		steps[i] = t + segments[0].shift
	}
	return steps
}

// BuildRegressors returns the regressors of the increasing rows.
func (l Layout) BuildRegressors(rows []int) *kernel.Regressors {
	x := &kernel.Regressors{Rows: l.ToSteps(rows), Times: l.buildTimes()}
	for i, name := range l.record.InputNames() {
		signal := l.buildSignal(l.record.Inputs[i], l.Inputs[i], l.config.Delay)
		x.Channels = append(x.Channels, kernel.Channel{Name: name, Signal: signal, Lags: l.Lags.Inputs})
	}
	if l.Lags.Outputs > 0 {
		signal := l.buildSignal(l.record.Output, l.Output, 0)
		x.Channels = append(x.Channels, kernel.Channel{Name: systems.OutputName, Signal: signal, Lags: l.Lags.Outputs, Output: true})
	}
	return x
}

func (l Layout) countSteps() int { return l.record.Len() + l.segments[len(l.segments)-1].shift }

// buildSignal standardizes, delays and pads a signal. An unmeasured value becomes zero.
func (l Layout) buildSignal(values []float64, affine Affine, delay int) []float64 {
	signal := make([]float64, l.countSteps())
	for _, s := range l.segments {
		segmentValues := values[s.Start:s.End]
		if l.config.Initial == EstimateTransient {
			floats.AddConst(affine.Apply(EstimatePresample(segmentValues, affine.Mean)), signal[s.Start+s.shift-s.padding:min(s.Start+delay, s.End)+s.shift])
		}
		for t := s.Start + delay; t < s.End; t++ {
			signal[t+s.shift] = affine.Apply(values[t-delay])
		}
	}
	for step, value := range signal {
		if math.IsNaN(value) {
			signal[step] = 0
		}
	}
	return signal
}

// buildTimes extends each segment backwards at its mean sampling interval, and
// offsets it to follow the segment before.
func (l Layout) buildTimes() []float64 {
	if l.record.Times == nil || l.countSteps() == l.record.Len() && len(l.segments) == 1 {
		return l.record.Times
	}
	times := make([]float64, 0, l.countSteps())
	for _, s := range l.segments {
		segmentValues, interval, offset := l.record.Times[s.Start:s.End], 1.0, 0.0
		if len(segmentValues) > 1 {
			interval = (segmentValues[len(segmentValues)-1] - segmentValues[0]) / float64(len(segmentValues)-1)
		}
		if len(times) > 0 {
			offset = times[len(times)-1] + float64(s.padding+1)*interval - segmentValues[0]
		}
		for k := s.padding; k > 0; k-- {
			times = append(times, segmentValues[0]-float64(k)*interval+offset)
		}
		for _, time := range segmentValues {
			times = append(times, time+offset)
		}
	}
	return slices.Clip(times)
}
