package experiment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"montecarlo/internal/prose"
	"montecarlo/score"
	"montecarlo/sim/store"
	"montecarlo/systems"
	"montecarlo/systems/measured"
)

// runPlaceholder in a path stands for the run's number, from 0.
const runPlaceholder = "{run}"

// dataSet is a system whose data are read from files. Most of its keys are
// flags of the fit command.
type dataSet struct {
	Name               string   `toml:"name"`
	File               textList `toml:"file"`
	Input              textList `toml:"input,omitempty"`
	Output             textList `toml:"output,omitempty"`
	Time               text     `toml:"time,omitempty"`
	IgnoreTime         bool     `toml:"ignore_time,omitempty"`
	Record             text     `toml:"record,omitempty"`
	Rows               string   `toml:"rows,omitempty"`
	Test               textList `toml:"test,omitempty"`
	TestInput          textList `toml:"test_input,omitempty"`
	TestOutput         textList `toml:"test_output,omitempty"`
	TestTime           text     `toml:"test_time,omitempty"`
	TestRows           textList `toml:"test_rows,omitempty"`
	Skip               int      `toml:"skip,omitempty"`
	InitialOutputCount int      `toml:"initial,omitempty"`
	OneStep            bool     `toml:"one_step,omitempty"`
	// Optional omits the set from the study if one of its files does not exist.
	Optional  bool                    `toml:"optional,omitempty"`
	Published []store.PublishedResult `toml:"published,omitempty"`

	key string // its key in sourceLocations
}

// text is a string, or a column's number without quotes.
type text string

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *text) UnmarshalText(value []byte) error {
	*t = text(value)
	return nil
}

// textList is a list of text, or a single one without brackets.
type textList []text

// UnmarshalText implements encoding.TextUnmarshaler. An empty string is no element.
func (l *textList) UnmarshalText(value []byte) error {
	if *l = nil; len(value) > 0 {
		*l = textList{text(value)}
	}
	return nil
}

func convertStrings[To, From ~string](values []From) (converted []To) {
	for _, value := range values {
		converted = append(converted, To(value))
	}
	return converted
}

func (d *dataSet) setDefaultName() {
	stem := getStem(string(cmp.Or(d.File...)))
	if before, after, isNumbered := strings.Cut(stem, runPlaceholder); isNumbered {
		stem = cmp.Or(strings.Trim(before+after, "_-. "), "measured")
	}
	d.Name = cmp.Or(d.Name, stem)
}

// listPaths returns a pointer to every path in the set.
func (d *dataSet) listPaths() (paths []*string) {
	for _, list := range []textList{d.File, d.Test} {
		for i := range list {
			paths = append(paths, (*string)(&list[i]))
		}
	}
	return paths
}

// expandPaths returns the paths with a run's number in place of runPlaceholder.
func expandPaths(paths textList, run int) (expanded []string) {
	for _, path := range paths {
		expanded = append(expanded, strings.ReplaceAll(string(path), runPlaceholder, strconv.Itoa(run)))
	}
	return expanded
}

func (d dataSet) listFiles(run int) []string { return expandPaths(slices.Concat(d.File, d.Test), run) }

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}

// countRuns counts the runs from 0 until two consecutive runs have no numbered file.
// A single missing run is counted, so that loading it reports the missing file.
func (d dataSet) countRuns() int {
	numbered := slices.DeleteFunc(slices.Concat(d.File, d.Test), func(path text) bool { return !strings.Contains(string(path), runPlaceholder) })
	count := 1
	for slices.ContainsFunc(slices.Concat(expandPaths(numbered, count), expandPaths(numbered, count+1)), fileExists) {
		count++
	}
	return count
}

func (d dataSet) buildSelection(run int) measured.Selection {
	toStrings := convertStrings[string, text]
	selection := measured.Selection{
		Identification: measured.Source{Files: expandPaths(d.File, run), Inputs: toStrings(d.Input), Outputs: toStrings(d.Output), Time: string(d.Time), Record: string(d.Record)},
		Test:           measured.Source{Files: expandPaths(d.Test, run), Inputs: toStrings(d.TestInput), Outputs: toStrings(d.TestOutput), Time: string(d.TestTime), Rows: toStrings(d.TestRows)},
		Skip:           d.Skip, InitialOutputCount: d.InitialOutputCount, OneStep: d.OneStep, IgnoreTime: d.IgnoreTime,
	}
	if d.Rows != "" {
		selection.Identification.Rows = []string{d.Rows}
	}
	return selection
}

