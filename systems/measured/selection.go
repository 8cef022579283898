// Package measured reads identification and test records from data files.
package measured

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"montecarlo/internal/prose"
)

// Selection locates the records of a measured data set.
type Selection struct {
	Identification Source
	// Test defaults to the files and columns of Identification. There is no test
	// record unless it has files, rows, inputs or outputs of its own.
	Test Source
	Scoring
	// IgnoreTime disables the check of a time column that Columns.Time does not name.
	IgnoreTime bool
}

// Scoring says how each test record is scored.
type Scoring struct {
	// Skip and OneStep are as in systems.Test.
	Skip    int
	OneStep bool
	// InitialOutputCount, unless 0, is the number of skipped rows whose outputs are passed to the model.
	InitialOutputCount int
}

// HasTest reports whether the selection has a test record.
func (s Selection) HasTest() bool {
	return len(s.Test.Files)+len(s.Test.Rows)+len(s.Test.Inputs)+len(s.Test.Outputs) > 0
}

// Load reads the records, and checks that they can be fitted.
func (s Selection) Load() (Data, error) {
	if err := cmp.Or(s.Check(), s.checkTimeOptions()); err != nil {
		return Data{}, err
	}
	files := &fileCache{}
	fitted, err := s.Identification.open(files, columnRules{ignoreTime: s.IgnoreTime})
	if err != nil {
		return Data{}, err
	}
	data := Data{Scoring: s.Scoring}
	var tested []region
	if s.HasTest() {
		if tested, err = s.openTest(files, fitted[0]); err != nil {
			return Data{}, err
		}
	}
	for i := range fitted {
		if len(s.Identification.Rows) == 0 {
			fitted[i].excludeRows(tested)
		}
		if err := fitted[i].checkDisjoint(fitted[:i], tested); err != nil {
			return Data{}, err
		}
	}
	if data.Identification, err = readRecordings(fitted, false); err != nil {
		return Data{}, err
	}
	if data.Tests, err = readRecordings(tested, true); err != nil {
		return Data{}, err
	}
	return data, data.check()
}

// Check rejects a negative Skip, and an InitialOutputCount outside the skipped rows.
func (s Scoring) Check() error {
	switch {
	case s.Skip < 0:
		return fmt.Errorf("skip is %d, and must not be negative", s.Skip)
	case s.InitialOutputCount < 0 || s.InitialOutputCount > s.Skip:
		return fmt.Errorf("initial is %d, and must be between 0 and skip, which is %d", s.InitialOutputCount, s.Skip)
	}
	return nil
}

func (s Selection) checkTimeOptions() error {
	switch {
	case s.Test.Time != "" && !s.HasTest():
		return errors.New("a test time column needs a test file, test rows or test columns")
	case s.Test.Time != "" && s.Identification.Time == "":
		return errors.New("a test time column needs a time column in the identification data")
	case s.IgnoreTime && s.Identification.Time != "":
		return errors.New("--ignore-time and --time are mutually exclusive")
	}
	return nil
}

func (s Selection) openTest(files *fileCache, fitted region) ([]region, error) {
	source := s.Test
	if len(source.Files) == 0 {
		source.Files = s.Identification.Files
	}
	source.Columns = source.WithDefaults(s.Identification.Columns)
	tested, err := source.open(files, columnRules{ignoreTime: s.IgnoreTime, isLabelOptional: true})
	if err == nil && (len(tested[0].inputs) != len(fitted.inputs) || len(tested[0].outputs) != len(fitted.outputs)) {
		err = fmt.Errorf("the test record needs as many inputs and outputs as the identification record, which has %s and %s",
			prose.FormatCount(len(fitted.inputs), "input"), prose.FormatCount(len(fitted.outputs), "output"))
	}
	return tested, err
}

// sharesOutput reports whether two regions have an output column in common.
func (r region) sharesOutput(other region) bool {
	return r.table == other.table && slices.ContainsFunc(r.outputs, func(col int) bool { return slices.Contains(other.outputs, col) })
}

// excludeRows narrows the region to its longest range outside the test regions,
// if there is one. A tie goes to the first.
func (r *region) excludeRows(tested []region) {
	tested = slices.DeleteFunc(slices.Clone(tested), func(test region) bool { return !r.sharesOutput(test) })
	slices.SortFunc(tested, func(a, b region) int { return a.from - b.from })
	start, maxLength := r.from, 0
	for _, test := range append(tested, region{from: r.to}) {
		if test.from-start > maxLength {
			r.from, r.to, maxLength = start, test.from, test.from-start
		}
		start = max(start, test.to)
	}
}

// checkDisjoint rejects an output that would be fitted twice, or both fitted and scored.
func (r region) checkDisjoint(fitted, tested []region) error {
	overlaps := func(other region) bool { return r.sharesOutput(other) && max(r.from, other.from) < min(r.to, other.to) }
	if slices.ContainsFunc(fitted, overlaps) {
		return fmt.Errorf("%s is given twice as identification data", r.table.Path)
	}
	if i := slices.IndexFunc(tested, overlaps); i >= 0 {
		return fmt.Errorf("%s: rows %d:%d of the output would be both fitted and tested; select other test rows or another test output",
			r.table.Path, tested[i].from, tested[i].to)
	}
	return nil
}
