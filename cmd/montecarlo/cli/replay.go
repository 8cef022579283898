package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"montecarlo/catalogue"
	"montecarlo/internal/safefile"
	"montecarlo/sim/experiment"
	"montecarlo/sim/workflow"
	"montecarlo/systems"
)

// getProgramName returns the executable's name, which may be a user's own program.
func getProgramName() string { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") }

// formatCommandLine returns the shell-quoted command that runs this program with arguments.
func formatCommandLine(arguments ...string) string {
	return shellescape.QuoteCommand(append([]string{getProgramName()}, arguments...))
}

// formatReplayCommand returns the fit command for an exported run. An external
// program's paths are relative to estimatorDirectory, so its command is prefixed with cd.
func formatReplayCommand(exported workflow.ExportResult, entry catalogue.Entry, estimatorDirectory string) string {
	format, train, test := "%[2]s", exported.TrainPath, exported.TestPath
	if _, isExternal := experiment.FindProgram(entry); isExternal && !safefile.IsSame(estimatorDirectory, ".") {
		format = "(cd %s && %s)"
		train, _ = filepath.Abs(train) // the files were just written, so the working directory exists
		test, _ = filepath.Abs(test)
	}
	arguments := append([]string{"fit", train, "--test", test, "--estimator", entry.Spec}, listReplayFlags(entry, exported.Data, exported.Case.Raw)...)
	return fmt.Sprintf(format, shellescape.Quote(estimatorDirectory), formatCommandLine(arguments...))
}

// listReplayFlags returns the flags that make fit read and score the files as the study did.
func listReplayFlags(entry catalogue.Entry, data systems.Dataset, raw bool) []string {
	var flags []string
	if inputs := data.Identification.InputNames(); len(inputs) > 1 {
		for _, name := range inputs {
			flags = append(flags, "--input", name)
		}
	}
	if data.Identification.Times != nil && !entry.IsDiscrete(entry.Spec) {
		flags = append(flags, "--time", systems.TimeName)
	} else if data.Identification.Times != nil {
		flags = append(flags, "--ignore-time")
	}
	if len(data.Identification.Boundaries) > 0 {
		flags = append(flags, "--record", systems.RecordName)
	}
	if data.Test.Skip > 0 {
		flags = append(flags, "--skip", strconv.Itoa(data.Test.Skip))
	}
	if data.Test.OneStep {
		flags = append(flags, "--one-step")
	}
	if raw {
		flags = append(flags, "--raw")
	}
	return flags
}
