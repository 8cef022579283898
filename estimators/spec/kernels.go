package spec

import (
	"montecarlo/estimators/check"
	"montecarlo/estimators/kernel"
)

const (
	defaultDegree = 3
	maxDegree     = 20
	// maxFilterMemory bounds the memory m of a filter with a finite prior, which costs m²
	// operations per matrix entry. Infinite priors are computed recursively.
	maxFilterMemory = 100
)

func listKernelFunctions() []Function {
	return []Function{
		{"linear", "linear(P)", "g = a'Px", Kernel, func(c *call) term {
			s := readShape(c)
			s.Inner = kernel.Identity{}
			return s.toTerm("an inner product", s.proveLinearStability)
		}},
		{"continuous", "continuous(beta=, horizon=)", "linear in continuous time, the paper's (22) and (29)", Kernel, buildContinuous},
		{"polynomial", "polynomial(P, degree=3, c=)", "(g + c)^degree", Kernel, buildPolynomial},
		newRadialFunction("gaussian", "exp(-d/eta), with d = (a-x)'P(a-x)", func(eta kernel.Constraint) kernel.Profile { return kernel.Gaussian{Eta: eta} }),
		newRadialFunction("laplacian", "exp(-sqrt(d)/eta)", func(eta kernel.Constraint) kernel.Profile { return kernel.Laplacian{Eta: eta} }),
		newRadialFunction("matern32", "Matérn 3/2 in sqrt(d)/eta", func(eta kernel.Constraint) kernel.Profile { return kernel.Matern32{Eta: eta} }),
		newRadialFunction("matern52", "Matérn 5/2 in sqrt(d)/eta", func(eta kernel.Constraint) kernel.Profile { return kernel.Matern52{Eta: eta} }),
		{"nss", "nss(P, eta=)", "g * exp(-d/eta), the paper's (34)", Kernel, buildNSS},
		{"radial", `radial("FORMULA", P, NAME=)`, "your formula in d or r = sqrt(d)", Kernel, buildRadialFormula},
		{"constant", "constant", "1", Kernel, func(c *call) term {
			return term{
				kernel: kernel.Constant{},
				valid:  func(int) CheckResult { return newProvedResult(c.formatText(), "a positive constant") },
				stable: func() CheckResult { return newProvedResult(c.formatText(), "bounded (Proposition 11)") },
			}
		}},
		{"filter", "filter(K, P)", "the sum of P(i,j) K(x[t-i+1], x[s-j+1])", Kernel, buildFilter},
	}
}

func newRadialFunction(name, doc string, profile func(eta kernel.Constraint) kernel.Profile) Function {
	return Function{name, name + "(P, eta=)", doc, Kernel, func(c *call) term {
		s := readShape(c)
		s.Radial = profile(c.readConstraint("eta", positiveDomain))
		return s.toTerm("a radial kernel that is valid in every dimension", s.proveConstantDiagonal)
	}}
}

func buildNSS(c *call) term {
	s := readShape(c)
	k := kernel.NSS(s.Inputs, c.readConstraint("eta", positiveDomain))
	k.Outputs, k.Weight = s.Outputs, s.Weight
	s.Shaped = k
	return s.toTerm("a product of a linear and a Gaussian kernel", s.proveBoundedByPrior)
}

func buildContinuous(c *call) term {
	c.result.isContinuous = true
	k := kernel.Continuous{Beta: c.readConstraint("beta", positiveDomain), Horizon: c.readNumber("horizon", positiveDomain)}
	return term{
		kernel: k,
		valid: func(int) CheckResult {
			return newProvedResult(c.formatText(), "an inner product under the stable spline kernel (29)")
		},
		stable: func() CheckResult {
			return newProvedResult(c.formatText(), "linear, with an absolutely integrable prior (Proposition 10)")
		},
	}
}

func buildPolynomial(c *call) term {
	s := readShape(c)
	degree, text := defaultDegree, formatNumber(defaultDegree)
	if arg := c.takeNext("degree"); arg != nil {
		degree, text = c.readInteger("degree", arg, newIntegerDomain(maxDegree))
	}
	c.writeArgument("degree", text)
	s.Inner = kernel.Polynomial{Degree: degree, Offset: c.readConstraint("c", nonNegativeDomain)}
	return s.toTerm("a power of an inner product plus c >= 0", s.proveBoundedByPrior)
}

