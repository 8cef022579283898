package experiment

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"montecarlo/sim/store"
)

// document is an experiment file. The keys systems and estimators are shorthand for
// [[system]] and [[estimator]] tables that have only a spec.
type document struct {
	Experiment
	SystemSpecs    []string `toml:"systems"`
	EstimatorSpecs []string `toml:"estimators"`
}

// parse decodes the text of the file at path. Relative paths start at that file's directory.
func parse(text []byte, path string) (*Experiment, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file := document{Format: currentFormat, Name: getStem(path), Runs: 100, Seed: 1, Score: store.ScoreFit, Data: Data{}}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file); err != nil {
		return nil, rewordDecodeError(err, text, path)
	}
	e := &file.Experiment
	e.locations, e.absolutePaths = findLocations(text, path), map[string]bool{}
	e.Systems, e.Estimators = file.mergeSystems(), file.mergeEstimators()
	for i := range e.Measured {
		e.Measured[i].key = fmt.Sprint("measured.", i)
		e.Measured[i].setDefaultName()
	}
	e.mapPaths(e.newPathResolver(filepath.Dir(path)))
	return e, nil
}

// getStem returns a file's name without its directory and extension.
func getStem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// mergeSystems returns the systems of the list, and then those of the tables.
func (d *document) mergeSystems() []System {
	var all []System
	for i, spec := range d.SystemSpecs {
		all = append(all, System{spec, ".", nil, fmt.Sprint("systems.", i)})
	}
	for i, table := range d.Systems {
		all = append(all, System{table.Spec, cmp.Or(table.Directory, "."), table.Data, fmt.Sprint("system.", i)})
	}
	return all
}

// mergeEstimators returns the estimators of the list, and then those of the tables.
func (d *document) mergeEstimators() []Estimator {
	var all []Estimator
	for i, spec := range d.EstimatorSpecs {
		all = append(all, Estimator{spec, ".", fmt.Sprint("estimators.", i)})
	}
	for i, table := range d.Estimators {
		all = append(all, Estimator{table.Spec, cmp.Or(table.Directory, "."), fmt.Sprint("estimator.", i)})
	}
	return all
}
