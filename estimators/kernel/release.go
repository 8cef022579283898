package kernel

import (
	"sync"

	"montecarlo/internal/linalg"
)

// Release offers the tables of a built-in matrix to later matrices. m may be nil, and must not be used
// afterwards. If its points are its centres, neither may its Sections.
func Release(m Matrix) {
	var operands []Matrix
	switch m := m.(type) {
	case *shapedMatrix:
		m.storage.release()
		*m = shapedMatrix{} // a later Fill panics, instead of reading another matrix's tables
	case sumMatrix:
		operands = m.matrices
	case productMatrix:
		operands = m.matrices
	}
	for _, operand := range operands {
		Release(operand)
	}
}

// tableStorage owns the tables of one matrix. It is safe for concurrent use.
type tableStorage struct {
	mutex  sync.Mutex
	tables []*linalg.Panels
}

// allocate returns a table of zeros.
func (s *tableStorage) allocate(rows, cols int) *linalg.Panels {
	table := linalg.AcquirePanels(rows, cols)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tables = append(s.tables, table)
	return table
}

func (s *tableStorage) release() {
	for _, table := range s.tables {
		table.Release()
	}
	s.tables = nil
}
