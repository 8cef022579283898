package kernel

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"montecarlo/internal/linalg"
)

// One input's cache of pastBlocks has room for minCachedPulses pulses, about 40 MB, or if
// that is more, for its share of cachedPulsesPerRow, about 20 kB for each row.
const minCachedPulses, cachedPulsesPerRow = 300_000, 150

// pastBlock holds an input's past, as a sum of pulses, at the time of each row of a block.
type pastBlock struct {
	pasts []pulses
	// spacing is the time between the input's changes, or zero if it varies.
	spacing float64
	// firstWidths holds the width of each past's narrowest pulse, and minWidth and maxWidth their
	// range. descendingRows lists the nonempty pasts by decreasing firstWidths.
	firstWidths        [BlockSize]float64
	minWidth, maxWidth float64
	descendingRows     []int
	// If spacing is not zero, these hold the factors of maxCount pulses, with a row per past.
	value, slope factorPanels
	maxCount     int
}

type factorPanels struct{ narrow, wide linalg.Panels }

// reset sets the panels to zeros, with room for pulseCount pulses.
func (f *factorPanels) reset(pulseCount int) {
	for _, panels := range []*linalg.Panels{&f.narrow, &f.wide} {
		panels.Resize(BlockSize, 2*pulseCount+2)
		panels.Zero()
	}
}

func (f *factorPanels) setRow(i int, source factors) {
	f.narrow.SetRow(i, source.narrow)
	f.wide.SetRow(i, source.wide)
}

// pastSource provides the pastBlocks of one input at the rows of x.
type pastSource struct {
	input heldInput
	x     *Regressors
	// cache holds as many of the first blocks as it has room for. A lower triangle reads those most often.
	cache []func() *pastBlock
	// buffers holds *pastBuffer.
	buffers *sync.Pool
}

// pastBuffer is the pastBlock that starts at row, and is overwritten for another row.
type pastBuffer struct {
	pastBlock
	row int
}

func (u heldInput) newPastSource(x *Regressors) pastSource {
	s := pastSource{input: u, x: x, buffers: &sync.Pool{New: func() any { return &pastBuffer{row: -1} }}}
	room := max(minCachedPulses, cachedPulsesPerRow*len(x.Rows)/len(x.Channels))
	for row := 0; row < len(x.Rows); row += BlockSize {
		if room -= BlockSize * len(u.findChanges(x.time(x.Rows[row]))); room < 0 {
			break
		}
		s.cache = append(s.cache, sync.OnceValue(func() *pastBlock { return u.writePasts(new(pastBlock), x, x.blockRows(row)) }))
	}
	return s
}

// withOwnBuffers returns a source with the same cache, so that each side of a matrix keeps its last block.
func (s pastSource) withOwnBuffers() pastSource {
	s.buffers = &sync.Pool{New: s.buffers.New}
	return s
}

// visit calls use with the pastBlock that starts at row, which is valid during that call.
func (s pastSource) visit(row int, use func(*pastBlock)) {
	if index := row / BlockSize; index < len(s.cache) {
		use(s.cache[index]())
		return
	}
	buffer := s.buffers.Get().(*pastBuffer)
	defer s.buffers.Put(buffer)
	if buffer.row != row {
		s.input.writePasts(&buffer.pastBlock, s.x, s.x.blockRows(row))
		buffer.row = row
	}
	use(&buffer.pastBlock)
}

// writePasts writes the pasts at some steps of x to p, reuses its memory, and returns it.
func (u heldInput) writePasts(p *pastBlock, x *Regressors, steps []int) *pastBlock {
	*p = pastBlock{
		pasts: slices.Grow(p.pasts[:0], BlockSize)[:len(steps)], spacing: u.spacing, minWidth: math.Inf(1),
		descendingRows: p.descendingRows[:0], value: p.value, slope: p.slope,
	}
	for i, step := range steps {
		past := &p.pasts[i]
		if u.writePast(past, x.time(step)); len(past.widths) > 0 {
			p.minWidth, p.maxWidth = min(p.minWidth, past.widths[0]), max(p.maxWidth, past.widths[0])
			p.maxCount, p.firstWidths[i] = max(p.maxCount, len(past.widths)), past.widths[0]
			p.descendingRows = append(p.descendingRows, i)
		}
	}
	slices.SortFunc(p.descendingRows, func(i, j int) int { return cmp.Compare(p.firstWidths[j], p.firstWidths[i]) })
	if p.spacing != 0 {
		p.value.reset(p.maxCount)
		p.slope.reset(p.maxCount)
		for i, past := range p.pasts {
			p.value.setRow(i, past.value)
			p.slope.setRow(i, past.slope)
		}
	}
	return p
}
