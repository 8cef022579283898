package measured

import (
	"cmp"
	"fmt"
	"slices"

	"montecarlo/systems"
)

// minOutputCount is the fewest measured outputs that can be fitted.
const minOutputCount = 3

// Data holds the records of a Selection.
type Data struct {
	Identification, Tests []Recording
	Scoring
}

// CountOutputs returns the number of output columns.
func (d Data) CountOutputs() int { return len(d.Identification[0].Outputs) }

// Period returns the sampling period of the identification data, or 0 if it is unknown.
func (d Data) Period() (period float64) {
	for _, r := range d.Identification {
		period = cmp.Or(period, r.Period())
	}
	return period
}

// BuildIdentification concatenates the identification records of one output.
// The times of each are shifted to start one period after the previous record.
func (d Data) BuildIdentification(output int) systems.Record {
	if first := d.Identification[0]; len(d.Identification) == 1 {
		return systems.Record{Inputs: first.Inputs, Output: first.Outputs[output], Times: first.Times}
	}
	record := systems.Record{Inputs: make([][]float64, len(d.Identification[0].Inputs))}
	for i, r := range d.Identification {
		shift := 0.0
		if i > 0 {
			record.Boundaries = append(record.Boundaries, record.Len())
			if r.Times != nil {
				shift = record.Times[record.Len()-1] + cmp.Or(d.Period(), 1) - r.Times[0]
			}
		}
		for _, instant := range r.Times {
			record.Times = append(record.Times, instant+shift)
		}
		for input, values := range r.Inputs {
			record.Inputs[input] = append(record.Inputs[input], values...)
		}
		record.Output = append(record.Output, r.Outputs[output]...)
	}
	return record
}

// LocateRow returns the index in Identification, and the row in the file, of a
// row of BuildIdentification.
func (d Data) LocateRow(row int) (recording, fileRow int) {
	for row >= d.Identification[recording].Len() {
		row, recording = row-d.Identification[recording].Len(), recording+1
	}
	return recording, d.Identification[recording].FirstRow + row
}

func (d Data) check() error {
	first := d.Identification[0]
	for output, name := range first.Names.Outputs {
		record := d.BuildIdentification(output)
		if count := len(record.Measured(0)); count < minOutputCount {
			return fmt.Errorf("%s: column %s has %d measured outputs to fit, and at least %d are needed", first.File, name, count, minOutputCount)
		}
		if !record.HasVaryingOutput(0) {
			return fmt.Errorf("%s: the output in column %s is constant, so there is nothing to identify", first.File, name)
		}
	}
	return checkPeriods(slices.Concat(d.Identification, d.Tests), 0, "")
}
