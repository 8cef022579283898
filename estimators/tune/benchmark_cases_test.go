//go:build searchbenchmark

package tune_test

import (
	"testing"

	"montecarlo/catalogue"
	"montecarlo/estimators"
	"montecarlo/estimators/internal/objective"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/systems"
)

type benchmarkKernel struct {
	name, expression string
	// isMeasured removes the presample rows, which adds a transient and an intercept.
	isMeasured bool
}

var benchmarkKernels = []benchmarkKernel{
	{name: "nss", expression: "nss"},
	{name: "nss-di", expression: "nss-di"},
	{name: "linear-ss", expression: "linear(ss)"},
	{name: "matern-dc", expression: "matern52(dc)"},
	{name: "hammerstein", expression: "hammerstein"},
	{name: "volterra", expression: "volterra"},
	{name: "sed-mpk", expression: "sed-mpk"},
	{name: "sum", expression: "linear(dc) + gaussian(dc(60))"},
	{name: "ringing", expression: `linear(prior("a^max(i,j) * cos(w*(i-j))", a=0.01..0.99, w=0..3)) + nss(di)`},
	{name: "resonant", expression: `linear(prior("a^((i+j)/2) * b^abs(i-j) * cos(w*(i-j))", 100, a=0.01..0.99, b=0.01..0.999, w=0..3))`},
	{name: "ard", expression: "linear(dc) + gaussian(ard(24))"},
	{name: "nss-ar", expression: "tune(nss, noise=ar(2))", isMeasured: true},
}

var benchmarkSystems = []string{"S1", "S2", "hammerstein", "wiener", "wiener-hammerstein"}

type benchmarkCase struct {
	benchmarkKernel
	system      string
	sampleCount int
	seed        uint64
}

// newObjective returns the likelihood that a fit of the case minimises.
func (c benchmarkCase) newObjective(t *testing.T) *objective.Objective {
	t.Helper()
	entry, err := catalogue.Builtin().Resolve(c.expression, catalogue.Options{Raw: !c.isMeasured})
	requireNoError(t, err)
	system, err := systems.Resolve(c.system)
	requireNoError(t, err)
	settings := systems.Defaults()
	settings.Samples = c.sampleCount
	dataset, err := system.Generate(settings, c.seed, 0)
	requireNoError(t, err)
	network, record := entry.Estimator.(estimators.Network), dataset.Identification
	if c.isMeasured {
		first := record.Measured(0)[0]
		record.Inputs, record.Output = [][]float64{record.Inputs[0][first:]}, record.Output[first:]
	}
	data, err := regressors.Prepare(record, network.Kernel.Memory(), network.Regressors)
	requireNoError(t, err)
	problem := solver.Problem{Kernel: network.Kernel, Noise: noise.NewModel(network.Noise, data), Data: data}
	o, err := objective.NewExact(t.Context(), problem, objective.NewTransform(problem, network.Gamma, 0, nil), new(objective.Workspace))
	requireNoError(t, err)
	return o
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
