package tune

import (
	"math"
	"math/rand/v2"

	"montecarlo/estimators/kernel"
)

// sampler generates the starts of a search. Its sequence depends only on the parameters.
type sampler struct {
	transform *Transform
	// lower and upper bound the sampled box, and dimension counts the sides of nonzero length.
	lower, upper []float64
	dimension    int
	// increments are those of the additive recurrence, and index is the number of points drawn.
	increments []float64
	index      int
	random     *rand.Rand
}

func newSampler(transform *Transform) *sampler {
	s := &sampler{
		transform: transform, lower: transform.computeDefaultStart(), upper: transform.computeDefaultStart(),
		random: rand.New(rand.NewPCG(0, 0)),
	}
	for coordinate, i := range transform.parameterIndex {
		role := transform.Parameters[i].InferRole()
		offsets := config.startRanges[role]
		if role == kernel.Frequency {
			offsets = interval{math.Inf(-1), math.Inf(1)}
		}
		s.lower[coordinate] += offsets.lower
		s.upper[coordinate] += offsets.upper
		if offsets.lower < offsets.upper {
			s.dimension++
		}
	}
	s.lower, s.upper, s.increments = transform.clamp(s.lower), transform.clamp(s.upper), computeIncrements(len(s.lower))
	return s
}

// computeIncrements returns the fractional parts of the square roots of the first count
// primes. Their multiples modulo 1 are Richtmyer's low-discrepancy sequence.
func computeIncrements(count int) (increments []float64) {
	for n := 2; len(increments) < count; n++ {
		divisor := 2
		for n%divisor != 0 {
			divisor++
		}
		if divisor == n {
			_, fraction := math.Modf(math.Sqrt(float64(n)))
			increments = append(increments, fraction)
		}
	}
	return increments
}

// drawPoint returns the next point of the low-discrepancy sequence in the box.
func (s *sampler) drawPoint() []float64 {
	s.index++
	x := make([]float64, len(s.lower))
	for i, increment := range s.increments {
		_, fraction := math.Modf(0.5 + float64(s.index)*increment)
		x[i] = s.lower[i] + fraction*(s.upper[i]-s.lower[i])
	}
	return x
}

// drawMutation returns an optimum with some coordinates resampled: a random subset,
// and those far outside the box, where a term of the kernel has no effect. If that
// leaves the kernel as it is, it returns the next point of the sequence.
func (s *sampler) drawMutation(optimum []float64) []float64 {
	x := make([]float64, len(optimum))
	for i := range x {
		x[i] = s.lower[i] + s.random.Float64()*(s.upper[i]-s.lower[i])
		if s.random.Float64() >= config.mutationRate && !s.isOnPlateau(optimum, i) {
			x[i] = optimum[i]
		}
	}
	if s.transform.measureDistance(x, optimum) == 0 {
		return s.drawPoint()
	}
	return x
}

// drawLowNoisePoint is drawPoint with the ridge's coordinate next to its lower bound. An output can
// look like noise at any larger ridge, if the system responds where the input has little power.
func (s *sampler) drawLowNoisePoint() []float64 {
	x := s.drawPoint()
	if ridge := s.transform.getRidgeCoordinate(); ridge >= 0 {
		x[ridge] = s.transform.Lower[ridge] + config.plateauDistance
	}
	return x
}

// clampToBox returns the value in the sampled range that is nearest to x[i].
func (s *sampler) clampToBox(x []float64, i int) float64 {
	return min(max(x[i], s.lower[i]), s.upper[i])
}

// isOnPlateau reports that x[i] is more than plateauDistance outside its sampled range, where it has almost no effect.
func (s *sampler) isOnPlateau(x []float64, i int) bool {
	return math.Abs(x[i]-s.clampToBox(x, i)) > config.plateauDistance
}

// listRestarts returns the starts that follow a noise-only optimum, which may lie where
// the kernel responds to no signal. They have the noise ratio restartNoiseRatio, and length scales
// halfway to the lower end of the sampled range, and then at that end.
func listRestarts(transform *Transform) (starts [][]float64) {
	for _, fraction := range []float64{0.5, 1} {
		x := transform.computeDefaultStart()
		for coordinate, i := range transform.parameterIndex {
			if role := transform.Parameters[i].Role; role == kernel.LengthScale {
				x[coordinate] += fraction * config.startRanges[role].lower
			} else if role == kernel.NoiseRatio {
				x[coordinate] = math.Log(config.restartNoiseRatio)
			}
		}
		starts = append(starts, x)
	}
	return starts
}
