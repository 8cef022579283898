package subprocess

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/prose"
)

const (
	// maxModuleDepth is the number of directory levels below a script that are searched for its modules.
	maxModuleDepth = 3
	// maxDependencies bounds the files that are checked after each request.
	maxDependencies = 1000
	// timestampResolution is the coarsest resolution of modification times (FAT). A file
	// modified more recently than this can change again without a new modification time.
	timestampResolution = 2 * time.Second
)

// ErrChanged means that a dependency has changed since New. It must not be stored as a failed fit.
var ErrChanged = errors.New("changed while it was in use")

var (
	// scriptPattern matches an argument that can only be a source file.
	scriptPattern = lazyregexp.New(`^[^\s=(]+\.(py|m|R|r|jl|sh)$`)
	// interpreterPattern captures an interpreter that can load a module by name, with any
	// suffix, as in python3.13, octave-cli or matlab.exe.
	interpreterPattern = lazyregexp.New(`^(python|pypy|matlab|octave|Rscript|julia)`)
	sourceExtensions   = map[string]string{"python": ".py", "pypy": ".py", "matlab": ".m", "octave": ".m", "Rscript": ".R", "julia": ".jl"}
)

// dependency is a file that the program's results may depend on.
type dependency struct {
	// name is as the user would write it, and path is absolute.
	name, path string
	// modulePath is relative to the script's directory, if the file was found there.
	modulePath string
	digest     string
	// info is nil unless an equal size and modification time imply equal contents.
	info fs.FileInfo
}

// dependencySet holds the dependencies of one program.
type dependencySet struct {
	// directory is the base of relative paths.
	directory string
	files     []dependency
}

// addCommandFiles hashes the files that the command names, the declared ones, and
// those that a script among them may load.
func (s *dependencySet) addCommandFiles(arguments, declared []string) error {
	names := slices.DeleteFunc(slices.Clone(arguments), func(word string) bool {
		return !isRegularFile(s.resolvePath(word)) && !scriptPattern().MatchString(word)
	})
	names = append(names, declared...)
	for _, name := range names {
		if err := s.addDependency(name, ""); err != nil {
			return err
		}
	}
	scripts := slices.DeleteFunc(names, func(name string) bool { return !scriptPattern().MatchString("any" + filepath.Ext(name)) })
	for _, name := range scripts {
		if err := s.addModules(filepath.Dir(name), ".", filepath.Ext(name), maxModuleDepth); err != nil {
			return err
		}
	}
	if interpreter := interpreterPattern().FindString(filepath.Base(arguments[0])); interpreter != "" && len(scripts) == 0 {
		return s.addModules(".", ".", sourceExtensions[interpreter], maxModuleDepth)
	}
	return nil
}

func (s *dependencySet) addDependency(name, modulePath string) error {
	path := filepath.Clean(s.resolvePath(name))
	if slices.ContainsFunc(s.files, func(d dependency) bool { return d.path == path }) {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if time.Since(info.ModTime()) < timestampResolution {
		info = nil
	}
	digest, err := hashFile(path)
	s.files = append(s.files, dependency{name, path, filepath.ToSlash(modulePath), digest, info})
	return err
}

// addModules adds the files with an extension in root/directory, and up to depth levels below.
func (s *dependencySet) addModules(root, directory, extension string, depth int) error {
	entries, _ := os.ReadDir(s.resolvePath(filepath.Join(root, directory))) // a script cannot load modules from an unreadable directory
	if directory != "." && slices.ContainsFunc(entries, isEnvironmentMarker) {
		return nil
	}
	for _, entry := range entries {
		var err error
		modulePath := filepath.Join(directory, entry.Name())
		switch name := filepath.Join(root, modulePath); {
		case strings.HasPrefix(entry.Name(), "."):
		case strings.EqualFold(filepath.Ext(name), extension) && isRegularFile(s.resolvePath(name)):
			if len(s.files) >= maxDependencies {
				return fmt.Errorf("there are more than %d %s files in and below %s, too many to check for changes; move the script to a directory of its own",
					maxDependencies, extension, s.resolvePath(root))
			}
			err = s.addDependency(name, modulePath)
		case depth > 0 && (entry.IsDir() || entry.Type() == os.ModeSymlink):
			err = s.addModules(root, modulePath, extension, depth-1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isEnvironmentMarker reports whether entry marks a Python virtual environment or a conda environment.
func isEnvironmentMarker(entry os.DirEntry) bool {
	return slices.Contains([]string{"pyvenv.cfg", "conda-meta"}, entry.Name())
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// checkUnchanged returns an ErrChanged that names the edited or deleted dependencies, or nil.
func (s *dependencySet) checkUnchanged() error {
	var changed []string
	for _, d := range s.files {
		if d.hasChanged() {
			changed = append(changed, d.name)
		}
	}
	if changed == nil {
		return nil
	}
	return fmt.Errorf("its code (%s) %w", prose.FormatShortList(changed), ErrChanged)
}

// hasChanged avoids hashing where it can: an interpreter or a file of weights may have many megabytes.
func (d dependency) hasChanged() bool {
	info, err := os.Stat(d.path)
	if err == nil && d.info != nil && os.SameFile(info, d.info) && info.Size() == d.info.Size() && info.ModTime().Equal(d.info.ModTime()) {
		return false
	}
	digest, err := hashFile(d.path)
	return err != nil || digest != d.digest
}

// hashFile returns the SHA-256 sum of a file, in hexadecimal.
func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), errors.Join(err, file.Close())
}

func (s *dependencySet) resolvePath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.directory, name)
}
