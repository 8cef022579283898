package table

import (
	"fmt"
	"regexp"
	"strings"
)

// malformedNumber matches text that starts with a number or contains a decimal one.
var malformedNumber = regexp.MustCompile(`^\W*\d|\d[.,]\d`)

// CheckNoSkippedRows rejects a line that the parser skipped and that may be a data row. It is for
// tables in which a row's index is significant.
func (t *Table) CheckNoSkippedRows() error {
	s := t.columns[0].sheet
	if s == nil {
		return nil
	}
	if s.isIndexHeader {
		return fmt.Errorf("%s, %s, column 1: this row numbers the columns; remove it, or if it holds values, add a line of names above it", t.Path, s.locate(s.headerOffset))
	}
	lastRow := strings.TrimLeft(s.text[s.rowOffsets[len(s.rowOffsets)-1]:], "\n")
	number, offset, hasName := 0, 0, false
	for line := range strings.Lines(s.text[:len(s.text)-len(lastRow)]) {
		isBody, isEmpty := offset >= s.bodyOffset, strings.Trim(line, " \t\n,;\"") == ""
		number, offset = number+1, offset+len(line)
		switch {
		case isEmpty && (isBody || hasName):
			return fmt.Errorf("%s, line %d: the row is empty; fill it in or remove it", t.Path, number)
		case isEmpty || isBody || isComment(line) || t.Width() > 1:
			// With several columns, the other cells distinguish a malformed row from a header.
		case hasName || malformedNumber.MatchString(line):
			return fmt.Errorf("%s, line %d: %.40q is not a finite number; a single column may have one name above it, and comments after #",
				t.Path, number, strings.TrimSpace(line))
		default:
			hasName = true
		}
	}
	return nil
}

// checkDecimalMarks rejects a column that mixes decimal marks, and one such as
// 987 and 1,234 where nothing shows that the mark is a decimal one.
func (t *Table) checkDecimalMarks(col int) error {
	s, marks := t.columns[col].sheet, t.columns[col].marks
	if marks.conflictRow != 0 {
		return t.Errorf(marks.conflictRow, col, "%q has another decimal mark than %q on %s; use one of them throughout",
			t.getCell(marks.conflictRow, col), t.getCell(marks.firstRow, col), s.locate(s.rowOffsets[marks.firstRow]))
	}
	if marks.first != 0 && !marks.isDecimal && marks.hasInteger && marks.first != t.inferDecimalMark(s.separator) {
		return t.Errorf(marks.firstRow, col, "the %q in %s may mark decimals or thousands; save the file without thousands separators, or with a fixed number of decimals",
			marks.first, t.getCell(marks.firstRow, col))
	}
	return nil
}

// inferDecimalMark returns the mark of the first column in which it is unambiguous.
// Without one, it returns ',' if separator is ';', and otherwise '.'.
func (t *Table) inferDecimalMark(separator rune) byte {
	for _, c := range t.columns {
		if c.marks.isDecimal {
			return c.marks.first
		}
	}
	if separator == ';' {
		return ','
	}
	return '.'
}
