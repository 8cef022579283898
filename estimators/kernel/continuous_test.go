package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/integrate/quad"
)

// newIrregularRecord has rows at irregular instants. Its first input changes at
// every other one, and these are evenly spaced. The second changes at any.
func newIrregularRecord(seed uint64, rows ...int) *Regressors {
	random := rand.New(rand.NewPCG(seed, 0))
	x := &Regressors{Rows: rows, Channels: []Channel{{Name: "u1"}, {Name: "u2"}}}
	for k := range 6 {
		now, level := 1.1*float64(k)-1, random.NormFloat64()
		x.Times = append(x.Times, now, now+1.1*random.Float64())
		x.Channels[0].Signal = append(x.Channels[0].Signal, level, level)
		x.Channels[1].Signal = append(x.Channels[1].Signal, float64(random.IntN(3)), float64(random.IntN(3)))
	}
	return x
}

// convolveByQuadrature returns ∫f(τ) u(t - τ) dτ over [0, horizon], in pieces
// that end at the input's changes and at the kinks of f.
func convolveByQuadrature(f func(float64) float64, x *Regressors, channel, row int, horizon float64, kinks ...float64) float64 {
	now := x.Times[row]
	cuts := append(listChangeLags(x, row), kinks...)
	slices.Sort(cuts)
	sum := 0.0
	for k := range cuts[1:] {
		if from, to := cuts[k], min(cuts[k+1], horizon, now-x.Times[0]); from < to {
			step := max(sort.SearchFloat64s(x.Times, now-(from+to)/2)-1, 0)
			sum += x.Channels[channel].Signal[step] * quad.Fixed(f, from, to, 16, nil, 0)
		}
	}
	return sum
}

func listChangeLags(x *Regressors, row int) []float64 {
	var lags []float64
	for _, instant := range x.Times[:row+1] {
		lags = append(lags, x.Times[row]-instant)
	}
	return lags
}

func TestContinuous_AgreesWithQuadrature(t *testing.T) {
	centres, points := newIrregularRecord(1, 0, 4, 7, 11), newIrregularRecord(2, 9, 11)
	for _, c := range []struct{ beta, horizon float64 }{{0.7, 0}, {0.02, 0}, {9, 0}, {0.4, 2.5}} {
		horizon := c.horizon
		if horizon == 0 {
			horizon = math.Inf(1)
		}
		fill := func(beta float64) *Block {
			b := &Block{Values: make([]float64, 2*BlockSize), Derivatives: [][]float64{make([]float64, 2*BlockSize)}}
			Continuous{Horizon: c.horizon}.Sections([]float64{beta}, centres).At(points).Fill(b)
			return b
		}
		const step = 1e-5
		actual, above, below := fill(c.beta), fill(c.beta+step), fill(c.beta-step)
		for i, row := range centres.Rows {
			for j, col := range points.Rows {
				expected := 0.0
				for channel := range centres.Channels {
					section := func(t float64) float64 {
						spline := func(s float64) float64 { return math.Exp(-c.beta * max(t, s)) }
						return convolveByQuadrature(spline, centres, channel, row, horizon, t)
					}
					expected += convolveByQuadrature(section, points, channel, col, horizon, listChangeLags(centres, row)...)
				}
				k := j*BlockSize + i
				if !scalar.EqualWithinAbsOrRel(actual.Values[k], expected, 1e-11, 1e-11) {
					t.Errorf("%+v: K(%d, %d) = %v, expected %v", c, row, col, actual.Values[k], expected)
				}
				slope := (above.Values[k] - below.Values[k]) / (2 * step)
				if !scalar.EqualWithinAbsOrRel(actual.Derivatives[0][k], slope, 1e-6, 1e-6) {
					t.Errorf("%+v: ∂K(%d, %d) = %v, expected %v", c, row, col, actual.Derivatives[0][k], slope)
				}
			}
		}
	}
}

func TestContinuous_IsTheSameBeyondItsCache(t *testing.T) {
	const rowCount = 1000
	random, x := rand.New(rand.NewPCG(3, 0)), &Regressors{Channels: []Channel{{Name: "u"}}}
	for row := range rowCount {
		x.Rows, x.Channels[0].Signal = append(x.Rows, row), append(x.Channels[0].Signal, random.NormFloat64())
	}
	theta := []float64{0.01}
	selectBlock := func(row int) *Regressors { return &Regressors{Channels: x.Channels, Rows: x.blockRows(row)} }
	matrix := Continuous{}.Sections(theta, x).At(x)
	if cachedCount := len(matrix.(continuousMatrix).centres[0].cache); cachedCount > 36 {
		t.Fatalf("%d blocks are cached, so the test does not reach beyond them", cachedCount)
	}
	actual, expected := NewBlock(1, []int{0}), NewBlock(1, []int{0})
	for _, position := range [][2]int{{40, 2}, {40, 39}, {40, 40}, {37, 40}, {41, 38}, {38, 41}, {39, 37}} {
		row, col := position[0]*BlockSize, position[1]*BlockSize
		matrix.Fill(actual.Move(row, col, rowCount))
		Continuous{}.Sections(theta, selectBlock(row)).At(selectBlock(col)).Fill(expected.Move(0, 0, actual.Cols()))
		if !slices.Equal(actual.Values, expected.Values) || !slices.Equal(actual.Derivatives[0], expected.Derivatives[0]) {
			t.Errorf("the block at (%d, %d) differs from that of its own rows", row, col)
		}
	}
}
