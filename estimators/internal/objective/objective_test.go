package objective

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/fixture"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/estimators/solver/weightspace"
	"montecarlo/estimators/tune"
)

func newLinearKernel(prior kernel.Prior) kernel.Shaped {
	return kernel.Shaped{Inner: kernel.Identity{}, Inputs: prior}
}

// testCase is a row of the suite that every solver, criterion and noise model passes.
type testCase struct {
	kernel     kernel.Kernel
	process    noise.Process
	config     regressors.Config
	criterion  solver.Criterion
	gamma      kernel.Constraint
	hasGaps    bool
	boundaries []int
}

func listTestCases() map[string]testCase {
	shared := kernel.DI{Lags: 5, Alpha: kernel.Constraint{Group: "decay"}}
	nss := kernel.NSS(shared, kernel.Constraint{})
	sum := kernel.Sum{Terms: []kernel.Kernel{nss, kernel.Shaped{Radial: kernel.Matern32{}, Inputs: shared}}}
	linear := newLinearKernel(kernel.DC{Lags: 9})
	linearSum := kernel.Sum{Terms: []kernel.Kernel{newLinearKernel(kernel.TC{Lags: 12}), newLinearKernel(kernel.DI{Lags: 5})}}
	arx := newLinearKernel(kernel.DI{Lags: 4})
	arx.Outputs = kernel.TC{Lags: 3}
	raw := regressors.Config{Offsets: regressors.Raw, Initial: regressors.DiscardInitialRows}
	ar1, ar3 := noise.Autoregressive{Lags: 1}, noise.Autoregressive{Lags: 3}
	return map[string]testCase{
		"raw":                      {kernel: nss, config: raw},
		"sum":                      {kernel: sum, hasGaps: true},
		"bounded gamma":            {kernel: sum, gamma: kernel.Between(1e-6, 1)},
		"leave one out, raw":       {kernel: nss, criterion: solver.LeaveOneOut, config: raw},
		"leave one out":            {kernel: sum, criterion: solver.LeaveOneOut},
		"ar(3), gaps and segments": {kernel: nss, process: ar3, hasGaps: true, boundaries: []int{40, 101}},
		"drift":                    {kernel: nss, process: noise.Drift{}},
		"linear, raw":              {kernel: linear, config: raw, hasGaps: true},
		"linear":                   {kernel: linear, hasGaps: true},
		"linear, infinite":         {kernel: newLinearKernel(kernel.TC{}), config: regressors.Config{Lags: 30}},
		"linear, past outputs":     {kernel: arx, hasGaps: true},
		"linear, ar(1), raw":       {kernel: linear, process: ar1, config: raw},
		"linear, ar(3), delay":     {kernel: linear, process: ar3, config: regressors.Config{Delay: 2}},
		"linear sum, ar(3)":        {kernel: linearSum, process: ar3, boundaries: []int{70}},
		"linear, past outputs, ar": {kernel: arx, process: ar1},
	}
}

// build returns the case's problem, its transform, and a point at which no parameter is zero.
func (c testCase) build(t *testing.T) (solver.Problem, *tune.Transform, []float64) {
	record := fixture.GenerateTwoInputRecord(1, 150, c.hasGaps)
	record.Boundaries = c.boundaries
	d := fixture.Must(regressors.Prepare(record, c.kernel.Memory(), c.config))(t)
	problem := solver.Problem{Kernel: c.kernel, Noise: noise.NewModel(c.process, d), Criterion: c.criterion, Data: d}
	transform := NewTransform(problem, c.gamma, 0, nil)
	x := transform.ToCoordinates(func(p kernel.Parameter) float64 { return p.Start })
	floats.AddConst(0.6, x)
	return problem, transform, x
}

func TestDifferentiate_MatchesFiniteDifferences(t *testing.T) {
	for name, c := range listTestCases() {
		problem, transform, x := c.build(t)
		o := fixture.Must(NewExact(t.Context(), problem, transform, new(Workspace)))(t)
		evaluate := func(x []float64) float64 { return fixture.Must(o.Solve(t.Context(), x))(t).Criterion }
		expected := fd.Gradient(nil, evaluate, x, &fd.Settings{Formula: fd.Central, Step: 1e-4})
		evaluate(x)
		actual, _, err := o.Differentiate(t.Context(), len(problem.Data.Y))
		if err != nil {
			t.Fatal(err)
		}
		fixture.AssertNear(t, name, actual, expected, 1e-6)
	}
}

