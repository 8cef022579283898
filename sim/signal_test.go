//go:build unix

package sim

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"montecarlo/estimators"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

func TestRun_SignalledSubprocessIsNotFailure(t *testing.T) {
	terminated := exec.Command("sh", "-c", "kill $$").Run()
	runInFakeTime(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r := newFakeCatalogue()
		r.fitters["program"] = func(context.Context, systems.Record) (estimators.Model, error) {
			time.AfterFunc(10*time.Millisecond, cancel)
			return nil, terminated
		}
		batch := prepareBatch(t, resolveStudy(t, r, "estimators = ['program']\nruns = 1"), t.TempDir(), Options{})
		counts, _ := batch.Run(ctx, store.Provenance{Workers: 1}, func(Progress) {})
		expectEqual(t, "counts", counts, StatusCounts{Missing: 2})
	})
}
