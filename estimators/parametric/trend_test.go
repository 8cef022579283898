package parametric

import (
	"math"
	"testing"

	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
)

func TestComputeTrendWeight_FindsSlowModes(t *testing.T) {
	for name, c := range map[string]struct {
		denominator lti.Monic
		expected    float64
	}{
		"fast pole":          {lti.Monic{-0.5}, 0},
		"time constant N/4":  {lti.Monic{-0.99}, 0.5},
		"pole at 1":          {lti.Monic{-1}, 1},
		"undamped resonance": {lti.Monic{-2 * math.Cos(0.3), 1}, 1},
	} {
		m := oeModel{data: &dataset{measuredCount: 400}, freeFactor: c.denominator}
		if actual := m.ComputeTrendWeight(); !numeric.IsClose(actual, c.expected, 0.01) {
			t.Errorf("%s: the weight is %v, expected %v", name, actual, c.expected)
		}
	}
}
