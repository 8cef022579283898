package parametric

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators"
	"montecarlo/estimators/diagnostics"
	"montecarlo/internal/lti"
	"montecarlo/internal/numeric"
	"montecarlo/internal/qr"
	"montecarlo/systems"
)

// ARXName is the name of ARX in the expression language.
const ARXName = "arx"

// defaultMaxLags is the highest order that ARX tries by default.
const defaultMaxLags = 30

// ARX estimates A(q) y = Σ_i B_i(q) u_i(t - delay_i) + c + e by least squares. It
// selects the orders by the BIC of the free-run error on the identification data,
// among the stable candidates, or by that of the one-step error if there are none.
// With feedback, a selected delay is at least 1. The zero value selects all orders.
type ARX struct {
	// NA is the allowed degrees of A, and NB the allowed numbers of coefficients of each B.
	NA, NB Range
	Delay  Delay
	// IsRaw omits c.
	IsRaw bool
}

// Fit implements estimators.Estimator.
func (e ARX) Fit(ctx context.Context, identification systems.Record) (estimators.Model, error) {
	return e.Select(ctx, identification)
}

// Select implements Selector.
func (e ARX) Select(ctx context.Context, identification systems.Record) (Model, error) {
	data, err := newDataset(identification, e.IsRaw)
	if err != nil {
		return nil, err
	}
	best, err := e.selectOrders(ctx, data)
	if err != nil {
		return nil, err
	}
	return newARXModel(data, best)
}

// Candidates implements estimators.Family, with one model for each degree of A.
// All have the delays that Select chooses. Unless NB is fixed, nb = na.
func (e ARX) Candidates(ctx context.Context, identification systems.Record) ([]estimators.Candidate, error) {
	data, err := newDataset(identification, e.IsRaw)
	if err != nil {
		return nil, err
	}
	selected, err := e.selectOrders(ctx, data)
	if err != nil {
		return nil, err
	}
	var candidates []estimators.Candidate
	allowed := e.NA.orDefault(Range{1, defaultMaxLags})
	for na := allowed.Min; na <= allowed.Max && ctx.Err() == nil; na++ {
		if model, err := newARXModel(data, orders{na, e.NB.orDefault(allowed).clamp(na), selected.delays}); err == nil {
			candidates = append(candidates, estimators.Candidate{Name: "na", Value: na, Model: model})
		}
	}
	return candidates, ctx.Err()
}

// Restore implements estimators.Restorer. It reads the orders and solves again.
func (e ARX) Restore(_ context.Context, identification systems.Record, hyperparameters []estimators.Hyperparameter) (estimators.Model, error) {
	data, err := newDataset(identification, e.IsRaw)
	if err != nil {
		return nil, err
	}
	reader := hyperparameterReader{list: hyperparameters}
	if o := reader.readOrders(identification); reader.err == nil {
		return newARXModel(data, o)
	}
	return nil, reader.err
}

// Bytes implements Selector.
func (e ARX) Bytes(samples int) int64 { return 16<<20 + 400*int64(samples) }

// arxCandidate is a structure with its two criteria.
type arxCandidate struct {
	orders
	recursion
	freeRunBIC, oneStepBIC float64
}

func (e ARX) selectOrders(ctx context.Context, data *dataset) (orders, error) {
	na, nb := e.NA.orDefault(Range{1, defaultMaxLags}), e.NB.orDefault(Range{1, defaultMaxLags})
	if na.Min == na.Max && nb.Min == nb.Max && e.Delay.IsFixed {
		return orders{na.Min, nb.Min, e.Delay.listCandidates(data.Record)[0]}, nil
	}
	if e.Delay == (Delay{}) && diagnostics.DetectFeedback(data.Record) {
		e.Delay.Min = 1
	}
	var candidates []arxCandidate
	for _, delays := range e.Delay.listCandidates(data.Record) {
		candidates = append(candidates, scanARX(ctx, data, na.listGrid(), nb.listGrid(), delays)...)
	}
	if err := ctx.Err(); err != nil {
		return orders{}, err
	}
	if len(candidates) == 0 {
		return orders{}, data.newTooFewRowsError(ARXName)
	}
	slices.SortStableFunc(candidates, func(a, b arxCandidate) int { return cmp.Compare(a.freeRunBIC, b.freeRunBIC) })
	if i := slices.IndexFunc(candidates, arxCandidate.isBounded); i >= 0 {
		return candidates[i].orders, nil
	}
	return findMinimum(candidates, func(c arxCandidate) float64 { return c.oneStepBIC }).orders, nil
}

// isBounded reports whether no mode grows by more than a factor e over the record.
// That admits an estimated integrator.
func (c arxCandidate) isBounded() bool {
	a := lti.Monic(slices.Clone(c.coefficients[len(c.terms)-c.na:]))
	floats.Scale(-1, a)
	return !math.IsInf(c.freeRunBIC, 1) && math.Log(a.SpectralRadius())*float64(c.data.Len()) < 1
}

