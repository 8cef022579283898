// Package estimators defines the interfaces of estimators and fitted models, and implements the
// regularization network, sweeps over networks, and least squares.
//
// The stages of a [Network] fit are: records → regressors
// (internal/regressors) → kernel and noise model (kernel, noise) → solver
// (solver/...) → search (tune) → model (summary.go, model.go).
//
// [Sweep] and [MarginalLikelihoodSelector] fit a family of networks.
// [LeastSquares] is the baseline without regularization.
package estimators

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"montecarlo/systems"
)

// Revision is part of every stored fit's identity. Raise it with any change
// that alters what a built-in estimator returns.
const Revision = 5

// Estimator turns identification data into a model. Fit may be called from
// several goroutines at once, and must not change the record.
type Estimator interface {
	Fit(ctx context.Context, identification systems.Record) (Model, error)
}

// Model is a fitted system.
type Model interface {
	// Predict returns the output at each of rows, which must be increasing. An autoregressive model
	// takes past outputs from record, or its own predictions where those are NaN.
	Predict(ctx context.Context, record systems.Record, rows []int) ([]float64, error)
	// Summary describes the fit.
	Summary() Summary
}

// Summary is what is stored and printed about a model.
type Summary struct {
	// Structure is the expression whose estimator restores this model from its
	// hyperparameters. It is empty for a model that has none.
	Structure string
	// NLL is the negative log marginal likelihood, or NaN if there is none.
	NLL float64
	// Samples is the number of fitted rows.
	Samples int
	// Feedback reports that the model uses past outputs.
	Feedback bool
	// EstimatesInitialState reports that the model simulates from its inputs, but fits
	// its initial state to the measured outputs before the first requested row.
	EstimatesInitialState bool
	Hyperparameters       []Hyperparameter
	// ActiveParameterCount is the number of tuned hyperparameters, excluding ARD weights within a
	// factor of 2 of their lower bound.
	ActiveParameterCount int
	// Search is the status and cost of the hyperparameter search, or nil if there was none.
	Search *SearchSummary
	// Flags are short fixed phrases, such as "alpha at upper bound", that a
	// report can count.
	Flags []string
	// NoiseVariance is the stationary variance of the output disturbance, in the
	// data's units, or 0 if the model has no estimate of it.
	NoiseVariance float64
	// Outliers lists the identification rows that the fit down-weighted.
	Outliers []int
	// Notes explain a selection among structures, one sentence each.
	Notes []string
}

// SearchSummary is the termination status and the work of a search.
type SearchSummary struct {
	Status      string `json:"status"`
	Descents    int    `json:"descents"`
	Evaluations int    `json:"evaluations"`
	Gradients   int    `json:"gradients"`
}

// Annotatable is a model with a mutable summary, to which a selecting estimator adds flags and notes.
type Annotatable interface {
	Model
	// EditSummary returns the model's own summary. It must not be called once the model is shared.
	EditSummary() *Summary
}

// Hyperparameter is a named value that was tuned, chosen or fixed.
type Hyperparameter struct {
	Name  string
	Value float64
	// Coefficient marks one of the many values of a parametric model. It is saved
	// with the model, and left out of tables and of the default output.
	Coefficient bool
}

// OmitCoefficients returns a copy of hyperparameters without those marked Coefficient.
func OmitCoefficients(hyperparameters []Hyperparameter) []Hyperparameter {
	return slices.DeleteFunc(slices.Clone(hyperparameters), func(h Hyperparameter) bool { return h.Coefficient })
}

// Lookup returns the value of the hyperparameter with a name, if there is one.
func Lookup(hyperparameters []Hyperparameter, name string) (float64, bool) {
	for _, h := range hyperparameters {
		if h.Name == name {
			return h.Value, true
		}
	}
	return 0, false
}

// ProbabilisticModel is a model that has a posterior variance.
type ProbabilisticModel interface {
	Model
	// PredictStdDev returns the posterior standard deviation of the noiseless
	// output at each row. In a free run it includes the errors that are fed back.
	PredictStdDev(ctx context.Context, record systems.Record, rows []int) ([]float64, error)
}

// Linear is a model that is a convolution of its inputs.
type Linear interface {
	Model
	// ImpulseResponses returns one response per input, in the data's units.
	ImpulseResponses(ctx context.Context) ([]ImpulseResponse, error)
}

// ImpulseResponse is the posterior of an impulse response.
type ImpulseResponse struct {
	// Lags are 0, 1, 2, ... in discrete time, and times in continuous time.
	Lags   []float64
	Mean   []float64
	StdDev []float64
}

// LinearPart is a model that is linear in discrete time, or has such a part.
type LinearPart interface {
	Model
	// TransferFunctions returns one transfer function per input, in the data's
	// units, or ErrNoLinearPart.
	TransferFunctions(ctx context.Context) ([]TransferFunction, error)
}

// TransferFunction is G(z) = Σ_i b_i z^-i / (1 + Σ_j a_j z^-j), with i from 0 and j from 1.
type TransferFunction struct {
	// Numerator holds b, and Denominator holds a, which is empty for a finite impulse response.
	Numerator, Denominator []float64
	// Covariance is the covariance of the vector (b, a), or nil if it is unknown.
	Covariance *mat.SymDense
}

// ColouredNoiseModel is a model whose additive output disturbance is correlated in time.
type ColouredNoiseModel interface {
	Model
	// NoiseAutocovariance returns the disturbance's autocovariance at lags 0 to
	// lagCount-1, in the data's units.
	NoiseAutocovariance(lagCount int) []float64
}

// Restorer is an estimator that can rebuild one of its models, without
// tuning, from the same identification data and the model's hyperparameters.
type Restorer interface {
	Restore(ctx context.Context, identification systems.Record, hyperparameters []Hyperparameter) (Model, error)
}

// MemoryEstimator is an estimator that knows how much memory it needs.
type MemoryEstimator interface {
	// Bytes returns the peak memory of a fit of sampleCount rows.
	Bytes(sampleCount int) int64
}

// Family fits one model for each value of an integer, such as the memory m,
// and leaves the choice among them to its caller.
type Family interface {
	Candidates(ctx context.Context, identification systems.Record) ([]Candidate, error)
}

// Candidate is one fitted member of a Family. Its model lists the integer
// among its hyperparameters.
type Candidate struct {
	// Name and Value identify the member, as in m = 7.
	Name  string
	Value int
	Model Model
	// solveExactly is nil unless Model comes from a search, which may use reduced precision.
	solveExactly func(ctx context.Context) (Model, error)
}

// Finalize returns the candidate with its model solved in float64. A family may solve
// its candidates in reduced precision, so the selected one must be finalized.
func (c Candidate) Finalize(ctx context.Context) (_ Candidate, err error) {
	if c.solveExactly != nil {
		c.Model, err = c.solveExactly(ctx)
	}
	return Candidate{Name: c.Name, Value: c.Value, Model: c.Model}, err
}
