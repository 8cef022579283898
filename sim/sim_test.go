package sim

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"montecarlo/catalogue"
	"montecarlo/estimators"
	"montecarlo/internal/subprocess"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

// gain is the model y = g·u.
type gain struct{ g, nll float64 }

func (m gain) Predict(_ context.Context, record systems.Record, rows []int) ([]float64, error) {
	predicted := make([]float64, len(rows))
	for i, t := range rows {
		predicted[i] = m.g * record.Inputs[0][t]
	}
	return predicted, nil
}

func (m gain) Summary() estimators.Summary {
	return estimators.Summary{NLL: m.nll, Hyperparameters: []estimators.Hyperparameter{{Name: "g", Value: m.g}}}
}

// fitter is an estimator made of a function.
type fitter func(context.Context, systems.Record) (estimators.Model, error)

func (f fitter) Fit(ctx context.Context, record systems.Record) (estimators.Model, error) {
	return f(ctx, record)
}

// newRidgeFitter fits a gain by penalised least squares.
func newRidgeFitter(penalty float64) fitter {
	return func(_ context.Context, record systems.Record) (estimators.Model, error) {
		uy, uu := 0.0, penalty
		for _, t := range record.Measured(0) {
			uy, uu = uy+record.Inputs[0][t]*record.Output[t], uu+record.Inputs[0][t]*record.Inputs[0][t]
		}
		return gain{uy / uu, math.NaN()}, nil
	}
}

// fakeCatalogue is a catalogue of the estimators a, b and c, and any that a test adds. It
// counts the fits that are started.
type fakeCatalogue struct {
	fitters  map[string]fitter
	revision int
	started  atomic.Int64
}

func newFakeCatalogue() *fakeCatalogue {
	return &fakeCatalogue{fitters: map[string]fitter{"a": newRidgeFitter(0), "b": newRidgeFitter(10), "c": newRidgeFitter(100)}}
}

func (*fakeCatalogue) ResolveSystem(spec, directory string) (systems.System, *subprocess.Program, error) {
	return catalogue.Builtin().ResolveSystem(spec, directory)
}

func (r *fakeCatalogue) Resolve(text string, _ catalogue.Options) (catalogue.Entry, error) {
	cut := strings.LastIndex(text, "=")
	spec := text[cut+1:]
	fit := r.fitters[spec]
	return catalogue.Entry{
		Label: strings.TrimSuffix(text, "="+spec), Spec: spec, Definition: fmt.Sprint(spec, r.revision),
		Bytes: func(samples int) int64 { return 8 * int64(samples) * int64(samples) },
		Estimator: fitter(func(ctx context.Context, record systems.Record) (estimators.Model, error) {
			r.started.Add(1)
			return fit(ctx, record)
		}),
	}, nil
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// resolve returns a small study of S1 and a linear system.
func resolveStudy(t testing.TB, registry experiment.Catalogue, keys string) *experiment.Study {
	t.Helper()
	text := "systems = ['S1', 'linear']\ndata.samples = 60\ndata.test_samples = 40\n" + keys
	e, err := experiment.Read(strings.NewReader(text), "trial.toml")
	requireNoError(t, err)
	study, err := e.Resolve(registry)
	requireNoError(t, err)
	return study
}

func prepareBatch(t testing.TB, study *experiment.Study, dir string, options Options) *Batch {
	t.Helper()
	batch, err := Prepare(study, dir, options)
	requireNoError(t, err)
	requireNoError(t, batch.WritePlanAndImportFits())
	return batch
}

// runStudy computes a batch, and returns all that its directory then holds.
func runStudy(t testing.TB, study *experiment.Study, dir string, options Options, workers int) *Results {
	t.Helper()
	_, err := prepareBatch(t, study, dir, options).Run(t.Context(), store.Provenance{Workers: workers}, func(Progress) {})
	requireNoError(t, err)
	results, err := Load(dir)
	requireNoError(t, err)
	return results
}

// expectSameFits compares all but times and file offsets, bit for bit.
func expectSameFits[T any](t *testing.T, expected, actual T) {
	t.Helper()
	bits := cmp.Comparer(func(a, b store.Number) bool { return math.Float64bits(float64(a)) == math.Float64bits(float64(b)) })
	if diff := cmp.Diff(expected, actual, bits, cmpopts.IgnoreFields(store.Fit{}, "Seconds", "Details")); diff != "" {
		t.Errorf("the fits differ:\n%s", diff)
	}
}

func expectEqual[T any](t *testing.T, what string, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", what, diff)
	}
}
