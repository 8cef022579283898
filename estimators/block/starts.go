package block

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/parallel"
)

const (
	// startLags is the length of a start's filter that does not come from the linear model.
	startLags = 22
	// resonatorCount resonators with poles of modulus resonatorRadius span the frequencies from 0 to π.
	resonatorCount, resonatorRadius = 9, 0.75
)

// evaluateHermite returns the Hermite polynomial of degree 2 or 3, scaled to unit
// variance for a standard normal x, with which it is uncorrelated.
func evaluateHermite(degree int, x float64) float64 {
	if degree == 2 {
		return (x*x - 1) / math.Sqrt2
	}
	return x * (x*x - 3) / math.Sqrt(6)
}

// residualFit is a regression of the linear model's residuals on θ ⊗ evaluateHermite(degree, g ⊗
// u), for a fixed g.
type residualFit struct {
	// inputResponses holds g, scaled so that g ⊗ u has unit mean square.
	inputResponses [][]float64
	degree         int
	outputResponse []float64
	// nll is the negative log marginal likelihood of the regression for θ.
	nll float64
}

func newImpulse() []float64 { return resizeSlice([]float64{1}, minLags) }

// listTrialFilters returns the filters g of the residual fits: the linear model, and for each
// input an impulse and a bank of resonators in two phases.
func listTrialFilters(model cascade) [][][]float64 {
	linear := model.listInputResponses()
	bank := [][]float64{newImpulse()}
	for k := range resonatorCount {
		frequency := math.Pi * float64(k) / (resonatorCount - 1)
		inPhase, quadrature := make([]float64, startLags), make([]float64, startLags)
		for lag := range inPhase {
			envelope := math.Pow(resonatorRadius, float64(lag))
			inPhase[lag], quadrature[lag] = envelope*math.Cos(frequency*float64(lag)), envelope*math.Sin(frequency*float64(lag+1))
		}
		if bank = append(bank, inPhase); k > 0 && k < resonatorCount-1 {
			bank = append(bank, quadrature)
		}
	}
	filters := [][][]float64{linear}
	for input, g := range model.branches[0].inputFilters {
		// If the linear part is weak, its estimated dead time is too long, so g is delayed by minLags
		// fewer samples than that, and θ models any remaining delay.
		delay := max(g.prior.deadTime-minLags, 0)
		for _, response := range bank {
			responses := slices.Repeat([][]float64{make([]float64, minLags)}, len(linear))
			responses[input] = shiftResponse(response, delay)
			filters = append(filters, responses)
		}
	}
	return filters
}

// fitResiduals returns a residualFit for each trial filter and degree, in order of decreasing
// likelihood. They detect a nonlinear path that does not appear in the linear model, as when f is
// even or the passbands of g and θ do not overlap.
func fitResiduals(ctx context.Context, p problem, linear *candidate) ([]residualFit, error) {
	residuals := linear.computeResiduals(p.data)
	var residualFits []residualFit
	for _, responses := range listTrialFilters(linear.cascade) {
		residualFits = append(residualFits, residualFit{inputResponses: responses, degree: 2}, residualFit{inputResponses: responses, degree: 3})
	}
	inner := parallel.WithCoreCount(ctx, 1)
	err := parallel.For(ctx, len(residualFits), func(_, i int) { residualFits[i].estimateOutputFilter(inner, p, linear.noise, residuals) })
	residualFits = slices.DeleteFunc(residualFits, func(p residualFit) bool { return p.outputResponse == nil })
	slices.SortStableFunc(residualFits, func(a, b residualFit) int { return cmp.Compare(a.nll, b.nll) })
	return residualFits, err
}

