package diagnostics

import (
	"math/bits"
	"testing"
)

// A comparator network that is correct on all inputs of zeros and ones is correct on all inputs.
func TestComputeMedianOfSeven_IsCorrectOnBinaryInputs(t *testing.T) {
	for pattern := range uint(1 << 7) {
		var values [7]float64
		for i := range values {
			values[i] = float64(pattern >> i & 1)
		}
		if actual := computeMedianOfSeven(values); actual != float64(bits.OnesCount(pattern)/4) {
			t.Errorf("the median of %v is given as %v", values, actual)
		}
	}
}
