// Package regressors turns a record into the standardized regressors and outputs
// that a solver fits, with no lag crossing a record boundary.
package regressors

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"montecarlo/estimators/kernel"
	"montecarlo/systems"
)

// DefaultLagLimit is where an infinite memory is truncated on a long record.
const DefaultLagLimit = 200

const (
	// minRowCount is the smallest number of rows on which hyperparameters can be tuned.
	minRowCount = 3
	// DiscardInitialRows discards at most 1/discardDivisor of a record.
	discardDivisor = 20
	// A record without presample inputs supports one lag per rowsPerLag rows, and at least minLagLimit.
	rowsPerLag, minLagLimit = 4, 30
)

// Initial is the treatment of the unknown inputs before a record.
type Initial int

// The treatments.
const (
	// EstimateTransient fits every measured row. Earlier inputs are those of
	// EstimatePresample, and the noise model absorbs the transient that this leaves.
	EstimateTransient Initial = iota
	// DiscardInitialRows uses the first rows only as presample inputs, up to the
	// memory or a twentieth of the record. Earlier inputs are zero after standardization.
	DiscardInitialRows
)

// Config selects the rows and the lags. The zero value has the defaults.
type Config struct {
	Offsets Offsets
	Initial Initial
	// Lags truncates an infinite memory. The default is DefaultLagLimit, or less on a short
	// record. If the kernel also has a longer finite memory, that length is used.
	Lags int
	// Delay is the first input lag: x_t starts at u_{t-Delay}.
	Delay int
}

// Data is an identification record prepared for a solver. A step is an index into the signals of
// X, in which padding separates the record's segments.
type Data struct {
	Scaling
	X *kernel.Regressors
	// Y holds the standardized output at each row of X.
	Y            []float64
	HasIntercept bool
	// Segments describes each segment that has a fitted row.
	Segments []Segment
	// GapFraction is the fraction of the measured rows that lack their past outputs.
	GapFraction float64
}

// Segment locates one experiment among the steps.
type Segment struct {
	// FirstStep is that of the first fitted row. Rows before TransientEnd depend
	// on inputs that were not recorded.
	FirstStep, TransientEnd int
}

// Prepare standardizes a record, and fixes the lags and the fitted rows. A row is
// fitted if its output, and the past outputs in its regressor, were measured.
func Prepare(record systems.Record, memory kernel.Memory, config Config) (*Data, error) {
	if len(record.Inputs) == 0 {
		return nil, errors.New("the record has no input")
	}
	length := measureLongestSegment(record)
	maxDiscarded, limit := length/discardDivisor, cmp.Or(config.Lags, chooseLagLimit(record))
	d := &Data{Scaling: Scaling{config: config}, HasIntercept: config.Offsets == Intercept}
	d.Lags = memory.Truncate(limit, min(limit, max(maxDiscarded, 1)))
	d.Lags.Inputs = min(d.Lags.Inputs, length)
	discarded := 0
	if config.Initial == DiscardInitialRows {
		discarded = min(d.Lags.Inputs-1+config.Delay, maxDiscarded)
	}
	rows := selectRows(record, discarded, d.Lags.Outputs)
	if err := checkRows(record, rows, d.Lags.Outputs); err != nil {
		return nil, err
	}
	d.GapFraction = ComputeGapFraction(record, d.Lags.Outputs)
	for _, input := range record.Inputs {
		d.Inputs = append(d.Inputs, config.Offsets.fitAffine(input))
	}
	d.Output = config.Offsets.fitAffine(slices.DeleteFunc(slices.Clone(record.Output), math.IsNaN))
	d.Y = make([]float64, len(rows))
	for i, t := range rows {
		d.Y[i] = d.Output.Apply(record.Output[t])
	}
	layout := d.newLayout(record, rows)
	d.X = layout.BuildRegressors(rows)
	d.Segments = d.locateSegments(layout, rows)
	return d, nil
}

func checkRows(record systems.Record, rows []int, outputLags int) error {
	switch {
	case len(rows) < minRowCount && outputLags > 0:
		return fmt.Errorf("only %d rows have %d preceding measured outputs (minimum %d); reduce the lags in outputs=", len(rows), outputLags, minRowCount)
	case len(rows) < minRowCount:
		return fmt.Errorf("there are %d samples to fit, and at least %d are needed", len(rows), minRowCount)
	case !slices.ContainsFunc(rows, func(t int) bool { return record.Output[t] != record.Output[rows[0]] }):
		return errors.New("the output is constant, so there is nothing to identify")
	}
	return nil
}

