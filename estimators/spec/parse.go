package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The grammar. Saved models hold expressions, so changes must be backward compatible.
//
//	sum      = product {"+" product}
//	product  = factor {"*" factor}
//	factor   = name ["(" [argument {"," argument}] ")" | "in" range]
//	         | number | range | text | "(" sum ")"
//	argument = [name "="] sum
//	range    = number ".." number
//
// The parser of package formula is not reused: it has no named arguments, and would parse nss-di
// as a subtraction.

// Limits on an expression.
const (
	maxLength = 10_000
	maxDepth  = 50
)

var (
	nameToken   = regexp.MustCompile(`^[\pL_][\pL\d_]*(?:-[\pL\d_]+)*`)
	inToken     = regexp.MustCompile(`^in\b`)
	numberToken = regexp.MustCompile(`^-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?`)
	textToken   = regexp.MustCompile(`^(?:"[^"]*"|'[^']*')`)
)

func isName(text string) bool { return text != "" && nameToken.FindString(text) == text }

type kind int

const (
	nameNode    kind = iota // nss
	callNode                // nss(tc)
	numberNode              // 0.9, in low and high
	rangeNode               // 1..50, or with a name: m in 1..50
	textNode                // "a^i"
	sumNode                 // a + b
	productNode             // a * b
)

type node struct {
	kind      kind
	offset    int
	text      string // a name, or what stands between quotes
	low, high float64
	args      []*node
	key       string // the name of a named argument
	keyOffset int
}

// parser keeps its first error, after which it sees no more text.
type parser struct {
	text   string
	offset int
	depth  int
	err    error
}

func parse(text string) (*node, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("the expression is longer than %d bytes", maxLength)
	}
	p := &parser{text: text}
	root := p.parseSum()
	if rest := p.skipSpace(); strings.HasPrefix(rest, ",") {
		p.fail(errors.New("unexpected comma; options of the whole estimator go in tune(KERNEL, ...)"))
	} else if rest != "" {
		p.failExpected(`"+", "*" or the end`)
	}
	return root, p.err
}

// skipSpace advances past white space, and returns the remaining text.
func (p *parser) skipSpace() string {
	if p.err != nil {
		return ""
	}
	rest := strings.TrimLeftFunc(p.text[p.offset:], unicode.IsSpace)
	p.offset = len(p.text) - len(rest)
	return rest
}

func (p *parser) accept(symbol string) bool {
	found := strings.HasPrefix(p.skipSpace(), symbol)
	if found {
		p.offset += len(symbol)
	}
	return found
}

func (p *parser) match(token *regexp.Regexp) string {
	found := token.FindString(p.skipSpace())
	p.offset += len(found)
	return found
}

func (p *parser) fail(cause error) {
	if p.err == nil {
		p.err = &syntaxError{p.text, p.offset, cause}
	}
}

func (p *parser) failExpected(description string) {
	next, _ := utf8.DecodeRuneInString(p.skipSpace())
	switch {
	case p.skipSpace() == "":
		p.fail(fmt.Errorf("the expression ends where it needs %s", description))
	case strings.ContainsRune("^/-", next):
		p.fail(fmt.Errorf(`unexpected "%c"; kernels combine by + and *, and a formula goes in quotes`, next))
	default:
		p.fail(fmt.Errorf("expected %s, not %q", description, string(next)))
	}
}

func (p *parser) parseSum() *node {
	if p.depth++; p.depth > maxDepth {
		p.fail(fmt.Errorf("parentheses are nested more than %d deep", maxDepth))
	}
	defer func() { p.depth-- }()
	return p.parseChain(sumNode, "+", func() *node { return p.parseChain(productNode, "*", p.parseFactor) })
}

func (p *parser) parseChain(kind kind, operator string, operand func() *node) *node {
	args := []*node{operand()}
	for p.accept(operator) {
		args = append(args, operand())
	}
	if len(args) == 1 {
		return args[0]
	}
	return &node{kind: kind, offset: args[0].offset, args: args}
}

func (p *parser) parseFactor() *node {
	rest := p.skipSpace()
	n := &node{offset: p.offset}
	switch {
	case p.accept("("):
		n = p.parseSum()
		if !p.accept(")") {
			p.failExpected(`")"`)
		}
	case numberToken.MatchString(rest):
		p.parseNumberOrRange(n)
	case strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, `'`):
		if quoted := p.match(textToken); quoted != "" {
			n.kind, n.text = textNode, quoted[1:len(quoted)-1]
		} else {
			p.fail(errors.New("this quote is never closed"))
		}
	default:
		if n.text = p.match(nameToken); n.text == "" {
			p.failExpected("a name or a value")
		} else if p.accept("(") {
			p.parseArguments(n)
		} else if p.match(inToken) != "" {
			if p.parseNumberOrRange(n); n.kind != rangeNode {
				p.failExpected(`".."`)
			}
		}
	}
	return n
}

func (p *parser) parseArguments(call *node) {
	call.kind = callNode
	for p.err == nil && !p.accept(")") {
		if len(call.args) > 0 && !p.accept(",") {
			p.failExpected(`"," or ")"`)
		}
		key := p.match(nameToken)
		keyOffset := p.offset - len(key)
		if key == "" || !p.accept("=") {
			key, p.offset = "", keyOffset
		}
		arg := p.parseSum()
		arg.key, arg.keyOffset = key, keyOffset
		call.args = append(call.args, arg)
	}
}

// parseNumberOrRange reads a number or a range into n.
func (p *parser) parseNumberOrRange(n *node) {
	n.kind, n.low = numberNode, p.parseNumber()
	n.high = n.low
	if !p.accept("..") {
		return
	}
	if n.kind, n.high = rangeNode, p.parseNumber(); p.err == nil && n.low > n.high {
		p.offset = n.offset
		p.fail(errors.New("the lower bound of a range must not exceed its upper bound"))
	}
}

func (p *parser) parseNumber() float64 {
	token := p.match(numberToken)
	value, err := strconv.ParseFloat(token, 64)
	if token == "" {
		p.failExpected("a number")
	} else if err != nil {
		p.offset -= len(token)
		p.fail(errors.New("this number is too large"))
	}
	return value + 0 // -0 becomes 0
}
