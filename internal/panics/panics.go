// Package panics turns a panic in a user's code or a third-party library into an error.
package panics

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Catch recovers from a panic, and sets *err to its message and source location. It must be deferred.
func Catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v, at %s", cause, findPanicLocation())
	}
}

// findPanicLocation returns the file and line of the panic. Only Catch may call it.
func findPanicLocation() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprint(path.Base(frame.File), ":", frame.Line)
		}
	}
}
