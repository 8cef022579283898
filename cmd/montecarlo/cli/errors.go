package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"montecarlo/internal/suggest"
	"montecarlo/sim/workflow"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

var errInterrupted = errors.New("interrupted")

// markUsageError marks err, unless it is nil, as a usage error or an invalid input file.
func markUsageError(err error) error { return workflow.MarkInputError(err) }

// newUsageErrorf formats a usage error.
func newUsageErrorf(format string, args ...any) error {
	return markUsageError(fmt.Errorf(format, args...))
}

func getExitCode(ctx context.Context, err error) int {
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.As(err, new(*workflow.InputError)):
		return exitUsage
	}
	return exitFailure
}

// installUsageErrorHandlers turns every error in a command's flags or arguments
// into a usage error of one line.
func installUsageErrorHandlers(root *cobra.Command) {
	root.SetFlagErrorFunc(suggestFlag)
	for _, command := range root.Commands() {
		validateArgs, checkRepetition := command.Args, countFlagOccurrences(command.Flags())
		command.Args = func(cmd *cobra.Command, args []string) error {
			err := checkRepetition()
			if err != nil {
				return markUsageError(err)
			}
			if validateArgs != nil {
				err = validateArgs(cmd, args)
			}
			if err == nil {
				err = cmd.ValidateRequiredFlags()
			}
			if err == nil {
				err = cmd.ValidateFlagGroups()
			}
			if err != nil {
				return newUsageErrorf("%w; usage: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
}

// countedValue is a single-value flag that counts how often it is set.
type countedValue struct {
	pflag.Value
	count int
}

func (v *countedValue) Set(text string) error {
	v.count++
	return v.Value.Set(text)
}

// countFlagOccurrences returns a function that rejects a repeated single-value
// flag. Set cannot do that itself, since shell completion parses the flags twice.
func countFlagOccurrences(flags *pflag.FlagSet) (checkRepetition func() error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, isList := flag.Value.(pflag.SliceValue); !isList {
			flag.Value = &countedValue{Value: flag.Value}
		}
	})
	return func() (err error) {
		flags.Visit(func(flag *pflag.Flag) {
			if value, ok := flag.Value.(*countedValue); ok && value.count > 1 {
				err = fmt.Errorf("--%s is given %d times, and takes one value", flag.Name, value.count)
			}
		})
		return err
	}
}

// suggestFlag adds the nearest known flag to the error for an unknown one.
func suggestFlag(cmd *cobra.Command, err error) error {
	if !cmd.HasParent() && cmd.Flags().NArg() > 0 {
		return printHelpOrReject(cmd, "command", cmd.Flags().Args())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return markUsageError(err)
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	unknownName := unknown.GetSpecifiedName()
	if shorthands := unknown.GetSpecifiedShortnames(); shorthands != "" {
		unknownName = shorthands
	}
	if nearest := suggest.FindNearest(unknownName, names); nearest != "" {
		return newUsageErrorf("%w; did you mean --%s?", err, nearest)
	}
	return newUsageErrorf("%w; see %s --help", err, cmd.CommandPath())
}

// printHelpOrReject prints the help of the subcommand of parent that args name, or
// returns a usage error. kind, such as "command" or "shell", is the noun in that error.
func printHelpOrReject(parent *cobra.Command, kind string, args []string) error {
	if subcommand, _, err := parent.Find(args); err == nil && (subcommand != parent || len(args) == 0) {
		subcommand.InitDefaultHelpFlag()
		return subcommand.Help()
	}
	var names []string
	for _, command := range parent.Commands() {
		if !command.Hidden {
			names = append(names, command.Name())
		}
	}
	return markUsageError(suggest.NewUnknownNameError(kind, args[0], names))
}
