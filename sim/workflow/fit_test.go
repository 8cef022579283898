package workflow

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"montecarlo/catalogue"
	"montecarlo/internal/numeric"
	"montecarlo/internal/table"
	"montecarlo/sim/experiment"
	"montecarlo/systems"
	"montecarlo/systems/measured"
)

// writeSignals writes columns to a temporary CSV file, and returns its path.
func writeSignals(t testing.TB, header string, columns ...[]float64) string {
	t.Helper()
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "data.csv")
	if err := table.Write(&text, strings.Split(header, ","), columns); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// simulateOscillator returns an input, a position and a velocity. Process noise
// drives the velocity, so its past helps to predict the position.
func simulateOscillator(seed uint64, rowCount int) (u, position, velocity []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	x, v := 0.0, 0.0
	for range rowCount {
		input := random.NormFloat64()
		u, position, velocity = append(u, input), append(position, x+1e-3*random.NormFloat64()), append(velocity, v+1e-3*random.NormFloat64())
		x, v = 0.9*x+0.3*v, 0.8*v-0.3*x+input+0.05*random.NormFloat64()
	}
	return u, position, velocity
}

func writeOscillator(t testing.TB, seed uint64, rowCount int) string {
	u, position, velocity := simulateOscillator(seed, rowCount)
	return writeSignals(t, "u,y,v", u, position, velocity)
}

func mustFit(t *testing.T, estimator string, selection measured.Selection) *Evaluation {
	t.Helper()
	e, err := Fit(t.Context(), catalogue.Builtin(), FitRequest{Selection: selection, Estimator: estimator})
	if err != nil {
		t.Fatal(err)
	}
	if err := e.Err(); err != nil {
		t.Fatal(err)
	}
	return e
}

