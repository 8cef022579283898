package cli

import (
	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/sim/experiment"
)

// completeDirectories is the shell completion of a study directory.
var completeDirectories = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

// newEstimatorCompletion returns the shell completion of estimator names.
func newEstimatorCompletion(registry *catalogue.Catalogue) cobra.CompletionFunc {
	var names []string
	for _, row := range listEstimatorRows(registry) {
		names = append(names, cobra.CompletionWithDesc(row.name, row.doc))
	}
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
}

// registerStudyCompletions registers the shell completions of the experiment, --system and --estimator.
func registerStudyCompletions(cmd *cobra.Command, registry *catalogue.Catalogue) {
	cmd.ValidArgsFunction = cobra.FixedCompletions(experiment.ListBuiltinNames(), cobra.ShellCompDirectiveDefault)
	var names []string
	for _, system := range registry.ListSystems() {
		names = append(names, cobra.CompletionWithDesc(system.Name, system.Description))
	}
	// These fail only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("estimator", newEstimatorCompletion(registry))
	_ = cmd.RegisterFlagCompletionFunc("system", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}
