package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/numeric"
)

// fixture creates random slices and compares results, in one precision.
type fixture[T Float] struct {
	*testing.T
	random    *rand.Rand
	height    int
	tolerance float64
}

// newSlice returns a slice at a random alignment, between sentinels that must not change.
func (f fixture[T]) newSlice(n int) []T {
	const sentinel = 12345.0
	start := 1 + f.random.IntN(8)
	backing := slices.Repeat([]T{sentinel}, start+n+f.height)
	for i := range n {
		backing[start+i] = T(f.random.NormFloat64())
	}
	f.Cleanup(func() {
		if slices.ContainsFunc(slices.Concat(backing[:start], backing[start+n:]), func(v T) bool { return v != sentinel }) {
			f.Error("a routine wrote outside its slice")
		}
	})
	return backing[start : start+n : start+n]
}

func (f fixture[T]) assertClose(name string, actual []T, expected []float64) {
	f.Helper()
	for i := range expected {
		if !numeric.IsClose(float64(actual[i]), expected[i], f.tolerance*max(1, math.Abs(expected[i]))) {
			f.Fatalf("%s: element %d of %d is %v, expected %v", name, i, len(expected), actual[i], expected[i])
		}
	}
}

// transpose returns a copy of a panel's transpose, which has the panel's layout.
func (f fixture[T]) transpose(panel []T) *mat.Dense {
	return mat.NewDense(len(panel)/f.height, f.height, widen(panel))
}

func widen[T Float](x []T) []float64 {
	wide := make([]float64, len(x))
	for i, value := range x {
		wide[i] = float64(value)
	}
	return wide
}

func forEachBackend(t *testing.T, test func(f fixture[float64], p *Backend)) {
	for _, p := range Backends() {
		t.Run(p.Name, func(t *testing.T) { test(fixture[float64]{t, rand.New(rand.NewPCG(1, 1)), Height, 1e-12}, p) })
	}
}

func TestKernels_AgreeWithGonum(t *testing.T) {
	forEachBackend(t, func(double fixture[float64], p *Backend) {
		single := fixture[float32]{double.T, double.random, p.Single.Height(), 2e-4}
		checkSubtractions(double, &p.Kernels)
		checkSubtractions(single, &p.Single)
		checkMatrixVectorProducts(double, &p.Kernels)
		checkMatrixVectorProducts(single, &p.Single)
	})
}

func checkSubtractions[T Float](f fixture[T], p *Kernels[T]) {
	h := f.height
	subtract := func(c []T, left, right mat.Matrix) []float64 {
		var product mat.Dense
		product.Mul(left, right)
		product.Sub(f.transpose(c), &product)
		return product.RawMatrix().Data
	}
	for _, depth := range []int{1, 7, h, 100} {
		a, b, c := f.newSlice(depth*h), f.newSlice(depth*h), f.newSlice(h*h)
		expected := subtract(c, f.transpose(b).T(), f.transpose(a))
		p.SubtractProduct(c, a, b, depth, c)
		f.assertClose("SubtractProduct", c, expected)
		if depth == h {
			expected = subtract(c, f.transpose(b), f.transpose(a))
			p.SubtractTileProduct(c, a, b, h)
			f.assertClose("SubtractTileProduct", c, expected)
		}
		expected = subtract(c, f.transpose(a).T(), f.transpose(a))
		p.SubtractSquare(c, a, depth)
		for j := range h {
			f.assertClose("SubtractSquare", c[j*h+j:], expected[j*h+j:(j+1)*h])
		}
	}
}

