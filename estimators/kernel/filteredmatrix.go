package kernel

import (
	"iter"
	"slices"
	"sort"
	"sync"

	"montecarlo/internal/linalg"
)

// filter convolves a matrix k with a lag prior: Σ_ij P(i,j) k(t-i+1, s-j+1).
type filter interface {
	// memory returns how many earlier steps have a weight above rounding error.
	memory() int
	// upperRowCount returns the number of rows above a diagonal block that the filter reads if k is
	// symmetric.
	upperRowCount() int
	// newColumnFilter returns a filter, in its initial state, for columns of rowCount rows.
	newColumnFilter(rowCount int, differentiate bool) columnFilter
}

// columnFilter takes the next column of k, from row firstRow on. It returns the filtered column,
// followed by its derivatives by the prior's parameters if they were requested. firstRow is 0 unless k
// is symmetric, and never decreases.
type columnFilter func(column []float64, firstRow int) [][]float64

func newColumns(count, rowCount int) [][]float64 {
	columns := make([][]float64, count)
	for i := range columns {
		columns[i] = make([]float64, rowCount)
	}
	return columns
}

// filteredMatrix computes its blocks in strips of 24 columns, from left to right.
// If it is symmetric, each strip starts at its diagonal block.
type filteredMatrix struct {
	*filteredSections
	cols        historyWindow
	isSymmetric bool
	// These compute and cache all strips, for Fill. A Contractor streams the strips instead.
	storedValues, storedDerivatives func() []strip
}

// strip holds 24 columns from row firstRow on: of the values, then of the derivatives
// by the inner kernel's parameters and by the prior's, if they were requested.
type strip struct {
	col, firstRow int
	matrices      []*linalg.Panels
}

func (s *filteredSections) newMatrix(cols historyWindow, isSymmetric bool) *filteredMatrix {
	m := &filteredMatrix{filteredSections: s, cols: cols, isSymmetric: isSymmetric}
	m.storedValues = sync.OnceValue(func() []strip { return slices.Collect(m.computeStrips(false, false)) })
	m.storedDerivatives = sync.OnceValue(func() []strip { return slices.Collect(m.computeStrips(true, false)) })
	return m
}

func (m *filteredMatrix) Fill(b *Block) {
	stored := m.storedValues
	if len(b.Derivatives) > 0 {
		stored = m.storedDerivatives
	}
	s, row := stored()[b.Col/BlockSize], b.Row
	isMirrored := row < s.firstRow
	if isMirrored {
		s, row = stored()[row/BlockSize], b.Col
	}
	for i, matrix := range s.matrices {
		block, source := b.Values, matrix.Panel(row-s.firstRow, 0)
		if i > 0 {
			block = b.Derivatives[i-1]
		}
		if !isMirrored {
			copy(block, source)
			continue
		}
		for k := range block {
			block[k] = source[k%BlockSize*BlockSize+k/BlockSize]
		}
	}
}

// streamLowerBlocks yields the blocks on and below the diagonal of a symmetric
// matrix, with all derivatives. Each is valid until the next.
func (m *filteredMatrix) streamLowerBlocks(parameterCount int) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		b, size := &Block{Derivatives: make([][]float64, parameterCount)}, len(m.rows.rowIndices)
		for s := range m.computeStrips(true, true) {
			length := min(BlockSize, size-s.col) * BlockSize
			for b.Row, b.Col = s.firstRow, s.col; b.Row < size; b.Row += BlockSize {
				b.Values = s.matrices[0].Panel(b.Row-s.firstRow, 0)[:length]
				for i, derivative := range s.matrices[1:] {
					b.Derivatives[i] = derivative.Panel(b.Row-s.firstRow, 0)[:length]
				}
				if !yield(b) {
					return
				}
			}
		}
	}
}

