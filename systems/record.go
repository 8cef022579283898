// Package systems defines input-output records and their sampling instants, and generates
// them from built-in, formula and user-defined systems under given data settings.
package systems

import (
	"io"
	"math"
	"slices"
	"strconv"

	"montecarlo/internal/table"
)

// The names of a record's columns in files.
const (
	OutputName = "y"
	TimeName   = "t"
	// RecordName is the column that numbers the experiments, from 1.
	RecordName = "record"
)

// Record is input-output data, with one row per time step.
type Record struct {
	// Inputs holds one signal per input channel, each as long as Output.
	Inputs [][]float64
	// Output is NaN where it was not measured. The inputs of such a row are
	// used, but it is neither fitted nor scored.
	Output []float64
	// Times holds the increasing instant of each row, for continuous time.
	// An input keeps its value until the next row. Nil means 0, 1, 2, ...
	Times []float64
	// Boundaries holds the increasing rows, after row 0, at which a separate
	// experiment starts. No lag and no disturbance crosses a boundary.
	Boundaries []int
}

// Segment is the rows [Start, End) of one experiment in a record.
type Segment struct{ Start, End int }

// Segments returns the row range of each experiment, in order.
func (r Record) Segments() []Segment {
	segments, start := make([]Segment, 0, len(r.Boundaries)+1), 0
	for _, end := range r.Boundaries {
		segments, start = append(segments, Segment{start, end}), end
	}
	return append(segments, Segment{start, r.Len()})
}

// Len returns the number of rows, measured or not.
func (r Record) Len() int { return len(r.Output) }

// Measured returns the rows, from the given one on, that have an output.
func (r Record) Measured(from int) []int {
	rows := make([]int, 0, max(r.Len()-from, 0))
	for t := from; t < r.Len(); t++ {
		if !math.IsNaN(r.Output[t]) {
			rows = append(rows, t)
		}
	}
	return rows
}

// WithoutOutputs returns the record with NaN outputs at the given rows. It copies the output if there are any.
func (r Record) WithoutOutputs(rows []int) Record {
	if len(rows) > 0 {
		r.Output = slices.Clone(r.Output)
	}
	for _, row := range rows {
		r.Output[row] = math.NaN()
	}
	return r
}

// HasVaryingOutput reports whether the measured outputs, from a given row on, differ at all.
func (r Record) HasVaryingOutput(from int) bool {
	rows := r.Measured(from)
	return slices.ContainsFunc(rows, func(t int) bool { return r.Output[t] != r.Output[rows[0]] })
}

// InputNames returns u for one input, and u1, u2, ... for several.
func (r Record) InputNames() []string {
	if len(r.Inputs) == 1 {
		return []string{"u"}
	}
	names := make([]string, len(r.Inputs))
	for i := range names {
		names[i] = "u" + strconv.Itoa(i+1)
	}
	return names
}

// WriteCSV writes the times, the inputs, the output and the experiment of each
// row. Times, an output or boundaries that are nil get no column.
func (r Record) WriteCSV(w io.Writer) error {
	var experiments []float64
	if len(r.Boundaries) > 0 {
		experiments = make([]float64, len(r.Inputs[0]))
		for row := range experiments {
			index, _ := slices.BinarySearch(r.Boundaries, row+1)
			experiments[row] = float64(index + 1)
		}
	}
	return table.WriteWithNaN(w,
		slices.Concat([]string{TimeName}, r.InputNames(), []string{OutputName, RecordName}),
		slices.Concat([][]float64{r.Times}, r.Inputs, [][]float64{r.Output, experiments}))
}

// Dataset is the data of one run.
type Dataset struct {
	// Identification is all that an estimator sees.
	Identification Record
	// Test is what its model is scored on.
	Test Test
	// Jittered marks sampling that is nonuniform by design. A discrete-time
	// model is then a valid baseline.
	Jittered bool
}

// Test is a test record and the way to score on it.
type Test struct {
	Record
	// Skip is the number of first rows that are not scored. Their outputs are
	// the initial condition of a model that feeds its outputs back.
	Skip int
	// OneStep selects one-step-ahead prediction, from the measured past
	// outputs. Otherwise the model simulates from its own predictions (free run).
	OneStep bool
	// ImpulseResponse is the true one, from lag 0, if the system is linear in
	// discrete time, and otherwise nil.
	ImpulseResponse []float64
}
