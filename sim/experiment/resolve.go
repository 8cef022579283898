package experiment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"montecarlo/catalogue"
	"montecarlo/internal/subprocess"
	"montecarlo/internal/suggest"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

// Study is a resolved experiment, ready to run.
type Study struct {
	Plan store.Plan
	// Cases are Plan.Cases, with their data generators and estimators.
	Cases []Case
	// TimeLimit bounds each fit, unless it is zero.
	TimeLimit time.Duration
	// Skipped names the optional measured sets whose files are absent.
	Skipped []string
	// EstimatorDirectories holds the base of each estimator's relative paths.
	EstimatorDirectories []string
	// Programs are the external estimators and simulators.
	Programs []Program

	source        []byte // the experiment file, with absolute paths
	absolutePaths map[string]bool
}

// Case is a plan's case, with its data and its estimators.
type Case struct {
	store.Case
	// Generate returns a run's data, which the caller must not modify.
	Generate func(ctx context.Context, run int) (systems.Dataset, error)
	// Entries are in the order of the plan's estimators.
	Entries []catalogue.Entry
	// InputFiles are the absolute paths of the files that the data depend on.
	InputFiles []string

	identity string // equal for two cases only if their data are equal
	key      string // its system's key in sourceLocations
	// simulator has a nil Program unless the system is external.
	simulator     Program
	givenSettings []givenSetting
}

// Catalogue resolves estimators and systems, as a *catalogue.Catalogue does.
type Catalogue interface {
	Resolve(spec string, options catalogue.Options) (catalogue.Entry, error)
	ResolveSystem(spec, directory string) (systems.System, *subprocess.Program, error)
}

// Resolve validates the experiment and returns its study. An error is prefixed
// with the line or the flag that set the invalid value.
func (e *Experiment) Resolve(registry Catalogue) (*Study, error) {
	skipped, err := e.removeAbsentSets()
	if err != nil {
		return nil, err
	}
	if err := e.checkKeys(); err != nil {
		return nil, err
	}
	limit, err := e.parseTimeLimit()
	if err != nil {
		return nil, err
	}
	cases, err := e.buildCases(registry)
	if err != nil {
		return nil, err
	}
	variants, err := e.Definitions.expandEstimators(e.Estimators, e.locations)
	if err != nil {
		return nil, err
	}
	if err := e.addEstimators(cases, variants, registry); err != nil {
		return nil, err
	}
	plan, err := e.buildPlan(cases, variants)
	if err != nil {
		return nil, err
	}
	plan.TimeLimitSeconds = store.Number(cmp.Or(limit.Seconds(), math.Inf(1)))
	study := &Study{Plan: plan, Cases: cases, TimeLimit: limit, Skipped: skipped, absolutePaths: e.absolutePaths}
	for i, entry := range cases[0].Entries {
		study.EstimatorDirectories = append(study.EstimatorDirectories, variants[i].Directory)
		if program, ok := FindProgram(entry); ok {
			study.Programs = append(study.Programs, Program{entry.Label, variants[i].Directory, program})
		}
	}
	for i, c := range cases {
		if c.simulator.Program != nil && (i == 0 || c.simulator != cases[i-1].simulator) {
			study.Programs = append(study.Programs, c.simulator)
		}
	}
	study.source, err = toml.Marshal(e)
	return study, err
}

// checkKeys validates the keys that do not depend on a system or an estimator.
func (e *Experiment) checkKeys() error {
	scores := []string{string(store.ScoreFit), string(store.ScoreImpulseFit), string(store.ScoreRMSE), string(store.ScoreCoverage), string(store.ScoreNLPD)}
	nameErr := checkName(e.Name, e.isStored)
	switch {
	case e.Format != currentFormat:
		return e.locations.wrapf("format", "the file has format %d, and this program reads format %d", e.Format, currentFormat)
	case nameErr != nil:
		return e.locations.wrap("name", nameErr)
	case e.Runs < 1 || e.Runs > store.MaxFits:
		return e.locations.wrapf("runs", "runs: %d is out of range; it must be from 1 to %d", e.Runs, store.MaxFits)
	case e.Seed < 0:
		return e.locations.wrapf("seed", "seed: %d is negative", e.Seed)
	case !slices.Contains(scores, string(e.Score)):
		return e.locations.wrap("score", suggest.NewUnknownNameError("score", string(e.Score), scores))
	case len(e.Systems)+len(e.Measured) == 0:
		return e.locations.wrapf("systems", `there is no system; add a line such as systems = ["S1"]`)
	case len(e.Systems) == 0 && len(e.Data) > 0:
		setting := slices.Min(slices.Collect(maps.Keys(e.Data)))
		return e.locations.wrapf("data."+strings.ToLower(setting), "%s is for simulated systems; for measured data, select samples with the key rows", setting)
	}
	return e.Definitions.validate(e.Estimators, e.locations)
}

