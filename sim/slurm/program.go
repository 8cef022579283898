package slurm

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/safefile"
)

// goRunPathPattern matches where go run links a program: in its work directory,
// which it deletes on exit, or in the build cache, which it trims.
var goRunPathPattern = lazyregexp.New(`/go-build\d+/|/[0-9a-f]{64}-d/`)

// HasTemporaryProgram reports whether Program may be deleted before the jobs start.
func (s Study) HasTemporaryProgram() bool {
	return goRunPathPattern().MatchString(filepath.ToSlash(s.Program))
}

// preserveProgram returns Program, or if that is temporary, the path of a copy in the log directory.
func (s Study) preserveProgram() (string, error) {
	if !s.HasTemporaryProgram() {
		return s.Program, nil
	}
	executable, err := os.ReadFile(s.Program)
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.GetLogDirectory(), fmt.Sprintf("program-%.6x", sha256.Sum256(executable)), filepath.Base(s.Program))
	if _, err := os.Stat(path); err != nil { // an existing copy may be running
		if err := safefile.Replace(path, executable); err != nil {
			return "", err
		}
	}
	return path, os.Chmod(path, 0o755)
}
