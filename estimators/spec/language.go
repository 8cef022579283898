// Package spec compiles expressions, such as linear(tc) + nss(di), into estimators or external
// simulators, and derives the validity and stability of their kernels.
//
// Each [Function] of the language is in one of the tables that New concatenates. Its build
// function reads the arguments from a call, which records their canonical text.
package spec

import (
	"fmt"
	"slices"

	"montecarlo/estimators"
	"montecarlo/estimators/kernel"
)

// Role is the type of a function's value.
type Role int

// The roles. A kernel is accepted wherever an estimator is expected.
const (
	Prior Role = iota
	Kernel
	Estimator
)

func (r Role) String() string { return [...]string{"lag prior", "kernel", "estimator"}[r] }

// Function is a named constructor in the expression language, such as tc, linear or tune.
type Function struct {
	Name string
	// Usage shows its arguments.
	Usage string
	Doc   string
	Role  Role

	build func(*call) term
}

// Alias is a name that stands for an expression.
type Alias struct {
	Name, Expression, Doc string
}

// Language is a set of functions and aliases.
type Language struct {
	functions []Function
	aliases   []Alias
	// builtinCount is the number of functions that precede the added ones.
	builtinCount int
}

// New returns the language of the built-in functions, with the given aliases. If an alias and a function
// have the same name, the name without parentheses refers to the alias.
func New(aliases ...Alias) *Language {
	functions := slices.Concat(listPriorFunctions(), listKernelFunctions(), listNetworkFunctions(), listParametricFunctions(), listBlockFunctions(), listExternalFunctions())
	return &Language{functions, aliases, len(functions)}
}

// Functions returns the functions, with the added ones last.
func (l *Language) Functions() []Function { return l.functions }

// Aliases returns the aliases.
func (l *Language) Aliases() []Alias { return l.aliases }

// AddKernel adds a kernel under name. It panics if the name is taken or malformed.
func (l *Language) AddKernel(name, doc string, k kernel.Kernel) {
	l.add(name, doc, Kernel, func(c *call) term { return buildAddedKernel(c, k) })
}

// AddEstimator adds an estimator under name. It panics if the name is taken or malformed.
func (l *Language) AddEstimator(name, doc string, build func(Options) estimators.Estimator) {
	l.add(name, doc, Estimator, func(c *call) term {
		if c.options.Raw {
			c.result.Dependencies = append(c.result.Dependencies, "raw data")
		}
		return term{estimator: build(c.options)}
	})
}

// add appends a function. It may shadow an alias or a built-in estimator, so that a new
// built-in name does not break a program that already added the same one.
func (l *Language) add(name, doc string, role Role, build func(*call) term) {
	isReserved := slices.ContainsFunc(l.functions, func(f Function) bool { return f.Name == name && f.Role != Estimator })
	if !isName(name) || isReserved || l.isAdded(name) {
		panic(fmt.Sprintf("cannot add %q: a name must be new, and made of letters, digits, - and _", name))
	}
	l.functions = append(l.functions, Function{name, name, doc, role, func(c *call) term {
		c.result.AddedNames = append(c.result.AddedNames, name)
		return build(c)
	}})
}

func (l *Language) isAdded(name string) bool {
	return slices.ContainsFunc(l.functions[l.builtinCount:], func(f Function) bool { return f.Name == name })
}

// findFunction returns the function that a node names. If an added function shadows a built-in
// one, a bare name means the added function, and a call the built-in one.
func (l *Language) findFunction(n *node) (Function, bool) {
	functions := l.functions
	if n.kind == nameNode && l.isAdded(n.text) {
		functions = functions[l.builtinCount:]
	}
	i := slices.IndexFunc(functions, func(f Function) bool { return f.Name == n.text })
	if i < 0 {
		return Function{}, false
	}
	return functions[i], true
}

// listNames returns the names that can have a role from first to last.
func (l *Language) listNames(first, last Role) []string {
	var names []string
	if last > Prior {
		for _, alias := range l.aliases {
			names = append(names, alias.Name)
		}
	}
	for _, f := range l.functions {
		if first <= f.Role && f.Role <= last && !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return names
}

// expand replaces each alias below n by its expression, whose nodes all get the
// alias's position. The names of shared parameters are not expanded.
func (l *Language) expand(n *node) error {
	i := slices.IndexFunc(l.aliases, func(a Alias) bool { return a.Name == n.text })
	if i >= 0 && n.kind == nameNode && !l.isAdded(n.text) && (n.key == "" || n.key == "kernel") {
		body, err := parse(l.aliases[i].Expression)
		if err != nil {
			return err
		}
		body.walk(func(part *node) { part.offset, part.keyOffset = n.offset, n.offset })
		body.key, body.keyOffset = n.key, n.keyOffset
		*n = *body
	}
	for _, arg := range n.args {
		if err := l.expand(arg); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, arg := range n.args {
		arg.walk(visit)
	}
}
