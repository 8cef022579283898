// Package collector paces the garbage collector. Only a program's main function should use
// it, since importing it already changes the heap.
package collector

import (
	"runtime/debug"

	"montecarlo/internal/memory"
	"montecarlo/internal/memory/earlyheap"
)

// Pace makes the garbage collector run rarely on a small heap, and sets
// its soft memory limit to 95% of the available memory.
func Pace() {
	limit := min(debug.SetMemoryLimit(-1), memory.AvailableBytes()/20*19)
	debug.SetMemoryLimit(limit)
	earlyheap.ResizeBallast(int(min(earlyheap.BallastBytes, limit/50)))
}