func (e *Experiment) parseTimeLimit() (time.Duration, error) {
	if e.TimeLimit == "" {
		return 0, nil
	}
	limit, err := time.ParseDuration(e.TimeLimit)
	if err != nil || limit < 0 {
		return 0, e.locations.wrapf("time_limit", `%q is not a time limit such as "90s", "10m" or "2h"`, e.TimeLimit)
	}
	return limit, nil
}

// buildCases returns the cases of every system, without estimators.
func (e *Experiment) buildCases(registry Catalogue) ([]Case, error) {
	var cases []Case
	for _, system := range e.Systems {
		systemCases, err := e.buildSimulatedCases(system, registry)
		if err == nil {
			cases, err = e.addCases(cases, systemCases...)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := checkSettingsAreUsed(cases, e.locations); err != nil {
		return nil, err
	}
	for _, set := range e.Measured {
		systemCases, err := set.buildCases(e.Runs)
		if err != nil {
			return nil, e.locations.wrap(set.key, err)
		}
		if cases, err = e.addCases(cases, systemCases...); err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// addCases appends the cases of one system.
func (e *Experiment) addCases(cases []Case, systemCases ...Case) ([]Case, error) {
	first := systemCases[0]
	if slices.ContainsFunc(cases, func(c Case) bool { return c.System == first.System }) {
		return nil, e.locations.wrapf(first.key, "two systems are called %q; label one, as in Label=%s", first.System, first.System)
	}
	if len(cases)+len(systemCases) > maxCases {
		return nil, e.locations.wrapf(first.key, "the systems and sweeps have more than %d combinations", maxCases)
	}
	return append(cases, systemCases...), nil
}

// addEstimators gives each case its entries, and the keys of their fits.
func (e *Experiment) addEstimators(cases []Case, variants []variant, registry Catalogue) (err error) {
	entriesByRaw := map[bool][]catalogue.Entry{}
	for i := range cases {
		c := &cases[i]
		if e.Raw != nil {
			c.Raw = *e.Raw
		}
		if entriesByRaw[c.Raw] == nil {
			if entriesByRaw[c.Raw], err = e.resolveEntries(variants, registry, c.Raw); err != nil {
				return err
			}
		}
		c.Entries = entriesByRaw[c.Raw]
		for _, entry := range c.Entries {
			c.Keys = append(c.Keys, computeShortHash(fmt.Sprintf("%q %q", c.identity, entry.Definition)))
		}
	}
	return nil
}

func computeShortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

func (e *Experiment) resolveEntries(variants []variant, registry Catalogue, raw bool) ([]catalogue.Entry, error) {
	if len(e.Estimators) == 0 {
		return nil, e.locations.wrapf("estimators", `there is no estimator; add a line such as estimators = ["nss"]`)
	}
	var entries []catalogue.Entry
	for _, estimator := range variants {
		entry, err := registry.Resolve(estimator.Spec, catalogue.Options{Raw: raw, BaseDirectory: estimator.Directory})
		if err != nil {
			return nil, e.locations.wrap(estimator.key, err)
		}
		if slices.ContainsFunc(entries, func(other catalogue.Entry) bool { return other.Label == entry.Label }) {
			return nil, e.locations.wrapf(estimator.key, "two estimators are called %q; label one, as in Label=%s", entry.Label, entry.Spec)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (e *Experiment) buildPlan(cases []Case, variants []variant) (store.Plan, error) {
	plan := store.Plan{Name: e.Name, Title: e.Title, Description: e.Description, Seed: uint64(e.Seed), Score: e.Score}
	for _, c := range cases {
		plan.Cases = append(plan.Cases, c.Case)
	}
	if plan.CountFits() > store.MaxFits {
		return plan, e.locations.wrapf("runs", "the study has %d fits, and the limit is %d", plan.CountFits(), store.MaxFits)
	}
	var labels []string
	for i, entry := range cases[0].Entries {
		plan.Estimators = append(plan.Estimators, store.Estimator{
			Label: entry.Label, Spec: entry.Spec, Digest: computeShortHash(entry.Definition),
			SpecDefinition: entry.SpecDefinition, Tuning: entry.Tuning, Oracle: entry.Oracle != nil, Ablation: variants[i].ablation,
		})
		labels = append(labels, entry.Label)
		// e.Baseline is matched against the labels, and if none matches, against the specs.
		bySpec := e.Baseline == variants[i].Spec || e.Baseline == variants[i].template || e.Baseline == entry.Spec
		if e.Baseline == entry.Label || bySpec && plan.Baseline == "" {
			plan.Baseline = entry.Label
		}
	}
	if e.Baseline != "" && plan.Baseline == "" {
		return plan, e.locations.wrapf("baseline", "the baseline must be one of the estimators: %w", suggest.NewUnknownNameError("label", e.Baseline, labels))
	}
	return plan, nil
}

// removeAbsentSets removes the optional sets that lack a file, and returns
// "SET (FILE)" for each. It fails if no system remains.
func (e *Experiment) removeAbsentSets() (skipped []string, err error) {
	e.Measured = slices.DeleteFunc(e.Measured, func(set dataSet) bool {
		for _, path := range set.listFiles(0) {
			if set.Optional && !fileExists(path) {
				skipped = append(skipped, fmt.Sprintf("%s (%s)", set.Name, filepath.Base(path)))
				return true
			}
		}
		return false
	})
	if skipped != nil && len(e.Systems)+len(e.Measured) == 0 {
		advice := "give their directory with --data-directory"
		if e.dataDirectory != "" {
			advice = fmt.Sprintf("--data-directory %s was searched, with its subdirectories", e.dataDirectory)
		}
		return nil, fmt.Errorf("the files of every data set are absent: %s; %s; for the benchmark downloads, see docs/measured-data.md#benchmarks",
			strings.Join(skipped, ", "), advice)
	}
	return skipped, nil
}

// buildSimulatedCases returns a case for each combination of a system's levels.
// They share their random draws, which depend only on the seed, the system and the run.
func (e *Experiment) buildSimulatedCases(s System, registry Catalogue) ([]Case, error) {
	system, program, err := registry.ResolveSystem(s.Spec, s.Directory)
	if err != nil {
		return nil, e.locations.wrap(s.key, err)
	}
	sweeps, err := s.listSweeps(e.Data, e.locations)
	if err != nil {
		return nil, err
	}
	grid := []systems.Settings{systems.Defaults()}
	for _, sweep := range sweeps {
		if grid, err = sweep.expandGrid(grid, e.locations); err != nil {
			return nil, err
		}
	}
	seed, simulatorSpec := uint64(e.Seed), ""
	if program != nil {
		simulatorSpec = s.Spec
	}
	var cases []Case
	for _, settings := range grid {
		if err := settings.Check(e.Runs); err != nil {
			return nil, e.locations.wrap("data", err)
		}
		var givenSettings []givenSetting
		for _, sweep := range sweeps {
			givenSettings = append(givenSettings, givenSetting{sweep.setting, sweep.key, system.Uses(sweep.setting, settings)})
		}
		var inputFiles []string
		if path := settings.Get(systems.FileKey); path != "" {
			inputFiles = []string{path}
		}
		cases = append(cases, Case{
			InputFiles: inputFiles,
			System:     system.Name, SimulatorSpec: simulatorSpec, Description: system.Description, Raw: true,
			Runs: e.Runs, Samples: settings.Samples, Settings: describeSettings(settings, sweeps),
			Generate: func(ctx context.Context, run int) (systems.Dataset, error) {
				return system.GenerateContext(ctx, settings, seed, run)
			},
			simulator: Program{system.Name, s.Directory, program}, givenSettings: givenSettings,
			identity: fmt.Sprintf("%s; seed=%d", system.Identity(settings), seed),
			key:      s.key,
		})
	}
	return cases, nil
}
