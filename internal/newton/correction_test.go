package newton

import (
	"testing"

	"gonum.org/v1/gonum/mat"
)

// On a plateau the supplied curvature is almost zero, so any change in the gradient implies a very large C.
func TestCorrection_BoundsEigenvaluesOnPlateau(t *testing.T) {
	var k Correction
	k.moveTo(model{x: make([]float64, 2), sign: make([]float64, 2)}, true)
	k.update(mat.NewTriDense(2, mat.Upper, []float64{1e-30, 0.3, 0, 1}), mat.NewVecDense(2, []float64{1, 0.7}), mat.NewVecDense(2, []float64{0.9, 0.4}))
	var eigen mat.EigenSym
	if !eigen.Factorize(k.factor, false) {
		t.Fatal("no eigenvalues")
	}
	for _, value := range eigen.Values(nil) {
		if value < 0.99*minEigenvalue || value > 1.01*minEigenvalueLimit {
			t.Errorf("an eigenvalue is %g", value)
		}
	}
}

func TestCorrection_CarriesExcessOnlyAlongFlatCoordinates(t *testing.T) {
	var k Correction
	m := model{x: make([]float64, 2), sign: []float64{0, -1}}
	k.moveTo(m, true)
	k.excess = newIdentity(2)
	if k.moveTo(m, true); k.excess.At(0, 0) != 0 || k.excess.At(1, 1) != excessRetention {
		t.Errorf("the excess is %v, expected diag(0, %v)", k.excess.RawSymmetric().Data, excessRetention)
	}
}
