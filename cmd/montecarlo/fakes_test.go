package main

import (
	"context"
	"math"
	"os"
	"time"

	"montecarlo/catalogue"
	"montecarlo/cmd/montecarlo/cli"
	"montecarlo/estimators"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/parallel"
	"montecarlo/systems"
)

// mainWithFakeEstimators is the program, under the name testcarlo, with estimators that
// take a fixed time, block or panic.
func mainWithFakeEstimators() {
	registry := catalogue.Builtin()
	registry.AddEstimator("quick", "takes no time", gainEstimator(func() {}))
	registry.AddEstimator("slow", "takes 20 ms", gainEstimator(func() { time.Sleep(20 * time.Millisecond) }))
	registry.AddEstimator("blocking", "waits while a file named block exists, and ignores its context", gainEstimator(func() {
		_ = os.WriteFile("started", nil, 0o666) // a test that waits for it fails without it
		for fileExists("block") {
			time.Sleep(5 * time.Millisecond)
		}
	}))
	registry.AddEstimator("panicking", "panics while a file named broken exists", gainEstimator(func() {
		if fileExists("broken") {
			panic("it broke")
		}
	}))
	registry.AddEstimator("cores", "has its number of cores as its gain", coreCounter{})
	registry.AddKernel("overrun", "reads past its lags", kernel.Pointwise{
		Lags: kernel.Memory{Inputs: 2},
		Func: func(_, a, x []float64) float64 { return a[2] * x[2] },
	})
	registry.AddSystem("identity", "y = u", 1, func(_ context.Context, _ uint64, inputs [][]float64) ([]float64, error) {
		return inputs[0], nil
	})
	cli.Main(registry)
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// gainEstimator calls itself as a hook, and then fits y = g·u by least squares.
type gainEstimator func()

func (call gainEstimator) Fit(_ context.Context, record systems.Record) (estimators.Model, error) {
	call()
	var uy, uu float64
	for _, t := range record.Measured(0) {
		uy, uu = uy+record.Inputs[0][t]*record.Output[t], uu+record.Inputs[0][t]*record.Inputs[0][t]
	}
	return gain(uy / uu), nil
}

type coreCounter struct{}

func (coreCounter) Fit(ctx context.Context, _ systems.Record) (estimators.Model, error) {
	return gain(parallel.CoreCount(ctx)), nil
}

type gain float64

func (g gain) Predict(_ context.Context, record systems.Record, rows []int) ([]float64, error) {
	predicted := make([]float64, len(rows))
	for i, t := range rows {
		predicted[i] = float64(g) * record.Inputs[0][t]
	}
	return predicted, nil
}

func (g gain) Summary() estimators.Summary {
	return estimators.Summary{NLL: math.NaN(), Hyperparameters: []estimators.Hyperparameter{{Name: "g", Value: float64(g)}}}
}
