package diagnostics

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/lti"
	"montecarlo/systems"
)

const (
	// maxStabilityOrder is the highest order of the ARX model whose poles are tested.
	maxStabilityOrder = 8
	// minLogGrowth is the least N log|p| of an unstable pole p. An estimated integrator stays below it.
	minLogGrowth = 5
	// minInstabilityZScore is the least (|p| - 1) / stddev(|p|) of an unstable pole p.
	minInstabilityZScore = 4
)

// FindUnstablePole returns the modulus of a pole that lies significantly outside
// the unit circle, if there is one. It fits an ARX model without direct
// feedthrough, which is consistent in closed loop.
func FindUnstablePole(record systems.Record) (modulus float64, isUnstable bool) {
	excerpt := subsampleBlocks(record)
	s := standardize(excerpt, maxStabilityOrder).withMeasuredLags(maxStabilityOrder, excerpt)
	stride := 1 + len(s.inputs)
	maxOrder := min(len(s.rows)/(10*stride), maxStabilityOrder)
	if maxOrder < 1 {
		return 0, false
	}
	// Lag j of the output is column 1 + (j-1)·stride.
	columns := slices.Clone(intercept)
	for lag := 1; lag <= maxOrder; lag++ {
		for _, signal := range slices.Concat([][]float64{s.output}, s.inputs) {
			columns = append(columns, lagColumn{signal, lag})
		}
	}
	factor, n := s.factorize(append(columns, lagColumn{s.output, 0})), float64(len(s.rows))
	estimateVariance := func(order int) float64 { return factor.ComputeRSS(1+order*stride)/n + ridge*ridge }
	order := 1
	for k := 2; k <= maxOrder; k++ {
		if n*math.Log(estimateVariance(order)/estimateVariance(k)) > float64((k-order)*stride)*math.Log(n) {
			order = k
		}
	}
	count := 1 + order*stride
	coefficients, a := factor.Solve(count), make(lti.Monic, order)
	for j := range a {
		a[j] = -coefficients[1+j*stride]
	}
	poles := a.Roots()
	index := 0
	for i, pole := range poles {
		if cmplx.Abs(pole) > cmplx.Abs(poles[index]) {
			index = i
		}
	}
	pole, modulus := poles[index], cmplx.Abs(poles[index])
	// ∂p/∂a_j = -p^(n-j) / Π(p - other poles), and ∂|p| = |p| Re(∂p/p).
	slope, gradient := complex(1, 0), mat.NewVecDense(count, nil)
	for _, other := range slices.Delete(poles, index, index+1) {
		slope *= pole - other
	}
	for j := range a {
		gradient.SetVec(1+j*stride, modulus*real(cmplx.Pow(pole, complex(float64(order-j-2), 0))/slope))
	}
	var scaledGradient mat.VecDense
	scaledGradient.MulVec(factor.CovarianceRoot(count, math.Sqrt(estimateVariance(order))).T(), gradient)
	return modulus, float64(record.Len())*math.Log(modulus) > minLogGrowth && modulus-1 > minInstabilityZScore*scaledGradient.Norm(2)
}
