package block

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/linalg"
	"montecarlo/internal/parallel"
	"montecarlo/internal/simd"
)

const (
	// maxPartialSums is the number of partial sums over the chunks. It does not depend
	// on the number of cores, so neither does the rounding.
	maxPartialSums = 8
	// gainStdDev is the prior standard deviation of log ‖c‖, for a block's coefficients c. For n
	// independent normal coefficients that is about 1/√(2n).
	gainStdDev = 0.2
)

// constraint is normalᵀ step = 0, for a direction that the data cannot determine, such as the
// split of a gain between two blocks. It enters the normal equations as an observation with the
// precision of all samples together.
type constraint struct {
	normal []float64
	// priorStdDev is the prior's standard deviation along that direction.
	priorStdDev float64
}

// listConstraints returns the constraints that fix the mean of v, the variance of v before an
// output filter, and the variance of x after input filters. Their normals are summed over a
// chunk's samples.
func listConstraints(b branch, d *dataset, c chunk, s branchSignals, parameterCount int) []constraint {
	f := b.nonlinearity
	if f == nil {
		return nil
	}
	mean, variance := make([]float64, parameterCount), make([]float64, parameterCount)
	x := make([]float64, c.length())
	d.forEachSample(c, func(i, _ int) {
		x[i] = s.x[b.countHistoryRows()+i]
		first, basis := f.grid.evaluateBasis(x[i], len(f.values))
		for k, value := range basis {
			mean[f.offset+first+k] += value
			variance[f.offset+first+k] += value * s.v[b.countHistoryRows()+i]
		}
	})
	constraints := []constraint{{mean, levelStdDev}}
	if b.outputFilter != nil {
		constraints = append(constraints, constraint{variance, gainStdDev})
	}
	if b.inputFilters != nil {
		normal := make([]float64, parameterCount)
		for input, g := range b.inputFilters {
			for lag := range g.values {
				simd.Active().AddDot(normal[g.offset+lag:], x, d.inputs[input][c.start-lag:])
			}
		}
		constraints = append(constraints, constraint{normal, gainStdDev})
	}
	return constraints
}

// normalEquations is the Gauss-Newton approximation of the negative log likelihood at a cascade.
type normalEquations struct {
	parameterCount int
	// gram is [J r]ᵀ[J r] for the whitened Jacobian J and residuals r, plus the constraints.
	gram            *linalg.Symmetric
	constraintCount int
	// precision is the inverse of the innovation variance.
	precision float64
	// logNormalizer holds the terms of the negative log marginal likelihood that
	// depend on neither the parameters nor their priors.
	logNormalizer float64
}

func newNormalEquations(ctx context.Context, m cascade, noise noiseModel, d *dataset, residuals [][]float64) (*normalEquations, error) {
	n, filter := m.countParameters(), noise.newFilter()
	grams := make([]*linalg.Symmetric, min(len(d.chunks), maxPartialSums))
	chunkConstraints := make([][]constraint, len(d.chunks))
	err := parallel.For(ctx, len(grams), func(_, part int) {
		j := jacobianPool.Get().(*jacobian)
		defer jacobianPool.Put(j)
		grams[part] = linalg.NewSymmetric(n + 1)
		for k := part; k < len(d.chunks) && ctx.Err() == nil; k += len(grams) {
			for i, s := range j.fill(m, d, d.chunks[k], n+1) {
				chunkConstraints[k] = append(chunkConstraints[k], listConstraints(m.branches[i], d, d.chunks[k], s, n)...)
			}
			m.forEachTransientTap(d, d.chunks[k], func(transient *component, tap, i int) { j.matrix.Set(transient.offset+tap, i, 1) })
			j.matrix.SetRow(n, residuals[k])
			j.whiten(filter, d, d.chunks[k])
			grams[part].RankUpdate(&j.matrix)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, gram := range grams[1:] {
		grams[0].Add(gram)
	}
	constraints := chunkConstraints[0]
	e := &normalEquations{n, grams[0], len(constraints), 1 / noise.variance, filter.computeLogNormalizer(d)}
	normals, rootCount := linalg.NewPanels(n+1, len(constraints)), math.Sqrt(float64(d.sampleCount))
	for i, g := range constraints {
		for _, others := range chunkConstraints[1:] {
			floats.Add(g.normal, others[i].normal)
		}
		floats.Scale(1/rootCount, g.normal)
		normals.SetColumn(i, g.normal)
		// The constraint narrows the Laplace integral along this direction. Correct it to the
		// prior's standard deviation.
		e.logNormalizer += math.Log(math.Sqrt(noise.variance) / rootCount / g.priorStdDev)
	}
	e.gram.RankUpdate(normals)
	return e, nil
}

// computeMisfit returns half the whitened residuals' sum of squares, over their variance.
func (e *normalEquations) computeMisfit() float64 {
	return e.precision * e.gram.At(e.parameterCount, e.parameterCount) / 2
}

// computeTailPrecision returns the larger of two data precisions vᵀJᵀJv/σ², for unit vectors v: a
// filter's last tap, and a geometric sequence over its last taps with the prior's decay rate and
// sign of correlation.
func (e *normalEquations) computeTailPrecision(c *component) float64 {
	ratio := math.Copysign(math.Exp(-math.Exp(c.prior.parameters[logRate])), c.prior.parameters[atanhCorrelation])
	shape := []float64{1}
	for len(shape) < min(len(c.values), panelHeight) {
		shape = append(shape, ratio*shape[len(shape)-1])
	}
	sum, first := 0.0, c.end()-len(shape)
	for i, a := range shape {
		for j, b := range shape {
			sum += a * b * e.gram.At(first+i, first+j)
		}
	}
	return e.precision * max(sum/floats.Dot(shape, shape), e.gram.At(c.end()-1, c.end()-1))
}
