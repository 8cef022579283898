package kernel

import "reflect"

// Multiply returns the product of kernels. A dot-product kernel times a radial kernel with the same
// Named prior is fused into one Shaped, like NSS, which computes a'Px once.
func Multiply(factors ...Kernel) Kernel {
	product := Product{factors}
	if len(factors) != 2 {
		return product
	}
	inner, _ := factors[0].(Shaped)
	radial, _ := factors[1].(Shaped)
	if inner.Inner == nil {
		inner, radial = radial, inner
	}
	_, named := inner.Inputs.(Named)
	if !named || inner.Radial != nil || radial.Inner != nil || inner.Outputs != nil || radial.Outputs != nil ||
		!reflect.DeepEqual(inner.Inputs, radial.Inputs) {
		return product
	}
	inner.Radial = radial.Radial
	return fused{product, inner}
}

// fused holds a product of two factors and the equivalent single Shaped.
type fused struct {
	Product
	shape Shaped
}

// selectKernel returns the Shaped for one input. For several it returns the Product, since each factor
// then has separate input weights.
func (k fused) selectKernel(x *Regressors) Kernel {
	if len(k.shape.listParts(x)) > 1 {
		return k.Product
	}
	return k.shape
}

func (k fused) Parameters(x *Regressors) []Parameter { return k.selectKernel(x).Parameters(x) }

func (k fused) Sections(theta []float64, centres *Regressors) Sections {
	return k.selectKernel(centres).Sections(theta, centres)
}
