package experiment

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"montecarlo/catalogue"
	"montecarlo/internal/subprocess"
	"montecarlo/internal/suggest"
	"montecarlo/systems"
)

// fakeCatalogue is a catalogue of the estimators a, b and c.
type fakeCatalogue struct{}

func (fakeCatalogue) ResolveSystem(spec, directory string) (systems.System, *subprocess.Program, error) {
	return catalogue.Builtin().ResolveSystem(spec, directory)
}

func (fakeCatalogue) Resolve(text string, options catalogue.Options) (catalogue.Entry, error) {
	label, spec, labelled := strings.Cut(text, "=")
	if !labelled {
		spec = label
	}
	if known := []string{"a", "b", "c"}; !slices.Contains(known, spec) {
		return catalogue.Entry{}, suggest.NewUnknownNameError("estimator", spec, known)
	}
	return catalogue.Entry{Label: label, Spec: spec, Definition: fmt.Sprint(spec, options.Raw)}, nil
}

const minimalExperiment = "systems = [\"S1\"]\nestimators = [\"a\"]\n"

func resolveText(text string, changes ...func(*Experiment)) (*Study, error) {
	e, err := Read(strings.NewReader(text), "trial.toml")
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		change(e)
	}
	return e.Resolve(fakeCatalogue{})
}

func mustResolve(t *testing.T, text string, changes ...func(*Experiment)) *Study {
	t.Helper()
	study, err := resolveText(text, changes...)
	if err != nil {
		t.Fatal(err)
	}
	return study
}

func listLabels(study *Study) []string {
	var all []string
	for _, c := range study.Cases {
		all = append(all, c.Label())
	}
	return all
}

