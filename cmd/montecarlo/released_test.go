//go:build unix

package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// releasedStudy was written by release 0.1.0 with `run figure1 --runs 2 --samples 30`.
// Of its report, only fits.csv and one table are kept.
const releasedStudy = "testdata/study-0.1.0"

func readCSV(t *testing.T, path string) [][]string {
	text, err := os.ReadFile(path)
	requireNoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	requireNoError(t, err)
	return rows
}

func TestReleasedStudy_OpensReportsAndResumes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	requireNoError(t, os.CopyFS(dir, os.DirFS(releasedStudy)))
	userTable := filepath.Join(dir, "tables", "rates.tex") // this study sweeps nothing, so it is not the program's
	requireNoError(t, os.WriteFile(userTable, []byte("mine"), 0o666))

	startProcess(t, dir, "montecarlo", "status", ".").requireExitCode(0, "8 done, 0 failed, 0 missing")
	startProcess(t, dir, "montecarlo", "report", ".").requireExitCode(0)
	expected, actual := readCSV(t, filepath.Join(releasedStudy, "fits.csv")), readCSV(t, filepath.Join(dir, "fits.csv"))
	header := slices.Clone(actual[0])
	for i, row := range actual {
		actual[i] = nil
		for _, name := range expected[0] {
			actual[i] = append(actual[i], row[slices.Index(header, name)])
		}
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("fits.csv differs in the released columns:\n%s", diff)
	}

	// The stored fits are reused, or kept but not used if estimators.Revision was incremented.
	startProcess(t, dir, "montecarlo", "run", ".", "--estimator", "nss", "--runs", "3").requireExitCode(0, "with 4 already stored|The earlier fits are kept")
	startProcess(t, dir, "montecarlo", "status", ".").requireExitCode(0, "6 done, 0 failed, 0 missing", "also keeps [48] fits")
	if !fileExists(userTable) {
		t.Error("the user's table was removed")
	}
}
