package workflow

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"montecarlo/sim/experiment"
)

// bundleInputs are the files that a study reads. In a bundle they keep their
// layout below root, so that scripts find their relative paths.
type bundleInputs struct {
	// root is the deepest directory that contains every path of the experiment.
	root string
	// files and workingDirectories are absolute paths.
	files, workingDirectories []string
	externalPrograms          []string
}

func collectInputs(study *experiment.Study) (bundleInputs, error) {
	inputs := bundleInputs{files: study.ListInputFiles()}
	for _, program := range study.Programs {
		inputs.workingDirectories = append(inputs.workingDirectories, program.Directory)
		// A command is part of a fit's key, so a path in it cannot be rewritten.
		for _, name := range program.ListDependencies() {
			if !filepath.IsAbs(name) {
				continue
			}
			if info, err := os.Stat(name); err != nil || info.Mode()&0o111 == 0 && filepath.Ext(name) != ".exe" {
				return inputs, fmt.Errorf("%s names %s by its absolute path, which a replay elsewhere would not find; use a relative path", program.Label, name)
			}
			inputs.files = slices.DeleteFunc(inputs.files, func(path string) bool { return path == filepath.Clean(name) })
			if !slices.Contains(inputs.externalPrograms, name) {
				inputs.externalPrograms = append(inputs.externalPrograms, name)
			}
		}
	}
	paths := slices.Clone(inputs.files)
	if _, err := study.Encode(func(path string) string { paths = append(paths, path); return path }); err != nil {
		return inputs, err
	}
	inputs.root = paths[0] // paths is not empty, since every estimator has a directory
	if info, err := os.Stat(inputs.root); err != nil || !info.IsDir() {
		inputs.root = filepath.Dir(inputs.root)
	}
	for _, path := range paths {
		for !isInside(inputs.root, path) {
			parent := filepath.Dir(inputs.root)
			if parent == inputs.root {
				return inputs, fmt.Errorf("%s and %s are on different volumes; move the study's inputs to one", paths[0], path)
			}
			inputs.root = parent
		}
	}
	return inputs, nil
}

func isInside(directory, path string) bool {
	relative, err := filepath.Rel(directory, path)
	return err == nil && filepath.IsLocal(relative)
}

// mapPath returns the location, in the bundle at staging, of a path inside root.
func (b bundleInputs) mapPath(staging, path string) string {
	relative, _ := filepath.Rel(b.root, path) // collectInputs has checked it
	return filepath.Join(staging, "inputs", relative)
}

func (b bundleInputs) copyInto(staging string) error {
	for _, directory := range b.workingDirectories {
		if err := os.MkdirAll(b.mapPath(staging, directory), 0o777); err != nil {
			return err
		}
	}
	for _, path := range b.files {
		if err := copyFile(b.mapPath(staging, path), path); err != nil {
			return err
		}
	}
	return nil
}

// copyFile copies the contents and the permissions of source, following symbolic links.
func copyFile(destination, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	contents, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(destination), 0o777); err != nil {
		return err
	}
	return os.WriteFile(destination, contents, info.Mode().Perm())
}
