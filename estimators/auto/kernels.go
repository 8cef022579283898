package auto

import (
	"fmt"
	"slices"
	"strings"

	"montecarlo/estimators"
	"montecarlo/estimators/kernel"
	"montecarlo/systems"
)

// Each kernel has a part of infinite memory, so that all are fitted to the same rows.
const (
	linearKernel = "linear(dc)"
	fadingKernel = "nss(tc)"
	wienerKernel = "linear(dc) + gaussian(dc(60))"
)

const (
	// screeningSteps limits the tuning of a structure before the structures are compared.
	screeningSteps = 20
	// Above maxExactRows rows the low-rank solver is used: at lowRank for narx, and lowRank/2 for one kernel.
	maxExactRows, lowRank = 5000, 1024
	// minDeadTime is the shortest dead time that gets a delay. A prior absorbs a shorter one.
	minDeadTime = 8
	// maxNoiseOrder ends the autoregressive orders that are tried: 0, 1, 2, 4, 8.
	maxNoiseOrder = 8
)

// structure is a kernel with its options.
type structure struct {
	kernel                  string
	delay, noiseOrder, rank int
}

func (k structure) String() string {
	arguments := []string{k.kernel}
	if k.delay > 0 {
		arguments = append(arguments, fmt.Sprint("delay=", k.delay))
	}
	if k.noiseOrder > 0 {
		arguments = append(arguments, fmt.Sprintf("noise=ar(%d)", k.noiseOrder))
	}
	if k.rank > 0 {
		arguments = append(arguments, fmt.Sprint("rank=", k.rank))
	}
	if len(arguments) == 1 {
		return k.kernel
	}
	return "tune(" + strings.Join(arguments, ", ") + ")"
}

// kernelSearch is the part of a selection that finds kernels, with their delays, lags and noise orders.
type kernelSearch struct{ *selection }

// kernelCandidate is a roughly tuned kernel on the window.
type kernelCandidate struct {
	candidate
	structure
}

func selectBetter(a, b kernelCandidate) kernelCandidate {
	if b.score < a.score {
		return b
	}
	return a
}

// selectKernels returns the linear kernel and the best nonlinear one, each with its
// noise order. The other families, by increasing score, suggest the delay and the noise.
func (s kernelSearch) selectKernels(others []candidate) ([]kernelCandidate, error) {
	base := structure{delay: s.findMinDelay()}
	if len(others) > 0 && slices.ContainsFunc(others[:1], candidate.hasColouredNoise) {
		base.noiseOrder = 1
	}
	linear, nonlinear, err := s.screenSimpleKernels(base)
	if err != nil {
		return nil, err
	}
	if base.delay = findDeadTime(s.selection, others); base.delay >= minDeadTime {
		delayedLinear, delayedNonlinear, err := s.screenSimpleKernels(base)
		if err != nil {
			return nil, err
		}
		if min(delayedLinear.score, delayedNonlinear.score) < min(linear.score, nonlinear.score) {
			linear, nonlinear = delayedLinear, delayedNonlinear
			s.addNote("The input acts after a dead time of %d samples.", base.delay)
		}
	}
	base = linear.structure
	base.kernel = wienerKernel
	wiener, err := s.screen(base, nil)
	if err != nil {
		return nil, err
	}
	nonlinear = selectBetter(nonlinear, wiener)
	sparse, err := s.selectSparseKernel(base, min(linear.score, nonlinear.score))
	if err != nil {
		return nil, err
	}
	kernels := []kernelCandidate{linear, selectBetter(nonlinear, sparse)}
	if measureIrregularity(s.record) > maxRoundingIrregularity {
		continuous, err := s.screen(structure{kernel: "continuous"}, nil)
		if err != nil {
			return nil, err
		}
		kernels = slices.Insert(kernels, 0, continuous)
	}
	for i := range kernels {
		if kernels[i], err = s.selectNoiseOrder(kernels[i]); err != nil {
			return nil, err
		}
	}
	return kernels, nil
}

func (s kernelSearch) screenSimpleKernels(base structure) (linear, fading kernelCandidate, err error) {
	base.kernel = linearKernel
	if linear, err = s.screen(base, nil); err == nil {
		base.kernel = fadingKernel
		fading, err = s.screen(base, nil)
	}
	return linear, fading, err
}

// selectNoiseOrder doubles the autoregressive order while the score falls. If the
// first doubling does not help, it halves the order instead.
func (s kernelSearch) selectNoiseOrder(best kernelCandidate) (kernelCandidate, error) {
	first := best.noiseOrder
	for _, step := range []func(int) int{func(order int) int { return max(2*order, 1) }, func(order int) int { return order / 2 }} {
		for next := best.structure; ; {
			if next.noiseOrder = step(best.noiseOrder); next.noiseOrder == best.noiseOrder || next.noiseOrder > maxNoiseOrder {
				break
			}
			other, err := s.screen(next, best.model.Summary().Hyperparameters)
			if err != nil {
				return best, err
			}
			if !(other.score < best.score) {
				break
			}
			best = other
		}
		if best.noiseOrder != first {
			break
		}
	}
	return best, nil
}

func (s kernelSearch) compileNetwork(k structure) (estimators.Network, error) {
	compiled, err := s.compile(k.String())
	if err != nil {
		return estimators.Network{}, err
	}
	return compiled.(estimators.Network), nil
}

// screen tunes a structure roughly on the window, from a warm start if there is one.
func (s kernelSearch) screen(k structure, warmStart []estimators.Hyperparameter) (kernelCandidate, error) {
	network, err := s.compileNetwork(k)
	if err != nil {
		return kernelCandidate{}, err
	}
	network.Search.MaxSteps, network.WarmStart = screeningSteps, warmStart
	model, err := network.Fit(s.ctx, s.window)
	if err != nil {
		return kernelCandidate{}, err
	}
	return s.newKernelCandidate(k, network, model), nil
}

func (s kernelSearch) newKernelCandidate(k structure, network estimators.Network, model estimators.Model) kernelCandidate {
	c := kernelCandidate{newRestorableCandidate(s.ctx, k.String(), network, model), k}
	c.setScore(model.Summary().NLL, model.Summary().ActiveParameterCount, kernel.ClassifyLinearity(network.Kernel) != kernel.Nonlinear)
	c.needsLowRank = kernel.ClassifyLinearity(network.Kernel) != kernel.DiscreteTime
	c.finish = func(record systems.Record) (candidate, error) { return s.finishKernel(c, record) }
	return c
}

// finishKernel tunes a screened kernel fully. If the record is too long for an exact
// solution, it takes the low-rank solver, whose noise is white.
func (s kernelSearch) finishKernel(c kernelCandidate, record systems.Record) (candidate, error) {
	network, err := s.compileNetwork(c.structure)
	if err != nil {
		return candidate{}, err
	}
	if !network.UsesWeightSpace(record) && len(record.Measured(0)) > maxExactRows {
		c.noiseOrder, c.rank = 0, lowRank/2
		if network, err = s.compileNetwork(c.structure); err != nil {
			return candidate{}, err
		}
	}
	network.WarmStart = c.model.Summary().Hyperparameters
	model, err := network.Fit(s.ctx, record)
	if err != nil {
		return candidate{}, err
	}
	return s.newKernelCandidate(c.structure, network, model).candidate, nil
}
