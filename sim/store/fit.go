// Package store persists a study's plan, its fits and the manifest of its output
// files in a directory. Every process appends fits to files of its own, which are
// never locked or rewritten. docs/formats.md describes the files.
package store

import "montecarlo/estimators"

// Status says whether a fit succeeded.
type Status string

// The statuses of a stored fit.
const (
	OK     Status = "ok"
	Failed Status = "failed"
)

// ID is a fit's identity.
type ID struct {
	// Key is a hash of the resolved data settings, the seed, and the
	// estimator's definition.
	Key string
	// Run counts from 0.
	Run int
}

// Fit is one estimator's result on one run's data. In a failed fit the scores
// are NaN.
type Fit struct {
	ID      `json:"-"`
	Status  Status  `json:"-"`
	Seconds float64 `json:"-"`
	// Cause says why a fit failed.
	Cause string `json:"cause,omitempty"`
	// Timeout is zero unless a time limit ended the fit.
	Timeout Timeout `json:"timeout,omitzero"`

	// Fit, RMSE and ImpulseFit are those of score.Result.
	Fit        Number `json:"fit"`
	RMSE       Number `json:"rmse"`
	ImpulseFit Number `json:"impulse_fit"`
	// Coverage and NLPD are those of score.Result, and NaN for a model without a band.
	Coverage Number `json:"coverage"`
	NLPD     Number `json:"nlpd"`
	// Calibration is the coverage at each of score.CalibrationLevels, or nil without a band.
	Calibration Numbers `json:"calibration,omitempty"`
	// Prediction is empty unless the model uses past outputs.
	Prediction Prediction `json:"prediction,omitempty"`

	// NLL, Samples, Structure, Hyperparameters and Flags are those of estimators.Summary.
	NLL             Number           `json:"nll"`
	Samples         int              `json:"samples,omitzero"`
	Structure       string           `json:"structure,omitempty"`
	Hyperparameters []Hyperparameter `json:"hyperparameters,omitempty"`
	Flags           []string         `json:"flags,omitempty"`

	// Oracle is nil unless the model was chosen by its test fit.
	Oracle *Oracle `json:"oracle,omitempty"`

	// Details locates the part of the fit that is stored separately.
	Details Location `json:"details,omitzero"`
}

// Prediction is how a model of past outputs was scored.
type Prediction string

// The ways to score a model of past outputs.
const (
	OneStep Prediction = "one-step"
	FreeRun Prediction = "free-run"
)

// Hyperparameter is a named value that was tuned, chosen or fixed.
type Hyperparameter struct {
	Name  string `json:"name"`
	Value Number `json:"value"`
}

// ConvertHyperparameters returns those of a model, as they are stored.
func ConvertHyperparameters(summary estimators.Summary) []Hyperparameter {
	var stored []Hyperparameter
	for _, h := range summary.Hyperparameters {
		stored = append(stored, Hyperparameter{h.Name, Number(h.Value)})
	}
	return stored
}

// Oracle is an oracle's choice, and the result of every candidate.
type Oracle struct {
	// Name is the integer parameter that the oracle selects, such as m.
	Name   string `json:"name"`
	Chosen int    `json:"chosen"`
	// Values, Fits and NLLs have an element for each candidate.
	Values []int   `json:"values"`
	Fits   Numbers `json:"fits"`
	NLLs   Numbers `json:"nlls"`
}

// Location is a byte range of a details file.
type Location struct {
	// Writer names the file. It is not stored: it is the stem of the fits file.
	Writer string `json:"-"`
	Offset int64  `json:"offset"`
	Length int    `json:"length"`
}

// Details is the part of a fit that is read only on request.
type Details struct {
	// Measured and Predicted are consecutive scored test outputs: all of them,
	// or a window around the largest error. First is the index of Measured[0]
	// among all the scored outputs.
	First     int     `json:"first"`
	Measured  Samples `json:"measured"`
	Predicted Samples `json:"predicted"`
	// Rows are those outputs' rows in a measured test record, and Times their
	// instants if it has any.
	Rows  []int   `json:"rows,omitzero"`
	Times Numbers `json:"times,omitempty"`
	// Candidates holds the hyperparameters of each of an oracle's candidates.
	Candidates [][]Hyperparameter `json:"candidates,omitempty"`
}
