package estimators

import (
	"cmp"
	"context"
	"fmt"

	"montecarlo/estimators/internal/objective"
	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/noise"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/solver/exact"
	"montecarlo/estimators/solver/lowrank"
	"montecarlo/estimators/solver/weightspace"
	"montecarlo/estimators/tune"
	"montecarlo/systems"
)

// Network is the regularization network, equations (4) to (6) of the paper:
//
//	ĝ(x) = Σ_i c_i K(x_i, x), with c = (K + γN·Σ)⁻¹ y,
//
// where Σ is the covariance of the noise model. γ and the parameters of the kernel
// and the noise are tuned on the identification data. Only Kernel must be set.
type Network struct {
	Kernel kernel.Kernel
	// Noise is the output disturbance, by default white.
	Noise noise.Process
	Regressors
	// Rank, if positive and below the number of rows, selects the low-rank solver
	// with that many inducing rows. Otherwise the solution is exact.
	Rank int
	// Structure is the estimator's expression, for the model's summary.
	Structure string

	// Gamma fixes or bounds γ. By default its bounds are proportional to the mean diagonal of K.
	Gamma kernel.Constraint
	// GammaDecay multiplies Gamma's bounds by N^-GammaDecay.
	GammaDecay float64
	Criterion  solver.Criterion
	// Search modifies the search for the hyperparameters.
	Search tune.Options
	// WarmStart, if not nil, replaces the global search by a local one from these hyperparameters.
	WarmStart []Hyperparameter

	// Membership is set by an estimator of which the network is one member.
	Membership Membership
}

// Regressors selects the rows, the lags and the standardization.
type Regressors = regressors.Config

// The values of Regressors.Offsets and Regressors.Initial.
const (
	Intercept          = regressors.Intercept
	Mean               = regressors.Mean
	Raw                = regressors.Raw
	EstimateTransient  = regressors.EstimateTransient
	DiscardInitialRows = regressors.DiscardInitialRows
)

// Membership holds what a network shares with the other members of a sweep or an ensemble.
type Membership struct {
	// Memory is the union of all members' memories, so that they are fitted to the same rows.
	Memory kernel.Memory
	// Hyperparameters, such as a sweep's m, come first in the model's summary.
	Hyperparameters []Hyperparameter
}

// Fit implements Estimator.
func (n Network) Fit(ctx context.Context, identification systems.Record) (Model, error) {
	d, err := n.prepareData(identification)
	if err != nil {
		return nil, err
	}
	o, err := n.newObjective(ctx, n.selectTuningRows(d), new(objective.Workspace))
	if err != nil {
		return nil, err
	}
	if n.WarmStart != nil {
		n.Search.Start = o.LookupCoordinates(func(name string) (float64, bool) { return Lookup(n.WarmStart, name) })
	}
	result, err := tune.Minimize(ctx, o, n.Search)
	switch {
	case err != nil:
		return nil, err
	case n.IsLowRank(len(d.Y)):
		return n.finishLowRank(ctx, d, o, result, true)
	}
	return n.buildTunedModel(ctx, o, result)
}

// Restore implements Restorer.
func (n Network) Restore(ctx context.Context, identification systems.Record, hyperparameters []Hyperparameter) (Model, error) {
	d, err := n.prepareData(identification)
	if err != nil {
		return nil, err
	}
	if n.IsLowRank(len(d.Y)) {
		return n.restoreLowRank(ctx, d, hyperparameters)
	}
	o, err := n.newObjective(ctx, d, new(objective.Workspace))
	if err != nil {
		return nil, err
	}
	values, err := lookupValues(o.Transform(), hyperparameters)
	if err != nil {
		return nil, err
	}
	return n.solveAndBuildModel(ctx, o, values)
}

// lookupValues returns the value of each of a transform's parameters.
func lookupValues(transform *tune.Transform, hyperparameters []Hyperparameter) (values []float64, err error) {
	for _, p := range transform.Parameters {
		value, ok := Lookup(hyperparameters, p.Name)
		if !ok {
			return nil, fmt.Errorf("the hyperparameter %s is missing", p.Name)
		}
		values = append(values, value)
	}
	return values, nil
}

// Bytes returns the memory that a fit of sampleCount rows of one input needs.
func (n Network) Bytes(sampleCount int) int64 {
	if n.IsLowRank(sampleCount) {
		return lowrank.EstimateBytes(sampleCount, n.Rank) + exact.EstimateBytes(min(sampleCount, maxSubsetRows), n.Criterion)
	}
	limit := cmp.Or(n.Lags, regressors.DefaultLagLimit)
	lags := n.Kernel.Memory().Truncate(limit, limit)
	rowCount := 2*lags.Inputs + lags.Outputs + 2 // rows after compression: lag weights plus transient rows
	if weightspace.SupportsKernel(n.Kernel, n.Criterion) && (n.Noise == nil || n.Noise.Order() != kernel.Infinite) && rowCount < sampleCount {
		return weightspace.EstimateBytes(sampleCount, rowCount)
	}
	return exact.EstimateBytes(sampleCount, n.Criterion)
}

// UsesWeightSpace reports whether an exact fit of record is solved in weight space, at a cost that is
// linear in the number of rows.
func (n Network) UsesWeightSpace(record systems.Record) bool {
	d, err := n.prepareData(record)
	return err == nil && weightspace.IsApplicable(n.newProblem(d))
}

func (n Network) prepareData(record systems.Record) (*regressors.Data, error) {
	d, err := regressors.Prepare(record, cmp.Or(n.Membership.Memory, n.Kernel.Memory()), n.Regressors)
	if err == nil && n.IsLowRank(len(d.Y)) && 2*len(d.WithoutTransient().Y) < len(d.Y) {
		return nil, fmt.Errorf("most rows lie within %d lags of a record's start, and the low-rank solver leaves those out; lower lags=, or remove rank=", d.Lags.Inputs)
	}
	return d, err
}

func (n Network) newProblem(d *regressors.Data) solver.Problem {
	return solver.Problem{Kernel: n.Kernel, Noise: noise.NewModel(n.Noise, d), Criterion: n.Criterion, Data: d}
}

func (n Network) newTransform(problem solver.Problem) *tune.Transform {
	var reservedNames []string
	for _, h := range n.Membership.Hyperparameters {
		reservedNames = append(reservedNames, h.Name)
	}
	return objective.NewTransform(problem, n.Gamma, n.GammaDecay, reservedNames)
}

// newObjective returns the network's criterion on the rows of d, with an exact solver.
func (n Network) newObjective(ctx context.Context, d *regressors.Data, workspace *objective.Workspace) (*objective.Objective, error) {
	problem := n.newProblem(d)
	return objective.NewExact(ctx, problem, n.newTransform(problem), workspace)
}

// UnionMemories returns the union of the kernel memories of networks.
func UnionMemories(networks []Network) (memory kernel.Memory) {
	for _, network := range networks {
		memory = memory.Union(network.Kernel.Memory())
	}
	return memory
}

// MaxBytes returns the memory that the largest of the networks needs for sampleCount rows.
func MaxBytes(networks []Network, sampleCount int) (bytes int64) {
	for _, network := range networks {
		bytes = max(bytes, network.Bytes(sampleCount))
	}
	return bytes
}
