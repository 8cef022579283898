package formula

import (
	"math"

	"montecarlo/internal/simd"
)

// UseSIMD makes exponentials and fractional powers several times faster.
// Their last digits then depend on the processor, which is acceptable for a kernel, but not
// for simulated data. It must be called before Eval.
func (p *Program) UseSIMD() {
	for i, s := range p.steps {
		switch s.op {
		case findOperation("exp"):
			p.steps[i].op = s.op.withApply(vectorExp)
		case findOperation("^"):
			p.steps[i].op = s.op.withApply(vectorPower)
		}
	}
}

func (op operation) withApply(apply func(out, a, b, c []float64)) *operation {
	op.apply = apply
	return &op
}

func vectorExp(out, a, _, _ []float64) {
	simd.Active().Exp(out, 1, a)
	for i, value := range a {
		if math.IsNaN(value) {
			out[i] = value
		}
	}
}

// vectorPower takes a^b as exp(b log a) where a is positive.
func vectorPower(out, a, b, _ []float64) {
	if b[0] == math.Trunc(b[0]) {
		applyPower(out, a, b, nil)
		return
	}
	for i := range out {
		out[i] = b[i] * math.Log(a[i])
	}
	simd.Active().Exp(out, 1, out)
	for i := range out {
		if !(a[i] > 0) || math.IsNaN(b[i]) {
			out[i] = math.Pow(a[i], b[i])
		}
	}
}
