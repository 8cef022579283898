package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/estimators/spec"
	"montecarlo/internal/panics"
)

const maxCheckInputs = 100

func newCheckCommand(registry *catalogue.Catalogue) *cobra.Command {
	var inputCount int
	cmd := &cobra.Command{
		Use:   "check SPEC",
		Short: "Check whether a kernel is positive semidefinite, and stable",
		Long: `Check whether a kernel is symmetric and positive semidefinite, and whether its
space holds only BIBO stable systems (Propositions 10 to 12 of the paper).

For built-in parts the answer is proved. For a formula or a kernel in Go it is
numerical evidence. The exit code is 0 if both answers are yes, and otherwise 1.`,
		Example: `  montecarlo check 'linear(tc) + nss(di)'
  montecarlo check 'nss(prior("a^max(i,j) * cos(w*(i-j))", a=0.01..0.99, w=0..3))'`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: newEstimatorCompletion(registry),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			defer panics.Catch(&err)
			if inputCount < 1 || inputCount > maxCheckInputs {
				return newUsageErrorf("--inputs must be from 1 to %d", maxCheckInputs)
			}
			_, expression, err := catalogue.SplitLabel(args[0])
			if err != nil {
				return markUsageError(err)
			}
			compiled, err := registry.Language().Compile(expression, catalogue.Options{})
			if err != nil {
				return markUsageError(err)
			}
			return printCheck(cmd.OutOrStdout(), compiled, inputCount)
		},
	}
	cmd.Flags().IntVar(&inputCount, "inputs", 1, "the number of inputs that the system has")
	return cmd
}

func printCheck(out io.Writer, compiled *spec.Compiled, inputCount int) error {
	valid := compiled.CheckValidity(inputCount)
	if valid.Status == spec.Inconclusive {
		return newUsageErrorf("%s is not one kernel, so there is nothing to check", compiled.Canonical)
	}
	fmt.Fprintln(out, compiled.Canonical)
	printCheckResult(out, "Symmetric and positive semidefinite", valid, "by counterexample")
	if valid.Status == spec.No {
		return errors.New("this is not a valid kernel")
	}
	// Stability presupposes validity, so it is not proved if validity was only checked numerically.
	stable := compiled.CheckStability()
	stable.Numerical = stable.Numerical || valid.Numerical
	printCheckResult(out, "Stable", stable, "on numerical evidence, not a proof")
	if stable.Status != spec.Yes {
		return errors.New("the kernel is valid, but is not shown to be stable")
	}
	return nil
}

// printCheckResult prints the answer, then each step of the argument. negativeEvidence is
// appended to the answer "no".
func printCheckResult(out io.Writer, question string, result spec.CheckResult, negativeEvidence string) {
	answer := "yes, proved from the structure"
	switch {
	case result.Status == spec.No:
		answer = "no, " + negativeEvidence
	case result.Status == spec.Inconclusive:
		answer = "not shown, since a sufficient condition fails on numerical evidence"
	case result.Numerical:
		answer = "yes, on numerical evidence, not a proof"
	}
	fmt.Fprintf(out, "\n%s: %s\n", question, answer)
	for _, step := range result.Steps {
		fmt.Fprintf(out, "  %s: %s\n", step.Part, step.Reason)
	}
}
