package formula

// Substitute returns the formula with each of the given variables replaced.
func (f *Formula) Substitute(values map[string]*Formula) *Formula {
	if value, ok := values[f.variable]; ok {
		return value
	}
	if f.op == nil {
		return f
	}
	result := &Formula{op: f.op, args: make([]*Formula, len(f.args))}
	for i, arg := range f.args {
		result.args[i] = arg.Substitute(values)
	}
	return result
}

// Derivative returns ∂f/∂variable, by the chain rule.
func (f *Formula) Derivative(variable string) *Formula {
	if f.op == nil {
		return newNumber(indicator(f.variable == variable))
	}
	if f.op.name == ternaryName {
		// The branch that is not taken may be NaN, so it cannot be multiplied by 0.
		return newOperationNode(ternaryName, f.args[0], f.args[1].Derivative(variable), f.args[2].Derivative(variable))
	}
	args := map[string]*Formula{}
	for i, arg := range f.args {
		args["ab"[i:i+1]] = arg
	}
	sum := newNumber(0)
	for i, arg := range f.args {
		inner := arg.Derivative(variable)
		if inner.isNumber(0) {
			continue
		}
		term := MustParse(f.op.partials[i]).Substitute(args)
		if term.isNumber(1) {
			term = inner
		} else if !term.isNumber(0) && !inner.isNumber(1) {
			term = newOperationNode("*", term, inner)
		}
		if sum.isNumber(0) {
			sum = term
		} else {
			sum = newOperationNode("+", sum, term)
		}
	}
	return sum
}

func newOperationNode(name string, args ...*Formula) *Formula {
	return &Formula{op: findOperation(name), args: args}
}
