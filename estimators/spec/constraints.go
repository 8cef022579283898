package spec

import (
	"fmt"
	"math"

	"montecarlo/estimators/kernel"
)

// domain is the values that an argument may take.
type domain struct {
	text     string
	contains func(float64) bool
}

// maxMagnitude bounds the size of a parameter, so that its square is finite.
const maxMagnitude = 1e100

var (
	realDomain        = domain{"a number within ±1e100", func(v float64) bool { return math.Abs(v) <= maxMagnitude }}
	positiveDomain    = domain{"above 0 (from 1e-100 to 1e100)", func(v float64) bool { return 1/maxMagnitude <= v && v <= maxMagnitude }}
	nonNegativeDomain = domain{"a number from 0 to 1e100", func(v float64) bool { return 0 <= v && v <= maxMagnitude }}
	decayDomain       = domain{"strictly between 0 and 1", func(v float64) bool { return 0 < v && v < 1 }}
	correlationDomain = domain{"strictly between -1 and 1", func(v float64) bool { return -1 < v && v < 1 }}
)

func newIntegerDomain(high int) domain {
	return domain{fmt.Sprintf("an integer from 1 to %d", high), func(v float64) bool {
		return v == math.Trunc(v) && 1 <= v && v <= float64(high)
	}}
}

// collectSharedBounds notes where each name is given its bounds, as in a in 0.5..0.9.
func (c *compiler) collectSharedBounds(root *node) {
	c.sharedNames = map[string]*node{}
	root.walk(func(n *node) {
		if n.kind != rangeNode || n.text == "" {
			return
		}
		if first, ok := c.sharedNames[n.text]; ok && (first.low != n.low || first.high != n.high) {
			c.failf(n.offset, "%s already has the bounds %s", n.text, formatRange(first))
		}
		c.sharedNames[n.text] = n
	})
}

// resolveName returns the range that a name stands for, or else the argument itself.
func (c *compiler) resolveName(arg *node) *node {
	if first, ok := c.sharedNames[arg.text]; ok && arg.kind == nameNode && first.kind == rangeNode {
		return first
	}
	return arg
}

func formatRange(n *node) string {
	text := formatNumber(n.low) + ".." + formatNumber(n.high)
	if n.text != "" {
		return n.text + " in " + text
	}
	return text
}

// readConstraint returns the constraint on the tuned parameter key, which is zero if key is
// absent.
func (c *call) readConstraint(key string, d domain) kernel.Constraint {
	arg := c.takeNamed(key)
	if arg == nil {
		return kernel.Constraint{}
	}
	s, text := c.parseConstraint(key, arg, d)
	c.writeArgument(key, text)
	return s
}

// parseConstraint reads a value (0.9), bounds (0.5..0.9), a name that ties
// parameters together (a), or both (a in 0.5..0.9).
func (c *compiler) parseConstraint(key string, arg *node, d domain) (s kernel.Constraint, text string) {
	switch n := c.resolveName(arg); n.kind {
	case numberNode, rangeNode:
		if !d.contains(n.low) || !d.contains(n.high) {
			c.failf(arg.offset, "%s must be %s", key, d.text)
		}
		s = kernel.Between(n.low, n.high)
		s.Group = n.text
		if n.low == n.high && n.text == "" {
			return s, formatNumber(n.low)
		}
		return s, formatRange(n)
	case nameNode:
		if first, ok := c.sharedNames[n.text]; !ok {
			c.sharedNames[n.text] = n
		} else if first.key != key {
			c.failf(arg.offset, "%s ties %s to %s, so it needs bounds that suit both: %[1]s in LOW..HIGH", n.text, key, first.key)
		}
		return kernel.Constraint{Group: n.text}, n.text
	}
	c.failf(arg.offset, "%s takes a value (0.9), bounds (0.5..0.9) or the name of a shared parameter (a)", key)
	return s, ""
}
