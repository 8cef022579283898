package modelfile

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"montecarlo/catalogue"
	"montecarlo/estimators"
	"montecarlo/score"
	"montecarlo/systems"
)

// simulateRecord returns a record of a nonlinear system with two inputs, far from the
// origin, whose first outputs were not measured.
func simulateRecord(seed uint64, rows int) systems.Record {
	random := rand.New(rand.NewPCG(seed, 0))
	u, v, y, state := make([]float64, rows), make([]float64, rows), make([]float64, rows), 0.0
	for t := range rows {
		u[t], v[t] = random.NormFloat64(), 5+random.Float64()
		state = 0.6*state + math.Tanh(u[t]) + v[t]
		y[t] = 100 + state + 0.05*random.NormFloat64()
	}
	y[0], y[1] = math.NaN(), math.NaN()
	return systems.Record{Inputs: [][]float64{u, v}, Output: y}
}

func fitAndEncode(t testing.TB, spec string, raw bool, data systems.Dataset) (estimators.Model, []byte) {
	t.Helper()
	entry, err := catalogue.Builtin().Resolve(spec, catalogue.Options{Raw: raw})
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := entry.Evaluate(t.Context(), data)
	if err != nil {
		t.Fatalf("%s: %v", spec, err)
	}
	saved, err := NewModel(entry, outcome.Model, data.Identification)
	if err != nil {
		t.Fatal(err)
	}
	text, err := Encode(saved)
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Model, text
}

func restoreModel(ctx context.Context, text []byte) (estimators.Model, error) {
	models, err := Decode(text)
	if err != nil {
		return nil, err
	}
	model, _, err := models[0].Restore(ctx, catalogue.Builtin())
	return model, err
}

func newDataset(rows int) systems.Dataset {
	return systems.Dataset{Identification: simulateRecord(1, rows), Test: systems.Test{Record: simulateRecord(2, 40), Skip: 6}}
}

// computeForecast returns a model's predictions, and then their deviations.
func computeForecast(t *testing.T, model estimators.Model, test systems.Test) []float64 {
	t.Helper()
	rows, record := test.Measured(test.Skip), score.MaskScoredOutputs(model, test)
	predicted, err := model.Predict(t.Context(), record, rows)
	if err != nil {
		t.Fatal(err)
	}
	deviations, err := model.(estimators.ProbabilisticModel).PredictStdDev(t.Context(), record, rows)
	if err != nil {
		t.Fatal(err)
	}
	return append(predicted, deviations...)
}

func TestRestore_PredictsTheSameBits(t *testing.T) {
	data := newDataset(70)
	for _, spec := range []string{
		"nss", "linear(tc)", "ls(1..4)", "hammerstein", "oracle(gaussian(plain(1..3)))",
		"tune(linear(dc(6)) + matern32(di(3)), by=loo, offsets=mean)", "tune(nss(di), gamma=0.1, decay=0.5, lags=9)",
		`gaussian(prior("a^max(i,j)", m=5, a=0.1..0.9), outputs=plain(1))`,
		"freerun(linear(di(2), outputs=plain(1)), gaussian(di(3)), gaussian(plain(1), outputs=di(2)))",
	} {
		for _, raw := range []bool{false, true} {
			model, text := fitAndEncode(t, spec, raw, data)
			restored, err := restoreModel(t.Context(), text)
			if err != nil {
				t.Fatalf("%s: %v", spec, err)
			}
			if !slices.Equal(computeForecast(t, model, data.Test), computeForecast(t, restored, data.Test)) {
				t.Errorf("%s, raw %t: the saved model differs", spec, raw)
			}
		}
	}
}

func TestDecode_AcceptsReformattedFile(t *testing.T) {
	_, text := fitAndEncode(t, "nss", false, newDataset(20))
	indented := jsontext.Value(text)
	if err := indented.Indent(); err != nil {
		t.Fatal(err)
	}
	if _, err := restoreModel(t.Context(), []byte("\ufeff"+strings.ReplaceAll(string(indented), "\n", "\r\n"))); err != nil {
		t.Error(err)
	}
}

func TestDecode_ErrorsNameTheCause(t *testing.T) {
	_, text := fitAndEncode(t, "nss", false, newDataset(20))
	replaceOnce := func(old, edited string) string { return strings.Replace(string(text), old, edited, 1) }
	reencode := func(change func(*Model)) string {
		models, _ := Decode(text)
		change(&models[0])
		changed, _ := Encode(models...)
		return string(changed)
	}
	for corruptText, expected := range map[string]string{
		"u,y\n1,2\n":               "not a model file",
		`{"fit": 3}`:               "not a model file",
		string(text[:len(text)/2]): "corrupt",
		replaceOnce(`"version":2`, `"version":3`):                              "use a newer montecarlo",
		replaceOnce(`"NaN",`, ""):                                              "a signal has 20 rows, and the output 19",
		replaceOnce(`"version":2`, `"version":2,`):                             "byte 42: invalid character ','",
		replaceOnce(`"version":2`, `"version":2.5`):                            "corrupt: version: invalid syntax",
		replaceOnce(`"version":2`, `"version":"1"`):                            "corrupt: version: unexpected string",
		replaceOnce(`"version":2`, `"version":2,"version":2`):                  "duplicate",
		replaceOnce(`"NaN"`, `"n/a"`):                                          `corrupt: output: "n/a" is not a number`,
		replaceOnce(`"NaN"`, "1"):                                              "checksum",
		reencode(func(f *Model) { f.Boundaries = []int{5, 30} }):               "boundaries",
		reencode(func(f *Model) { f.Coupled, f.Structure = true, "" }):         "needs a structure",
		reencode(func(f *Model) { f.NLL++ }):                                   "has changed",
		reencode(func(f *Model) { f.Hyperparameters = f.Hyperparameters[1:] }): "is missing",
	} {
		if _, err := restoreModel(t.Context(), []byte(corruptText)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

// FuzzRestore recomputes the checksum, so that mutated contents reach the estimators.
func FuzzRestore(f *testing.F) {
	for _, spec := range []string{"nss(di(3))", "linear(tc(3))", "ls(1..2)", "freerun(linear(plain(1), outputs=plain(1)))"} {
		_, text := fitAndEncode(f, spec, false, newDataset(36))
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var file document
		if json.Unmarshal(text, &file) == nil && file.Model != nil {
			file.Checksum = file.computeChecksum()
			text, _ = json.Marshal(file)
		}
		if model, err := restoreModel(t.Context(), text); err == nil && file.Model != nil {
			_, _ = model.Predict(t.Context(), file.BuildRecord(), []int{len(file.Output) - 1})
		}
	})
}
