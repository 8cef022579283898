package diagnostics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/lagged"
	"montecarlo/systems"
)

// generateSegmentedSignals returns random signals with three segments and some unmeasured outputs.
func generateSegmentedSignals() signals {
	random := rand.New(rand.NewPCG(1, 2))
	record := systems.Record{Inputs: [][]float64{make([]float64, 900)}, Output: make([]float64, 900), Boundaries: []int{200, 203}}
	for t := range record.Output {
		if record.Inputs[0][t], record.Output[t] = random.NormFloat64(), random.NormFloat64(); t < 400 && t%37 == 0 {
			record.Output[t] = math.NaN()
		}
	}
	return standardizeAllRows(record, 1)
}

func TestProjectLags_AgreesWithGramSchmidt(t *testing.T) {
	const lastLag = 300
	s := generateSegmentedSignals()
	layout := s.newLayout(lastLag)
	actual := layout.projectLags(layout.selectLags(s.inputs[0], 0, lastLag), []lagged.Signal{layout.selectLags(s.output, 0, 3)})
	basis := orthonormalize(s.gather(slices.Concat(intercept, listLags(s.output, 1, 3))))
	target, lags := s.gather(listLags(s.output, 0, 0))[0], s.gather(listLags(s.inputs[0], 0, lastLag))
	projectOut(target, basis)
	for lag, column := range lags {
		projectOut(column, basis)
		expected := []float64{dot(target, target), dot(column, target), 0, 0, 0, 0}
		for j := range min(lag+1, deadTimeWindow) {
			expected[2+j] = dot(column, lags[lag-j])
		}
		if products := slices.Concat([]float64{actual.total, actual.cross[lag]}, actual.gram[lag][:]); !floats.EqualApprox(products, expected, 1e-9) {
			t.Fatalf("lag %d: the products are %v, expected %v", lag, products, expected)
		}
	}
}

func TestComputeResiduals_AgreesWithGramSchmidt(t *testing.T) {
	s := generateSegmentedSignals()
	layout := s.newLayout(20)
	// The last column repeats a regressor, so its residual is only the jitter's bias.
	m, gram := layout.newRegression([]lagged.Signal{
		layout.selectLags(s.output, 0, 0), layout.selectLags(s.inputs[0], 1, 20), layout.selectLags(s.inputs[0], 5, 5),
	})
	residuals := computeResiduals(m, gram, []int{1, m.Cols() - 1})
	expected := s.gather(listLags(s.output, 0, 0))[0]
	projectOut(expected, orthonormalize(s.gather(slices.Concat(intercept, listLags(s.inputs[0], 1, 20)))))
	if !floats.EqualApprox(residuals[0], expected, 1e-9) || floats.Norm(residuals[1], 1) != 0 {
		t.Errorf("the residuals are off by %v and %v", floats.Distance(residuals[0], expected, 2), floats.Norm(residuals[1], 2))
	}
}
