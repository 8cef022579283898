package newton

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// leastSquares is ½|r(x)|², with the Gauss-Newton Hessian times hessianFactor.
type leastSquares struct {
	residuals       func(x []float64) []float64
	hessianFactor   float64
	x               []float64
	evaluationCount int
}

func (f *leastSquares) Evaluate(x []float64) (float64, error) {
	r := f.residuals(x)
	f.x, f.evaluationCount = x, f.evaluationCount+1
	return floats.Dot(r, r) / 2, nil
}

func (f *leastSquares) Differentiate() ([]float64, *mat.SymDense, error) {
	r := f.residuals(f.x)
	jacobian := mat.NewDense(len(r), len(f.x), nil)
	fd.Jacobian(jacobian, func(r, x []float64) { copy(r, f.residuals(x)) }, f.x, &fd.JacobianSettings{Formula: fd.Central, Step: 1e-3})
	var gradient mat.VecDense
	var curvature mat.SymDense
	gradient.MulVec(jacobian.T(), mat.NewVecDense(len(r), r))
	curvature.SymOuterK(f.hessianFactor, jacobian.T())
	return gradient.RawVector().Data, &curvature, nil
}

func TestMinimize_ConvergesWithinEvaluationLimit(t *testing.T) {
	rosenbrock := func(x []float64) []float64 { return []float64{30 * (x[1] - x[0]*x[0]), 3 * (1 - x[0])} }
	newWeightResiduals := func(optimum float64) func(x []float64) []float64 {
		return func(x []float64) []float64 { return []float64{5 * (math.Exp(x[0]) - optimum), 5 * x[1]} }
	}
	partlyUndefined := func(x []float64) []float64 {
		if x[0] > 0.5 {
			return []float64{math.Inf(1), 0}
		}
		return []float64{5 * (math.Exp(3*x[0]) - math.E), 5 * x[1]}
	}
	// At x[0] = 0 the residual's slope vanishes, so the Gauss-Newton Hessian has none of the curvature there.
	largeResidual := func(x []float64) []float64 { return []float64{3 + x[0]*x[0], 5 * x[1]} }
	for name, c := range map[string]struct {
		f               leastSquares
		start, expected []float64
		evaluationCount int
	}{
		"curved valley":         {leastSquares{residuals: rosenbrock, hessianFactor: 1}, []float64{-1.2, 1}, []float64{1, 1}, 50},
		"overestimated Hessian": {leastSquares{residuals: newWeightResiduals(1), hessianFactor: 5}, []float64{0.5, 1}, []float64{0, 0}, 12},
		"missing curvature":     {leastSquares{residuals: largeResidual, hessianFactor: 1}, []float64{0.7, 1}, []float64{0, 0}, 9},
		"down to a bound":       {leastSquares{residuals: newWeightResiduals(-1), hessianFactor: 1}, []float64{0, 1}, []float64{-20, 0}, 6},
		"up from a plateau":     {leastSquares{residuals: newWeightResiduals(1), hessianFactor: 1}, []float64{-20, 0}, []float64{0, 0}, 12},
		"undefined region":      {leastSquares{residuals: partlyUndefined, hessianFactor: 1}, []float64{-0.5, 0}, []float64{1.0 / 3, 0}, 12},
	} {
		problem := Problem{
			Lower: []float64{-20, -20}, Upper: []float64{20, 20}, Reference: []float64{0, 0},
			Tolerance: 1e-7,
		}
		actual, err := problem.Minimize(&c.f, c.start)
		if err != nil || actual.Status != Converged || !floats.EqualApprox(actual.X, c.expected, 1e-3) || c.f.evaluationCount > c.evaluationCount {
			t.Errorf("%s: %+v after %d evaluations (error: %v)", name, actual, c.f.evaluationCount, err)
		}
	}
}

// At the minimum of a convex function, no coordinate has a descent direction within the box.
func TestMinimizeInBox_IsStationary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	drawNormals := func(n int) []float64 {
		x := make([]float64, n)
		for i := range x {
			x[i] = random.NormFloat64()
		}
		return x
	}
	for range 200 {
		n := 1 + random.IntN(8)
		var h mat.SymDense
		h.SymOuterK(1, mat.NewDense(n, n+1, drawNormals(n*(n+1))))
		g, lower, upper := drawNormals(n), slices.Repeat([]float64{-random.Float64()}, n), slices.Repeat([]float64{random.Float64()}, n)
		x := minimizeInBox(g, &h, lower, upper)
		for i, derivative := range computeGradient(g, &h, x) {
			if projected := min(max(x[i]-derivative, lower[i]), upper[i]); math.Abs(projected-x[i]) > 1e-6 {
				t.Fatalf("coordinate %d of %v has the derivative %v", i, x, derivative)
			}
		}
	}
}

func TestMinimize_ReportsStatus(t *testing.T) {
	residuals := func(x []float64) []float64 { return []float64{math.Exp(x[0]) - 1, 1 / max(x[0]+5, 0)} }
	for expected, c := range map[Status]struct {
		problem Problem
		start   float64
	}{
		Converged: {Problem{}, 3},
		StepLimit: {Problem{MaxSteps: 1}, 3},
		Stopped:   {Problem{ShouldStop: func(p Progress) bool { return p.StepCount == 1 }}, 3},
		Undefined: {Problem{}, -6},
	} {
		c.problem.Lower, c.problem.Upper, c.problem.Reference, c.problem.Tolerance = []float64{-9}, []float64{9}, []float64{0}, 1e-6
		actual, err := c.problem.Minimize(&leastSquares{residuals: residuals, hessianFactor: 1}, []float64{c.start})
		if err != nil || actual.Status != expected {
			t.Errorf("status %v, expected %v (error: %v)", actual.Status, expected, err)
		}
	}
}

// biasedGradient adds a constant error to the first element of a function's gradient.
type biasedGradient struct{ leastSquares }

func (f *biasedGradient) Differentiate() ([]float64, *mat.SymDense, error) {
	gradient, hessian, err := f.leastSquares.Differentiate()
	gradient[0] += 0.2
	return gradient, hessian, err
}

// At the minimum, the bias alone predicts a decrease of 0.02.
func TestMinimize_StopsAtRejectionBelowNoiseLevel(t *testing.T) {
	for noiseLevel, expectStop := range map[float64]bool{0.01: false, 0.03: true} {
		f := biasedGradient{leastSquares{residuals: slices.Clone[[]float64], hessianFactor: 1}}
		problem := Problem{Lower: []float64{-9}, Upper: []float64{9}, Reference: []float64{0}, Tolerance: 1e-4, NoiseLevel: noiseLevel}
		result, err := problem.Minimize(&f, []float64{0})
		if err != nil || result.X[0] != 0 || (f.evaluationCount == 2) != expectStop {
			t.Errorf("noise level %v: %+v after %d evaluations (error: %v)", noiseLevel, result, f.evaluationCount, err)
		}
	}
}
