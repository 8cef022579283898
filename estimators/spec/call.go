package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"montecarlo/internal/suggest"
)

// call holds the arguments of one use of a Function, and collects their canonical text. An argument is
// read by its key, or by position if the Function allows that. The read functions also add their
// argument to that text, except readInteger and readQuoted, whose callers do.
type call struct {
	*compiler
	node               *node
	unreadArguments    []*node
	acceptedKeys       []string
	canonicalArguments []string
}

// takeNamed returns the argument with a key, or nil.
func (c *call) takeNamed(key string) *node {
	if key != "" {
		c.acceptedKeys = append(c.acceptedKeys, key)
	}
	i := slices.IndexFunc(c.unreadArguments, func(arg *node) bool { return arg.key == key })
	if i < 0 {
		return nil
	}
	arg := c.unreadArguments[i]
	c.unreadArguments = slices.Delete(c.unreadArguments, i, i+1)
	return arg
}

// takeNext returns the argument with a key, or else the first with none, or nil.
func (c *call) takeNext(key string) *node {
	if arg := c.takeNamed(key); arg != nil {
		return arg
	}
	return c.takeNamed("")
}

// takeRequired is takeNext for a required argument. If that is absent, it records an error with
// the description and returns the call's node, never nil.
func (c *call) takeRequired(key, description string) *node {
	if arg := c.takeNext(key); arg != nil {
		return arg
	}
	c.failf(c.node.offset, "%s needs %s", c.node.text, description)
	return c.node
}

// writeArgument adds an argument to the canonical text, with its key unless that is "".
func (c *call) writeArgument(key, value string) {
	if key != "" {
		value = key + "=" + value
	}
	c.canonicalArguments = append(c.canonicalArguments, value)
}

// formatText returns the canonical text of the arguments that have been read.
func (c *call) formatText() string { return formatCall(c.node.text, c.canonicalArguments) }

func formatCall(name string, args []string) string {
	if len(args) == 0 {
		return name
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// finish rejects any argument that the function did not take, and returns its text.
func (c *call) finish() string {
	if len(c.unreadArguments) == 0 {
		return c.formatText()
	}
	f, _ := c.findFunction(c.node)
	switch arg := c.unreadArguments[0]; {
	case arg.key == "":
		c.failf(arg.offset, "unexpected argument; the usage is %s", f.Usage)
	case suggest.FindNearest(arg.key, c.acceptedKeys) != "":
		c.fail(arg.keyOffset, suggest.NewUnknownNameError("argument", arg.key, c.acceptedKeys))
	default:
		c.failf(arg.keyOffset, "%s has no argument %s; the usage is %s", f.Name, arg.key, f.Usage)
	}
	return ""
}

// buildArgument builds an argument that is a prior or a kernel, and adds it to the canonical text.
func (c *call) buildArgument(key string, arg *node, role Role) term {
	t := c.build(arg, role)
	c.writeArgument(key, t.text)
	return t
}

// readQuoted returns the text of an argument in quotes.
func (c *call) readQuoted(arg *node) string {
	if arg.kind != textNode {
		c.failf(arg.offset, "expected text in quotes")
	}
	return arg.text
}

func quote(text string) string {
	if strings.Contains(text, `"`) {
		return "'" + text + "'"
	}
	return `"` + text + `"`
}

// readChoice returns the index in choices of the value of key, or fallback if key is absent. It
// adds the choice to the canonical text unless the index is 0.
func (c *call) readChoice(key string, fallback int, choices ...string) int {
	selected := fallback
	if arg := c.takeNamed(key); arg != nil {
		if selected = slices.Index(choices, arg.text); selected < 0 || (arg.kind != nameNode && arg.kind != textNode) {
			c.failf(arg.offset, "%s must be one of %s", key, strings.Join(choices, ", "))
			return 0
		}
	}
	if selected != 0 {
		c.writeArgument(key, choices[selected])
	}
	return selected
}

// readInteger reads an integer or a range of them. For a range it returns the current value while a
// family member is built, and otherwise the upper bound.
func (c *call) readInteger(key string, arg *node, d domain) (value int, text string) {
	n := c.resolveName(arg)
	if (n.kind != numberNode && n.kind != rangeNode) || !d.contains(n.low) || !d.contains(n.high) {
		c.failf(arg.offset, "%s must be %s, or a range of them", key, d.text)
		return 1, ""
	}
	if n.kind == numberNode {
		return int(n.low), formatNumber(n.low)
	}
	i := slices.IndexFunc(c.ranges, func(r integerRange) bool { return r.node == n || (n.text != "" && r.text == n.text) })
	if c.rangeValues != nil {
		return c.rangeValues[i], strconv.Itoa(c.rangeValues[i])
	}
	if i < 0 {
		name := cmp.Or(n.text, key)
		if slices.ContainsFunc(c.ranges, func(r integerRange) bool { return r.name == name }) {
			name += "_" + strconv.Itoa(len(c.ranges)+1)
		}
		c.ranges = append(c.ranges, integerRange{n, name})
	}
	// Even 5..5 stays a range, since a family is tuned differently from one network.
	return int(n.high), formatRange(n)
}

// readNumber returns the value of key, or 0 if key is absent.
func (c *call) readNumber(key string, d domain) float64 {
	arg := c.takeNamed(key)
	if arg == nil {
		return 0
	}
	if arg.kind != numberNode || !d.contains(arg.low) {
		c.failf(arg.offset, "%s must be %s", key, d.text)
		return 0
	}
	c.writeArgument(key, formatNumber(arg.low))
	return arg.low
}

func formatNumber(value float64) string {
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(value, 'g', -1, 64))
}
