// Package formula parses arithmetic formulas in named variables, differentiates
// them, and evaluates them over whole vectors.
package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"montecarlo/internal/suggest"
)

// maxLength bounds the bytes of a formula.
const maxLength = 10_000

// Formula is a number, a variable, or an operation on formulas. It is immutable.
type Formula struct {
	op       *operation
	args     []*Formula
	variable string
	number   float64
	offset   int // position in the parsed text, in characters
}

// Error is an error at a position in a formula.
type Error struct {
	// At is the number of characters before the error.
	At    int
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("%v (at character %d)", e.Cause, e.At+1) }

// Parse reads a formula. An indexed name, such as u[t-3], is one variable, whose
// name is that text without spaces. Any error is an *Error.
func Parse(text string) (*Formula, error) {
	if len(text) > maxLength {
		return nil, &Error{0, fmt.Errorf("the formula is longer than %d bytes", maxLength)}
	}
	if err := checkNothingSkipped(text); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(text)
	if parseErr, ok := errors.AsType[*file.Error](err); ok {
		return nil, &Error{parseErr.From, errors.New(strings.Replace(parseErr.Message, "token EOF", "end of the formula", 1))}
	} else if err != nil {
		return nil, &Error{0, err}
	}
	return convertNode(tree.Node)
}

// checkNothingSkipped rejects text that belongs to no token, such as the comments // and /* */.
func checkNothingSkipped(text string) error {
	tokens, _ := lexer.Lex(file.NewSource(text)) // the parser reports an error
	characters, offset := []rune(text), 0
	for _, token := range tokens {
		start := token.From
		if token.Kind == lexer.EOF {
			start = len(characters)
		}
		for ; offset < start; offset++ {
			if !unicode.IsSpace(characters[offset]) {
				return &Error{offset, fmt.Errorf("unexpected %.2q; a formula has no comments, and division is /", string(characters[offset:]))}
			}
		}
		offset = token.To
	}
	return nil
}

// MustParse parses a formula that is part of the program, and panics if it is invalid.
func MustParse(text string) *Formula {
	f, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return f
}

// convertNode keeps the arithmetic part of the parser's language, and rejects the rest.
func convertNode(node ast.Node) (*Formula, error) {
	offset := node.Location().From
	switch n := node.(type) {
	case *ast.IntegerNode:
		return newNumber(float64(n.Value)), nil
	case *ast.FloatNode:
		return newNumber(n.Value), nil
	case *ast.IdentifierNode:
		if n.Value == "pi" {
			return newNumber(math.Pi), nil
		}
		return &Formula{variable: n.Value, offset: offset}, nil
	case *ast.MemberNode:
		if base, ok := n.Node.(*ast.IdentifierNode); ok {
			index, err := convertNode(n.Property)
			if err != nil {
				return nil, err
			}
			return &Formula{variable: base.Value + "[" + index.String() + "]", offset: base.Location().From}, nil
		}
	case *ast.UnaryNode:
		switch n.Operator {
		case "+":
			return convertNode(n.Node)
		case "-":
			return convertCall(negationName, offset, n.Node)
		}
	case *ast.BinaryNode:
		name := strings.NewReplacer("**", "^", "and", "&&", "or", "||").Replace(n.Operator)
		if findOperation(name) != nil {
			return convertCall(name, offset, n.Left, n.Right)
		}
		return nil, &Error{offset, fmt.Errorf("a formula has no operator %q", n.Operator)}
	case *ast.ConditionalNode:
		return convertCall(ternaryName, offset, n.Cond, n.Exp1, n.Exp2)
	case *ast.BuiltinNode:
		return convertCall(n.Name, offset, n.Arguments...)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return convertCall(callee.Value, offset, n.Arguments...)
		}
	}
	return nil, &Error{offset, errors.New("a formula holds only numbers, names, operators and functions")}
}

func convertCall(name string, offset int, nodes ...ast.Node) (*Formula, error) {
	op := findOperation(name)
	if op == nil {
		return nil, &Error{offset, suggest.NewUnknownNameError("function", name, listFunctionNames())}
	}
	if len(nodes) != len(op.partials) {
		return nil, &Error{offset, fmt.Errorf("%s takes %d argument(s), not %d", name, len(op.partials), len(nodes))}
	}
	f := &Formula{op: op, args: make([]*Formula, len(nodes))}
	for i, node := range nodes {
		var err error
		if f.args[i], err = convertNode(node); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func newNumber(value float64) *Formula { return &Formula{number: value} }

func (f *Formula) isNumber(value float64) bool {
	return f.op == nil && f.variable == "" && f.number == value
}

// Variables returns the names that the formula uses, in order of first use.
func (f *Formula) Variables() []string {
	if f.variable != "" {
		return []string{f.variable}
	}
	var names []string
	for _, arg := range f.args {
		for _, name := range arg.Variables() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// String returns the formula in canonical form, which parses to the same formula.
func (f *Formula) String() string {
	switch {
	case f.variable != "":
		return f.variable
	case f.isNumber(math.Pi):
		return "pi"
	case f.op == nil:
		return strconv.FormatFloat(f.number, 'g', -1, 64)
	}
	precedence := f.op.precedence
	switch {
	case precedence == 0:
		args := make([]string, len(f.args))
		for i, arg := range f.args {
			args[i] = arg.String()
		}
		return f.op.name + "(" + strings.Join(args, ",") + ")"
	case f.op.name == negationName:
		return "-" + f.args[0].formatOperand(precedence)
	case f.op.name == ternaryName:
		return f.args[0].formatOperand(precedence) + " ? " + f.args[1].formatOperand(precedence) + " : " + f.args[2].formatOperand(precedence)
	case precedence == additivePrecedence || precedence == multiplicativePrecedence:
		return f.args[0].formatOperand(precedence-1) + f.op.name + f.args[1].formatOperand(precedence)
	}
	return f.args[0].formatOperand(precedence) + f.op.name + f.args[1].formatOperand(precedence)
}

// formatOperand returns the text, in parentheses unless it binds tighter than precedence.
func (f *Formula) formatOperand(precedence int) string {
	if f.op != nil && f.op.precedence != 0 && f.op.precedence <= precedence {
		return "(" + f.String() + ")"
	}
	return f.String()
}
