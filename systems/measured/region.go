package measured

import (
	"fmt"
	"math"
	"slices"

	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// regionCells holds every row of a region's columns, as table.Table.Values gives them.
type regionCells struct {
	region
	values map[int][]float64
	labels []string // nil without a record column
}

// readRecordings returns one recording for each label in each region. With
// includePastRows, each starts with the preceding rows of its file.
func readRecordings(regions []region, includePastRows bool) (recordings []Recording, err error) {
	for _, r := range regions {
		c, err := r.readCells()
		if err != nil {
			return nil, err
		}
		segments, err := c.splitByLabel()
		if err != nil {
			return nil, err
		}
		for _, segment := range segments {
			c.from, c.to = segment.Start, segment.End
			recording, err := c.extractRecording(includePastRows)
			if err != nil {
				return nil, err
			}
			recordings = append(recordings, recording)
		}
	}
	return recordings, nil
}

// readCells drops the last rows in which every signal is empty, since the
// columns of a file may differ in length.
func (r region) readCells() (c regionCells, err error) {
	c = regionCells{region: r, values: map[int][]float64{noColumn: slices.Repeat([]float64{math.NaN()}, r.table.Len())}}
	signals := slices.Concat(r.inputs, r.outputs)
	for _, col := range signals {
		if col == noColumn {
			continue
		}
		if c.values[col], err = r.table.Values(col); err != nil {
			return c, err
		}
	}
	for c.to > c.from+1 && !slices.ContainsFunc(signals, func(col int) bool { return !math.IsNaN(c.values[col][c.to-1]) }) {
		c.to--
	}
	if r.label != noColumn {
		c.labels = r.table.Strings(r.label)
	}
	if r.time != noColumn {
		if c.values[r.time], err = r.table.Times(r.time); err != nil && r.isTimeDetected {
			c.values[r.time], err = slices.Repeat([]float64{math.Inf(1)}, r.table.Len()), nil
		}
	}
	return c, err
}

func (c regionCells) splitByLabel() (segments []systems.Segment, err error) {
	if c.labels == nil {
		return []systems.Segment{{Start: c.from, End: c.to}}, nil
	}
	isSeen := map[string]bool{}
	for row := c.from; row < c.to; row++ {
		switch label := c.labels[row]; {
		case label == "":
			return nil, c.table.Errorf(row, c.label, "the record label is missing")
		case row > c.from && label == c.labels[row-1]:
			segments[len(segments)-1].End++
		case isSeen[label]:
			return nil, c.table.Errorf(row, c.label, "record %.40q resumes after another one; keep the rows of each record together", label)
		default:
			isSeen[label], segments = true, append(segments, systems.Segment{Start: row, End: row + 1})
		}
	}
	return segments, nil
}

func (c regionCells) extractRecording(includePastRows bool) (Recording, error) {
	r := Recording{File: c.table.Path, FirstRow: c.from}
	if c.labels != nil {
		r.Label = c.labels[c.from]
	}
	for row := c.from; row < c.to; row++ {
		if col := c.findInvalidCell(row); col != noColumn {
			return r, c.newInvalidCellError(row, col)
		}
	}
	if err := c.readInstants(&r); err != nil {
		return r, err
	}
	if includePastRows {
		r.FirstRow = c.findFirstPastRow(r.instants)
		r.PastRowCount = c.from - r.FirstRow
	}
	extractColumn := func(col int) ([]float64, string) {
		values := c.values[col][r.FirstRow:c.to:c.to]
		if col == noColumn {
			return values, ""
		}
		return values, c.table.Name(col)
	}
	for _, col := range c.inputs {
		values, name := extractColumn(col)
		r.Inputs, r.Names.Inputs = append(r.Inputs, values), append(r.Names.Inputs, name)
	}
	for _, col := range c.outputs {
		values, name := extractColumn(col)
		r.Outputs, r.Names.Outputs = append(r.Outputs, values), append(r.Names.Outputs, name)
	}
	if c.time != noColumn && !c.isTimeDetected {
		r.Times, r.Names.Time = extractColumn(c.time)
	}
	return r, nil
}

// findInvalidCell returns the first input of a row that is not finite, or output
// that is malformed, or else noColumn.
func (c regionCells) findInvalidCell(row int) int {
	for _, col := range c.inputs {
		if !numeric.IsFinite(c.values[col][row]) {
			return col
		}
	}
	for _, col := range c.outputs {
		if math.IsInf(c.values[col][row], 0) {
			return col
		}
	}
	return noColumn
}

func (c regionCells) newInvalidCellError(row, col int) error {
	if math.IsNaN(c.values[col][row]) {
		return c.table.Errorf(row, col, "the value is missing, and only outputs may have missing values; fill it in, or select rows without it")
	}
	return c.table.NewMalformedError(row, col)
}

// findFirstPastRow returns the first usable row before the region. The backward search
// stops at an invalid cell, another label, or a gap in otherwise uniform instants.
func (c regionCells) findFirstPastRow(instants systems.Instants) int {
	gapRow, period := instants.FindGap()
	isUniform := len(instants) > 1 && gapRow == 0
	for row := c.from - 1; row >= 0; row-- {
		if c.findInvalidCell(row) != noColumn || c.labels != nil && c.labels[row] != c.labels[c.from] {
			return row + 1
		}
		if instants == nil {
			continue
		}
		interval := c.values[c.time][row+1] - c.values[c.time][row]
		if !numeric.IsFinite(interval) || interval <= 0 || isUniform && systems.IsGap(interval, period) {
			return row + 1
		}
	}
	return 0
}

// readInstants checks the time column, and stores it in r. A column named by
// Columns.Time may have gaps, which only a discrete-time model rejects. An automatically
// detected column that cannot be parsed gives only a warning.
func (c regionCells) readInstants(r *Recording) error {
	if c.time == noColumn {
		return nil
	}
	instants := systems.Instants(c.values[c.time][c.from:c.to])
	if i := slices.IndexFunc(instants, func(t float64) bool { return !numeric.IsFinite(t) }); i >= 0 {
		// Text such as "Total" among valid times marks a row that is not a sample.
		if !c.isTimeDetected || math.IsInf(instants[i], 0) && slices.ContainsFunc(instants, numeric.IsFinite) {
			return fmt.Errorf("%w; a time is a number or an ISO 8601 timestamp", c.newInvalidCellError(c.from+i, c.time))
		}
		if slices.ContainsFunc(instants, func(t float64) bool { return !math.IsNaN(t) }) {
			r.Warning = c.table.Errorf(c.from+i, c.time, "not a number or an ISO 8601 timestamp, so uniform sampling is assumed").Error()
		}
		return nil
	}
	ignoreTimeHint := ""
	if c.isTimeDetected {
		ignoreTimeHint = "; --ignore-time takes each row as one step"
	}
	if i := findNonIncreasing(instants); i > 0 {
		return c.table.Errorf(c.from+i, c.time, "the time does not increase: it changes by %.6g; sort the rows by time, or label separate experiments with --record%s",
			instants[i]-instants[i-1], ignoreTimeHint)
	}
	r.instants = instants
	if i, median := instants.FindGap(); i > 0 && c.isTimeDetected {
		return c.table.Errorf(c.from+i, c.time, "nonuniform sampling: an interval of %.6g differs from the median interval %.6g; select rows without it, "+
			"add the missing rows with their inputs and an empty output, or use --time with the estimator continuous%s", instants[i]-instants[i-1], median, ignoreTimeHint)
	} else if i > 0 {
		r.GapLocation = c.table.Locate(c.from+i, c.time)
	}
	return nil
}

// findNonIncreasing returns the first index whose value does not exceed the previous one, or 0.
func findNonIncreasing(values []float64) int {
	for i := 1; i < len(values); i++ {
		if !(values[i] > values[i-1]) {
			return i
		}
	}
	return 0
}
