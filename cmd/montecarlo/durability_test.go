//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// buildRunCommand returns the command of a small study of S1 and S2, with one estimator.
func buildRunCommand(out, estimator string, runs int, more ...string) []string {
	words := strings.Fields(fmt.Sprintf("testcarlo run --samples 50 --out %s --estimator E=%s --runs %d", out, estimator, runs))
	if !slices.Contains(more, "--workers") {
		words = append(words, "--workers", "2")
	}
	return append(words, more...)
}

func TestRun_SurvivesRepeatedSIGKILL(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	killed := filepath.Join(dir, "killed")
	for kill := range 20 {
		before := countStoredFits(killed)
		// The run count is unreachable, so that every kill hits a running process.
		p := startProcess(t, dir, buildRunCommand("killed", "slow", 10_000)...)
		if kill%4 > 0 { // the others hit during start-up
			waitUntil(t, "a fit", time.Millisecond, func() bool { return countStoredFits(killed) > before })
		}
		time.Sleep(time.Duration(random.Int64N(int64(50 * time.Millisecond))))
		seen := countStoredFits(killed)
		requireNoError(t, p.Process.Kill())
		p.requireExitCode(-1)
		if after := countStoredFits(killed); after < seen {
			t.Fatalf("kill %d: %d fits are left of %d", kill, after, seen)
		}
	}
	survivorCount := countStoredFits(killed)
	runs := survivorCount/2 + 20
	startProcess(t, dir, "testcarlo", "status", "killed").requireExitCode(0, fmt.Sprintf("%d done, 0 failed", survivorCount), "Nothing is running")
	startProcess(t, dir, buildRunCommand("killed", "slow", runs)...).requireExitCode(0, fmt.Sprintf("with %d already stored", survivorCount))
	startProcess(t, dir, buildRunCommand("uninterrupted", "quick", runs)...).requireExitCode(0)
	expectSameFits(t, dir, "uninterrupted", "killed", 2*runs)
}

func TestRun_ConcurrentShardsCompleteStudy(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var shards []*process
	for i := range 3 {
		shards = append(shards, startProcess(t, dir, buildRunCommand("shared", "slow", 10, "--shard", fmt.Sprint(i, "/3"))...))
	}
	for _, shard := range shards {
		if output := shard.requireExitCode(0, "computing [67] fits"); strings.Contains(output, "Another process") {
			t.Errorf("shards warn of each other:\n%s", output)
		}
	}
	startProcess(t, dir, buildRunCommand("whole", "quick", 10)...).requireExitCode(0)
	expectSameFits(t, dir, "whole", "shared", 20)
}

func TestRun_TwoProcessesShareDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	blockPath, startedPath := filepath.Join(dir, "block"), filepath.Join(dir, "started")
	requireNoError(t, os.WriteFile(blockPath, nil, 0o666))
	var both []*process
	for range 2 {
		both = append(both, startProcess(t, dir, buildRunCommand("shared", "blocking", 4, "--workers", "1")...))
		waitUntil(t, "a fit to start", time.Millisecond, func() bool { return fileExists(startedPath) })
		requireNoError(t, os.Remove(startedPath))
	}
	startProcess(t, dir, "testcarlo", "status", "shared").requireExitCode(0, fmt.Sprintf("Running: process %d on .* and process %d on", both[0].Process.Pid, both[1].Process.Pid))
	requireNoError(t, os.Remove(blockPath))
	output := both[0].requireExitCode(0) + both[1].requireExitCode(0, fmt.Sprintf(`Another process is writing to this directory \(process %d`, both[0].Process.Pid))
	if !strings.Contains(output, "also computed 8 fits. Each counts once.") {
		t.Errorf("neither says that work was repeated:\n%s", output)
	}
	startProcess(t, dir, buildRunCommand("alone", "quick", 4)...).requireExitCode(0)
	expectSameFits(t, dir, "alone", "shared", 8)
}

func TestRun_RecomputesTornRecord(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	startProcess(t, dir, buildRunCommand("torn", "quick", 3)...).requireExitCode(0)
	requireNoError(t, os.CopyFS(filepath.Join(dir, "whole"), os.DirFS(filepath.Join(dir, "torn"))))
	files, _ := filepath.Glob(filepath.Join(dir, "torn", "store", "*.fits"))
	info, err := os.Stat(files[0])
	requireNoError(t, err)
	requireNoError(t, os.Truncate(files[0], info.Size()-20))
	startProcess(t, dir, "testcarlo", "status", "torn").requireExitCode(0, `\.fits:7: skipped a torn`, "5 done, 0 failed, 1 missing")
	startProcess(t, dir, buildRunCommand("torn", "quick", 3)...).requireExitCode(0, "skipped a torn", "computing 1 fit ")
	expectSameFits(t, dir, "whole", "torn", 6)
}

func TestStatus_ListsEveryCorruptRecord(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	startProcess(t, dir, buildRunCommand("corrupt", "quick", 1)...).requireExitCode(0)
	files, _ := filepath.Glob(filepath.Join(dir, "corrupt", "store", "*.fits"))
	text, err := os.ReadFile(files[0])
	requireNoError(t, err)
	requireNoError(t, os.WriteFile(files[0], append(text, "one\nanother\n"...), 0o600))
	startProcess(t, dir, "testcarlo", "status", "corrupt").requireExitCode(0, `\.fits:4: skipped`, `\.fits:5: skipped`)
}

// A limit on the size of files cuts a write short and fails it, as a full disk
// does, and needs no privilege.
func TestRun_ResumesAfterFullDisk(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	limited := func(blocks string) *process {
		return startProcess(t, dir, append([]string{"sh", "-c", `ulimit -f "$0" && exec "$@"`, blocks}, buildRunCommand("full", "quick", 20)...)...)
	}
	limited("64").requireExitCode(1, `storing a fit: write .*: file too large; [1-9]\d* of 40 fits are stored, and the same command resumes`)
	survivorCount := countStoredFits(filepath.Join(dir, "full"))
	limited("0").requireExitCode(1, fmt.Sprintf("file too large; %d of 40", survivorCount))
	startProcess(t, dir, buildRunCommand("full", "quick", 20)...).requireExitCode(0, fmt.Sprintf("with %d already stored", survivorCount))
	startProcess(t, dir, buildRunCommand("unlimited", "quick", 20)...).requireExitCode(0)
	expectSameFits(t, dir, "unlimited", "full", 40)
}

func TestMain_SignalEndsBlockedFit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		signal  syscall.Signal
		command []string
		message string
	}{
		{syscall.SIGINT, buildRunCommand("out", "quick", 2, "--estimator", "blocking", "--workers", "1"), "interrupted; 1 of 8 fits are stored, and the same command resumes"},
		{syscall.SIGTERM, buildRunCommand("out", "blocking", 2, "--shard", "0/2"), "interrupted; 0 of 2 fits are stored"},
		{syscall.SIGINT, strings.Fields("testcarlo fit data.csv --estimator blocking"), "montecarlo: interrupted\n"},
	} {
		dir := t.TempDir()
		requireNoError(t, os.WriteFile(filepath.Join(dir, "block"), nil, 0o666))
		requireNoError(t, os.WriteFile(filepath.Join(dir, "data.csv"), []byte("u,y\n1,2\n2,3\n3,5\n"), 0o666))
		p := startProcess(t, dir, c.command...)
		waitUntil(t, "a fit to start", time.Millisecond, func() bool { return fileExists(filepath.Join(dir, "started")) })
		requireNoError(t, p.Process.Signal(c.signal))
		p.requireExitCode(130, c.message)
	}
}
