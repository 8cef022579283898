package spec

import (
	"fmt"

	"montecarlo/estimators"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/noise"
)

const (
	maxDelay      = 100_000
	maxNoiseOrder = 20
	maxRank       = 100_000
)

// readRegressors reads the options that select the rows and the lags.
func (c *call) readRegressors(config *estimators.Regressors) {
	if c.options.Raw {
		config.Offsets = regressors.Raw
	}
	config.Offsets = regressors.Offsets(c.readChoice("offsets", int(config.Offsets), "intercept", "mean", "raw"))
	// The first choice is the default, which the canonical text omits. For raw data it is discard,
	// as in the paper.
	names, treatments := []string{"estimate", "discard"}, []regressors.Initial{regressors.EstimateTransient, regressors.DiscardInitialRows}
	fallback := 0
	if config.Offsets == regressors.Raw {
		names[0], names[1], treatments[0], treatments[1] = names[1], names[0], treatments[1], treatments[0]
	} else if c.options.DiscardInitialRows {
		fallback = 1
	}
	config.Initial = treatments[c.readChoice("initial", fallback, names...)]
	config.Delay = c.readDelay()
}

// readDelay reads the first input lag.
func (c *call) readDelay() int {
	return int(c.readNumber("delay", domain{fmt.Sprintf("an integer from 0 to %d", maxDelay), func(v float64) bool {
		return v == 0 || newIntegerDomain(maxDelay).contains(v)
	}}))
}

// readRank reads the number of inducing rows.
func (c *call) readRank() int { return int(c.readNumber("rank", newIntegerDomain(maxRank))) }

// readNoise reads noise=white, noise=ar(P) or noise=drift.
func (c *call) readNoise() noise.Process {
	switch arg := c.takeNamed("noise"); {
	case arg == nil || (arg.kind == nameNode && arg.text == "white"):
	case arg.kind == nameNode && arg.text == "drift":
		c.writeArgument("noise", arg.text)
		return noise.Drift{}
	case parseAutoregressiveOrder(arg, maxNoiseOrder) > 0:
		order := parseAutoregressiveOrder(arg, maxNoiseOrder)
		c.writeArgument("noise", fmt.Sprintf("ar(%d)", order))
		return noise.Autoregressive{Lags: order}
	default:
		c.failf(arg.offset, "noise must be white, drift, or ar(P) with P from 1 to %d", maxNoiseOrder)
	}
	return noise.White{}
}

// parseAutoregressiveOrder returns the P of ar(P), or 0 unless the argument is that with P up to maxOrder.
func parseAutoregressiveOrder(arg *node, maxOrder int) int {
	if arg.kind != callNode || arg.text != "ar" || len(arg.args) != 1 {
		return 0
	}
	if order := arg.args[0]; order.key == "" && order.kind == numberNode && newIntegerDomain(maxOrder).contains(order.low) {
		return int(order.low)
	}
	return 0
}
