package report

import (
	"math"
	"strconv"
	"strings"

	"montecarlo/internal/group"
	"montecarlo/internal/numeric"
	"montecarlo/report/analysis"
	"montecarlo/report/internal/tabular"
	"montecarlo/report/stats"
)

const (
	// maxFixedDecimals and maxFixedValue are the limits of fixed-point notation.
	maxFixedDecimals = 6
	maxFixedValue    = 1e6
	// significantDigits is the maximum precision of a value, however small its standard error.
	significantDigits = 3
)

// decimalRange bounds the decimal places of a numberFormat.
type decimalRange struct{ lower, upper int }

var anyDecimals = decimalRange{0, math.MaxInt}

// numberFormat is the number of decimal places shared by values that a reader
// compares. Above maxFixedDecimals it selects scientific notation.
type numberFormat int

// chooseFormat returns the decimal places that the most precise of the estimates
// needs. An estimate needs the first digit of its standard error (the second, if
// the first is 1 or 2), but at most significantDigits digits of its value.
func chooseFormat(bounds decimalRange, estimates ...stats.Estimate) numberFormat {
	decimals := bounds.lower
	for _, e := range estimates {
		if e.Value == 0 || !numeric.IsFinite(e.Value) {
			continue
		}
		needed := significantDigits - 1 - getExponent(e.Value)
		if e.StdErr > 0 && numeric.IsFinite(e.StdErr) {
			needed = min(needed, -getExponent(e.StdErr/3))
		}
		decimals = max(decimals, needed)
	}
	return numberFormat(min(decimals, bounds.upper))
}

// getExponent returns the power of ten of a nonzero value's first digit.
func getExponent(value float64) int { return int(math.Floor(math.Log10(math.Abs(value)) + 1e-12)) }

// format returns the empty string for NaN.
func (f numberFormat) format(value float64) string {
	switch {
	case math.IsNaN(value):
		return ""
	case math.IsInf(value, 1):
		return "∞"
	case math.IsInf(value, -1):
		return "-∞"
	case value == 0 && f > maxFixedDecimals:
		return "0"
	case f > maxFixedDecimals || math.Abs(value) >= maxFixedValue:
		return strconv.FormatFloat(value, 'e', significantDigits-1, 64)
	}
	text := strconv.FormatFloat(value, 'f', int(f), 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// formatExact returns the shortest text that parses to the same float64, or the empty string for NaN.
func formatExact(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return strings.TrimPrefix(strconv.FormatFloat(value, 'g', -1, 64), "+")
}

// newCell prints a value in the format, and keeps all its digits for CSV.
func (f numberFormat) newCell(value float64) tabular.Cell {
	return tabular.Cell{Text: f.format(value), Values: []string{formatExact(value)}}
}

// getUnit returns the value of the last printed digit.
func (f numberFormat) getUnit() float64 { return math.Pow10(-int(f)) }

// newPositiveCell prints "<0.001" instead of rounding a positive quantity to zero.
func (f numberFormat) newPositiveCell(value float64) tabular.Cell {
	cell := f.newCell(value)
	if value < f.getUnit() {
		cell.Text = "<" + f.format(f.getUnit())
	}
	return cell
}

// newStdErrCell prints "96.23 (0.06)".
func (f numberFormat) newStdErrCell(e stats.Estimate) tabular.Cell {
	cell := f.newCell(e.Value)
	cell.Values = append(cell.Values, formatExact(e.StdErr))
	if !math.IsNaN(e.StdErr) {
		cell.Text += " (" + f.format(e.StdErr) + ")"
	}
	return cell
}

// newIntervalCell prints "0.72 (0.68, 0.77)".
func (f numberFormat) newIntervalCell(e stats.Estimate) tabular.Cell {
	cell := f.newCell(e.Value)
	cell.Values = append(cell.Values, formatExact(e.Low), formatExact(e.High))
	if !math.IsNaN(e.Low) {
		cell.Text += " (" + f.format(e.Low) + ", " + f.format(e.High) + ")"
	}
	return cell
}

func newCountCell(count int) tabular.Cell { return tabular.NewTextCell(strconv.Itoa(count)) }

// newNonzeroCountCell prints a count only if it is not zero.
func newNonzeroCountCell(count int) tabular.Cell {
	cell := newCountCell(count)
	if count == 0 {
		cell.Text = ""
	}
	return cell
}

// formatsBySystem maps a system's label to the format of its values.
type formatsBySystem map[string]numberFormat

// chooseFormats returns one format for all the items, or one for each system if
// the score has the output's units.
func chooseFormats[T any](display scoreDisplay, items []T, getCase func(T) *analysis.Case, getEstimate func(T) stats.Estimate) formatsBySystem {
	_, groups := group.By(items, func(item T) string {
		if display.hasOutputUnits {
			return getCase(item).System
		}
		return ""
	})
	formats := formatsBySystem{}
	for _, members := range groups {
		estimates := make([]stats.Estimate, len(members))
		for i, item := range members {
			estimates[i] = getEstimate(item)
		}
		format := chooseFormat(display.decimals, estimates...)
		for _, item := range members {
			formats[getCase(item).System] = format
		}
	}
	return formats
}

// chooseScoreFormats returns the formats of a study's scores. Digits are counted
// on the loss, so that fits of 99.91 and 99.97 remain distinct.
func chooseScoreFormats(study *analysis.Study) formatsBySystem {
	return chooseFormats(getScoreDisplay(study), study.ListSeries(), getSeriesCase, func(s *analysis.Series) stats.Estimate {
		estimate := s.Scores.EstimateMedian()
		if math.IsNaN(estimate.StdErr) {
			estimate.StdErr = s.Scores.EstimateMean().StdErr
		}
		estimate.Value = study.Metric.ToLoss(estimate.Value)
		return estimate
	})
}

func getSeriesCase(s *analysis.Series) *analysis.Case { return s.Case }

// chooseSecondsFormat gives the shortest median time two significant digits, down to milliseconds.
func chooseSecondsFormat(all []*analysis.Series) numberFormat {
	const maxDecimals = 3
	decimals := 0
	for _, s := range all {
		if median := s.Seconds.Median(); median > 0 {
			decimals = max(decimals, 1-getExponent(median))
		}
	}
	return numberFormat(min(decimals, maxDecimals))
}
