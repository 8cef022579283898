package sim

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"montecarlo/estimators"
	"montecarlo/internal/parallel"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

const twoEstimatorsFiveRuns = "estimators = ['a', 'b']\nruns = 5"

func TestShard_DividesFitsEvenly(t *testing.T) {
	r, dir := newFakeCatalogue(), t.TempDir()
	study := resolveStudy(t, r, twoEstimatorsFiveRuns)
	var results *Results
	for index, size := range []int64{7, 7, 6} {
		expectEqual(t, "unfinished shards", prepareBatch(t, study, dir, Options{}).ListUnfinishedShards(3), []int{0, 1, 2}[index:])
		results = runStudy(t, study, dir, Options{Shard: Shard{index, 3}}, 2)
		expectEqual(t, "fits started", r.started.Swap(0), size)
	}
	expectSameFits(t, runStudy(t, study, t.TempDir(), Options{}, 1).Fits, results.Fits)
}

func TestRun_ComputesOnlyMissingFits(t *testing.T) {
	r, dir := newFakeCatalogue(), t.TempDir()
	first := runStudy(t, resolveStudy(t, r, twoEstimatorsFiveRuns), dir, Options{}, 2)
	r.started.Store(0)
	for _, step := range []struct {
		keys    string
		started int64
	}{
		{twoEstimatorsFiveRuns, 0},
		{"estimators = ['b', 'Renamed=a', 'Twin=a']\nruns = 2", 0},
		{"estimators = ['a', 'b']\nruns = 6", 4},
		{"estimators = ['c', 'a', 'b']\nruns = 6", 12},
	} {
		results := runStudy(t, resolveStudy(t, r, step.keys), dir, Options{}, 2)
		expectEqual(t, "fits started for "+step.keys, r.started.Swap(0), step.started)
		expectEqual(t, "missing", results.StatusCounts.Missing, 0)
	}
	reordered := runStudy(t, resolveStudy(t, r, "estimators = ['b', 'a']\nruns = 5"), t.TempDir(), Options{}, 3)
	expectSameFits(t, first.Fits[1][0], reordered.Fits[1][1])
}

func TestRun_KeepsFitsOfChangedDefinitionApart(t *testing.T) {
	r, dir := newFakeCatalogue(), t.TempDir()
	old := resolveStudy(t, r, "estimators = ['a']\nruns = 3")
	before := runStudy(t, old, dir, Options{}, 1)

	r.revision, r.fitters["a"] = 1, newRidgeFitter(50)
	revised := resolveStudy(t, r, "estimators = ['a']\nruns = 3")
	batch := prepareBatch(t, revised, dir, Options{})
	expectEqual(t, "changed", batch.ChangedSeries, []string{"a on S1", "a on linear"})
	expectEqual(t, "stored", batch.Stored, StatusCounts{Missing: 6})
	expectSameFits(t, runStudy(t, revised, t.TempDir(), Options{}, 1).Fits, runStudy(t, revised, dir, Options{}, 1).Fits)

	r.started.Store(0)
	expectSameFits(t, before.Fits, runStudy(t, old, dir, Options{}, 1).Fits)
	expectEqual(t, "fits started", r.started.Load(), 0)
}

func TestRun_ReusesFitsOfOtherStudy(t *testing.T) {
	r, other := newFakeCatalogue(), t.TempDir()
	baseline := runStudy(t, resolveStudy(t, r, "estimators = ['a']\nruns = 4"), other, Options{}, 1)
	r.started.Store(0)
	results := runStudy(t, resolveStudy(t, r, twoEstimatorsFiveRuns), t.TempDir(), Options{Reuse: []string{other + "/none", other}}, 2)
	expectEqual(t, "fits started", r.started.Load(), 12)
	expectSameFits(t, baseline.Fits[0][0], results.Fits[0][0][:4])
	details, err := results.Details(results.Fits[0][0][0])
	requireNoError(t, err)
	expectEqual(t, "kept outputs", len(details.Predicted), 40)
}

