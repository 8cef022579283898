package cli

import (
	"math"
	"slices"
)

// longTable accumulates CSV columns from groups of rows.
type longTable struct {
	names   []string
	columns [][]float64
	length  int
}

// addRows appends rowCount rows. A nil column is filled with NaN, unless it is nil in
// every call: then it stays nil, and is omitted from the CSV file.
func (t *longTable) addRows(rowCount int, columns ...[]float64) {
	if t.columns == nil {
		t.columns = make([][]float64, len(columns))
	}
	for i, values := range columns {
		if values != nil || t.columns[i] != nil {
			t.columns[i] = append(padWithNaN(t.columns[i], t.length), padWithNaN(slices.Clip(values), rowCount)...)
		}
	}
	t.length += rowCount
}

func padWithNaN(values []float64, length int) []float64 {
	return append(values, slices.Repeat([]float64{math.NaN()}, length-len(values))...)
}

// newIndexColumn returns rowCount copies of index+1, or nil if indexCount is 1.
func newIndexColumn(index, indexCount, rowCount int) []float64 {
	if indexCount == 1 {
		return nil
	}
	return slices.Repeat([]float64{float64(index + 1)}, rowCount)
}