func mustPredict(t *testing.T, fitted *Evaluation, request PredictRequest) *Evaluation {
	t.Helper()
	contents, err := fitted.EncodeModels()
	if err != nil {
		t.Fatal(err)
	}
	request.ModelPath = filepath.Join(t.TempDir(), "saved.model")
	if err := os.WriteFile(request.ModelPath, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	e, err := Predict(t.Context(), catalogue.Builtin(), request)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// listPredictions returns the concatenation of all forecasts.
func listPredictions(t *testing.T, e *Evaluation) (predictions []float64) {
	t.Helper()
	forecasts, err := e.ComputeForecasts(t.Context(), false)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range forecasts {
		predictions = append(predictions, f.Predicted...)
	}
	return predictions
}

const pastOutputEstimator = "linear(di(3), outputs=di(2))"

func TestFit_ScoresAsPredictAndStudyAfterUnusedRows(t *testing.T) {
	files := []string{writeOscillator(t, 1, 200)}
	test := measured.Source{Files: files, Rows: []string{"150:"}}
	for _, estimator := range []string{"linear(tc(30))", pastOutputEstimator} {
		selection := measured.Selection{Identification: measured.Source{Files: files, Rows: []string{":120"}}, Test: test}
		fitted := mustFit(t, estimator, selection)
		fit, predicted := fitted.Results[0].Fit, mustPredict(t, fitted, PredictRequest{Source: test}).Results[0].Fit
		if studied := evaluateAsStudy(t, estimator, selection); fit != predicted || float64(fit) != studied || !(fit > 85) {
			t.Errorf("%s: the fit is %v in Fit, %v in Predict and %v in a study", estimator, fit, predicted, studied)
		}
	}
}

// evaluateAsStudy returns the percentage fit of a study of one measured set.
func evaluateAsStudy(t *testing.T, estimator string, selection measured.Selection) float64 {
	t.Helper()
	e, err := experiment.Open(experiment.Default)
	if err != nil {
		t.Fatal(err)
	}
	e.SetMeasured(selection, ".")
	e.SetEstimators([]string{estimator}, ".")
	study, err := e.Resolve(catalogue.Builtin())
	if err != nil {
		t.Fatal(err)
	}
	data, err := study.Cases[0].Generate(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := study.Cases[0].Entries[0].Evaluate(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Score.Fit
}

func TestFit_PoolsSeveralTestRecords(t *testing.T) {
	selection := measured.Selection{
		Identification: measured.Source{Files: []string{writeOscillator(t, 1, 80), writeOscillator(t, 2, 80)}},
		Test:           measured.Source{Files: []string{writeOscillator(t, 3, 40), writeOscillator(t, 4, 60)}},
		Skip:           5,
	}
	e := mustFit(t, pastOutputEstimator, selection)
	forecasts, err := e.ComputeForecasts(t.Context(), false)
	if err != nil {
		t.Fatal(err)
	}
	sumSquares := 0.0
	for _, f := range forecasts {
		for i, y := range f.Measured {
			sumSquares += (y - f.Predicted[i]) * (y - f.Predicted[i])
		}
	}
	result := e.Results[0]
	if len(result.Tests) != 2 || result.Tests[1].Scored != 55 || !numeric.IsClose(float64(result.RMSE), math.Sqrt(sumSquares/90), 1e-12) {
		t.Errorf("got %+v", result)
	}
	restored := mustPredict(t, e, PredictRequest{Source: selection.Test, Skip: 5})
	if !slices.Equal(listPredictions(t, e), listPredictions(t, restored)) {
		t.Error("the saved model of two records predicts differently")
	}
}

func TestFit_CouplesOutputsWithoutLeakingThem(t *testing.T) {
	const skip = 5
	u, position, velocity := simulateOscillator(2, 60)
	selection := measured.Selection{
		Identification: measured.Source{Files: []string{writeOscillator(t, 1, 150)}, Outputs: []string{"y", "v"}},
		Test:           measured.Source{Files: []string{writeSignals(t, "u,y,v", u, position, velocity)}},
		Skip:           skip,
	}
	coupled := mustFit(t, pastOutputEstimator, selection)
	selection.Identification.Outputs = []string{"y"}
	separate := mustFit(t, pastOutputEstimator, selection).Results[0]
	if result := coupled.Results[0]; !(result.OneStep.RMSE < separate.OneStep.RMSE/3) || !(result.FreeRun.Fit > 90) {
		t.Errorf("coupled: %+v and %+v; separate: %+v", result.OneStep, result.FreeRun, separate.OneStep)
	}
	for row := skip; row < len(u); row++ {
		position[row], velocity[row] = float64(row), -float64(row)
	}
	altered := mustPredict(t, coupled, PredictRequest{Files: []string{writeSignals(t, "u,y,v", u, position, velocity)}, Skip: skip})
	if !slices.Equal(listPredictions(t, coupled), listPredictions(t, altered)) {
		t.Error("the free run depends on the scored outputs, or the saved models differ")
	}
}

// Before a record with a white input, that input is taken to equal its mean, and not its first sample.
func TestFit_CoupledFreeRunStartsFromTheMeanInput(t *testing.T) {
	u, position, velocity := simulateOscillator(2, 60)
	selection := measured.Selection{Identification: measured.Source{Files: []string{writeOscillator(t, 1, 150)}, Outputs: []string{"y", "v"}}}
	coupled := mustFit(t, "arx(2, delay=1)", selection)
	predictFirst := func(firstInput float64) float64 {
		u[0] = firstInput
		return listPredictions(t, mustPredict(t, coupled, PredictRequest{Files: []string{writeSignals(t, "u,y,v", u, position, velocity)}}))[0]
	}
	if low, high := predictFirst(-2), predictFirst(2); !coupled.models.hasCoupled() || low != high {
		t.Errorf("row 0 is predicted as %v or %v, depending on an input that acts later", low, high)
	}
}

func TestCheckFitMemory_SuggestsRowRange(t *testing.T) {
	quadratic := catalogue.Entry{Label: "k", Bytes: func(samples int) int64 { return 1000 * int64(samples) * int64(samples) }}
	record, data := systems.Record{Output: make([]float64, 3000)}, measured.Data{Identification: []measured.Recording{{FirstRow: 50}}}
	if err := checkFitMemory(quadratic, record, data, 4.445e9); err == nil || !strings.Contains(err.Error(), "at most --rows 50:2050") {
		t.Errorf("got %v", err)
	}
	if err := checkFitMemory(quadratic, record, data, 11e9); err != nil {
		t.Error(err)
	}
}

func TestLocateRows_ReturnsFileRows(t *testing.T) {
	inputs := [][]float64{make([]float64, 10)}
	data := measured.Data{Identification: []measured.Recording{{File: "a", FirstRow: 100, Inputs: inputs}, {File: "b", Inputs: inputs}}}
	const expected = "rows 100, 103-105 and 109 of a; row 2 of b"
	if actual := FormatRows(locateRows([]int{0, 3, 4, 5, 9, 12}, data)); actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