func TestRun_ResumesAfterCancellation(t *testing.T) {
	study, dir := resolveStudy(t, newFakeCatalogue(), twoEstimatorsFiveRuns), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	counts, err := prepareBatch(t, study, dir, Options{}).Run(ctx, store.Provenance{Workers: 1}, func(progress Progress) {
		if progress.Done == 8 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("error %v", err)
	}
	expectEqual(t, "counts", counts, StatusCounts{Done: 8, Missing: 12})
	status, err := ReadStatus(dir)
	requireNoError(t, err)
	for _, series := range status.Series {
		expectEqual(t, series.String(), series.StatusCounts, StatusCounts{Done: 2, Missing: 3})
	}
	if left, workers, isKnown := status.EstimateTimeLeft(); left <= 0 || workers != 1 || !isKnown {
		t.Errorf("%v left on %d workers", left, workers)
	}
	expectSameFits(t, runStudy(t, study, t.TempDir(), Options{}, 1).Fits, runStudy(t, study, dir, Options{}, 5).Fits)
}

func TestRun_DividesCoresAmongWorkers(t *testing.T) {
	r := newFakeCatalogue()
	r.fitters["cores"] = func(ctx context.Context, _ systems.Record) (estimators.Model, error) {
		return gain{g: float64(parallel.CoreCount(ctx))}, nil
	}
	study := resolveStudy(t, r, "estimators = ['cores']\nruns = 1")
	for workers, cores := range map[int]store.Number{1: 8, 3: 2, 20: 1} {
		dir := t.TempDir()
		_, err := prepareBatch(t, study, dir, Options{}).Run(parallel.WithCoreCount(t.Context(), 8), store.Provenance{Workers: workers}, func(Progress) {})
		requireNoError(t, err)
		expectEqual(t, "cores", runStudy(t, study, dir, Options{}, 1).Fits[0][0][0].Hyperparameters[0].Value, cores)
	}
}

func TestChooseWorkerCount_RespectsCoresAndMemory(t *testing.T) {
	const oneFit = (8*60 + dataBytesPerSample) * 60
	batch := prepareBatch(t, resolveStudy(t, newFakeCatalogue(), twoEstimatorsFiveRuns), t.TempDir(), Options{})
	for _, c := range []struct {
		requested, cores int
		memory           int64
		expected         string
	}{
		{0, 4, 100 * oneFit, "4"},
		{0, 64, 100 * oneFit, "20"},
		{0, 4, 3 * oneFit, "2"},
		{5, 2, 100 * oneFit, "5"},
		{4, 4, 3 * oneFit, "4 workers need 35 kB of memory each, and 104 kB is available; use at most 2"},
		{0, 4, oneFit / 2, "one fit of a to 60 samples needs 35 kB of memory, and 16 kB is available; use fewer samples"},
	} {
		workers, err := batch.ChooseWorkerCount(c.requested, c.cores, c.memory)
		actual := strconv.Itoa(workers)
		if err != nil {
			actual = err.Error()
		}
		expectEqual(t, fmt.Sprint(c), actual, c.expected)
	}
}

func TestCSV_IsOrderedExactAndEscaped(t *testing.T) {
	keys := `estimators = ['@SUM(1,"<&%_/")=b', 'a']` + "\nruns = 2\ndata.snr = [1, 10]"
	results := runStudy(t, resolveStudy(t, newFakeCatalogue(), keys), t.TempDir(), Options{}, 5)
	rows, err := csv.NewReader(strings.NewReader(string(results.CSV()))).ReadAll()
	requireNoError(t, err)
	expectEqual(t, "rows", len(rows), 1+16)
	expectEqual(t, "header", rows[0][:6], []string{"system", "run", "estimator", "status", "fit", "snr"})
	exact := fmt.Sprint(float64(results.Fits[1][0][1].Fit))
	expectEqual(t, "row", rows[7][:6], []string{"S1", "1", `'@SUM(1,"<&%_/")`, "ok", exact, "10"})
}

func TestBuildStoredFit_ExcerptContainsLargestError(t *testing.T) {
	var result attempt
	result.Score.Measured, result.Score.Predicted = make([]float64, 3000), make([]float64, 3000)
	result.Score.Predicted[2900] = 7
	_, details := result.buildStoredFit(store.ID{}, store.Case{}, store.Estimator{})
	expectEqual(t, "kept", len(details.Measured), maxExcerptSamples)
	expectEqual(t, "index", details.First+slices.Index(details.Predicted, 7), 2900)
}

func TestRun_GeneratesEachRunOnceAndIsolatesEstimators(t *testing.T) {
	r := newFakeCatalogue()
	r.fitters["overwrites"] = func(_ context.Context, record systems.Record) (estimators.Model, error) {
		clear(record.Inputs[0])
		clear(record.Output)
		return gain{}, nil
	}
	study := resolveStudy(t, r, "estimators = ['overwrites', 'a', 'b']\nruns = 4")
	var generationCount atomic.Int64
	for i, c := range study.Cases {
		study.Cases[i].Generate = func(ctx context.Context, run int) (systems.Dataset, error) {
			generationCount.Add(1)
			return c.Generate(ctx, run)
		}
	}
	results := runStudy(t, study, t.TempDir(), Options{}, 3)
	expectEqual(t, "data sets generated", generationCount.Load(), 2*4)
	alone := runStudy(t, resolveStudy(t, r, "estimators = ['a']\nruns = 4"), t.TempDir(), Options{}, 1)
	expectSameFits(t, alone.Fits[0][0], results.Fits[0][1])
}

func TestCSV_HasColumnForAblationParameter(t *testing.T) {
	results := runStudy(t, resolveStudy(t, newFakeCatalogue(), "estimators = ['a', 'Mine={fit}']\nruns = 1\ndefine.fit = ['b', 'c']"), t.TempDir(), Options{}, 1)
	rows, err := csv.NewReader(strings.NewReader(string(results.CSV()))).ReadAll()
	requireNoError(t, err)
	expectEqual(t, "column", []string{rows[0][5], rows[1][5], rows[2][5], rows[3][5]}, []string{"fit_level", "", "b", "c"})
}
