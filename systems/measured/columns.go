package measured

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"montecarlo/internal/table"
	"montecarlo/systems"
)

// Columns are given by name, or by number from 1. The defaults are u and y.
type Columns struct {
	Inputs, Outputs []string
	// Time holds the sampling instants, for a continuous-time estimator.
	Time string
	// Record labels the experiment that each row belongs to.
	Record string
}

// WithDefaults returns the columns, with those that are not given taken from defaults.
func (c Columns) WithDefaults(defaults Columns) Columns {
	if len(c.Inputs) == 0 {
		c.Inputs = defaults.Inputs
	}
	if len(c.Outputs) == 0 {
		c.Outputs = defaults.Outputs
	}
	c.Time, c.Record = cmp.Or(c.Time, defaults.Time), cmp.Or(c.Record, defaults.Record)
	return c
}

// columnRules say how Columns are resolved in a file.
type columnRules struct {
	ignoreTime, isOutputOptional, isLabelOptional bool
	// expectsTime reports that the identification data had a time column.
	expectsTime bool
}

// noColumn is the index of a column that a file does not have.
const noColumn = -1

// columnIndices are Columns resolved in one file.
type columnIndices struct {
	inputs, outputs []int
	time, label     int
	// isTimeDetected reports a time column that was not requested. It is
	// checked, but estimators do not receive it.
	isTimeDetected bool
}

func (c Columns) resolve(file *table.Table, rules columnRules) (indices columnIndices, err error) {
	defaults, err := chooseDefaultColumns(file, c, rules)
	if err != nil {
		return indices, err
	}
	c = c.WithDefaults(defaults)
	var used []int
	findColumn := func(role, name string, isOptional bool) int {
		col, findErr := file.Find(name)
		switch isAbsent := errors.Is(findErr, table.ErrNoColumn); {
		case isOptional && (isAbsent || findErr == nil && slices.Contains(used, col)):
			return noColumn
		case isAbsent && role == "record" && file.HasUnsupported(name):
			findErr = fmt.Errorf("%w; record labels in a MAT or NumPy file must be numeric, so save %q as a vector of numbers", findErr, name)
		case isAbsent:
			findErr = fmt.Errorf("%w; select the %s column by its name or number", findErr, role)
		case findErr == nil && slices.Contains(used, col):
			findErr = fmt.Errorf("%s: column %s is selected twice, the second time as the %s", file.Path, file.Name(col), role)
		}
		err, used = cmp.Or(err, findErr), append(used, col)
		return col
	}
	for _, name := range c.Inputs {
		indices.inputs = append(indices.inputs, findColumn("input", name, false))
	}
	for _, name := range c.Outputs {
		indices.outputs = append(indices.outputs, findColumn("output", name, rules.isOutputOptional))
	}
	indices.time, indices.label = noColumn, noColumn
	if c.Record != "" {
		indices.label = findColumn("record", c.Record, rules.isLabelOptional)
	}
	if c.Time != "" {
		indices.time = findColumn("time", c.Time, false)
	} else if !rules.ignoreTime {
		indices.time, indices.isTimeDetected = detectTimeColumn(file, used, rules), true
	}
	return indices, err
}

// chooseDefaultColumns returns the usual names, or in a file without names the
// order u, y, which may follow a time column.
func chooseDefaultColumns(file *table.Table, given Columns, rules columnRules) (Columns, error) {
	newColumns := func(input, output string) Columns { return Columns{Inputs: []string{input}, Outputs: []string{output}} }
	switch {
	case hasLeadingTime(file, rules):
		return newColumns(table.IndexPrefix+"2", table.IndexPrefix+"3"), nil
	case file.IsPositional() && file.Width() <= 2:
		instants := readIncreasing(file, 0)
		if gapRow, _ := instants.FindGap(); rules.isOutputOptional && given.Inputs == nil && file.Width() == 2 && len(instants) > 2 && gapRow == 0 {
			return Columns{}, fmt.Errorf("%s has no header, and its evenly increasing first column may be the time or the input; name the input with --input 1 or --input 2", file.Path)
		}
		return newColumns(table.IndexPrefix+"1", table.IndexPrefix+"2"), nil
	case !file.Has("u") && !file.Has("y") && file.Has("input"):
		return newColumns("input", "output"), nil
	}
	return newColumns("u", systems.OutputName), nil
}

// hasLeadingTime reports a file without names whose columns are time, u, y, or
// time, u if the output is optional and the model's data had a time column.
func hasLeadingTime(file *table.Table, rules columnRules) bool {
	hasTimeWidth := file.Width() == 3 || file.Width() == 2 && rules.isOutputOptional && rules.expectsTime
	return file.IsPositional() && hasTimeWidth && readIncreasing(file, 0) != nil
}

// readIncreasing returns a column's values if they increase strictly, and otherwise nil.
func readIncreasing(file *table.Table, col int) systems.Instants {
	values, err := file.Times(col)
	if err != nil || findNonIncreasing(values) > 0 {
		return nil
	}
	return values
}

// timeNames match the names of time columns, with an optional unit, in order of
// precedence. A capital T is not among them, since it denotes temperature.
var timeNames = []*regexp.Regexp{
	regexp.MustCompile(`^(t|(?i:times?|time[ _]?stamp|date[ _/]?time|elapsed[ _]?time|seconds?))(\s*[(\[].*|[ _/](?i:[mun]?s|sec|min|h|utc))?$`),
	regexp.MustCompile(`^(?i:date)$`),
}

// detectTimeColumn returns the time column among those that are not used.
func detectTimeColumn(file *table.Table, used []int, rules columnRules) int {
	if !slices.Contains(used, 0) && hasLeadingTime(file, rules) {
		return 0
	}
	for _, pattern := range timeNames {
		for col := range file.Width() {
			if !slices.Contains(used, col) && (pattern.MatchString(file.Name(col)) || slices.ContainsFunc(file.Aliases(col), pattern.MatchString)) {
				return col
			}
		}
	}
	return noColumn
}
