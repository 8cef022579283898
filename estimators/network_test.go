package estimators_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"montecarlo/estimators"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/internal/numeric"
	"montecarlo/systems"
)

// denseReference is the Gaussian kernel's network on raw data, in gonum alone.
type denseReference struct {
	record     systems.Record
	lags       int
	eta, gamma float64
}

func (b denseReference) computeKernel(record systems.Record) *mat.Dense {
	centres, points := b.record.Measured(0), record.Measured(0)
	k := mat.NewDense(len(centres), len(points), nil)
	k.Apply(func(i, j int, _ float64) float64 {
		s, t := centres[i]+1, points[j]+1
		distance := floats.Distance(b.record.Inputs[0][s-b.lags:s], record.Inputs[0][t-b.lags:t], 2)
		return math.Exp(-distance * distance / b.eta)
	}, k)
	return k
}

// solve returns the factor of A, the weights and the scale, or a nil factor.
func (b denseReference) solve() (*mat.Cholesky, *mat.VecDense, float64) {
	y := slices.DeleteFunc(slices.Clone(b.record.Output), math.IsNaN)
	a, outputs := mat.NewSymDense(len(y), b.computeKernel(b.record).RawMatrix().Data), mat.NewVecDense(len(y), y)
	for i := range y {
		a.SetSym(i, i, 1+b.gamma*float64(len(y)))
	}
	var factor mat.Cholesky
	var weights mat.VecDense
	if !factor.Factorize(a) || factor.SolveVecTo(&weights, outputs) != nil {
		return nil, nil, 0
	}
	return &factor, &weights, mat.Dot(outputs, &weights) / float64(len(y))
}

func (b denseReference) computeNLL() float64 {
	factor, weights, scale := b.solve()
	if factor == nil {
		return math.Inf(1)
	}
	return (float64(weights.Len())*math.Log(2*math.Pi*math.E*scale) + factor.LogDet()) / 2
}

// computeLeaveOneOut fits again without each output, and returns ½ N log Σe².
func (b denseReference) computeLeaveOneOut() float64 {
	rows, sum := b.record.Measured(0), 0.0
	for i, t := range rows {
		without := b
		without.record.Output = slices.Clone(b.record.Output)
		without.record.Output[t] = math.NaN()
		_, weights, _ := without.solve()
		if weights == nil {
			return math.Inf(1)
		}
		sum += math.Pow(b.record.Output[t]-mat.Dot(without.computeKernel(b.record).ColView(i), weights), 2)
	}
	return float64(len(rows)) / 2 * math.Log(sum)
}

// minimize minimises a criterion over η and γ by Nelder-Mead, from each pair of their logarithms.
func (b denseReference) minimize(t *testing.T, criterion func(denseReference) float64, starts ...[]float64) float64 {
	lowest := math.Inf(1)
	for _, start := range starts {
		result, err := optimize.Minimize(optimize.Problem{Func: func(x []float64) float64 {
			b.eta, b.gamma = math.Exp(x[0]), math.Exp(x[1])
			if b.gamma*float64(len(b.record.Measured(0))) < math.Exp(-25) {
				return math.Inf(1) // beyond the tuner's bound, rounding errors can lower the criterion
			}
			return criterion(b)
		}}, start, &optimize.Settings{FuncEvaluations: 60}, &optimize.NelderMead{SimplexSize: 1})
		if err != nil {
			t.Fatal(err)
		}
		lowest = min(lowest, result.F)
	}
	if !numeric.IsFinite(lowest) {
		t.Fatal("the reference search found no finite value")
	}
	return lowest
}

func newDenseReference(model estimators.Model, record systems.Record, lags int) denseReference {
	eta, _ := estimators.Lookup(model.Summary().Hyperparameters, "eta")
	gamma, _ := estimators.Lookup(model.Summary().Hyperparameters, "gamma")
	return denseReference{record, lags, eta, gamma}
}

func TestNetwork_MatchesGonum(t *testing.T) {
	data, network := plant{samples: 77, noise: 0.3}.generate(1), newGaussianNetwork(3)
	network.Offsets = estimators.Raw
	model, _ := fitAndScore(t, network, data)
	reference := newDenseReference(model, data.Identification, 3)
	actual := model.Summary().NLL
	if expected := reference.computeNLL(); !numeric.IsClose(actual, expected, 1e-7) {
		t.Errorf("nll = %v, expected %v", actual, expected)
	}
	if expected := reference.minimize(t, denseReference.computeNLL, []float64{2, -6}, []float64{5, -11}); !(actual <= expected+0.01) {
		t.Errorf("tuned to %v, but the reference optimum is %v", actual, expected)
	}
	factor, weights, scale := reference.solve()
	rows, cross := data.Test.Measured(0), reference.computeKernel(data.Test.Record)
	means, _ := model.Predict(t.Context(), data.Test.Record, rows)
	deviations, _ := model.(estimators.ProbabilisticModel).PredictStdDev(t.Context(), data.Test.Record, rows)
	for j := range rows {
		var solved mat.VecDense
		if err := factor.SolveVecTo(&solved, cross.ColView(j)); err != nil {
			t.Fatal(err)
		}
		mean, deviation := mat.Dot(cross.ColView(j), weights), math.Sqrt(scale*(1-mat.Dot(cross.ColView(j), &solved)))
		if !numeric.IsClose(means[j], mean, 1e-7) || !numeric.IsClose(deviations[j], deviation, 1e-7) {
			t.Fatalf("point %d: %v ± %v, expected %v ± %v", j, means[j], deviations[j], mean, deviation)
		}
	}
}

