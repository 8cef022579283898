package systems

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
)

func TestContinuous_MatchesQuadrature(t *testing.T) {
	changes := []string{"samples=5", "order=5", "pole_radius=0.8"}
	modes := drawContinuous(newSettings(t, changes...), randomStreams{1, "continuous", 2}).modes
	theta := func(lag float64) (sum float64) {
		for _, m := range modes {
			sum += real(m.residue * cmplx.Exp(m.pole*complex(lag, 0)))
		}
		return sum
	}
	assertClose(t, "∫θ²", quad.Fixed(func(lag float64) float64 { return theta(lag) * theta(lag) }, 0, 100, 400, nil, 0), 100, 1e-9)

	record := generateData(t, "continuous", 2, append(changes, "noise_variance=0")...).Identification
	rows := record.Measured(0)
	assertEqual(t, "measured rows", rows, []int{201, 203, 205, 207, 209}, 0)
	for i, row := range rows {
		instant, expected := record.Times[row], 0.0
		assertClose(t, "unit of the instant", math.Floor(instant), float64(200+i), 0)
		for k := range row {
			expected += record.Inputs[0][k] * quad.Fixed(theta, instant-record.Times[k+1], instant-record.Times[k], 10, nil, 0)
		}
		assertClose(t, "output", record.Output[row], expected, 1e-9)
	}
	regular := generateData(t, "continuous", 2, "samples=3", "history=1", "jitter=0").Identification
	assertEqual(t, "instants without jitter", regular.Times, []float64{0, 1, 2, 3}, 0)
}
