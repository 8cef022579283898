package kernel

import "slices"

// HasCheapColumns reports whether one column of a kernel's matrix is known to cost O(N). A filter
// computes each entry from its neighbours, and a Continuous kernel from the whole record.
func HasCheapColumns(k Kernel) bool {
	var operands []Kernel
	switch k := k.(type) {
	case Shaped, fused, Constant:
	case Sum:
		operands = k.Terms
	case Product:
		operands = k.Factors
	default:
		return false
	}
	return !slices.ContainsFunc(operands, func(operand Kernel) bool { return !HasCheapColumns(operand) })
}
