package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"montecarlo/estimators"
	"montecarlo/internal/prose"
	"montecarlo/sim/workflow"
	"montecarlo/systems/measured"
)

// These limits keep the result of one output on one screen. --json has the rest.
const (
	maxStructureLength       = 200
	hyperparametersPerLine   = 4
	maxPrintedParameterLines = 3
	maxPrintedLines          = 5 // of notes, warnings or test records
)

// resultPrinter writes labelled lines in two columns.
type resultPrinter struct{ *tabwriter.Writer }

// printLines labels the first line, and prints at most maxCount.
func (p resultPrinter) printLines(label string, maxCount int, lines ...string) {
	if len(lines) > maxCount {
		lines = append(lines[:maxCount-1:maxCount-1], "... (--json has the rest)")
	}
	for _, line := range lines {
		fmt.Fprintf(p, "%s\t%s\n", label, line)
		label = ""
	}
}

func (p resultPrinter) printLine(label, line string) { p.printLines(label, 1, line) }

// printEvaluation prints the model and the scores of each output.
func printEvaluation(w io.Writer, e *workflow.Evaluation) error {
	p := resultPrinter{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	for output, result := range e.Results {
		if output > 0 {
			fmt.Fprintln(p)
		}
		if len(e.Results) > 1 {
			p.printLine("Output", cmp.Or(e.GetOutputColumn(output), fmt.Sprint(output+1)))
		}
		p.printModel(result, e.Data.Identification, output)
		p.printScores(result, e.Data, output)
		p.printLines("Residuals", maxPrintedLines, formatResidualTests(result.Residuals, e.ListInputNames())...)
	}
	return p.Flush()
}

func (p resultPrinter) printModel(r workflow.OutputResult, identification []measured.Recording, output int) {
	p.printLine("Estimator", r.Estimator)
	if r.Oracle {
		p.printLine("Oracle", "this model was selected by its fit to test outputs")
	}
	if len(r.Structure) > maxStructureLength && r.Structure != r.Estimator {
		p.printLine("Structure", fmt.Sprintf("%.*s... (--json has the rest)", maxStructureLength/4, r.Structure))
	} else if r.Structure != "" && r.Structure != r.Estimator {
		p.printLine("Structure", r.Structure)
	}
	p.printLines("Selection", maxPrintedLines, r.Notes...)
	if len(identification) > 0 {
		p.printLine("Fitted on", fmt.Sprintf("%s, %d samples", describeRecordings(identification, output), r.Samples))
	}
	p.printLines("Parameters", maxPrintedParameterLines, formatHyperparameters(r.Summary.Hyperparameters)...)
	if !math.IsNaN(r.Summary.NLL) {
		p.printLine("NLL", fmt.Sprintf("%.2f", r.NLL))
	}
	if r.Outliers != nil {
		p.printLine("Outliers", "down-weighted "+workflow.FormatRows(r.Outliers))
	}
	p.printLines("Warnings", maxPrintedLines, r.Flags...)
	if len(identification) > 0 && slices.Contains(r.Flags, estimators.CutOffFlag) {
		p.printLine("", "if the plant is that slow, raise the limit: tune(K, lags=N), with N above the current limit")
		p.printLine("", "if the tail only fits nonlinearity or drift, bound the memory: tc(M), with M the lag at which the response settles")
	}
}

func formatHyperparameters(hyperparameters []estimators.Hyperparameter) (lines []string) {
	var items []string
	for _, h := range estimators.OmitCoefficients(hyperparameters) {
		items = append(items, fmt.Sprintf("%s=%.4g", h.Name, h.Value))
	}
	for line := range slices.Chunk(items, hyperparametersPerLine) {
		lines = append(lines, strings.Join(line, "  "))
	}
	return lines
}

func (p resultPrinter) printScores(r workflow.OutputResult, data measured.Data, output int) {
	if r.Tests == nil {
		if len(data.Identification) > 0 {
			p.printLine("Test", "none; give --test, --test-rows or test columns")
		}
		return
	}
	p.printLine("Tested on", describeRecordings(data.Tests, output))
	if r.Prediction == "" {
		p.printLine("Test", formatScore(r.Score))
	} else {
		p.printLine("Free run", formatScore(*r.FreeRun))
		if r.LacksInitialOutputs {
			p.printLine("", "from no measured output; --skip N starts it from the first N")
		}
	}
	if r.OneStep != nil {
		p.printLine("One step", formatScore(*r.OneStep))
	}
	if r.Horizon > 0 {
		p.printLine("Horizon "+strconv.Itoa(r.Horizon), formatScore(r.Score))
	}
	if len(r.Tests) > 1 {
		var lines []string
		for _, test := range r.Tests {
			lines = append(lines, test.Record+": "+formatScore(test.Score))
		}
		p.printLines("By record", 2*maxPrintedLines, lines...)
	}
}

// formatResidualTests returns a line of conclusions and p-values for each record.
func formatResidualTests(records []workflow.Residuals, inputNames []string) (lines []string) {
	for _, r := range records {
		line := formatHypothesisTest("whiteness", float64(r.Autocorrelation.PValue))
		for input, c := range r.CrossCorrelations {
			line += "; " + formatHypothesisTest("independence of "+inputNames[input], float64(c.PValue))
		}
		if len(records) > 1 {
			line = r.Record + ": " + line
		}
		lines = append(lines, line)
	}
	return lines
}

// formatHypothesisTest states whether pValue rejects the null hypothesis at the 5% level.
func formatHypothesisTest(hypothesis string, pValue float64) string {
	const significanceLevel = 0.05
	switch {
	case math.IsNaN(pValue):
		return hypothesis + " not tested"
	case pValue < significanceLevel:
		return fmt.Sprintf("%s rejected, p = %.2g", hypothesis, pValue)
	}
	return fmt.Sprintf("%s not rejected, p = %.2g", hypothesis, pValue)
}

func formatScore(s workflow.Score) string {
	return cmp.Or(s.Failure, fmt.Sprintf("fit %.2f%%, RMSE %.4g, on %d samples", s.Fit, s.RMSE, s.Scored))
}

// describeRecordings names the files, and the columns of the first.
func describeRecordings(recordings []measured.Recording, output int) string {
	var files []string
	for _, r := range recordings {
		files = append(files, r.File)
	}
	description := prose.FormatShortList(slices.Compact(files))
	if len(recordings) > 1 {
		description += fmt.Sprintf(" (%d records)", len(recordings))
	}
	names := recordings[0].Names
	return fmt.Sprintf("%s, columns %s -> %s", description, strings.Join(names.Inputs, ", "), names.Outputs[output])
}
