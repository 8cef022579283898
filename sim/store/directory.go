package store

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"montecarlo/internal/manifest"
	"montecarlo/internal/safefile"
)

const (
	planFile       = "study.json"
	storeDirectory = "store"
)

// planDocument is the contents of planFile.
type planDocument struct {
	Format int `json:"format"`
	Plan
}

// GetStorePath returns the subdirectory of a study's directory that holds the fits.
func GetStorePath(dir string) string { return filepath.Join(dir, storeDirectory) }

// GetExperimentPath returns the path of the experiment file that the current plan
// in dir was resolved from.
func GetExperimentPath(dir string) string { return filepath.Join(GetStorePath(dir), "experiment.toml") }

// CheckPlanWritable returns an error if WritePlan would overwrite a file that is
// not a study's, or cannot write. It writes nothing.
func CheckPlanWritable(dir string, experiment []byte) error {
	planPath := filepath.Join(dir, planFile)
	// Lstat runs before ReadPlan, so a plan that a concurrent WritePlan creates is not reported as a collision.
	_, planStatErr := os.Lstat(planPath)
	storedExperiment, experimentErr := os.ReadFile(GetExperimentPath(dir))
	_, planErr := ReadPlan(dir)
	files, _ := os.ReadDir(GetStorePath(dir)) // a new study has no store
	hasFits := slices.ContainsFunc(files, func(file fs.DirEntry) bool { return strings.HasSuffix(file.Name(), fitsSuffix) })
	switch {
	case errors.Is(planErr, errNewerFormat):
		return planErr
	case planErr != nil && planStatErr == nil:
		return &manifest.CollisionError{Paths: []string{planPath}}
	case planErr != nil && !hasFits && experimentErr == nil && !bytes.Equal(storedExperiment, experiment):
		return &manifest.CollisionError{Paths: []string{GetExperimentPath(dir)}}
	}
	if err := safefile.CheckWritable(planPath); err != nil {
		return err
	}
	return safefile.CheckWritable(GetExperimentPath(dir))
}

// WritePlan makes a plan, and the experiment file that it was resolved from, the
// current ones in dir. They select the fits that status and report see. It
// changes no stored fit.
func WritePlan(dir string, plan Plan, experiment []byte) error {
	text, err := json.Marshal(planDocument{currentFormat, plan}, allowInvalidUTF8, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	if err := CheckPlanWritable(dir, experiment); err != nil {
		return err
	}
	// listLegacyFiles needs the previous plan, so the manifest is created before that is replaced.
	if err := OpenOutputs(dir).Initialize(); err != nil {
		return err
	}
	if err := replaceIfChanged(GetExperimentPath(dir), experiment); err != nil {
		return err
	}
	return replaceIfChanged(filepath.Join(dir, planFile), append(text, '\n'))
}

func replaceIfChanged(path string, contents []byte) error {
	if existing, err := os.ReadFile(path); err == nil && bytes.Equal(existing, contents) {
		return nil
	}
	return safefile.Replace(path, contents)
}

// RemovePlan removes the current plan in dir, its experiment file and its report.
// It changes no stored fit.
func RemovePlan(dir string) error {
	if err := OpenOutputs(dir).Prune(ReportGroup); err != nil {
		return err
	}
	return errors.Join(safefile.Remove(filepath.Join(dir, planFile)), safefile.Remove(GetExperimentPath(dir)))
}

// ReadPlan returns the current plan in dir.
func ReadPlan(dir string) (Plan, error) {
	path := filepath.Join(dir, planFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Plan{}, fmt.Errorf("%s holds no study: there is no %s", dir, path)
	} else if err != nil {
		return Plan{}, err
	}
	var document planDocument
	err = json.Unmarshal(text, &document)
	if formatErr := checkFormat(path, document.Format); formatErr != nil {
		return Plan{}, formatErr
	}
	if err == nil {
		err = document.validate()
	}
	if err != nil {
		return Plan{}, fmt.Errorf("%s is corrupt or is not a study's plan (%w); to restore a study, rename this file and run %s with --out %s",
			path, err, GetExperimentPath(dir), dir)
	}
	return document.Plan, nil
}
