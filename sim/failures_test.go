package sim

import (
	"context"
	"errors"
	"math"
	"regexp"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"montecarlo/estimators"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

func newConstantFitter(model estimators.Model, err error) fitter {
	return func(context.Context, systems.Record) (estimators.Model, error) { return model, err }
}

func newSleepingFitter(d time.Duration) fitter {
	return func(context.Context, systems.Record) (estimators.Model, error) {
		time.Sleep(d)
		return gain{}, nil
	}
}

func waitForCancellation(ctx context.Context, _ systems.Record) (estimators.Model, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// runInFakeTime runs a test on a fake clock that advances only when every goroutine is blocked. It
// then lets the abandoned fits return.
func runInFakeTime(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		test(t)
		time.Sleep(24 * time.Hour)
	})
}

func TestRun_IsolatesFailedFit(t *testing.T) {
	for cause, bad := range map[string]fitter{
		`^no convergence$`:              newConstantFitter(nil, errors.New("no convergence")),
		`^the prediction .* is NaN$`:    newConstantFitter(gain{g: math.NaN()}, nil),
		`^the fit is -Inf$`:             newConstantFitter(gain{g: 2e307}, nil),
		`likelihood is \+Inf$`:          newConstantFitter(gain{nll: math.Inf(1)}, nil),
		`^panic: .*nil pointer`:         newConstantFitter(nil, nil),
		`^past the time limit of 1m0s$`: waitForCancellation,
		`past the time limit of 1m0s$`:  newSleepingFitter(time.Hour),
		`^panic: .*out of range.*, at failures_test.go:\d+$`: func(_ context.Context, r systems.Record) (estimators.Model, error) {
			return gain{g: r.Output[r.Len()]}, nil
		},
		`called runtime.Goexit`: func(context.Context, systems.Record) (estimators.Model, error) {
			runtime.Goexit()
			return gain{}, nil
		},
	} {
		runInFakeTime(t, func(t *testing.T) {
			r := newFakeCatalogue()
			r.fitters["bad"] = bad
			results := runStudy(t, resolveStudy(t, r, "estimators = ['bad', 'a']\nruns = 2\ntime_limit = '1m'"), t.TempDir(), Options{}, 2)
			expectEqual(t, cause, results.StatusCounts, StatusCounts{Done: 4, Failed: 4})
			if actual := results.Fits[0][0][0].Cause; !regexp.MustCompile(cause).MatchString(actual) {
				t.Errorf("the cause is %q, expected %s", actual, cause)
			}
		})
	}
}

func TestRun_KeepsFailureUntilRetry(t *testing.T) {
	r, dir := newFakeCatalogue(), t.TempDir()
	const keys = "estimators = ['a']\nruns = 6"
	working := resolveStudy(t, r, keys)
	r.fitters["a"] = func(ctx context.Context, record systems.Record) (estimators.Model, error) {
		if record.Inputs[0][0] > 0 {
			return nil, errors.New("no licence")
		}
		return newRidgeFitter(0)(ctx, record)
	}
	failed := runStudy(t, resolveStudy(t, r, keys), dir, Options{}, 2).StatusCounts.Failed
	if failed == 0 || failed == 12 {
		t.Fatalf("%d fits failed", failed)
	}
	status, err := ReadStatus(dir)
	requireNoError(t, err)
	expectEqual(t, "cause", status.Series[0].Failures[0].Cause, "no licence")

	r.started.Store(0)
	expectEqual(t, "failures after a resume", runStudy(t, working, dir, Options{}, 2).StatusCounts.Failed, failed)
	retried := runStudy(t, working, dir, Options{Retry: true}, 2)
	expectEqual(t, "fits started", r.started.Load(), int64(failed))
	expectSameFits(t, runStudy(t, working, t.TempDir(), Options{}, 1).Fits, retried.Fits)
}

