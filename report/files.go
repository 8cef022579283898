package report

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"montecarlo/internal/group"
	"montecarlo/internal/manifest"
	"montecarlo/internal/parallel"
	"montecarlo/internal/safefile"
	"montecarlo/report/analysis"
	"montecarlo/report/figure"
	"montecarlo/report/internal/wrap"
	"montecarlo/sim"
	"montecarlo/sim/store"
)

const (
	figuresDirectory = "figures"
	tablesDirectory  = "tables"
	pageFile         = "report.html"
)

// outputFile is a file of a report. Its name is slash-separated and relative to the output directory.
type outputFile struct {
	name   string
	render func() ([]byte, error)
	// listedName is its entry in the terminal's file listing, shared by all formats and pages.
	listedName string
}

// Write writes the report into dir, and returns a listing of the files for a
// terminal. If any would overwrite a file that the program did not write, it
// writes none. In the study's directory it also removes the files of earlier
// reports that this one lacks; any other directory may hold several studies' reports.
func (r *Report) Write(ctx context.Context, dir string) (string, error) {
	outputs := r.listFiles()
	files, names, failures := make([]manifest.File, len(outputs)), make([]string, len(outputs)), make([]error, len(outputs))
	err := parallel.For(ctx, len(outputs), func(_, i int) {
		names[i], files[i].Name = outputs[i].name, outputs[i].name
		files[i].Contents, failures[i] = outputs[i].render()
	})
	directory := store.OpenOutputs(dir)
	if err = cmp.Or(append(failures, err)...); err == nil {
		err = directory.Write(store.ReportGroup, files...)
	}
	if err == nil && safefile.IsSame(dir, r.study.Results.Dir) {
		err = directory.Prune(store.ReportGroup, names...)
	}
	if err != nil {
		return "", fmt.Errorf("writing the report: %w", err)
	}
	return formatFileListing(dir, outputs), nil
}

// laidOutChart is a chart and its drawings, each of which fits a printed page.
type laidOutChart struct {
	chart
	pages []figure.Drawing
}

// layOutCharts returns the charts with the ranking first, and the main figure, NAME.svg.
// The ranking is the main figure only if the first other chart needs several pages.
func (r *Report) layOutCharts() ([]laidOutChart, figure.Figure) {
	var charts []laidOutChart
	for _, c := range buildCharts(r.study) {
		charts = append(charts, laidOutChart{c, c.figure.Pages(r.width)})
	}
	mainChart := charts[0]
	if r.ranking.Entries == nil {
		return charts, mainChart.figure
	}
	ranking := buildRankingChart(r.study, r.ranking)
	charts = slices.Insert(charts, 0, laidOutChart{ranking, ranking.figure.Pages(r.width)})
	if len(mainChart.pages) > 1 {
		mainChart = charts[0]
	}
	return charts, mainChart.figure
}

func (r *Report) listFiles() []outputFile {
	study := r.study
	charts, mainFigure := r.layOutCharts()
	files := []outputFile{
		{formatMainFigureName(study.Results.Plan), func() ([]byte, error) { return mainFigure.Draw(r.width).Render(figure.SVG) }, formatMainFigureName(study.Results.Plan)},
		{pageFile, func() ([]byte, error) { return renderPage(study, r.tables, charts) }, pageFile},
		{sim.CSVFile, withNilError(study.Results.CSV), sim.CSVFile},
	}
	for _, c := range charts {
		listedName := c.name
		if len(c.pages) > 1 {
			listedName += fmt.Sprintf(" (%d parts)", len(c.pages))
		}
		for i, page := range c.pages {
			for _, format := range figure.Formats() {
				files = append(files, outputFile{formatFigureName(c.name, i, format), func() ([]byte, error) { return page.Render(format) }, listedName})
			}
		}
	}
	for _, t := range r.tables.listAll() {
		t.Notes = slices.Concat(t.Notes, listUnfinishedNotes(study), listOracleNotes(study))
		for i, render := range []func() []byte{t.CSV, t.Markdown, t.LaTeX} {
			files = append(files, outputFile{listTableNames(t.Name)[i], withNilError(render), t.Name})
		}
	}
	if r.tables.hyperparameters.Rows != nil {
		files = append(files, outputFile{listTableNames(hyperparameterValuesName)[0], func() ([]byte, error) {
			return buildHyperparameterValuesTable(study).CSV(), nil
		}, hyperparameterValuesName + ".csv"})
	}
	return files
}

