package qr

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/numeric"
)

func generateColumns(rowCount, columnCount int) [][]float64 {
	random, columns := rand.New(rand.NewPCG(1, 2)), make([][]float64, columnCount)
	for j := range columns {
		for range rowCount {
			columns[j] = append(columns[j], random.NormFloat64())
		}
	}
	return columns
}

// solveDense regresses the last column on the others with gonum.
func solveDense(t *testing.T, columns ...[]float64) (coefficients []float64, squares float64, x *mat.Dense) {
	t.Helper()
	count, rowCount := len(columns)-1, len(columns[0])
	x = mat.NewDense(rowCount, count, nil)
	for j, column := range columns[:count] {
		x.SetCol(j, column)
	}
	var solution, fitted mat.VecDense
	if err := solution.SolveVec(x, mat.NewVecDense(rowCount, columns[count])); err != nil {
		t.Fatal(err)
	}
	fitted.MulVec(x, &solution)
	distance := floats.Distance(fitted.RawVector().Data, columns[count], 2)
	return solution.RawVector().Data, distance * distance, x
}

func assertClose(t *testing.T, name string, actual, expected []float64) {
	t.Helper()
	if !numeric.IsClose(floats.Distance(actual, expected, 2), 0, 1e-10*floats.Norm(expected, 2)) {
		t.Errorf("%s = %v, expected %v", name, actual, expected)
	}
}

func TestFactor_MatchesDenseLeastSquares(t *testing.T) {
	for _, rowCount := range []int{7, blockRows, 2*blockRows + 5} {
		c, f := generateColumns(rowCount, 5), New(5, 0)
		f.AddColumns(c, 0, 3)
		f.AddColumns(c, 3, rowCount)
		expected, squares, x := solveDense(t, c...)
		assertClose(t, "Solve", f.Solve(4), expected)
		assertClose(t, "ComputeRSS", []float64{f.ComputeRSS(4)}, []float64{squares})
		assertClose(t, "SolveGiven", f.SolveGiven(1, expected[1:]), expected)
		assertClose(t, "Block", f.Block(2, 3).Solve(2), expected[2:])

		var covariance, inverse mat.Dense
		root := f.CovarianceRoot(4, 1)
		covariance.Mul(root, root.T())
		inverse.Mul(x.T(), x)
		if err := inverse.Inverse(&inverse); err != nil {
			t.Fatal(err)
		}
		assertClose(t, "covariance", covariance.RawMatrix().Data, inverse.RawMatrix().Data)

		subset, _, _ := solveDense(t, c[3], c[0], c[4])
		assertClose(t, "Select", f.Select([]int{3, 0, 4}).Solve(2), subset)

		shift := []float64{1, 2, 3, 4}
		f.ShiftTarget(shift)
		assertClose(t, "ShiftTarget", f.Solve(4), floats.SubTo(shift, expected, shift))
	}
}

func TestResetLeading_GivesEachGroupItsOwnVariable(t *testing.T) {
	c, f := generateColumns(40, 3), New(3, 0)
	f.AddColumns(c, 0, 25)
	f.ResetLeading(1, 0)
	f.AddColumns(c, 25, 40)
	first, second := make([]float64, 40), make([]float64, 40)
	copy(first, c[0][:25])
	copy(second[25:], c[0][25:])
	expected, _, _ := solveDense(t, first, second, c[1], c[2])
	assertClose(t, "Solve", f.Solve(2), expected[1:])
}

func TestDamp_MatchesRidgeFormula(t *testing.T) {
	c, f := generateColumns(30, 2), New(2, 0)
	f.AddColumns(c, 0, 30)
	assertClose(t, "Solve", f.Damp(1, 3).Solve(1), []float64{floats.Dot(c[0], c[1]) / (floats.Dot(c[0], c[0]) + 9)})
}
