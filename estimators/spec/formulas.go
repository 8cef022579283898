package spec

import (
	"errors"
	"slices"

	"montecarlo/estimators/check"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/formula"
)

const maxFormulaParameters = 20

func buildFormulaPrior(c *call) term {
	arg, f := readFormula(c, `a formula in i and j, as in prior("a^max(i,j)", a=0.01..0.99)`)
	lags := readMemory(c, false, maxMemory)
	name := c.takeNamed("name")
	parameters := readFormulaParameters(c, arg, f, "i", "j")
	if c.err != nil {
		return term{}
	}
	p, err := kernel.NewFormulaPrior(f.String(), lags, parameters)
	if err != nil {
		c.fail(arg.offset, err)
	}
	return term{
		prior: applyPriorName(c, p, name),
		valid: func(int) CheckResult {
			return newNumericalResult(c, check.VerifyPrior(p), "no counterexample among the lags and parameters tried")
		},
		stable: func() CheckResult {
			if lags > 0 {
				return proveFiniteMemory(c)
			}
			isConclusive, failure := check.VerifySummable(p)
			result := newNumericalResult(c, failure, "its absolute sum appears to converge at the parameters tried")
			if !isConclusive {
				return result.makeFailureInconclusive()
			}
			return result
		},
	}
}

func buildRadialFormula(c *call) term {
	arg, f := readFormula(c, `a formula in d or r, as in radial("1/(1+d/w)", tc, w=0.01..1e6)`)
	s := readShape(c)
	parameters := readFormulaParameters(c, arg, f, "d", "r")
	if c.err != nil {
		return term{}
	}
	profile, err := kernel.NewFormulaProfile(f.String(), parameters)
	if err != nil {
		c.fail(arg.offset, err)
	}
	s.Radial = profile
	return term{
		kernel: s.Shaped,
		valid: func(inputs int) CheckResult {
			memory := s.Memory()
			dimension := min(memory.Inputs, maxMemory)*inputs + min(memory.Outputs, maxMemory)
			profileResult := newNumericalResult(c, check.VerifyProfile(profile, dimension), "no counterexample among the lattices and parameters tried")
			return combineResults(combineValidity(s.priors, inputs), profileResult)
		},
		stable: func() CheckResult { return s.qualifyForFeedback(s.proveConstantDiagonal()) },
	}
}

// readFormula reads the first argument.
func readFormula(c *call, description string) (*node, *formula.Formula) {
	arg := c.takeRequired("formula", description)
	if arg.kind != textNode {
		c.failf(arg.offset, "%s needs %s", c.node.text, description)
	}
	f, err := formula.Parse(arg.text)
	if err != nil {
		failInFormula(c, arg, err)
		return arg, nil
	}
	c.writeArgument("", quote(f.String()))
	return arg, f
}

// failInFormula moves an error's position from a formula to the expression around it.
func failInFormula(c *call, arg *node, err error) {
	offset := arg.offset
	if failure, ok := errors.AsType[*formula.Error](err); ok {
		before := []rune(arg.text)
		offset, err = offset+1+len(string(before[:min(failure.At, len(before))])), failure.Cause
	}
	c.fail(min(offset, len(c.result.text)), err)
}

// readFormulaParameters reads a constraint for each name in the formula, other than its variables.
func readFormulaParameters(c *call, arg *node, f *formula.Formula, variables ...string) []kernel.FormulaParameter {
	if c.err != nil {
		return nil
	}
	for _, given := range c.unreadArguments {
		if slices.Contains(variables, given.key) {
			c.failf(given.keyOffset, "%s is a variable of the formula, and cannot be a parameter", given.key)
		}
	}
	var parameters []kernel.FormulaParameter
	declared := slices.Clone(variables)
	for _, name := range f.Variables() {
		if slices.Contains(variables, name) {
			continue
		}
		given := c.takeNamed(name)
		switch {
		case slices.Contains(c.acceptedKeys[:len(c.acceptedKeys)-1], name):
			c.failf(arg.offset+1, "the name %s is reserved for an argument; rename the parameter", name)
		case given == nil:
			_, err := formula.Compile(declared, f)
			failInFormula(c, arg, rewordUnknownVariable(err, name, variables))
		default:
			s, text := c.parseConstraint(name, given, realDomain)
			if !s.Bounded {
				c.failf(given.offset, "a formula's parameter needs a value or bounds, as in %s=0.01..0.99", name)
			}
			c.writeArgument(name, text)
			parameters, declared = append(parameters, kernel.FormulaParameter{Name: name, Constraint: s}), append(declared, name)
		}
	}
	if len(parameters) > maxFormulaParameters {
		c.failf(arg.offset, "a formula has at most %d parameters", maxFormulaParameters)
	}
	if len(c.unreadArguments) > 0 && c.unreadArguments[0].key != "" {
		c.failf(c.unreadArguments[0].keyOffset, "the formula does not use %s", c.unreadArguments[0].key)
	}
	return parameters
}

// rewordUnknownVariable rewords the error for an unknown variable, and keeps its position.
func rewordUnknownVariable(err error, name string, variables []string) error {
	if failure, ok := errors.AsType[*formula.Error](err); ok {
		failure.Cause = errors.New(name + " is not " + variables[0] + " or " + variables[1] +
			", so it needs a value or bounds after the formula, as in " + name + "=0.01..0.99")
	}
	return err
}