// scanARX scores each pair of orders from one QR factor of all lags. It visits max(na, nb) in
// decreasing order, and adds to the factor the rows that each lower order makes usable.
func scanARX(ctx context.Context, data *dataset, naGrid, nbGrid []int, delays []int) (candidates []arxCandidate) {
	f := data.newPaddedRecord(data.Record, orders{slices.Max(naGrid), slices.Max(nbGrid), delays})
	all := f.listLinearTerms(data.isRaw)
	zeroFilled := f.withOutput(slices.Clone(f.signals[outputSignal]))
	for i, y := range f.signals[outputSignal] {
		if !numeric.IsMeasured(y) {
			zeroFilled.signals[outputSignal][i] = 0
		}
	}
	factor, isAdded := qr.New(len(all)+1, ridge), make([]bool, len(f.signals[outputSignal]))
	for _, order := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(slices.Concat(naGrid, nbGrid))))) {
		runs, rowCount := f.findUsableRows(min(order, f.na), min(order, f.nb))
		for _, run := range runs {
			// The rows at the end of the run were already added at a higher order.
			if added := slices.Index(isAdded[run.Start:run.End], true); added >= 0 {
				run.End = run.Start + added
			}
			zeroFilled.addRows(factor, all, run)
			for i := run.Start; i < run.End; i++ {
				isAdded[i] = true
			}
		}
		for _, na := range naGrid {
			for _, nb := range nbGrid {
				o := orders{na, nb, delays}
				terms := o.listLinearTerms(data.isRaw)
				if max(na, nb) != order || rowCount <= len(terms) || ctx.Err() != nil {
					continue
				}
				selected := factor.Select(append(findTermIndices(all, terms), len(all)))
				run := newFreeRun(f, na, nb)
				meanSquare := selected.ComputeRSS(len(terms)) / float64(max(rowCount-len(terms), 1))
				r := recursion{data, terms, selected.Solve(len(terms))}
				candidates = append(candidates, arxCandidate{
					orders:     o,
					recursion:  r,
					freeRunBIC: run.computeCriterion(r),
					oneStepBIC: data.computeBIC(run.rowCount, meanSquare, len(terms)) + run.omittedCost,
				})
			}
		}
	}
	return candidates
}

// findTermIndices returns the index in all of each of the terms.
func findTermIndices(all, terms []term) []int {
	indices := make([]int, len(terms))
	for k, t := range terms {
		indices[k] = slices.IndexFunc(all, func(other term) bool { return slices.Equal(other, t) })
	}
	return indices
}

// arxModel is a fitted ARX model.
type arxModel struct {
	*recursionModel
	system linearSystem
}

func newARXModel(data *dataset, o orders) (Model, error) {
	terms := o.listLinearTerms(data.isRaw)
	factor, rowCount := data.newPaddedRecord(data.Record, o).factorize(terms)
	if rowCount <= len(terms) {
		return nil, data.newTooFewRowsError(ARXName)
	}
	squares := max(factor.ComputeRSS(len(terms)), minVariance*float64(rowCount))
	variance, scale := squares/float64(rowCount-len(terms)), data.outputScaling.scale
	m := arxModel{recursionModel: &recursionModel{
		recursion: recursion{data, terms, factor.Solve(len(terms))}, lags: o,
		root: factor.CovarianceRoot(len(terms), math.Sqrt(variance)), equationErrorVariance: variance,
	}}
	// The coefficient of y[t-j] is -a_j.
	m.system = linearSystem{o, data, slices.Clone(m.coefficients), mat.DenseCopyOf(m.root)}
	floats.Scale(-1, m.system.denominator())
	for i := len(terms) - o.na; i < len(terms); i++ {
		floats.Scale(-1, m.system.covarianceRoot.RawRowView(i))
	}
	noise := estimators.Hyperparameter{Name: noiseVarianceName, Value: variance * scale * scale}
	m.summary = estimators.Summary{
		Structure:       o.formatExpression(ARXName, data.isRaw),
		NLL:             computeGaussianNLL(rowCount, squares/float64(rowCount)*scale*scale),
		Samples:         rowCount,
		Feedback:        true,
		Hyperparameters: append(append(o.listHyperparameters(data.Record), noise), m.system.listCoefficients()...),
		NoiseVariance:   noise.Value,
	}
	return m, nil
}

// Refit implements Model.
func (m arxModel) Refit(_ context.Context, identification systems.Record) (Model, error) {
	data, err := m.data.newCompatible(identification)
	if err != nil {
		return nil, err
	}
	return newARXModel(data, m.lags)
}

// TransferFunctions implements estimators.LinearPart.
func (m arxModel) TransferFunctions(ctx context.Context) ([]estimators.TransferFunction, error) {
	return m.system.TransferFunctions(ctx)
}

// ImpulseResponses implements estimators.Linear.
func (m arxModel) ImpulseResponses(ctx context.Context) ([]estimators.ImpulseResponse, error) {
	return m.system.ImpulseResponses(ctx)
}
