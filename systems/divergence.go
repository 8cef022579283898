package systems

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// maxOutput keeps the sums of squares of an output finite.
	maxOutput = 1e100
	// maxGrowth bounds the output's median magnitude in the last tenth of the warm-up,
	// relative to its peak in the first tenth. A pole of modulus 1.001 exceeds it.
	maxGrowth = 100
)

// DivergenceError reports a simulated output that is not finite or grows without bound.
type DivergenceError struct {
	// Sample counts from 1 at the start of the warm-up, and Value is the output there.
	Sample int
	Value  float64
}

func (e *DivergenceError) Error() string {
	return fmt.Sprintf("the simulation diverges or is undefined: the output is %.3g at sample %d, counted from the start of the %d warm-up samples",
		e.Value, e.Sample, warmUpLength)
}

// checkFinite returns a *DivergenceError if an output from index start on is NaN or beyond maxOutput.
func checkFinite(y []float64, start int) error {
	for t := start; t < len(y); t++ {
		if math.IsNaN(y[t]) || math.Abs(y[t]) > maxOutput {
			return &DivergenceError{t + 1, y[t]}
		}
	}
	return nil
}

// checkBounded also detects slow divergence, in an output that includes the warm-up.
func checkBounded(y []float64) error {
	if err := checkFinite(y, 0); err != nil {
		return err
	}
	const tenth = warmUpLength / 10
	first, last := floats.Norm(y[:tenth], math.Inf(1)), mapValues(math.Abs, y[warmUpLength-tenth:warmUpLength])
	slices.Sort(last)
	if first > 0 && last[tenth/2] > maxGrowth*first {
		return &DivergenceError{warmUpLength, y[warmUpLength-1]}
	}
	return nil
}