// shapedKernel is a kernel.Shaped under construction, with the terms of its lag priors.
type shapedKernel struct {
	kernel.Shaped
	call   *call
	priors []term
}

// readShape reads the lag priors of the inputs and of the past outputs, and the argument weight.
func readShape(c *call) *shapedKernel {
	c.result.IsDiscreteTime = true
	s := &shapedKernel{call: c}
	inputs, outputs := c.takeNext("inputs"), c.takeNamed("outputs")
	if inputs == nil && outputs == nil {
		c.failf(c.node.offset, "%[1]s needs a lag prior, such as tc or plain(8)", c.node.text)
	}
	read := func(key string, arg *node) kernel.Prior {
		if arg == nil {
			return nil
		}
		t := c.buildArgument(key, arg, Prior)
		s.priors = append(s.priors, t)
		return t.prior
	}
	s.Inputs, s.Outputs = read("", inputs), read("outputs", outputs)
	s.Weight = c.readConstraint("weight", positiveDomain)
	return s
}

func (s *shapedKernel) toTerm(validityReason string, stable func() CheckResult) term {
	return term{
		kernel: s.Shaped,
		valid: func(inputs int) CheckResult {
			return combineValidity(s.priors, inputs).conclude(s.call.formatText(), validityReason)
		},
		stable: func() CheckResult { return s.qualifyForFeedback(stable()) },
	}
}

// qualifyForFeedback restricts a stability result if the kernel has past outputs.
func (s *shapedKernel) qualifyForFeedback(stable CheckResult) CheckResult {
	if s.Outputs == nil {
		return stable
	}
	return stable.conclude(s.call.formatText(), "has past outputs, so this is the stability of its one-step predictor, and a free run may still diverge")
}

func (s *shapedKernel) proveLinearStability() CheckResult {
	return combineStability(s.priors).conclude(s.call.formatText(), "linear, with a summable prior (Proposition 10)")
}

func (s *shapedKernel) proveBoundedByPrior() CheckResult {
	return combineStability(s.priors).makeFailureInconclusive().conclude(s.call.formatText(), "K(x,x) is bounded for bounded inputs, since x'Px is (Propositions 11 and 12)")
}

func (s *shapedKernel) proveConstantDiagonal() CheckResult {
	return newProvedResult(s.call.formatText(), "radial, so K(x,x) is constant (Proposition 11)")
}

func buildFilter(c *call) term {
	const usage = "a kernel and a lag prior, as in filter(gaussian(plain(1)), tc)"
	inner := c.buildArgument("", c.takeRequired("kernel", usage), Kernel)
	arg := c.takeRequired("prior", usage)
	prior := c.buildArgument("", arg, Prior)
	if c.err != nil {
		return term{}
	}
	if lags := prior.prior.Memory(); lags != kernel.Infinite && lags > maxFilterMemory {
		c.failf(arg.offset, "a filter's memory is at most %d; without one, di, tc, dc and ss have no limit", maxFilterMemory)
	}
	filtered, err := kernel.Filter(inner.kernel, prior.prior)
	if err != nil {
		c.fail(c.node.offset, err)
		return term{}
	}
	c.result.IsDiscreteTime = true
	c.result.filters = append(c.result.filters, filtered)
	parts := []term{inner, prior}
	return term{
		kernel: filtered,
		valid: func(inputs int) CheckResult {
			return combineValidity(parts, inputs).conclude(c.formatText(), "the covariance of a random filter's output")
		},
		stable: func() CheckResult {
			return combineStability(parts).makeFailureInconclusive().conclude(c.formatText(), "a summable filter keeps K(x,x) bounded (Proposition 11)")
		},
	}
}

// buildAddedKernel returns the term of a kernel from AddKernel, whose validity and stability can
// only be tested numerically.
func buildAddedKernel(c *call, k kernel.Kernel) term {
	return term{
		kernel: k,
		valid: func(inputs int) CheckResult {
			return newNumericalResult(c, check.VerifyKernel(k, inputs), "no counterexample among random inputs and parameters")
		},
		stable: func() CheckResult {
			return newNumericalResult(c, check.VerifyBounded(k), "K(x,x) stays bounded on the bounded inputs tried (Proposition 11)").makeFailureInconclusive()
		},
	}
}
