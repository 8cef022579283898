package auto

import (
	"slices"
	"strconv"
	"strings"
)

// These add a nonlinear part, with a weight for each of its lags, to a linear system.
const (
	smoothKernel   = "linear(dc) + gaussian(ard(%d))"
	volterraKernel = "linear(dc) + polynomial(ard(%d), degree=2, c=0) + polynomial(ard(%d), degree=3, c=0)"
)

const (
	// initialLagCount is the memory that is tried first, with at most one lag per rowsPerLag rows.
	initialLagCount, rowsPerLag = 24, 10
	// maxScoreGap is the excess of smoothKernel's score over the incumbent's, in nats, from which
	// volterraKernel is skipped.
	maxScoreGap = 100
	// lagPenalty is the gain, in nats, for which a lag is kept. An irrelevant lag gains
	// a quarter of a nat on average.
	lagPenalty = 1.0
	// maxTruncationLoss is the loss, in nats, at which a memory is shortened no further.
	maxTruncationLoss = 30
)

// selectSparseKernel returns the better of the kernels with a weight per lag. If smoothKernel
// does not score below incumbentScore, irrelevant lags may have masked the relevant ones, so a second
// search has fewer. If it does, and keeps over 3/4 of its lags, the second has more.
func (s kernelSearch) selectSparseKernel(base structure, incumbentScore float64) (kernelCandidate, error) {
	maxLagCount := max(len(s.window.Measured(0))/(rowsPerLag*len(s.window.Inputs)), 1)
	firstCount := min(initialLagCount, maxLagCount)
	best, lagCounts, err := s.selectLags(base, smoothKernel, firstCount)
	if err != nil {
		return best, err
	}
	secondCount := firstCount
	if best.score >= incumbentScore {
		secondCount = min(initialLagCount/3, maxLagCount)
	} else if lagCounts[0] > firstCount*3/4 {
		secondCount = min(2*initialLagCount, maxLagCount)
	}
	if secondCount != firstCount {
		second, secondCounts, err := s.selectLags(base, smoothKernel, secondCount)
		if err != nil {
			return best, err
		}
		if second.score < best.score {
			best, lagCounts = second, secondCounts
		}
	}
	if best.score >= incumbentScore+maxScoreGap {
		return best, nil
	}
	volterra, _, err := s.selectLags(base, volterraKernel, lagCounts[0], lagCounts[0])
	if err != nil {
		return best, err
	}
	return selectBetter(best, volterra), nil
}

// selectLags screens a kernel that has a memory for each %d in its format. Then it
// shortens each memory in turn to what the data need, at fixed hyperparameters.
func (s kernelSearch) selectLags(k structure, format string, memories ...int) (kernelCandidate, []int, error) {
	k.kernel = formatKernel(format, memories)
	best, err := s.screen(k, nil)
	if err != nil {
		return best, nil, err
	}
	for i := range memories {
		shorter := slices.Clone(memories)
		for shorter[i]--; shorter[i] > 0; shorter[i]-- {
			k.kernel = formatKernel(format, shorter)
			network, err := s.compileNetwork(k)
			if err != nil {
				return best, nil, err
			}
			// An error here means that the shorter kernel has no Cholesky factor at this γ.
			summary := best.model.Summary()
			model, err := network.Restore(s.ctx, s.window, summary.Hyperparameters)
			if err != nil || model.Summary().NLL > summary.NLL+maxTruncationLoss {
				break
			}
			if model.Summary().NLL < summary.NLL+lagPenalty*float64(memories[i]-shorter[i]) {
				best, memories[i] = s.newKernelCandidate(k, network, model), shorter[i]
			}
		}
	}
	return best, memories, s.ctx.Err()
}

func formatKernel(format string, memories []int) string {
	for _, memory := range memories {
		format = strings.Replace(format, "%d", strconv.Itoa(memory), 1)
	}
	return format
}
