// Package check looks for counterexamples to the properties of kernels that
// users write. A counterexample is conclusive; finding none is evidence, and no
// proof. Every test is deterministic.
package check

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
	"montecarlo/internal/numeric"
)

// tolerance is the asymmetry or negative eigenvalue that rounding may explain,
// in a matrix whose diagonal has been scaled to 1.
const tolerance = 1e-8

// sampleParameters returns values of θ: the start, all lower bounds, all upper bounds, each
// parameter at each bound, and randomCount random points, some of them on the bounds.
func sampleParameters(parameters []kernel.Parameter, randomCount int) [][]float64 {
	random := rand.New(rand.NewPCG(1, 2))
	var all [][]float64
	add := func(value func(k int, p kernel.Parameter) float64) {
		theta := make([]float64, len(parameters))
		for k, p := range parameters {
			theta[k] = value(k, p)
			if first := slices.IndexFunc(parameters, func(q kernel.Parameter) bool { return q.Group == p.Group }); p.Group != "" {
				theta[k] = theta[first]
			}
		}
		if !slices.ContainsFunc(all, func(other []float64) bool { return slices.Equal(other, theta) }) {
			all = append(all, theta)
		}
	}
	add(func(_ int, p kernel.Parameter) float64 { return p.Start })
	add(func(_ int, p kernel.Parameter) float64 { return p.Lower })
	add(func(_ int, p kernel.Parameter) float64 { return p.Upper })
	for boundIndex := range 2 * len(parameters) {
		add(func(k int, p kernel.Parameter) float64 {
			if k != boundIndex/2 {
				return p.Start
			}
			return []float64{p.Lower, p.Upper}[boundIndex%2]
		})
	}
	for range randomCount {
		add(func(_ int, p kernel.Parameter) float64 { return p.Interpolate(1.4*random.Float64() - 0.2) })
	}
	return all
}

// addParameterValues adds the parameters' values to an error, if there is one.
func addParameterValues(parameters []kernel.Parameter, theta []float64, err error) error {
	if err == nil || len(theta) == 0 {
		return err
	}
	values := make([]string, len(theta))
	for k, p := range parameters {
		values[k] = fmt.Sprintf("%s=%.6g", p.Name, theta[k])
	}
	return fmt.Errorf("%w, with %s", err, strings.Join(values, ", "))
}

// verifyCovariance returns an error unless m is finite, symmetric and positive semidefinite. For
// the message, entry names an element of m, and block names its leading size × size submatrix.
func verifyCovariance(m *mat.Dense, entry func(i, j int) string, block func(size int) string) error {
	size, _ := m.Dims()
	// Entries near underflow have lost their precision.
	const minMagnitude = 1e-150
	scales := make([]float64, size)
	for i := range scales {
		scales[i] = math.Sqrt(math.Abs(m.At(i, i))) + math.Sqrt(minMagnitude)
	}
	scaled := mat.NewSymDense(size, nil)
	for i := range size {
		for j := range i + 1 {
			lower, upper := m.At(i, j), m.At(j, i)
			switch {
			case !numeric.IsFinite(lower):
				return fmt.Errorf("not finite: %s = %v", entry(i, j), lower)
			case !(math.Abs(lower-upper) <= tolerance*max(scales[i]*scales[j], math.Abs(lower))):
				return fmt.Errorf("not symmetric: %s = %.9g but %s = %.9g", entry(j, i), upper, entry(i, j), lower)
			case i == j && lower < -minMagnitude:
				return fmt.Errorf("not positive semidefinite: %s = %.4g is negative", entry(i, i), lower)
			}
			scaled.SetSym(i, j, lower/scales[i]/scales[j])
		}
		scaled.SetSym(i, i, scaled.At(i, i)+tolerance)
	}
	if isPositiveDefinite(scaled) {
		return nil
	}
	size = 1
	for isPositiveDefinite(scaled.SliceSym(0, size)) {
		size++
	}
	return fmt.Errorf("not positive semidefinite: %s", describeCounterexample(scaled.SliceSym(0, size), m, scales, block(size)))
}

func isPositiveDefinite(m mat.Symmetric) bool { return new(mat.Cholesky).Factorize(m) }

// describeCounterexample describes a vector v with v'Mv < 0, and lists it if it is short.
func describeCounterexample(scaled mat.Symmetric, m *mat.Dense, scales []float64, block string) string {
	var eigen mat.EigenSym
	var vectors mat.Dense
	size := scaled.SymmetricDim()
	if size > 8 || !eigen.Factorize(scaled, true) {
		return "the matrix M " + block + " has a negative eigenvalue"
	}
	eigen.VectorsTo(&vectors)
	v := mat.NewVecDense(size, nil)
	v.DivElemVec(vectors.ColView(0), mat.NewVecDense(size, scales[:size]))
	v.ScaleVec(math.Copysign(1/v.Norm(math.Inf(1)), v.AtVec(0)), v)
	return fmt.Sprintf("the matrix M %s has v'Mv = %.3g for v = %.6g", block, mat.Inner(v, m.Slice(0, size, 0, size), v), v.RawVector().Data)
}