// locateSegments returns the Segment of each experiment that has a fitted row. A model of past
// outputs gets no transient, because those outputs determine its initial state.
func (d *Data) locateSegments(layout Layout, rows []int) (segments []Segment) {
	for _, s := range layout.segments {
		i, _ := slices.BinarySearch(rows, s.Start)
		if i == len(rows) || rows[i] >= s.End {
			continue
		}
		segment := Segment{FirstStep: d.X.Rows[i], TransientEnd: d.X.Rows[i]}
		if d.config.Initial == EstimateTransient && d.Lags.Outputs == 0 {
			segment.TransientEnd += max(d.Lags.Inputs-1+d.config.Delay-(rows[i]-s.Start), 0)
		}
		segments = append(segments, segment)
	}
	return segments
}

func measureLongestSegment(record systems.Record) (length int) {
	for _, s := range record.Segments() {
		length = max(length, s.End-s.Start)
	}
	return length
}

// chooseLagLimit returns the default limit on an infinite memory. At lags that mostly precede the
// record, the change from the assumed to the recorded input is an artificial step, which would fit
// drift.
func chooseLagLimit(record systems.Record) int {
	presampleCount := slices.IndexFunc(record.Output, func(y float64) bool { return !math.IsNaN(y) })
	return min(max(presampleCount, measureLongestSegment(record)/rowsPerLag, minLagLimit), DefaultLagLimit)
}

// selectRows returns the rows that have their output and outputLags measured
// outputs before it, without the first discarded rows of each segment.
func selectRows(record systems.Record, discarded, outputLags int) []int {
	rows := make([]int, 0, record.Len())
	for _, s := range record.Segments() {
		runLength := 0
		for t := s.Start; t < s.End; t++ {
			if runLength++; math.IsNaN(record.Output[t]) {
				runLength = 0
			}
			if t >= s.Start+discarded && runLength > outputLags {
				rows = append(rows, t)
			}
		}
	}
	return rows
}

// ComputeGapFraction returns the fraction of the measured rows for which one of the outputLags
// past outputs is missing. The first outputLags rows of each segment do not count as missing one.
func ComputeGapFraction(record systems.Record, outputLags int) float64 {
	if outputLags == 0 {
		return 0
	}
	initialRowCount := outputLags * len(record.Segments())
	return 1 - float64(len(selectRows(record, 0, outputLags))+initialRowCount)/float64(len(record.Measured(0)))
}

// Select returns the data of the rows with the given increasing indices.
func (d *Data) Select(indices []int) *Data {
	subset := *d
	subset.X, subset.Y = WithRows(d.X, make([]int, len(indices))), make([]float64, len(indices))
	for k, i := range indices {
		subset.X.Rows[k], subset.Y[k] = d.X.Rows[i], d.Y[i]
	}
	return &subset
}

// Subsample returns the data of at most maxRowCount evenly spaced rows.
func (d *Data) Subsample(maxRowCount int) *Data {
	return d.Select(SpreadIndices(len(d.Y), maxRowCount))
}

// SpreadIndices returns at most maxCount evenly spaced indices below n.
func SpreadIndices(n, maxCount int) []int {
	indices := make([]int, min(n, maxCount))
	for i := range indices {
		indices[i] = int(int64(i) * int64(n) / int64(len(indices)))
	}
	return indices
}

// WithoutTransient returns the data of the rows after each segment's transient.
func (d *Data) WithoutTransient() *Data {
	if !d.HasTransient() {
		return d
	}
	var indices []int
	for i, step := range d.X.Rows {
		if step >= d.Segments[d.FindSegment(step)].TransientEnd {
			indices = append(indices, i)
		}
	}
	subset := d.Select(indices)
	subset.Segments = slices.Clone(d.Segments)
	for i, segment := range d.Segments {
		subset.Segments[i].TransientEnd = segment.FirstStep
	}
	return subset
}

// Head returns the data of the first rowCount rows.
func (d *Data) Head(rowCount int) *Data {
	head := *d
	head.X, head.Y = WithRows(d.X, d.X.Rows[:rowCount]), d.Y[:rowCount]
	return &head
}

// FindSegment returns the index of the segment that contains a fitted step.
func (d *Data) FindSegment(step int) int {
	next, _ := slices.BinarySearchFunc(d.Segments, step+1, func(s Segment, step int) int { return cmp.Compare(s.FirstStep, step) })
	return next - 1
}

// HasTransient reports whether any fitted row depends on inputs that were not recorded.
func (d *Data) HasTransient() bool {
	return slices.ContainsFunc(d.Segments, func(s Segment) bool { return s.TransientEnd > s.FirstStep })
}