func checkMatrixVectorProducts[T Float](f fixture[T], p *Kernels[T]) {
	for _, cols := range []int{1, 5, 50, 125} {
		a, column, row := f.newSlice(cols*f.height), f.newSlice(f.height), f.newSlice(cols)
		var expected mat.VecDense
		expected.MulVec(f.transpose(a).T(), mat.NewVecDense(cols, widen(row)))
		expected.AddScaledVec(mat.NewVecDense(f.height, widen(column)), 0.25, &expected)
		p.MulVec(column, 0.25, a, row)
		f.assertClose("MulVec", column, expected.RawVector().Data)

		expected.Reset()
		expected.MulVec(f.transpose(a), mat.NewVecDense(f.height, widen(column)))
		expected.AddScaledVec(mat.NewVecDense(cols, widen(row)), -2, &expected)
		p.MulVecTransposed(row, -2, a, column)
		f.assertClose("MulVecTransposed", row, expected.RawVector().Data)

		expected.ScaleVec(3, mat.NewVecDense(cols, widen(row)))
		p.Scale(row, 3, row)
		f.assertClose("Scale", row, expected.RawVector().Data)
	}
}

func TestProduct_AgreesWithGonum(t *testing.T) {
	forEachBackend(t, func(f fixture[float64], p *Backend) {
		for _, depth := range []int{1, 7, Height, 100} {
			a, b, c := f.newSlice(depth*Height), f.newSlice(depth*Height), f.newSlice(Tile)
			var product mat.Dense
			product.Mul(f.transpose(b).T(), f.transpose(a))
			expected := floats.AddTo(make([]float64, Tile), c, product.RawMatrix().Data)
			p.AddProduct(c, a, b, depth)
			f.assertClose("AddProduct", c, expected)
			p.Product(c[:5*Height], a, b, depth)
			f.assertClose("Product", c, product.RawMatrix().Data[:5*Height])
		}
	})
}

func TestWidenedProduct_AgreesWithGonum(t *testing.T) {
	forEachBackend(t, func(double fixture[float64], p *Backend) {
		single := fixture[float32]{double.T, double.random, p.Single.Height(), 0}
		double.tolerance = 2e-5
		for _, depth := range []int{Height, 5 * Height} {
			a, b, c := single.newSlice(depth*single.height), single.newSlice(depth*single.height), double.newSlice(Tile)
			var expected mat.Dense
			expected.Mul(single.transpose(b).Slice(0, depth, Height, 2*Height).T(), single.transpose(a).Slice(0, depth, 0, Height))
			p.WidenedProduct(c, a, b[Height:], depth)
			double.assertClose("WidenedProduct", c, expected.RawMatrix().Data)
		}
	})
}

