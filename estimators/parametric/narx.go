package parametric

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"montecarlo/estimators"
	"montecarlo/systems"
)

// NARXName is the name of NARX in the expression language.
const NARXName = "polynomial-narx"

// NARX estimates y_t as a polynomial in past outputs and inputs. It selects terms
// forward by orthogonal least squares, chooses and prunes them by the BIC of the
// free-run error, and then minimizes that error over the coefficients. The zero
// value selects the lags, the delay and the degree.
type NARX struct {
	// NA is the number of output lags, NB that of each input's lags, and Degree
	// the highest degree of a term. Each is selected if it is 0.
	NA, NB, Degree int
	Delay          Delay
	// IsRaw omits the constant term, and does not centre the signals.
	IsRaw bool
}

// Fit implements estimators.Estimator.
func (e NARX) Fit(ctx context.Context, identification systems.Record) (estimators.Model, error) {
	return e.Select(ctx, identification)
}

// Select implements Selector.
func (e NARX) Select(ctx context.Context, identification systems.Record) (Model, error) {
	data, err := newDataset(identification, e.IsRaw)
	if err != nil {
		return nil, err
	}
	best, err := e.search(ctx, data)
	if err != nil {
		return nil, err
	}
	return newNARXModel(best.recursion, best.lags)
}

// Restore implements estimators.Restorer.
func (e NARX) Restore(_ context.Context, identification systems.Record, hyperparameters []estimators.Hyperparameter) (estimators.Model, error) {
	data, err := newDataset(identification, e.IsRaw)
	if err != nil {
		return nil, err
	}
	reader := hyperparameterReader{list: hyperparameters}
	o, degree := reader.readOrders(identification), reader.readInteger("degree", Range{1, MaxDegree})
	termCount := reader.readInteger("terms", Range{1, maxCandidateTerms})
	if err := errors.Join(reader.err, checkCandidateCount(o, degree)); err != nil {
		return nil, err
	}
	termByName := map[string]term{}
	for _, t := range listMonomials(o, degree, data.isRaw) {
		termByName[formatTerm(t, o, identification)] = t
	}
	r := recursion{data: data}
	for _, h := range hyperparameters {
		if t, ok := termByName[h.Name]; ok {
			r.terms, r.coefficients = append(r.terms, t), append(r.coefficients, h.Value)
		}
	}
	if len(r.terms) != termCount {
		return nil, fmt.Errorf("the hyperparameters name %d terms, and %d are expected", len(r.terms), termCount)
	}
	return newNARXModel(r, o)
}

// Bytes implements Selector.
func (e NARX) Bytes(samples int) int64 {
	return 16<<20 + 16*min(int64(samples)*maxCandidateTerms, maxSelectionElements) + 1600*int64(samples)
}

// formatTerm returns a term's name, such as y[t-1]*u[t-2].
func formatTerm(t term, o orders, record systems.Record) string {
	if len(t) == 0 {
		return "c"
	}
	factors := make([]string, len(t))
	for i, v := range t {
		name, lag := systems.OutputName, v.lag
		if v.signal != outputSignal {
			name, lag = record.InputNames()[v.signal-1], lag+o.delays[v.signal-1]
		}
		if factors[i] = name + "[t]"; lag > 0 {
			factors[i] = fmt.Sprintf("%s[t-%d]", name, lag)
		}
	}
	return strings.Join(factors, "*")
}

// narxModel is a fitted polynomial NARX model.
type narxModel struct{ *recursionModel }

// newNARXModel treats the free-run errors as white output noise, which is the
// assumption under which minimizing them is maximum likelihood.
func newNARXModel(r recursion, o orders) (Model, error) {
	run := newFreeRun(r.data.newPaddedRecord(r.data.Record, o), o.na, o.nb)
	if run.rowCount <= len(r.terms) {
		return nil, r.data.newTooFewRowsError(NARXName)
	}
	meanSquare, scale := max(run.computeMeanSquaredError(r), minVariance), r.data.outputScaling.scale
	if math.IsInf(meanSquare, 1) {
		return nil, fmt.Errorf("%w on the identification data", estimators.ErrDiverged)
	}
	variance := meanSquare * float64(run.rowCount) / float64(run.rowCount-len(r.terms))
	degree := max(len(slices.MaxFunc(r.terms, func(a, b term) int { return len(a) - len(b) })), 1)
	hyperparameters := append(o.listHyperparameters(r.data.Record),
		estimators.Hyperparameter{Name: "degree", Value: float64(degree)},
		estimators.Hyperparameter{Name: "terms", Value: float64(len(r.terms))},
		estimators.Hyperparameter{Name: noiseVarianceName, Value: variance * scale * scale})
	for k, t := range r.terms {
		hyperparameters = append(hyperparameters,
			estimators.Hyperparameter{Name: formatTerm(t, o, r.data.Record), Value: r.coefficients[k], Coefficient: true})
	}
	return narxModel{&recursionModel{
		recursion: r, lags: o, root: run.linearize(r).CovarianceRoot(len(r.terms), math.Sqrt(variance)),
		summary: estimators.Summary{
			Structure:       o.formatExpression(NARXName, r.data.isRaw, fmt.Sprint("degree=", degree)),
			NLL:             computeGaussianNLL(run.rowCount, meanSquare*scale*scale),
			Samples:         run.rowCount,
			Feedback:        true,
			Hyperparameters: hyperparameters,
			NoiseVariance:   variance * scale * scale,
		},
	}}, nil
}

// Refit implements Model. It keeps the terms, and starts from least squares on the
// new record, so that held-out outputs do not leak through the coefficients. If
// that start diverges, it starts from this model's coefficients.
func (m narxModel) Refit(ctx context.Context, identification systems.Record) (Model, error) {
	data, err := m.data.newCompatible(identification)
	if err != nil {
		return nil, err
	}
	f := data.newPaddedRecord(data.Record, m.lags)
	factor, _ := f.factorize(m.terms)
	run, r := newFreeRun(f, f.na, f.nb), recursion{data, m.terms, factor.Solve(len(m.terms))}
	if math.IsInf(run.computeMeanSquaredError(r), 1) {
		r.coefficients = m.coefficients
	}
	if r = run.minimize(ctx, r); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return newNARXModel(r, m.lags)
}
