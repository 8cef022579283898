package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errNoNumbers = errors.New("has no rows of numbers")

// sheet is delimited text: a whole file, or one sheet of a workbook.
type sheet struct {
	// name is empty for a text file.
	name, text string
	layout
	// rowOffsets holds the offset in text of each row.
	rowOffsets []int
}

// row is one record of a sheet.
type row struct {
	offset int
	source string
	// cells has no trailing empty cells, which cellCount includes.
	cells     []string
	cellCount int
}

// scanRows visits the rows of the body that are neither empty nor comments.
func (s *sheet) scanRows(visit func(row) error) error {
	reader := newReader(s.text[s.bodyOffset:], s.separator)
	for {
		offset := s.bodyOffset + int(reader.InputOffset())
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		source := strings.TrimLeft(s.text[offset:s.bodyOffset+int(reader.InputOffset())], "\n")
		if isComment(source) && !strings.Contains(strings.TrimSpace(source), "\n") {
			continue
		}
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("%s, column %d: %w", s.locate(offset), len(cells)+1, parseErr.Err)
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if r := (row{offset, source, trimEmptyCells(cells), len(cells)}); len(r.cells) > 0 {
			if err := visit(r); err != nil {
				return err
			}
		}
	}
}

// diagnoseCellCount returns "" if a row's cells can be assigned to the columns.
func (s *sheet) diagnoseCellCount(r row) string {
	switch {
	case len(r.cells) > s.width:
		return "is a name missing from the header, or is there a separator inside a number?"
	case len(r.cells) == s.width:
		return ""
	case s.separator == ' ' && (r.source[0] == ' ' || strings.Contains(strings.TrimSpace(r.source), "  ")):
		return "spaces do not show which cell is empty, so write NaN there"
	case s.header == nil && len(s.rowOffsets) == 0 && r.cellCount < s.width:
		return "remove the line if it is a title, or write NaN in the empty cells"
	}
	return ""
}

// readColumn copies the text of one column into cells.
func (s *sheet) readColumn(col int, cells []string) {
	index := 0
	_ = s.scanRows(func(r row) error { // The same scan succeeded in parseSheet.
		if col < len(r.cells) {
			cells[index] = r.cells[col]
		}
		index++
		return nil
	})
}

// locate names the first non-empty line at or after an offset.
func (s *sheet) locate(offset int) string {
	rest := strings.TrimLeft(s.text[offset:], "\n")
	number := 1 + strings.Count(s.text[:len(s.text)-len(rest)], "\n")
	if s.name != "" {
		return fmt.Sprintf("sheet %.40q, row %d", s.name, number)
	}
	return fmt.Sprint("line ", number)
}
