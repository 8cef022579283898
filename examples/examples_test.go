// Package examples_test runs every file of the examples directory, at a reduced size.
package examples_test

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"montecarlo/internal/numeric"
)

func runCommand(t *testing.T, directory string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = directory
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// readScores returns a column of fits.csv in the rows of an estimator, each of which must have a value.
func readScores(t *testing.T, study, estimator, column string) []float64 {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(study, "fits.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var scores []float64
	for _, row := range rows[1:] {
		if row[slices.Index(rows[0], "estimator")] != estimator {
			continue
		}
		score, err := strconv.ParseFloat(row[slices.Index(rows[0], column)], 64)
		if err != nil || !numeric.IsFinite(score) {
			t.Fatalf("%v has no %s", row, column)
		}
		scores = append(scores, score)
	}
	if len(scores) == 0 {
		t.Fatalf("%s has no fits in\n%s", estimator, text)
	}
	return scores
}

// The example is built as a user would: as a separate module in another directory.
func TestGoKernel_RunsAsSeparateModule(t *testing.T) {
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	if err := os.CopyFS(directory, os.DirFS("go-kernel")); err != nil {
		t.Fatal(err)
	}
	// With the repository's go.sum, the build needs no network.
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	if err == nil {
		err = os.WriteFile(filepath.Join(directory, "go.sum"), sums, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(directory, "mykernel.exe")
	runCommand(t, directory, "go", "mod", "edit", "-replace", "montecarlo="+checkout)
	runCommand(t, directory, "go", "build", "-mod=mod", "-buildvcs=false", "-o", program)

	if output := runCommand(t, directory, program, "check", "linear(tc) + arcsine"); strings.Count(output, "yes, on numerical evidence") != 2 {
		t.Errorf("check printed\n%s", output)
	}
	runCommand(t, directory, program, "compare", "mine=linear(tc) + arcsine", "average", "--system", "saturation", "--system", "dead-zone", "--runs", "2", "--samples", "100", "--out", "study")
	study := filepath.Join(directory, "study")
	if mine, average := readScores(t, study, "mine", "fit"), readScores(t, study, "average", "fit"); slices.Min(mine) < 30 || slices.Max(average) > 5 {
		t.Errorf("the kernel's fits are %v, and the average's %v", mine, average)
	}
}
