package spec

import (
	"montecarlo/estimators/kernel"
)

// Limits on a memory. ard has a parameter for each lag.
const (
	maxMemory    = 5000
	maxARDMemory = 200
)

func listPriorFunctions() []Function {
	return []Function{
		{"plain", "plain(m)", "the last m lags, all alike", Prior, func(c *call) term {
			return buildBuiltinPrior(c, kernel.Plain{Lags: readMemory(c, true, maxMemory)})
		}},
		{"ard", "ard(m)", "the last m lags, each with a tuned weight", Prior, func(c *call) term {
			return buildBuiltinPrior(c, kernel.ARD{Lags: readMemory(c, true, maxARDMemory)})
		}},
		{"di", "di(m, alpha=)", "diagonal: alpha^i where i = j", Prior, func(c *call) term {
			return buildBuiltinPrior(c, kernel.DI{Lags: readMemory(c, false, maxMemory), Alpha: c.readConstraint("alpha", decayDomain)})
		}},
		{"tc", "tc(m, alpha=)", "first-order stable spline: alpha^max(i,j)", Prior, func(c *call) term {
			return buildBuiltinPrior(c, kernel.TC{Lags: readMemory(c, false, maxMemory), Alpha: c.readConstraint("alpha", decayDomain)})
		}},
		{"dc", "dc(m, alpha=, rho=)", "alpha^((i+j)/2) * rho^abs(i-j)", Prior, func(c *call) term {
			return buildBuiltinPrior(c, kernel.DC{
				Lags: readMemory(c, false, maxMemory), Alpha: c.readConstraint("alpha", decayDomain), Rho: c.readConstraint("rho", correlationDomain),
			})
		}},
		{"ss", "ss(m, alpha=)", "second-order stable spline", Prior, func(c *call) term {
			return buildBuiltinPrior(c, kernel.SS{Lags: readMemory(c, false, maxMemory), Alpha: c.readConstraint("alpha", decayDomain)})
		}},
		{"prior", `prior("FORMULA", m, NAME=)`, "your formula in i, j and named parameters", Prior, buildFormulaPrior},
	}
}

// readMemory returns a prior's number of lags, or 0 if its memory is infinite.
func readMemory(c *call, required bool, limit int) int {
	arg := c.takeNext("m")
	if arg == nil {
		if required {
			c.failf(c.node.offset, "%[1]s needs a memory, as in %[1]s(8)", c.node.text)
		}
		return 0
	}
	lags, text := c.readInteger("m", arg, newIntegerDomain(limit))
	c.writeArgument("", text)
	return lags
}

func buildBuiltinPrior(c *call, p kernel.Prior) term {
	p = applyPriorName(c, p, c.takeNamed("name"))
	return term{
		prior: p,
		valid: func(int) CheckResult {
			return newProvedResult(c.formatText(), "a built-in prior, which is a covariance at all allowed parameters")
		},
		stable: func() CheckResult {
			if p.Memory() == kernel.Infinite {
				return newProvedResult(c.formatText(), "decays exponentially, so it is absolutely summable")
			}
			return proveFiniteMemory(c)
		},
	}
}

func proveFiniteMemory(c *call) CheckResult {
	return newProvedResult(c.formatText(), "has a finite memory")
}

// applyPriorName gives a prior the name in arg, if any. Priors of one name share all their parameters.
func applyPriorName(c *call, p kernel.Prior, arg *node) kernel.Prior {
	if arg == nil {
		return p
	}
	if arg.kind != nameNode {
		c.failf(arg.offset, "a name is one word, without quotes")
	}
	c.writeArgument("name", arg.text)
	if first, ok := c.priorTexts[arg.text]; ok && first != c.formatText() {
		c.failf(c.node.offset, "priors with the same name must be identical, and the first is %s", first)
	}
	c.priorTexts[arg.text] = c.formatText()
	return kernel.Named{Prior: p, Name: arg.text}
}
