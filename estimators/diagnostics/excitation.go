package diagnostics

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"

	"montecarlo/systems"
)

const (
	// maxSpectrumLength bounds the samples of a spectrum. A longer input is
	// subsampled, under which a sine remains a sine.
	maxSpectrumLength = 4096
	// lineHalfWidth is the half width of a spectral line under a Hann window, in cycles per record.
	lineHalfWidth = 2
	// minSineFraction is the fraction of an input's power in one line that makes it a single sine.
	minSineFraction = 0.99
	// minIndependentFraction is the least fraction of an input's variance that the
	// earlier inputs must leave unexplained.
	minIndependentFraction = 1e-6
)

// ErrNoExcitation reports that every input is constant.
var ErrNoExcitation = errors.New("no excitation: the input is constant, so its effect on the output cannot be identified")

// CheckExcitation returns ErrNoExcitation if no input varies.
func CheckExcitation(record systems.Record) error {
	if slices.ContainsFunc(record.Inputs, isVarying) {
		return nil
	}
	return ErrNoExcitation
}

func isVarying(signal []float64) bool {
	return slices.ContainsFunc(signal, func(value float64) bool { return value != signal[0] })
}

// describePoorExcitation returns a message for each input that is constant, a single
// sine, or a combination of the earlier inputs.
func describePoorExcitation(record systems.Record) (messages []string) {
	var basis [][]float64
	for i, input := range record.Inputs {
		name := "the input"
		if len(record.Inputs) > 1 {
			name = fmt.Sprint("input ", i+1)
		}
		independent := standardizeLike(input, input)
		projectOut(independent, basis)
		squares := dot(independent, independent)
		switch {
		case !isVarying(input):
			messages = append(messages, name+" is constant, so its effect is not identified")
		case squares < minIndependentFraction*float64(len(input)):
			messages = append(messages, name+" is a linear combination of the other inputs, so their effects cannot be separated")
		default:
			floats.Scale(1/math.Sqrt(squares), independent)
			basis = append(basis, independent)
			if isSingleSine(input, record.Segments()) {
				messages = append(messages, name+" is a single sine, so the model is determined only at that frequency")
			}
		}
	}
	return messages
}

// isSingleSine reports whether one line holds nearly all of the power of the segments' summed spectra.
func isSingleSine(input []float64, segments []systems.Segment) bool {
	longest := 0
	for _, segment := range segments {
		longest = max(longest, segment.End-segment.Start)
	}
	stride := (longest-1)/maxSpectrumLength + 1
	length := (longest-1)/stride + 1
	size := 1 << bits.Len(uint(length))
	transform, power := fourier.NewFFT(size), make([]float64, size/2+1)
	for _, segment := range subsampleEvenly(segments, 16) {
		samples := make([]float64, 0, size)
		for t := segment.Start; t < segment.End; t += stride {
			samples = append(samples, input[t])
		}
		if len(samples) < 2 {
			continue
		}
		floats.AddConst(-floats.Sum(samples)/float64(len(samples)), samples)
		for k, c := range transform.Coefficients(nil, window.Hann(samples)[:size]) {
			power[k] += real(c)*real(c) + imag(c)*imag(c)
		}
	}
	// A step has its power in the line around frequency 0.
	peak, halfWidth := floats.MaxIdx(power), lineHalfWidth*size/length+1
	return peak > halfWidth && floats.Sum(power[peak-halfWidth:min(peak+halfWidth+1, len(power))]) > minSineFraction*floats.Sum(power)
}
