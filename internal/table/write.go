package table

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// Write writes columns of equal length as CSV under their names, with an empty
// cell for NaN. It omits a column that is nil.
func Write(w io.Writer, names []string, columns [][]float64) error {
	return writeColumns(w, names, columns, FormatNumber)
}

// WriteWithNaN is Write with the text NaN, for readers that take an empty cell as 0.
func WriteWithNaN(w io.Writer, names []string, columns [][]float64) error {
	return writeColumns(w, names, columns, formatShortest)
}

func formatShortest(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

func writeColumns(w io.Writer, allNames []string, allColumns [][]float64, formatCell func(float64) string) error {
	var names []string
	var columns [][]float64
	for i, column := range allColumns {
		if column != nil {
			names, columns = append(names, allNames[i]), append(columns, column)
		}
	}
	writer := csv.NewWriter(w)
	if err := writer.Write(names); err != nil {
		return err
	}
	cells := make([]string, len(columns))
	for row := range columns[0] {
		for col, values := range columns {
			cells[col] = formatCell(values[row])
		}
		if len(trimEmptyCells(cells)) == 0 {
			cells[0] = "NaN" // An empty line is not a row.
		}
		if err := writer.Write(cells); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

// FormatNumber returns a CSV cell with the fewest digits that read back to the same
// bits. It returns "" for NaN.
func FormatNumber(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return formatShortest(value)
}

// EscapeText returns a CSV cell that a spreadsheet shows as text. One that it would
// take for a formula gets an apostrophe before it.
func EscapeText(cell string) string {
	if cell != "" && strings.ContainsAny(cell[:1], "=+-@\t\r") {
		return "'" + cell
	}
	return cell
}
