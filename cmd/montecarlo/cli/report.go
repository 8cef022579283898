package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"montecarlo/report"
	"montecarlo/sim"
	"montecarlo/sim/workflow"
)

func newReportCommand() *cobra.Command {
	var (
		options         report.Options
		outputDirectory string
	)
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Write a study's figures, tables and page from its stored fits",
		Long: `Write the figures (SVG, PDF, PNG), the tables (CSV, Markdown, LaTeX) and
report.html of the study in DIR. It fits nothing, and the study may be
unfinished or still running. If DIR names an experiment, the study is
read from results/NAME.`,
		Example: `  montecarlo report results/figure1
  montecarlo report results/figure1 --width 88mm --estimator nss --out paper`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := findStudy(cmd, args[0])
			if err != nil {
				return err
			}
			r, err := loadReport(dir, options)
			if err != nil {
				return err
			}
			return writeAndPrintReport(cmd, r, cmp.Or(outputDirectory, dir), "")
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&options.Estimators, "estimator", nil, "show the estimator with this `LABEL`; repeat it for several, in their order")
	flags.StringArrayVar(&options.Systems, "system", nil, "show the system with this `LABEL`; repeatable likewise")
	flags.StringVar(&options.Baseline, "baseline", "", "compare the others with the estimator with this `LABEL`")
	flags.StringVar((*string)(&options.Score), "score", "", "report the `SCORE` fit, impulse-fit, rmse, coverage or nlpd, instead of the experiment's")
	registerWidth(flags, &options.Width)
	flags.StringVar(&outputDirectory, "out", "", "write into this `DIRECTORY` (default DIR)")
	return cmd
}

// writeReport writes and prints the report of the study in dir, with the default options.
func writeReport(cmd *cobra.Command, dir, footer string) error {
	r, err := loadReport(dir, report.Options{})
	if err != nil {
		return err
	}
	return writeAndPrintReport(cmd, r, dir, footer)
}

func loadReport(dir string, options report.Options) (*report.Report, error) {
	results, err := sim.Load(dir)
	if err != nil {
		return nil, markUsageError(err)
	}
	options.OriginalResults = workflow.LoadConfirmedComparison(results)
	r, err := report.New(results, options)
	return r, markUsageError(err)
}

// writeAndPrintReport writes a report's files, and prints its summary, a footer that
// may be empty, and what it wrote.
func writeAndPrintReport(cmd *cobra.Command, r *report.Report, dir, footer string) error {
	files, err := r.Write(cmd.Context(), dir)
	if err != nil {
		return markUsageError(err)
	}
	if footer != "" {
		footer += "\n"
	}
	fmt.Fprint(cmd.OutOrStdout(), r.Summary(), "\n", footer, files)
	return nil
}
