package auto

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"montecarlo/estimators"
	"montecarlo/estimators/block"
	"montecarlo/estimators/diagnostics"
	"montecarlo/estimators/ensemble"
	"montecarlo/estimators/parametric"
	"montecarlo/systems"
)

// NARXKernels are the members of the estimator narx.
const NARXKernels = "linear(tc, outputs=di(8)), gaussian(tc, outputs=di(4)), matern52(tc, outputs=di(2)), matern32(tc, outputs=tc(16)), " +
	"gaussian(dc, outputs=dc(16)), linear(tc, outputs=di(4)) + gaussian(tc, outputs=di(4))"

const (
	// probeKernel tests whether past outputs predict what the inputs do not.
	probeKernel = "gaussian(di(8), outputs=di(4))"
	// arxKernel is a regularized ARX model.
	arxKernel = "linear(tc, outputs=di(8))"
	// minValidationRows is the minimum number of rows for cross-validation.
	minValidationRows = 4 * initialRowCount
	// minEvidence is the gain in held-out log likelihood, in nats, for which another model
	// replaces the most likely one. It allows for the other models' having been selected on the same rows.
	minEvidence = 4
)

func formatNARX(delay, sampleCount int) string {
	options := fmt.Sprintf("lags=100, delay=%d", delay)
	if sampleCount > maxExactRows {
		options += fmt.Sprint(", rank=", lowRank)
	}
	return "freerun(" + NARXKernels + ", " + options + ")"
}

// selectModel returns the most likely model on the whole record, unless it may be a poor
// simulator. It is adequate if its residuals are white, past outputs add nothing,
// and the rows outside the window agree.
func (s *selection) selectModel() (candidate, error) {
	if _, isUnstable := diagnostics.FindUnstablePole(s.record); isUnstable {
		s.addNote("The plant has a pole outside the unit circle, which only a model of past outputs can have.")
		return s.fitARX()
	}
	r, err := s.rankByLikelihood()
	if err != nil {
		return candidate{}, err
	}
	best, rowCount := r.candidates[0], len(s.record.Measured(0))
	if len(r.candidates) == 1 || rowCount < minValidationRows {
		return best.finish(s.record)
	}
	probe, err := kernelSearch{s}.screen(structure{kernel: probeKernel, delay: r.delay}, nil)
	doPastOutputsHelp := err == nil && probe.score/float64(probe.model.Summary().Samples) < best.score/float64(len(s.window.Measured(0)))
	// A linear model of a long record is always validated, since that takes little time.
	if !best.hasColouredNoise() && !doPastOutputsHelp && (rowCount <= maxWindowRows || !best.isLinear) {
		finished, err := best.finish(s.record)
		if rowCount <= maxWindowRows || err == nil && s.agreesWithWindow(finished, best) {
			return finished, err
		}
		r.candidates[0].finish = func(systems.Record) (candidate, error) { return finished, err }
	}
	// A window may not show a nonlinearity of the whole record, except as coloured residuals.
	return s.selectBySimulation(r, !best.isLinear || doPastOutputsHelp || (rowCount > maxWindowRows && best.hasColouredNoise()))
}

// agreesWithWindow reports that a model of the whole record has white residuals, and their variance is
// within three standard errors of that of the model of the window.
func (s *selection) agreesWithWindow(finished, screened candidate) bool {
	logRatio := math.Log(finished.model.Summary().NoiseVariance / screened.model.Summary().NoiseVariance)
	if finished.hasColouredNoise() || !(math.Abs(logRatio) < 3*math.Sqrt(2.0/maxWindowRows)) {
		return false
	}
	rows := s.record.Measured(0)
	innovations, err := diagnostics.ComputeInnovations(s.ctx, finished.model, s.record, rows)
	return err == nil && diagnostics.FitAutoregression(innovations, s.record.Segments()).Order() == 0
}

// selectBySimulation returns the most likely model, unless another one, or a weighted
// mean of several, has a clearly lower error in free runs on held-out rows.
func (s *selection) selectBySimulation(r ranking, isNonlinear bool) (candidate, error) {
	candidates, err := s.fitFinalists(r, isNonlinear)
	if err != nil {
		return candidate{}, err
	}
	folds, heldOutErrors := splitFolds(s.record), make([][]float64, len(candidates))
	for i, c := range candidates {
		if heldOutErrors[i] = computeHeldOutErrors(s.ctx, s.record, c, folds); s.ctx.Err() != nil {
			return candidate{}, s.ctx.Err()
		}
	}
	weights, ensembleErrors := ensemble.SelectGreedy(pruneErrors(heldOutErrors))
	incumbentRMSE, ensembleRMSE := computeRMSE(heldOutErrors[0]), computeRMSE(ensembleErrors)
	// In closed loop the simulation error is biased, and the likelihood of a linear model is
	// not. So that model stays, unless it simulates worse than the output's mean does.
	if s.isClosedLoop && !isNonlinear && incumbentRMSE < computeOutputStdDev(s.record) {
		return candidates[0], nil
	}
	if ensembleErrors == nil || (heldOutErrors[0] != nil && countIndependentErrors(heldOutErrors[0])*math.Log(incumbentRMSE/ensembleRMSE) < minEvidence) {
		s.addNote("No model simulates held-out rows clearly better (RMSE %.3g against %.3g).", ensembleRMSE, incumbentRMSE)
		return candidates[0], nil
	}
	selected, err := combine(candidates, weights, findFallback(candidates, weights, heldOutErrors))
	s.addNote("In free runs on held-out rows %s has an RMSE of %.3g against its %.3g, and replaces it.", selected.name, ensembleRMSE, incumbentRMSE)
	return selected, err
}

