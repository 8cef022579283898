package linalg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/numeric"
	"montecarlo/internal/parallel"
	"montecarlo/internal/simd"
)

// newKernelMatrix returns a radial kernel on n random points, plus a ridge.
func newKernelMatrix(n int, ridge float64, profile func(distance float64) float64) *mat.SymDense {
	points, a := newRandomVector(n), mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i {
			a.SetSym(i, j, profile(math.Abs(points[i]-points[j])))
		}
		a.SetSym(i, i, profile(0)+ridge)
	}
	return a
}

func newPositiveMatrix(n int) *mat.SymDense {
	return newKernelMatrix(n, 0.5, func(r float64) float64 { return math.Exp(-r) })
}

func newRandomVector(n int) []float64 {
	random, x := rand.New(rand.NewPCG(uint64(n), 1)), make([]float64, Padded(n))
	for i := range n {
		x[i] = random.NormFloat64()
	}
	return x
}

// newSource writes NaN wherever a Source may write anything.
func newSource(a *mat.SymDense) Source {
	return func(_, row, col int, tile []float64) {
		for k := range tile {
			i, j := row+k%height, col+k/height
			if tile[k] = math.NaN(); j <= i && i < a.SymmetricDim() {
				tile[k] = a.At(i, j)
			}
		}
	}
}

// method is one way to factor a matrix, and the relative error that it may leave.
type method struct {
	name      string
	factor    func(c *Cholesky, ctx context.Context, source Source) error
	tolerance float64
}

func newMixedMethod(name string, maxDiagonal, tolerance float64) method {
	return method{name, func(c *Cholesky, ctx context.Context, source Source) error {
		return c.FactorMixed(ctx, source, maxDiagonal)
	}, tolerance}
}

var (
	double  = method{"double", (*Cholesky).Factor, 1e-11}
	mixed   = newMixedMethod("mixed", 0.7, 1e-5)
	methods = []method{double, mixed, newMixedMethod("fallback", 0, 1e-11)}
)

func (m method) run(t testing.TB, cores int, a *mat.SymDense) *Cholesky {
	t.Helper()
	c := NewCholesky(a.SymmetricDim())
	if err := m.factor(c, parallel.WithCoreCount(t.Context(), cores), newSource(a)); err != nil {
		t.Fatal(err)
	}
	return c
}

func forEachBackend(t *testing.T, test func(t *testing.T)) {
	defer func() { cpu = simd.Active() }()
	for _, cpu = range simd.Backends() {
		t.Run(cpu.Name, test)
	}
}

func expandSketch(s *Sketch, n int) *mat.SymDense {
	g := NewSymmetric(n)
	for row := 0; row < n; row += height {
		for col := 0; col <= row; col += height {
			s.Tile(g.Tile(row, col), row, col)
		}
	}
	return g.Dense()
}

func TestCholesky_AgreesWithGonum(t *testing.T) {
	for _, n := range []int{1, 2, 23, 24, 25, 97, 4*bandSize + 5, 4*bandSize + 2*height} {
		a, x := newPositiveMatrix(n), newRandomVector(n)
		var expected mat.Cholesky
		var inverse mat.SymDense
		if !expected.Factorize(a) || expected.InverseTo(&inverse) != nil {
			t.Fatal("gonum failed")
		}
		var solution mat.VecDense
		solution.MulVec(&inverse, mat.NewVecDense(n, x[:n]))
		var diagonal mat.DiagDense
		diagonal.DiagFrom(&inverse)

		for _, m := range methods {
			t.Run(fmt.Sprint(m.name, n), func(t *testing.T) {
				forEachBackend(t, func(t *testing.T) {
					c := m.run(t, 1, a)
					if isMixed := m.name == mixed.name && n > 97; c.IsMixed() != isMixed {
						t.Errorf("IsMixed() = %v", c.IsMixed())
					}
					if actual := c.LogDet(); !numeric.IsClose(actual, expected.LogDet(), 10*m.tolerance) {
						t.Errorf("log det = %v, expected %v", actual, expected.LogDet())
					}
					vectors := make([][]float64, 2*height+1) // whole panels, and one more
					for i := range vectors {
						vectors[i] = slices.Clone(x)
					}
					c.Forward(vectors...)
					for _, actual := range [][]float64{vectors[30], vectors[2*height]} {
						c.Backward(actual)
						requireClose(t, "the solution", mat.NewVecDense(n, actual[:n]), &solution, 10*m.tolerance)
					}
					var s Sketch
					if err := s.Inverse(t.Context(), c, n); err != nil {
						t.Fatal(err)
					}
					requireClose(t, "the inverse", expandSketch(&s, n), &inverse, m.tolerance)
					actual := slices.Clone(x)
					s.Diagonal(actual)
					requireClose(t, "the inverse's diagonal", mat.NewDiagDense(n, actual[:n]), &diagonal, m.tolerance)
				})
			})
		}
	}
}

