package lagged

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
)

func drawNoise(random *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = random.NormFloat64()
	}
	return x
}

func (m Matrix) toDense() *mat.Dense {
	var entries []float64
	for _, t := range m.Rows {
		for _, s := range m.Signals {
			for i := range s.Lags {
				entries = append(entries, s.at(t, i))
			}
		}
	}
	return mat.NewDense(len(m.Rows), m.Cols(), entries)
}

func TestMatrix_AgreesWithDenseProducts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 60 {
		length, gaps := []int{9, 70, 2*chunkSize + 5}[trial%3], []float64{0, 0.02, 0.6, 0}[trial%4]
		m := Matrix{Signals: []Signal{{Values: drawNoise(random, length), Lags: 1 + random.IntN(30)}}}
		for range random.IntN(3) {
			m.Signals = append(m.Signals, Signal{drawNoise(random, length), random.IntN(12), random.IntN(2)})
		}
		for row := random.IntN(8); row < length; row++ {
			if random.Float64() >= gaps || row == length-1 {
				m.Rows = append(m.Rows, row)
			}
		}
		var expected, square mat.Dense
		phi := m.toDense()
		expected.Mul(phi.T(), phi)
		gram, err := m.ComputeGram(t.Context())
		if err != nil || !floats.EqualApprox(gram.RawMatrix().Data, expected.RawMatrix().Data, 1e-10) {
			t.Fatalf("trial %d: ΦᵀΦ differs (%v)", trial, err)
		}
		factor, err := m.GramFactor(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if square.Mul(factor.T(), factor); !floats.EqualApprox(square.RawMatrix().Data, expected.RawMatrix().Data, 1e-10) {
			t.Fatalf("trial %d: RᵀR differs", trial)
		}
		var product mat.VecDense
		w := drawNoise(random, m.Cols())
		product.MulVec(phi, mat.NewVecDense(len(w), w))
		if !floats.EqualApprox(m.MulVec(w), product.RawVector().Data, 1e-12) {
			t.Fatalf("trial %d: Φw differs", trial)
		}
	}
}

func TestComputeProducts_AgreesWithDenseProduct(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for trial := range 12 {
		length, gaps := []int{300, 2*chunkSize + 5}[trial%2], []float64{0, 0.002, 0.5}[trial%3]
		m := Matrix{Signals: []Signal{{drawNoise(random, length), 3, 0}, {drawNoise(random, length), 1, 2}}}
		for row := random.IntN(8); row < length; row++ {
			if random.Float64() >= gaps {
				m.Rows = append(m.Rows, row)
			}
		}
		other := Matrix{Signals: []Signal{{drawNoise(random, length), minPanelLags - 10 + random.IntN(60), random.IntN(3)}}, Rows: m.Rows}
		var expected mat.Dense
		expected.Mul(m.toDense().T(), other.toDense())
		if products, err := m.ComputeProducts(t.Context(), other.Signals[0]); err != nil || !mat.EqualApprox(products, &expected, 1e-10) {
			t.Fatalf("trial %d: ΦᵀB differs (%v)", trial, err)
		}
		for col, sum := range m.SumColumns() {
			if expected := mat.Sum(m.toDense().ColView(col)); !scalar.EqualWithinAbs(sum, expected, 1e-10) {
				t.Fatalf("trial %d: the sum of column %d is %v, expected %v", trial, col, sum, expected)
			}
		}
	}
}

func TestGramFactor_RankIsIndependentOfUnits(t *testing.T) {
	alternating, small := make([]float64, 100), drawNoise(rand.New(rand.NewPCG(3, 4)), 100)
	floats.Scale(1e-12, small)
	m := Matrix{Signals: []Signal{{Values: alternating, Lags: 10}, {Values: small, Lags: 3}}}
	for row := range alternating {
		if alternating[row] = float64(row % 2); row >= 10 {
			m.Rows = append(m.Rows, row)
		}
	}
	factor, err := m.GramFactor(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if rank, _ := factor.Dims(); rank != 2+3 {
		t.Errorf("rank %d, expected 5", rank)
	}
}
