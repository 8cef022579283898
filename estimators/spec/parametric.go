package spec

import (
	"fmt"

	"montecarlo/estimators/parametric"
)

func listParametricFunctions() []Function {
	return []Function{
		{parametric.ARXName, parametric.ARXName + "(NA, nb=, delay=, offsets=)",
			"ARX by least squares; free-run error selects the orders", Estimator, buildARX},
		{parametric.OEName, parametric.OEName + "(NA, nb=, delay=, noise=, offsets=)",
			"output error, or Box-Jenkins with noise=; BIC selects the orders", Estimator, buildOE},
		{parametric.NARXName, parametric.NARXName + "(NA, nb=, delay=, degree=, offsets=)",
			"polynomial NARX by forward selection", Estimator, buildPolynomialNARX},
	}
}

func buildARX(c *call) term {
	return term{estimator: parametric.ARX{
		NA: readOrderRange(c), NB: readInputLagCount(c), Delay: readDelayConstraint(c), IsRaw: readIsRaw(c),
	}}
}

func buildOE(c *call) term {
	return term{estimator: parametric.OE{
		NA: readOrderRange(c), NB: readInputLagCount(c), Delay: readDelayConstraint(c),
		Noise: readNoiseOrderRange(c), IsRaw: readIsRaw(c),
	}}
}

func buildPolynomialNARX(c *call) term {
	na := readOrderRange(c)
	if len(c.ranges) > 0 {
		c.failf(c.ranges[0].offset, "%s takes no range; leave NA out to have it selected", parametric.NARXName)
	}
	return term{estimator: parametric.NARX{
		NA: na.Max, NB: readInputLagCount(c).Max, Delay: readDelayConstraint(c),
		Degree: int(c.readNumber("degree", newIntegerDomain(parametric.MaxDegree))), IsRaw: readIsRaw(c),
	}}
}

// readOrderRange reads NA, an integer or a range. It is zero if absent.
func readOrderRange(c *call) parametric.Range {
	c.result.IsDiscreteTime = true
	arg := c.takeNext("na")
	if arg == nil {
		return parametric.Range{}
	}
	highest, text := c.readInteger("na", arg, newIntegerDomain(parametric.MaxOrder))
	c.writeArgument("", text)
	if len(c.ranges) > 0 {
		return parametric.Range{Min: int(c.ranges[0].low), Max: highest}
	}
	return parametric.NewFixedRange(highest)
}

// readInputLagCount reads nb. It is zero if absent.
func readInputLagCount(c *call) parametric.Range {
	arg := c.takeNext("nb")
	if arg == nil {
		return parametric.Range{}
	}
	if allowed := newIntegerDomain(parametric.MaxOrder + 1); arg.kind != numberNode || !allowed.contains(arg.low) {
		c.failf(arg.offset, "nb must be %s", allowed.text)
		return parametric.Range{}
	}
	c.writeArgument("nb", formatNumber(arg.low))
	return parametric.NewFixedRange(int(arg.low))
}

// readDelayConstraint reads delay=, which is selected if absent.
func readDelayConstraint(c *call) parametric.Delay {
	writtenCount := len(c.canonicalArguments)
	delay := c.readDelay()
	return parametric.Delay{Min: delay, IsFixed: len(c.canonicalArguments) > writtenCount}
}

// readNoiseOrderRange reads noise=white, noise=ar(P) or noise=auto.
func readNoiseOrderRange(c *call) parametric.Range {
	switch arg := c.takeNamed("noise"); {
	case arg == nil || (arg.kind == nameNode && arg.text == "white"):
	case arg.kind == nameNode && arg.text == "auto":
		c.writeArgument("noise", arg.text)
		return parametric.AutoNoise
	case parseAutoregressiveOrder(arg, parametric.MaxNoiseOrder) > 0:
		order := parseAutoregressiveOrder(arg, parametric.MaxNoiseOrder)
		c.writeArgument("noise", fmt.Sprintf("ar(%d)", order))
		return parametric.NewFixedRange(order)
	default:
		c.failf(arg.offset, "noise must be white, auto, or ar(P) with P from 1 to %d", parametric.MaxNoiseOrder)
	}
	return parametric.Range{}
}

// readIsRaw reads offsets=intercept or offsets=raw.
func readIsRaw(c *call) bool {
	fallback := 0
	if c.options.Raw {
		fallback = 1
	}
	return c.readChoice("offsets", fallback, "intercept", "raw") == 1
}
