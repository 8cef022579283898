package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"montecarlo/internal/safefile"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeUserFile(t *testing.T, d Directory, name string) {
	requireNoError(t, safefile.Replace(d.resolvePath(name), []byte("user")))
}

func expectFiles(t *testing.T, d Directory, expected map[string]string) {
	t.Helper()
	actual := map[string]string{}
	entries, err := os.ReadDir(d.Path)
	requireNoError(t, err)
	for _, entry := range entries {
		if contents, err := os.ReadFile(d.resolvePath(entry.Name())); err == nil {
			actual[entry.Name()] = string(contents)
		}
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func newFiles(contents string, names ...string) (files []File) {
	for _, name := range names {
		files = append(files, File{name, []byte(contents)})
	}
	return files
}

func TestWrite_ReplacesOnlyRecordedUnmodifiedFiles(t *testing.T) {
	d := Directory{Path: t.TempDir()}
	requireNoError(t, d.Write("report", newFiles("1", "own", "edited")...))
	requireNoError(t, d.Write("report", newFiles("2", "own")...))
	writeUserFile(t, d, "edited")
	writeUserFile(t, d, "foreign")
	collision, _ := errors.AsType[*CollisionError](d.Write("report", newFiles("3", "own", "new", "edited", "foreign")...))
	if diff := cmp.Diff(&CollisionError{[]string{d.resolvePath("edited"), d.resolvePath("foreign")}}, collision); diff != "" {
		t.Error(diff)
	}
	expectFiles(t, d, map[string]string{"own": "2", "edited": "user", "foreign": "user"})
}

func TestPrune_RemovesOnlyUnmodifiedFilesOfGroup(t *testing.T) {
	d := Directory{Path: t.TempDir()}
	requireNoError(t, d.Write("report", newFiles("1", "kept", "stale", "edited", "read-only")...))
	requireNoError(t, d.Write("export", newFiles("1", "exported")...))
	writeUserFile(t, d, "edited")
	writeUserFile(t, d, "foreign")
	requireNoError(t, os.Chmod(d.resolvePath("read-only"), 0o444))
	requireNoError(t, d.Prune("report", "kept"))
	expectFiles(t, d, map[string]string{"kept": "1", "exported": "1", "read-only": "1", "edited": "user", "foreign": "user"})
}

func TestInitialize_AdoptsLegacyFilesOnce(t *testing.T) {
	d := Directory{Path: t.TempDir(), ListLegacyFiles: func() map[Group][]string { return map[Group][]string{"report": {"before", "after"}} }}
	writeUserFile(t, d, "before")
	requireNoError(t, d.Initialize())
	writeUserFile(t, d, "after")
	requireNoError(t, d.Prune("report"))
	expectFiles(t, d, map[string]string{"after": "user"})
}

func TestWrite_ConcurrentWritersLoseNoRecord(t *testing.T) {
	d := Directory{Path: t.TempDir()}
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for round := range 5 {
				if err := d.Write("report", newFiles(fmt.Sprint(writer, round), "shared", fmt.Sprint("own", writer))...); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	requireNoError(t, d.Prune("report"))
	expectFiles(t, d, map[string]string{})
}

func FuzzParseRecord(f *testing.F) {
	f.Add(fmt.Appendf(nil, `[{"name":"a/b","group":"report","sha256":%[1]q},{"name":"../outside","sha256":%[1]q}]`, computeDigest(nil)))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, e := range parseRecord(text) {
			if !filepath.IsLocal(e.Name) || e.Digest == absentDigest || e.Digest == unreadableDigest {
				t.Errorf("accepted %+v", e)
			}
		}
	})
}
