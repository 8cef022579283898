package check

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
)

// lattice is a named set of points with integer coordinates.
type lattice struct {
	name   string
	points [][]float64
}

// listLattices returns the test lattices of at most the given dimension.
func listLattices(dimension int) []lattice {
	all := []lattice{newGrid("a line", 24, 1)}
	if dimension >= 2 {
		all = append(all, newGrid("a square grid of side 8", 8, 2), newAxisLattice(min(dimension, 30)))
	}
	if dimension >= 3 {
		all = append(all, newGrid("a cubic grid of side 4", 4, 3))
	}
	if dimension >= 4 {
		corners := min(dimension, 6)
		all = append(all, newGrid(fmt.Sprintf("the corners of a cube in %d dimensions", corners), 2, corners))
	}
	return all
}

func newGrid(name string, side, dimension int) lattice {
	l := lattice{name, make([][]float64, int(math.Pow(float64(side), float64(dimension))))}
	for i := range l.points {
		for rest := i; len(l.points[i]) < dimension; rest /= side {
			l.points[i] = append(l.points[i], float64(rest%side))
		}
	}
	return l
}

func newAxisLattice(dimension int) lattice {
	l := lattice{"the origin and its neighbours along each axis", [][]float64{make([]float64, dimension)}}
	for i := range 2 * dimension {
		point := make([]float64, dimension)
		point[i/2] = float64(1 - 2*(i%2))
		l.points = append(l.points, point)
	}
	return l
}

// computeSquaredDistances returns the squared distances between the points, and the largest.
func (l lattice) computeSquaredDistances() (squares []int, largest int) {
	for _, a := range l.points {
		for _, b := range l.points {
			square := int(math.Round(math.Pow(floats.Distance(a, b, 2), 2)))
			squares, largest = append(squares, square), max(largest, square)
		}
	}
	return squares, largest
}

// VerifyProfile returns a counterexample to the profile being a kernel in the given
// dimension, or nil.
func VerifyProfile(f *kernel.FormulaProfile, dimension int) error {
	parameters := f.Parameters(1)
	for _, l := range listLattices(dimension) {
		squares, largest := l.computeSquaredDistances()
		m := mat.NewDense(len(l.points), len(l.points), nil)
		d, h := make([]float64, largest+1), make([]float64, largest+1)
		for _, theta := range sampleParameters(parameters, 4) {
			for _, spacing := range listSpacings(f, theta) {
				f.Values(h, theta, floats.Span(d, 0, float64(largest)*spacing*spacing))
				for i, square := range squares {
					m.RawMatrix().Data[i] = h[square]
				}
				err := verifyCovariance(m,
					func(i, j int) string { return fmt.Sprintf("the value at d=%.6g", d[squares[i*len(l.points)+j]]) },
					func(size int) string {
						return fmt.Sprintf("of %d points on %s, spaced %.6g apart,", size, l.name, spacing)
					})
				if err != nil {
					return addParameterValues(parameters, theta, err)
				}
			}
		}
	}
	return nil
}

// listSpacings returns lattice spacings from 0.25 to 100 times the least distance at which the
// profile differs by 10% from its value at 0.
func listSpacings(f *kernel.FormulaProfile, theta []float64) []float64 {
	d := []float64{0}
	for power := -120; power <= 120; power++ {
		d = append(d, math.Ldexp(1, power))
	}
	h, width := make([]float64, len(d)), 1.0
	f.Values(h, theta, d)
	for i := 1; i < len(d); i++ {
		if !(math.Abs(h[i]-h[0]) <= 0.1*math.Abs(h[0])) {
			width = math.Sqrt(d[i])
			break
		}
	}
	var all []float64
	for _, factor := range []float64{1, 2, 4, 0.5, 1.4, 2.8, 5.6, 8, 0.25, 16, 100} {
		all = append(all, factor*width)
	}
	return all
}
