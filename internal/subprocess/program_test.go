//go:build unix

package subprocess

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func writeFiles(t testing.TB, directory string, contents map[string]string) {
	t.Helper()
	for name, text := range contents {
		path := filepath.Join(directory, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
}

func newProgram(t testing.TB, options Options) *Program {
	t.Helper()
	program, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

// newScript returns a program that is a shell script, in a directory of its own.
func newScript(t testing.TB, script string, options Options) *Program {
	t.Helper()
	options.Directory, options.Command = t.TempDir(), `sh "my script.sh" `+options.Command
	writeFiles(t, options.Directory, map[string]string{"my script.sh": script})
	return newProgram(t, options)
}

func assertError(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("got the error %v, expected one with %q", err, expected)
	}
}

func TestSplitWords_FollowsTheShell(t *testing.T) {
	for text, expected := range map[string][]string{
		`julia --project='my env' fit.jl`:       {"julia", "--project=my env", "fit.jl"},
		`a\ b "c 'd'" "" $HOME ~ *.py {train}`:  {"a b", "c 'd'", "", "$HOME", "~", "*.py", "{train}"},
		`matlab -batch f('{train}','{test}');`:  {"matlab", "-batch", "f('{train}','{test}');"},
		`python3 -c 'import x; x.run(1, 2)' -v`: {"python3", "-c", "import x; x.run(1, 2)", "-v"},
		`fit --colour #fff a#b`:                 {"fit", "--colour", "#fff", "a#b"},
	} {
		if actual, err := splitWords(text); err != nil || !slices.Equal(actual, expected) {
			t.Errorf("%s: got %q and the error %v", text, actual, err)
		}
	}
}

func TestNew_RejectsInvalidCommands(t *testing.T) {
	for _, c := range []struct{ command, files, expected string }{
		{"", "", "empty"},
		{"no-such-program", "", "cannot run no-such-program"},
		{"./fit", "", "cannot run"},
		{"sh fit.sh", "", "fit.sh: no such file"},
		{"sh", "helper", "helper: no such file"},
		{"sh 'fit", "", "cannot split"},
		{"sh > log", "", "no shell runs it"},
	} {
		_, err := New(Options{Command: c.command, Files: c.files, Directory: t.TempDir()})
		assertError(t, err, c.expected)
	}
}

func TestNew_RejectsTooManyDependencies(t *testing.T) {
	directory := t.TempDir()
	for i := range maxDependencies + 1 {
		writeFiles(t, directory, map[string]string{strconv.Itoa(i) + ".sh": ""})
	}
	_, err := New(Options{Command: "sh 0.sh", Directory: directory})
	assertError(t, err, "a directory of its own")
}

func TestDigest_DependsOnContentsOnly(t *testing.T) {
	computeDigest := func(script, helper string) string {
		directory := t.TempDir()
		writeFiles(t, directory, map[string]string{"fit.sh": script, "helper": helper})
		return newProgram(t, Options{Command: "sh fit.sh", Files: "helper", Directory: directory}).Digest()
	}
	if base := computeDigest("a", "b"); base != computeDigest("a", "b") || base == computeDigest("c", "b") || base == computeDigest("a", "c") {
		t.Error("the digest must change with either file, and not with the directory")
	}
}

func TestListDependencies_IncludesLoadableModules(t *testing.T) {
	directory := t.TempDir()
	for _, name := range []string{
		"lab/fit.py", "lab/helper.py", "lab/a/b/c/deep.py", "lab/a/b/c/d/deeper.py", "lab/notes.txt", "myfit.m",
		"lab/.cache/old.py", "lab/env/pyvenv.cfg", "lab/env/installed.py", "plot.py", "python3", "octave-cli",
	} {
		writeFiles(t, directory, map[string]string{name: ""})
	}
	for command, expected := range map[string][]string{
		"./python3 lab/fit.py":      {"lab/fit.py", "lab/a/b/c/deep.py", "lab/helper.py"},
		"./python3 -m lab.fit":      {"lab/fit.py", "lab/helper.py", "plot.py"},
		"./octave-cli --eval myfit": {"myfit.m"},
	} {
		if actual := newProgram(t, Options{Command: command, Directory: directory}).ListDependencies()[1:]; !slices.Equal(actual, expected) {
			t.Errorf("%s depends on %q, expected %q", command, actual, expected)
		}
	}
}

func TestCheckUnchanged_DetectsEditOfEqualSize(t *testing.T) {
	for _, age := range []time.Duration{0, time.Hour} {
		directory := t.TempDir()
		writeFiles(t, directory, map[string]string{"fit.sh": "a"})
		if err := os.Chtimes(filepath.Join(directory, "fit.sh"), time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		program := newProgram(t, Options{Command: "sh fit.sh", Directory: directory})
		for _, text := range []string{"b", "a"} {
			writeFiles(t, directory, map[string]string{"fit.sh": text})
			if err := program.dependencies.checkUnchanged(); errors.Is(err, ErrChanged) != (text == "b") {
				t.Errorf("age %v, contents %q: got %v", age, text, err)
			}
		}
	}
}
