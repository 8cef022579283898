package auto

import (
	"cmp"
	"math"
	"slices"

	"montecarlo/estimators"
	"montecarlo/estimators/block"
	"montecarlo/estimators/parametric"
	"montecarlo/internal/numeric"
	"montecarlo/internal/parallel"
	"montecarlo/systems"
)

const (
	// maxWindowRows is the number of rows on which likelihoods are compared.
	maxWindowRows = 1500
	// The continuous-time kernel is a candidate if measureIrregularity exceeds maxRoundingIrregularity,
	// which rounded timestamps can cause, and the only candidate from minGapIrregularity on.
	maxRoundingIrregularity, minGapIrregularity = 0.01, 0.5
)

// ranking holds the best model of each family, by increasing score.
type ranking struct {
	candidates []candidate
	// delay is the first input lag of the kernels.
	delay int
}

// selectWindow hides all but the last maxWindowRows outputs.
func selectWindow(record systems.Record) systems.Record {
	rows := record.Measured(0)
	return record.WithoutOutputs(rows[:max(len(rows)-maxWindowRows, 0)])
}

// rankByLikelihood fits every family that simulates from the inputs to the same rows.
func (s *selection) rankByLikelihood() (r ranking, err error) {
	if measureIrregularity(s.record) >= minGapIrregularity {
		s.addNote("The sampling is nonuniform, which only the kernel continuous allows.")
		c, err := kernelSearch{s}.screen(structure{kernel: "continuous"}, nil)
		return ranking{candidates: []candidate{c.candidate}}, err
	}
	minDelay := s.findMinDelay()
	r.candidates, err = s.fitAll(
		func(s *selection) (candidate, error) {
			return fitBlockOriented(s.ctx, block.Estimator{Delay: minDelay}, s.window)
		},
		func(s *selection) (candidate, error) {
			e := parametric.OE{Noise: parametric.AutoNoise, Delay: parametric.Delay{Min: minDelay}, IsRaw: s.Options.Raw}
			return fitParametric(s.ctx, parametric.OEName+"(noise=auto)", e, s.window)
		},
		func(s *selection) (candidate, error) {
			e := parametric.NARX{Delay: parametric.Delay{Min: minDelay}, IsRaw: s.Options.Raw}
			return fitParametric(s.ctx, parametric.NARXName, e, s.window)
		})
	if err != nil {
		return r, err
	}
	slices.SortStableFunc(r.candidates, compareScores)
	kernels, err := kernelSearch{s}.selectKernels(r.candidates)
	if err != nil {
		return r, err
	}
	for _, k := range kernels {
		r.candidates, r.delay = append(r.candidates, k.candidate), k.delay
	}
	// A linear block-oriented model would only repeat the linear kernel.
	r.candidates = slices.DeleteFunc(r.candidates, func(c candidate) bool {
		model, ok := c.model.(*block.Model)
		return !numeric.IsFinite(c.score) || (ok && model.Structure() == block.Linear)
	})
	slices.SortStableFunc(r.candidates, compareScores)
	if best := r.candidates[0]; len(r.candidates) > 1 {
		s.addNote("By penalised likelihood on %d rows, %s is best, %.0f nats ahead of %s.",
			len(s.window.Measured(0)), best.name, r.candidates[1].score-best.score, r.candidates[1].name)
	}
	return r, nil
}

// measureIrregularity returns the largest relative deviation of a sampling interval from its segment's median.
func measureIrregularity(record systems.Record) (irregularity float64) {
	for _, segment := range record.Segments() {
		if record.Times == nil || segment.End-segment.Start < 2 {
			continue
		}
		_, median := systems.Instants(record.Times[segment.Start:segment.End]).FindGap()
		for t := segment.Start + 1; t < segment.End; t++ {
			irregularity = max(irregularity, math.Abs((record.Times[t]-record.Times[t-1])/median-1))
		}
	}
	return irregularity
}

func compareScores(a, b candidate) int { return cmp.Compare(a.score, b.score) }

// findMinDelay returns 1 in closed loop, where the likelihood is valid only with a delay.
func (s *selection) findMinDelay() int {
	if s.isClosedLoop {
		return 1
	}
	return 0
}

// fitAll runs some fits in parallel. It leaves out those that fail, as a family does
// if the record is too short for it.
func (s *selection) fitAll(fits ...func(*selection) (candidate, error)) ([]candidate, error) {
	candidates, own := make([]candidate, len(fits)), *s
	own.ctx = parallel.WithCoreCount(s.ctx, parallel.CoreCount(s.ctx)/len(fits))
	err := parallel.For(s.ctx, len(fits), func(_, i int) {
		if c, err := fits[i](&own); err == nil && !math.IsNaN(c.score) {
			candidates[i] = c
		}
	})
	return slices.DeleteFunc(candidates, func(c candidate) bool { return c.model == nil }), err
}

// findDeadTime returns the least delay among the inputs of the first linear parametric candidate
// without past outputs, or 0 if there is none.
func findDeadTime(s *selection, candidates []candidate) int {
	for _, c := range candidates {
		linear, ok := c.model.(estimators.LinearPart)
		if _, isParametric := c.model.(parametric.Model); !ok || !isParametric || c.model.Summary().Feedback {
			continue
		}
		functions, err := linear.TransferFunctions(s.ctx)
		if err != nil {
			continue
		}
		deadTime := math.MaxInt
		for _, function := range functions {
			deadTime = min(deadTime, slices.IndexFunc(function.Numerator, func(b float64) bool { return b != 0 }))
		}
		return max(deadTime, 0)
	}
	return 0
}
