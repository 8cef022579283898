package ensemble

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
)

// The held-out runs come from one factor. Here each fold is fitted and simulated separately.
func TestComputeHeldOutErrors_MatchesRefittedModels(t *testing.T) {
	t.Run("long folds", func(t *testing.T) { checkHeldOutErrors(t, 211, 2) })
	t.Run("folds shorter than the memory", func(t *testing.T) { checkHeldOutErrors(t, 53, 12) })
}

func checkHeldOutErrors(t *testing.T, rowCount, outputLags int) {
	const ridge = 0.01
	record := fixture.GenerateRecursion(1, rowCount, 0.1, func(y1, _, u float64) float64 { return 0.7*y1 + math.Sin(u) })
	k := kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: kernel.DI{Lags: 3}, Outputs: kernel.Plain{Lags: outputLags}}
	for _, offsets := range []regressors.Offsets{regressors.Intercept, regressors.Raw} {
		d := fixture.Must(regressors.Prepare(record, k.Memory(), regressors.Config{Offsets: offsets}))(t)
		theta := kernel.StartValues(k.Parameters(d.X))
		solve := func(d *regressors.Data) (*exact.Solver, solver.Posterior) {
			s := fixture.Must(exact.New(exact.Problem{Kernel: k, Noise: noise.NewModel(nil, d), Data: d}, new(exact.Workspace)))(t)
			s.SetParameters(theta)
			return s, fixture.Must(s.Solve(t.Context(), ridge))(t).Posterior
		}
		all, _ := solve(d)
		actual := fixture.Must(computeHeldOutErrors(t.Context(), all, d, k.Sections(theta, d.X)))(t)
		var expected []float64
		for _, fold := range splitFolds(len(d.Y)) {
			var others []int
			for i := range d.Y {
				if i < fold.First || i >= fold.End {
					others = append(others, i)
				}
			}
			_, posterior := solve(d.Select(others))
			predict, outputs := posterior.NewPredictor(), slices.Clone(regressors.GetPastOutputs(d.X))
			for i := fold.First; i < fold.End; i++ {
				point := regressors.WithRows(regressors.WithPastOutputs(d.X, outputs), d.X.Rows[i:i+1])
				outputs[d.X.Rows[i]] = fixture.Must(predict(t.Context(), point))(t)[0]
				expected = append(expected, outputs[d.X.Rows[i]]-d.Y[i])
			}
		}
		fixture.AssertNear(t, "held-out errors", actual, expected, 1e-8)
	}
}

func TestSelectFoldCentres_KeepsTheMiddleOfEachFold(t *testing.T) {
	d := &regressors.Data{X: new(kernel.Regressors)}
	for row := range 10 * foldCount {
		d.X.Rows, d.Y = append(d.X.Rows, row), append(d.Y, float64(row))
	}
	if subset := selectFoldCentres(d, 2*foldCount); len(subset.Y) != 2*foldCount || !slices.Equal(subset.X.Rows[:4], []int{4, 5, 14, 15}) || subset.Y[2] != 14 {
		t.Errorf("got rows %v and outputs %v", subset.X.Rows, subset.Y)
	}
	if all := selectFoldCentres(d, 10*foldCount); !slices.Equal(all.X.Rows, d.X.Rows) {
		t.Errorf("got rows %v", all.X.Rows)
	}
}

func TestSelectGreedy_PrefersErrorsThatCancel(t *testing.T) {
	weights, residuals := SelectGreedy([][]float64{{1, 0}, nil, {-4, 0}, {0, 9}})
	if !slices.Equal(weights, []float64{0.8, 0, 0.2, 0}) || floats.Norm(residuals, 2) != 0 {
		t.Errorf("got weights %v and errors %v", weights, residuals)
	}
}