func TestPanelRoutines_AgreeWithFormulas(t *testing.T) {
	forEachBackend(t, func(f fixture[float64], p *Backend) {
		for _, cols := range []int{1, 5, Height} {
			c, g, column, row := f.newSlice(cols*Height), f.newSlice(cols*Height), f.newSlice(Height), f.newSlice(Height)
			expected := f.transpose(g)
			expected.Apply(func(j, i int, g float64) float64 { return max(column[i]+row[j]-2*g, 0.1) }, expected)
			p.Distances(c, g, column, row, 0.1)
			f.assertClose("Distances", c, expected.RawMatrix().Data)

			factors, scaled := f.newSlice(len(g)), f.transpose(g)
			scaled.Apply(func(j, i int, g float64) float64 { return factors[j*Height+i] * (column[i] + row[j] - 2*g) }, scaled)
			p.MulDistances(c, g, column, row, factors)
			f.assertClose("MulDistances", c, scaled.RawMatrix().Data)

			trace, rowSums, colSums := []float64{1}, f.newSlice(Height), f.newSlice(cols)
			expectedRows, expectedCols := slices.Clone(rowSums), slices.Clone(colSums)
			p.MulVec(expectedRows, 1, c, row[:cols])
			p.MulVecTransposed(expectedCols, 1, c, column)
			p.Contract(trace, rowSums, colSums, c, g, column, row)
			f.assertClose("Contract", slices.Concat(trace, rowSums, colSums), slices.Concat([]float64{1 + floats.Dot(c, g)}, expectedRows, expectedCols))

			expected.SetRow(0, column)
			for _, variant := range []struct {
				rank, gain int
				source     []float64
			}{{2, 0, nil}, {DisplacementRank, 0, nil}, {DisplacementRank, 2, g}} {
				u, v, gain, source := f.newSlice(variant.rank*Height), f.newSlice(variant.rank*Height), variant.gain, variant.source
				var displacement mat.Dense
				displacement.Mul(f.transpose(v).T(), f.transpose(u))
				for j := 1; j < cols; j++ {
					expected.Set(j, 0, row[j])
					for i := range Height - 1 {
						expected.Set(j, i+1, 0.7*expected.At(j-1, i)+float64(gain)*g[(j-1)*Height+i]+displacement.At(j-1, i))
					}
				}
				p.RecurDiagonals(c, &DiagonalRecursion{Left: column, Top: row, U: u, V: v, Decay: 0.7, Gain: float64(gain), Source: source})
				f.assertClose("RecurDiagonals", c, expected.RawMatrix().Data)
			}
		}
		source, copied := f.newSlice(100), f.newSlice(3*Height)
		p.CopyColumns(copied, Height, source, 35, 3)
		f.assertClose("CopyColumns", copied, slices.Concat(source[:Height], source[35:][:Height], source[70:][:Height]))
		p.CopyWindows(copied, source, 3)
		f.assertClose("CopyWindows", copied, slices.Concat(source[76:], source[75:99], source[74:98]))

		tile, actual, expected := f.newSlice(Tile), make([]float32, 2*Tile), make([]float32, 2*Tile)
		for k, value := range tile {
			expected[k/Height*2*Height+Height+k%Height] = float32(2*value + 1)
		}
		if p.Narrow(actual[Height:], 2, tile, 1); !slices.Equal(actual, expected) {
			f.Error("Narrow differs from float32(2x + 1)")
		}
	})
}

func TestFilterColumns_AgreesWithConvolution(t *testing.T) {
	forEachBackend(t, func(f fixture[float64], p *Backend) {
		const pole = -0.8
		for _, count := range []int{0, 1, 7} {
			gains := make([]FilterGains, count)
			for k := range gains {
				gains[k] = FilterGains{f.random.NormFloat64(), f.random.NormFloat64(), f.random.NormFloat64()}
			}
			for _, isReversed := range []bool{false, true} {
				y, x := f.newSlice(count*Height), f.newSlice(count*Height)
				expected := slices.Clone(y)
				getColumn := func(panel []float64, step int) []float64 {
					if isReversed {
						step = count - 1 - step
					}
					return panel[step*Height:][:Height]
				}
				for k, gain := range gains {
					for j := range k + 1 {
						delay := float64(k - j)
						response := gain.Sum*math.Pow(pole, delay) + gain.Slope*delay*math.Pow(pole, delay-1)
						floats.AddScaled(getColumn(expected, k), gains[j].Input*response, getColumn(x, j))
					}
				}
				p.FilterColumns(y, x, pole, gains, isReversed)
				f.assertClose("FilterColumns", y, expected)
			}
		}
	})
}

func TestVectorRoutines_AgreeWithFormulas(t *testing.T) {
	const alpha = 0.7
	forEachBackend(t, func(f fixture[float64], p *Backend) {
		for _, n := range []int{0, 5, Height, 3*Height + 7} {
			dst, x, y := f.newSlice(n), f.newSlice(n), f.newSlice(n)
			check := func(name string, run func(), formula func(dst, x, y float64) float64) {
				expected := make([]float64, n)
				for i := range expected {
					expected[i] = formula(dst[i], x[i], y[i])
				}
				run()
				f.assertClose(name, dst, expected)
			}
			state := 0.0
			check("Recur", func() { p.Recur(dst, alpha, dst) }, func(dst, _, _ float64) float64 { state = dst + alpha*state; return state })
			check("AddScaled", func() { p.AddScaled(dst, alpha, x) }, func(dst, x, _ float64) float64 { return dst + alpha*x })
			check("Combine", func() { p.Combine(dst, alpha, x, -3, y) }, func(_, x, y float64) float64 { return alpha*x - 3*y })
			check("AddMul", func() { p.AddMul(dst, alpha, x, y) }, func(dst, x, y float64) float64 { return dst + alpha*x*y })
			check("Mul", func() { p.Mul(dst, alpha, x, y) }, func(_, x, y float64) float64 { return alpha * x * y })
			check("Exp", func() { p.Exp(dst, alpha, x) }, func(_, x, _ float64) float64 { return math.Exp(alpha * x) })
			check("Sqrt", func() { p.Sqrt(dst, alpha, dst) }, func(dst, _, _ float64) float64 { return math.Sqrt(alpha * dst) })
			sum := []float64{2}
			p.AddDot(sum, x, y)
			f.assertClose("AddDot", sum, []float64{2 + floats.Dot(x, y)})
		}
	})
}

