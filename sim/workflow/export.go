package workflow

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/manifest"
	"montecarlo/internal/prose"
	"montecarlo/internal/safefile"
	"montecarlo/internal/suggest"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

// ExportRequest selects one run of a study.
type ExportRequest struct {
	// CaseLabel may be empty if the study has one case.
	CaseLabel string
	Run       int
	// OutputDirectory is empty for data/CASE-runN in the study's directory.
	OutputDirectory string
}

// ExportResult is a run whose records were written as CSV files.
type ExportResult struct {
	Case                experiment.Case
	Data                systems.Dataset
	TrainPath, TestPath string
}

// ExportRun writes the identification and test records of one run. It replaces
// only its own earlier exports inside studyDirectory.
func ExportRun(ctx context.Context, study *experiment.Study, studyDirectory string, request ExportRequest) (result ExportResult, err error) {
	if result.Case, err = selectCase(study, request); err != nil {
		return result, MarkInputError(err)
	}
	defer study.StopWorkers()
	if result.Data, err = result.Case.Generate(ctx, request.Run); err != nil {
		return result, err
	}
	var train, test bytes.Buffer
	if err := result.Data.Identification.WriteCSV(&train); err != nil {
		return result, err
	}
	if err := result.Data.Test.WriteCSV(&test); err != nil {
		return result, err
	}
	root, subdirectory := request.OutputDirectory, ""
	if root == "" {
		root, subdirectory = studyDirectory, fmt.Sprintf("data/%s-run%d", formatCaseName(study.Cases, result.Case), request.Run)
	}
	files := []manifest.File{
		{Name: path.Join(subdirectory, "train.csv"), Contents: train.Bytes()},
		{Name: path.Join(subdirectory, "test.csv"), Contents: test.Bytes()},
	}
	result.TrainPath, result.TestPath = filepath.Join(root, files[0].Name), filepath.Join(root, files[1].Name)
	if request.OutputDirectory != "" {
		err = writeNewFiles(root, files)
	} else if err = checkNotInputs(study, result.TrainPath, result.TestPath); err == nil {
		err = store.OpenOutputs(root).Write(store.ExportGroup, files...)
	}
	return result, MarkInputError(err)
}

// writeNewFiles writes files into dir, unless one exists there with other contents.
func writeNewFiles(dir string, files []manifest.File) error {
	var absent []manifest.File
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		if _, err := os.Stat(path); err != nil {
			absent = append(absent, file)
		} else if existing, err := os.ReadFile(path); err != nil || !bytes.Equal(existing, file.Contents) {
			return fmt.Errorf("%s holds other data; remove it, or choose another --out", path)
		}
	}
	for _, file := range absent {
		if err := safefile.Replace(filepath.Join(dir, file.Name), file.Contents); err != nil {
			return err
		}
	}
	return nil
}

func selectCase(study *experiment.Study, request ExportRequest) (experiment.Case, error) {
	var labels []string
	for _, c := range study.Cases {
		labels = append(labels, c.Label())
	}
	index := slices.Index(labels, request.CaseLabel)
	switch {
	case request.CaseLabel == "" && len(labels) == 1:
		index = 0
	case request.CaseLabel == "":
		return experiment.Case{}, fmt.Errorf("choose a --system from %s", prose.FormatShortList(labels))
	case index < 0:
		return experiment.Case{}, suggest.NewUnknownNameError("system", request.CaseLabel, labels)
	}
	c := study.Cases[index]
	if request.Run < 0 || request.Run >= c.Runs {
		return c, fmt.Errorf("--run: %d is out of range; %s has the runs 0 to %d", request.Run, c.Label(), c.Runs-1)
	}
	return c, nil
}

var punctuationPattern = lazyregexp.New(`[^\pL\pN.]+`)

// formatCaseName returns a case's label as a file name. It appends the case's
// index if another case has the same name.
func formatCaseName(cases []experiment.Case, c experiment.Case) string {
	sanitizeLabel := func(c experiment.Case) string {
		return fmt.Sprintf("%.100s", punctuationPattern().ReplaceAllString(c.Label(), "-"))
	}
	name, label := sanitizeLabel(c), c.Label()
	if slices.ContainsFunc(cases, func(other experiment.Case) bool { return other.Label() != label && sanitizeLabel(other) == name }) {
		return fmt.Sprint(name, "-case", slices.IndexFunc(cases, func(other experiment.Case) bool { return other.Label() == label }))
	}
	return name
}
