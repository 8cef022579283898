package simd

import "math"

// The plain Go backend runs on any processor, and defines what the others compute.
var plain = &Backend{
	Name:    "go",
	Kernels: newPlainKernels[float64](Height),
	Single:  newPlainKernels[float32](2 * Height),
	product: func(c, a, b, _ []float64, depth, cols int) {
		for j := range cols {
			clear(c[j*Height:][:plainRows])
		}
		plainLayout[float64]{Height, 1, Height, 1}.multiplyStrip(c, a, b, nil, depth, cols)
	},
	addProduct:            plainLayout[float64]{Height, 1, Height, 1}.multiplyStrip,
	saturate:              saturatePlain,
	distances:             distancesPlain,
	copyColumns:           copyColumnsPlain,
	filterColumns:         filterColumnsPlain,
	mulDistances:          mulDistancesPlain,
	narrow:                narrowPlain,
	recurDiagonals:        recurDiagonalsPlain,
	recurDiagonalsDriven:  recurDiagonalsPlain,
	recurDiagonalsRankTwo: recurDiagonalsPlain,
	contract:              contractPlain,
	recur:                 recurPlain,
	addScaled:             addScaledPlain[float64],
	sqrt:                  sqrtPlain,
	coarseExp2:            exp2Plain,
	widenedProduct:        widenedProductPlain,
	exp2:                  exp2Plain,
	mul:                   mulPlain,
	addMul:                addMulPlain,
	combine:               combinePlain,
	dot:                   dotPlain[float64],
}

// The register block of the plain backend.
const plainRows, plainCols = 4, 2

func newPlainKernels[T Float](height int) Kernels[T] {
	subtracting := plainLayout[T]{height, 1, height, -1}
	return Kernels[T]{
		height: height, rows: plainRows, cols: plainCols,
		subtractProduct: subtracting.multiplyStrip,
		subtractSquare: func(c, a, b, _ []T, depth, cols int) {
			var sums [4 * Tile]T
			subtracting.multiplyStrip(sums[:], a, b, nil, depth, cols+plainRows)
			for j := range cols + plainRows {
				addScaledPlain(c[j*height:][:plainRows], sums[j*height:], 1)
			}
		},
		subtractUntransposed: plainLayout[T]{height, height, 1, -1}.multiplyStrip,
		solve:                subtracting.solveStrip,
		mulVec: func(y, a, x []T, depth int, alpha T) {
			for k := range depth {
				addScaledPlain(y, a[k*height:], alpha*x[k])
			}
		},
		mulVecTransposed: func(y, a, x []T, depth int, alpha T) {
			for k := range depth {
				var sum [1]T
				dotPlain(sum[:], x, a[k*height:])
				y[k] += alpha * sum[0]
			}
		},
		scale: scalePlain[T],
	}
}

// plainLayout describes C_ij += sign Σ_k A_ik b[j·colStride + k·depthStride].
type plainLayout[T Float] struct {
	height, colStride, depthStride int
	sign                           T
}

func (l plainLayout[T]) multiplyStrip(c, a, b, _ []T, depth, cols int) {
	for j := 0; j < cols; j += plainCols {
		l.multiplyBlock(c[j*l.height:], a, b[j*l.colStride:], depth)
	}
}

func (l plainLayout[T]) multiplyBlock(c, a, b []T, depth int) {
	left, right := (*[plainRows]T)(c), (*[plainRows]T)(c[l.height:])
	l0, l1, l2, l3 := left[0], left[1], left[2], left[3]
	r0, r1, r2, r3 := right[0], right[1], right[2], right[3]
	for k := range depth {
		column := (*[plainRows]T)(a[k*l.height:])
		x, y := l.sign*b[k*l.depthStride], l.sign*b[k*l.depthStride+l.colStride]
		l0, l1, l2, l3 = l0+column[0]*x, l1+column[1]*x, l2+column[2]*x, l3+column[3]*x
		r0, r1, r2, r3 = r0+column[0]*y, r1+column[1]*y, r2+column[2]*y, r3+column[3]*y
	}
	*left, *right = [plainRows]T{l0, l1, l2, l3}, [plainRows]T{r0, r1, r2, r3}
}

func (l plainLayout[T]) solveStrip(c, a, b, _ []T, depth, cols int, reciprocals []T) {
	for j := 0; j < cols; j += plainCols {
		left, right, subdiagonal := c[j*l.height:], c[(j+1)*l.height:], b[(depth+j)*l.height+j+1]
		l.multiplyBlock(left, a, b[j:], depth+j)
		for i := range plainRows {
			left[i] *= reciprocals[j]
			right[i] = (right[i] - left[i]*subdiagonal) * reciprocals[j+1]
		}
	}
}

