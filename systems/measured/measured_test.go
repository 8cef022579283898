package measured_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"montecarlo/systems"
	"montecarlo/systems/measured"
)

// writeDataFiles changes to a temporary directory of small files, in most of which y = u + 10.
func writeDataFiles(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"plain.csv":      "u,y\n1,11\n2,12\n3,13\n4,14\n5,15\n6,16\n",
		"copy.csv":       "u,y\n1,11\n2,12\n3,13\n4,14\n5,15\n6,16\n",
		"excel.csv":      "u;x;Temp (\xb0C)\n1;5;11\n2;6;12\n3;7;13\n",
		"restart.csv":    "t,u,y\n0,1,11\n1,2,12\n5,3,13\n6,4,14\n7,5,15\n0,6,16\n1,7,17\n",
		"other.csv":      "y,u\n,7\n18,8\n19,9\n",
		"wide.csv":       "t,a,b,p,q\n0,1,7,11,17\n1,2,8,12,18\n2,3,9,13,19\n3,4,,14,\n",
		"two.dat":        "1 11\n2 12\n3 13\n",
		"timed.dat":      "0 1 11\n2 2 12\n4 3 13\n",
		"time_input.dat": "0 1\n2 2\n4 3\n",
		"three.dat":      "5 1 11\n2 2 12\n4 3 13\n",
		"pandas.csv":     "0,1\n1.0,11.0\n2.0,12.0\n3.0,13.0\n",
		"words.csv":      "Output,Input\n11,1\n12,2\n13,3\n",
		"missing.csv":    "u,y\n1,11\n,12\n3,13\n4,14\n",
		"constant.csv":   "u,y\n1,5\n2,5\n3,5\n",
		"inputs.csv":     "u\n1\n2\n",
		"iso.csv":        "Timestamp,u,y\n2026-03-01T00:00:00,1,11\n2026-03-01T00:00:02,2,12\n2026-03-01T00:00:04,3,13\n2026-03-01T00:00:10,4,14\n",
		"reversed.csv":   "time (s),u,y\n2,1,11\n1,2,12\n0,3,13\n",
		"slow.csv":       "time_s,u,y\n0,1,11\n8,2,12\n16,3,13\n",
		"slashes.csv":    "date,u,y\n01/02/2026,1,11\n01/03/2026,2,12\n01/04/2026,3,13\n",
		"total.csv":      "time,u,y\n08:00,1,11\n08:01,2,12\n08:02,3,13\nTotal,6,36\n",
		"heat.csv":       "T,u,y\n20,1,11\n25,2,12\n21,3,13\n",
		"labelled.csv":   "run,t,u,y\nA,0,1,11\nA,1,2,12\nB,0,3,13\nB,1,4,14\nC,0,5,15\nC,1,6,16\n",
		"mixed.csv":      "run,u,y\nA,1,11\nB,2,12\nA,3,13\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// newRamp returns the record with u = from ... to and y = u + 10.
func newRamp(from, to float64, boundaries ...int) systems.Record {
	record := systems.Record{Inputs: make([][]float64, 1), Boundaries: boundaries}
	for u := from; u <= to; u++ {
		record.Inputs[0], record.Output = append(record.Inputs[0], u), append(record.Output, u+10)
	}
	return record
}

// parseSource reads words such as "a.csv rows=:3 input=u".
func parseSource(text string) (source measured.Source) {
	for word := range strings.FieldsSeq(text) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "rows":
			source.Rows = append(source.Rows, value)
		case "input":
			source.Inputs = append(source.Inputs, value)
		case "output":
			source.Outputs = append(source.Outputs, value)
		case "time":
			source.Time = value
		case "record":
			source.Record = value
		default:
			source.Files = append(source.Files, word)
		}
	}
	return source
}

func loadData(identification, test string) (measured.Data, error) {
	return measured.Selection{Identification: parseSource(identification), Test: parseSource(test)}.Load()
}

