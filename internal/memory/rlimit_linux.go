package memory

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"

	"golang.org/x/sys/unix"
)

// arenaBytes is the unit in which the Go runtime reserves address space.
const arenaBytes = 64 << 20

// readResourceLimit returns the heap size that RLIMIT_AS and RLIMIT_DATA allow.
// Both count mappings, of which the runtime has over a gigabyte outside the heap.
func readResourceLimit() uint64 {
	var addressSpace, data unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &addressSpace) != nil || unix.Getrlimit(unix.RLIMIT_DATA, &data) != nil ||
		min(addressSpace.Cur, data.Cur) == unix.RLIM_INFINITY {
		return unlimited
	}
	var totalPages, dataPages, ignored uint64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &totalPages, &ignored, &ignored, &ignored, &ignored, &dataPages) // on failure the page counts stay 0
	}
	heap := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(heap)
	var heapBytes uint64
	for _, sample := range heap {
		heapBytes += sample.Value.Uint64()
	}
	computeRemaining := func(limit, mappedPages, margin uint64) uint64 {
		return min(limit-min(limit, mappedPages*uint64(os.Getpagesize())+margin), unlimited-heapBytes) + heapBytes
	}
	capacity := min(computeRemaining(addressSpace.Cur, totalPages, arenaBytes), computeRemaining(data.Cur, dataPages, 0))
	// The runtime maps a large allocation before it collects garbage, and aborts if that exceeds the limit.
	if heap[0].Value.Uint64() > capacity/10 {
		runtime.GC()
	}
	return capacity
}
