package kernel

import (
	"context"
	"math"

	"montecarlo/internal/linalg"
	"montecarlo/internal/parallel"
)

// Contraction holds the reductions of a matrix D, such as ∂K/∂θ, that a gradient needs. W and c are
// the weight matrix and the vector of a Contractor.
type Contraction struct {
	// Trace is tr(WᵀD).
	Trace float64
	// Product is D c, padded with zeros. TransposedProduct is Dᵀ times the row vector of a
	// CrossContractor.
	Product, TransposedProduct []float64
	MeanDiagonal               float64
}

func (s *Contraction) addScaled(factor float64, other Contraction) {
	s.Trace += factor * other.Trace
	s.MeanDiagonal += factor * other.MeanDiagonal
	cpu.AddScaled(s.Product, factor, other.Product)
}

// Contractor contracts the derivatives of a kernel matrix among its own centres
// with a matrix W and a vector c, block by block, and stores none of them.
type Contractor struct {
	// Size is the number of rows.
	Size int
	// FillWeights writes the block of W at (row, col), with col <= row. It may be
	// called from several goroutines.
	FillWeights func(block []float64, row, col int)
	// Vector is c, padded with zeros to whole blocks.
	Vector []float64
	// IsCoarse is passed on to each Block.
	IsCoarse bool
}

// Term is a matrix and the list of its derivatives to contract.
type Term struct {
	Matrix         Matrix
	ParameterCount int
	// Requested holds the indices i of the requested ∂K/∂θ_i.
	Requested []int
	// IncludesValues requests the contraction of K itself, after the others.
	IncludesValues bool
	// IsZero is nil, or reports the blocks that may be skipped.
	IsZero func(row, col int) bool
}

// Contract returns the requested contractions of each term. The terms share one pass over W.
func (c Contractor) Contract(ctx context.Context, terms ...Term) ([][]Contraction, error) {
	// A sum is linear in its terms, so it is normalised after their contraction.
	var expanded []Term
	var combiners []func(contractions [][]Contraction) []Contraction
	for _, term := range terms {
		first := len(expanded)
		if sum, ok := term.Matrix.(sumMatrix); ok && sum.isNormalisedOnCentres && !term.IncludesValues {
			summands := sum.splitRequest(term.Requested)
			expanded = append(expanded, summands...)
			combiners = append(combiners, func(all [][]Contraction) []Contraction {
				return sum.combineContractions(c.newContractions(len(term.Requested)), term.Requested, summands, all[first:])
			})
			continue
		}
		expanded = append(expanded, term)
		combiners = append(combiners, func(all [][]Contraction) []Contraction { return all[first] })
	}
	all, err := c.contractTerms(ctx, expanded)
	if err != nil {
		return nil, err
	}
	results := make([][]Contraction, len(terms))
	for k, combine := range combiners {
		results[k] = combine(all)
	}
	return results, nil
}

func (c Contractor) newContractions(count int) []Contraction {
	contractions := make([]Contraction, count)
	for i := range contractions {
		contractions[i].Product = make([]float64, linalg.Padded(c.Size))
	}
	return contractions
}

// contractTerms returns the contractions of each term that requests any.
func (c Contractor) contractTerms(ctx context.Context, terms []Term) ([][]Contraction, error) {
	totals := make([][]Contraction, len(terms))
	var indices []int
	var constructors []func() *accumulator
	for k, term := range terms {
		if len(term.Requested) == 0 && !term.IncludesValues {
			continue
		}
		if filtered, ok := term.Matrix.(*filteredMatrix); ok {
			totals[k] = c.contractFiltered(ctx, filtered, term)
		} else {
			indices, constructors = append(indices, k), append(constructors, c.prepareAccumulators(term))
		}
	}
	partitions, err := c.contractPartitions(ctx, constructors)
	if err != nil {
		return nil, err
	}
	for j, k := range indices {
		totals[k] = partitions[0][j]
		for _, partition := range partitions[1:] {
			for i, sum := range partition[j] {
				totals[k][i].addScaled(1, sum)
			}
		}
	}
	return totals, nil
}

// prepareAccumulators returns a constructor of a term's accumulators, which share their constant tables.
func (c Contractor) prepareAccumulators(term Term) func() *accumulator {
	weights, side := findRelevanceWeights(term), sideVector{c.Size, c.Vector}
	var features lagFeatures
	if weights != nil {
		features = newLagFeatures(weights, term.Matrix.(*shapedMatrix).centres)
		features.scale(c.Vector, 0, c.Size)
	}
	return func() *accumulator {
		a := newAccumulator(term, side, side, true)
		a.block.IsCoarse = c.IsCoarse
		if weights != nil {
			a.relevance = newRelevancePullback(a, weights, features, features)
		}
		return a
	}
}

// contractPartitions splits the rows of blocks into a number of partitions that
// depends on Size alone, so that their sum is bitwise identical on any number of cores.
func (c Contractor) contractPartitions(ctx context.Context, constructors []func() *accumulator) ([][][]Contraction, error) {
	// A power of two near Size/200, and at most 32.
	partitions := make([][][]Contraction, 1<<min(int(math.Log2(float64(c.Size/200+1))), 5))
	return partitions, parallel.For(ctx, len(partitions), func(_, partition int) {
		var accumulators []*accumulator
		for _, construct := range constructors {
			accumulators = append(accumulators, construct())
		}
		w := NewBlock(0, nil)
		defer w.Release()
		for row := partition * BlockSize; row < c.Size && accumulators != nil && ctx.Err() == nil; row += len(partitions) * BlockSize {
			for col := 0; col <= row; col += BlockSize {
				c.fillHalfWeights(w.Values, row, col)
				for _, a := range accumulators {
					a.fillAndAdd(row, col, w.Values)
				}
			}
		}
		for _, a := range accumulators {
			partitions[partition] = append(partitions[partition], a.finishSymmetric())
		}
	})
}

// contractFiltered contracts the blocks of a filtered kernel as they are computed, and stores none.
func (c Contractor) contractFiltered(ctx context.Context, m *filteredMatrix, term Term) []Contraction {
	a, w := c.prepareAccumulators(term)(), make([]float64, BlockSize*BlockSize)
	for b := range m.streamLowerBlocks(term.ParameterCount) {
		if ctx.Err() != nil {
			break
		}
		c.fillHalfWeights(w, b.Row, b.Col)
		a.add(b, w)
	}
	return a.finishSymmetric()
}

// fillHalfWeights halves a diagonal block, so that tr(W D) is twice the sum over the lower blocks.
func (c Contractor) fillHalfWeights(w []float64, row, col int) {
	if c.FillWeights(w, row, col); row == col {
		cpu.Scale(w, 0.5, w)
	}
}
