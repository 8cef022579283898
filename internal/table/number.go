package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"montecarlo/internal/numeric"
)

// parseCell returns a cell's number, NaN if it is missing, or an infinity if it
// is anything else, and its decimal mark, if it has one.
func parseCell(cell string) (value float64, mark byte) {
	if cell == "" {
		return math.NaN(), 0
	}
	if strings.IndexByte(cell, '.') >= 0 {
		mark = '.'
	} else if strings.IndexByte(cell, ',') >= 0 {
		mark, cell = ',', strings.Replace(cell, ",", ".", 1)
	}
	if rest, ok := strings.CutPrefix(cell, "−"); ok {
		cell = "-" + rest
	}
	value, err := strconv.ParseFloat(cell, 64)
	if err == nil {
		return value, mark
	}
	switch strings.ToLower(cell) {
	case "na", "n/a", "#n/a", "-nan", "null":
		return math.NaN(), 0
	}
	return math.Inf(1), 0
}

func isNumber(cell string) bool {
	value, _ := parseCell(cell)
	return numeric.IsFinite(value)
}

// isNumberOrGrouped also admits a number with thousands separators. That is rejected
// later, but it shows where the cells of its row begin and end.
func isNumberOrGrouped(cell string) bool { return isNumber(cell) || groupedNumber.MatchString(cell) }

// isText reports whether cell is neither a finite number nor a missing value.
func isText(cell string) bool {
	value, _ := parseCell(cell)
	return isMalformed(value)
}

func isNonNumericText(cell string) bool { return isText(cell) && !isNumberOrGrouped(cell) }

// decimalMarks records a column's points and commas, to distinguish a decimal mark
// from a thousands separator.
type decimalMarks struct {
	// first is the first point or comma in a number, at firstRow.
	first    byte
	firstRow int
	// conflictRow is the first row with the other mark, or 0.
	conflictRow int
	// isDecimal reports a mark that cannot be a thousands separator, and
	// hasInteger a number without a mark.
	isDecimal, hasInteger bool
}

var (
	// ambiguousNumber matches a number whose one mark may be a thousands
	// separator, and groupedNumber one that has such separators.
	ambiguousNumber = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)
	groupedNumber   = regexp.MustCompile(`^[-+−]?\d{1,3}([.,'’\pZ]\d{3})+([.,]\d+)?$`)
)

func (c *column) addCell(cell string) {
	value, mark := parseCell(cell)
	row, marks := len(c.values), &c.marks
	c.values = append(c.values, value)
	switch {
	case mark == 0:
		marks.hasInteger = marks.hasInteger || !math.IsNaN(value)
		return
	case marks.first == 0:
		marks.first, marks.firstRow = mark, row
	case mark != marks.first && marks.conflictRow == 0:
		marks.conflictRow = row
	}
	marks.isDecimal = marks.isDecimal || !ambiguousNumber.MatchString(cell)
}
