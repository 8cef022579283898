package table

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxHeaderLines = 3

// layout is the arrangement of a sheet.
type layout struct {
	separator rune
	width     int
	// header holds the line of names and any adjacent ones, such as a line of units.
	header [][]string
	// headerOffset and bodyOffset are those of the header and of the first row.
	headerOffset, bodyOffset int
	// isIndexHeader reports the header 0, 1, 2, ... that pandas gives an array.
	isIndexHeader bool
	// isPositional is true if there is no header or title, so columns are identified by index.
	isPositional bool
}

// line is one line of text, at the offsets [start, end).
type line struct {
	source     string
	cells      []string
	start, end int
	isComment  bool
}

// detectLayout finds the header and the first row. Lines above the header are
// a title. Every line below it is a row, so a malformed first row is reported.
func detectLayout(text string, separator rune, profile rowProfile, minIndexHeaderWidth int) layout {
	preamble, first := splitPreamble(text, separator, profile)
	profile.width = max(profile.width, len(first.cells))
	l := layout{separator: separator, width: profile.width, bodyOffset: first.start}
	for i := range preamble {
		if hasRowNames(preamble[i], first, text, separator) {
			preamble[i].cells = slices.Insert(preamble[i].cells, 0, "")
		}
	}
	isNames := func(candidate line) bool {
		return profile.isNameLine(candidate.cells, separator == ' ' || candidate.isComment)
	}
	// A line of channel numbers, or a comment as NumPy writes it, is the header only if there is no other.
	for _, isHeader := range []func(line) bool{
		func(c line) bool {
			return !c.isComment && (isNames(c) || l.header != nil && profile.isChannelLine(c.cells))
		},
		func(c line) bool { return !c.isComment && profile.isChannelLine(c.cells) },
		func(c line) bool { return c.isComment && isNames(c) },
	} {
		for _, candidate := range slices.Backward(preamble) {
			if isHeader(candidate) && (l.header == nil || candidate.end == l.headerOffset && len(l.header) < maxHeaderLines) {
				l.prependHeader(candidate)
			}
		}
		if l.header != nil {
			return l
		}
	}
	if l.isIndexHeader = len(first.cells) >= minIndexHeaderWidth && isIndexHeader(first, text, separator); l.isIndexHeader {
		l.prependHeader(first)
	}
	for _, c := range slices.Backward(preamble) {
		if l.isIndexHeader || c.isComment || len(c.cells) != profile.width || (countCells(c.cells, isNumber) == 0 && countCells(c.cells, isName) > 0) {
			break
		}
		l.bodyOffset = c.start
	}
	l.isPositional = !slices.ContainsFunc(preamble, func(c line) bool { return !c.isComment && c.start < l.bodyOffset })
	return l
}

func (l *layout) prependHeader(names line) {
	if l.header == nil {
		l.bodyOffset, l.width = names.end, 0
	}
	l.header, l.headerOffset, l.width = slices.Insert(l.header, 0, names.cells), names.start, max(l.width, len(names.cells))
}

// splitPreamble returns the non-empty lines above the first data row, and that row.
func splitPreamble(text string, separator rune, profile rowProfile) (preamble []line, first line) {
	offset := 0
	for source := range strings.Lines(text) {
		l := line{source: source, start: offset, end: offset + len(source), isComment: isComment(source)}
		lineSeparator := separator
		if l.isComment {
			if source = strings.TrimLeft(source, "#% "); !strings.ContainsRune(source, separator) || strings.Contains(source, ",") && separator == ' ' {
				lineSeparator = ','
			}
		}
		l.cells = trimEmptyCells(splitLine(source, lineSeparator))
		if !l.isComment && profile.isDataRow(l.cells) {
			return preamble, l
		}
		if lineSeparator == ' ' {
			l.cells = joinUnits(l.cells)
		}
		if offset = l.end; len(l.cells) > 0 {
			preamble = append(preamble, l)
		}
	}
	return preamble, line{start: offset, end: offset}
}

// isNameLine reports whether cells can be column names. requireFullWidth, for lines that
// may be prose, requires one per column. Cells past the rows' width are ignored.
func (p rowProfile) isNameLine(cells []string, requireFullWidth bool) bool {
	if requireFullWidth && len(cells) != p.width {
		return false
	}
	// R and pandas leave their column of row numbers without a name.
	isIndexed := len(cells) == 2 && p.width == 2 && cells[0] == "" && isText(cells[1])
	return !slices.ContainsFunc(cells[:min(len(cells), p.width)], isNumber) && slices.ContainsFunc(cells, isName) &&
		(isIndexed || countCells(cells, isText) >= min(p.numberCount, 2))
}

// isChannelLine reports whether cells are names and two or more increasing channel numbers, as in "x-axis,1,2".
func (p rowProfile) isChannelLine(cells []string) bool {
	var channels []int
	for _, cell := range cells {
		if channel, err := strconv.Atoi(cell); err == nil && channel >= 0 && (channels == nil || channel > channels[len(channels)-1]) {
			channels = append(channels, channel)
		} else if cell != "" && !isName(cell) {
			return false
		}
	}
	return len(cells) == p.width && len(channels) >= 2 && slices.ContainsFunc(cells, isName)
}

// isIndexHeader reports the line "0,1,..." or ",0,...", unless it starts a first
// column of evenly increasing integers.
func isIndexHeader(first line, text string, separator rune) bool {
	numbers := first.cells
	if numbers[0] == "" {
		numbers = numbers[1:]
	}
	for i, cell := range numbers {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	next := parseLeadingIntegers(text[first.start:], separator)
	return next[1] <= 0 || next[2] != 2*next[1]
}

// parseLeadingIntegers returns the first cell of three lines, or 0 where that is no integer.
func parseLeadingIntegers(text string, separator rune) (integers [3]int) {
	for i := range integers {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		cell, _, _ := strings.Cut(strings.TrimLeft(line, " "), string(separator))
		integers[i], _ = strconv.Atoi(cell)
	}
	return integers
}

// quotedRowNumber matches a row such as `"7" 0.5`.
var quotedRowNumber = regexp.MustCompile(`^"\d+"[\t;, ][^"]`)

// hasRowNames reports a header as R's write.table writes it, which has no cell
// above the row names. Those are quoted, or count from 1.
func hasRowNames(header, first line, text string, separator rune) bool {
	if header.isComment || header.end != first.start || len(splitLine(first.source, separator)) != len(header.cells)+1 {
		return false
	}
	return quotedRowNumber.MatchString(first.source) ||
		len(first.cells) > len(header.cells) && (first.source[0] == '"' || parseLeadingIntegers(text[first.start:], separator) == [3]int{1, 2, 3})
}

// isName reports whether cell can be a column name. Malformed numbers such as Inf, #DIV/0! and 2.74-
// cannot.
func isName(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	isDigitsOnly := strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, unicode.IsLetter)
	return isText(cell) && errors.Is(err, strconv.ErrSyntax) && !isDigitsOnly && !spreadsheetError.MatchString(cell)
}

// joinUnits rejoins names such as "time (s)" that were split at their spaces.
func joinUnits(cells []string) []string {
	isUnit := func(cell string) bool { return strings.IndexAny(cell, "([") == 0 }
	var names []string
	for _, cell := range cells {
		if isUnit(cell) && !isUnit(cells[0]) {
			names[len(names)-1] += " " + cell
		} else {
			names = append(names, cell)
		}
	}
	return names
}
