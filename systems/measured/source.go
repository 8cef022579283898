package measured

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"montecarlo/internal/safefile"
	"montecarlo/internal/table"
)

// Source selects columns and rows of one or more files.
type Source struct {
	Files []string
	Columns
	// Rows holds ranges "FROM:TO", counted from 0 and excluding TO. Either end may
	// be omitted. One range applies to every file, and one file to every range.
	Rows []string
}

// PredictionOptions describe the model that Source.Read reads records for.
type PredictionOptions struct {
	// Columns are those of the model, and the defaults for the source's columns.
	// A default output or record column may be absent from a file.
	Columns Columns
	// Period is the sampling period of the identification data, or 0 if it is unknown.
	Period float64
	// IgnoreTime is as in Selection.
	IgnoreTime bool
}

// Read returns the source's records as test records, as Selection.Load does.
func (s Source) Read(options PredictionOptions) ([]Recording, error) {
	rules := columnRules{
		ignoreTime: options.IgnoreTime, isOutputOptional: len(s.Outputs) == 0, isLabelOptional: s.Record == "", expectsTime: options.Period > 0,
	}
	s.Columns = s.WithDefaults(options.Columns)
	regions, err := s.open(&fileCache{}, rules)
	if err != nil {
		return nil, err
	}
	recordings, err := readRecordings(regions, true)
	if err != nil {
		return nil, err
	}
	return recordings, checkPeriods(recordings, options.Period, "the model's identification data")
}

// fileCache reads each file once, however its path is spelled.
type fileCache struct{ tables []*table.Table }

func (c *fileCache) read(path string) (*table.Table, error) {
	if i := slices.IndexFunc(c.tables, func(t *table.Table) bool { return safefile.IsSame(t.Path, path) }); i >= 0 {
		return c.tables[i], nil
	}
	file, err := table.Read(path)
	if err == nil {
		c.tables = append(c.tables, file)
	}
	return file, err
}

// region is the rows [from, to) of the selected columns of one file.
type region struct {
	table *table.Table
	columnIndices
	from, to int
}

// open returns a region for each pair of a file and a row range.
func (s Source) open(files *fileCache, rules columnRules) ([]region, error) {
	ranges := s.Rows
	if len(ranges) == 0 {
		ranges = []string{":"}
	}
	switch {
	case len(s.Files) == 0:
		return nil, errors.New("no data file is given")
	case len(s.Files) > 1 && len(ranges) > 1 && len(s.Files) != len(ranges):
		return nil, fmt.Errorf("%d files cannot be paired with %d row ranges; give one range, or one for each file", len(s.Files), len(ranges))
	}
	regions := make([]region, max(len(s.Files), len(ranges)))
	for i := range regions {
		r := &regions[i]
		var err error
		if r.table, err = files.read(s.Files[i%len(s.Files)]); err != nil {
			return nil, err
		}
		if r.columnIndices, err = s.resolve(r.table, rules); err != nil {
			return nil, err
		}
		if r.from, r.to, err = parseRowRange(ranges[i%len(ranges)], r.table); err != nil {
			return nil, err
		}
	}
	return regions, nil
}

func parseRowRange(text string, file *table.Table) (from, to int, err error) {
	first, last, ok := strings.Cut(cmp.Or(text, ":"), ":")
	from, fromErr := strconv.Atoi(cmp.Or(strings.TrimSpace(first), "0"))
	to, toErr := strconv.Atoi(cmp.Or(strings.TrimSpace(last), strconv.Itoa(file.Len())))
	if !ok || fromErr != nil || toErr != nil {
		return 0, 0, fmt.Errorf("%q is not a range of rows; write FROM:TO, as in 0:700 for the first 700 or 700: for the rest", text)
	}
	if from < 0 || to <= from || to > file.Len() {
		return 0, 0, fmt.Errorf("%s has the rows 0:%d, and %s is an empty or out-of-bounds range", file.Path, file.Len(), text)
	}
	return from, to, nil
}