func TestExp_IsAccurateOverItsRange(t *testing.T) {
	forEachBackend(t, func(f fixture[float64], p *Backend) {
		x := slices.Concat(floats.Span(make([]float64, 100*Height), -708, 709), floats.Span(make([]float64, 100*Height), -1, 1))
		actual := make([]float64, len(x))
		p.Exp(actual, 1, x)
		for i := range x {
			if expected := math.Exp(x[i]); !numeric.IsClose(actual[i], expected, (5+2*math.Abs(x[i]))*1e-16*expected) {
				f.Fatalf("exp(%v) = %v, expected %v", x[i], actual[i], expected)
			}
		}
		copy(x, []float64{0, -720, math.Inf(-1), 720, math.Inf(1), math.NaN()})
		p.Exp(actual, 1, x)
		if expected := []float64{1, 0, 0, math.Inf(1), math.Inf(1), math.NaN()}; !floats.Same(actual[:len(expected)], expected) {
			f.Errorf("got %v, expected %v", actual[:len(expected)], expected)
		}
	})
}

func TestCoarseExp_IsWithinItsErrorBound(t *testing.T) {
	forEachBackend(t, func(f fixture[float64], p *Backend) {
		x := slices.Concat(floats.Span(make([]float64, 100*Height), 0, 700), floats.Span(make([]float64, 100*Height), 0, 1))
		actual := make([]float64, len(x))
		p.CoarseExp(actual, -1, x)
		for i := range x {
			if expected := math.Exp(-x[i]); !numeric.IsClose(actual[i], expected, CoarseExpError*expected) {
				f.Fatalf("exp(%v) = %v, expected %v", -x[i], actual[i], expected)
			}
		}
		copy(x, []float64{720, math.Inf(1), math.NaN()})
		p.CoarseExp(actual, -1, x)
		if expected := []float64{0, 0, math.NaN()}; !floats.Same(actual[:len(expected)], expected) {
			f.Errorf("got %v, expected %v", actual[:len(expected)], expected)
		}
	})
}

func TestSqrt_IsAccurateOverItsRange(t *testing.T) {
	forEachBackend(t, func(f fixture[float64], p *Backend) {
		x := floats.LogSpan(make([]float64, 100*Height), 1e-300, 1e300)
		copy(x, []float64{0, 1, math.Inf(1), 5e-324, -1, math.NaN()})
		actual := make([]float64, len(x))
		p.Sqrt(actual, 1, x)
		for i := range x {
			expected := math.Sqrt(x[i])
			if !numeric.IsClose(actual[i], expected, 3e-16*min(expected, 1e150)) && (!math.IsNaN(actual[i]) || !math.IsNaN(expected)) {
				f.Fatalf("√%v = %v, expected %v", x[i], actual[i], expected)
			}
		}
	})
}

func TestSelectBackend_RejectsUnknownName(t *testing.T) {
	if p, err := selectBackend("go"); err != nil || p != plain {
		t.Errorf("selected %s (error: %v)", p.Name, err)
	}
	if _, err := selectBackend("avx1024"); err == nil {
		t.Error("avx1024 gave no error")
	}
}
