package workflow

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"montecarlo/internal/prose"
	"montecarlo/internal/safefile"
	"montecarlo/sim"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
)

// BundleRequest describes an archive of a study.
type BundleRequest struct {
	StudyDirectory, OutputPath string
	// ProgramName and ProgramVersion are those of the running program.
	ProgramName, ProgramVersion string
	// ExecutablePath is a user's own program to include, or empty.
	ExecutablePath string
}

// BundleResult describes a written archive.
type BundleResult struct {
	StatusCounts sim.StatusCounts
	InputCount   int
	// ExternalPrograms are executables that a command names by absolute path.
	// A replay needs them at that path.
	ExternalPrograms []string
}

// WriteBundle writes a ZIP archive whose root is a study's directory. It holds
// the current plan, its fits, any current confirmation, and every input file.
// Before writing, it checks that the unpacked study resolves to the stored keys.
func WriteBundle(request BundleRequest, registry experiment.Catalogue) (result BundleResult, err error) {
	study, status, err := openUnchangedStudy(request.StudyDirectory, registry)
	if err == nil {
		err = checkBundlePath(request, study)
	}
	if err != nil {
		return result, MarkInputError(err)
	}
	inputs, err := collectInputs(study)
	if err != nil {
		return result, MarkInputError(err)
	}
	result = BundleResult{status.StatusCounts, len(inputs.files), inputs.externalPrograms}

	staging, err := os.MkdirTemp("", "montecarlo-bundle-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()
	if err := inputs.copyInto(staging); err != nil {
		return result, err
	}
	if err := stageStudy(staging, "", request.StudyDirectory, study, inputs, registry); err != nil {
		return result, err
	}
	source := filepath.Join(request.StudyDirectory, confirmationDirectory)
	if confirmation, _, err := openUnchangedStudy(source, registry); err == nil && isConfirmationOf(confirmation.Plan, study.Plan) {
		if err := stageStudy(staging, confirmationDirectory, source, confirmation, inputs, registry); err != nil {
			return result, err
		}
	}
	if request.ExecutablePath != "" {
		if err := copyFile(filepath.Join(staging, "program", filepath.Base(request.ExecutablePath)), request.ExecutablePath); err != nil {
			return result, err
		}
	}
	if err := os.WriteFile(filepath.Join(staging, "README.txt"), formatBundleReadme(request, status, result), 0o644); err != nil {
		return result, err
	}
	archive, err := buildArchive(os.DirFS(staging))
	if err != nil {
		return result, err
	}
	return result, safefile.Replace(request.OutputPath, archive)
}

// openUnchangedStudy resolves the experiment in dir, and checks that it gives the stored plan's keys.
func openUnchangedStudy(dir string, registry experiment.Catalogue) (*experiment.Study, *sim.Status, error) {
	status, err := sim.ReadStatus(dir)
	if err != nil {
		return nil, nil, err
	}
	e, err := experiment.OpenStored(dir)
	if err != nil {
		return nil, nil, err
	}
	study, err := e.Resolve(registry)
	if err != nil {
		return nil, nil, err
	}
	if !slices.EqualFunc(study.Plan.Cases, status.Plan.Cases, func(a, b store.Case) bool { return a.Runs == b.Runs && slices.Equal(a.Keys, b.Keys) }) {
		return nil, nil, fmt.Errorf("the data, a script or the program has changed since the study in %s ran, so a replay would give different fits; run it again first", dir)
	}
	return study, status, nil
}

func checkBundlePath(request BundleRequest, study *experiment.Study) error {
	if !strings.EqualFold(filepath.Ext(request.OutputPath), ".zip") {
		return fmt.Errorf("--out: %s must end in .zip", request.OutputPath)
	}
	if err := checkNotInputs(study, request.OutputPath); err != nil {
		return err
	}
	return safefile.CheckWritable(request.OutputPath)
}

// stageStudy copies the study in source to a subdirectory of staging, with its paths pointing at the copied inputs.
func stageStudy(staging, subdirectory, source string, study *experiment.Study, inputs bundleInputs, registry experiment.Catalogue) error {
	dir := filepath.Join(staging, subdirectory)
	experimentFile, err := study.Encode(func(path string) string {
		relative, _ := filepath.Rel(store.GetStorePath(dir), inputs.mapPath(staging, path)) // both are below staging
		return filepath.ToSlash(relative)
	})
	if err != nil {
		return err
	}
	if err := store.WritePlan(dir, study.Plan, experimentFile); err != nil {
		return err
	}
	if err := store.Copy(dir, source, study.Plan, func(store.ID, store.Status) bool { return true }); err != nil {
		return err
	}
	if _, _, err := openUnchangedStudy(dir, registry); err != nil {
		return fmt.Errorf("the bundle would not replay: %w", err)
	}
	return nil
}

// buildArchive zips a tree. It rejects a name that could leave the target
// directory when it is unpacked on any platform.
func buildArchive(tree fs.FS) ([]byte, error) {
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.ContainsAny(name, `\:`) || !entry.IsDir() && !entry.Type().IsRegular()) {
			return newInputErrorf("%q cannot be an archive entry: it must be a regular file without a backslash or a colon in its path", name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	if err := writer.AddFS(tree); err != nil {
		return nil, err
	}
	err = writer.Close()
	return archive.Bytes(), err
}

func formatBundleReadme(request BundleRequest, status *sim.Status, result BundleResult) []byte {
	program := request.ProgramName
	if request.ExecutablePath != "" {
		program = "program/" + filepath.Base(request.ExecutablePath)
	}
	text := fmt.Appendf(nil, `The study %q: %d fits done, %d failed, %d missing.
Bundled by %s %s.

In this directory:

    %[7]s report .             writes the report from the stored fits
    %[7]s run . --out replay   computes every fit again

The experiment is store/experiment.toml. Data files and scripts are under inputs/.
A replay runs those scripts, and needs their interpreters and libraries.
`, status.Plan.Name, status.StatusCounts.Done, status.StatusCounts.Failed, status.StatusCounts.Missing, request.ProgramName, request.ProgramVersion, program)
	if result.ExternalPrograms != nil {
		text = fmt.Appendf(text, "It also needs, at the same path: %s.\n", prose.FormatList(result.ExternalPrograms))
	}
	var writers []string
	for _, w := range status.Index.Writers {
		writers = append(writers, fmt.Sprintf("    %s %s, %s, MONTECARLO_CPU=%s\n", w.Name, w.Program, w.Platform, w.CPU))
	}
	slices.Sort(writers)
	return fmt.Appendf(text, "\nA replay gives the same bits with the version and the SIMD backend that computed the fits:\n\n%s", strings.Join(slices.Compact(writers), ""))
}