func TestLoad_BuildsRecords(t *testing.T) {
	writeDataFiles(t)
	presample, twoInputs, timestamped, labelled := newRamp(7, 9), newRamp(1, 3), newRamp(1, 4), newRamp(1, 6, 2, 4)
	presample.Output[0] = math.NaN()
	twoInputs.Inputs = append(twoInputs.Inputs, []float64{7, 8, 9})
	timestamped.Times, labelled.Times = []float64{0, 2, 4, 10}, []float64{0, 1, 2, 3, 4, 5}
	twoFiles := systems.Record{Inputs: [][]float64{{1, 2, 3, 1, 2, 3}}, Output: []float64{11, 12, 13, 11, 12, 13}, Boundaries: []int{3}}
	for _, c := range []struct {
		identification, test string
		fitted               systems.Record
		tested               []systems.Test
	}{
		{"two.dat", "", newRamp(1, 3), nil},
		{"timed.dat", "", newRamp(1, 3), nil},
		{"pandas.csv", "", newRamp(1, 3), nil},
		{"words.csv", "", newRamp(1, 3), nil},
		{"heat.csv", "", newRamp(1, 3), nil},
		{"excel.csv output=3", "", newRamp(1, 3), nil},
		{"iso.csv rows=:3", "", newRamp(1, 3), nil},
		{"iso.csv time=timestamp", "", timestamped, nil},
		{"wide.csv rows=:3 output=p input=a input=3", "", twoInputs, nil},
		{"two.dat words.csv", "", twoFiles, nil},
		{"labelled.csv record=run time=t", "", labelled, nil},
		{"plain.csv", "other.csv", newRamp(1, 6), []systems.Test{{Record: presample}}},
		{"wide.csv output=p input=a", "output=q input=b", newRamp(1, 4), []systems.Test{{Record: newRamp(7, 9)}}},
		{"plain.csv", "rows=4:", newRamp(1, 4), []systems.Test{{Record: newRamp(1, 6), Skip: 4}}},
		{"plain.csv", "./plain.csv rows=4:", newRamp(1, 4), []systems.Test{{Record: newRamp(1, 6), Skip: 4}}},
		{"plain.csv", "rows=:2", newRamp(3, 6), []systems.Test{{Record: newRamp(1, 2)}}},
		{"plain.csv rows=:3", "rows=4:", newRamp(1, 3), []systems.Test{{Record: newRamp(1, 6), Skip: 4}}},
		{"two.dat", "copy.csv rows=4:", newRamp(1, 3), []systems.Test{{Record: newRamp(1, 6), Skip: 4}}},
		{"plain.csv", "rows=5: rows=:1", newRamp(2, 5), []systems.Test{{Record: newRamp(1, 6), Skip: 5}, {Record: newRamp(1, 1)}}},
		{"labelled.csv record=run", "rows=4:", newRamp(1, 4, 2), []systems.Test{{Record: newRamp(5, 6)}}},
	} {
		data, err := loadData(c.identification, c.test)
		if err != nil {
			t.Errorf("%s | %s: %v", c.identification, c.test, err)
			continue
		}
		var tested []systems.Test
		for _, recording := range data.Tests {
			tested = append(tested, recording.BuildTest(0, data.Scoring))
		}
		if diff := cmp.Diff(c.fitted, data.BuildIdentification(0), cmpopts.EquateNaNs()) + cmp.Diff(c.tested, tested, cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%s | %s: %s", c.identification, c.test, diff)
		}
	}
}

func TestLoad_ErrorsNameTheCause(t *testing.T) {
	writeDataFiles(t)
	for _, c := range [][3]string{
		{"three.dat", "", "select the input column"},
		{"plain.csv output=1", "", "column u is selected twice"},
		{"plain.csv output=y output=y", "", "column y is selected twice"},
		{"excel.csv output=°C", "", `column 3, "Temp (\xb0C)", is not UTF-8`},
		{"plain.csv rows=1-4", "", "is not a range of rows"},
		{"plain.csv rows=2:9", "", "has the rows 0:6, and 2:9"},
		{"other.csv", "", "has 2 measured outputs"},
		{"constant.csv", "", "column y is constant"},
		{"missing.csv", "", "line 3, column 1 (u): the value is missing"},
		{"three.dat time=1 input=2 output=3", "", "line 2, column 1: the time does not increase"},
		{"reversed.csv", "", "line 3, column 1 (time (s)): the time does not increase"},
		{"labelled.csv", "", "--record"},
		{"iso.csv", "", "line 5, column 1 (Timestamp): nonuniform sampling: an interval of 6 differs from the median interval 2"},
		{"total.csv", "", `line 5, column 1 (time): "Total"`},
		{"slashes.csv time=date", "", "ISO 8601"},
		{"timed.dat", "slow.csv", "slow.csv has the sampling period 8, but that of timed.dat is 2"},
		{"timed.dat slow.csv", "", "sampling period 8"},
		{"mixed.csv record=run", "", `line 4, column 1 (run): record "A" resumes`},
		{"plain.csv ./plain.csv", "", "given twice"},
		{"plain.csv rows=:4", "rows=3:", "both fitted and tested"},
		{"plain.csv", "./plain.csv", "rows 0:6 of the output would be"},
		{"plain.csv", "time=t", "needs a test file"},
		{"wide.csv rows=:3 output=p input=a input=b", "plain.csv output=y input=u", "needs as many inputs"},
	} {
		if _, err := loadData(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s | %s: got %v, expected %s", c[0], c[1], err, c[2])
		}
	}
}

