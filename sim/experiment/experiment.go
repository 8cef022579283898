// Package experiment reads, overrides and writes the TOML files that describe
// studies, and resolves them into the data and the estimators of every fit.
// docs/formats.md lists the keys.
package experiment

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"montecarlo/catalogue"
	"montecarlo/internal/label"
	"montecarlo/sim/store"
	"montecarlo/systems/measured"
)

// currentFormat is the version of the experiment files that this package reads.
const currentFormat = 1

// Experiment is a study as its file describes it. A caller may change it before
// resolving it. Its paths are absolute.
type Experiment struct {
	// Format is the version of the file's keys.
	Format int `toml:"format"`
	// Name defaults to the file's stem.
	Name        string      `toml:"name"`
	Title       string      `toml:"title,omitempty"`
	Description string      `toml:"description,omitempty"`
	Runs        int         `toml:"runs"`
	Seed        int64       `toml:"seed"`
	Baseline    string      `toml:"baseline,omitempty"`
	Score       store.Score `toml:"score"`
	// Raw is nil for the default: true for simulated data, false for measured.
	Raw *bool `toml:"raw,omitempty"`
	// TimeLimit bounds each fit, as in "10m". Empty means no limit.
	TimeLimit   string      `toml:"time_limit,omitempty"`
	Definitions Definitions `toml:"define,omitempty"`
	Data        Data        `toml:"data,omitempty"`
	Systems     []System    `toml:"system,omitempty"`
	Measured    []dataSet   `toml:"measured,omitempty"`
	Estimators  []Estimator `toml:"estimator,omitempty"`

	locations sourceLocations
	// absolutePaths is the set of paths that the user gave as absolute.
	absolutePaths map[string]bool
	// dataDirectory is the argument of FindDataFiles, or "".
	dataDirectory string
	// isStored reports that the experiment was read from a study's directory.
	isStored bool
}

// Data holds, under the keys of systems.Settings, a number, a string, or a list
// of them to sweep over.
type Data map[string]any

// System is a simulated system.
type System struct {
	// Spec is a name, a formula or an external simulator, with an optional "Label=".
	Spec string `toml:"spec"`
	// Directory is the base of the relative paths in Spec.
	Directory string `toml:"folder,omitempty"`
	// Data overrides the experiment's settings for this system.
	Data Data `toml:"data,omitempty"`

	key string // its key in sourceLocations
}

// Estimator is an estimator as a user names it.
type Estimator struct {
	// Spec is a name or an expression, with an optional "Label=".
	Spec string `toml:"spec"`
	// Directory is the base of the relative paths in Spec.
	Directory string `toml:"folder,omitempty"`

	key string // its key in sourceLocations
}

// SetRuns replaces the number of runs.
func (e *Experiment) SetRuns(runs int) {
	e.Runs = runs
	e.locations.override("runs", "--runs")
}

// SetSeed replaces the seed.
func (e *Experiment) SetSeed(seed int64) {
	e.Seed = seed
	e.locations.override("seed", "--seed")
}

// SetTimeLimit replaces the time limit of each fit.
func (e *Experiment) SetTimeLimit(limit string) {
	e.TimeLimit = limit
	e.locations.override("time_limit", "--time-limit")
}

// SetSamples replaces every system's sample count, or its sweep.
func (e *Experiment) SetSamples(sampleCount int) {
	isSamplesKey := func(key string, _ any) bool { return strings.EqualFold(key, "samples") }
	for _, system := range e.Systems {
		maps.DeleteFunc(system.Data, isSamplesKey)
	}
	maps.DeleteFunc(e.Data, isSamplesKey)
	e.Data["samples"] = sampleCount
	e.locations.override("data.samples", "--samples")
}

