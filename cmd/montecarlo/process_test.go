//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"montecarlo/sim"
)

// process is a program that a test has started.
type process struct {
	*exec.Cmd
	t      testing.TB
	output bytes.Buffer
}

// startProcess starts a program in a directory, and kills it when the test ends.
func startProcess(t testing.TB, dir string, words ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), words[0], words[1:]...), t: t}
	p.Dir, p.Stdout, p.Stderr = dir, &p.output, &p.output
	requireNoError(t, p.Start())
	return p
}

// requireExitCode waits for the process, checks its exit code and output, and returns the output.
func (p *process) requireExitCode(code int, patterns ...string) string {
	p.t.Helper()
	_ = p.Wait() // the exit code is checked below
	output := p.output.String()
	if actual := p.ProcessState.ExitCode(); actual != code {
		p.t.Fatalf("%s: exit code %d, expected %d:\n%s", p, actual, code, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			p.t.Fatalf("%s: no match for %q in:\n%s", p, pattern, output)
		}
	}
	return output
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// waitUntil returns when a condition holds, and fails after three minutes.
func waitUntil(t testing.TB, description string, interval time.Duration, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for", description)
		}
	}
}

// countStoredFits counts the fits of a study, which may not have started.
func countStoredFits(dir string) int {
	status, err := sim.ReadStatus(dir)
	if err != nil {
		return 0
	}
	return status.StatusCounts.Done + status.StatusCounts.Failed
}

// readFitRows returns the rows of a study's fits.csv, without the last column, the time.
func readFitRows(t testing.TB, dir string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, sim.CSVFile))
	requireNoError(t, err)
	var rows []string
	for row := range strings.Lines(string(text)) {
		untimed, _, _ := strings.CutLast(row, ",")
		rows = append(rows, untimed)
	}
	return rows[1:]
}

// expectSameFits checks that two studies in a directory ended with the same fits, count of them.
func expectSameFits(t testing.TB, dir, expected, actual string, count int) {
	t.Helper()
	rows := readFitRows(t, filepath.Join(dir, actual))
	if diff := cmp.Diff(readFitRows(t, filepath.Join(dir, expected)), rows); diff != "" || len(rows) != count {
		t.Errorf("%s has %d fits, expected %d and those of %s:\n%s", actual, len(rows), count, expected, diff)
	}
}
