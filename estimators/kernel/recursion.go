package kernel

import "math"

// recursion is a filter by a prior of infinite memory, as a sum of exponentials.
// The convolution with each takes three first-order recursions, and so a fixed
// time per entry:
//
//	R(t,s) = k(t,s) + b R(t-1,s)
//	C(t,s) = k(t,s) + b C(t,s-1)
//	G(t,s) = R(t,s) + b C(t,s-1) + a G(t-1,s-1),   K = c a G.
//
// The first row and the first column of k are extended as constants to negative indices.
type recursion []exponential

func (r recursion) memory() int {
	slowest := 0.0
	for _, e := range r {
		slowest = max(slowest, e.a, math.Abs(e.b))
	}
	return int(min(2+math.Log(1e-18)/math.Log(slowest), maxHistory))
}

// upperRowCount is 0, since R(t,s) = C(s,t) and G(t,s) = G(s,t) give the row above a block.
func (recursion) upperRowCount() int { return 0 }

func (r recursion) newColumnFilter(rowCount int, differentiate bool) columnFilter {
	results := newColumns(1, rowCount)
	if differentiate {
		results = newColumns(1+len(r[0].da), rowCount)
	}
	var states []*recursionState
	for _, e := range r {
		states = append(states, newRecursionState(e, rowCount, len(results)))
	}
	return func(column []float64, firstRow int) [][]float64 {
		accumulate := cpu.Scale
		for _, state := range states {
			state.advance(column, firstRow)
			g := state.diagonal[0].column()
			accumulate(results[0][firstRow:], state.c*state.a, g)
			for k, derivative := range state.diagonal[1:] {
				accumulate(results[k+1][firstRow:], state.c*state.a, derivative.column())
				cpu.AddScaled(results[k+1][firstRow:], state.c*state.da[k], g)
			}
			accumulate = cpu.AddScaled
		}
		return results
	}
}

// recursionState holds the latest columns of one exponential's recursions.
type recursionState struct {
	exponential
	// vertical holds R and ∂R/∂b, and horizontal C and ∂C/∂b. Both are empty if b is always 0.
	vertical, horizontal []*stage
	// diagonal holds G, and its derivative by each parameter.
	diagonal []*stage
	// These hold the input of G, its derivative by b, and the input of a derivative of G.
	input, inputByB, derivativeInput []float64
}

func newRecursionState(e exponential, rowCount, resultCount int) *recursionState {
	buffers := newColumns(3, rowCount)
	s := &recursionState{exponential: e, input: buffers[0], inputByB: buffers[1], derivativeInput: buffers[2]}
	for range resultCount {
		s.diagonal = append(s.diagonal, newStage(e.a, 1, 1, rowCount))
	}
	for i := 0; i < min(resultCount, 2) && (e.b != 0 || e.db[len(e.db)-1] != 0); i++ {
		s.vertical, s.horizontal = append(s.vertical, newStage(e.b, 1, 0, rowCount)), append(s.horizontal, newStage(e.b, 0, 1, rowCount))
	}
	return s
}

// advance takes the next column of k. The derivative of y = x + p·delayed(y) obeys the
// same recursion, with the input ∂x + ∂p·delayed(y).
func (s *recursionState) advance(column []float64, firstRow int) {
	if firstRow > s.diagonal[0].firstRow {
		for i, vertical := range s.vertical {
			vertical.skipTo(firstRow, s.horizontal[i])
			s.horizontal[i].skipTo(firstRow, s.horizontal[i])
		}
		for _, diagonal := range s.diagonal {
			diagonal.skipTo(firstRow, diagonal)
		}
	}
	input, inputByB, derivativeInput := column[firstRow:], s.inputByB[firstRow:], s.derivativeInput[firstRow:]
	if len(s.vertical) > 0 {
		s.vertical[0].step(input)
		s.horizontal[0].step(input)
		input = s.input[firstRow:]
		cpu.Combine(input, 1, s.vertical[0].column(), s.b, s.horizontal[0].delayed())
	}
	if len(s.vertical) > 1 {
		s.vertical[1].step(s.vertical[0].delayed())
		s.horizontal[1].step(s.horizontal[0].delayed())
		cpu.Combine(inputByB, 1, s.vertical[1].column(), 1, s.horizontal[1].column())
	}
	s.diagonal[0].step(input)
	for k, derivative := range s.diagonal[1:] {
		cpu.Combine(derivativeInput, s.da[k], s.diagonal[0].delayed(), s.db[k], inputByB)
		derivative.step(derivativeInput)
	}
}

// stage is y(t,s) = x(t,s) + pole·y(t-rowDelay, s-colDelay), on the rows from firstRow on.
type stage struct {
	pole               float64
	rowDelay, colDelay int
	firstRow           int
	// current and previous are columns s and s-1 of y. Row t is at index t+1.
	current, previous []float64
	// above holds row firstRow-1 of the next columns, if firstRow > 0.
	above     []float64
	isStarted bool
}

func newStage(pole float64, rowDelay, colDelay, rowCount int) *stage {
	// Row 0 starts a cache line, and row -1 ends the one before.
	const lineLength = 8
	columns := newColumns(2, rowCount+lineLength)
	return &stage{pole: pole, rowDelay: rowDelay, colDelay: colDelay, current: columns[0][lineLength-1:], previous: columns[1][lineLength-1:]}
}

// skipTo drops the rows before firstRow, which must be the index of the next column.
// transposed is the stage whose matrix is the transpose of y.
func (s *stage) skipTo(firstRow int, transposed *stage) {
	s.firstRow, s.above = firstRow, append([]float64(nil), transposed.current[1+firstRow:][:BlockSize]...)
}

// column returns y(t,s) for the latest column.
func (s *stage) column() []float64 { return s.current[1+s.firstRow:] }

// delayed returns y(t-rowDelay, s-colDelay) for the latest column.
func (s *stage) delayed() []float64 {
	column := s.current
	if s.colDelay > 0 {
		column = s.previous
	}
	return column[1+s.firstRow-s.rowDelay : len(column)-s.rowDelay]
}

// step computes the next column of y from that of x.
func (s *stage) step(x []float64) {
	s.current, s.previous = s.previous, s.current
	y, above := s.column(), x[0]/(1-s.pole)
	if s.firstRow > 0 {
		above, s.above = s.above[0], s.above[1:]
	}
	switch {
	case s.isStarted && s.colDelay > 0:
		cpu.Combine(y, 1, x, s.pole, s.delayed())
	case s.rowDelay == 0:
		cpu.Scale(y, 1/(1-s.pole), x)
	default:
		first := x[0]
		x[0] += s.pole * above
		cpu.Recur(y, s.pole, x)
		x[0] = first
	}
	if s.firstRow == 0 {
		above = y[0]
	}
	s.current[s.firstRow] = above
	if !s.isStarted {
		s.isStarted = true
		copy(s.previous, s.current)
	}
}
