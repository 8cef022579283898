package experiment

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"montecarlo/internal/suggest"
	"montecarlo/sim/store"
)

//go:embed builtin/*.toml
var builtin embed.FS

const (
	// Default is the experiment that runs when none is named.
	Default = "figure1"

	extension    = ".toml"
	maxFileBytes = 1 << 20
)

// ListBuiltinNames returns the names of the embedded experiments.
func ListBuiltinNames() []string {
	files, _ := builtin.ReadDir("builtin") // the compiler has checked that it exists
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), extension))
	}
	return names
}

// Open returns the experiment that a user names: a built-in one, a file, or the
// directory of a study, which holds the experiment that last ran there.
func Open(name string) (*Experiment, error) {
	if text, err := builtin.ReadFile("builtin/" + name + extension); err == nil {
		return parse(text, name+extension)
	}
	if !IsStudyDirectory(name) {
		return openFile(name)
	}
	return OpenStored(name)
}

// OpenStored returns the experiment that last ran in a study's directory.
func OpenStored(dir string) (*Experiment, error) {
	if _, err := store.ReadPlan(dir); err != nil {
		return nil, err
	}
	e, err := openFile(store.GetExperimentPath(dir))
	if err == nil {
		e.isStored = true
	}
	return e, err
}

// IsStudyDirectory reports whether Open interprets name as a study's directory.
func IsStudyDirectory(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir() && !slices.Contains(ListBuiltinNames(), name)
}

func openFile(path string) (*Experiment, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(path, `./\`) {
		localFiles, _ := filepath.Glob("*" + extension) // the pattern is valid
		return nil, suggest.NewUnknownNameError("experiment", path, append(ListBuiltinNames(), localFiles...))
	} else if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return Read(file, path)
}

// Read reads an experiment as if it were the file at path.
func Read(file io.Reader, path string) (*Experiment, error) {
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: an experiment file may have at most 1 MiB", path)
	}
	return parse(text, path)
}
