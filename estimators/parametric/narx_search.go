package parametric

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"montecarlo/estimators"
	"montecarlo/internal/simd"
	"montecarlo/systems"
)

const (
	// maxCandidateTerms bounds the number of monomials for any lags and degree. Except for its first
	// combination of lags and degree, the search skips those with more than maxDefaultTerms.
	maxCandidateTerms, maxDefaultTerms = 20_000, 1500
	// maxSelectionElements bounds rows × candidates in forward selection, which subsamples the rows.
	maxSelectionElements = 6_000_000
	// maxAddedTerms bounds the terms that forward selection adds.
	maxAddedTerms = 60
	// defaultMaxDegree is the highest degree that is tried by default.
	defaultMaxDegree = 3
	// refinedCandidateCount is the number of term sets whose free-run error is minimized.
	refinedCandidateCount = 4
)

// defaultLagCounts are the numbers of lags that are tried by default.
var defaultLagCounts = []int{1, 2, 3, 5, 8, 12, 20}

// narxCandidate is a recursion with its free-run criterion.
type narxCandidate struct {
	recursion
	lags      orders
	criterion float64
}

func getCriterion(c narxCandidate) float64 { return c.criterion }

func sortByCriterion(candidates []narxCandidate) {
	slices.SortStableFunc(candidates, func(a, b narxCandidate) int { return cmp.Compare(a.criterion, b.criterion) })
}

func (e NARX) search(ctx context.Context, data *dataset) (narxCandidate, error) {
	linear, err := ARX{Delay: e.Delay}.selectOrders(ctx, data)
	if err != nil {
		return narxCandidate{}, err
	}
	var candidates []narxCandidate
	for index, o := range e.listOrders(linear.delays) {
		f := data.newPaddedRecord(data.Record, o)
		for degree := cmp.Or(e.Degree, 1); degree <= cmp.Or(e.Degree, defaultMaxDegree) && ctx.Err() == nil; degree++ {
			if isFirst := index == 0 && degree == cmp.Or(e.Degree, 1); !isFirst && countMonomials(o, degree) > maxDefaultTerms {
				break
			}
			if err := checkCandidateCount(o, degree); err != nil {
				return narxCandidate{}, err
			}
			candidates = append(candidates, selectTerms(data, f, degree)...)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c narxCandidate) bool { return math.IsInf(c.criterion, 1) })
	sortByCriterion(candidates)
	candidates = candidates[:min(len(candidates), refinedCandidateCount)]
	for i, c := range candidates {
		candidates[i] = refineCandidate(ctx, c)
	}
	if err := ctx.Err(); err != nil {
		return narxCandidate{}, err
	}
	if len(candidates) == 0 {
		return narxCandidate{}, fmt.Errorf("%w on the identification data for every set of terms, or the record has too few usable rows", estimators.ErrDiverged)
	}
	return findMinimum(candidates, getCriterion), nil
}

// listOrders returns the lags to try. The linear model's delays can skip lags that
// matter to nonlinear terms, so selected delays start one lag earlier.
func (e NARX) listOrders(linearDelays []int) []orders {
	delays := slices.Clone(linearDelays)
	for i := range delays {
		delays[i] = max(delays[i]-1, e.Delay.Min)
	}
	var list []orders
	for _, count := range defaultLagCounts {
		list = append(list, orders{cmp.Or(e.NA, count), cmp.Or(e.NB, count+1), delays})
	}
	return slices.CompactFunc(list, func(a, b orders) bool { return a.na == b.na && a.nb == b.nb })
}

func countMonomials(o orders, degree int) float64 {
	return math.Round(combin.GeneralizedBinomial(float64(o.na+o.nb*len(o.delays)+degree), float64(degree)))
}

func checkCandidateCount(o orders, degree int) error {
	if count := countMonomials(o, degree); count > maxCandidateTerms {
		return fmt.Errorf("na=%d, nb=%d and degree=%d give %.0f candidate terms, and the limit is %d", o.na, o.nb, degree, count, maxCandidateTerms)
	}
	return nil
}

// listMonomials returns all terms up to a degree, in order of degree.
func listMonomials(o orders, degree int, isRaw bool) []term {
	compare := func(a, b variable) int { return cmp.Or(a.signal-b.signal, a.lag-b.lag) }
	variables := slices.SortedFunc(slices.Values(slices.Concat(o.listLinearTerms(true)...)), compare)
	terms := []term{{}}
	for i := 0; i < len(terms) && len(terms[i]) < degree; i++ {
		for _, v := range variables {
			if t := terms[i]; len(t) == 0 || compare(t[len(t)-1], v) <= 0 {
				terms = append(terms, append(slices.Clip(t), v))
			}
		}
	}
	if isRaw {
		return terms[1:]
	}
	return terms
}

