package parametric

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/internal/lti"
	"montecarlo/internal/qr"
	"montecarlo/systems"
)

// freeRunRule ends the minimization of the free-run error.
var freeRunRule = stoppingRule{maxIterations: 20, tolerance: 0.5}

// stressGain amplifies the input of a stress test.
const stressGain = 1.2

// stressTest is the identification input, amplified about its mean, forwards and then
// reversed in time. A polynomial that diverges on it would do so on many test records.
type stressTest struct{ paddedRecord }

func newStressTest(data *dataset, o orders) stressTest {
	record := systems.Record{Output: slices.Repeat([]float64{math.NaN()}, 2*data.Len()), Boundaries: []int{data.Len()}}
	for _, input := range data.Inputs {
		signal, mean := slices.Concat(input, input), stat.Mean(input, nil)
		slices.Reverse(signal[len(input):])
		for t, u := range signal {
			signal[t] = mean + stressGain*(u-mean)
		}
		record.Inputs = append(record.Inputs, signal)
	}
	return stressTest{data.newPaddedRecord(record, o)}
}

// isBounded reports whether a recursion is linear, or does not diverge in the test.
func (s stressTest) isBounded(r recursion) bool {
	if !slices.ContainsFunc(r.terms, func(t term) bool { return len(t) > 1 }) {
		return true
	}
	predictions, _ := r.simulate(s.paddedRecord)
	return !slices.ContainsFunc(predictions, math.IsNaN)
}

// refineCandidate minimizes a candidate's free-run error, and removes terms while
// that lowers the criterion.
func refineCandidate(ctx context.Context, c narxCandidate) narxCandidate {
	run := newFreeRun(c.data.newPaddedRecord(c.data.Record, c.lags), c.lags.na, c.lags.nb)
	stress := newStressTest(c.data, c.lags)
	accept := func(r recursion) bool {
		criterion := run.computeCriterion(r)
		if !(criterion < c.criterion) || !stress.isBounded(r) {
			return false
		}
		c.recursion, c.criterion = r, criterion
		return true
	}
	accept(run.minimize(ctx, c.recursion))
	for removedCount := len(c.terms); removedCount > 0 && ctx.Err() == nil; {
		pruned := run.prune(c.recursion, removedCount)
		if removedCount = len(c.terms) - len(pruned.terms); removedCount == 0 {
			break
		}
		if !accept(run.minimize(ctx, pruned)) {
			removedCount /= 2
		}
	}
	return c
}

// prune removes up to maxCount terms, one at a time, whose removal lowers the BIC
// of the linearized free-run error.
func (run freeRun) prune(r recursion, maxCount int) recursion {
	factor := run.linearize(r)
	threshold := r.data.computeParameterPenalty() * max(run.computeMeanSquaredError(r), minVariance)
	for ; maxCount > 0 && len(r.terms) > 1; maxCount-- {
		// Removing term k raises the sum of squares by θ_k² / (JᵀJ)⁻¹_kk.
		count := len(r.terms)
		root, solution, increases := factor.CovarianceRoot(count, 1), factor.Solve(count), make([]float64, count)
		for k := range increases {
			increases[k] = solution[k] * solution[k] / floats.Dot(root.RawRowView(k), root.RawRowView(k))
		}
		leastSignificant := floats.MinIdx(increases)
		if !(increases[leastSignificant] < threshold) {
			break
		}
		var kept []int
		for k := range count + 1 {
			if k != leastSignificant {
				kept = append(kept, k)
			}
		}
		factor = factor.Select(kept)
		r.terms, r.coefficients = slices.Concat(r.terms[:leastSignificant], r.terms[leastSignificant+1:]), factor.Solve(count-1)
	}
	return r
}

// minimize lowers the free-run error over the coefficients, by Levenberg-Marquardt.
func (run freeRun) minimize(ctx context.Context, r recursion) recursion {
	meanSquare, damping, count := run.computeMeanSquaredError(r), 0.0, len(r.terms)
	for range freeRunRule.maxIterations {
		if ctx.Err() != nil || math.IsInf(meanSquare, 1) || meanSquare < minVariance {
			break
		}
		factor, previous := run.linearize(r), meanSquare
		factor.ShiftTarget(r.coefficients)
		for range maxDampingTrials {
			step, predictedDecrease := solveDamped(factor, count, damping)
			trial := recursion{r.data, r.terms, floats.AddTo(make([]float64, count), r.coefficients, step)}
			if trialSquare := run.computeMeanSquaredError(trial); trialSquare < meanSquare {
				r, meanSquare, damping = trial, trialSquare, damping/5
				break
			}
			damping = max(10*damping, predictedDecrease/floats.Dot(step, step))
		}
		if float64(run.rowCount)*math.Log(previous/meanSquare) < freeRunRule.tolerance {
			break
		}
	}
	return r
}

// linearize returns the factor of (J, e + Jθ), where e is the free-run error and J
// the derivative of the simulated output by the coefficients θ. Each column of J
// is its term filtered by the linearized recursion.
func (run freeRun) linearize(r recursion) *qr.Factor {
	const chunkLength = 512
	predictions, completed := r.simulate(run.initial)
	slopes, na, count := r.computeSlopes(completed), completed.na, len(r.terms)
	factor := qr.New(count+1, ridge)
	// Row na+i of sensitivities is row i of J in the chunk, after na rows of history.
	sensitivities := slices.Collect(slices.Chunk(make([]float64, (na+chunkLength)*count), count))
	values, target := make([]float64, chunkLength), make([]float64, chunkLength)
	for _, span := range run.spans {
		for _, row := range sensitivities[:na] {
			clear(row)
		}
		for start := span.Start; start < span.End; start += chunkLength {
			length := min(chunkLength, span.End-start)
			rows := sensitivities[na:][:length]
			for k, t := range r.terms {
				completed.evaluateTerm(values[:length], t, start)
				for i, row := range rows {
					row[k] = values[i]
				}
			}
			for i, row := range rows {
				for j, slope := range slopes {
					floats.AddScaled(row, slope[start+i], sensitivities[na+i-1-j])
				}
				target[i] = run.measured[start+i] - predictions[start+i] + floats.Dot(row, r.coefficients)
			}
			for first, measured := range lti.FindRuns(target[:length]) {
				factor.AddRows(len(measured), func(dst []float64, column, offset int) {
					if column == count {
						copy(dst, measured[offset:])
						return
					}
					for i := range dst {
						dst[i] = rows[first+offset+i][column]
					}
				})
			}
			for j := range na {
				copy(sensitivities[j], sensitivities[length+j])
			}
		}
	}
	return factor
}