func TestFactorMixed_ErrorIsWithinEstimateAtTinyRidge(t *testing.T) {
	const n, ridge = 500, 1e-9
	for _, unit := range []float64{1e-60, 1, 1e60} {
		a := newKernelMatrix(n, ridge*unit, func(r float64) float64 { return unit * math.Exp(-r*r) })
		evaluate := func(c *Cholesky) (nll, estimate float64) {
			x := newRandomVector(n)
			c.Forward(x)
			scale := floats.Dot(x, x) / n
			c.Backward(x)
			return (n*math.Log(scale) + c.LogDet()) / 2, c.RoundingError(x, scale)
		}
		expected, _ := evaluate(double.run(t, 1, a))
		actual, estimate := evaluate(newMixedMethod("", 1e4*ridge*unit, 0).run(t, 1, a))
		if !(estimate > 0 && estimate < 1) || !numeric.IsClose(actual, expected, estimate) {
			t.Errorf("unit %v: nll = %v ± %v, expected %v", unit, actual, estimate, expected)
		}
	}
}

func TestSandwich_AgreesWithGonum(t *testing.T) {
	const n = 53
	a, weights, d := newPositiveMatrix(n), newRandomVector(n), newRandomVector(n+1)
	d[n] = 0
	var b, expected mat.Dense
	if err := b.Inverse(a); err != nil {
		t.Fatal(err)
	}
	b.RankOne(&b, -1, mat.NewVecDense(n, d[:n]), mat.NewVecDense(n, d[:n]))
	diagonal := mat.NewDiagDense(n, weights[:n])
	expected.Product(&b, diagonal, diagonal, &b)
	forEachBackend(t, func(t *testing.T) {
		var s Sketch
		if err := s.Sandwich(t.Context(), double.run(t, 1, a), weights, d); err != nil {
			t.Fatal(err)
		}
		requireClose(t, "the sandwich", expandSketch(&s, n), &expected, 1e-10)
	})
}

func TestSketch_EstimatesTraceFromFewProbes(t *testing.T) {
	const n, probes = 300, 24
	for _, m := range methods {
		c := m.run(t, 1, newPositiveMatrix(n))
		var few, all Sketch
		if err := errors.Join(few.Inverse(t.Context(), c, probes), all.Inverse(t.Context(), c, n)); err != nil {
			t.Fatal(err)
		}
		// The estimate of tr A⁻¹ has a variance below 2‖A⁻¹‖²/probes.
		inverse := expandSketch(&all, n)
		deviation := mat.Norm(inverse, 2) * math.Sqrt(2.0/probes)
		if actual, expected := expandSketch(&few, n).Trace(), inverse.Trace(); !numeric.IsClose(actual, expected, 3*deviation) {
			t.Errorf("%s: trace = %v, expected %v ± %v", m.name, actual, expected, deviation)
		}
	}
}

func TestSketch_KeepsItsTilesWhenNarrowed(t *testing.T) {
	forEachBackend(t, func(t *testing.T) {
		for _, n := range []int{200, 230} { // an odd and an even number of panels
			var s Sketch
			c := mixed.run(t, 1, newPositiveMatrix(n))
			if err := s.Inverse(t.Context(), c, height); err != nil {
				t.Fatal(err)
			}
			expected := expandSketch(&s, n)
			s.Narrow(c)
			if actual := expandSketch(&s, n); mat.Equal(actual, expected) || !mat.EqualApprox(actual, expected, 1e-6*mat.Max(expected)) {
				t.Errorf("n = %d: the narrowed sketch does not differ by float32 rounding", n)
			}
		}
	})
}

func TestCholesky_GivesSameBitsOnAnyCoreCount(t *testing.T) {
	const n = 8*bandSize + 31
	a := newPositiveMatrix(n)
	for _, m := range methods {
		solve := func(cores int) []float64 {
			x := newRandomVector(n)
			m.run(t, cores, a).Forward(x)
			return x
		}
		if expected := solve(1); !slices.Equal(solve(2), expected) || !slices.Equal(solve(5), expected) {
			t.Errorf("%s: the factor depends on the core count", m.name)
		}
	}
}

func TestCholesky_RejectsInvalidPivot(t *testing.T) {
	const n = 400
	for _, m := range methods {
		for k, pivot := range []float64{-1, math.NaN(), math.Inf(1), -1} {
			a, row := newPositiveMatrix(n), 330-100*k
			a.SetSym(row, row, pivot)
			if err := m.factor(NewCholesky(n), parallel.WithCoreCount(t.Context(), 3), newSource(a)); !errors.Is(err, ErrNotPositive) {
				t.Errorf("%s: a pivot of %v gives %v", m.name, pivot, err)
			}
		}
	}
}

func TestCholesky_PropagatesCancellationAndPanic(t *testing.T) {
	const n = 400
	source := newSource(newPositiveMatrix(n))
	for _, m := range methods {
		t.Run(m.name, func(t *testing.T) {
			ctx := parallel.WithCoreCount(t.Context(), 3)
			factorUntil := func(ctx context.Context, interrupt func()) error {
				return m.factor(NewCholesky(n), ctx, func(worker, row, col int, tile []float64) {
					if source(worker, row, col, tile); row == 3*bandSize && col == 2*bandSize {
						interrupt()
					}
				})
			}
			if err := factorUntil(context.WithCancel(ctx)); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled factorisation gives %v", err)
			}
			defer func() {
				if cause := recover(); cause != "broken" {
					t.Errorf("recovered %v, expected the source's panic", cause)
				}
			}()
			t.Error(factorUntil(ctx, func() { panic("broken") }))
		})
	}
}