func withNilError(render func() []byte) func() ([]byte, error) {
	return func() ([]byte, error) { return render(), nil }
}

func formatMainFigureName(plan store.Plan) string { return plan.Name + ".svg" }

func formatFigureName(chartName string, pageIndex int, format figure.Format) string {
	if pageIndex > 0 {
		chartName = fmt.Sprint(chartName, "-", pageIndex+1)
	}
	return path.Join(figuresDirectory, chartName+"."+string(format))
}

// listTableNames returns a table's CSV, Markdown and LaTeX file names.
func listTableNames(tableName string) []string {
	stem := path.Join(tablesDirectory, tableName)
	return []string{stem + ".csv", stem + ".md", stem + ".tex"}
}

// CheckOutputs returns an error if the report of a plan could overwrite a file
// in dir that the program did not write, or a read-only one. It needs no fits.
func CheckOutputs(dir string, plan store.Plan) error {
	return store.OpenOutputs(dir).Check(ListOutputNames(plan)...)
}

// ListOutputNames returns every file that the report of a plan could write,
// whatever its fits, as slash-separated names relative to the output directory.
func ListOutputNames(plan store.Plan) []string {
	charts := []string{"boxplots", "calibration", "hyperparameters", "time", "worst-run"}
	tables := []string{"summary", "uncertainty", "structures", "hyperparameters", "failures", "flags"}
	addIf := func(applies bool, names *[]string, added ...string) {
		if applies {
			*names = append(*names, added...)
		}
	}
	isRanked := len(plan.Estimators) >= analysis.MinRankedEstimators
	parameters := group.Keys(plan.Estimators, func(e store.Estimator) string { return e.Ablation.Parameter })
	parameters = slices.DeleteFunc(parameters, func(parameter string) bool { return parameter == "" })
	for _, parameter := range parameters {
		charts = append(charts, "ablation-"+parameter)
	}
	swept := plan.ListSweptSettings()
	for _, setting := range swept {
		charts = append(charts, "sweep-"+setting)
	}
	addIf(len(plan.Estimators) > 1, &charts, "paired")
	addIf(slices.ContainsFunc(plan.Estimators, func(e store.Estimator) bool { return e.Oracle }), &charts, "oracle")
	addIf(isRanked, &charts, "ranking")
	addIf(len(plan.Estimators) > 1, &tables, "verdict", "confirmation")
	addIf(isRanked, &tables, "ranking")
	addIf(len(parameters) > 0, &tables, "ablation")
	addIf(len(plan.Cases) > 1, &tables, "medians")
	addIf(slices.ContainsFunc(plan.Cases, func(c store.Case) bool { return c.Measured }), &tables, "measured")
	addIf(plan.Score == store.ScoreRMSE && slices.Contains(swept, analysis.SamplesSetting), &tables, "rates")
	addIf(analysis.CanHaveClaims(plan), &tables, "claims")

	names := []string{formatMainFigureName(plan), pageFile, sim.CSVFile, listTableNames(hyperparameterValuesName)[0]}
	for _, name := range tables {
		names = append(names, listTableNames(name)...)
	}
	for _, name := range charts {
		for pageIndex := range maxPanels { // a page has at least one panel
			for _, format := range figure.Formats() {
				names = append(names, formatFigureName(name, pageIndex, format))
			}
		}
	}
	return names
}

// formatFileListing names the files by directory, each once for all its formats.
func formatFileListing(dir string, files []outputFile) string {
	text := "Wrote " + wrap.Printable(filepath.Clean(dir)) + string(filepath.Separator) + "\n"
	directories, byDirectory := group.By(files, func(f outputFile) string { return path.Dir(f.name) })
	for _, directory := range slices.Backward(directories) {
		listed := group.Keys(byDirectory[directory], func(f outputFile) string { return f.listedName })
		if directory != "." {
			extensions := group.Keys(byDirectory[directory], func(f outputFile) string { return path.Ext(f.name) })
			listed[0] = fmt.Sprintf("%s/ (%s): %s", directory, strings.Join(extensions, " "), listed[0])
		}
		text += wrap.Paragraph(strings.Join(listed, ", "), "  ", terminalWidth)
	}
	return text
}
