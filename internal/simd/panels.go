package simd

// Product sets C = A Bᵀ for panels A and B with depth columns. C is a panel of
// up to 24 columns, and needs the capacity of a whole tile.
func (p *Backend) Product(c, a, b []float64, depth int) {
	if depth == 0 {
		clear(c)
		return
	}
	first := min(depth, Depth)
	p.multiplyStrips(p.product, c, a, b, first)
	p.AddProduct(c, a[first*Height:], b[first*Height:], depth-first)
}

// AddProduct sets C += A Bᵀ.
func (p *Backend) AddProduct(c, a, b []float64, depth int) {
	for k := 0; k < depth; k += Depth {
		p.multiplyStrips(p.addProduct, c, a[k*Height:], b[k*Height:], min(depth-k, Depth))
	}
}

func (p *Backend) multiplyStrips(routine stripRoutine[float64], c, a, b []float64, depth int) {
	cols := len(c) / Height
	c, a, b = c[:Tile], a[:depth*Height], b[:depth*Height]
	for i := 0; i < Height; i += p.rows {
		routine(c[i:], a[i:], b, c, depth, cols)
	}
}

// WidenedProduct sets the tile C = A Bᵀ, in float32 arithmetic. A and B are 24 rows of float32 panels, and
// depth is a multiple of 24. A's slice must extend over whole columns of 48, since some of the rest is loaded.
func (p *Backend) WidenedProduct(c []float64, a, b []float32, depth int) {
	depth -= depth % Height
	p.widenedProduct(c[:Tile], a[:depth*2*Height], b[:depth*2*Height-Height], depth)
}

// Distances sets D_ij = max(rows_i + cols_j - 2 G_ij, floor) for panels D and
// G, which turns inner products and squared norms into squared distances.
func (p *Backend) Distances(d, g, rows, cols []float64, floor float64) {
	count := len(d) / Height
	p.distances(d[:count*Height], g[:len(d)], rows[:Height], cols[:count], floor, 2)
}

// MulDistances sets D_ij = F_ij (rows_i + cols_j - 2 G_ij) for panels D, G and F. D may be G.
func (p *Backend) MulDistances(d, g, rows, cols, factors []float64) {
	count := len(d) / Height
	p.mulDistances(d[:count*Height], g[:len(d)], rows[:Height], cols[:count], factors[:len(d)])
}

// CopyColumns copies count columns of 24 elements, which start the given strides apart.
func (p *Backend) CopyColumns(dst []float64, dstStride int, src []float64, srcStride, count int) {
	if count > 0 {
		p.copyColumns(dst[:(count-1)*dstStride+Height], src[:(count-1)*srcStride+Height], 8*dstStride, 8*srcStride, 0, count)
	}
}

// CopyWindows writes count columns of a panel: column k is signal[n-24-k : n-k], with n = len(signal).
func (p *Backend) CopyWindows(dst, signal []float64, count int) {
	if count > 0 {
		dst, signal = dst[:count*Height], signal[len(signal)-Height-count+1:]
		p.copyColumns(dst, signal, 8*Height, -8, 8*(count-1), count)
	}
}

// Narrow rounds α X + offset to float32, for a tile X. It writes 24 rows of each
// of 24 columns of a float32 panel, from dst[0] on.
func (p *Backend) Narrow(dst []float32, alpha float64, x []float64, offset float64) {
	p.narrow(dst[:2*Tile-Height], x[:Tile], alpha, offset)
}

// Contract reads a panel D once, and sets trace[0] += Σ D_ij W_ij, rowSums += D colFactors
// and colSums += Dᵀ rowFactors. The two sums must not overlap.
func (p *Backend) Contract(trace, rowSums, colSums, d, w, rowFactors, colFactors []float64) {
	cols := len(d) / Height
	p.contract(trace[:1], rowSums[:Height], colSums[:cols], d[:cols*Height], w[:len(d)], rowFactors[:Height], colFactors[:cols])
}

// DisplacementRank is the largest number of columns of U and V in a DiagonalRecursion.
const DisplacementRank = 4

// DiagonalRecursion defines a panel C by its first column Left, its first row Top, and
//
//	C(i+1, j+1) = Decay·C(i, j) + Gain·Source(i, j) + (U Vᵀ)(i, j).
type DiagonalRecursion struct {
	Left, Top []float64
	// U and V have DisplacementRank columns, or 2 if Source is nil.
	U, V        []float64
	Decay, Gain float64
	// Source is a panel, or nil for zero.
	Source []float64
	// NextTop is prefetched, as is the memory after Left and V. It may be nil.
	NextTop []float64
}

// RecurDiagonals writes a panel C of 1 to 24 columns.
func (p *Backend) RecurDiagonals(c []float64, r *DiagonalRecursion) {
	_ = c[Height-1]
	c, left, top := c[:min(len(c), Tile)], r.Left[:Height], r.Top[:Height]
	if len(r.U) == 2*Height && r.Source == nil {
		p.recurDiagonalsRankTwo(c, left, top, r.U, r.V[:2*Height], nil, r.NextTop, r.Decay, 0)
		return
	}
	u, v := r.U[:DisplacementRank*Height], r.V[:DisplacementRank*Height]
	if r.Source == nil {
		p.recurDiagonals(c, left, top, u, v, nil, r.NextTop, r.Decay, 0)
	} else {
		p.recurDiagonalsDriven(c, left, top, u, v, r.Source[:len(c)], r.NextTop, r.Decay, r.Gain)
	}
}

// FilterGains are the gains of one step of FilterColumns.
type FilterGains struct{ Input, Sum, Slope float64 }

// FilterColumns passes the first len(gains) columns of the panel X through a first-order filter, from the
// last to the first if isReversed, and adds the output to the same columns of Y. From zero state, each step is
//
//	slope = pole·slope + sum, sum = pole·sum + Input·x, y += Sum·sum + Slope·slope,
//
// so that slope is the derivative of sum by the pole.
func (p *Backend) FilterColumns(y, x []float64, pole float64, gains []FilterGains, isReversed bool) {
	size, offset, step := len(gains)*Height, 0, 8*Height
	if isReversed {
		offset, step = 8*(size-Height), -step
	}
	p.filterColumns(y[:size], x[:size], gains, offset, step, pole)
}

// Saturate runs steps iterations of register-only multiply-adds, and returns the number of
// floating-point operations. Timing it gives the core's peak FLOP/s.
func (p *Backend) Saturate(steps int) float64 {
	p.saturate(steps)
	return 2 * float64(steps) * float64(p.rows*p.cols)
}
