package table

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

// profileLineCount is the number of lines from which the row format is inferred.
const profileLineCount = 20

// rowProfile describes the data rows of a sheet.
type rowProfile struct {
	// numberCount and width are the maximum counts of numeric cells and of all cells in a row.
	numberCount, width int
	// textCellExcess is each column's count of text cells minus that of other non-empty cells.
	textCellExcess []int
	// hasFraction reports a number with a decimal mark.
	hasFraction bool
}

// sampleLines returns lines with digits from the middle of the text, past any title.
func sampleLines(text string) []string {
	text = strings.TrimRight(text, " \t\n")
	var lines []string
	skipCount := strings.Count(text, "\n") / 2
	for line := range strings.Lines(text) {
		if skipCount--; skipCount < 0 && strings.ContainsAny(line, "0123456789") && !isComment(line) {
			if lines = append(lines, line); len(lines) == profileLineCount {
				break
			}
		}
	}
	return lines
}

// detectSeparator returns the candidate that yields the most numbers, and the
// resulting profile. A tie goes to the earlier candidate.
func detectSeparator(lines []string, candidates string) (separator rune, best rowProfile) {
	maxTotal := 0
	for _, candidate := range candidates {
		// A candidate that splits no line counts only if it is the comma or the only candidate.
		isDefault := candidate == ',' || len(candidates) == 1
		if !isDefault && !slices.ContainsFunc(lines, func(line string) bool { return strings.ContainsRune(line, candidate) }) {
			continue
		}
		var profile rowProfile
		total, isSplit := 0, false
		for _, line := range lines {
			cells := splitLine(line, candidate)
			total += profile.addRow(cells)
			isSplit = isSplit || len(cells) > 1
		}
		if total > maxTotal && (isSplit || isDefault) {
			separator, best, maxTotal = candidate, profile, total
		}
	}
	return separator, best
}

// addRow returns the count of numbers in a row, and ignores a row without any.
func (p *rowProfile) addRow(cells []string) int {
	numberCount := countCells(cells, isNumberOrGrouped)
	if numberCount == 0 {
		return 0
	}
	cells = trimEmptyCells(cells)
	p.numberCount, p.width = max(p.numberCount, numberCount), max(p.width, len(cells))
	p.textCellExcess = append(p.textCellExcess, make([]int, p.width-len(p.textCellExcess))...)
	for col, cell := range cells {
		if isNonNumericText(cell) {
			p.textCellExcess[col]++
		} else if cell != "" {
			p.textCellExcess[col]--
			p.hasFraction = p.hasFraction || strings.ContainsAny(cell, ".,")
		}
	}
	return numberCount
}

// isDataRow reports whether cells include a number, and have text only where textCellExcess > 0.
func (p rowProfile) isDataRow(cells []string) bool {
	for col, cell := range cells[:min(len(cells), p.width)] {
		if p.textCellExcess[col] <= 0 && isNonNumericText(cell) {
			return false
		}
	}
	return slices.ContainsFunc(cells, isNumberOrGrouped)
}

// spreadsheetError matches cells such as #N/A and #DIV/0!, which are not comments.
var spreadsheetError = regexp.MustCompile(`^#[A-Z]+[/!?]`)

func isComment(line string) bool {
	return line != "" && (line[0] == '#' || line[0] == '%') && !spreadsheetError.MatchString(line)
}

// newReader returns a CSV reader for which consecutive spaces are one separator.
func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	reader.TrimLeadingSpace = separator != '\t'
	reader.ReuseRecord = true
	return reader
}

// splitLine returns the unquoted cells of the first record of text.
func splitLine(text string, separator rune) []string {
	reader := newReader(text, separator)
	reader.LazyQuotes = true
	cells, _ := reader.Read() // With lazy quotes the only error is an empty text.
	for i, cell := range cells {
		cells[i] = strings.Trim(strings.TrimSpace(cell), `"'`)
	}
	return cells
}

// trimEmptyCells drops the empty cells that trailing separators produce.
func trimEmptyCells(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func countCells(cells []string, predicate func(string) bool) (count int) {
	for _, cell := range cells {
		if predicate(cell) {
			count++
		}
	}
	return count
}
