// Package diagnostics detects conditions in a record, and in a model's residuals, that make an
// identified model unreliable, and estimates dead times and innovations.
package diagnostics

import (
	"math"
	"slices"
	"sort"

	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

const (
	// maxRegressionRows bounds the rows of each regression, and so its cost on a long record.
	maxRegressionRows = 8000
	// ridge regularizes regressions on standardized signals.
	ridge = 1e-6
)

// signals is a record with zero mean and unit variance in every signal.
type signals struct {
	inputs [][]float64
	// output repeats the previous measured value where none was measured.
	output []float64
	// rows are the rows of a regression, and runs are the same rows as ranges.
	rows []int
	runs []rowRun
}

// rowRun is consecutive rows within one segment.
type rowRun struct {
	Start, End int
	segment    systems.Segment
}

// subsampleBlocks returns a record itself or, if it is long, evenly spaced blocks of it as segments.
func subsampleBlocks(record systems.Record) systems.Record {
	const blockCount, blockLength = 6, 4 * MaxDeadTime
	if record.Len() <= blockCount*blockLength {
		return record
	}
	excerpt := systems.Record{Inputs: make([][]float64, len(record.Inputs))}
	for k := range blockCount {
		start := k * (record.Len() - blockLength) / (blockCount - 1)
		block := sliceRecord(record, start, start+blockLength)
		for _, segment := range block.Segments() {
			excerpt.Boundaries = append(excerpt.Boundaries, excerpt.Len()+segment.Start)
		}
		excerpt.Output = append(excerpt.Output, block.Output...)
		for i, input := range block.Inputs {
			excerpt.Inputs[i] = append(excerpt.Inputs[i], input...)
		}
	}
	excerpt.Boundaries = excerpt.Boundaries[1:]
	return excerpt
}

// sliceRecord returns the rows [start, end) of a record, without copying them.
func sliceRecord(record systems.Record, start, end int) systems.Record {
	part := systems.Record{Output: record.Output[start:end]}
	for _, input := range record.Inputs {
		part.Inputs = append(part.Inputs, input[start:end])
	}
	if record.Times != nil {
		part.Times = record.Times[start:end]
	}
	for _, row := range record.Boundaries {
		if start < row && row < end {
			part.Boundaries = append(part.Boundaries, row-start)
		}
	}
	return part
}

// standardize is standardizeAllRows, with an even subsample of the rows.
func standardize(record systems.Record, warmUp int) signals {
	s := standardizeAllRows(record, warmUp)
	if len(s.rows) <= maxRegressionRows {
		return s
	}
	return s.atRows(subsampleEvenly(s.rows, maxRegressionRows), record)
}

// standardizeAllRows returns the standardized signals of a record. Their rows are the measured
// rows, without the warmUp rows that start at each segment's first measured output.
func standardizeAllRows(record systems.Record, warmUp int) signals {
	s := signals{output: standardizeLike(record.Output, record.Output), rows: make([]int, 0, record.Len())}
	for _, input := range record.Inputs {
		s.inputs = append(s.inputs, standardizeLike(input, input))
	}
	for _, segment := range record.Segments() {
		first := slices.IndexFunc(record.Output[segment.Start:segment.End], numeric.IsMeasured)
		for t := segment.Start; first >= 0 && t < segment.End; t++ {
			switch {
			case !numeric.IsMeasured(record.Output[t]):
				s.output[t] = s.output[max(t-1, segment.Start+first)]
			case t >= segment.Start+first+warmUp:
				s.rows = append(s.rows, t)
			}
		}
	}
	return s.atRows(s.rows, record)
}

// atRows returns the signals with other increasing rows.
func (s signals) atRows(rows []int, record systems.Record) signals {
	s.rows, s.runs = rows, nil
	remaining := record.Segments()
	for _, t := range rows {
		for remaining[0].End <= t {
			remaining = remaining[1:]
		}
		if last := len(s.runs) - 1; last >= 0 && s.runs[last].End == t && t != remaining[0].Start {
			s.runs[last].End++
		} else {
			s.runs = append(s.runs, rowRun{t, t + 1, remaining[0]})
		}
	}
	return s
}

// withMeasuredLags keeps the rows whose lagCount preceding outputs are measured.
// The signals must have a warm-up of at least lagCount.
func (s signals) withMeasuredLags(lagCount int, record systems.Record) signals {
	return s.atRows(slices.DeleteFunc(slices.Clone(s.rows), func(t int) bool {
		return slices.ContainsFunc(record.Output[t-lagCount:t], math.IsNaN)
	}), record)
}

// subsampleEvenly returns at most limit evenly spaced elements.
func subsampleEvenly[T any](values []T, limit int) []T {
	if len(values) <= limit {
		return values
	}
	thinned := make([]T, limit)
	for i := range thinned {
		thinned[i] = values[i*len(values)/limit]
	}
	return thinned
}

// standardizeLike applies to values the map that standardizes an equally long reference.
func standardizeLike(values, reference []float64) []float64 {
	var count, sum, squares float64
	origin := reference[max(slices.IndexFunc(reference, numeric.IsMeasured), 0):] // avoids cancellation
	for _, value := range origin {
		if deviation := value - origin[0]; numeric.IsMeasured(value) {
			count, sum, squares = count+1, sum+deviation, squares+deviation*deviation
		}
	}
	stdDev := math.Sqrt(squares/count - sum*sum/(count*count))
	if !(stdDev > 0) {
		stdDev = math.Inf(1)
	}
	standardized, mean, factor := make([]float64, len(values)), sum/count, 1/stdDev
	for t, value := range values {
		standardized[t] = (value - origin[0] - mean) * factor
	}
	return standardized
}

// findSegment returns the segment of one of s.rows.
func (s signals) findSegment(t int) systems.Segment {
	return s.runs[sort.Search(len(s.runs), func(i int) bool { return s.runs[i].End > t })].segment
}