func TestLeaveOneOut_FindsTheOptimumOfRefits(t *testing.T) {
	data, network := plant{samples: 30, noise: 0.3}.generate(2), newGaussianNetwork(3)
	network.Offsets, network.Criterion = estimators.Raw, solver.LeaveOneOut
	model, _ := fitAndScore(t, network, data)
	reference := newDenseReference(model, data.Identification, 3)
	if actual, expected := reference.computeLeaveOneOut(), reference.minimize(t, denseReference.computeLeaveOneOut, []float64{2, -6}, []float64{5, -11}); !(actual <= expected+0.05) {
		t.Errorf("tuned to %v, but the reference optimum is %v", actual, expected)
	}
}

func TestSweep_FindsEveryOptimum(t *testing.T) {
	const members = 14
	cubic := plant{samples: 70, noise: 0.3, output: func(u []float64) float64 { return 3*u[2] + u[1]*u[1]*u[1] }}
	record, sweep := cubic.generate(3).Identification, newGaussianSweep(members)
	for i := range sweep.Networks {
		sweep.Networks[i].Offsets = estimators.Raw
	}
	candidates, err := sweep.Candidates(t.Context(), record)
	if err != nil || len(candidates) != members {
		t.Fatalf("%d candidates (error: %v)", len(candidates), err)
	}
	for _, c := range candidates[1:] {
		expected := denseReference{record: record, lags: c.Value}.minimize(t, denseReference.computeNLL, []float64{2, -9}, []float64{6, -9})
		if actual := c.Model.Summary().NLL; !(actual <= expected+0.15) {
			t.Errorf("m = %d: tuned to %.2f, but the reference optimum is %.2f", c.Value, actual, expected)
		}
	}
	model, err := estimators.MarginalLikelihoodSelector{Sweep: sweep}.Fit(t.Context(), record)
	if m, _ := estimators.Lookup(model.Summary().Hyperparameters, "m"); err != nil || m != 2 {
		t.Errorf("the most likely m is %v, expected 2 (error: %v)", m, err)
	}
}

func TestFit_SharesGroupedParameters(t *testing.T) {
	shared := kernel.TC{Alpha: kernel.Constraint{Group: "decay"}}
	product := estimators.Network{Kernel: kernel.Product{Factors: []kernel.Kernel{
		kernel.Shaped{Inner: kernel.Identity{}, Inputs: shared}, kernel.Shaped{Radial: kernel.Gaussian{}, Inputs: shared},
	}}}
	data := plant{samples: 100, noise: 0.2}.generate(4)
	actual, _ := fitAndScore(t, product, data)
	expected, _ := fitAndScore(t, newNSSNetwork(), data)
	if !numeric.IsClose(actual.Summary().NLL, expected.Summary().NLL, 1e-6) {
		t.Errorf("got %+v, expected %+v", actual.Summary(), expected.Summary())
	}
}

// The optima of noise-only members do not predict that of the first member with enough lags.
func TestSweep_RecoversFromNoiseOnlyMembers(t *testing.T) {
	delayed := plant{samples: 100, noise: 0.1, output: func(u []float64) float64 { return math.Sin(2 * u[0]) }}
	for seed := range uint64(40) {
		record := delayed.generate(seed).Identification
		candidates, err := newGaussianSweep(12).Candidates(t.Context(), record)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range candidates[2:5] {
			separate := fitModel(t, newGaussianNetwork(c.Value), record).Summary().NLL
			if nll := c.Model.Summary().NLL; !(nll <= separate+0.5) {
				t.Errorf("seed %d, m = %d: tuned to %.2f, but the reference optimum is %.2f", seed, c.Value, nll, separate)
			}
		}
	}
}

func TestSweep_FindsAShortLengthScale(t *testing.T) {
	sharp := plant{samples: 250, noise: 0.3, output: func(u []float64) float64 { return math.Sin(2*u[0]) * u[1] }}
	for seed := range uint64(4) {
		record := sharp.generate(seed).Identification
		candidates, err := newGaussianSweep(14).Candidates(t.Context(), record)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range candidates[7:] {
			network := newGaussianNetwork(c.Value)
			network.Search.StartCount = 4
			if actual, expected := c.Model.Summary().NLL, fitModel(t, network, record).Summary().NLL; !(actual <= expected+1.5) {
				t.Errorf("seed %d, m = %d: tuned to %.2f, but the reference optimum is %.2f", seed, c.Value, actual, expected)
			}
		}
	}
}