// computeStrips gathers the requested rows and columns from those of all time
// steps. If reuse, each strip overwrites the one before.
func (m *filteredMatrix) computeStrips(differentiate, reuse bool) iter.Seq[strip] {
	return func(yield func(strip) bool) {
		var s strip
		col := 0
		for step, columns := range m.filterColumns(differentiate) {
			if m.cols.rowIndices[col] != step {
				continue
			}
			j := col % BlockSize
			if j == 0 {
				if s.col = col; m.isSymmetric {
					s.firstRow = col
				}
				if !reuse || col == 0 {
					s.matrices = nil
					for range columns {
						s.matrices = append(s.matrices, linalg.NewPanels(len(m.rows.rowIndices)-s.firstRow, BlockSize))
					}
				}
			}
			for i, column := range columns {
				m.storeColumn(s.matrices[i], j, column, m.rows.rowIndices[s.firstRow:])
			}
			if col++; (j == BlockSize-1 || col == len(m.cols.rowIndices)) && !yield(s) {
				return
			}
		}
	}
}

// storeColumn sets column j of a strip to the elements of column at the given steps.
func (m *filteredMatrix) storeColumn(dst *linalg.Panels, j int, column []float64, steps []int) {
	for row := 0; row < len(steps); {
		// Steps increase, so the blocks that continue without a gap are a prefix.
		count := sort.Search((len(steps)-row)/BlockSize, func(k int) bool { return !areConsecutive(steps[row : row+(k+1)*BlockSize]) })
		cpu.CopyColumns(dst.DataFrom(row, j), BlockSize*BlockSize, column[steps[row]-m.rows.first:], BlockSize, count)
		for row, end := row+count*BlockSize, min(row+(count+1)*BlockSize, len(steps)); row < end; row++ {
			dst.Set(row, j, column[steps[row]-m.rows.first])
		}
		row += (count + 1) * BlockSize
	}
	// Rows above the diagonal may not have been computed.
	for i := 0; m.isSymmetric && i < j; i++ {
		dst.Set(i, j, dst.At(j, i))
	}
}

// filterColumns yields each time step of the columns with its filtered columns, in
// the order of a strip's matrices. Their rows are the steps from m.rows.first on.
func (m *filteredMatrix) filterColumns(differentiate bool) iter.Seq2[int, [][]float64] {
	return func(yield func(int, [][]float64) bool) {
		var requested []int
		for i := 0; differentiate && i < m.innerParameterCount; i++ {
			requested = append(requested, i)
		}
		rowCount, stepCount := linalg.Padded(len(m.rows.steps.Rows))-m.rows.first, len(m.cols.steps.Rows)
		// These hold 24 columns of the inner kernel, and of each of its derivatives.
		inputs, filters := newColumns(1+len(requested), rowCount*BlockSize), make([]columnFilter, 1+len(requested))
		for i := range filters {
			filters[i] = m.filter.newColumnFilter(rowCount, differentiate && i == 0)
		}
		inner, b := m.inner.At(m.cols.steps), NewBlock(m.innerParameterCount, requested)
		var columns [][]float64
		for col, firstRow := m.cols.first, 0; col < stepCount; col += BlockSize {
			if m.isSymmetric {
				firstRow = max(col-m.cols.first-m.filter.upperRowCount(), 0)
			}
			for row := firstRow; row < rowCount; row += BlockSize {
				inner.Fill(b.Move(m.rows.first+row, col, stepCount))
				cpu.CopyColumns(inputs[0][row:], rowCount, b.Values, BlockSize, b.Cols())
				for i, derivative := range b.Derivatives {
					cpu.CopyColumns(inputs[1+i][row:], rowCount, derivative, BlockSize, b.Cols())
				}
			}
			for j := range b.Cols() {
				filteredValues := filters[0](inputs[0][j*rowCount:][:rowCount], firstRow)
				columns = append(columns[:0], filteredValues[0])
				for i := 1; i < len(filters); i++ {
					columns = append(columns, filters[i](inputs[i][j*rowCount:][:rowCount], firstRow)[0])
				}
				if columns = append(columns, filteredValues[1:]...); !yield(col+j, columns) {
					return
				}
			}
		}
	}
}
