// Package subprocess runs a user's program, either once per request with files
// or as a pool of persistent workers, and hashes the files that it depends on.
package subprocess

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"time"

	"mvdan.cc/sh/v3/shell"

	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/parallel"
)

// Options describe a program.
type Options struct {
	// Command is the command line, and Files lists further dependencies. Both are
	// split into words as by a shell, without expansion.
	Command, Files string
	// Directory is the working directory, and the base of relative paths.
	Directory string
	// Timeout bounds the active time of one request.
	Timeout time.Duration
	// Persistent selects the worker protocol instead of the file protocol.
	Persistent bool
}

// Program is a command that has been validated. It is safe for concurrent use.
type Program struct {
	options      Options
	arguments    []string // the executable comes first
	dependencies dependencySet
	workers      pool
}

// New checks that a command can be run, and hashes its dependencies. It starts no process.
func New(options Options) (_ *Program, err error) {
	p := &Program{options: options}
	if p.options.Directory, err = filepath.Abs(options.Directory); err != nil {
		return nil, err
	}
	p.dependencies.directory = p.options.Directory
	if p.arguments, err = splitWords(options.Command); err != nil {
		return nil, err
	}
	if len(p.arguments) == 0 {
		return nil, errors.New("the command is empty")
	}
	if executable := p.arguments[0]; filepath.Base(executable) != executable {
		p.arguments[0] = p.dependencies.resolvePath(executable)
	}
	if _, err := exec.LookPath(p.arguments[0]); err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", p.arguments[0], errors.Unwrap(err))
	}
	declared, err := splitWords(options.Files)
	if err != nil {
		return nil, err
	}
	if err := p.dependencies.addCommandFiles(p.arguments, declared); err != nil {
		return nil, err
	}
	return p, nil
}

// IsPersistent reports whether the program uses the worker protocol.
func (p *Program) IsPersistent() bool { return p.options.Persistent }

// literalPattern matches quoted text, an escape, "#", or a word's tail from a "(" on.
var literalPattern = lazyregexp.New(`"(?:\\.|[^"\\])*"|'[^']*'|\\.|#|\(\S*`)

// splitWords splits text as a shell does, except that three things are literal: "#",
// a backslash on Windows, and an argument list, as in MATLAB's f('a','b').
func splitWords(text string) ([]string, error) {
	words, err := shell.Split(literalPattern().ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '(' || token[0] == '#' || token[0] == '\\' && filepath.Separator == '\\' {
			if quoted, err := shell.Join(token); err == nil {
				return quoted
			}
		}
		return token
	}))
	if err != nil {
		return nil, fmt.Errorf("cannot split %q into arguments (no shell runs it): %w", text, err)
	}
	return words, nil
}

// finishRequest returns the error of a request, with the program's name and the end
// of its output. ErrChanged takes precedence, even over success: the result of an
// edited script must not be stored under the identity of the original.
func (p *Program) finishRequest(err error, output string) error {
	if changed := p.dependencies.checkUnchanged(); changed != nil {
		return changed
	}
	switch name := filepath.Base(p.arguments[0]); {
	case err == nil:
		return nil
	case output == "":
		return fmt.Errorf("%s: %w", name, err)
	default:
		return fmt.Errorf("%s: %w; its output ended: %s", name, err, output)
	}
}

// startProcess starts the program with the arguments that follow its executable.
// ctx sets OMP_NUM_THREADS, and does not cancel it. The caller must close or kill the process group.
func (p *Program) startProcess(ctx context.Context, arguments []string, stdin io.Reader, stdout, stderr io.Writer) (*process, error) {
	cmd := exec.Command(p.arguments[0], arguments...)
	cmd.Dir, cmd.WaitDelay = p.options.Directory, pipeTimeout
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	// Concurrent copies share the cores. The user's own values come later, and take precedence.
	cmd.Env = append([]string{fmt.Sprint("OMP_NUM_THREADS=", parallel.CoreCount(ctx)), "PYTHONUNBUFFERED=1"}, cmd.Environ()...)
	group, err := startInGroup(cmd)
	if err != nil {
		return nil, err
	}
	started := &process{group: group, exited: make(chan struct{})}
	go func() {
		defer close(started.exited)
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) { // ErrWaitDelay implies exit status 0
			started.exitErr = err
		}
	}()
	return started, nil
}

// ListDependencies returns the files that Digest covers, as absolute paths or
// relative to the working directory.
func (p *Program) ListDependencies() []string {
	var names []string
	for _, d := range p.dependencies.files {
		names = append(names, d.name)
	}
	return names
}

// Digest changes with the contents of any dependency, but not with the working directory.
func (p *Program) Digest() string {
	hash := sha256.New()
	for _, d := range p.dependencies.files {
		fmt.Fprintf(hash, "%q %s\n", d.modulePath, d.digest)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
