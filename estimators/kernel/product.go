package kernel

// Product is the product of kernels. θ holds each factor's parameters in turn.
type Product struct{ Factors []Kernel }

// Memory implements Kernel.
func (k Product) Memory() Memory { return unionMemories(k.Factors) }

// Parameters implements Kernel. Identical factors with equal start values would stay equal during the
// search, so each duplicate parameter starts 1 lower in its search coordinate.
func (k Product) Parameters(x *Regressors) []Parameter {
	var all []Parameter
	repeats := map[Parameter]float64{}
	for _, factor := range k.Factors {
		for _, p := range factor.Parameters(x) {
			steps := repeats[p]
			repeats[p]++
			if steps > 0 && !p.IsFixed() {
				p.Start, _ = p.FromUnconstrained(p.ToUnconstrained(p.Start) - steps)
			}
			all = append(all, p)
		}
	}
	return all
}

// Sections implements Kernel.
func (k Product) Sections(theta []float64, centres *Regressors) Sections {
	return productSections(newOperands(k.Factors, theta, centres))
}

type productSections []operand

func (s productSections) At(points *Regressors) Matrix {
	return productMatrix{s, newMatrices(s, points)}
}

type productMatrix struct {
	factors  []operand
	matrices []Matrix
}

// Fill multiplies each factor's derivatives once, by the product of the other factors.
func (m productMatrix) Fill(b *Block) {
	count := len(m.factors)
	for i, factor := range m.factors {
		m.matrices[i].Fill(b.Inner(b.Scratch(i), b.SliceDerivatives(factor.first, factor.count)))
	}
	for i := 0; i < count && b.Derivatives != nil; i++ {
		multiplyEach(multiplyFactors(b.Scratch(count), b, count, i), b.SliceDerivatives(m.factors[i].first, m.factors[i].count)...)
	}
	if !b.areValuesUnused {
		cpu.Mul(b.Values, 1, multiplyFactors(b.Values, b, count, 0), b.Scratch(0))
	}
}

// multiplyFactors returns the product of b's first count scratch buffers, without
// the one at index omitted. It writes to dst only if it has two or more to multiply.
func multiplyFactors(dst []float64, b *Block, count, omitted int) []float64 {
	product, isEmpty := ones, true
	for i := range count {
		switch {
		case i == omitted:
		case isEmpty:
			product, isEmpty = b.Scratch(i), false
		default:
			cpu.Mul(dst, 1, product, b.Scratch(i))
			product = dst
		}
	}
	return product
}

// multiplyEach multiplies each block, which may be nil, by a factor.
func multiplyEach(factor []float64, blocks ...[]float64) {
	for _, block := range blocks {
		if block != nil {
			cpu.Mul(block, 1, block, factor)
		}
	}
}