// SetSystems replaces the list of systems. A label from the previous list selects
// that system. Relative paths in the other specs start at directory.
func (e *Experiment) SetSystems(specs []string, directory string) {
	previous, previousMeasured := e.Systems, e.Measured
	e.Systems, e.Measured = nil, nil
	for _, spec := range specs {
		if i := slices.IndexFunc(previousMeasured, func(d dataSet) bool { return d.Name == spec }); i >= 0 {
			e.Measured = append(e.Measured, previousMeasured[i])
			continue
		}
		system := System{Spec: spec, Directory: resolvePhysicalPath(directory)}
		if i := slices.IndexFunc(previous, func(s System) bool { return s.matchesName(spec) }); i >= 0 {
			system = previous[i]
		}
		e.Systems = append(e.Systems, system)
	}
	if len(e.Systems) == 0 { // [data] applies only to simulated systems; Resolve rejects a later SetSamples
		clear(e.Data)
	}
}

// matchesName reports whether name is the system's label, or its spec in any letter case.
func (s System) matchesName(name string) bool {
	specLabel, _, err := label.Split(s.Spec)
	return strings.EqualFold(s.Spec, name) || err == nil && specLabel != "" && specLabel == name
}

// SetEstimators replaces the list of estimators. A label from the previous list
// selects that estimator, or that level of an ablation. Relative paths in the
// other specs start at directory. The baseline and the swept definitions are
// dropped if nothing uses them.
func (e *Experiment) SetEstimators(specs []string, directory string) {
	previous := e.listSelectableEstimators()
	e.Estimators = nil
	for _, spec := range specs {
		estimator := Estimator{Spec: spec, Directory: resolvePhysicalPath(directory)}
		if i := slices.IndexFunc(previous, func(e Estimator) bool { return e.hasLabel(spec) }); i >= 0 {
			estimator = previous[i]
		}
		e.Estimators = append(e.Estimators, estimator)
	}
	if !slices.ContainsFunc(e.listSelectableEstimators(), func(kept Estimator) bool { return kept.hasLabel(e.Baseline) }) {
		e.Baseline = ""
	}
	maps.DeleteFunc(e.Definitions, func(name string, value any) bool {
		return len(listLevels(value)) > 1 && !e.Definitions.isReferenced(name, e.Estimators)
	})
}

// listSelectableEstimators returns the estimators as written, and then as expanded.
func (e *Experiment) listSelectableEstimators() []Estimator {
	all := slices.Clone(e.Estimators)
	variants, _ := e.Definitions.expandEstimators(e.Estimators, e.locations) // Resolve reports an error in an estimator that is kept
	for _, v := range variants {
		all = append(all, v.Estimator)
	}
	return all
}

// hasLabel reports whether the spec is name itself, or "name=...".
func (e Estimator) hasLabel(name string) bool {
	specLabel, _, err := catalogue.SplitLabel(e.Spec)
	return e.Spec == name || err == nil && specLabel == name
}

// SetMeasured replaces every system by one measured data set, whose paths start
// at directory. The study takes its name.
func (e *Experiment) SetMeasured(s measured.Selection, directory string) {
	identification, test, toList := s.Identification, s.Test, convertStrings[text, string]
	set := dataSet{
		File: toList(identification.Files), Input: toList(identification.Inputs), Output: toList(identification.Outputs), Rows: cmp.Or(identification.Rows...),
		Time: text(identification.Time), IgnoreTime: s.IgnoreTime, Record: text(identification.Record),
		Test: toList(test.Files), TestInput: toList(test.Inputs), TestOutput: toList(test.Outputs), TestTime: text(test.Time), TestRows: toList(test.Rows),
		Skip: s.Skip, InitialOutputCount: s.InitialOutputCount, OneStep: s.OneStep,
	}
	set.setDefaultName()
	convertPaths(set.listPaths(), e.newPathResolver(directory))
	e.Name, e.Title, e.Description = sanitizeName(set.Name), "", ""
	e.Systems, e.Measured, e.Data = nil, []dataSet{set}, Data{}
}
