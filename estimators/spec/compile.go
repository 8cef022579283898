package spec

import (
	"errors"
	"fmt"
	"slices"

	"montecarlo/estimators"
	"montecarlo/estimators/kernel"
	"montecarlo/internal/suggest"
)

// Options are the settings that apply to an expression but are not written in it.
type Options struct {
	// Raw leaves the data as they are, not centred, scaled or given an
	// intercept, unless the expression sets offsets.
	Raw bool
	// DiscardInitialRows makes initial=discard the default, as it is for raw data.
	DiscardInitialRows bool
	// BaseDirectory is the directory against which relative paths are resolved.
	BaseDirectory string
}

// Compiled is what an expression means. Exactly one of Estimator and Oracle is set.
type Compiled struct {
	// Canonical is the expression in canonical form, with no alias, and with
	// the options written into it.
	Canonical string
	// Dependencies is everything else that the fits depend on, such as a script's digest.
	Dependencies []string
	// AddedNames lists the names from AddKernel and AddEstimator that the expression uses.
	AddedNames []string
	// IsDiscreteTime reports that the expression uses lags, which assume uniformly sampled rows.
	IsDiscreteTime bool
	// Estimator sees identification data only.
	Estimator estimators.Estimator
	// Oracle is a family whose member is to be chosen by test fit.
	Oracle estimators.Family

	text    string
	root    term
	filters []kernel.Kernel
	// isContinuous reports a kernel in continuous time.
	isContinuous bool
}

// Bytes returns the memory that one fit of the given number of samples needs, or 0 if the
// estimator does not say.
func (c *Compiled) Bytes(samples int) int64 {
	var total int64
	if s, ok := c.Oracle.(estimators.MemoryEstimator); ok {
		total = s.Bytes(samples)
	} else if s, ok := c.Estimator.(estimators.MemoryEstimator); ok {
		total = s.Bytes(samples)
	}
	// A filter stores the lower triangle of its matrix and, within a product or another filter,
	// that of each derivative. The estimate doubles this, for previous matrices that are not yet
	// garbage collected.
	x := &kernel.Regressors{Channels: []kernel.Channel{{Signal: []float64{0, 1}, Lags: 1}}, Rows: []int{0, 1}}
	for _, k := range c.filters {
		matrices := 2 + len(k.Parameters(x))
		total += 8 * int64(samples) * int64(samples) * int64(matrices)
	}
	return total
}

// term is the meaning of a part of an expression.
type term struct {
	text      string
	prior     kernel.Prior
	kernel    kernel.Kernel
	estimator estimators.Estimator
	// valid and stable are nil for an estimator that has no kernel. A prior is
	// stable if it is absolutely summable.
	valid  func(inputs int) CheckResult
	stable func() CheckResult
}

// compiler builds one expression, and keeps its first error.
type compiler struct {
	*Language
	options Options
	result  *Compiled
	err     error

	// ranges are the expression's integer ranges. rangeValues holds the value of each while one
	// member of the family is built, and is otherwise nil.
	ranges      []integerRange
	rangeValues []int
	// sharedNames maps the name of a shared parameter to the node that gives its bounds, or else
	// to its first use.
	sharedNames map[string]*node
	// priorTexts holds the text of each named prior.
	priorTexts map[string]string
}

