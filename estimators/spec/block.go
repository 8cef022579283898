package spec

import "montecarlo/estimators/block"

// maxBlockLags bounds lags=. An iteration's cost is cubic in the lags.
const maxBlockLags = 2000

func listBlockFunctions() []Function {
	return []Function{{
		block.Name, block.Name + "(structure=, delay=, lags=, noise=)",
		"a Wiener, Hammerstein or Wiener-Hammerstein model", Estimator, buildBlockOriented,
	}}
}

func buildBlockOriented(c *call) term {
	c.result.IsDiscreteTime = true
	e := block.Estimator{
		Structure:  block.Structure(c.readChoice("structure", 0, block.StructureNames()...)),
		Delay:      c.readDelay(),
		MaxLags:    int(c.readNumber("lags", newIntegerDomain(maxBlockLags))),
		NoiseOrder: readBlockNoiseOrder(c),
	}
	return term{text: e.String(), estimator: e}
}

// readBlockNoiseOrder reads noise=white or noise=ar(P).
func readBlockNoiseOrder(c *call) int {
	switch arg := c.takeNamed("noise"); {
	case arg == nil:
		return 0
	case arg.kind == nameNode && arg.text == "white":
		return block.WhiteNoise
	case parseAutoregressiveOrder(arg, block.MaxNoiseOrder) > 0:
		return parseAutoregressiveOrder(arg, block.MaxNoiseOrder)
	default:
		c.failf(arg.offset, "noise must be white, or ar(P) with P from 1 to %d", block.MaxNoiseOrder)
		return 0
	}
}