// selectTerms returns the best prefix of each of two forward selections: one from
// the constant alone, and one from all linear terms.
func selectTerms(data *dataset, f paddedRecord, degree int) (candidates []narxCandidate) {
	monomials := listMonomials(f.orders, degree, data.isRaw)
	runs, rowCount := f.findUsableRows(f.na, f.nb)
	columns := sampleColumns(f, append(slices.Clip(monomials), term{{outputSignal, 0}}), runs, rowCount)
	run, stress := newFreeRun(f, f.na, f.nb), newStressTest(data, f.orders)
	for _, forcedCount := range []int{data.countConstants(), len(f.listLinearTerms(data.isRaw))} {
		var terms []term
		for _, index := range selectForward(columns, forcedCount, data.computeParameterPenalty()) {
			terms = append(terms, monomials[index])
		}
		if len(terms) == 0 || rowCount <= len(terms) {
			continue
		}
		factor, _ := f.factorize(terms)
		var prefixes []narxCandidate
		for count := len(terms); count >= max(min(forcedCount, len(terms)), 1); count -= 1 + count/8 {
			r := recursion{data, terms[:count], factor.Solve(count)}
			prefixes = append(prefixes, narxCandidate{r, f.orders, run.computeCriterion(r)})
		}
		sortByCriterion(prefixes)
		if i := slices.IndexFunc(prefixes, func(c narxCandidate) bool { return stress.isBounded(c.recursion) }); i >= 0 {
			candidates = append(candidates, prefixes[i])
		}
	}
	return candidates
}

// sampleColumns evaluates terms at the usable rows, subsampled to maxSelectionElements.
func sampleColumns(f paddedRecord, terms []term, runs []systems.Segment, rowCount int) [][]float64 {
	var positions []int
	for _, run := range runs {
		for i := run.Start; i < run.End; i++ {
			positions = append(positions, i)
		}
	}
	sampleCount := min(rowCount, maxSelectionElements/max(len(terms), maxDefaultTerms))
	columns := make([][]float64, len(terms))
	for k, t := range terms {
		columns[k] = make([]float64, sampleCount)
		for i := range sampleCount {
			columns[k][i] = f.evaluateTermAt(t, positions[i*rowCount/sampleCount])
		}
	}
	return columns
}

// selectForward returns column indices in the order of forward orthogonal least
// squares on the last column, after the first forcedCount. It stops when a column
// lowers N log RSS by less than penalty, or at a third of the rows.
func selectForward(columns [][]float64, forcedCount int, penalty float64) (selected []int) {
	const minIndependentFraction = 1e-10
	var sum [1]float64
	dot := func(x, y []float64) float64 {
		sum[0] = 0
		simd.Active().AddDot(sum[:], x, y)
		return sum[0]
	}
	target := len(columns) - 1
	rowCount := len(columns[target])
	// For the part of column k that is orthogonal to the basis, squares[k] is its squared norm,
	// and products[k] its inner product with the target.
	squares, products := make([]float64, len(columns)), make([]float64, len(columns))
	for k, column := range columns {
		squares[k], products[k] = dot(column, column), dot(column, columns[target])
	}
	original := slices.Clone(squares)
	var basis [][]float64
	for step := 0; step < forcedCount+maxAddedTerms && 3*len(selected) < rowCount; step++ {
		best, bestGain := -1, -squares[target]*math.Expm1(-penalty/float64(rowCount))
		for k := range target {
			gain := products[k] * products[k] / squares[k]
			if step < forcedCount && k == step {
				gain = math.Inf(1)
			}
			if squares[k] > minIndependentFraction*original[k] && gain > bestGain && (step >= forcedCount || k == step) {
				best, bestGain = k, gain
			}
		}
		if best < 0 && step < forcedCount {
			continue
		}
		if best < 0 || squares[target] < minVariance*float64(rowCount) {
			break
		}
		direction := slices.Clone(columns[best])
		for _, earlier := range basis {
			floats.AddScaled(direction, -dot(direction, earlier), earlier)
		}
		floats.Scale(1/math.Sqrt(dot(direction, direction)), direction)
		selected, basis = append(selected, best), append(basis, direction)
		targetComponent := dot(direction, columns[target])
		for k, column := range columns {
			component := dot(direction, column)
			squares[k] -= component * component
			products[k] -= component * targetComponent
		}
	}
	return selected
}
