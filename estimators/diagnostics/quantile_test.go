package diagnostics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestComputeQuantile_AgreesWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		values, p := make([]float64, 1+random.IntN(200)), []float64{0, 0.5, 0.9, 1}[trial%4]
		for i := range values {
			values[i] = math.Round(random.NormFloat64() * []float64{0, 2, 1e6}[trial%3]) // with and without ties
		}
		expected := stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
		if actual := computeQuantile(append(values, math.NaN()), p); actual != expected {
			t.Fatalf("trial %d: the %v-quantile is %v, expected %v", trial, p, actual, expected)
		}
	}
}
