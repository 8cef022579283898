package kernel

import (
	"sync"

	"montecarlo/internal/linalg"
)

// lagTable is the matrix X of one channel: a row per regressor, a column per lag.
type lagTable struct {
	x        *Regressors
	channel  Channel
	lagCount int
	// stored returns all of X. Blocks computed by the diagonal recursion do not call it.
	stored func() *linalg.Panels
	// point is nil, or holds the only row of X, as in a free run.
	point []float64
	// storage holds X and the tables that are computed from it.
	storage *tableStorage
}

func newLagTable(x *Regressors, channel, lagCount int, storage *tableStorage) *lagTable {
	t := &lagTable{x: x, channel: x.Channels[channel], lagCount: lagCount, storage: storage}
	t.stored = sync.OnceValue(func() *linalg.Panels {
		stored := storage.allocate(len(x.Rows), lagCount)
		for row := 0; row < len(x.Rows); row += BlockSize {
			t.writePanel(stored.Panel(row, 0), row)
		}
		return stored
	})
	return t
}

func newPointTable(x *Regressors, channel, lagCount int, _ *tableStorage) *lagTable {
	t := &lagTable{x: x, point: make([]float64, lagCount)}
	for lag := range t.point {
		t.point[lag] = x.Channels[channel].At(x.Rows[0], lag)
	}
	return t
}

func (t *lagTable) countRows() int { return len(t.x.Rows) }

// suitsRecursion reports whether the panel that starts at row has consecutive time
// steps, and X has enough rows to amortise the setup of the recursion.
func (t *lagTable) suitsRecursion(row int) bool {
	return t.countRows() >= BlockSize/3 && areConsecutive(t.x.blockRows(row))
}

// writePanel writes the panel of X that starts at row, on as many lags as dst has columns.
func (t *lagTable) writePanel(dst []float64, row int) {
	steps, lagCount, copied := t.x.blockRows(row), len(dst)/BlockSize, 0
	signal, delay := t.channel.Signal, t.channel.Delay()
	if newest := steps[0] - delay; len(steps) == BlockSize && areConsecutive(steps) {
		copied = min(lagCount, newest+1)
		cpu.CopyWindows(dst, signal[:newest+BlockSize], copied)
	}
	clear(dst[copied*BlockSize:])
	for i := 0; i < len(steps) && copied < lagCount; i++ {
		newest := steps[i] - delay
		if end := min(lagCount, newest+1); copied < end {
			row, window := dst[copied*BlockSize+i:], signal[newest+1-end:newest+1-copied]
			for k, value := range window {
				row[(len(window)-1-k)*BlockSize] = value
			}
		}
	}
}
