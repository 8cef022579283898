package spec

import (
	"strings"

	"montecarlo/estimators/kernel"
)

// flatten returns the operands of n, and those of any node of the same kind among them.
func flatten(n *node, kind kind) []*node {
	if n.kind != kind {
		return []*node{n}
	}
	var operands []*node
	for _, arg := range n.args {
		operands = append(operands, flatten(arg, kind)...)
	}
	return operands
}

// buildSum builds a + b + ..., where a later term may begin with its weight: a + 0.5*b.
func (c *compiler) buildSum(n *node) term {
	terms, weights, text := c.buildSummands(n, c.buildFactors)
	sum := kernel.Sum{Weights: weights}
	for _, t := range terms {
		sum.Terms = append(sum.Terms, t.kernel)
	}
	result := newSumTerm(terms, text, "a sum of stable kernels (Proposition 12)")
	result.kernel = sum
	return result
}

// buildSummands returns the terms of a sum, the weight of each after the first, and the sum's text.
func (c *compiler) buildSummands(n *node, buildTerm func(factors []*node, weighted bool) term) (terms []term, weights []kernel.Constraint, text string) {
	var texts []string
	for i, operand := range flatten(n, sumNode) {
		weight, prefix, factors := c.splitWeight(operand, i)
		t := buildTerm(factors, prefix != "")
		if terms, texts = append(terms, t), append(texts, prefix+t.text); i > 0 {
			weights = append(weights, weight)
		}
	}
	return terms, weights, strings.Join(texts, " + ")
}

// newSumTerm returns the text and the property checks of a sum of kernels or of priors.
func newSumTerm(terms []term, text, stabilityReason string) term {
	return term{
		text: text,
		valid: func(inputs int) CheckResult {
			return combineValidity(terms, inputs).conclude(text, "a sum with positive weights")
		},
		stable: func() CheckResult { return combineStability(terms).conclude(text, stabilityReason) },
	}
}

// splitWeight returns the weight with which the term at an index of a sum begins, if
// it has one, that weight's text, and the remaining factors.
func (c *compiler) splitWeight(operand *node, index int) (weight kernel.Constraint, prefix string, factors []*node) {
	factors = flatten(operand, productNode)
	first := factors[0]
	if len(factors) == 1 || (first.kind != numberNode && first.kind != rangeNode) {
		return weight, "", factors
	}
	if index == 0 {
		c.failf(first.offset, "the first term of a sum has weight 1, and the others are relative to it")
	}
	weight, prefix = c.parseConstraint("a weight", first, positiveDomain)
	return weight, prefix + " * ", factors[1:]
}

// buildPriorSum builds a sum of lag priors, with weights as in a sum of kernels.
func (c *compiler) buildPriorSum(n *node) term {
	terms, weights, text := c.buildSummands(n, func(factors []*node, _ bool) term {
		if len(factors) > 1 || factors[0].kind == sumNode {
			c.failf(factors[len(factors)-1].offset, "lag priors can be added, but not multiplied")
		}
		return c.build(factors[0], Prior)
	})
	sum := kernel.PriorSum{Weights: weights}
	for _, t := range terms {
		sum.Terms = append(sum.Terms, t.prior)
	}
	result := newSumTerm(terms, text, "a sum of summable priors")
	result.prior = sum
	return result
}

func (c *compiler) buildProduct(n *node) term { return c.buildFactors(flatten(n, productNode), false) }

// buildFactors builds the product of one or more kernels.
func (c *compiler) buildFactors(nodes []*node, weighted bool) term {
	var factors []kernel.Kernel
	var terms []term
	var texts []string
	for _, n := range nodes {
		t := c.build(n, Kernel)
		if n.kind == sumNode && (weighted || len(nodes) > 1) {
			t.text = "(" + t.text + ")"
		}
		terms, texts, factors = append(terms, t), append(texts, t.text), append(factors, t.kernel)
	}
	if len(terms) == 1 {
		return terms[0]
	}
	text := strings.Join(texts, " * ")
	return term{
		text: text, kernel: kernel.Multiply(factors...),
		valid: func(inputs int) CheckResult {
			return combineValidity(terms, inputs).conclude(text, "a product of kernels")
		},
		stable: func() CheckResult {
			return combineStability(terms).makeFailureInconclusive().conclude(text, "a product of stable kernels (Proposition 12)")
		},
	}
}