// estimateOutputFilter estimates θ. It leaves outputResponse nil if the regression fails.
func (r *residualFit) estimateOutputFilter(ctx context.Context, p problem, noise noiseModel, residuals [][]float64) {
	lagCount := min(startLags, p.maxLags)
	path := newCascade(WienerHammerstein, r.inputResponses, make([]float64, lagCount))
	path.resizeFilters(p)
	path.normalize(p.data, minBasisSize)
	r.inputResponses = path.listInputResponses()

	derived := *p.data
	derived.inputs = [][]float64{make([]float64, len(p.data.output))}
	for _, c := range p.data.chunks {
		for i, x := range path.branches[0].filterInputs(p.data, c) {
			derived.inputs[0][c.start-lagCount+1+i] = evaluateHermite(r.degree, x)
		}
	}
	regression := newCascade(Linear, [][]float64{make([]float64, lagCount)}, nil)
	equations, err := newNormalEquations(ctx, regression, noise, &derived, residuals)
	if err != nil {
		return
	}
	// The prior lets θ explain about half of the disturbance's variance.
	scale := math.Sqrt(noise.computeAutocovariance(1)[0] / 12)
	posterior, err := newPosterior(ctx, equations, regression.listComponents(), []prior{newPrior(scale, 0.1, 0)})
	if err == nil {
		r.outputResponse, r.nll = posterior.step[:lagCount], posterior.computeLinearisedNLL()
	}
}

// newStart returns the cascade of a structure that is nearest to the residual fit.
func (r residualFit) newStart(structure Structure) cascade {
	gain, responses := 1.0, slices.Clone(r.inputResponses)
	switch structure {
	case Wiener:
		lag := findRiseLag(r.outputResponse, 1)
		gain = r.outputResponse[lag]
		for input, response := range responses {
			responses[input] = shiftResponse(response, lag)
		}
	case Hammerstein:
		responses = slices.Repeat([][]float64{r.outputResponse}, len(responses))
	}
	m := newCascade(structure, responses, r.outputResponse)
	for _, b := range m.branches {
		f := b.nonlinearity
		f.values = f.grid.interpolate(func(x float64) float64 { return gain * evaluateHermite(r.degree, x) }, len(f.values))
	}
	return m
}

// findRiseLag returns the first lag at which a response's magnitude reaches a fraction of its peak.
func findRiseLag(response []float64, fraction float64) int {
	threshold := fraction * floats.Norm(response, math.Inf(1))
	return max(slices.IndexFunc(response, func(tap float64) bool { return math.Abs(tap) >= threshold }), 0)
}

// shiftResponse returns a response delayed by lag, or advanced and truncated if lag is negative.
func shiftResponse(response []float64, lag int) []float64 {
	if lag < 0 {
		return resizeSlice(response[min(-lag, len(response)):], len(response))
	}
	return slices.Concat(make([]float64, lag), response)
}

// startSource is a linear model and the fits of its residuals, from which nonlinear starts are
// built.
type startSource struct {
	linear       *candidate
	residualFits []residualFit
	// white reports that its starts are first optimized under white noise.
	white bool
}

func listStartSources(ctx context.Context, p problem, fits linearFits) ([]startSource, error) {
	sources := []startSource{{linear: fits.best}}
	if fits.white != nil {
		sources = append(sources, startSource{linear: fits.white, white: true})
	}
	for i, o := range sources {
		var err error
		if sources[i].residualFits, err = fitResiduals(ctx, p, o.linear); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// listStarts returns the cascades of a structure that equal the linear model, and those of the
// best residual fits: residualFitCount for Wiener-Hammerstein, and otherwise one.
func (o startSource) listStarts(structure Structure, residualFitCount int) []*candidate {
	responses := o.linear.listInputResponses()
	starts := []cascade{newCascade(structure, responses, newImpulse())}
	if structure == WienerHammerstein {
		for input, response := range responses {
			impulses := slices.Repeat([][]float64{make([]float64, minLags)}, len(responses))
			impulses[input] = newImpulse()
			starts = append(starts, newCascade(structure, impulses, response))
		}
	} else {
		residualFitCount = 1
	}
	for _, r := range o.residualFits[:min(residualFitCount, len(o.residualFits))] {
		starts = append(starts, r.newStart(structure))
	}
	var candidates []*candidate
	for _, start := range starts {
		start.intercept = o.linear.intercept
		candidates = append(candidates, newCandidate(start, o.linear.noise))
	}
	return candidates
}