// Compile reads an expression. It does not test formulas: see Compiled.CheckValidity.
func (l *Language) Compile(text string, options Options) (*Compiled, error) {
	root, err := parse(text)
	if err == nil {
		err = l.expand(root)
	}
	if err != nil {
		return nil, err
	}
	result := &Compiled{text: text}
	c := &compiler{Language: l, options: options, result: result, priorTexts: map[string]string{}}
	c.collectSharedBounds(root)
	isOracle := root.kind == callNode && root.text == oracleName
	if isOracle {
		call := c.newCall(root)
		if root = call.takeRequired("estimator", "an estimator with a range, as in oracle(gaussian(plain(1..50)))"); c.err == nil {
			call.finish()
		}
	}
	if c.err == nil {
		result.root = c.buildEstimator(root)
	}
	result.Canonical = result.root.text
	family, isFamily := result.root.estimator.(estimators.Family)
	switch {
	case c.err != nil:
	case isOracle && len(c.ranges) == 0:
		c.failf(root.offset, "an oracle needs a range to choose from, as in plain(1..50)")
	case isOracle && len(c.ranges) > 1:
		c.failf(c.ranges[1].offset, "an oracle chooses one integer; to use it in two arguments, give both ranges one name, as in m in 1..50")
	case isOracle && isFamily:
		result.Canonical, result.Oracle = oracleName+"("+result.Canonical+")", family
	case isOracle:
		result.Canonical, result.Oracle = oracleName+"("+result.Canonical+")", buildFamily(c, root)
	case len(c.ranges) > 0 && !isFamily:
		result.Estimator = estimators.MarginalLikelihoodSelector{Sweep: buildFamily(c, root)}
	default:
		result.Estimator = result.root.estimator
	}
	if c.err != nil {
		return nil, c.err
	}
	return result, nil
}

func (c *compiler) newCall(n *node) *call {
	for i, arg := range n.args {
		if arg.key != "" && slices.ContainsFunc(n.args[:i], func(other *node) bool { return other.key == arg.key }) {
			c.failf(arg.keyOffset, "%s is given twice", arg.key)
		}
	}
	return &call{compiler: c, node: n, unreadArguments: slices.Clone(n.args)}
}

func (c *compiler) fail(offset int, cause error) {
	if c.err == nil {
		c.err = &syntaxError{c.result.text, offset, cause}
	}
}

func (c *compiler) failf(offset int, format string, args ...any) {
	c.fail(offset, fmt.Errorf(format, args...))
}

// buildEstimator builds an estimator. A kernel K stands for tune(K).
func (c *compiler) buildEstimator(n *node) term {
	t := c.build(n, Estimator)
	if t.estimator == nil {
		defaults := c.newCall(&node{})
		var network estimators.Network
		defaults.readRegressors(&network.Regressors)
		return buildNetwork(t, network, defaults.canonicalArguments)
	}
	return t
}

// build returns the meaning of n, which must suit a role. It is incomplete
// once there is an error.
func (c *compiler) build(n *node, role Role) term {
	if c.err != nil {
		return term{}
	}
	switch {
	case n.kind == nameNode || n.kind == callNode:
		return c.buildFunction(n, role)
	case role == Prior && n.kind == textNode:
		c.failf(n.offset, `a formula goes in prior("...")`)
	case role == Prior && n.kind == sumNode:
		return c.buildPriorSum(n)
	case role == Prior:
		c.failf(n.offset, "expected a lag prior, such as tc or plain(5)")
	case n.kind == sumNode:
		return c.buildSum(n)
	case n.kind == productNode:
		return c.buildProduct(n)
	case n.kind == textNode:
		c.failf(n.offset, "expected a kernel, without quotes")
	default:
		c.failf(n.offset, "expected a kernel; a constant one is written constant, and a weight goes before a later term of a sum")
	}
	return term{}
}

func (c *compiler) buildFunction(n *node, role Role) term {
	f, isKnown := c.findFunction(n)
	switch {
	case !isKnown && slices.Contains(c.listNames(Kernel, Estimator), n.text):
		c.failf(n.offset, "%s takes no arguments; list shows the expression that it stands for", n.text)
	case !isKnown:
		c.fail(n.offset, suggest.NewUnknownNameError(role.String(), n.text, c.listNames(min(role, Kernel), role)))
	case f.Role == Prior && role != Prior:
		c.failf(n.offset, "%[1]s is a lag prior, and needs a kernel function, as in linear(%[1]s) or nss(%[1]s)", n.text)
	case f.Name == oracleName:
		c.fail(n.offset, errors.New("an oracle must be outermost, as in oracle(tune(gaussian(plain(1..50)), by=loo))"))
	case f.Role > role:
		c.failf(n.offset, "expected a %s here, not the %s %s", role, f.Role, n.text)
	default:
		call := c.newCall(n)
		t := f.build(call)
		if text := call.finish(); t.text == "" {
			t.text = text
		}
		return t
	}
	return term{}
}
