package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"montecarlo/catalogue"
	"montecarlo/estimators/spec"
	"montecarlo/internal/suggest"
	"montecarlo/sim/experiment"
)

// listSection is a titled list. It is printed if the command's argument is absent or equals topic.
type listSection struct {
	topic, title string
	rows         []listRow
}

type listRow struct{ name, doc, expression string }

func newListCommand(registry *catalogue.Catalogue) *cobra.Command {
	topics := []string{"systems", "estimators", "kernels", "experiments"}
	return &cobra.Command{
		Use:       "list [" + strings.Join(topics, "|") + "]",
		Short:     "List the systems, estimators, kernels and experiments",
		Example:   "  montecarlo list\n  montecarlo list kernels",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: topics,
		RunE: func(cmd *cobra.Command, args []string) error {
			sections, err := buildListSections(registry)
			if err != nil {
				return err
			}
			if len(args) > 0 {
				sections = slices.DeleteFunc(sections, func(s listSection) bool { return s.topic != args[0] })
			}
			if len(sections) == 0 {
				return markUsageError(suggest.NewUnknownNameError("topic", args[0], topics))
			}
			for i, section := range sections {
				if i > 0 {
					fmt.Fprintln(cmd.OutOrStdout())
				}
				section.print(cmd.OutOrStdout())
			}
			return nil
		},
	}
}

func buildListSections(registry *catalogue.Catalogue) ([]listSection, error) {
	var systemRows, experimentRows []listRow
	for _, system := range registry.ListSystems() {
		systemRows = append(systemRows, listRow{name: system.Name, doc: system.Description})
	}
	systemRows = append(systemRows, listRow{name: "FORMULA", doc: "your own, as in '0.5*y[t-1] + tanh(u1[t])*u2[t-1]'"},
		listRow{name: `external("COMMAND")`, doc: "a simulator in any language"})
	for _, name := range experiment.ListBuiltinNames() {
		e, err := experiment.Open(name)
		if err != nil {
			return nil, err
		}
		experimentRows = append(experimentRows, listRow{name: name, doc: cmp.Or(e.Title, e.Description)})
	}
	functions := map[spec.Role][]listRow{}
	for _, f := range registry.Language().Functions() {
		if !isNamedEstimator(f) {
			functions[f.Role] = append(functions[f.Role], listRow{name: f.Usage, doc: f.Doc})
		}
	}
	return []listSection{
		{"systems", "Systems (--system)", systemRows},
		{"estimators", "Estimators (--estimator; any kernel is one too)", listEstimatorRows(registry)},
		{"kernels", "Kernels K, which combine by + and *", functions[spec.Kernel]},
		{"kernels", "Lag priors P, on m lags or else on all", functions[spec.Prior]},
		{"kernels", "Estimators with arguments", functions[spec.Estimator]},
		{"experiments", "Experiments (run NAME)", experimentRows},
	}, nil
}

func isNamedEstimator(f spec.Function) bool { return f.Role == spec.Estimator && f.Usage == f.Name }

func listEstimatorRows(registry *catalogue.Catalogue) []listRow {
	var rows []listRow
	for _, f := range registry.Language().Functions() {
		if isNamedEstimator(f) {
			rows = append(rows, listRow{name: f.Name, doc: f.Doc})
		}
	}
	for _, alias := range registry.Language().Aliases() {
		rows = append(rows, listRow{alias.Name, alias.Doc, alias.Expression})
	}
	return rows
}

// print writes the section. A name longer than maxNameWidth gets a line of its own.
func (s listSection) print(out io.Writer) {
	const maxNameWidth = 28
	width := 0
	for _, row := range s.rows {
		if len(row.name) <= maxNameWidth {
			width = max(width, len(row.name))
		}
	}
	fmt.Fprintln(out, s.title)
	for _, row := range s.rows {
		if len(row.name) > width {
			fmt.Fprintf(out, "  %s\n", row.name)
			row.name = ""
		}
		fmt.Fprintf(out, "  %-*s  %s\n", width, row.name, row.doc)
		if row.expression != "" {
			fmt.Fprintf(out, "  %-*s  = %s\n", width, "", row.expression)
		}
	}
}
