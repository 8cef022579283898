// Package table reads named columns of numbers and timestamps from delimited text,
// workbooks and array files, and writes CSV that round-trips every float64.
package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"montecarlo/internal/numeric"
	"montecarlo/internal/prose"
)

// ErrNoColumn is wrapped by the error of Find if no column has the name.
var ErrNoColumn = errors.New("has no column")

// IndexPrefix marks a column number that cannot be mistaken for a name, as in "@2".
const IndexPrefix = "@"

// Table is the columns of a file, without its title, header and empty lines.
// Row and column indices count from 0; messages count columns and lines from 1.
type Table struct {
	// Path is the file's name in messages.
	Path string

	columns []column
	// isPositional reports that only their order identifies the columns.
	isPositional bool
	// isMatrix is set by ReadUntransposed.
	isMatrix bool
	// unsupported describes the variables or sheets that were not read.
	unsupported []string
	// unsupportedNames are the names of those variables.
	unsupportedNames []string
}

type column struct {
	// name is empty if the file gives none, and aliases are shorter forms of it.
	name    string
	aliases []string
	// values holds NaN for a missing cell and an infinity for a malformed one.
	values []float64
	// sheet is nil unless the column was parsed from text, at sheetIndex.
	sheet      *sheet
	sheetIndex int
	marks      decimalMarks
}

// Len returns the number of rows in the longest column.
func (t *Table) Len() (rowCount int) {
	for i := range t.columns {
		rowCount = max(rowCount, len(t.columns[i].values))
	}
	return rowCount
}

// Width returns the number of columns.
func (t *Table) Width() int { return len(t.columns) }

// IsPositional reports that the file has no column names, and no title that might hold them.
func (t *Table) IsPositional() bool { return t.isPositional }

// Name returns a column's name as valid UTF-8, or its number from 1 if it has none.
func (t *Table) Name(col int) string {
	if name := t.columns[col].name; name != "" {
		return strings.ToValidUTF8(name, string(utf8.RuneError))
	}
	return strconv.Itoa(col + 1)
}

// Aliases returns a column's cell in each header line, or its unqualified name.
func (t *Table) Aliases(col int) []string { return t.columns[col].aliases }

// Has reports whether any column has the name.
func (t *Table) Has(name string) bool { return len(t.findByName(name)) > 0 }

// HasUnsupported reports whether a variable or struct field with the name was not read because of its type.
func (t *Table) HasUnsupported(name string) bool {
	return slices.ContainsFunc(t.unsupportedNames, func(variable string) bool {
		return strings.EqualFold(variable, name) || strings.EqualFold(variable[strings.LastIndexByte(variable, '.')+1:], name)
	})
}

// Find returns the column with a name, or with a number from 1. Unless that is
// ambiguous, a name may differ in case and omit a unit in brackets.
func (t *Table) Find(name string) (int, error) {
	matches := t.findByName(name)
	if number, err := strconv.Atoi(strings.TrimPrefix(name, IndexPrefix)); err == nil && 1 <= number && number <= t.Width() {
		if len(matches) > 0 && !slices.Contains(matches, number-1) {
			return 0, fmt.Errorf("%s: %s is ambiguous: it is the number of column %d and the name of column %d; write %s%[3]d or %[5]s%[4]d",
				t.Path, name, number, matches[0]+1, IndexPrefix)
		}
		return number - 1, nil
	}
	switch len(matches) {
	case 0:
		return 0, t.newNoColumnError(name)
	case 1:
		return matches[0], nil
	}
	first, second := matches[0], matches[1]
	if t.Name(first) != t.Name(second) {
		return 0, fmt.Errorf("%s: %q matches both %q and %q; give the full name", t.Path, name, t.Name(first), t.Name(second))
	}
	return 0, fmt.Errorf("%s: columns %d and %d are both named %q; select one by its number", t.Path, first+1, second+1, name)
}

// findByName returns the matches under the strictest comparison that has any.
func (t *Table) findByName(name string) []int {
	isEqual := func(label string) bool { return label == name }
	isEqualFold := func(label string) bool { return strings.EqualFold(label, name) }
	isEqualWithoutUnit := func(label string) bool {
		unitIndex := strings.IndexAny(label, "([")
		return unitIndex > 0 && isEqualFold(strings.TrimSpace(label[:unitIndex]))
	}
	for _, isMatch := range []func(string) bool{isEqual, isEqualFold, isEqualWithoutUnit} {
		var byName, byAlias []int
		for col, c := range t.columns {
			if c.name != "" && isMatch(c.name) {
				byName = append(byName, col)
			} else if slices.ContainsFunc(c.aliases, isMatch) {
				byAlias = append(byAlias, col)
			}
		}
		if byName != nil {
			return byName
		}
		if byAlias != nil {
			return byAlias
		}
	}
	return nil
}

