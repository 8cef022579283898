package experiment

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"montecarlo/systems"
)

// mapPaths replaces every non-empty file or directory path of the experiment by convert(path).
func (e *Experiment) mapPaths(convert func(path string) string) {
	e.Data.mapPaths(convert)
	var paths []*string
	for i := range e.Systems {
		e.Systems[i].Data.mapPaths(convert)
		paths = append(paths, &e.Systems[i].Directory)
	}
	for i := range e.Estimators {
		paths = append(paths, &e.Estimators[i].Directory)
	}
	for i := range e.Measured {
		paths = append(paths, e.Measured[i].listPaths()...)
	}
	convertPaths(paths, convert)
}

func convertPaths(paths []*string, convert func(path string) string) {
	for _, path := range paths {
		if *path != "" {
			*path = convert(*path)
		}
	}
}

func (d Data) mapPaths(convert func(path string) string) {
	for key, value := range d {
		if !strings.EqualFold(key, systems.FileKey) {
			continue
		}
		paths := listLevels(value)
		for i, level := range paths {
			if path, ok := level.(string); ok && path != "" {
				paths[i] = convert(path)
			}
		}
		d[key] = paths
	}
}

// newPathResolver returns a function that makes a path absolute, starting at
// directory. It records the paths that are absolute already, which EncodeRelativeTo leaves absolute.
func (e *Experiment) newPathResolver(directory string) func(path string) string {
	directory = resolvePhysicalPath(directory)
	return func(path string) string {
		if filepath.IsAbs(path) {
			e.absolutePaths[path] = true
			return path
		}
		return filepath.Join(directory, path)
	}
}

// resolvePhysicalPath returns an absolute path without symbolic links, so that
// ".." has the same target for every alias of path. The last elements need not exist.
func resolvePhysicalPath(path string) string {
	if !filepath.IsAbs(path) {
		if workingDirectory, err := os.Getwd(); err == nil {
			path = filepath.Join(resolvePhysicalPath(workingDirectory), path)
		}
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolvePhysicalPath(parent), filepath.Base(path))
	}
	return path
}

// EncodeRelativeTo returns an experiment file that resolves to this study when it is read
// in directory. Paths are relative to that, so that a project can be copied or
// moved, except those that the user gave as absolute.
func (s *Study) EncodeRelativeTo(directory string) ([]byte, error) {
	directory = resolvePhysicalPath(directory)
	return s.Encode(func(path string) string {
		relative, err := filepath.Rel(directory, path)
		if err != nil || s.absolutePaths[path] {
			return path
		}
		return filepath.ToSlash(relative)
	})
}

// Encode returns the study's experiment file, with each absolute path replaced by convert(path).
func (s *Study) Encode(convert func(path string) string) ([]byte, error) {
	var e Experiment
	if err := toml.Unmarshal(s.source, &e); err != nil {
		return nil, err
	}
	e.mapPaths(convert)
	return toml.Marshal(e)
}

// FindDataFiles replaces each path of a measured set by the file with the same base
// name, ignoring case, in directory or below. If there is none, the path becomes directory/NAME.
func (e *Experiment) FindDataFiles(directory string) error {
	if len(e.Measured) == 0 {
		return errors.New("--data-directory needs an experiment with measured data")
	}
	e.dataDirectory = directory
	isAbsolute, root := filepath.IsAbs(directory), resolvePhysicalPath(directory)
	pathsByName := map[string][]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name := strings.ToLower(entry.Name())
			pathsByName[name] = append(pathsByName[name], path)
		}
		if path != root {
			return nil // An unreadable subdirectory is skipped.
		}
		return err
	})
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("--data-directory %s: %w", directory, pathErr.Err)
	}
	for i := range e.Measured {
		convertPaths(e.Measured[i].listPaths(), func(path string) string {
			name := filepath.Base(path)
			matches := pathsByName[strings.ToLower(name)]
			if len(matches) > 1 && err == nil {
				err = fmt.Errorf("the file name %s matches both %s and %s; give a directory that holds only one", name, matches[0], matches[1])
			}
			path = append(matches, filepath.Join(root, name))[0]
			e.absolutePaths[path] = isAbsolute
			return path
		})
	}
	return err
}
