//go:build slurm && linux

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const clusterExperiment = `systems = ["S1", "S2"]
estimators = ["nss", "blocking"]
runs = 3
data.samples = 60
`

func TestSlurm(t *testing.T) {
	startCluster(t)
	dir := t.TempDir()
	requireNoError(t, os.WriteFile(filepath.Join(dir, "trial.toml"), []byte(clusterExperiment), 0o666))
	startProcess(t, dir, "testcarlo", "run", "trial.toml", "--out", "local").requireExitCode(0)
	submit := func(t *testing.T, out string, more ...string) *process {
		words := strings.Fields("testcarlo submit trial.toml --tasks 3 --partition short --time 5 --mem 200M")
		return startProcess(t, dir, append(append(words, "--out", out), more...)...)
	}
	logs := func(t *testing.T, out, pattern string) string {
		directory := os.DirFS(filepath.Join(dir, out, "slurm"))
		names, err := fs.Glob(directory, pattern)
		requireNoError(t, err)
		var all []byte
		for _, name := range names {
			text, err := fs.ReadFile(directory, name)
			requireNoError(t, err)
			all = append(all, text...)
		}
		return string(all)
	}
	const specialCharacters = `it's "100%j" <&> #1 $HOME_=`

	t.Run("a study gives the local fits", func(t *testing.T) {
		submit(t, specialCharacters, "--", "--comment", "a # b").requireExitCode(0, "3 tasks for 12 missing fits")
		waitForEmptyQueue(t)
		expectSameFits(t, dir, "local", specialCharacters, 12)
		if log := logs(t, specialCharacters, "*_report.log"); !strings.Contains(log, "report.html") {
			t.Errorf("the report job's log:\n%s", log)
		}
	})

	t.Run("so does the printed script", func(t *testing.T) {
		out := specialCharacters + "2"
		printed := submit(t, out, "--print", "--cpus", "2").requireExitCode(0)
		// The output includes standard error, which has warnings before the script and advice after it.
		script, _, _ := strings.Cut(printed[max(0, strings.Index(printed, "#!")):], "Before you give")
		requireNoError(t, os.WriteFile(filepath.Join(dir, "job.sh"), []byte(script), 0o666))
		requireNoError(t, os.MkdirAll(filepath.Join(dir, out, "slurm"), 0o777))
		runClient(t, "sbatch", filepath.Join(dir, "job.sh"))
		waitForEmptyQueue(t)
		expectSameFits(t, dir, "local", out, 12)
		if log := logs(t, out, "*.log"); strings.Count(log, "on 2 workers") != 3 {
			t.Errorf("the tasks' logs:\n%s", log)
		}
	})

	t.Run("and one that is cancelled and submitted again", func(t *testing.T) {
		blockPath := filepath.Join(dir, "cut", "block")
		requireNoError(t, os.Mkdir(filepath.Dir(blockPath), 0o777))
		requireNoError(t, os.WriteFile(blockPath, nil, 0o666))
		job := regexp.MustCompile(`job (\d+)`).FindStringSubmatch(submit(t, "cut", "--at-once", "1").requireExitCode(0))[1]
		waitUntil(t, "task 0 to store a fit and hang", 100*time.Millisecond, func() bool { return fileExists(filepath.Join(dir, "cut", "started")) })
		submit(t, "cut").requireExitCode(2, "job "+job+" is still pending or running")
		runClient(t, "scancel", job+"_0")
		waitUntil(t, "task 0 to stop", 100*time.Millisecond, func() bool {
			return strings.Contains(logs(t, "cut", "*_0.log"), "interrupted; 1 of 4 fits are stored")
		})
		requireNoError(t, os.Remove(blockPath))
		waitForEmptyQueue(t)
		if rows := readFitRows(t, filepath.Join(dir, "cut")); len(rows) != 9 {
			t.Errorf("the report job found %d fits, expected 9", len(rows))
		}
		submit(t, "cut").requireExitCode(0, "1 task for 3 missing fits")
		waitForEmptyQueue(t)
		expectSameFits(t, dir, "local", "cut", 12)
	})
}
