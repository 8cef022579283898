package tune

import "montecarlo/estimators/kernel"

// configuration holds the constants of the search, which docs/search.md describes.
// Differences in the criterion are in nats. A distance is the largest difference in any coordinate
// but the ridge's.
type configuration struct {
	// startRanges gives the offsets from a parameter's default coordinate between which
	// starts are sampled. A Frequency is sampled between its bounds, and a Relevance not at all.
	startRanges map[kernel.Role]interval
	// A search makes minStarts descents that are not significantly worse than the best, and
	// startsPerDisagreement more for each of those that misses the best optimum, up to maxStartsPerCoordinate
	// for each sampled coordinate. With Options.MaxSteps and Properties.IsCubic, the limit is screeningStarts.
	minStarts, startsPerDisagreement, maxStartsPerCoordinate, screeningStarts int
	// A mutation resamples each coordinate with probability mutationRate, and always if
	// it is more than plateauDistance outside its sampled range.
	mutationRate, plateauDistance float64
	// A scan evaluates scanPointCount values of a Frequency, and descends from the best scanStarts
	// local minima. A term of negligible weight is first scaled up until it changes the criterion by scanEffect.
	scanPointCount, scanStarts int
	scanEffect                 float64
	// ridgeIncrement is added to the ridge's coordinate while a start has no Cholesky factor.
	ridgeIncrement float64

	// More than maxDirectRows rows are first searched on a subset of 1/rowGrowth of
	// them, and at least minSubsetRows. At most maxOptima of its optima are continued.
	maxDirectRows, minSubsetRows, maxOptima int
	rowGrowth                               float64
	// underfitNoiseRatio is the noise ratio above which an optimum may be modelling signal as noise.
	underfitNoiseRatio float64

	// significantGap is the difference in the criterion beyond which an optimum is discarded.
	// Within negligibleGap, two descents agree.
	significantGap, negligibleGap float64
	// basinRadius is the distance within which two optima, or two descents, are the same.
	basinRadius float64
	// A descent is stopped if its gap to the incumbent exceeds maxGapPerProgress times
	// the sum of its last decrease and the next predicted one.
	maxGapPerProgress float64
	// coarse is the accuracy of every descent but the final refinement, which is fine.
	coarse, fine accuracy

	// lowSNRNoiseRatio is the noise ratio above which a member of a family explains too
	// little to predict the next member's optimum. restartNoiseRatio is that of the
	// starts that follow a noise-only member.
	lowSNRNoiseRatio, restartNoiseRatio float64
	// Two paths within mergeDistance are merged. An optimum further than basinChangeDistance
	// from its prediction is in another basin. A change above maxTrend is not extrapolated.
	mergeDistance, basinChangeDistance, maxTrend float64
	// A member's optimum on a surrogate is final if the criterion there is within maxSurrogateGap of the surrogate.
	maxSurrogateGap float64
	// ascendingFraction is the fraction of the members that the ascending path visits first.
	ascendingFraction float64
	// These are the weights of the latest change in each continuation path's trend.
	// Late in a family, at long memories, the changes are mostly random, so descendingSmoothing is smaller.
	ascendingSmoothing, descendingSmoothing float64
}

type interval struct{ lower, upper float64 }

// accuracy sets how closely a descent approaches an optimum.
type accuracy struct {
	// tolerance is the predicted decrease, per coordinate, at which a descent has converged.
	tolerance float64
	Precision
	// probeCount vectors estimate a trace. With d coordinates, that leaves an expected
	// gap below d / (2·probeCount) nats.
	probeCount int
}

var config = configuration{
	startRanges: map[kernel.Role]interval{
		kernel.Decay:       {-1.5, 3.5},
		kernel.Damping:     {-1.5, 3.5},
		kernel.DecayRate:   {-3.5, 1.5},
		kernel.Correlation: {-4.5, 3},
		kernel.LengthScale: {-4, 4},
		kernel.Weight:      {-4, 4},
		kernel.NoiseRatio:  {-13, 4},
	},
	minStarts: 6, startsPerDisagreement: 3, maxStartsPerCoordinate: 9, screeningStarts: 4,
	mutationRate: 0.4, plateauDistance: 3,
	scanPointCount: 48, scanStarts: 2, scanEffect: 0.5,
	ridgeIncrement: 4,

	maxDirectRows: 450, minSubsetRows: 300, maxOptima: 4, rowGrowth: 3.5, underfitNoiseRatio: 1e-3,

	significantGap: 20, negligibleGap: 0.4, basinRadius: 0.3, maxGapPerProgress: 8,
	coarse: accuracy{tolerance: 0.024, Precision: Precision{MaxError: 0.02, AllowsSurrogate: true}, probeCount: 48},
	fine:   accuracy{tolerance: 0.003, probeCount: 96},

	lowSNRNoiseRatio: 0.3, restartNoiseRatio: 3,
	mergeDistance: 0.15, basinChangeDistance: 0.7, maxTrend: 2.5, maxSurrogateGap: 0.02,
	ascendingFraction:  0.4,
	ascendingSmoothing: 0.7, descendingSmoothing: 0.15,
}
