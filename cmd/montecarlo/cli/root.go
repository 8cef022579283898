// Package cli implements the montecarlo commands: their flags, printed output,
// output files and exit codes. A program that adds its own kernels to a catalogue
// and calls Main has every command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/internal/memory/collector"
	"montecarlo/internal/simd"
)

// buildVersion is set by the linker in a release:
// -X montecarlo/cmd/montecarlo/cli.buildVersion=v1.2.3
var buildVersion string

// shutdownTimeout is how long an interrupted command has to return, since a
// user's own code may ignore its context.
const shutdownTimeout = 1500 * time.Millisecond

// Main runs the command that the program's arguments name, and exits with 0 on
// success, 2 for a usage error or an invalid input file, 130 if it was
// interrupted, and otherwise 1.
func Main(registry *catalogue.Catalogue) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		signals = append(signals, syscall.SIGHUP)
		// A closing terminal may send it twice, and the second must not terminate the process during shutdown.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		stop() // a second SIGINT or SIGTERM ends the program at once
		time.Sleep(shutdownTimeout)
		fmt.Fprintln(os.Stderr, "montecarlo:", errInterrupted)
		os.Exit(exitInterrupted)
	})
	collector.Pace()
	os.Exit(execute(ctx, registry, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line, and returns its exit code.
func execute(ctx context.Context, registry *catalogue.Catalogue, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand(registry)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = errInterrupted
	}
	fmt.Fprintln(stderr, "montecarlo:", err)
	return getExitCode(ctx, err)
}

func newRootCommand(registry *catalogue.Catalogue) *cobra.Command {
	root := &cobra.Command{
		Use:   "montecarlo",
		Short: "Monte Carlo studies of kernel-based system identification",
		Example: `  montecarlo run --runs 3 --samples 200    a quick Figure 1
  montecarlo compare 'linear(tc) + nss(di)'
  montecarlo fit train.csv --test test.csv`,
		Version:           getVersion(),
		Args:              cobra.ArbitraryArgs,
		RunE:              func(cmd *cobra.Command, args []string) error { return printHelpOrReject(cmd, "command", args) },
		PersistentPreRunE: func(*cobra.Command, []string) error { return markUsageError(simd.SelectionError()) },
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	root.AddCommand(
		newRunCommand(registry),
		newCompareCommand(registry),
		newReportCommand(),
		newStatusCommand(),
		newSubmitCommand(registry),
		newExportCommand(registry),
		newBundleCommand(registry),
		newFitCommand(registry),
		newPredictCommand(registry),
		newCheckCommand(registry),
		newListCommand(registry),
	)
	addHelpAndCompletion(root)
	installUsageErrorHandlers(root)
	return root
}

// addHelpAndCompletion adds cobra's own two commands, which by default
// exit with 0 for an unknown name.
func addHelpAndCompletion(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  montecarlo help run"
			command.RunE = func(_ *cobra.Command, args []string) error { return printHelpOrReject(root, "command", args) }
		case "completion":
			command.Example = "  source <(montecarlo completion bash)"
			command.Args = cobra.ArbitraryArgs
			command.RunE = func(cmd *cobra.Command, args []string) error { return printHelpOrReject(cmd, "shell", args) }
		}
	}
}

// getVersion returns buildVersion, or else the module version in the build information.
func getVersion() string {
	if buildVersion != "" {
		return buildVersion
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