func saturatePlain(steps int) {
	var c, a [Tile]float64
	for ; steps > 0; steps -= Height {
		plainLayout[float64]{Height, 1, Height, 1}.multiplyBlock(c[:], a[:], a[:], min(steps, Height))
	}
}

func copyColumnsPlain(dst, src []float64, dstStep, srcStep, srcOffset, count int) {
	for j := range count {
		copy(dst[j*dstStep/8:][:Height], src[(srcOffset+j*srcStep)/8:])
	}
}

func filterColumnsPlain(y, x []float64, gains []FilterGains, offset, step int, pole float64) {
	var sum, slope [Height]float64
	for j, gain := range gains {
		first := (offset + j*step) / 8
		for i := range Height {
			slope[i] = pole*slope[i] + sum[i]
			sum[i] = pole*sum[i] + gain.Input*x[first+i]
			y[first+i] = y[first+i] + gain.Sum*sum[i] + gain.Slope*slope[i]
		}
	}
}

func narrowPlain(dst []float32, x []float64, alpha, offset float64) {
	for k, value := range x {
		dst[k/Height*2*Height+k%Height] = float32(alpha*value + offset)
	}
}

func widenedProductPlain(c []float64, a, b []float32, depth int) {
	var sums [2 * Tile]float32
	for i := 0; i < Height; i += plainRows {
		plainLayout[float32]{2 * Height, 1, 2 * Height, 1}.multiplyStrip(sums[i:], a[i:], b, nil, depth, Height)
	}
	for k := range c {
		c[k] = float64(sums[k/Height*2*Height+k%Height])
	}
}

func recurDiagonalsPlain(c, left, top, u, v, source, _ []float64, decay, gain float64) {
	copy(c, left)
	for j := range len(c)/Height - 1 {
		next := c[(j+1)*Height:]
		next[0] = top[j+1]
		for i := range Height - 1 {
			sum := decay * c[j*Height+i]
			for k := 0; k < len(u); k += Height {
				sum += u[k+i] * v[k+j]
			}
			if source != nil {
				sum += gain * source[j*Height+i]
			}
			next[i+1] = sum
		}
	}
}

func contractPlain(trace, rowSums, colSums, d, w, rowFactors, colFactors []float64) {
	dotPlain(trace, d, w)
	for j, factor := range colFactors {
		addScaledPlain(rowSums, d[j*Height:], factor)
		dotPlain(colSums[j:], rowFactors, d[j*Height:])
	}
}

func recurPlain(dst, x []float64, pole float64) {
	previous := 0.0
	for t := range dst {
		previous = x[t] + pole*previous
		dst[t] = previous
	}
}

func combinePlain(dst, x, y []float64, alpha, beta float64) {
	for i := range dst {
		dst[i] = alpha*x[i] + beta*y[i]
	}
}

func distancesPlain(d, g, rows, cols []float64, floor, two float64) {
	for j, col := range cols {
		for i, row := range rows {
			d[j*Height+i] = max(row+col-two*g[j*Height+i], floor)
		}
	}
}

func mulDistancesPlain(d, g, rows, cols, factors []float64) {
	distancesPlain(d, g, rows, cols, math.Inf(-1), 2)
	mulPlain(d, d, factors, 1)
}

func scalePlain[T Float](dst, x []T, alpha T) {
	for i := range dst {
		dst[i] = alpha * x[i]
	}
}

func addScaledPlain[T Float](dst, x []T, alpha T) {
	for i := range dst {
		dst[i] += alpha * x[i]
	}
}

func sqrtPlain(dst, x []float64, alpha float64) {
	for i := range dst {
		dst[i] = math.Sqrt(alpha * x[i])
	}
}

func exp2Plain(dst, x []float64, alpha float64) {
	for i := range dst {
		if power := alpha * x[i]; power < minExponent {
			dst[i] = 0
		} else {
			dst[i] = math.Exp2(power)
		}
	}
}

func mulPlain(dst, x, y []float64, alpha float64) {
	for i := range dst {
		dst[i] = alpha * x[i] * y[i]
	}
}

func addMulPlain(dst, x, y []float64, alpha float64) {
	for i := range dst {
		dst[i] += alpha * x[i] * y[i]
	}
}

func dotPlain[T Float](sum, x, y []T) {
	var total T
	for i := range x {
		total += x[i] * y[i]
	}
	sum[0] += total
}
