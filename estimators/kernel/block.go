package kernel

import (
	"sync"

	"montecarlo/internal/simd"
)

// BlockSize is the number of rows in a Block, and the most columns it has: 24,
// so that a block is a tile of the factorisation.
const BlockSize = simd.Height

// Block is a submatrix of a kernel matrix, stored by columns: the entry of centre
// Row+i and point Col+j is at index j*BlockSize+i. Rows past the last centre
// are padding, and may hold any finite number.
type Block struct {
	// Row and Col are multiples of BlockSize.
	Row, Col int
	// Values receives the kernel's values. Its length is BlockSize times the column count.
	Values []float64
	// Derivatives is nil, or has an element per parameter. Each is nil if it is
	// not requested, and otherwise receives ∂K/∂θ in the layout of Values.
	Derivatives [][]float64
	// IsCoarse allows a relative error of simd.CoarseExpError, about 1e-10, in exchange for speed.
	IsCoarse bool

	// buffers are the scratch buffers, and tiles all the storage that the block owns.
	buffers [][]float64
	tiles   []*tile
	inner   *Block
	// anchor and borders are scratch memory for preparedRegressors.computeBorder.
	anchor  []float64
	borders [2 * BlockSize]float64
	// isSlopeUnused tells a built-in Profile that it need not write its slope.
	isSlopeUnused bool
	// areValuesUnused tells a built-in Matrix that only the derivatives will be read.
	areValuesUnused bool
}

type tile [BlockSize * BlockSize]float64

var tilePool = sync.Pool{New: func() any { return new(tile) }}

// allocateTile returns a tile of zeros that b owns.
func (b *Block) allocateTile() []float64 {
	t := tilePool.Get().(*tile)
	b.tiles = append(b.tiles, t)
	clear(t[:])
	return t[:]
}

// Release offers the storage that b has allocated to later blocks, and resets b to the zero value.
func (b *Block) Release() {
	for _, t := range b.tiles {
		tilePool.Put(t)
	}
	if b.inner != nil {
		b.inner.Release()
	}
	*b = Block{}
}

// NewBlock allocates a block, with a derivative for each requested index among
// parameterCount parameters.
func NewBlock(parameterCount int, requested []int) *Block {
	b := new(Block)
	b.Values = b.allocateTile()
	if len(requested) > 0 {
		b.Derivatives = make([][]float64, parameterCount)
	}
	for _, i := range requested {
		b.Derivatives[i] = b.allocateTile()
	}
	return b
}

// Move positions a block from NewBlock in a matrix with pointCount columns, and returns it.
func (b *Block) Move(row, col, pointCount int) *Block {
	size := min(BlockSize, pointCount-col) * BlockSize
	b.Row, b.Col, b.Values = row, col, b.Values[:size]
	for i, derivative := range b.Derivatives {
		if derivative != nil {
			b.Derivatives[i] = derivative[:size]
		}
	}
	return b
}

// Cols returns the number of columns.
func (b *Block) Cols() int { return len(b.Values) / BlockSize }

// Scratch returns the block's n-th scratch buffer, which is as long as Values.
func (b *Block) Scratch(n int) []float64 {
	for len(b.buffers) <= n {
		b.buffers = append(b.buffers, b.allocateTile())
	}
	return b.buffers[n][:len(b.Values)]
}

// Inner returns a block at the same position, with scratch buffers of its own, for
// a kernel to pass to one of its parts. It is valid until the next call.
func (b *Block) Inner(values []float64, derivatives [][]float64) *Block {
	if b.inner == nil {
		b.inner = new(Block)
	}
	b.inner.Row, b.inner.Col, b.inner.IsCoarse = b.Row, b.Col, b.IsCoarse
	b.inner.Values, b.inner.Derivatives, b.inner.isSlopeUnused = values, derivatives, false
	return b.inner
}

// SliceDerivatives returns Derivatives[first:first+count], or nil if Derivatives is nil.
func (b *Block) SliceDerivatives(first, count int) [][]float64 {
	if b.Derivatives == nil {
		return nil
	}
	return b.Derivatives[first : first+count]
}

// fillExp sets Values = exp(α x), where α x <= 0.
func (b *Block) fillExp(alpha float64, x []float64) {
	if b.IsCoarse {
		cpu.CoarseExp(b.Values, alpha, x)
	} else {
		cpu.Exp(b.Values, alpha, x)
	}
}
