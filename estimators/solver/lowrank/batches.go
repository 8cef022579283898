package lowrank

import (
	"context"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/parallel"
)

const (
	// batchSize rows share one set of kernel sections, and chunkSize rows of V stay in the cache.
	batchSize = 100 * blockSize
	chunkSize = 4 * blockSize
	// maxPartitionCount limits the parallelism, and so the number of accumulators, of reduceBatches.
	maxPartitionCount = 8
)

// batch is consecutive rows of the data.
type batch struct {
	x        *kernel.Regressors
	y        []float64
	sections kernel.Sections
}

// reduceBatches adds every batch to the accumulator of its partition. The partitions
// depend on N alone, so adding them in order gives the same bits on any number of cores.
func reduceBatches[T any](ctx context.Context, s *Solver, newAccumulator func() T, add func(T, batch)) ([]T, error) {
	n := len(s.data.Y)
	batchCount := (n + batchSize - 1) / batchSize
	partitions := make([]T, min(batchCount, maxPartitionCount))
	return partitions, parallel.For(ctx, len(partitions), func(_, partition int) {
		partitions[partition] = newAccumulator()
		for i := partition; i < batchCount && ctx.Err() == nil; i += len(partitions) {
			first, end := i*batchSize, min((i+1)*batchSize, n)
			x := regressors.WithRows(s.candidates, s.data.X.Rows[first:end])
			add(partitions[partition], batch{x, s.data.Y[first:end], s.kernel.Sections(s.posterior.theta, x)})
		}
	})
}