// buildCases reads the files, and returns a case of at most maxRuns runs for
// each pair of an output and a test record.
func (d dataSet) buildCases(maxRuns int) (cases []Case, err error) {
	switch {
	case len(d.File) == 0:
		return nil, errors.New(`a measured data set needs a line such as file = "plant.csv"`)
	case !d.buildSelection(0).HasTest():
		return nil, fmt.Errorf("%s has no test record: give a test file, test rows or test columns", d.Name)
	}
	runs := make([]measured.Data, d.countRuns())
	var files []string
	for run := range runs {
		if runs[run], err = d.buildSelection(run).Load(); err != nil {
			return nil, err
		}
		if len(runs[run].Tests) != len(runs[0].Tests) {
			return nil, fmt.Errorf("run %d has %d test records, and run 0 has %d", run, len(runs[run].Tests), len(runs[0].Tests))
		}
		files = append(files, d.listFiles(run)...)
	}
	for output := range runs[0].CountOutputs() {
		for test := range runs[0].Tests {
			c, err := d.buildCase(runs, output, test)
			if err != nil {
				return nil, err
			}
			c.Runs, c.InputFiles = min(len(runs), maxRuns), files
			cases = append(cases, c)
		}
	}
	if len(d.Published) > 0 && len(cases) > 1 {
		return nil, errors.New("published results need a single output and test record")
	}
	return cases, nil
}

func (d dataSet) buildCase(runs []measured.Data, output, test int) (Case, error) {
	var datasets []systems.Dataset
	var digests []string
	for _, data := range runs {
		dataset := systems.Dataset{Identification: data.BuildIdentification(output), Test: data.Tests[test].BuildTest(output, data.Scoring)}
		if err := score.Check(dataset.Test); err != nil {
			return Case{}, fmt.Errorf("%s: %w", data.Tests[test].Describe(), err)
		}
		datasets, digests = append(datasets, dataset), append(digests, computeDigest(dataset))
	}
	data, first, recording := runs[0], datasets[0], runs[0].Tests[test]
	name, axes := d.Name, store.Axes{FirstRow: recording.FirstRow}
	axes.Output, axes.XLabel = recording.GetAxisLabels(output)
	if data.CountOutputs() > 1 {
		name += " " + data.Identification[0].Names.Outputs[output]
	}
	if len(data.Tests) > 1 {
		name += fmt.Sprint(" test ", test+1)
	}
	var fileNames []string
	for _, path := range d.File {
		fileNames = append(fileNames, filepath.Base(string(path)))
	}
	return Case{
		System: name, Measured: true, Axes: axes, Samples: len(first.Identification.Measured(0)), Published: d.Published,
		Description: fmt.Sprintf("measured in %s, with %d samples of %s for testing",
			prose.FormatShortList(fileNames), len(first.Test.Measured(first.Test.Skip)), filepath.Base(recording.File)),
		Generate: func(_ context.Context, run int) (systems.Dataset, error) { return datasets[run], nil },
		identity: strings.Join(digests, "; "),
		key:      d.key,
	}, nil
}

// computeDigest hashes the values of measured data, independently of the file format.
func computeDigest(data systems.Dataset) string {
	hash := sha256.New()
	for _, record := range []systems.Record{data.Identification, data.Test.Record} {
		for _, signal := range append([][]float64{record.Output, record.Times}, record.Inputs...) {
			raw := binary.LittleEndian.AppendUint64(nil, uint64(len(signal)))
			for _, value := range signal {
				raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(value))
			}
			hash.Write(raw)
		}
	}
	if boundaries := data.Identification.Boundaries; len(boundaries) > 0 {
		fmt.Fprint(hash, boundaries)
	}
	return fmt.Sprintf("measured %x; skip=%d; one-step=%t", hash.Sum(nil), data.Test.Skip, data.Test.OneStep)
}
