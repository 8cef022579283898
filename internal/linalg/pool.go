package linalg

import (
	"math/bits"
	"sync"
)

// panelPools holds released matrices, by the bit length of their size. Reused
// storage is in the cache, whereas new storage may not even be mapped.
var panelPools [bits.UintSize]sync.Pool

func getPool(rows, cols int) *sync.Pool { return &panelPools[bits.Len(uint(Padded(rows)*cols))] }

// AcquirePanels is NewPanels, in the storage of a released matrix if there is one.
func AcquirePanels(rows, cols int) *Panels {
	m, ok := getPool(rows, cols).Get().(*Panels)
	if !ok {
		return NewPanels(rows, cols)
	}
	m.Resize(rows, cols)
	m.Zero()
	return m
}

// Release offers m's storage to AcquirePanels. Neither m nor a slice of it may be used afterwards.
func (m *Panels) Release() { getPool(m.rows, m.cols).Put(m) }
