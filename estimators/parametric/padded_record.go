package parametric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/numeric"
	"montecarlo/internal/qr"
	"montecarlo/systems"
)

// outputSignal is the index of the output among a paddedRecord's signals. Input i has index i+1.
const outputSignal = 0

// variable is a signal at a lag. An input's lag counts from its delay.
type variable struct{ signal, lag int }

// term is a product of variables, with the outputs first. The empty product is the constant.
type term []variable

func (t term) readsOutput() bool { return len(t) > 0 && t[0].signal == outputSignal }

// paddedRecord holds a record's signals so that any lag is a subslice. Each segment is
// preceded by padding rows, and each input is shifted by its delay.
type paddedRecord struct {
	orders
	signals [][]float64
	// spans are the segments' positions in the signals.
	spans   []systems.Segment
	padding int
	// peak is the largest magnitude in the record.
	peak float64
}

// newPaddedRecord pads each input with its presample value, and the output with NaN.
func (d *dataset) newPaddedRecord(record systems.Record, o orders) paddedRecord {
	f := paddedRecord{orders: o, padding: max(o.na, o.nb) + 1, signals: make([][]float64, 1+len(record.Inputs))}
	for _, segment := range record.Segments() {
		output := slices.Repeat([]float64{math.NaN()}, f.padding)
		start := len(f.signals[outputSignal]) + f.padding
		f.signals[outputSignal] = append(append(f.signals[outputSignal], output...), record.Output[segment.Start:segment.End]...)
		f.spans = append(f.spans, systems.Segment{Start: start, End: len(f.signals[outputSignal])})
		for i, presample := range d.estimatePresample(record, segment) {
			delay := min(o.delays[i], segment.End-segment.Start)
			f.signals[i+1] = append(f.signals[i+1], slices.Repeat([]float64{presample}, f.padding+delay)...)
			f.signals[i+1] = append(f.signals[i+1], record.Inputs[i][segment.Start:segment.End-delay]...)
		}
	}
	f.peak = measurePeak(f.signals)
	return f
}

// withOutput returns the padded record with another output signal.
func (f paddedRecord) withOutput(output []float64) paddedRecord {
	f.signals = slices.Concat([][]float64{output}, f.signals[1:])
	return f
}

// removePadding returns a signal's values at the record's rows.
func (f paddedRecord) removePadding(signal []float64) []float64 {
	values := make([]float64, 0, len(signal))
	for _, span := range f.spans {
		values = append(values, signal[span.Start:span.End]...)
	}
	return values
}

// evaluateTerm writes a term's values at the positions from start on.
func (f paddedRecord) evaluateTerm(dst []float64, t term, start int) {
	if len(t) == 0 {
		fill(dst, 1)
		return
	}
	copy(dst, f.signals[t[0].signal][start-t[0].lag:])
	for _, v := range t[1:] {
		floats.Mul(dst, f.signals[v.signal][start-v.lag:][:len(dst)])
	}
}

// evaluateTermAt returns a term's value at one position.
func (f paddedRecord) evaluateTermAt(t term, position int) float64 {
	value := 1.0
	for _, v := range t {
		value *= f.signals[v.signal][position-v.lag]
	}
	return value
}

// measurePeak returns the largest magnitude that is not NaN.
func measurePeak(signals [][]float64) (peak float64) {
	for _, signal := range signals {
		for _, value := range signal {
			if math.Abs(value) > peak {
				peak = math.Abs(value)
			}
		}
	}
	return peak
}

func fill(dst []float64, value float64) {
	for i := range dst {
		dst[i] = value
	}
}

// findUsableRows returns the runs of positions at which the output, its na lags
// and nb lags of each input are all recorded.
func (f paddedRecord) findUsableRows(na, nb int) (runs []systems.Segment, rowCount int) {
	for _, span := range f.spans {
		first, measuredRunLength := span.Start+slices.Max(f.delays)+nb-1, 0
		for i := span.Start; i < span.End; i++ {
			if measuredRunLength++; !numeric.IsMeasured(f.signals[outputSignal][i]) {
				measuredRunLength = 0
			}
			if measuredRunLength <= na || i < first {
				continue
			}
			if rowCount++; len(runs) == 0 || runs[len(runs)-1].End < i {
				runs = append(runs, systems.Segment{Start: i})
			}
			runs[len(runs)-1].End = i + 1
		}
	}
	return runs, rowCount
}

// addRows adds the columns (terms, output) at a run of positions to a factor.
func (f paddedRecord) addRows(factor *qr.Factor, terms []term, run systems.Segment) {
	factor.AddRows(run.End-run.Start, func(dst []float64, column, offset int) {
		if column == len(terms) {
			copy(dst, f.signals[outputSignal][run.Start+offset:])
		} else {
			f.evaluateTerm(dst, terms[column], run.Start+offset)
		}
	})
}

// factorize returns the factor of the columns (terms, output) at all usable rows.
func (f paddedRecord) factorize(terms []term) (factor *qr.Factor, rowCount int) {
	factor = qr.New(len(terms)+1, ridge)
	runs, rowCount := f.findUsableRows(f.na, f.nb)
	for _, run := range runs {
		f.addRows(factor, terms, run)
	}
	return factor, rowCount
}

// listLinearTerms returns the lags of each input, the constant unless isRaw, and the output's lags.
func (o orders) listLinearTerms(isRaw bool) []term {
	var terms []term
	for i := range o.delays {
		for lag := range o.nb {
			terms = append(terms, term{{i + 1, lag}})
		}
	}
	if !isRaw {
		terms = append(terms, term{})
	}
	for lag := 1; lag <= o.na; lag++ {
		terms = append(terms, term{{outputSignal, lag}})
	}
	return terms
}
