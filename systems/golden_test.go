package systems

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

const goldenPath = "testdata/golden.json"

var updateGolden = flag.Bool("update", false, "add missing golden data, or replace all after a change of revision")

// goldenFile holds, for each case, the norm and the last value of every signal.
type goldenFile struct {
	Revision int                  `json:"revision"`
	Cases    map[string][]float64 `json:"cases"`
}

// listGoldenCases returns a system and its settings, separated by spaces, for each case.
func listGoldenCases() []string {
	cases := []string{"tanh(u[t])*u[t-2]", "0.5*y[t-1]+u1[t]*u2[t-1]", "linear feedback=0.5 noise=coloured snr=3"}
	for _, system := range Builtin() {
		cases = append(cases, system.Name)
	}
	for _, change := range []string{"input=low-pass", "input=prbs", "input=multisine", "input=steps", "noise=coloured", "noise=heavy-tailed", "snr=10"} {
		cases = append(cases, "S2 "+change)
	}
	return cases
}

func computeFingerprint(data Dataset) []float64 {
	var fingerprint []float64
	for _, record := range []Record{data.Identification, data.Test.Record} {
		for _, signal := range slices.Concat(record.Inputs, [][]float64{listOutputs(record), record.Times}) {
			if signal != nil {
				fingerprint = append(fingerprint, floats.Norm(signal, 2), signal[len(signal)-1])
			}
		}
	}
	return fingerprint
}

// Stored fits are reused as long as the revision is the same.
func TestGenerate_ChangesOnlyWithTheRevision(t *testing.T) {
	var golden goldenFile
	text, err := os.ReadFile(goldenPath)
	if err == nil {
		err = json.Unmarshal(text, &golden)
	}
	if err != nil {
		t.Fatal(err)
	}
	if golden.Revision != revision {
		golden = goldenFile{revision, map[string][]float64{}}
	}
	for _, name := range listGoldenCases() {
		words := strings.Fields(name)
		actual := computeFingerprint(generateData(t, words[0], 7, words[1:]...))
		switch expected, isStored := golden.Cases[name]; {
		case isStored:
			tolerance := 1e-8
			if name == "duffing" || name == "bouc-wen" {
				tolerance = 1e-4 // the integrator's step lengths may differ between processors
			}
			assertEqual(t, name+": if this is intended, raise revision and run this test with -update", actual, expected, tolerance)
		case *updateGolden:
			golden.Cases[name] = actual
		default:
			t.Errorf("%s has no golden data for revision %d; run this test with -update", name, revision)
		}
	}
	if *updateGolden && !t.Failed() {
		if text, err = json.Marshal(golden, json.Deterministic(true), jsontext.Multiline(true)); err == nil {
			err = os.WriteFile(goldenPath, append(text, '\n'), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestStreamsOpen_IsStable(t *testing.T) {
	random := randomStreams{seed: 1, system: "S2", run: 7}.open("noise")
	assertEqual(t, "bits", []uint64{random.Uint64(), random.Uint64()}, []uint64{15694608727326487086, 18063485679441455310}, 0)
}
