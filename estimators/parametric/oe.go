package parametric

import (
	"context"
	"errors"

	"montecarlo/estimators"
	"montecarlo/estimators/diagnostics"
	"montecarlo/internal/lti"
	"montecarlo/systems"
)

// OEName is the name of OE in the expression language.
const OEName = "oe"

// defaultMaxPoles is the highest order that OE tries by default.
const defaultMaxPoles = 20

// AutoNoise is the range of noise orders of noise=auto.
var AutoNoise = Range{0, 8}

// OE estimates y = (Σ_i B_i(q) u_i(t - delay_i) + c)/A(q) + e/D(q) by the
// prediction-error method, with one initial state per segment. The roots of A lie
// in the closed unit disc. The zero value selects all orders, with D = 1.
type OE struct {
	// NA is the allowed degrees of A, and NB the allowed numbers of coefficients of each B.
	NA, NB Range
	Delay  Delay
	// Noise is the allowed degrees of D. If one is positive and feedback is
	// detected, a selected delay is at least 1.
	Noise Range
	// IsRaw omits c.
	IsRaw bool
}

// Fit implements estimators.Estimator.
func (e OE) Fit(ctx context.Context, identification systems.Record) (estimators.Model, error) {
	return e.Select(ctx, identification)
}

// Select implements Selector.
func (e OE) Select(ctx context.Context, identification systems.Record) (Model, error) {
	search, best, err := e.search(ctx, identification)
	if err != nil {
		return nil, err
	}
	model, err := search.buildConvergedModel(ctx, best)
	if err != nil {
		return nil, err
	}
	if search.na.Min < search.na.Max && best.na == search.na.Max {
		model.summary.Flags = append(model.summary.Flags, "na at upper bound")
	}
	return model, nil
}

func (e OE) search(ctx context.Context, identification systems.Record) (oeSearch, *oePoint, error) {
	data, err := newDataset(identification, e.IsRaw)
	if err != nil {
		return oeSearch{}, nil, err
	}
	search := oeSearch{
		oeProblem: oeProblem{data, e.Noise}, delay: e.Delay,
		na: e.NA.orDefault(Range{1, defaultMaxPoles}), nb: e.NB.orDefault(Range{1, MaxOrder + 1}),
	}
	if e.Noise.Max > 0 && e.Delay == (Delay{}) && diagnostics.DetectFeedback(identification) {
		search.delay.Min = 1
	}
	delayCandidates := search.delay.listCandidates(identification)
	if e.Noise.Max > 0 || (search.na.Min == search.na.Max && search.nb.Min == search.nb.Max) {
		return search, search.selectStructure(ctx, delayCandidates, nil), ctx.Err()
	}
	// Under a white noise model, extra poles would fit a coloured disturbance. A Box-Jenkins fit
	// estimates its autocorrelation, which sets the varianceInflation of the BIC.
	coloured := search
	coloured.noiseOrders = AutoNoise
	pilot := coloured.selectStructure(ctx, delayCandidates, nil)
	if ctx.Err() != nil || pilot.noise.Order() == 0 {
		return search, pilot, ctx.Err()
	}
	search.dataset = data.withVarianceInflation(pilot.splitResiduals())
	start := search.minimizeCriterion(ctx, search.evaluate(pilot.oeStructure, pilot.freeFactor, lti.NewAutoregression(nil)), coarseRule)
	return search, search.selectStructure(ctx, delayCandidates, start), ctx.Err()
}

// Candidates implements estimators.Family, with one model for each degree of A.
// All have the delays that Select chooses. Unless NB is fixed, each has as many
// zeros as poles, or one fewer after a delay.
func (e OE) Candidates(ctx context.Context, identification systems.Record) ([]estimators.Candidate, error) {
	search, selected, err := e.search(ctx, identification)
	if err != nil {
		return nil, err
	}
	var candidates []estimators.Candidate
	var point *oePoint
	starts := newBalancedReduction(search.dataset, selected.delays)
	for order := 1; order <= search.na.Max; order++ {
		nb := order + 1 - min(selected.delays[0], 1)
		point = search.fitOrder(ctx, orders{order, search.nb.clamp(nb), selected.delays}, point, starts)
		if order < search.na.Min {
			continue
		}
		member := point
		if order == selected.na {
			member = chooseBetter(point, selected)
		}
		model, err := search.buildConvergedModel(ctx, member)
		if err != nil && (ctx.Err() != nil || len(candidates) == 0) {
			return nil, err
		} else if err == nil {
			candidates = append(candidates, estimators.Candidate{Name: "na", Value: order, Model: model})
		}
	}
	return candidates, nil
}

// Restore implements estimators.Restorer. It reads A and D, and solves for the
// numerators and the constant, which they determine.
func (e OE) Restore(_ context.Context, identification systems.Record, hyperparameters []estimators.Hyperparameter) (estimators.Model, error) {
	data, err := newDataset(identification, e.IsRaw)
	if err != nil {
		return nil, err
	}
	reader := hyperparameterReader{list: hyperparameters}
	structure := oeStructure{
		orders:         reader.readOrders(identification),
		hasIntegrator:  reader.readInteger(integratorName, Range{0, 1}) == 1,
		holdsPresample: reader.readInteger(heldPresampleName, Range{0, 1}) == 1,
	}
	a := reader.readSeries("a", structure.na)
	d := reader.readSeries("d", reader.readInteger("nd", Range{0, MaxNoiseOrder}))
	if reader.err != nil {
		return nil, reader.err
	}
	model, err := newOEModel(data, structure, a, d)
	if err != nil {
		return nil, err
	}
	return model, nil
}

// newNoiseProcess returns the process e/D.
func newNoiseProcess(d lti.Monic) (lti.Autoregression, error) {
	reflections, isStable := d.Reflections()
	if !isStable {
		return lti.Autoregression{}, errors.New("the noise polynomial D has a root on or outside the unit circle")
	}
	return lti.NewAutoregression(reflections), nil
}

// Bytes implements Selector. The search holds the signals of a few points at once.
func (e OE) Bytes(samples int) int64 { return 16<<20 + 800*int64(samples) }
