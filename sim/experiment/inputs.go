package experiment

import (
	"path/filepath"
	"slices"
	"sync"

	"montecarlo/catalogue"
	"montecarlo/estimators/external"
	"montecarlo/internal/subprocess"
)

// Program is an external estimator or simulator of a study.
type Program struct {
	Label string
	// Directory is its working directory, and the base of its dependencies' relative paths.
	Directory string
	*subprocess.Program
}

// FindProgram returns the external program that entry runs, if there is one.
func FindProgram(entry catalogue.Entry) (*subprocess.Program, bool) {
	if estimator, ok := entry.Estimator.(*external.Program); ok {
		return estimator.Program, true
	}
	return nil, false
}

// StopWorkers stops the persistent workers of the study's programs. A later fit restarts them.
func (s *Study) StopWorkers() {
	var stopping sync.WaitGroup
	for _, program := range s.Programs {
		stopping.Go(program.Close)
	}
	stopping.Wait()
}

// ListInputFiles returns the sorted absolute paths of the study's data files and
// of its programs' dependencies.
func (s *Study) ListInputFiles() []string {
	var paths []string
	for _, c := range s.Cases {
		for _, path := range c.InputFiles {
			paths = append(paths, filepath.Clean(path))
		}
	}
	for _, program := range s.Programs {
		for _, name := range program.ListDependencies() {
			if !filepath.IsAbs(name) {
				name = filepath.Join(program.Directory, name)
			}
			paths = append(paths, filepath.Clean(name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
