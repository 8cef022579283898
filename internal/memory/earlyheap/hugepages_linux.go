package earlyheap

import (
	"math"
	"runtime"
	"syscall"
)

// init requests transparent huge pages for the addresses through which a small heap cycles, since their
// page faults would take a tenth of a short fit. The runtime maps addresses only for an allocation, so it makes one
// and frees it. That could exceed a limit of ulimit -v or -d, under which it does nothing.
func init() {
	for _, resource := range []int{syscall.RLIMIT_AS, syscall.RLIMIT_DATA} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) != nil || limit.Cur != math.MaxUint64 {
			return
		}
	}
	block := make([]byte, 2*BallastBytes)
	ResizeBallast(BallastBytes)
	_ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) // without them, memory is only slower
	runtime.GC()
}
