package check

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
)

// A prior is tested on a few lags at many values of θ, and on many lags at a few.
const (
	smallLagCount = 40
	largeLagCount = 300
)

// VerifyPrior returns a counterexample to the prior being a covariance, or nil.
func VerifyPrior(p *kernel.FormulaPrior) error {
	parameters := p.Parameters()
	thetas := sampleParameters(parameters, 30)
	for _, lags := range []int{smallLagCount, largeLagCount} {
		for _, theta := range thetas {
			if err := verifyPriorAt(p, theta, min(lags, p.Memory())); err != nil {
				return addParameterValues(parameters, theta, err)
			}
		}
		thetas = thetas[:min(3, len(thetas))]
	}
	return nil
}

func verifyPriorAt(p *kernel.FormulaPrior, theta []float64, size int) error {
	m, lags := mat.NewDense(size, size, nil), listLags(size)
	for i := range size {
		p.Entries(m.RawRowView(i), theta, lags[i:i+1], lags)
	}
	if mat.Norm(m, 1) == 0 && floats.Equal(theta, kernel.StartValues(p.Parameters())) {
		return fmt.Errorf("zero on all of lags 1 to %d", size)
	}
	return verifyCovariance(m,
		func(i, j int) string { return fmt.Sprintf("P(%d,%d)", i+1, j+1) },
		func(size int) string { return fmt.Sprintf("of lags 1 to %d", size) })
}

// listLags returns 1, 2, ... n.
func listLags(n int) []float64 {
	lags := make([]float64, n)
	for i := range lags {
		lags[i] = float64(i + 1)
	}
	return lags
}

// VerifySummable tests condition (28) of the paper, and returns an error if Σ|P(i,j)| appears to
// diverge. isConclusive reports that the condensed terms below do not decrease and the evaluated
// entries are non-negative, in which case the linear kernel is unstable.
//
// By Cauchy's condensation test, the sum converges if i·Σ_{j≤i}|P(i,j)| falls geometrically as i
// doubles. A slow exponential decay does not show within longLagCount rows, so the bound
// Σ|P(i,j)| ≤ (Σ√P(i,i))² is tried first.
func VerifySummable(p *kernel.FormulaPrior) (isConclusive bool, err error) {
	const shortLagCount, longLagCount = 1 << 12, 1 << 17
	parameters, lags, row := p.Parameters(), listLags(longLagCount), make([]float64, longLagCount)
	for _, theta := range sampleParameters(parameters, 2) {
		distantLags := []float64{1 << 30, 1 << 40}
		p.Entries(row[:2], theta, distantLags, distantLags)
		if distantLags[1]*math.Sqrt(row[1]) <= distantLags[0]*math.Sqrt(row[0])/2 {
			continue
		}
		isConclusive = true
		computeCondensedTerm := func(i int) float64 {
			p.Entries(row[:i], theta, lags[i-1:i], lags[:i])
			isConclusive = isConclusive && floats.Min(row[:i]) >= 0
			return float64(i) * floats.Norm(row[:i], 1)
		}
		first, last := computeCondensedTerm(shortLagCount), computeCondensedTerm(longLagCount)
		switch {
		case math.IsNaN(first + last):
			return false, addParameterValues(parameters, theta, fmt.Errorf("cannot be evaluated as far as lag %d", longLagCount))
		case last > 0.75*first:
			// Condensed terms that decrease slowly may still have a finite sum.
			return isConclusive && last >= 0.99*first, addParameterValues(parameters, theta, fmt.Errorf(
				"its absolute sum does not appear to converge: i times the sum of row i is %.3g at i = %d and %.3g at i = %d", first, shortLagCount, last, longLagCount))
		}
	}
	return false, nil
}
