package spec

import (
	"montecarlo/estimators"
	"montecarlo/estimators/ensemble"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
)

const (
	oracleName = "oracle"
	maxStarts  = 1000
	// maxEnsembleSize limits the members of freerun and ensemble.
	maxEnsembleSize = 20
)

func listNetworkFunctions() []Function {
	return []Function{
		{"tune", "tune(K, noise=, delay=, rank=, by=, starts=, gamma=, decay=, offsets=, initial=, lags=)", "a kernel, its noise model, and how to tune them", Estimator, buildTune},
		{oracleName, "oracle(K)", "chooses K's range, such as plain(1..50), by test fit", Estimator, nil},
		{"freerun", "freerun(K, ..., delay=, rank=, offsets=, initial=, lags=)", "an ensemble of kernels, tuned by held-out free runs", Estimator, buildFreeRun},
		{"ensemble", "ensemble(E, ...)", "the mean of several estimators' predictions", Estimator, buildAverage},
		{"ls", "ls(M, delay=, offsets=, initial=)", "least squares on M lags; BIC chooses in a range", Estimator, buildLeastSquares},
	}
}

func buildTune(c *call) term {
	k := c.build(c.takeRequired("kernel", "a kernel"), Kernel)
	var n estimators.Network
	n.Criterion = []solver.Criterion{solver.Likelihood, solver.LeaveOneOut}[c.readChoice("by", 0, "likelihood", "loo")]
	n.Search.StartCount = int(c.readNumber("starts", newIntegerDomain(maxStarts)))
	n.Gamma = readGamma(c)
	if n.GammaDecay = c.readNumber("decay", domain{"from 0 to 1", func(v float64) bool { return 0 <= v && v <= 1 }}); n.GammaDecay > 0 && !n.Gamma.Bounded {
		c.failf(c.node.offset, "decay scales a given gamma by N^-decay, so it needs gamma=")
	}
	n.Lags = int(c.readNumber("lags", newIntegerDomain(maxMemory)))
	c.readRegressors(&n.Regressors)
	if n.Noise = c.readNoise(); n.Noise.Order() > 0 && n.Criterion == solver.LeaveOneOut {
		c.failf(c.node.offset, "by=loo needs white noise, since it would predict each output from the noise on its neighbours")
	}
	if n.Rank = c.readRank(); n.Rank > 0 && (n.Noise.Order() > 0 || n.Criterion == solver.LeaveOneOut) {
		c.failf(c.node.offset, "rank= needs white noise and by=likelihood")
	}
	if n.Delay > 0 && c.result.isContinuous {
		c.failf(c.node.offset, "delay counts rows, and so does not apply to the kernel continuous")
	}
	return buildNetwork(k, n, c.canonicalArguments)
}

// readGamma reads the constraint on γ, which is no parameter of the kernel.
func readGamma(c *call) kernel.Constraint {
	arg := c.takeNamed("gamma")
	if arg == nil {
		return kernel.Constraint{}
	}
	s, text := c.parseConstraint("gamma", arg, positiveDomain)
	if s.Group != "" {
		c.failf(arg.offset, "gamma cannot be shared; give it a value or bounds")
	}
	c.writeArgument("gamma", text)
	return s
}

// buildNetwork completes the regularization network of a kernel.
func buildNetwork(k term, n estimators.Network, options []string) term {
	if len(options) > 0 {
		k.text = formatCall("tune", append([]string{k.text}, options...))
	}
	n.Kernel, n.Structure = k.kernel, k.text
	return term{text: k.text, estimator: n, valid: k.valid, stable: k.stable}
}

func buildFreeRun(c *call) term {
	var kernels []term
	for arg := c.takeRequired("kernel", "one or more kernels"); arg != nil && c.err == nil; arg = c.takeNamed("") {
		if kernels = append(kernels, c.buildArgument("", arg, Kernel)); len(kernels) > maxEnsembleSize {
			c.failf(arg.offset, "freerun takes at most %d kernels", maxEnsembleSize)
		}
	}
	if len(c.ranges) > 0 {
		c.failf(c.ranges[0].offset, "freerun takes no range; give it a kernel for each value")
	}
	config := estimators.Regressors{Lags: int(c.readNumber("lags", newIntegerDomain(maxMemory)))}
	c.readRegressors(&config)
	rank := c.readRank()
	e := ensemble.Estimator{Structure: c.formatText()}
	for _, k := range kernels {
		e.Networks = append(e.Networks, estimators.Network{Kernel: k.kernel, Regressors: config, Rank: rank})
	}
	return newEnsembleTerm(e, e.Structure, kernels)
}

func buildAverage(c *call) term {
	var e ensemble.Average
	var members []term
	for arg := c.takeRequired("estimator", "one or more estimators"); arg != nil && c.err == nil; arg = c.takeNamed("") {
		member := c.buildEstimator(arg)
		restorable, ok := member.estimator.(ensemble.Member)
		switch {
		case len(c.ranges) > 0:
			c.failf(c.ranges[0].offset, "ensemble takes no range; give it an estimator for each value")
		case !ok:
			c.failf(arg.offset, "ensemble takes only estimators whose models can be saved")
		case len(e.Members) == maxEnsembleSize:
			c.failf(arg.offset, "ensemble takes at most %d estimators", maxEnsembleSize)
		}
		c.writeArgument("", member.text)
		if e.Members = append(e.Members, restorable); member.valid != nil {
			members = append(members, member)
		}
	}
	if e.Structure = c.formatText(); members == nil {
		return term{estimator: e}
	}
	return newEnsembleTerm(e, e.Structure, members)
}

func newEnsembleTerm(e estimators.Estimator, text string, members []term) term {
	return term{
		estimator: e,
		valid: func(inputs int) CheckResult {
			return combineValidity(members, inputs).conclude(text, "fits each kernel on its own")
		},
		stable: func() CheckResult { return combineStability(members).conclude(text, "a weighted mean of their models") },
	}
}

// buildLeastSquares passes a range of memories to the estimator instead of building a family,
// since one factorisation fits them all.
func buildLeastSquares(c *call) term {
	c.result.IsDiscreteTime = true
	longest, text := c.readInteger("m", c.takeRequired("m", "a memory, as in ls(50)"), newIntegerDomain(maxMemory))
	c.writeArgument("", text)
	e, shortest := estimators.LeastSquares{}, longest
	c.readRegressors(&e.Regressors)
	if len(c.ranges) > 0 {
		shortest = int(c.ranges[0].low)
	}
	for m := shortest; m <= longest; m++ {
		e.Memories = append(e.Memories, m)
	}
	e.Structure = c.formatText()
	return term{estimator: e}
}