// newNoColumnError does not wrap ErrNoColumn if an undecodable name may be the requested one.
func (t *Table) newNoColumnError(name string) error {
	const maxListed = 12
	var names []string
	for col, c := range t.columns {
		if !utf8.ValidString(c.name) && strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return fmt.Errorf(`%s: the name of column %d, %.40q, is not UTF-8; select it by its number, or save the file in UTF-8, which Excel calls "CSV UTF-8"`,
				t.Path, col+1, c.name)
		}
		if col < maxListed {
			names = append(names, fmt.Sprintf("%.40q", t.Name(col)))
		} else if col == maxListed {
			names = append(names, "...")
		}
	}
	description := "its columns are " + strings.Join(names, ", ")
	if !slices.ContainsFunc(t.columns, func(c column) bool { return c.name != "" }) {
		description = fmt.Sprintf("it has no header, and columns 1 to %d", t.Width())
	}
	return fmt.Errorf("%s %w %q; %s%s", t.Path, ErrNoColumn, name, description, t.describeUnsupported())
}

func (t *Table) describeUnsupported() string {
	if t.unsupported == nil {
		return ""
	}
	return " (not read: " + prose.FormatShortList(t.unsupported) + ")"
}

// Values returns all Len rows of a column, with NaN for a cell that is empty or
// marked as missing, and an infinity for any other that is not a finite number.
func (t *Table) Values(col int) ([]float64, error) {
	if err := t.checkDecimalMarks(col); err != nil {
		return nil, err
	}
	values := slices.Clip(t.columns[col].values)
	return append(values, slices.Repeat([]float64{math.NaN()}, t.Len()-len(values))...), nil
}

// Numbers returns the rows [from, to) of Values, in which an infinity is an error.
func (t *Table) Numbers(col, from, to int) ([]float64, error) {
	values, err := t.Values(col)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(values[from:to], isMalformed); i >= 0 {
		return nil, t.NewMalformedError(from+i, col)
	}
	return values[from:to:to], nil
}

func isMalformed(value float64) bool { return math.IsInf(value, 0) }

// Strings returns the text of all Len rows of a column.
func (t *Table) Strings(col int) []string {
	cells, c := make([]string, t.Len()), t.columns[col]
	if c.sheet != nil {
		c.sheet.readColumn(c.sheetIndex, cells)
		return cells
	}
	for row, value := range c.values {
		cells[row] = FormatNumber(value)
	}
	return cells
}

// Locate returns the file and the line of a cell, or for an array file its row index, from 0.
func (t *Table) Locate(row, col int) string {
	if s := t.columns[col].sheet; s != nil && row < len(s.rowOffsets) {
		return t.Path + ", " + s.locate(s.rowOffsets[row])
	}
	return fmt.Sprintf("%s, row %d", t.Path, row)
}

// Errorf returns an error about a cell, which names its file, line and column.
func (t *Table) Errorf(row, col int, format string, args ...any) error {
	label := strconv.Itoa(col + 1)
	if name := t.Name(col); name != label {
		label += fmt.Sprintf(" (%.40s)", name)
	}
	return fmt.Errorf("%s, column %s: %s", t.Locate(row, col), label, fmt.Sprintf(format, args...))
}

// NewMalformedError returns the error for a cell that is not a finite number.
func (t *Table) NewMalformedError(row, col int) error {
	cell := t.getCell(row, col)
	if groupedNumber.MatchString(cell) {
		return t.Errorf(row, col, "%.40q has thousands separators; save the file without them", cell)
	}
	return t.Errorf(row, col, "%.40q is not a finite number", cell)
}

// getCell returns the text of one cell, for a message.
func (t *Table) getCell(row, col int) string {
	c := t.columns[col]
	if c.sheet == nil {
		return FormatNumber(c.values[row])
	}
	if cells := splitLine(c.sheet.text[c.sheet.rowOffsets[row]:], c.sheet.separator); c.sheetIndex < len(cells) {
		return cells[c.sheetIndex]
	}
	return ""
}

// Times is Values for a column of numbers. For a column of timestamps it returns the
// seconds since the first one. Dates such as 01/02/2026 are malformed if day-first and
// month-first parsing give different times and accept equally many rows.
func (t *Table) Times(col int) ([]float64, error) {
	values := t.columns[col].values
	if slices.ContainsFunc(values, numeric.IsFinite) || !slices.ContainsFunc(values, isMalformed) {
		return t.Values(col)
	}
	cells := t.Strings(col)
	if seconds, parsedCount := parseTimestamps(cells, timestampLayouts); parsedCount > 0 {
		return seconds, nil
	}
	dayFirst, dayFirstCount := parseTimestamps(cells, listLayouts("2/1/2006"))
	monthFirst, monthFirstCount := parseTimestamps(cells, listLayouts("1/2/2006"))
	switch {
	case dayFirstCount > monthFirstCount:
		return dayFirst, nil
	case monthFirstCount > dayFirstCount || slices.Compare(dayFirst, monthFirst) == 0:
		return monthFirst, nil
	}
	return t.Values(col)
}
