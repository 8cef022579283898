package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"montecarlo/internal/arrayfile"
	"montecarlo/internal/memory"
)

// limits bound the size of a file and the product of its rows and columns.
type limits struct {
	maxBytes int64
	maxCells int
}

// getLimits lowers the fixed limits to leave half of the available memory free.
func getLimits() limits {
	quarterBytes := memory.AvailableBytes() / 4
	return limits{maxBytes: min(2<<30, quarterBytes), maxCells: int(min(250_000_000, quarterBytes/8))}
}

// Read reads delimited text, an .xlsx workbook, or a file of package arrayfile.
// A stored matrix with more columns than rows is transposed.
func Read(path string) (*Table, error) { return readFile(path, false) }

// ReadUntransposed is Read for a matrix, whose columns may outnumber its rows,
// and in which a first row "0,1" is data, not a pandas header.
func ReadUntransposed(path string) (*Table, error) { return readFile(path, true) }

func readFile(path string, isMatrix bool) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	stream := bufio.NewReader(file)
	prefix, _ := stream.Peek(arrayfile.PrefixLength) // A read error recurs below.
	t, limit := &Table{Path: path, isMatrix: isMatrix}, getLimits()
	switch format := arrayfile.DetectFormat(path, prefix); {
	case info.Size() > limit.maxBytes:
		return nil, newSizeError(path, limit)
	case format != arrayfile.Unknown:
		err = t.readArrays(io.NewSectionReader(file, 0, info.Size()), format, arrayfile.Options{MaxValues: limit.maxCells, KeepColumns: isMatrix})
	case bytes.HasPrefix(prefix, []byte("PK\x03\x04")):
		err = t.readWorkbook(stream, limit)
	default:
		err = t.readText(stream, info.Size(), limit)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func newSizeError(path string, limit limits) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB", path, limit.maxBytes>>20)
}

