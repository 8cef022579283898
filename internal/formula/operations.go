package formula

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// operation is an operator or a function of up to three arguments a, b and c.
type operation struct {
	name string
	// precedence is 0 for a function.
	precedence int
	// apply sets each element of out from the same element of the arguments.
	apply func(out, a, b, c []float64)
	// partials holds the partial derivative for each argument, as a formula in a and b.
	partials []string
}

// Names of the unary minus and the ternary operator, which cannot be named by one token.
const (
	negationName = "-a"
	ternaryName  = "a?b:c"
)

// Operator precedences, in increasing order.
const (
	conditionalPrecedence = iota + 1
	logicalPrecedence
	comparisonPrecedence
	additivePrecedence
	multiplicativePrecedence
	prefixPrecedence
	exponentPrecedence
)

var operations = []operation{
	{ternaryName, conditionalPrecedence, selectBranch, make([]string, 3)},
	newPredicate("||", logicalPrecedence, func(a, b float64) bool { return a != 0 || b != 0 }),
	newPredicate("&&", logicalPrecedence, func(a, b float64) bool { return a != 0 && b != 0 }),
	newPredicate("==", comparisonPrecedence, func(a, b float64) bool { return a == b }),
	newPredicate("!=", comparisonPrecedence, func(a, b float64) bool { return a != b }),
	newPredicate("<", comparisonPrecedence, func(a, b float64) bool { return a < b }),
	newPredicate("<=", comparisonPrecedence, func(a, b float64) bool { return a <= b }),
	newPredicate(">", comparisonPrecedence, func(a, b float64) bool { return a > b }),
	newPredicate(">=", comparisonPrecedence, func(a, b float64) bool { return a >= b }),
	{"+", additivePrecedence, func(out, a, b, _ []float64) { floats.AddTo(out, a, b) }, []string{"1", "1"}},
	{"-", additivePrecedence, func(out, a, b, _ []float64) { floats.SubTo(out, a, b) }, []string{"1", "-1"}},
	{"*", multiplicativePrecedence, func(out, a, b, _ []float64) { floats.MulTo(out, a, b) }, []string{"b", "a"}},
	{"/", multiplicativePrecedence, func(out, a, b, _ []float64) { floats.DivTo(out, a, b) }, []string{"1/b", "-(a/b)/b"}},
	{negationName, prefixPrecedence, func(out, a, _, _ []float64) { floats.ScaleTo(out, -1, a) }, []string{"-1"}},
	{"^", exponentPrecedence, applyPower, []string{"b == 0 ? 0 : b*a^(b-1)", "a == 0 ? 0 : a^b*log(a)"}},
	newFunction("abs", math.Abs, "sign(a)"),
	newFunction("atan", math.Atan, "1/(1+a*a)"),
	newFunction("cos", math.Cos, "-sin(a)"),
	newFunction("exp", math.Exp, "exp(a)"),
	newFunction("log", math.Log, "1/a"),
	{"max", 0, newElementwise(func(a, b float64) float64 { return max(a, b) }), []string{"a >= b", "a < b"}},
	{"min", 0, newElementwise(func(a, b float64) float64 { return min(a, b) }), []string{"a <= b", "a > b"}},
	newFunction("sign", func(a float64) float64 { return indicator(a > 0) - indicator(a < 0) }, "0"),
	newFunction("sin", math.Sin, "cos(a)"),
	newFunction("sqrt", math.Sqrt, "0.5/sqrt(a)"),
	newFunction("tanh", math.Tanh, "1-tanh(a)^2"),
}

func findOperation(name string) *operation {
	if i := slices.IndexFunc(operations, func(op operation) bool { return op.name == name }); i >= 0 {
		return &operations[i]
	}
	return nil
}

// listFunctionNames returns the names of the functions that a formula may call.
func listFunctionNames() []string {
	var names []string
	for _, op := range operations {
		if op.precedence == 0 {
			names = append(names, op.name)
		}
	}
	return names
}

func newFunction(name string, f func(float64) float64, derivative string) operation {
	apply := func(out, a, _, _ []float64) {
		for i := range out {
			out[i] = f(a[i])
		}
	}
	return operation{name, 0, apply, []string{derivative}}
}

// newPredicate returns an operator whose value is 1 where it holds and 0 elsewhere.
func newPredicate(name string, precedence int, holds func(a, b float64) bool) operation {
	apply := newElementwise(func(a, b float64) float64 { return indicator(holds(a, b)) })
	return operation{name, precedence, apply, []string{"0", "0"}}
}

func newElementwise(f func(a, b float64) float64) func(out, a, b, _ []float64) {
	return func(out, a, b, _ []float64) {
		for i := range out {
			out[i] = f(a[i], b[i])
		}
	}
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func selectBranch(out, a, b, c []float64) {
	for i := range out {
		if out[i] = c[i]; a[i] != 0 {
			out[i] = b[i]
		}
	}
}

func applyPower(out, a, b, _ []float64) {
	for i := range out {
		switch {
		case b[i] == 2:
			out[i] = a[i] * a[i]
		case i > 0 && a[i] == a[i-1] && b[i] == b[i-1]:
			out[i] = out[i-1]
		default:
			out[i] = math.Pow(a[i], b[i])
		}
	}
}
