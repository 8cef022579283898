package measured

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"montecarlo/systems"
)

// Recording is one experiment as read from a file, with all selected outputs.
type Recording struct {
	// File and Label, its value in the record column, identify it.
	File, Label string
	// Names are those of the columns. That of an absent output is empty.
	Names Columns
	// FirstRow is the file's row that is row 0 of the signals.
	FirstRow int
	// PastRowCount is the number of past rows: leading rows that precede the selected range,
	// and only provide lagged values.
	PastRowCount int
	// Inputs, Outputs and Times are as in systems.Record.
	Inputs, Outputs [][]float64
	Times           []float64
	// GapLocation is the file and line of the first gap in Times, or "".
	GapLocation string
	// Warning reports a time column that could not be checked, or is "".
	Warning string

	// instants are those of the selected rows, from a requested or detected column.
	instants systems.Instants
}

// Len returns the number of rows, with the past ones.
func (r Recording) Len() int { return len(r.Inputs[0]) }

// Period returns the mean sampling interval, or 0 without a time column.
func (r Recording) Period() float64 { return r.instants.Period() }

// Describe returns the file, and the label or else the selected rows.
func (r Recording) Describe() string {
	if r.Label != "" {
		return fmt.Sprintf("%s, record %s", r.File, r.Label)
	}
	return fmt.Sprintf("%s, rows %d:%d", r.File, r.FirstRow+r.PastRowCount, r.FirstRow+r.Len())
}

// BuildTest returns the test record of one output. It skips the past rows too.
func (r Recording) BuildTest(output int, scoring Scoring) systems.Test {
	test := systems.Test{Inputs: r.Inputs, Output: r.Outputs[output], Times: r.Times, Skip: r.PastRowCount + scoring.Skip, OneStep: scoring.OneStep}
	if scoring.InitialOutputCount > 0 {
		test.Output = slices.Clone(test.Output)
		for row := r.PastRowCount + scoring.InitialOutputCount; row < min(test.Skip, test.Len()); row++ {
			test.Output[row] = math.NaN()
		}
	}
	return test
}

// GetAxisLabels returns the labels of one output and of the horizontal axis in a figure.
func (r Recording) GetAxisLabels(output int) (vertical, horizontal string) {
	if horizontal = "Row"; r.Names.Time != "" {
		horizontal = FormatColumnName(r.Names.Time, "Time")
	}
	return FormatColumnName(r.Names.Outputs[output], "Output"), horizontal
}

// FormatColumnName returns a column's name for a figure, or role if it has only a number.
func FormatColumnName(name, role string) string {
	if strings.Trim(name, "0123456789") == "" {
		return role
	}
	return name
}

// checkPeriods compares the period of each detected time column with period, or if
// that is 0 with the first recording's. It skips columns named by Columns.Time.
func checkPeriods(recordings []Recording, period float64, periodSource string) error {
	for _, r := range recordings {
		switch {
		case r.Times != nil:
		case period == 0:
			period, periodSource = r.Period(), r.File
		case !r.instants.HasPeriod(period):
			return fmt.Errorf("%s has the sampling period %.6g, but that of %s is %.6g; resample the data, or give --ignore-time if only the units differ",
				r.File, r.Period(), periodSource, period)
		}
	}
	return nil
}
