//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"montecarlo/sim"
	"montecarlo/sim/store"
)

// createStore makes a study of Figure 1 with the given number of runs, all but the last stored.
// They are copies of one real run, with their percentage fits varied.
func createStore(b *testing.B, runs int) string {
	dir := b.TempDir()
	startProcess(b, dir, strings.Fields("montecarlo run --runs 1 --samples 100 --out .")...).requireExitCode(0)
	first, err := sim.Load(dir)
	requireNoError(b, err)
	for c := range first.Cases {
		first.Cases[c].Runs = runs
	}
	requireNoError(b, store.WritePlan(dir, first.Plan, fmt.Appendf(nil, `name = "figure1"
systems = ["S1", "S2"]
estimators = ["gaussian-oracle", "nss"]
runs = %d
data.samples = 100`, runs)))
	writer, err := store.NewWriter(dir, first.Plan, first.Writers[0])
	requireNoError(b, err)
	random := rand.New(rand.NewPCG(1, 2))
	details := &store.Details{Measured: store.Samples{1, 2, 4}, Predicted: store.Samples{1, 3, 4}}
	for _, series := range slices.Concat(first.Fits...) {
		for fit := series[0]; fit.Run < runs-2; {
			fit.Run, fit.Fit = fit.Run+1, series[0].Fit+store.Number(3*random.NormFloat64())
			requireNoError(b, writer.Append(fit, details))
		}
	}
	requireNoError(b, writer.Close())
	return dir
}

func BenchmarkStore(b *testing.B) {
	for _, fits := range []int{400, 100_000} {
		b.Run(fmt.Sprint("fits=", fits), func(b *testing.B) {
			dir := createStore(b, fits/4+1)
			b.Run("status", func(b *testing.B) { timeCommand(b, dir, "montecarlo status .") })
			// This shard has only the first fit, so the time is that of starting and of ending.
			b.Run("resume", func(b *testing.B) { timeCommand(b, dir, "montecarlo run . --shard 0/1000000") })
			b.Run("report", func(b *testing.B) { timeCommand(b, dir, "montecarlo report .") })
		})
	}
}

// BenchmarkRunner times all but the fitting: drawing the data of Figure 1,
// scheduling, scoring and storing. It leaves out the report, as a shard does.
func BenchmarkRunner(b *testing.B) {
	for _, fits := range []int{400, 20_000} {
		b.Run(fmt.Sprint("fits=", fits), func(b *testing.B) {
			timeCommand(b, b.TempDir(), fmt.Sprintf("testcarlo run --estimator quick --workers 1 --shard 0/2 --runs %d", fits))
		})
	}
}
