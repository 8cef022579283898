package tune

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/newton"
)

// localSearch runs trust-region descents on one objective. It implements newton.Function.
type localSearch struct {
	ctx       context.Context
	objective Objective
	transform *Transform
	counts    *Counts
	// maxSteps limits each descent, if positive.
	maxSteps int
	// maxSurrogateGap is 0 if a refinement follows, which starts from the criterion's own Newton step.
	maxSurrogateGap float64
	// correction, if set, carries the Hessian's correction from one descent to the next.
	correction *newton.Correction

	accuracy accuracy
	// last is the latest evaluation, and best the lowest of the current descent.
	last, best Result
}

func newLocalSearch(ctx context.Context, objective Objective, counts *Counts) *localSearch {
	return &localSearch{ctx: ctx, objective: objective, transform: objective.Transform(), counts: counts, accuracy: config.coarse}
}

// Evaluate implements newton.Function. It does not repeat the latest evaluation.
func (s *localSearch) Evaluate(x []float64) (float64, error) {
	isTooCoarse := s.last.IsApproximate && s.accuracy.MaxError == 0 || s.last.IsSurrogate && !s.accuracy.AllowsSurrogate
	if s.last.X == nil || !slices.Equal(x, s.last.X) || isTooCoarse {
		evaluation, err := s.objective.Evaluate(s.ctx, x, s.accuracy.Precision)
		if err != nil {
			return 0, err
		}
		s.counts.Evaluations++
		s.last = Result{Evaluation: evaluation, X: slices.Clone(x)}
	}
	if s.last.Value < s.best.Value {
		s.best = s.last
	}
	return s.last.Value, nil
}

// Differentiate implements newton.Function.
func (s *localSearch) Differentiate() ([]float64, *mat.SymDense, error) {
	s.counts.Gradients++
	return s.objective.Differentiate(s.ctx, s.accuracy.probeCount)
}

// descend finds the optimum near a start. shouldStop may be nil. A descent that ends on a
// surrogate continues on the criterion itself, unless shouldStop ended it, or the two
// agree there to within s.maxSurrogateGap. So a surrogate cannot introduce an optimum.
func (s *localSearch) descend(start []float64, accuracy accuracy, shouldStop func(newton.Progress) bool) (Result, error) {
	s.counts.Descents++
	result, err := s.minimizeLocally(start, accuracy, shouldStop)
	if err != nil || !result.IsSurrogate || result.Status == newton.Stopped {
		return result, err
	}
	s.accuracy.AllowsSurrogate = false
	defer func() { s.accuracy = accuracy }()
	value, err := s.Evaluate(result.X)
	if err != nil || math.Abs(value-result.Value) < s.maxSurrogateGap {
		result.Evaluation = s.last.Evaluation
		return result, err
	}
	return s.minimizeLocally(result.X, s.accuracy, nil)
}

// minimizeLocally runs Newton's method. If the criterion is undefined at the start, the
// ridge is raised until it is defined.
func (s *localSearch) minimizeLocally(start []float64, accuracy accuracy, shouldStop func(newton.Progress) bool) (Result, error) {
	problem := newton.Problem{
		Lower: s.transform.Lower, Upper: s.transform.Upper, Reference: s.transform.computeReferencePoint(),
		Tolerance: s.transform.scaleTolerance(accuracy), NoiseLevel: float64(len(start)) / float64(accuracy.probeCount),
		MaxSteps: s.maxSteps, ShouldStop: shouldStop, Correction: s.correction,
	}
	s.accuracy, s.best = accuracy, newUndefinedResult()
	for ridge := s.transform.getRidgeCoordinate(); ; start[ridge] += config.ridgeIncrement {
		start = s.transform.clamp(start)
		result, err := problem.Minimize(s, start)
		if err != nil || result.Status != newton.Undefined || ridge < 0 || !(start[ridge] < problem.Upper[ridge]) {
			s.best.X, s.best.target, s.best.Status = result.X, result.Target, result.Status
			return s.best, err
		}
	}
}

// descendAgainst descends from a start, and stops once it is converging to the incumbent, or
// its progress is too slow to close the gap to the incumbent's value. shouldStop is nil, or a further rule.
func (s *localSearch) descendAgainst(start []float64, incumbent Result, shouldStop func(newton.Progress) bool) (Result, error) {
	previousValue := math.Inf(1)
	return s.descend(start, config.coarse, func(p newton.Progress) bool {
		gap, progress := p.Value-incumbent.Value, previousValue-p.Value+p.PredictedDecrease
		previousValue = p.Value
		return shouldStop != nil && shouldStop(p) ||
			p.IsNewtonStep && s.isApproaching(p, incumbent, config.basinRadius) || gap > config.maxGapPerProgress*progress
	})
}

// isApproaching reports that a descent's next point is within radius of an optimum, that its
// value is above the optimum's, and that it is not predicted to fall negligibleGap below it. Distance
// alone is insufficient, since a frequency's basins can be narrower than any radius.
func (s *localSearch) isApproaching(p newton.Progress, optimum Result, radius float64) bool {
	return p.Value-optimum.Value > max(p.PredictedDecrease-config.negligibleGap, 0) &&
		s.transform.measureDistance(p.Target, optimum.target) < radius
}

// refine converges to the fine accuracy from the result of a coarse descent. A converged descent's
// target is usually nearer to the optimum than its last point, but may be far off along a flat coordinate.
func (s *localSearch) refine(coarse Result) (Result, error) {
	if s.accuracy = config.fine; coarse.Status == newton.Converged {
		value, err := s.Evaluate(coarse.target)
		if err != nil {
			return Result{}, err
		}
		if value < coarse.Value+config.negligibleGap {
			return s.descend(coarse.target, config.fine, nil)
		}
	}
	return s.descend(coarse.X, config.fine, nil)
}

// selectLowest returns the first of the points that has the lowest criterion, and its value. It
// skips those after a point that is not noise-only.
func (s *localSearch) selectLowest(points ...[]float64) ([]float64, float64, error) {
	best, lowest := points[0], math.Inf(1)
	for _, x := range points {
		value, err := s.Evaluate(s.transform.clamp(x))
		if err != nil {
			return nil, 0, err
		}
		if value < lowest {
			best, lowest = x, value
		}
		if !s.isNoiseOnly(s.last) {
			break
		}
	}
	return best, lowest, nil
}

// isNoiseOnly reports an optimum that is not significantly more likely than white noise.
func (s *localSearch) isNoiseOnly(optimum Result) bool {
	return math.IsInf(optimum.Value, 1) || optimum.NLL > s.objective.Properties().NoiseOnlyNLL-config.significantGap
}

func newUndefinedResult() Result {
	return Result{Evaluation: Evaluation{Value: math.Inf(1)}, Status: newton.Undefined}
}