// readText reads a file whose cells are separated by commas, semicolons, tabs or spaces.
func (t *Table) readText(stream io.Reader, size int64, limit limits) error {
	var text strings.Builder
	text.Grow(int(size))
	decoded := transform.NewReader(stream, unicode.BOMOverride(transform.Nop))
	if _, err := io.Copy(&text, io.LimitReader(decoded, limit.maxBytes+1)); err != nil {
		return err
	}
	if int64(text.Len()) > limit.maxBytes {
		return newSizeError(t.Path, limit)
	}
	if strings.Contains(text.String(), "\x00") {
		return fmt.Errorf("%s is not a text, MAT, NumPy or .xlsx file; save it as CSV in UTF-8", t.Path)
	}
	s := &sheet{text: strings.ReplaceAll(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\r", "\n")}
	return t.parseSheet(s, "\t;, ", limit.maxCells)
}

// readArrays gives each vector a column, and a matrix m the columns m.1, m.2, ...
func (t *Table) readArrays(file *io.SectionReader, format arrayfile.Format, options arrayfile.Options) error {
	arrays, err := arrayfile.Read(file, format, options)
	if err != nil {
		return fmt.Errorf("%s: %w", t.Path, err)
	}
	arrayCount := 0
	for _, array := range arrays {
		if array.Unsupported != "" {
			t.unsupported = append(t.unsupported, fmt.Sprintf("%.40s is %s", cmp.Or(array.Name, "the array"), array.Unsupported))
			t.unsupportedNames = append(t.unsupportedNames, array.Name)
			continue
		}
		arrayCount++
		t.isPositional = arrayCount == 1 && (len(array.Signals) > 1 || array.Name == "")
		for i, signal := range array.Signals {
			c := column{name: array.Name, values: signal}
			if c.name != "" && len(array.Signals) > 1 {
				c.name += "." + strconv.Itoa(i+1)
			}
			if dot := strings.LastIndexByte(array.Name, '.'); dot >= 0 {
				c.aliases = []string{c.name[dot+1:]}
			}
			t.columns = append(t.columns, c)
		}
	}
	if arrayCount == 0 {
		return fmt.Errorf("%s has no real vector or matrix%s", t.Path, t.describeUnsupported())
	}
	return nil
}

// readWorkbook parses each visible sheet as tab-separated text. If several have
// numbers, a column u of the sheet Test is named Test.u, with the alias u.
func (t *Table) readWorkbook(stream io.Reader, limit limits) error {
	sheets, err := extractSheets(stream, limit.maxBytes)
	if err != nil {
		return fmt.Errorf("%s is not a readable .xlsx workbook: %w", t.Path, err)
	}
	var parsed []*Table
	for _, s := range sheets {
		part := &Table{Path: t.Path, isMatrix: t.isMatrix}
		if err := part.parseSheet(s, "\t", limit.maxCells); err == nil {
			parsed, limit.maxCells = append(parsed, part), limit.maxCells-part.Len()*part.Width()
		} else if len(parsed) > 0 { // A summary after the data need not be a table.
			t.unsupported = append(t.unsupported, err.Error())
		} else if !errors.Is(err, errNoNumbers) {
			return err
		}
	}
	if len(parsed) == 0 {
		return fmt.Errorf("%s %w", t.Path, errNoNumbers)
	}
	t.isPositional = len(parsed) == 1 && parsed[0].isPositional
	for _, part := range parsed {
		for col, c := range part.columns {
			if len(parsed) > 1 {
				if c.name != "" {
					c.aliases = append(slices.Clip(c.aliases), c.name)
				}
				c.name = c.sheet.name + "." + part.Name(col)
			}
			t.columns = append(t.columns, c)
		}
	}
	return nil
}

// parseSheet fills an empty table from a sheet whose separator is one of separators.
func (t *Table) parseSheet(s *sheet, separators string, maxCells int) error {
	separator, profile := detectSeparator(sampleLines(s.text), separators)
	if profile.numberCount == 0 {
		return fmt.Errorf("%s %w separated by commas, semicolons, tabs or spaces", t.Path, errNoNumbers)
	}
	minIndexHeaderWidth := 2
	if t.isMatrix {
		minIndexHeaderWidth = 3
	}
	s.layout = detectLayout(s.text, separator, profile, minIndexHeaderWidth)
	if s.isIndexHeader && !profile.hasFraction {
		return fmt.Errorf("%s, %s: this line may be a sample or the column numbers that pandas writes; replace it by column names, or add names above it",
			t.Path, s.locate(s.headerOffset))
	}
	lineCount := strings.Count(s.text[s.bodyOffset:], "\n") + 1
	if lineCount*s.width > maxCells {
		return fmt.Errorf("%s has %d lines of %d columns, more than the limit of %d cells", t.Path, lineCount, s.width, maxCells)
	}
	t.isPositional, t.columns, s.rowOffsets = s.isPositional, make([]column, s.width), make([]int, 0, lineCount)
	for col := range t.columns {
		c := column{values: make([]float64, 0, lineCount), sheet: s, sheetIndex: col}
		for _, names := range s.header {
			if col < len(names) && names[col] != "" {
				c.aliases = append(c.aliases, names[col])
			}
		}
		c.name = strings.Join(c.aliases, " ")
		t.columns[col] = c
	}
	if err := s.scanRows(t.addRow); err != nil {
		return fmt.Errorf("%s, %w", t.Path, err)
	}
	if t.Len() == 0 {
		return fmt.Errorf("%s %w", t.Path, errNoNumbers)
	}
	// A first or last row that is labelled, as by "Total", is not a sample in any column.
	for _, row := range []int{0, t.Len() - 1} {
		if profile.textCellExcess[0] < 0 && isMalformed(t.columns[0].values[row]) && !isNumberOrGrouped(t.getCell(row, 0)) {
			return t.NewMalformedError(row, 0)
		}
	}
	return nil
}

func (t *Table) addRow(r row) error {
	s := t.columns[0].sheet
	if advice := s.diagnoseCellCount(r); advice != "" {
		return fmt.Errorf("%s: %d cells, but the table has %d columns; %s", s.locate(r.offset), len(r.cells), s.width, advice)
	}
	s.rowOffsets = append(s.rowOffsets, r.offset)
	for col := range t.columns {
		cell := ""
		if col < len(r.cells) {
			cell = r.cells[col]
		}
		t.columns[col].addCell(cell)
	}
	return nil
}
