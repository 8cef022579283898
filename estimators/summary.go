package estimators

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/internal/freerun"
	"montecarlo/estimators/internal/objective"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/tune"
	"montecarlo/internal/newton"
	"montecarlo/internal/numeric"
)

const (
	// CutOffFlag marks a model whose infinite memory was truncated while the last lags were still
	// significant.
	CutOffFlag = "memory cut off by the lag limit"
	// GapFlag marks an autoregressive model that excluded over 10% of its rows for missing past
	// outputs.
	GapFlag = "over a tenth of the rows left out for gaps in their past outputs"
)

// ErrNoSolution is the cause of a fit's failure when the network cannot be solved.
var ErrNoSolution = errors.New("the tuning criterion is not finite at any point that was tried: " +
	"the kernel is not finite, or not positive semidefinite, or gamma is too small")

func (n Network) buildTunedModel(ctx context.Context, o *objective.Objective, result tune.Result) (Model, error) {
	point, err := o.SolveCached(ctx, result.X)
	if err != nil {
		return nil, err
	}
	return n.buildModel(o, point, result)
}

// buildCandidateModel returns the model from the search's cached solution, and a function that solves
// it again as Restore does. The two round differently, even in float64.
func (n Network) buildCandidateModel(ctx context.Context, o *objective.Objective, result tune.Result) (Model, func(context.Context) (Model, error), error) {
	point, err := o.SolveCached(ctx, result.X)
	if err != nil {
		return nil, nil, err
	}
	model, err := n.buildModel(o, point, result)
	return model, func(ctx context.Context) (Model, error) {
		point, err := o.Solve(ctx, result.X)
		if err != nil {
			return nil, err
		}
		return n.buildModel(o, point, result)
	}, err
}

func (n Network) solveAndBuildModel(ctx context.Context, o *objective.Objective, values []float64) (Model, error) {
	point, err := o.SolveWithValues(ctx, values)
	if err != nil {
		return nil, err
	}
	return n.buildModel(o, point, tune.Result{})
}

// buildModel turns a solution into a model, and summarises it in the data's units.
func (n Network) buildModel(o *objective.Objective, point objective.Point, search tune.Result) (Model, error) {
	if !numeric.IsFinite(point.Criterion) {
		return nil, ErrNoSolution
	}
	problem, d := o.Problem(), o.Problem().Data
	sampleCount := float64(len(d.Y))
	theta, psi := problem.Noise.Split(point.Values[:len(point.Values)-1])
	noiseVariance := point.Scale * point.Gamma() * sampleCount
	summary := Summary{
		Structure:       n.Structure,
		NLL:             point.NLL + sampleCount*math.Log(d.Output.Scale),
		Samples:         len(d.Y),
		Feedback:        d.Lags.Outputs > 0,
		NoiseVariance:   noiseVariance * d.Output.Scale * d.Output.Scale,
		Hyperparameters: slices.Clone(n.Membership.Hyperparameters),
		Flags:           listBoundFlags(o.Transform(), point, len(theta)),
	}
	for i, p := range o.Transform().Parameters {
		if !p.IsFixed() && (p.Role != kernel.Relevance || point.Values[i] > 2*p.Lower) {
			summary.ActiveParameterCount++
		}
		if _, isListed := Lookup(summary.Hyperparameters, p.Name); !isListed {
			summary.Hyperparameters = append(summary.Hyperparameters, Hyperparameter{Name: p.Name, Value: point.Values[i]})
		}
	}
	summary.appendNoiseAndIntercept(d, point.Intercept)
	if counts := search.Counts; counts.Evaluations > 0 {
		summary.Search = &SearchSummary{search.Status.String(), counts.Descents, counts.Evaluations, counts.Gradients}
	}
	if search.Status == newton.StepLimit {
		summary.Flags = append(summary.Flags, "tuning did not converge")
	}
	if d.GapFraction > 0.1 {
		summary.Flags = append(summary.Flags, GapFlag)
	}
	if isMemoryTruncated(problem, theta, point.Gamma()*sampleCount) {
		summary.Flags = append(summary.Flags, CutOffFlag)
	}
	m := &model{
		Scaling: d.Scaling, summary: summary, process: problem.Noise.Process, psi: psi, channels: d.X.Channels,
		Model: freerun.Model{Posterior: point.Posterior, NoiseVariance: noiseVariance, Peaks: freerun.MeasurePeaks(d.X)},
	}
	m.linearComponent, _ = kernel.LinearComponent(n.Kernel)
	return m.wrapIfLinear(n.Kernel, theta, d.X), nil
}

func (s *Summary) appendNoiseAndIntercept(d *regressors.Data, intercept float64) {
	s.Hyperparameters = append(s.Hyperparameters, Hyperparameter{Name: objective.NoiseVarianceName, Value: s.NoiseVariance})
	if d.HasIntercept {
		s.Hyperparameters = append(s.Hyperparameters, Hyperparameter{Name: objective.InterceptName, Value: d.Output.Invert(intercept)})
	}
}

// listBoundFlags names γ and the kernel's parameters that lie on a bound. It skips ARD weights and
// noise parameters, for which an optimum on a bound is normal.
func listBoundFlags(transform *tune.Transform, point objective.Point, kernelParameterCount int) (flags []string) {
	values, last := slices.Clone(point.Values), len(point.Values)-1
	if transform.HasRelativeRidge() {
		values[last] = point.NoiseRatio
	}
	for _, bound := range transform.FindActiveBounds(values) {
		switch p := transform.Parameters[bound.Index]; {
		case p.Role == kernel.Relevance || (bound.Index >= kernelParameterCount && bound.Index < last):
		case bound.IsUpper:
			flags = append(flags, p.Name+" at upper bound")
		default:
			flags = append(flags, p.Name+" at lower bound")
		}
	}
	return flags
}

// isMemoryTruncated reports whether the last tenth of the lags of an infinite memory changes an entry
// of K by more than ridge/10. With fewer than ten lags, it tests the first omitted lag instead.
func isMemoryTruncated(problem solver.Problem, theta []float64, ridge float64) bool {
	memory, rows := problem.Kernel.Memory(), problem.Data.X.Rows
	if memory.Inputs != kernel.Infinite && memory.Outputs != kernel.Infinite {
		return false
	}
	x := regressors.WithRows(problem.Data.X, rows[max(len(rows)-kernel.BlockSize, 0):])
	other := *x
	other.Channels = slices.Clone(x.Channels)
	for i, channel := range x.Channels {
		switch {
		case memory.CountLags(channel) != kernel.Infinite:
		case channel.Lags < 10:
			other.Channels[i].Lags++
		default:
			other.Channels[i].Lags -= channel.Lags / 10
		}
	}
	difference := kernel.Gram(problem.Kernel, theta, x)
	difference.Sub(difference, kernel.Gram(problem.Kernel, theta, &other))
	return max(mat.Max(difference), -mat.Min(difference)) > ridge/10
}
