package manifest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"montecarlo/internal/safefile"
)

// DirectoryName is the subdirectory that holds the manifest, which is the union
// of the record files in it. An update adds a file and then deletes those that
// it has merged, so that processes on several hosts need no lock.
const DirectoryName = ".montecarlo"

const recordSuffix = ".json"

// entry is one version of one file.
type entry struct {
	Name   string `json:"name"`
	Group  Group  `json:"group"`
	Digest string `json:"sha256"`
}

// snapshot is the manifest as it was read.
type snapshot struct {
	entries     []entry
	recordPaths []string
	// digests are those of the checked files on disk, by name.
	digests map[string]string
}

func computeDigest(contents []byte) string { return fmt.Sprintf("%x", sha256.Sum256(contents)) }

func (d Directory) readRecords() (*snapshot, error) {
	files, err := os.ReadDir(d.resolvePath(DirectoryName))
	if errors.Is(err, fs.ErrNotExist) {
		return d.readLegacyFiles(), nil
	} else if err != nil {
		return nil, err
	}
	current := &snapshot{}
	for _, file := range files {
		if !file.Type().IsRegular() || !strings.HasSuffix(file.Name(), recordSuffix) {
			continue
		}
		path := filepath.Join(d.Path, DirectoryName, file.Name())
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return d.readRecords() // another process has merged it into a new record
		} else if err != nil {
			return nil, err
		}
		current.entries = append(current.entries, parseRecord(text)...)
		current.recordPaths = append(current.recordPaths, path)
	}
	if current.recordPaths == nil {
		return d.readLegacyFiles(), nil
	}
	return current, nil
}

// parseRecord drops entries that are corrupt or name a path outside the directory.
// Their files are then treated as the user's.
func parseRecord(text []byte) []entry {
	var entries []entry
	if json.Unmarshal(text, &entries) != nil {
		return nil
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return !filepath.IsLocal(e.Name) || len(e.Digest) != 2*sha256.Size })
}

func (d Directory) readLegacyFiles() *snapshot {
	current := &snapshot{}
	if d.ListLegacyFiles == nil {
		return current
	}
	for group, names := range d.ListLegacyFiles() {
		for _, name := range names {
			if digest := readDigest(d.resolvePath(name)); digest != absentDigest && digest != unreadableDigest {
				current.entries = append(current.entries, entry{name, group, digest})
			}
		}
	}
	return current
}

// saveRecords replaces the record files of current by one that lists entries.
func (d Directory) saveRecords(current *snapshot, entries []entry) error {
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest, b.Digest)) })
	text, err := json.Marshal(slices.Compact(entries), jsontext.AllowInvalidUTF8(true), jsontext.WithIndent(" "))
	if err != nil {
		return err
	}
	path := filepath.Join(d.Path, DirectoryName, rand.Text()[:12]+recordSuffix)
	if err := safefile.Replace(path, append(text, '\n')); err != nil {
		return err
	}
	for _, merged := range current.recordPaths {
		_ = os.Remove(merged) // if this fails, the next update merges the file again
	}
	current.recordPaths = []string{path}
	return nil
}