func TestRun_CancellationLeavesFitsMissing(t *testing.T) {
	runInFakeTime(t, func(t *testing.T) {
		r := newFakeCatalogue()
		r.fitters["ignoresContext"], r.fitters["honorsContext"] = newSleepingFitter(time.Hour), waitForCancellation
		batch := prepareBatch(t, resolveStudy(t, r, "estimators = ['a', 'ignoresContext', 'honorsContext']\nruns = 2"), t.TempDir(), Options{})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		start := time.Now()
		counts, _ := batch.Run(ctx, store.Provenance{Workers: 2}, func(Progress) {})
		expectEqual(t, "wait", time.Since(start)-time.Minute, gracePeriod)
		expectEqual(t, "counts", counts, StatusCounts{Done: 1, Missing: 11})
	})
}

func TestRun_BoundsAbandonedFits(t *testing.T) {
	runInFakeTime(t, func(t *testing.T) {
		r := newFakeCatalogue()
		r.fitters["ignoresContext"] = newSleepingFitter(time.Hour)
		batch := prepareBatch(t, resolveStudy(t, r, "estimators = ['ignoresContext', 'a']\nruns = 10\ntime_limit = '1s'"), t.TempDir(), Options{})
		counts, err := batch.Run(t.Context(), store.Provenance{Workers: 1}, func(Progress) {})
		if !errors.Is(err, ErrTooManyAbandonedFits) {
			t.Errorf("error %v", err)
		}
		expectEqual(t, "counts", counts, StatusCounts{Done: 20, Failed: maxAbandonedFits, Missing: 20 - maxAbandonedFits})
	})
}

func TestEstimateDuration_UsesTrialsThenStoredFits(t *testing.T) {
	runInFakeTime(t, func(t *testing.T) {
		r, dir := newFakeCatalogue(), t.TempDir()
		r.fitters["cubic"] = func(ctx context.Context, record systems.Record) (estimators.Model, error) {
			n := time.Duration(len(record.Measured(0)))
			return newSleepingFitter(n*n*n*4)(ctx, record)
		}
		study := resolveStudy(t, r, "estimators = ['cubic']\nruns = 5\n[[system]]\nspec = 'S2'\ndata.samples = 2000\n[[system]]\nspec = 'wiener'")
		expected := 5 * 4 * (3*60*60*60 + 2000*2000*2000) * time.Nanosecond
		for _, missingFraction := range []float64{1, 0.8} {
			actual, err := prepareBatch(t, study, dir, Options{}).EstimateDuration(t.Context(), 2)
			if ratio := actual.Seconds() / (expected.Seconds() * missingFraction / 2); err != nil || math.Abs(ratio-1) > 0.01 {
				t.Errorf("the estimate %v is %.2f of the truth; error %v", actual, ratio, err)
			}
			runStudy(t, study, dir, Options{Shard: Shard{0, 5}}, 1)
		}
	})
}

func TestRun_RecomputesTimeoutOnlyAfterLimitIsRaised(t *testing.T) {
	runInFakeTime(t, func(t *testing.T) {
		r, dir := newFakeCatalogue(), t.TempDir()
		r.fitters["slow"] = func(ctx context.Context, _ systems.Record) (estimators.Model, error) {
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-time.After(5 * time.Second):
				return gain{}, nil
			}
		}
		for _, step := range []struct {
			limit                     string
			startedCount, failedCount int
		}{{"2s", 2, 2}, {"2s", 0, 2}, {"1s", 0, 2}, {"3s", 2, 2}, {"", 2, 0}, {"1s", 0, 0}} {
			results := runStudy(t, resolveStudy(t, r, "estimators = ['slow']\nruns = 1\ntime_limit = '"+step.limit+"'"), dir, Options{}, 1)
			expectEqual(t, "fits started and failed at "+step.limit, []int{int(r.started.Swap(0)), results.StatusCounts.Failed}, []int{step.startedCount, step.failedCount})
		}
	})
}
