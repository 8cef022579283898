package exact

import (
	"runtime"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/solver"
	"montecarlo/internal/linalg"
)

// minCollectedBytes is the size of a factor from which garbage is collected before
// each solution. The collector would otherwise wait until the garbage equals the live heap.
const minCollectedBytes = 64 << 20

func collectGarbage(rowCount int) {
	if linalg.CholeskyBytes(rowCount) >= minCollectedBytes {
		runtime.GC()
	}
}

// EstimateBytes returns the memory that tuning on sampleCount rows needs.
func EstimateBytes(sampleCount int, criterion solver.Criterion) int64 {
	// A few copies of the regressors, and the tables of a kernel and its derivatives.
	const rowBytes = 20 * 8 * regressors.DefaultLagLimit
	sketchBytes := linalg.SketchBytes(sampleCount, 4*blockSize) // the most probes that a search requests
	if criterion == solver.LeaveOneOut {
		sketchBytes = 2 * linalg.SketchBytes(sampleCount, sampleCount)
	}
	factorBytes := linalg.CholeskyBytes(sampleCount)
	liveBytes := factorBytes + sketchBytes
	garbageBytes := liveBytes
	if factorBytes >= minCollectedBytes {
		garbageBytes = liveBytes / factorBytes * minCollectedBytes
	}
	return liveBytes + garbageBytes + rowBytes*int64(sampleCount)
}
