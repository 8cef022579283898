package simd

// Float is an element type of the micro-kernels.
type Float interface{ float32 | float64 }

// Depth is the most columns of two panels that the L1 cache holds at once. A
// deeper product is done in parts.
const Depth = 4 * Height

// Kernels are the micro-kernels of a Cholesky factorisation and its triangular
// solves, which exist in both precisions.
type Kernels[T Float] struct {
	height int
	// rows and cols are the shape of the register block.
	rows, cols int

	subtractProduct, subtractSquare, subtractUntransposed stripRoutine[T]

	solve                    func(c, a, b, ahead []T, depth, cols int, reciprocals []T)
	mulVec, mulVecTransposed func(y, a, x []T, depth int, alpha T)
	scale                    func(dst, x []T, alpha T)
}

// stripRoutine updates one row of register blocks of C. ahead is only a prefetch address, and is never
// loaded.
type stripRoutine[T Float] func(c, a, b, ahead []T, depth, cols int)

// Height returns the number of rows in a panel of T.
func (p *Kernels[T]) Height() int { return p.height }

// SubtractProduct sets the tile C -= A Bᵀ. Meanwhile it prefetches the tile
// ahead, which a later call will need.
func (p *Kernels[T]) SubtractProduct(c, a, b []T, depth int, ahead []T) {
	h := p.height
	c, a, b, ahead = c[:h*h], a[:depth*h], b[:depth*h], ahead[:h*h]
	for i := 0; i < h && depth > 0; i += p.rows {
		p.subtractProduct(c[i:], a[i:], b, ahead[i*h:], depth, h)
	}
}

// SubtractTileProduct sets C -= A B, for three tiles. The rows of A from rowCount on must be zero.
func (p *Kernels[T]) SubtractTileProduct(c, a, b []T, rowCount int) {
	h := p.height
	c, a, b = c[:h*h], a[:h*h], b[:h*h]
	for i := 0; i < min(rowCount, h); i += p.rows {
		p.subtractUntransposed(c[i:], a[i:], b, c, h, h)
	}
}

// SubtractSquare sets the tile C -= A Aᵀ on and below its diagonal. The
// elements above it become undefined.
func (p *Kernels[T]) SubtractSquare(c, a []T, depth int) {
	h := p.height
	c, a = c[:h*h], a[:depth*h]
	for i := 0; i < h && depth > 0; i += p.rows {
		p.subtractSquare(c[i:], a[i:], a, c, depth, i)
	}
}

// Solve is the step of a Cholesky factorisation or a triangular solve. Given
// panels x = [A C] and l = [B L], where A and B have depth columns and the tile
// L is lower triangular, it replaces the tile C by (C - A Bᵀ) L⁻ᵀ.
// reciprocals holds 1/L_jj.
func (p *Kernels[T]) Solve(x, l []T, depth int, reciprocals []T) {
	h := p.height
	for ; depth > Depth; depth -= Depth {
		p.SubtractProduct(x[depth*h:], x, l, Depth, l[Depth*h:])
		x, l = x[Depth*h:], l[Depth*h:]
	}
	x, l, reciprocals = x[:(depth+h)*h], l[:(depth+h)*h], reciprocals[:h]
	for i := 0; i < h; i += p.rows {
		p.solve(x[depth*h+i:], x[i:], l, l, depth, h, reciprocals)
	}
}

// MulVec sets y += α A x, for a panel A with len(x) columns.
func (p *Kernels[T]) MulVec(y []T, alpha T, a, x []T) {
	p.mulVec(y[:p.height], a[:len(x)*p.height], x, len(x), alpha)
}

// MulVecTransposed sets y += α Aᵀ x, for a panel A with len(y) columns.
func (p *Kernels[T]) MulVecTransposed(y []T, alpha T, a, x []T) {
	p.mulVecTransposed(y, a[:len(y)*p.height], x[:p.height], len(y), alpha)
}

// Scale sets dst = α x. dst sets the length, and may be the same slice as x.
func (p *Kernels[T]) Scale(dst []T, alpha T, x []T) {
	n := len(dst) - len(dst)%Height // a constant divisor needs no division
	if p.height > Height {
		n = len(dst) - len(dst)%(2*Height)
	}
	p.scale(dst[:n], x[:n], alpha)
	for i := n; i < len(dst); i++ {
		dst[i] = alpha * x[i]
	}
}