// fitFinalists fits the ranked families, and the models that are made for simulation, to
// the whole record. The most likely one comes first. Nonlinear ones take part if isNonlinear.
func (s *selection) fitFinalists(r ranking, isNonlinear bool) ([]candidate, error) {
	var fits []func() (candidate, error)
	for i, c := range r.candidates {
		if i == 0 || c.isLinear || (isNonlinear && (!c.needsLowRank || len(s.record.Measured(0)) <= maxExactRows)) {
			fits = append(fits, func() (candidate, error) { return c.finish(s.record) })
		}
	}
	fits = append(fits, s.fitARX, func() (candidate, error) { return s.fitRegularizedARX(r.delay) })
	if isNonlinear {
		fits = append(fits,
			func() (candidate, error) {
				return fitBlockOriented(s.ctx, block.Estimator{Delay: s.findMinDelay(), NoiseOrder: 1}, s.record)
			},
			func() (candidate, error) {
				return fitBlockOriented(s.ctx, block.Estimator{Delay: s.findMinDelay(), NoiseOrder: block.WhiteNoise}, s.record)
			},
			func() (candidate, error) { return s.fitNARX(r.delay) })
	}
	var finalists []candidate
	var firstErr error
	for i, fit := range fits {
		c, err := fit()
		if err == nil {
			finalists = append(finalists, c)
		} else if firstErr = cmp.Or(firstErr, err); i == 0 {
			s.addNote("%s is left out, since its fit to the whole record failed: %v.", r.candidates[0].name, err)
		}
	}
	if finalists == nil {
		return nil, firstErr
	}
	return finalists, s.ctx.Err()
}

func (s *selection) fitARX() (candidate, error) {
	e := parametric.ARX{Delay: parametric.Delay{Min: s.findMinDelay()}, IsRaw: s.Options.Raw}
	return fitParametric(s.ctx, parametric.ARXName, e, s.record)
}

func (s *selection) fitRegularizedARX(delay int) (candidate, error) {
	c, err := kernelSearch{s}.screen(structure{kernel: arxKernel, delay: delay}, nil)
	if err != nil {
		return candidate{}, err
	}
	return c.finish(s.record)
}

func (s *selection) fitNARX(delay int) (candidate, error) {
	e, err := s.compile(formatNARX(delay, len(s.record.Measured(0))))
	if err != nil {
		return candidate{}, err
	}
	model, err := e.Fit(s.ctx, s.record)
	if err != nil {
		return candidate{}, err
	}
	name := "narx"
	if len(s.record.Measured(0)) > maxExactRows {
		name += " (by the low-rank solver)"
	}
	return newRestorableCandidate(s.ctx, name, e.(estimators.Restorer), model), nil
}

// findFallback returns -1, unless every candidate with a weight has past outputs and so
// may diverge. It then returns the index of the best one that has none.
func findFallback(candidates []candidate, weights []float64, heldOutErrors [][]float64) int {
	best := -1
	for i, c := range candidates {
		switch {
		case c.model.Summary().Feedback:
		case weights[i] > 0:
			return -1
		case best < 0 || computeRMSE(heldOutErrors[i]) < computeRMSE(heldOutErrors[best]):
			best = i
		}
	}
	return best
}

// combine returns the weighted mean of the candidates that have a weight, with the
// fallback as a member of weight zero.
func combine(all []candidate, allWeights []float64, fallbackIndex int) (c candidate, err error) {
	var members []candidate
	var weights []float64
	var names []string
	for i, weight := range allWeights {
		if weight > 0 || i == fallbackIndex {
			members, weights = append(members, all[i]), append(weights, weight)
		}
		if weight == 1 {
			names = append(names, all[i].name)
		} else if weight > 0 {
			names = append(names, fmt.Sprintf("%.1f %s", weight, all[i].name))
		}
	}
	if len(members) == 1 {
		return members[0], nil
	}
	average := func(getModel func(candidate) (estimators.Model, error)) (estimators.Model, error) {
		models, structures := make([]estimators.Model, len(members)), make([]string, len(members))
		for i, member := range members {
			var err error
			if models[i], err = getModel(member); err != nil {
				return nil, err
			}
			structures[i] = models[i].Summary().Structure
		}
		return ensemble.Combine("ensemble("+strings.Join(structures, ", ")+")", models, weights)
	}
	c.name = strings.Join(names, " + ")
	c.refit = func(record systems.Record) (estimators.Model, error) {
		return average(func(member candidate) (estimators.Model, error) { return member.refit(record) })
	}
	c.model, err = average(func(member candidate) (estimators.Model, error) { return member.model, nil })
	return c, err
}