func TestResolve_ReportsErrorWithLine(t *testing.T) {
	for text, expected := range map[string]string{
		minimalExperiment + "rnus = 3":                                     `trial.toml:3: unknown key "rnus"; did you mean "runs"?`,
		minimalExperiment + "runs = 0":                                     "trial.toml:3: runs: 0 is out of range",
		minimalExperiment + `runs = "3"`:                                   "trial.toml:3:8: runs must be an integer",
		minimalExperiment + "runs = 3\nruns = 4":                           "trial.toml:4:",
		minimalExperiment + "seed = -1":                                    "trial.toml:3: seed: -1 is negative",
		minimalExperiment + "samples = 3":                                  "trial.toml:3: samples is a data setting: put it under [data]",
		minimalExperiment + `name = "../up"`:                               "trial.toml:3: the name",
		minimalExperiment + "[data]\npole_radius = [0.5, 0.9]":             "trial.toml:4: pole_radius has no effect",
		"systems = ['S2']\ndata.jitter = [0, 1]":                           "trial.toml:2: jitter has no effect",
		"systems = ['S2']\n[[system]]\nspec = 'S1'\ndata.order = 3":        "trial.toml:4: order has no effect",
		minimalExperiment + `name = "aux"`:                                 "trial.toml:3: the name \"aux\" is reserved for a device on Windows",
		minimalExperiment + `name = "COM1.a"`:                              "a device on Windows",
		minimalExperiment + `name = "a:b"`:                                 `trial.toml:3: the name "a:b" is not a valid directory name on every platform`,
		minimalExperiment + `name = "end."`:                                "on every platform",
		minimalExperiment + `score = "rsme"`:                               `trial.toml:3: unknown score "rsme"; did you mean "rmse"?`,
		minimalExperiment + `baseline = "b"`:                               "trial.toml:3: the baseline must be one of the estimators",
		minimalExperiment + `time_limit = "10"`:                            `trial.toml:3: "10" is not a time limit`,
		minimalExperiment + "format = 2":                                   "trial.toml:3: the file has format 2",
		minimalExperiment + "title = “Mine”":                               "trial.toml:3:9: TOML takes only straight quotes",
		minimalExperiment + "title = Mine":                                 "text needs quotes",
		minimalExperiment + "[data]\nnoise = white":                        "text needs quotes",
		minimalExperiment + "[data]\nsnr = 0,5":                            "decimal point",
		minimalExperiment + "[data]\nsamples = [100, 1,000]":               "trial.toml:4:",
		minimalExperiment + "[data]\nsnr = [0,5]":                          "trial.toml:4: snr: 0 is out of range",
		minimalExperiment + "[data]\nsample = 3":                           `trial.toml:4: unknown data setting "sample"; did you mean "samples"?`,
		minimalExperiment + "[data]\nruns = 3":                             "trial.toml:4: runs is not a data setting: put it above",
		minimalExperiment + "[data]\nsamples = [\n 10,\n 2.5e9,\n]":        "trial.toml:6: samples: 2.5e+09 is out of range",
		minimalExperiment + "[data]\nsamples = []":                         "trial.toml:4: samples: the list is empty",
		minimalExperiment + "[data]\nsamples = [10, 10.0]":                 "trial.toml:4: samples: 10 is listed twice",
		minimalExperiment + "[data]\nnoise = \"colord\"":                   `trial.toml:4: noise: unknown kind "colord"; did you mean "coloured"?`,
		minimalExperiment + "[data]\nsnr = 3\nnoise_variance = 1":          "trial.toml:3: snr and noise_variance both",
		minimalExperiment + "[data]\nsnr = 3\nnoise_variance = 4":          "trial.toml:3: snr and noise_variance both",
		minimalExperiment + "[data]\nimpulse_responses = \"none.csv\"":     "trial.toml:4: impulse_responses:",
		minimalExperiment + "[[system]]\nspek = \"S2\"":                    `trial.toml:4: unknown key "spek"; did you mean "spec"?`,
		minimalExperiment + "[[system]]\nspec = \"S1\"":                    `trial.toml:3: two systems are called "S1"`,
		minimalExperiment + "[[estimator]]\nspec = \"a=b\"":                `trial.toml:3: two estimators are called "a"`,
		minimalExperiment + "[[measured]]\nfile = \"x.csv\"":               "trial.toml:3: x has no test record",
		minimalExperiment + "[[measured]]\noutptu = 2":                     `trial.toml:4: unknown key "outptu"; did you mean "output"?`,
		minimalExperiment + "[[measured]]\ntime = [2, 3]":                  "trial.toml:4:8: measured.time must be a name or a number",
		minimalExperiment + "title = \"\xe9t\xe9\"":                        "trial.toml:3:10: invalid UTF-8",
		minimalExperiment + "[data]\nnoise_pole = [0.1, 0.5]":              `trial.toml:4: noise_pole has no effect on any system that it is set for; remove it, or set noise = "coloured"`,
		minimalExperiment + "[[system]]\nspec = 'S2'\ndata.input_hold = 3": "trial.toml:5: input_hold has no effect",
		minimalExperiment + "runs = 9000000\n[data]\nsnr = [1, 2]":         "trial.toml:3: the study has 18000000 fits",
		minimalExperiment + strings.Repeat("#", maxFileBytes):              "at most 1 MiB",
		"systems = [\"S1\",\n \"S3\"]\n":                                   `trial.toml:2: unknown system "S3"`,
		"systems = \"S1\"\n":                                               "trial.toml:1:11: systems must be a list",
		"systems = [\"S1\"]":                                               "trial.toml: there is no estimator",
		"":                                                                 "trial.toml: there is no system",
	} {
		if _, err := resolveText(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.100q:\n  actual %v\nexpected %s", text, err, expected)
		}
	}
}

func TestResolve_AttributesErrorToFlag(t *testing.T) {
	_, err := resolveText(minimalExperiment+"[data]\nsamples = [10, 20]", func(e *Experiment) { e.SetSamples(1) })
	if err == nil || !strings.HasPrefix(err.Error(), "--samples: ") {
		t.Errorf("error %v", err)
	}
}

