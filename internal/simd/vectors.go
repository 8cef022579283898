package simd

// In each of these, dst sets the length, and may be the same slice as x or y.

// AddScaled sets dst += α x.
func (p *Backend) AddScaled(dst []float64, alpha float64, x []float64) {
	applyUnary(p.addScaled, addScaledPlain, dst, x, alpha)
}

// Sqrt sets dst = √(α x).
func (p *Backend) Sqrt(dst []float64, alpha float64, x []float64) {
	applyUnary(p.sqrt, sqrtPlain, dst, x, alpha)
}

// Mul sets dst = α x y.
func (p *Backend) Mul(dst []float64, alpha float64, x, y []float64) {
	applyBinary(p.mul, mulPlain, dst, x, y, alpha)
}

// AddMul sets dst += α x y.
func (p *Backend) AddMul(dst []float64, alpha float64, x, y []float64) {
	applyBinary(p.addMul, addMulPlain, dst, x, y, alpha)
}

// Combine sets dst = α x + β y.
func (p *Backend) Combine(dst []float64, alpha float64, x []float64, beta float64, y []float64) {
	n := len(dst) - len(dst)%Height
	p.combine(dst[:n], x[:n], y[:n], alpha, beta)
	if n < len(dst) {
		combinePlain(dst[n:], x[n:], y[n:], alpha, beta)
	}
}

// Recur sets dst[t] = x[t] + pole·dst[t-1], starting from dst[0] = x[0].
func (p *Backend) Recur(dst []float64, pole float64, x []float64) {
	n := len(dst) - len(dst)%Height
	p.recur(dst[:n], x[:n], pole)
	for t := n; t < len(dst); t++ {
		if dst[t] = x[t]; t > 0 {
			dst[t] += pole * dst[t-1]
		}
	}
}

// AddDot sets sum[0] += xᵀy.
func (p *Backend) AddDot(sum, x, y []float64) {
	n := len(x) - len(x)%Height
	p.dot(sum[:1], x[:n], y[:n])
	dotPlain(sum, x[n:], y[n:len(x)])
}

func applyUnary(bulk, remainder func(dst, x []float64, alpha float64), dst, x []float64, alpha float64) {
	n := len(dst) - len(dst)%Height
	bulk(dst[:n], x[:n], alpha)
	if n < len(dst) {
		remainder(dst[n:], x[n:len(dst)], alpha)
	}
}

func applyBinary(bulk, remainder func(dst, x, y []float64, alpha float64), dst, x, y []float64, alpha float64) {
	n := len(dst) - len(dst)%Height
	bulk(dst[:n], x[:n], y[:n], alpha)
	if n < len(dst) {
		remainder(dst[n:], x[n:len(dst)], y[n:len(dst)], alpha)
	}
}