// computeDenseNoise builds Σ entry by entry from its definition.
func computeDenseNoise(problem solver.Problem, psi []float64) *mat.Dense {
	d := problem.Data
	steps := d.X.Rows
	correlations := problem.Noise.Process.Autocorrelation(psi, steps[len(steps)-1]+1)
	covariance := mat.NewDense(len(steps), len(steps), nil)
	covariance.Apply(func(i, j int, _ float64) float64 {
		earlier, later := min(steps[i], steps[j]), max(steps[i], steps[j])
		segment := d.Segments[d.FindSegment(later)]
		switch {
		case earlier < segment.FirstStep:
			return 0
		case later < segment.TransientEnd:
			return correlations[later-earlier] + psi[len(psi)-2]*math.Pow(psi[len(psi)-1], float64(later-segment.FirstStep))
		}
		return correlations[later-earlier]
	}, covariance)
	return covariance
}

func TestSolve_MatchesDenseLikelihood(t *testing.T) {
	for name, c := range listTestCases() {
		problem, transform, x := c.build(t)
		point := fixture.Must(fixture.Must(NewExact(t.Context(), problem, transform, new(Workspace)))(t).Solve(t.Context(), x))(t)
		n := len(problem.Data.Y)
		theta, psi := problem.Noise.Split(point.Values[:len(point.Values)-1])
		a := computeDenseNoise(problem, psi)
		a.Scale(point.Gamma()*float64(n), a)
		a.Add(a, kernel.Gram(c.kernel, theta, problem.Data.X))
		var inverse mat.Dense
		if err := inverse.Inverse(a); err != nil {
			t.Fatal(err)
		}
		residuals, ones := mat.NewVecDense(n, slices.Clone(problem.Data.Y)), mat.NewVecDense(n, slices.Repeat([]float64{1}, n))
		if problem.Data.HasIntercept {
			residuals.AddScaledVec(residuals, -mat.Inner(ones, &inverse, residuals)/mat.Inner(ones, &inverse, ones), ones)
		}
		logDet, _ := mat.LogDet(a)
		expected := (float64(n)*math.Log(2*math.Pi*math.E*mat.Inner(residuals, &inverse, residuals)/float64(n)) + logDet) / 2
		fixture.AssertNear(t, name, []float64{point.NLL}, []float64{expected}, 1e-9)
	}
}

func TestWeightSpace_MatchesKernelSpace(t *testing.T) {
	for name, c := range listTestCases() {
		problem, transform, x := c.build(t)
		if kernel.ClassifyLinearity(c.kernel) == kernel.Nonlinear {
			continue
		}
		if !weightspace.IsApplicable(problem) {
			t.Fatalf("%s is not solved in weight space", name)
		}
		summarise := func(s solver.Solver) [][]float64 {
			o := New(problem, s, transform)
			point := fixture.Must(o.Solve(t.Context(), x))(t)
			gradient, hessian, err := o.Differentiate(t.Context(), len(problem.Data.Y))
			if err != nil {
				t.Fatal(err)
			}
			results := [][]float64{
				{point.NLL, point.Scale, point.Intercept, point.Gamma()}, gradient,
				fixture.Must(point.Posterior.NewPredictor()(t.Context(), problem.Data.X))(t),
				fixture.Must(point.Posterior.Variances(t.Context(), problem.Data.X))(t),
			}
			if c.process == nil { // for a filter the two approximate the Hessian differently
				results = append(results, mat.DenseCopyOf(hessian).RawMatrix().Data)
			}
			return results
		}
		actual := summarise(fixture.Must(weightspace.New(t.Context(), problem, new(weightspace.Workspace)))(t))
		for i, expected := range summarise(fixture.Must(exact.New(exact.Problem{Problem: problem}, new(exact.Workspace)))(t)) {
			fixture.AssertNear(t, name+": "+[]string{"solution", "gradient", "means", "variances", "Hessian"}[i], actual[i], expected, 1e-7)
		}
	}
}
