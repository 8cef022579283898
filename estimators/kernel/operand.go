package kernel

// operand is a term of a sum or a factor of a product, evaluated at its range of θ.
type operand struct {
	// θ[first:first+count] are its parameters.
	first, count int
	sections     Sections
}

// newOperands gives each kernel the next range of θ.
func newOperands(kernels []Kernel, theta []float64, centres *Regressors) []operand {
	all, first := make([]operand, len(kernels)), 0
	for i, k := range kernels {
		count := len(k.Parameters(centres))
		all[i] = operand{first, count, k.Sections(theta[first:first+count], centres)}
		first += count
	}
	return all
}

func newMatrices(operands []operand, points *Regressors) []Matrix {
	all := make([]Matrix, len(operands))
	for i, operand := range operands {
		all[i] = operand.sections.At(points)
	}
	return all
}

func unionMemories(kernels []Kernel) (m Memory) {
	for _, k := range kernels {
		m = m.Union(k.Memory())
	}
	return m
}
