package kernel_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
	"montecarlo/internal/numeric"
)

// A rounding error of 1e-16 in d would put 1e-8 into a Laplacian kernel.
func TestShaped_PutsEqualRegressorsAtDistanceZero(t *testing.T) {
	const period = 31
	for _, prior := range []kernel.Prior{kernel.Plain{Lags: 30}, kernel.TC{}, kernel.DC{}} {
		k := kernel.Shaped{Radial: kernel.Laplacian{}, Inputs: prior}
		x := drawRegressors(k, rand.New(rand.NewPCG(4, 1)), 200, false)
		x.Rows = x.Rows[8:]
		for step, signal := period, x.Channels[0].Signal; step < len(signal); step++ {
			signal[step] = signal[step-period]
		}
		gram := kernel.Gram(k, kernel.StartValues(k.Parameters(x)), x)
		for i := range x.Rows {
			for j := i % period; j < len(x.Rows); j += period {
				if gram.At(i, j) != 1 {
					t.Fatalf("%T: K(%d, %d) = 1 - %v, expected 1", prior, i, j, 1-gram.At(i, j))
				}
			}
		}
	}
}

// Among so large a number of rows, the borders of each block are computed on demand.
func TestShaped_FillsBlocksOfLongRecord(t *testing.T) {
	const row, col = 300 * kernel.BlockSize, 5 * kernel.BlockSize
	k, theta := kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.TC{Lags: 12}}, []float64{0.9}
	x := drawRegressors(k, rand.New(rand.NewPCG(5, 1)), 8000, false)
	b := kernel.NewBlock(0, nil).Move(row, col, len(x.Rows))
	k.Sections(theta, x).At(x).Fill(b)
	for index, actual := range b.Values {
		i, j := row+index%kernel.BlockSize, col+index/kernel.BlockSize
		if expected := shapedFormula(tc, 12, product)(theta, x, x, i, j); !numeric.IsClose(actual, expected, 1e-13*max(1, math.Abs(expected))) {
			t.Fatalf("K(%d, %d) = %v, expected %v", i, j, actual, expected)
		}
	}
}

func TestLinearComponent_KeepsNormalisationOfSum(t *testing.T) {
	linear := kernel.Shaped{Inner: kernel.Identity{}, Inputs: kernel.TC{}}
	sum := kernel.Sum{Terms: []kernel.Kernel{static, linear}}
	x := drawRegressors(sum, rand.New(rand.NewPCG(6, 1)), 30, false)
	component, ok := kernel.LinearComponent(sum)
	if !ok || kernel.ClassifyLinearity(component) != kernel.DiscreteTime {
		t.Fatal("the sum has no linear component")
	}
	const eta, alpha, lambda = 2, 0.7, 3
	expected := kernel.Gram(linear, []float64{alpha}, x)
	expected.Scale(lambda*float64(len(x.Rows))/expected.Trace(), expected)
	requireClose(t, "the linear component", kernel.Gram(component, []float64{eta, alpha, lambda}, x), expected, 1e-13*mat.Norm(expected, 2))
	if _, ok := kernel.LinearComponent(static); ok {
		t.Error("a Gaussian kernel has a linear component")
	}
}

func TestUpdateSections_EqualsNewSections(t *testing.T) {
	k := kernel.NSS(kernel.TC{Lags: 12}, kernel.Constraint{})
	x := drawRegressors(k, rand.New(rand.NewPCG(7, 1)), 60, false)
	first, second, n := []float64{0.8, 5}, []float64{0.8, 9}, len(x.Rows)
	previous := k.Sections(first, x)
	if !mat.Equal(kernel.Dense(kernel.UpdateSections(previous, second).At(x), n, n), kernel.Gram(k, second, x)) {
		t.Error("the updated matrix differs from a new one")
	}
	if !mat.Equal(kernel.Dense(previous.At(x), n, n), kernel.Gram(k, first, x)) {
		t.Error("the update changed the previous matrix")
	}
	if kernel.UpdateSections(previous, []float64{0.7, 5}) != nil {
		t.Error("sections were reused although the prior's decay changed")
	}
}
