package block

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/linalg"
)

const (
	// initialDamping is the Levenberg-Marquardt parameter at a start, and
	// minDamping the value below which the undamped step is taken.
	initialDamping, minDamping = 1e-2, 1e-7
	// minBasisSize and maxBasisSize bound the number of basis functions of a nonlinearity.
	minBasisSize, maxBasisSize = 12, 80
	// maxDampingTrials bounds the rejected steps of one iteration.
	maxDampingTrials = 8
	// toleranceAbsolute and tolerancePerSample give the decrease of the negative
	// log likelihood, in nats, below which an iteration counts as converged.
	toleranceAbsolute, tolerancePerSample = 0.05, 5e-5
)

// problem is the data and the limits of one optimization.
type problem struct {
	data *dataset
	// minNoiseOrder and maxNoiseOrder bound the order of the noise model.
	minNoiseOrder, maxNoiseOrder int
	// maxLags bounds the length of each filter.
	maxLags int
	// basisSize is the number of basis functions of a nonlinearity.
	basisSize int
	// fixedDeadTimes skips the tuning of dead times, to screen starts faster.
	fixedDeadTimes bool
}

// withData returns the problem on other data. The basis grows with the cube
// root of the sample count: 30 functions for 1000 samples.
func (p problem) withData(d *dataset) problem {
	p.data, p.basisSize = d, min(max(int(math.Round(3*math.Cbrt(float64(d.sampleCount)))), minBasisSize), maxBasisSize)
	return p
}

func (p problem) withWhiteNoise() problem {
	p.minNoiseOrder, p.maxNoiseOrder = 0, 0
	return p
}

// candidate is a cascade with its noise model and the state of its optimization.
type candidate struct {
	cascade
	noise            noiseModel
	degreesOfFreedom float64
	damping          float64
	// score is the negative log marginal likelihood plus BIC's penalty for the
	// hyperparameters. It is +Inf after a numerical failure.
	score     float64
	converged bool
}

func newCandidate(m cascade, noise noiseModel) *candidate {
	return &candidate{cascade: m, noise: noise, damping: initialDamping, score: math.Inf(1)}
}

func (c *candidate) clone() *candidate {
	clone := *c
	clone.cascade = c.cascade.clone()
	return &clone
}

// optimize resizes and normalizes the blocks, then iterates at most iterationLimit times.
func (c *candidate) optimize(ctx context.Context, p problem, iterationLimit int) error {
	c.resizeFilters(p)
	c.normalize(p.data, p.basisSize)
	c.assignOffsets()
	residuals := c.computeResiduals(p.data)
	c.converged = false
	for i := 0; i < iterationLimit && !c.converged; i++ {
		var err error
		if residuals, err = c.iterate(ctx, p, residuals); errors.Is(err, linalg.ErrNotPositive) {
			c.score = math.Inf(1)
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// iterate updates the noise model, the priors and the parameters in turn, and returns the new residuals.
func (c *candidate) iterate(ctx context.Context, p problem, residuals [][]float64) ([][]float64, error) {
	tolerance := toleranceAbsolute + tolerancePerSample*float64(p.data.sampleCount)
	components := c.listComponents()
	options := noiseOptions{p.minNoiseOrder, p.maxNoiseOrder, float64(c.computeMemory()) / 2}
	c.noise = estimateNoise(c.noise, p.data, residuals, c.degreesOfFreedom, options)
	equations, err := newNormalEquations(ctx, c.cascade, c.noise, p.data, residuals)
	if err != nil {
		return nil, err
	}
	current, err := newPosterior(ctx, equations, components, listPriors(components))
	if err != nil {
		return nil, err
	}
	derivatives := current.differentiate()
	tuned := current.tunePriors(ctx, derivatives, tolerance)
	if !p.fixedDeadTimes {
		tuned = tuned.tuneDeadTimes(ctx, c.listFilters())
	}
	c.degreesOfFreedom = derivatives.degreesOfFreedom
	for i, component := range components {
		component.prior = tuned.priors[i]
		component.tailPrecision = equations.computeTailPrecision(component)
	}
	residuals, decrease := c.takeDampedStep(ctx, p.data, tuned, residuals)

	score := tuned.nll - decrease + computeParameterPenalty(p.data)*float64(countHyperparameters(c.cascade, c.noise))
	c.converged = math.Abs(c.score-score) < tolerance && decrease < tolerance
	c.score = score
	return residuals, ctx.Err()
}

// countHyperparameters counts the hyperparameters of the priors and of the noise model, except the
// noise variance.
func countHyperparameters(m cascade, noise noiseModel) int {
	return hyperparameterCount*len(m.listComponents()) + noise.countParameters()
}

// takeDampedStep takes one Levenberg-Marquardt step on the regularized error, and
// returns the new residuals and the error's decrease.
func (c *candidate) takeDampedStep(ctx context.Context, d *dataset, p *posterior, residuals [][]float64) ([][]float64, float64) {
	filter := c.noise.newFilter()
	cost := p.equations.computeMisfit() + p.computePenalty(c.cascade)
	for range maxDampingTrials {
		step := p.step
		if c.damping >= minDamping {
			var err error
			if _, step, err = p.solve(ctx, c.damping); err != nil {
				break
			}
		}
		trial := c.addStep(step)
		trialResiduals := trial.computeResiduals(d)
		decrease := cost - p.equations.precision*filter.sumSquares(d, trialResiduals)/2 - p.computePenalty(trial)
		// The decrease that the quadratic model predicts is between 1 and 2 times this value.
		predicted := floats.Dot(step, p.negativeGradient) / 2
		switch ratio := decrease / predicted; {
		case ratio > 0.7:
			c.damping /= 10
		case !(ratio > 0.25):
			c.damping = max(5*c.damping, 100*minDamping)
		}
		if decrease > 0 {
			c.cascade = trial
			return trialResiduals, decrease
		}
		if predicted < toleranceAbsolute/10 {
			break
		}
	}
	c.damping = min(c.damping, initialDamping)
	return residuals, 0
}

// refine repeats optimize until it converges and no filter needs more lags, at most
// refinementRounds times.
func (c *candidate) refine(ctx context.Context, p problem) error {
	for range refinementRounds {
		if err := c.optimize(ctx, p, refinementIterations); err != nil {
			return err
		}
		if c.converged && !c.needsLongerFilter(p) {
			break
		}
	}
	return nil
}
