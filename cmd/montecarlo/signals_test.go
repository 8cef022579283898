//go:build unix

package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestRun_SuspendedTimeDoesNotCount(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	blockPath := filepath.Join(dir, "block")
	requireNoError(t, os.WriteFile(blockPath, nil, 0o666))
	p := startProcess(t, dir, buildRunCommand("out", "blocking", 1, "--system", "S1", "--time-limit", "2s")...)
	waitUntil(t, "a fit to start", time.Millisecond, func() bool { return fileExists(filepath.Join(dir, "started")) })
	requireNoError(t, p.Process.Signal(syscall.SIGSTOP))
	time.Sleep(2500 * time.Millisecond)
	requireNoError(t, p.Process.Signal(syscall.SIGCONT))
	time.Sleep(100 * time.Millisecond) // an expired timer would fire now
	requireNoError(t, os.Remove(blockPath))
	p.requireExitCode(0)
}

// startExternalFit starts a study whose estimator blocks while a file named block
// exists. It returns the estimator's process ID and temporary directory too.
func startExternalFit(t *testing.T, dir string, prefix ...string) (p *process, childID int, temporary string) {
	const script = `echo $$ "$(dirname "$1")" > draft && mv draft child
while [ -f block ]; do sleep 0.05; done
awk 'NR > 1 { print $1 }' "$2" > "$3"`
	requireNoError(t, os.WriteFile(filepath.Join(dir, "model.sh"), []byte(script), 0o666))
	requireNoError(t, os.WriteFile(filepath.Join(dir, "block"), nil, 0o666))
	p = startProcess(t, dir, append(prefix, "montecarlo", "run", "--system", "S1", "--runs", "1", "--samples", "20", "--estimator", `external("sh model.sh")`)...)
	waitUntil(t, "the estimator to start", time.Millisecond, func() bool { return fileExists(filepath.Join(dir, "child")) })
	text, err := os.ReadFile(filepath.Join(dir, "child"))
	requireNoError(t, err)
	id, temporary, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	childID, err = strconv.Atoi(id)
	requireNoError(t, err)
	return p, childID, temporary
}

func TestMain_SIGHUPEndsExternalFit(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the test runs under nohup")
	}
	p, childID, temporary := startExternalFit(t, t.TempDir())
	requireNoError(t, p.Process.Signal(syscall.SIGHUP))
	p.requireExitCode(130, "interrupted; 0 of 1 fit")
	if isAlive := syscall.Kill(childID, 0) == nil; isAlive || fileExists(temporary) {
		t.Errorf("the child is alive: %t; %s exists: %t", isAlive, temporary, fileExists(temporary))
	}
}

func TestMain_IgnoresSIGHUPUnderNohup(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p, _, _ := startExternalFit(t, dir, "nohup")
	requireNoError(t, p.Process.Signal(syscall.SIGHUP))
	requireNoError(t, os.Remove(filepath.Join(dir, "block")))
	p.requireExitCode(0)
}
