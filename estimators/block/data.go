package block

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

const (
	// minSamples is the smallest number of measured outputs that is fitted.
	minSamples = 10
	// chunkLength bounds the rows whose Jacobian is held at once.
	chunkLength = 1200
	// maxChunkGap is the longest run of unmeasured rows inside a chunk.
	maxChunkGap = 100
	// unmeasured marks a row without an output in dataset.runLength.
	unmeasured = -1
)

// standardization maps a signal s to (s - mean) / stdDev.
type standardization struct{ mean, stdDev float64 }

func newStandardization(values []float64) standardization {
	mean, stdDev := stat.PopMeanStdDev(values, nil)
	return standardization{mean, stdDev}
}

func (s standardization) apply(value float64) float64  { return (value - s.mean) / s.stdDev }
func (s standardization) invert(value float64) float64 { return s.mean + s.stdDev*value }

// scaling holds the standardization of each signal of an identification record.
type scaling struct {
	inputs []standardization
	output standardization
}

func newScaling(record systems.Record) (scaling, error) {
	var outputs []float64
	for _, t := range record.Measured(0) {
		outputs = append(outputs, record.Output[t])
	}
	switch {
	case len(record.Inputs) == 0:
		return scaling{}, errors.New("a block-oriented model needs at least one input")
	case len(outputs) < minSamples:
		return scaling{}, fmt.Errorf("the record has %d measured outputs, and a block-oriented model needs at least %d", len(outputs), minSamples)
	case !record.HasVaryingOutput(0):
		return scaling{}, errors.New("the output is constant, so there is nothing to identify")
	}
	s := scaling{output: newStandardization(outputs)}
	if !numeric.IsFinite(1 / s.output.stdDev * s.output.stdDev) {
		return scaling{}, errors.New("the output's variance is outside the floating-point range")
	}
	for i, input := range record.Inputs {
		s.inputs = append(s.inputs, newStandardization(input))
		if floats.Min(input) == floats.Max(input) {
			return scaling{}, fmt.Errorf("input %s is constant, so it gives no excitation", record.InputNames()[i])
		}
		if stdDev := s.inputs[i].stdDev; !numeric.IsFinite(stdDev) || stdDev == 0 {
			return scaling{}, fmt.Errorf("the variance of input %s is outside the floating-point range", record.InputNames()[i])
		}
	}
	return s, nil
}

// chunk is the rows [start, end) of a dataset. Its first maxNoiseOrder rows
// only initialize the noise filter; they belong to the preceding chunk, if any.
type chunk struct {
	start, end int
	// experiment is the index of the record's segment that holds the chunk.
	experiment int
}

func (c chunk) length() int { return c.end - c.start }

// dataset is a standardized record with delayed inputs. Each experiment is
// preceded by its assumed presample input, so no lag crosses a boundary.
type dataset struct {
	inputs [][]float64
	output []float64
	// runLength is the number of consecutive selected rows just before a selected row. At any
	// other row it is the constant unmeasured.
	runLength []int32
	// elapsed counts the rows since the start of the row's experiment.
	elapsed []int32
	// chunks cover the selected rows, of which there are sampleCount.
	chunks          []chunk
	sampleCount     int
	experimentCount int
}

// newDataset selects the given increasing rows. memory bounds the total number
// of lags of the filters that will be applied.
func newDataset(record systems.Record, rows []int, s scaling, delay, memory int) *dataset {
	d := &dataset{inputs: make([][]float64, len(record.Inputs)), sampleCount: len(rows), experimentCount: len(record.Boundaries) + 1}
	padding := memory + maxNoiseOrder
	for experiment, segment := range record.Segments() {
		offset := len(d.output) + padding - segment.Start
		for i, input := range record.Inputs {
			d.inputs[i] = appendInput(d.inputs[i], input[segment.Start:segment.End], s.inputs[i], padding, delay)
		}
		for t := segment.Start - padding; t < segment.End; t++ {
			d.output, d.runLength = append(d.output, math.NaN()), append(d.runLength, unmeasured)
			d.elapsed = append(d.elapsed, int32(max(t-segment.Start, 0)))
		}
		for first := true; len(rows) > 0 && rows[0] < segment.End; rows, first = rows[1:], false {
			t := rows[0] + offset
			d.output[t], d.runLength[t] = s.output.apply(record.Output[rows[0]]), d.runLength[t-1]+1
			if last := len(d.chunks) - 1; first || t-d.chunks[last].start >= chunkLength || t-d.chunks[last].end > maxChunkGap {
				d.chunks = append(d.chunks, chunk{start: t - maxNoiseOrder, experiment: experiment})
			}
			d.chunks[len(d.chunks)-1].end = t + 1
		}
	}
	return d
}

// appendInput appends padding rows, then one experiment's standardized and delayed input.
func appendInput(dst, input []float64, s standardization, padding, delay int) []float64 {
	presample := s.mean
	if len(input) > 0 {
		presample = regressors.EstimatePresample(input, s.mean)
	}
	for t := -padding - delay; t < len(input)-delay; t++ {
		value := presample
		if t >= 0 {
			value = input[t]
		}
		dst = append(dst, s.apply(value))
	}
	return dst
}

// forEachSample calls visit with the index in the chunk and the row of each of its selected rows.
func (d *dataset) forEachSample(c chunk, visit func(i, t int)) {
	for t := c.start + maxNoiseOrder; t < c.end; t++ {
		if d.runLength[t] != unmeasured {
			visit(t-c.start, t)
		}
	}
}

// selectSubset returns evenly spaced chunks with about sampleCount samples in total, or d itself
// if it has at most 1.5 × sampleCount samples.
func (d *dataset) selectSubset(sampleCount int) *dataset {
	if 2*d.sampleCount <= 3*sampleCount {
		return d
	}
	subset := *d
	subset.chunks, subset.sampleCount = nil, 0
	count := (len(d.chunks)*sampleCount + d.sampleCount - 1) / d.sampleCount
	for k := range count {
		c := d.chunks[k*len(d.chunks)/count]
		subset.chunks = append(subset.chunks, c)
		d.forEachSample(c, func(int, int) { subset.sampleCount++ })
	}
	return &subset
}
