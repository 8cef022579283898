package systems

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/table"
)

// responseFile holds impulse responses from lag 0: one for each run, or a
// single one for all.
type responseFile struct {
	path    string
	columns [][]float64
	// digest is a hash of columns.
	digest string
}

func (f *responseFile) getResponse(run int) []float64 {
	return slices.Clone(f.columns[run%len(f.columns)])
}

func (f *responseFile) check(runCount int) error {
	if count := len(f.columns); count > 1 && count < runCount {
		return fmt.Errorf("%s has %d columns, and %d runs need one each", f.path, count, runCount)
	}
	return nil
}

func readResponses(path string) (*responseFile, error) {
	cells, err := table.ReadUntransposed(path)
	if err != nil {
		return nil, err
	}
	if cells.Len() < 2 || cells.Len() > warmUpLength {
		return nil, fmt.Errorf("%s: an impulse response is a column of 2 to %d rows, not %d", path, warmUpLength, cells.Len())
	}
	if err := cells.CheckNoSkippedRows(); err != nil { // A lost row would shift every later lag.
		return nil, err
	}
	file, hash := &responseFile{path: path}, sha256.New()
	for col := range cells.Width() {
		response, err := readResponse(cells, col)
		if err != nil {
			return nil, err
		}
		file.columns = append(file.columns, response)
		fmt.Fprintln(hash, response)
	}
	file.digest = fmt.Sprintf("%.16x", hash.Sum(nil))
	return file, nil
}

// readResponse reads a column, which may end before the others.
func readResponse(cells *table.Table, col int) ([]float64, error) {
	response, err := cells.Numbers(col, 0, cells.Len())
	if err != nil {
		return nil, err
	}
	for len(response) > 0 && math.IsNaN(response[len(response)-1]) {
		response = response[:len(response)-1]
	}
	if gap := slices.IndexFunc(response, math.IsNaN); gap >= 0 {
		return nil, cells.Errorf(gap, col, "the impulse response has a gap")
	}
	if floats.Norm(response, 2) == 0 {
		return nil, cells.Errorf(0, col, "the impulse response is empty or zero")
	}
	if isConsecutive(response) {
		return nil, cells.Errorf(0, col, "this column counts the lags; remove it, since every column is an impulse response")
	}
	return response, nil
}

// isConsecutive reports whether x increases in steps of one.
func isConsecutive(x []float64) bool {
	for k := range x {
		if x[k] != x[0]+float64(k) {
			return false
		}
	}
	return len(x) > 2
}
