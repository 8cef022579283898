package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"montecarlo/catalogue"
	"montecarlo/sim/experiment"
	"montecarlo/systems/measured"
)

// resolveStudyDirectory returns name if it is a study's directory, and otherwise
// results/NAME, where NAME is e.Name.
func resolveStudyDirectory(name string, e *experiment.Experiment) string {
	if experiment.IsStudyDirectory(name) {
		return name
	}
	return getDefaultDirectory(e)
}

func getDefaultDirectory(e *experiment.Experiment) string { return filepath.Join("results", e.Name) }

// findStudy returns the directory of a stored study, which may be named by its experiment.
func findStudy(cmd *cobra.Command, name string) (string, error) {
	info, err := os.Stat(name)
	isFile := err == nil && !info.IsDir()
	isBuiltin := err != nil && slices.Contains(experiment.ListBuiltinNames(), name)
	if !isFile && !isBuiltin {
		return name, nil
	}
	if isFile && filepath.Ext(name) != ".toml" {
		return "", newUsageErrorf("%s is a file; give a study's directory, or its experiment", name)
	}
	e, err := experiment.Open(name)
	if err != nil {
		return "", markUsageError(err)
	}
	dir := getDefaultDirectory(e)
	if !experiment.IsStudyDirectory(dir) {
		return "", newUsageErrorf("%s has no results in %s; run it first, or give the directory that its --out named", name, dir)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "This is the study that last ran in %s.\n", dir)
	return dir, nil
}

// studyFlags holds the flags that override an experiment and set its directory.
// run, compare and submit share them.
type studyFlags struct {
	runCount, sampleCount      int
	seed                       int64
	systems, estimators        []string
	timeLimit, outputDirectory string
	dataDirectory              string
	retry                      bool
	data                       measured.Selection
	dataFlags                  *pflag.FlagSet
}

func (f *studyFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.IntVar(&f.runCount, "runs", 0, "`N` runs of each system")
	flags.Int64Var(&f.seed, "seed", 0, "draw the data from the seed `S`")
	flags.IntVar(&f.sampleCount, "samples", 0, "`N` identification samples in each run")
	flags.StringArrayVar(&f.systems, "system", nil, "a system's `NAME` or formula, instead of the experiment's; repeatable")
	flags.StringArrayVar(&f.estimators, "estimator", nil, "an estimator's `SPEC`, instead of the experiment's; repeatable")
	flags.StringVar(&f.outputDirectory, "out", "", "the study's directory `DIR` (default results/EXPERIMENT)")
	flags.StringVar(&f.timeLimit, "time-limit", "", "fail a fit that takes longer than `TIME`, such as 90s or 10m")
	flags.StringVar(&f.dataDirectory, "data-directory", "", "find the experiment's measured files by name in `DIR` and below")
	flags.BoolVar(&f.retry, "retry", false, "compute the failed fits again")
}

// registerData adds the flags that take the system from a data file.
func (f *studyFlags) registerData(flags *pflag.FlagSet) {
	registerDataFile(flags, &f.data)
	f.dataFlags = pflag.NewFlagSet("", pflag.ContinueOnError)
	f.dataFlags.SortFlags = false
	registerSelection(f.dataFlags, &f.data)
	flags.AddFlagSet(f.dataFlags)
}

// openExperiment returns the named experiment with the flags' overrides. The name "-" is
// standard input.
func (f *studyFlags) openExperiment(cmd *cobra.Command, name string) (e *experiment.Experiment, err error) {
	if name == "-" {
		e, err = experiment.Read(cmd.InOrStdin(), "stdin")
	} else {
		e, err = experiment.Open(name)
	}
	if err != nil {
		return nil, markUsageError(err)
	}
	if name == experiment.Default && len(f.systems)+len(f.estimators) > 0 {
		e.Title, e.Description = "", "" // they describe the paper's design
	}
	return e, markUsageError(f.applyOverrides(e, cmd.Flags().Changed))
}

func (f *studyFlags) applyOverrides(e *experiment.Experiment, isSet func(flag string) bool) error {
	if err := f.checkDataFlags(isSet); err != nil {
		return err
	}
	if isSet("data") {
		e.SetMeasured(f.data, ".")
	}
	if isSet("system") {
		e.SetSystems(f.systems, ".")
	}
	if isSet("data-directory") {
		if err := e.FindDataFiles(f.dataDirectory); err != nil {
			return err
		}
	}
	if isSet("estimator") {
		e.SetEstimators(f.estimators, ".")
	}
	if isSet("runs") {
		e.SetRuns(f.runCount)
	}
	if isSet("seed") {
		e.SetSeed(f.seed)
	}
	if isSet("samples") {
		e.SetSamples(f.sampleCount)
	}
	if isSet("time-limit") {
		e.SetTimeLimit(f.timeLimit)
	}
	return nil
}

// checkDataFlags rejects flags that would have no effect, with --data or without it.
func (f *studyFlags) checkDataFlags(isSet func(flag string) bool) (err error) {
	for _, name := range []string{"system", "runs", "seed", "samples"} {
		if isSet(name) && isSet("data") {
			return newUsageErrorf("--%s is for simulated systems, and cannot go with --data", name)
		}
	}
	if f.dataFlags != nil && !isSet("data") {
		f.dataFlags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = newUsageErrorf("--%s selects from a data file, and needs --data", flag.Name)
			}
		})
	}
	return err
}

// resolveStudy opens and resolves the named experiment, and returns the study's directory too.
func (f *studyFlags) resolveStudy(cmd *cobra.Command, name string, registry *catalogue.Catalogue) (*experiment.Study, string, error) {
	e, err := f.openExperiment(cmd, name)
	if err != nil {
		return nil, "", err
	}
	study, err := e.Resolve(registry)
	if err == nil && study.Skipped != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Skipped, since their files are absent: %s.\n", strings.Join(study.Skipped, ", "))
	}
	return study, cmp.Or(f.outputDirectory, resolveStudyDirectory(name, e)), markUsageError(err)
}
