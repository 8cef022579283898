// Package safefile replaces and removes files so that a crash leaves either the
// old or the new contents, and so that modes and symbolic links are preserved.
package safefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// maxSymlinks is Linux's limit on the length of a chain of symbolic links.
const maxSymlinks = 40

var (
	// ErrReadOnly means that the file has no write permission. A rename would
	// replace it regardless, so the mode is checked explicitly.
	ErrReadOnly = errors.New("the file is read-only")
	// ErrNotRegular means that the path names a directory, a device or a pipe.
	ErrNotRegular = errors.New("it is a directory or a device, not a file")
)

// Replace atomically writes contents to path, and creates any missing parent
// directory. It follows symbolic links, keeps the mode of an existing file, and
// rejects a read-only file.
func Replace(path string, contents []byte) error {
	target, existing, err := resolveTarget(path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o777)
	}
	if err == nil {
		err = writeAndRename(target, existing, contents)
	}
	return wrapWriteError(path, err)
}

// CheckWritable returns the error that Replace is expected to return for path.
// It leaves no file or directory behind.
func CheckWritable(path string) error {
	target, _, err := resolveTarget(path)
	if err != nil {
		return wrapWriteError(path, err)
	}
	for {
		probe, err := createTemporary(target, 0o600)
		if err == nil {
			return errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
		parent := filepath.Dir(target)
		if !errors.Is(err, fs.ErrNotExist) || parent == target {
			return wrapWriteError(path, err)
		}
		target = parent // Replace would create the missing directory, so test its parent
	}
}

// Remove removes a file. A missing file is not an error.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// IsSame reports whether two paths name one existing file or directory.
func IsSame(first, second string) bool {
	firstInfo, firstErr := os.Stat(first)
	secondInfo, secondErr := os.Stat(second)
	return firstErr == nil && secondErr == nil && os.SameFile(firstInfo, secondInfo)
}

// resolveTarget follows symbolic links, including a dangling one. existing is
// nil if the target does not exist.
func resolveTarget(path string) (target string, existing fs.FileInfo, err error) {
	for range maxSymlinks {
		// Resolving the parent first makes a lexical ".." in a link correct.
		parent, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(parent); err == nil && name != "" {
			path = filepath.Join(resolved, name)
		}
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && name != "":
			return path, nil, nil
		case err != nil:
			return "", nil, err
		case info.Mode().IsRegular():
			return path, info, checkPermission(path, info)
		case info.Mode()&fs.ModeSymlink == 0:
			return "", nil, ErrNotRegular
		}
		link, err := os.Readlink(path)
		if err != nil {
			return "", nil, err
		}
		if !filepath.IsAbs(link) {
			link = filepath.Dir(path) + string(filepath.Separator) + link
		}
		path = link
	}
	return "", nil, errors.New("too many levels of symbolic links")
}

func checkPermission(path string, info fs.FileInfo) error {
	if info.Mode().Perm()&0o222 == 0 { // OpenFile below would succeed for root
		return ErrReadOnly
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return ErrReadOnly
	} else if err != nil {
		return err
	}
	return file.Close()
}

// createTemporary creates a file in the directory of target.
func createTemporary(target string, mode fs.FileMode) (*os.File, error) {
	path := filepath.Join(filepath.Dir(target), "."+rand.Text()[:12]+".tmp")
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// syncFile is replaced in tests, to inject a failure.
var syncFile = (*os.File).Sync

func writeAndRename(target string, existing fs.FileInfo, contents []byte) error {
	mode := fs.FileMode(0o666)
	if existing != nil {
		mode = existing.Mode().Perm()
	}
	file, err := createTemporary(target, mode)
	if err != nil {
		return err
	}
	if existing != nil {
		_ = file.Chmod(mode) // undoes the umask; FAT and some network file systems have no modes
	}
	if _, err = file.Write(contents); err == nil {
		err = syncFile(file)
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(file.Name(), target)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // err is the cause to report
		return err
	}
	SyncDirectory(filepath.Dir(target))
	return nil
}

// SyncDirectory makes a directory's new entries durable, where the file system
// supports that. Windows and some network file systems do not.
func SyncDirectory(path string) {
	if directory, err := os.Open(path); err == nil {
		_ = directory.Sync()
		_ = directory.Close()
	}
}

// wrapWriteError names the requested path instead of the temporary file.
func wrapWriteError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
