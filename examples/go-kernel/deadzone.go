package main

import (
	"context"
	"math/rand/v2"
)

// simulateDeadZone simulates a dead zone of random width, followed by a first-order lag.
func simulateDeadZone(_ context.Context, seed uint64, inputs [][]float64) ([]float64, error) {
	halfWidth := 0.5 + rand.New(rand.NewPCG(seed, 0)).Float64()
	u, y := inputs[0], make([]float64, len(inputs[0]))
	for t := 1; t < len(u); t++ {
		y[t] = 0.6*y[t-1] + 10*(u[t-1]-min(max(u[t-1], -halfWidth), halfWidth))
	}
	return y, nil
}
