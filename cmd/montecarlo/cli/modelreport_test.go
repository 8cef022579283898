package cli

import (
	"math"
	"testing"
)

func TestFormatHypothesisTest_StatesConclusion(t *testing.T) {
	for expected, pValue := range map[string]float64{
		"whiteness rejected, p = 5.2e-14":  5.2e-14,
		"whiteness not rejected, p = 0.05": 0.05,
		"whiteness not tested":             math.NaN(),
	} {
		if actual := formatHypothesisTest("whiteness", pValue); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
