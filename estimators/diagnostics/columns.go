package diagnostics

import (
	"montecarlo/internal/qr"
	"montecarlo/internal/simd"
)

// lagColumn is a column of a regression: one lag of a signal, or with a nil signal the
// intercept. Outside a segment a signal equals its nearest value.
type lagColumn struct {
	signal []float64
	lag    int
}

var intercept = []lagColumn{{}}

// listLags returns the columns of the lags [first, last].
func listLags(signal []float64, first, last int) (columns []lagColumn) {
	for lag := first; lag <= last; lag++ {
		columns = append(columns, lagColumn{signal, lag})
	}
	return columns
}

// write fills dst with the column's values from row t on, which must lie in the run.
func (c lagColumn) write(dst []float64, run rowRun, t int) {
	segment, first, i := []float64{1}, 0, 0
	if c.signal != nil {
		segment, first = c.signal[run.segment.Start:run.segment.End], t-c.lag-run.segment.Start
	}
	if len(dst) == 1 { // as in a subsample, for which copy is slow
		dst[0] = segment[min(max(first, 0), len(segment)-1)]
		return
	}
	for ; i < len(dst) && first+i < 0; i++ {
		dst[i] = segment[0]
	}
	for i += copy(dst[i:], segment[min(max(first, 0), len(segment)):]); i < len(dst); i++ {
		dst[i] = segment[len(segment)-1]
	}
}

// writeColumn fills dst with a column at s.rows, and returns it.
func (s signals) writeColumn(dst []float64, column lagColumn) []float64 {
	rest := dst
	for _, run := range s.runs {
		column.write(rest[:run.End-run.Start], run, run.Start)
		rest = rest[run.End-run.Start:]
	}
	return dst
}

// gather returns columns at s.rows.
func (s signals) gather(columns []lagColumn) [][]float64 {
	values := make([][]float64, len(columns))
	for j, column := range columns {
		values[j] = s.writeColumn(make([]float64, len(s.rows)), column)
	}
	return values
}

// factorize returns the QR factor of columns at s.rows.
func (s signals) factorize(columns []lagColumn) *qr.Factor {
	factor := qr.New(len(columns), ridge)
	for _, run := range s.runs {
		factor.AddRows(run.End-run.Start, func(dst []float64, j, offset int) { columns[j].write(dst, run, run.Start+offset) })
	}
	return factor
}

// subtractFit returns the target minus a combination of the first columns, at s.rows.
func (s signals) subtractFit(target lagColumn, columns []lagColumn, coefficients []float64) []float64 {
	residuals, scratch := s.writeColumn(make([]float64, len(s.rows)), target), make([]float64, len(s.rows))
	for j, coefficient := range coefficients {
		simd.Active().AddScaled(residuals, -coefficient, s.writeColumn(scratch, columns[j]))
	}
	return residuals
}
