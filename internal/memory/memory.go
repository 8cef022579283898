// Package memory determines how much memory the process may still allocate,
// checks requirements against that, and paces the garbage collector by it.
package memory

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/mem"
)

const unlimited = math.MaxInt64

// readCgroupLimit reads several files, and every solver asks for it.
var readCgroupLimit = sync.OnceValues(memlimit.FromCgroup)

// AvailableBytes returns the least of the memory that is free without swapping,
// the cgroup's limit, the Slurm job's allocation, and the heap size that ulimit -v and -d allow.
func AvailableBytes() int64 {
	available := min(readSlurmLimit(), readResourceLimit())
	if machine, err := mem.VirtualMemory(); err == nil {
		available = min(available, machine.Available)
	}
	if limit, err := readCgroupLimit(); err == nil {
		available = min(available, limit)
	}
	return int64(available)
}

// readSlurmLimit returns the job's memory on this node. Slurm states it in MiB,
// also where it enforces it by polling and not by a cgroup. Zero means the whole node.
func readSlurmLimit() uint64 {
	readFirst := func(names ...string) uint64 {
		for _, name := range names {
			if value, err := strconv.ParseUint(os.Getenv(name), 10, 32); err == nil && value > 0 {
				return value
			}
		}
		return 0
	}
	mebibytes := readFirst("SLURM_MEM_PER_NODE")
	if mebibytes == 0 {
		mebibytes = readFirst("SLURM_MEM_PER_CPU") * max(readFirst("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"), 1)
	}
	if mebibytes == 0 {
		return unlimited
	}
	return min(mebibytes, unlimited>>20) << 20
}

// ShortageError reports a requirement above the available memory. Its message has
// no subject, so the caller prefixes one.
type ShortageError struct{ RequiredBytes, AvailableBytes int64 }

func (e *ShortageError) Error() string {
	return fmt.Sprintf("needs %s of memory, and %s is available", humanize.Bytes(uint64(e.RequiredBytes)), humanize.Bytes(uint64(e.AvailableBytes)))
}

// ComputeMaxAllocationCount returns how many allocations of requiredBytes fit in
// availableBytes, of which a tenth is reserved for the rest of the program.
func ComputeMaxAllocationCount(requiredBytes, availableBytes int64) int64 {
	if requiredBytes <= 0 {
		return unlimited
	}
	return availableBytes / 10 * 9 / requiredBytes
}

// Check returns a *ShortageError unless one allocation of requiredBytes fits.
func Check(requiredBytes, availableBytes int64) error {
	if ComputeMaxAllocationCount(requiredBytes, availableBytes) < 1 {
		return &ShortageError{requiredBytes, availableBytes / 10 * 9}
	}
	return nil
}
