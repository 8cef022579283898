//go:build unix

package subprocess

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"montecarlo/internal/activetime"
)

// runWithFiles expects three rows, of which the first may be NaN.
func runWithFiles(ctx context.Context, program *Program) ([]float64, error) {
	return program.RunWithFiles(ctx, []Argument{
		{Name: "input", Write: func(w io.Writer) error { _, err := io.WriteString(w, "u\n7\n8\n9\n"); return err }},
		{Name: "result", IsResult: true},
	}, 3, []int{1, 2})
}

func TestRunWithFiles_ReadsCommonFormats(t *testing.T) {
	for _, text := range []string{
		`0\n1.5\n2\n`,
		`NaN\r\n1.5e+00\r\n2\r\n`,
		`"","y"\n"1",NA\n"2",1.5\n"3",2\n`,
		`,y\n0,\n1,1.5\n2,2.0\n`,
		// pandas writes a row that is only NaN as "", and names an unnamed column 0.
		`y\n""\n1.5\n2.0\n`,
		`""\n1.5\n2.0\n`,
		`0\n""\n1.5\n2.0\n`,
		`y,std\n,\n1.5,1\n2.0,1\n`,
		`y\r\n""\r\n1.5\r\n2.0\r\n`,
	} {
		program := newScript(t, `printf '`+text+`' > "$1"`, Options{Command: "{result}"})
		if actual, err := runWithFiles(t.Context(), program); err != nil || !slices.Equal(actual[1:], []float64{1.5, 2}) {
			t.Errorf("%s: got %v and the error %v", text, actual, err)
		}
	}
}

func TestRunWithFiles_ReportsTheCause(t *testing.T) {
	for script, expected := range map[string]string{
		`echo singular matrix >&2; exit 3`:     "exit status 3; its output ended: singular matrix",
		`seq 9999 >&2; exit 3`:                 "9998\n9999",
		`echo done`:                            "did not write result.csv; its output ended: done",
		`echo 1 > "$2"`:                        "result.csv has 1 rows, expected 3",
		`printf '0\n1\n2\n3\n4\n' > "$2"`:      "result.csv has 5 rows, expected 3",
		`: > "$2"`:                             "sh: result.csv",
		`printf '1\n2\nx\n' > "$2"`:            "line 3",
		`printf '1\nnan\n3\n' > "$2"`:          "the value is missing",
		`printf '1\n2\n""\n' > "$2"`:           "the value is missing",
		`cp "$1" "$2"; echo >> "my script.sh"`: "(my script.sh) changed",
		`printf 'a,b\n1,1\n2,2\n3,3\n' >"$2"`:  "one column",
	} {
		_, err := runWithFiles(t.Context(), newScript(t, script, Options{}))
		if assertError(t, err, expected); err != nil && len(err.Error()) > maxTailBytes+100 {
			t.Errorf("%s: the error has %d bytes", script, len(err.Error()))
		}
	}
}

func TestRunWithFiles_TimesOut(t *testing.T) {
	_, err := runWithFiles(t.Context(), newScript(t, "sleep 600", Options{Timeout: 20 * time.Millisecond}))
	if _, isTimeout := errors.AsType[*activetime.TimeoutError](err); !isTimeout {
		t.Errorf("got %v", err)
	}
}

func TestRunWithFiles_CleansUpWhenCancelled(t *testing.T) {
	program := newScript(t, `echo waiting >&2; dirname "$1" > directory; sleep 600 & echo $! > pid; wait`, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { _, err := runWithFiles(ctx, program); result <- err }()
	pid := waitForLine(t, filepath.Join(program.options.Directory, "pid"))
	cancel()
	err := <-result
	if assertError(t, err, "its output ended: waiting"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	waitForExit(t, pid)
	if _, err := os.Stat(waitForLine(t, filepath.Join(program.options.Directory, "directory"))); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the temporary directory remains: %v", err)
	}
}