func TestLoad_UncheckedTimeColumn(t *testing.T) {
	writeDataFiles(t)
	if _, err := (measured.Selection{Identification: parseSource("reversed.csv"), IgnoreTime: true}).Load(); err != nil {
		t.Error(err)
	}
	data, err := loadData("slashes.csv", "")
	if err != nil || !strings.Contains(data.Identification[0].Warning, "uniform sampling is assumed") {
		t.Errorf("got %v, %v", data, err)
	}
}

func TestBuildTest_InitialHidesLaterSkippedOutputs(t *testing.T) {
	writeDataFiles(t)
	selection := measured.Selection{Identification: parseSource("plain.csv"), Test: parseSource("copy.csv"), Skip: 3, InitialOutputCount: 1}
	data, err := selection.Load()
	if err != nil || !slices.Equal(data.Tests[0].BuildTest(0, data.Scoring).Measured(0), []int{0, 3, 4, 5}) {
		t.Errorf("got %v, %v", data, err)
	}
	selection.InitialOutputCount = 4
	if _, err := selection.Load(); err == nil {
		t.Error("a scored output was accepted as an initial one")
	}
}

func TestRead_OutputIsOptionalUnlessNamed(t *testing.T) {
	writeDataFiles(t)
	recordings, err := parseSource("inputs.csv").Read(measured.PredictionOptions{})
	if err != nil || recordings[0].Len() != 2 || recordings[0].Names.Outputs[0] != "" {
		t.Errorf("got %v, %v", recordings, err)
	}
	if _, err := parseSource("inputs.csv output=y").Read(measured.PredictionOptions{}); err == nil {
		t.Error("a named output was absent without an error")
	}
}

func TestRead_HeaderlessTimeIsNotTheInput(t *testing.T) {
	writeDataFiles(t)
	recordings, err := parseSource("time_input.dat").Read(measured.PredictionOptions{Period: 2})
	if err != nil || !slices.Equal(recordings[0].Inputs[0], []float64{1, 2, 3}) {
		t.Errorf("got %v, %v", recordings, err)
	}
	for period, expected := range map[float64]string{0: "may be the time or the input", 3: "sampling period 2, but that of the model's identification data is 3"} {
		if _, err := parseSource("time_input.dat").Read(measured.PredictionOptions{Period: period}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

func TestRead_PastStopsAtInvalidCellOrGap(t *testing.T) {
	writeDataFiles(t)
	for source, expected := range map[string][2]int{
		"plain.csv rows=4:":              {0, 4},
		"other.csv rows=1:":              {0, 1},
		"missing.csv rows=3:":            {2, 1},
		"restart.csv rows=3:5":           {2, 1},
		"restart.csv rows=3:5 time=t":    {2, 1},
		"restart.csv rows=5: time=t":     {5, 0},
		"mixed.csv rows=1:2 record=run ": {1, 0},
	} {
		recordings, err := parseSource(source).Read(measured.PredictionOptions{})
		if err != nil || [2]int{recordings[0].FirstRow, recordings[0].PastRowCount} != expected {
			t.Errorf("%s: got %v, %v, expected the first row and past row count %v", source, recordings, err, expected)
		}
	}
}

func TestRead_RequiresNumericLabelsInArrayFiles(t *testing.T) {
	source := measured.Source{Files: []string{"../../internal/arrayfile/testdata/octave_v7.mat"}}
	for label, expected := range map[string]string{"note": "labels in a MAT or NumPy file must be numeric", "absent": "select the record column"} {
		source.Record = label
		if _, err := source.Read(measured.PredictionOptions{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("record column %s: got %v, expected %s", label, err, expected)
		}
	}
}
