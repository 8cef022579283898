// Package manifest records the name and SHA-256 digest of each file that the
// program writes in a directory, so that it replaces or removes only those
// files, and only while they are unmodified.
package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"montecarlo/internal/parallel"
	"montecarlo/internal/prose"
	"montecarlo/internal/safefile"
)

// concurrentWrites is the number of files written at once. Their time is spent
// waiting for fsync, so it does not depend on the core count.
const concurrentWrites = 8

// Group is a set of files that are pruned together, such as those of a report.
type Group string

// File is a file to write. Name is slash-separated and relative to the directory.
type File struct {
	Name     string
	Contents []byte
}

// Directory is an output directory, which need not exist.
type Directory struct {
	Path string
	// ListLegacyFiles, if not nil, names the program's files in a directory that
	// has no manifest. They are recorded by the first Write or Prune.
	ListLegacyFiles func() map[Group][]string
}

// CollisionError lists files that would be overwritten, and that the program
// did not write or that were modified afterwards.
type CollisionError struct{ Paths []string }

func (e *CollisionError) Error() string {
	pronoun := "it"
	if len(e.Paths) > 1 {
		pronoun = "them"
	}
	return fmt.Sprintf("would overwrite %s, which this program did not write or which changed since; move or delete %s, or choose another --out",
		prose.FormatShortList(e.Paths), pronoun)
}

// Initialize creates the manifest, with any legacy files, unless it exists.
func (d Directory) Initialize() error {
	current, err := d.readRecords()
	if err != nil || current.recordPaths != nil {
		return err
	}
	return d.saveRecords(current, current.entries)
}

// Check returns the error that Write would return for files with these names:
// a *CollisionError, or the error for a read-only file. It writes nothing.
func (d Directory) Check(names ...string) error {
	_, err := d.checkFiles(names, nil)
	return err
}

// Write records the files in a group and replaces each atomically. After a
// collision it has written nothing. An existing file with the same contents is
// not a collision.
func (d Directory) Write(group Group, files ...File) error {
	var names []string
	var added []entry
	for _, file := range files {
		names = append(names, file.Name)
		added = append(added, entry{file.Name, group, computeDigest(file.Contents)})
	}
	current, err := d.checkFiles(names, added)
	if err != nil {
		return err
	}
	isOutdated := func(e entry) bool { return current.digests[e.Name] != e.Digest || !slices.Contains(current.entries, e) }
	if current.recordPaths != nil && !slices.ContainsFunc(added, isOutdated) {
		return nil
	}
	// The old and the new digests are both recorded until every file is replaced.
	if err := d.saveRecords(current, slices.Concat(current.entries, added)); err != nil {
		return err
	}
	failures := make([]error, len(files))
	err = parallel.For(parallel.WithCoreCount(context.Background(), concurrentWrites), len(files), func(_, i int) {
		if current.digests[names[i]] != added[i].Digest {
			failures[i] = safefile.Replace(d.resolvePath(names[i]), files[i].Contents)
		}
	})
	if err := cmp.Or(append(failures, err)...); err != nil {
		return err
	}
	// Drop only the entries whose digests were on disk: a concurrent Write may have recorded the
	// others.
	others := slices.DeleteFunc(slices.Clone(current.entries), func(e entry) bool { return current.digests[e.Name] == e.Digest })
	return d.saveRecords(current, append(others, added...))
}

// Prune removes the files of a group, except those named in keep and those that
// are modified or read-only.
func (d Directory) Prune(group Group, keep ...string) error {
	current, err := d.readRecords()
	if err != nil {
		return err
	}
	remaining := slices.Clone(current.entries)
	for _, e := range current.entries {
		path := d.resolvePath(e.Name)
		if e.Group != group || slices.Contains(keep, e.Name) {
			continue
		}
		if readDigest(path) == e.Digest && safefile.CheckWritable(path) == nil {
			if err := safefile.Remove(path); err != nil {
				return err
			}
		}
		if readDigest(path) == absentDigest {
			remaining = slices.DeleteFunc(remaining, func(other entry) bool { return other == e })
		}
	}
	if len(remaining) == len(current.entries) {
		return nil
	}
	return d.saveRecords(current, remaining)
}

// ListPaths returns the paths of the recorded files of a group.
func (d Directory) ListPaths(group Group) ([]string, error) {
	current, err := d.readRecords()
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, e := range current.entries {
		if e.Group == group {
			paths = append(paths, d.resolvePath(e.Name))
		}
	}
	return paths, nil
}

func (d Directory) resolvePath(name string) string {
	return filepath.Join(d.Path, filepath.FromSlash(name))
}

// checkFiles verifies that each named file is absent, recorded, or identical to
// an entry of added. It retries if another process replaces one meanwhile.
func (d Directory) checkFiles(names []string, added []entry) (*snapshot, error) {
	digests := map[string]string{}
	for _, name := range names {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%q is not a valid file name inside %s", name, d.Path)
		}
		digests[name] = readDigest(d.resolvePath(name))
	}
	current, err := d.readRecords()
	if err != nil {
		return nil, err
	}
	current.digests = digests
	var collisions []string
	for _, name := range names {
		path, digest := d.resolvePath(name), digests[name]
		matches := func(e entry) bool { return e.Name == name && e.Digest == digest }
		switch {
		case digest == absentDigest || slices.ContainsFunc(added, matches):
		case slices.ContainsFunc(current.entries, matches):
			if err := safefile.CheckWritable(path); err != nil {
				return nil, err
			}
		case readDigest(path) != digest:
			return d.checkFiles(names, added)
		default:
			collisions = append(collisions, path)
		}
	}
	if collisions != nil {
		return nil, &CollisionError{collisions}
	}
	return current, nil
}

// Sentinel results of readDigest.
const absentDigest, unreadableDigest = "absent", "unreadable"

func readDigest(path string) string {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return absentDigest
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return unreadableDigest
	}
	contents, err := os.ReadFile(path)
	if err != nil {
		return unreadableDigest
	}
	return computeDigest(contents)
}
