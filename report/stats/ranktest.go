package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// maxExactCount is the largest number of differences for which the null
// distribution is computed exactly. The normal approximation is used above it.
const maxExactCount = 50

// rankTest is the result of Wilcoxon's signed-rank test.
type rankTest struct {
	// Z is the standardised sum of signed ranks: positive if the positive ranks dominate.
	Z float64
	// P is the two-sided p-value.
	P float64
}

// testSignedRank tests whether differences are symmetric about zero. Zeros are
// dropped, equal magnitudes share their mean rank, and an infinite difference
// ranks above all others.
func testSignedRank(differences []float64) rankTest {
	sorted := slices.DeleteFunc(slices.Clone(differences), func(d float64) bool { return d == 0 })
	if len(sorted) == 0 {
		return rankTest{P: 1}
	}
	slices.SortFunc(sorted, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	magnitudes := make([]float64, len(sorted))
	for i, difference := range sorted {
		magnitudes[i] = math.Abs(difference)
	}
	ranks := computeDoubledRanks(magnitudes)
	var positive, negative int
	var variance float64
	for i, rank := range ranks {
		if sorted[i] > 0 {
			positive += rank
		} else {
			negative += rank
		}
		variance += float64(rank) * float64(rank)
	}
	z := float64(positive-negative) / math.Sqrt(variance)
	if len(ranks) > maxExactCount {
		return rankTest{z, 2 * distuv.UnitNormal.CDF(-math.Abs(z))}
	}
	return rankTest{z, min(2*computeSignedRankCDF(min(positive, negative), ranks), 1)}
}

// computeDoubledRanks returns twice the rank of each of the sorted values. Doubling
// makes the mean rank of a tie an integer.
func computeDoubledRanks(sorted []float64) []int {
	ranks := make([]int, 0, len(sorted))
	for first := 0; first < len(sorted); first = len(ranks) {
		end := first + 1
		for end < len(sorted) && sorted[end] == sorted[first] {
			end++
		}
		for range end - first {
			ranks = append(ranks, first+1+end)
		}
	}
	return ranks
}

// computeSignedRankCDF returns the fraction of all subsets of the ranks whose sum is at most limit.
func computeSignedRankCDF(limit int, ranks []int) float64 {
	subsets := make([]float64, limit+1) // indexed by their sum
	subsets[0] = 1
	for _, rank := range ranks {
		for sum := limit; sum >= rank; sum-- {
			subsets[sum] += subsets[sum-rank]
		}
	}
	return math.Ldexp(floats.Sum(subsets), -len(ranks))
}

// adjustHolm returns Holm's adjusted p-values, which control the family-wise error rate.
func adjustHolm(p []float64) []float64 {
	sorted, order := slices.Clone(p), make([]int, len(p))
	floats.Argsort(sorted, order)
	adjusted := make([]float64, len(p))
	runningMax := 0.0
	for rank, i := range order {
		runningMax = max(runningMax, float64(len(p)-rank)*p[i])
		adjusted[i] = min(runningMax, 1)
	}
	return adjusted
}
