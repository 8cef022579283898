// Package parallel runs loop iterations concurrently, on the number of cores that a context allows.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

type coreCountKey struct{}

// WithCoreCount returns a context whose loops use at most coreCount cores.
func WithCoreCount(ctx context.Context, coreCount int) context.Context {
	return context.WithValue(ctx, coreCountKey{}, max(coreCount, 1))
}

// CoreCount returns the number of cores that ctx allows, by default GOMAXPROCS.
func CoreCount(ctx context.Context) int {
	if coreCount, ok := ctx.Value(coreCountKey{}).(int); ok {
		return coreCount
	}
	return runtime.GOMAXPROCS(0)
}

// For calls body for each i in [0, count), starting them in order, and stops
// early only if ctx is cancelled. Concurrent calls have different values of
// worker, which is below CoreCount. A panic in body is propagated to the caller.
func For(ctx context.Context, count int, body func(worker, i int)) error {
	var nextIndex atomic.Int64
	var panicked atomic.Value
	runWorker := func(worker int) {
		for i := int(nextIndex.Add(1) - 1); i < count && ctx.Err() == nil; i = int(nextIndex.Add(1) - 1) {
			body(worker, i)
		}
	}
	var workers sync.WaitGroup
	for worker := 1; worker < min(CoreCount(ctx), count); worker++ {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(func() { panic(cause) })
				}
			}()
			runWorker(worker)
		})
	}
	func() {
		defer workers.Wait()
		runWorker(0)
	}()
	if repanic, ok := panicked.Load().(func()); ok {
		repanic()
	}
	return ctx.Err()
}