func TestRead_AcceptsEquivalentSpellings(t *testing.T) {
	clean := minimalExperiment + "runs = 3\n[data]\nsamples = [100, 1000]\ninput = \"low-pass\"\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	expected := mustResolve(t, clean).Plan
	for name, text := range map[string]string{
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          wide,
		"CRLF":            replace("\n", "\r\n"),
		"loose":           replace("\n", " \t# note\n\n  ", "1000]", "1000,]"),
		"single quotes":   replace(`"`, "'"),
		"capitals":        replace("runs", "Runs", "data", "Data", "samples", "SAMPLES", "low-pass", "Low pass", "S1", "s1"),
		"numbers":         replace("100,", "100.0,", "1000", "1e3"),
		"dotted":          replace("[data]\n", "data.", "input", "data.input"),
	} {
		if study, err := resolveText(text); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(expected, study.Plan); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestResolve_SweepLevelsShareRandomDraws(t *testing.T) {
	study := mustResolve(t, minimalExperiment+`
[data]
noise_variance = [0, 1]
samples = [10, 20]
[[system]]
spec = "Quiet=S2"
data = { noise_variance = 0.5 }`)
	expected := []string{
		"S1 samples=10 noise_variance=0", "S1 samples=10 noise_variance=1", "S1 samples=20 noise_variance=0",
		"S1 samples=20 noise_variance=1", "Quiet samples=10", "Quiet samples=20",
	}
	if diff := cmp.Diff(expected, listLabels(study)); diff != "" {
		t.Fatal(diff)
	}
	short, _ := study.Cases[0].Generate(t.Context(), 1)
	long, _ := study.Cases[3].Generate(t.Context(), 1)
	if u := short.Identification.Inputs[0]; !slices.Equal(u, long.Identification.Inputs[0][:len(u)]) {
		t.Error("two levels have different inputs")
	}
}

func TestResolve_SystemNoiseOverridesExperimentNoise(t *testing.T) {
	study := mustResolve(t, minimalExperiment+"[data]\nnoise_variance = [1, 2]\n[[system]]\nspec = \"S2\"\ndata.snr = 10")
	if diff := cmp.Diff([]string{"S1 noise_variance=1", "S1 noise_variance=2", "S2"}, listLabels(study)); diff != "" {
		t.Error(diff)
	}
	for _, setting := range study.Cases[2].Settings {
		if setting.Name == "noise_variance" {
			t.Error("the case claims a noise variance that it does not have")
		}
	}
}

func TestResolve_KeyChangesOnlyWithResult(t *testing.T) {
	key := mustResolve(t, minimalExperiment).Cases[0].Keys[0]
	for text, same := range map[string]bool{
		minimalExperiment + "runs = 7\nname = \"x\"\ntime_limit = \"1s\"": true,
		minimalExperiment + "[data]\nsamples = [1000, 10]":                true,
		"systems = [\"One=S1\"]\nestimators = [\"b\", \"Ay=a\"]":          true,
		minimalExperiment + "seed = 2":                                    false,
		minimalExperiment + "raw = false":                                 false,
		minimalExperiment + "[data]\ntest_amplitude = 2":                  false,
		"systems = [\"S1=S2\"]\nestimators = [\"a\"]":                     false,
		"systems = [\"S1\"]\nestimators = [\"a=b\"]":                      false,
	} {
		if actual := slices.Contains(mustResolve(t, text).Cases[0].Keys, key); actual != same {
			t.Errorf("%q keeps the key: %t", text, actual)
		}
	}
}

func TestSetEstimators_SelectsByLabel(t *testing.T) {
	study := mustResolve(t, "systems = [\"One=S1\", \"S2\"]\nestimators = [\"Ay=a\", \"b\"]\nbaseline = \"b\"", func(e *Experiment) {
		e.SetSystems([]string{"One"}, "")
		e.SetEstimators([]string{"c", "Ay"}, "")
	})
	if plan := study.Plan; len(plan.Cases) != 1 || plan.Cases[0].System != "One" || plan.Estimators[1].Spec != "a" || plan.Baseline != "" {
		t.Errorf("plan %+v", plan)
	}
}

func TestSetSystems_KeepsSelectedSystemSettings(t *testing.T) {
	for spec, flag := range map[string]string{"S2": "s2", "s2": "S2", "Step=u[t]*(u[t-1]>=0)": "Step", "Sign=1*u[t]>=0": "Sign"} {
		study := mustResolve(t, minimalExperiment+"[[system]]\nspec = '"+spec+"'\ndata.samples = 7", func(e *Experiment) { e.SetSystems([]string{flag}, "") })
		if actual := study.Cases[0].Samples; actual != 7 {
			t.Errorf("%s as %s has %d samples", spec, flag, actual)
		}
	}
}

func TestResolve_AcceptsSettingUsedByOneCase(t *testing.T) {
	study := mustResolve(t, minimalExperiment+"[data]\nnoise_pole = 0.5\n[[system]]\nspec = 'S2'\ndata.noise = 'coloured'")
	if study.Cases[0].Uses("noise_pole") || !study.Cases[1].Uses("noise_pole") {
		t.Errorf("cases %+v", study.Plan.Cases)
	}
}

func TestResolve_RejectsResponseFileForContinuousSystem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "theta.csv")
	if err := os.WriteFile(path, []byte("1\n0.5\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := resolveText("systems = ['continuous']\nruns = 1\ndata.impulse_responses = '" + path + "'")
	if err == nil || !strings.Contains(err.Error(), "trial.toml:3: impulse_responses has no effect") {
		t.Errorf("error %v", err)
	}
}

func TestRead_AcceptsBareInputColumn(t *testing.T) {
	for value, expected := range map[string][]string{"2": {"2"}, "'valve'": {"valve"}, "['valve', 2]": {"valve", "2"}} {
		e, err := Read(strings.NewReader("[[measured]]\ninput = "+value), "trial.toml")
		if err != nil {
			t.Fatal(err)
		}
		if actual := e.Measured[0].buildSelection(0).Identification.Inputs; !slices.Equal(actual, expected) {
			t.Errorf("%s gives %q", value, actual)
		}
	}
}

// resolveWithDataFiles writes an experiment that reads data files beside it.
func resolveWithDataFiles(t *testing.T, plant string) *Study {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"plant.csv": plant,
		"theta.csv": "0\n1\n0.5\n",
		"both.toml": `systems = ["linear"]
estimators = ["a"]
[data]
impulse_responses = "theta.csv"
[[measured]]
file = "plant.csv"
input = ["valve", 2]
output = 3
test_rows = "4:"
`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	e, err := Open(filepath.Join(dir, "both.toml"))
	if err != nil {
		t.Fatal(err)
	}
	study, err := e.Resolve(fakeCatalogue{})
	if err != nil {
		t.Fatal(err)
	}
	return study
}

const plant = "valve,pump,level\n1,0,2\n2,1,3\n3,0,5\n4,1,4\n5,0,6\n6,1,9\n"

func TestResolve_MeasuredKeyDependsOnValues(t *testing.T) {
	c := resolveWithDataFiles(t, plant).Cases[1]
	data, _ := c.Generate(t.Context(), 0)
	if c.System != "plant" || !c.Measured || c.Raw || c.Runs != 1 || c.Samples != 4 || len(data.Identification.Inputs) != 2 {
		t.Errorf("case %+v", c.Case)
	}
	if resaved := resolveWithDataFiles(t, strings.ReplaceAll(plant, ",", ";")).Cases[1]; resaved.Keys[0] != c.Keys[0] {
		t.Error("another separator changed the key")
	}
	if edited := resolveWithDataFiles(t, strings.ReplaceAll(plant, "9", "8")).Cases[1]; edited.Keys[0] == c.Keys[0] {
		t.Error("another test output kept the key")
	}
}

func TestEncodeRelativeTo_ResolvesToSamePlan(t *testing.T) {
	swept := mustResolve(t, minimalExperiment+"title = \"a\\nb 'c'\"\nraw = false\ntime_limit = \"1m\"\n[data]\nsnr = [1e-3, 10]", func(e *Experiment) {
		e.SetSamples(50)
		e.SetSeed(9)
	})
	for _, study := range []*Study{swept, resolveWithDataFiles(t, plant)} {
		directory := t.TempDir()
		experimentFile, err := study.EncodeRelativeTo(directory)
		if err != nil {
			t.Fatal(err)
		}
		e, err := Read(bytes.NewReader(experimentFile), filepath.Join(directory, "elsewhere.toml"))
		if err != nil {
			t.Fatal(err)
		}
		again, err := e.Resolve(fakeCatalogue{})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(study.Plan, again.Plan); diff != "" || again.TimeLimit != study.TimeLimit {
			t.Errorf("time limit %v\n%s", again.TimeLimit, diff)
		}
	}
}

func TestRead_ResolvesPathUnderCapitalizedKey(t *testing.T) {
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "theta.csv"), []byte("1\n0.5\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	e, err := Read(strings.NewReader("systems = ['linear']\nestimators = ['a']\n[data]\nImpulse_Responses = 'theta.csv'"), filepath.Join(directory, "trial.toml"))
	if err == nil {
		_, err = e.Resolve(fakeCatalogue{})
	}
	if err != nil {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(minimalExperiment + "runs = 3\n[data]\nsnr = [1, 2]\n[[system]]\nspec = 'S2'\ndata = {order = 2}\n[[measured]]\ninput = [1]\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Read(strings.NewReader(text), "trial.toml"); err != nil && !strings.HasPrefix(err.Error(), "trial.toml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
