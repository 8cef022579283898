package workflow

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/stat"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/internal/prose"
	"montecarlo/score"
	"montecarlo/sim/store"
)

// OutputResult is the JSON result of Fit or Predict for one output.
// docs/measured-data.md describes its keys.
type OutputResult struct {
	Output    string `json:"output,omitempty"`
	Estimator string `json:"estimator"`
	Structure string `json:"structure,omitempty"`
	// Score is pooled over the test records.
	Score
	// Prediction says how Score was obtained, with a horizon or for a model of past outputs.
	Prediction store.Prediction `json:"prediction,omitempty"`
	Horizon    int              `json:"horizon,omitzero"`
	FreeRun    *Score           `json:"free_run,omitempty"`
	OneStep    *Score           `json:"one_step,omitempty"`
	// Tests has the score on each test record that has outputs.
	Tests           []TestResult              `json:"tests,omitempty"`
	NLL             Nullable                  `json:"nll"`
	Samples         int                       `json:"samples"`
	Hyperparameters map[string]Nullable       `json:"hyperparameters"`
	Flags           []string                  `json:"flags"`
	Notes           []string                  `json:"notes,omitempty"`
	Outliers        []FileRows                `json:"outliers,omitempty"`
	Search          *estimators.SearchSummary `json:"search,omitempty"`
	Oracle          bool                      `json:"oracle"`
	Candidates      []OracleCandidate         `json:"candidates,omitempty"`
	// Residuals and FrequencyResponses are set by the Evaluation's Add methods.
	Residuals          []Residuals         `json:"residuals,omitempty"`
	FrequencyResponses []FrequencyResponse `json:"frequency_responses,omitempty"`

	// Summary is the model's, with the hyperparameters in their order.
	Summary estimators.Summary `json:"-"`
	// LacksInitialOutputs reports a free run that had no measured output to start from.
	LacksInitialOutputs bool `json:"-"`
}

// TestResult is the score on one test record.
type TestResult struct {
	// Record is the file, with the record's label or rows.
	Record string `json:"record"`
	Score
}

// FileRows lists rows of a data file, counted from 0.
type FileRows struct {
	File string `json:"file"`
	Rows []int  `json:"rows"`
}

// OracleCandidate is one of the models that an oracle selected from.
type OracleCandidate struct {
	Name     string
	Value    int
	NLL, Fit Nullable
}

// MarshalJSON writes Value under the key Name, as in {"m": 3}, beside nll and fit.
func (c OracleCandidate) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]Nullable{c.Name: Nullable(c.Value), "nll": c.NLL, "fit": c.Fit}, json.Deterministic(true))
}

// Nullable is a number that is null in JSON if it is not finite.
type Nullable float64

// MarshalJSON implements json.Marshaler.
func (n Nullable) MarshalJSON() ([]byte, error) {
	if !numeric.IsFinite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// Score is the accuracy of predictions, or the reason why there are none.
type Score struct {
	Fit      Nullable `json:"fit"`
	RMSE     Nullable `json:"rmse"`
	Scored   int      `json:"scored"`
	Diverged bool     `json:"diverged,omitzero"`
	Failure  string   `json:"failure,omitempty"`

	err error
	// totalSquares is Σ(y - mean y)², with the mean taken within each record.
	totalSquares float64
}

func newScore(result score.Result, err error) Score {
	if err != nil {
		nan := Nullable(math.NaN())
		return Score{Fit: nan, RMSE: nan, Diverged: errors.Is(err, estimators.ErrDiverged), Failure: err.Error(), err: err}
	}
	return Score{
		Fit: Nullable(result.Fit), RMSE: Nullable(result.RMSE), Scored: len(result.Measured),
		totalSquares: stat.PopVariance(result.Measured, nil) * float64(len(result.Measured)),
	}
}

// poolScores returns the score of all the records' rows together, or the first
// failure. Without any score, Fit and RMSE are NaN.
func poolScores(scores []Score) (pooled Score) {
	errorSquares := 0.0
	for _, s := range scores {
		if s.err != nil || len(scores) == 1 {
			return s
		}
		errorSquares += float64(s.RMSE*s.RMSE) * float64(s.Scored)
		pooled.Scored, pooled.totalSquares = pooled.Scored+s.Scored, pooled.totalSquares+s.totalSquares
	}
	pooled.Fit = Nullable(100 * (1 - math.Sqrt(errorSquares/pooled.totalSquares)))
	pooled.RMSE = Nullable(math.Sqrt(errorSquares / float64(pooled.Scored)))
	return pooled
}

// FormatRows returns a text such as "rows 3, 7-9 and 12 of a.csv", shortened if it is long.
func FormatRows(files []FileRows) string {
	const maxRanges = 10
	var parts []string
	for _, file := range files {
		var ranges []string
		for first, last := 0, 0; first < len(file.Rows); first = last + 1 {
			if len(ranges) == maxRanges {
				ranges = append(ranges, fmt.Sprint(len(file.Rows)-first, " more"))
				break
			}
			for last = first; last+1 < len(file.Rows) && file.Rows[last+1] == file.Rows[last]+1; {
				last++
			}
			if ranges = append(ranges, fmt.Sprint(file.Rows[first])); last > first {
				ranges[len(ranges)-1] += fmt.Sprint("-", file.Rows[last])
			}
		}
		parts = append(parts, fmt.Sprintf("%s %s of %s", english.PluralWord(len(file.Rows), "row", ""), prose.FormatList(ranges), file.File))
	}
	return strings.Join(parts, "; ")
}
