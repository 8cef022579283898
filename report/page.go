package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"slices"
	"strconv"
	"time"

	"al.essio.dev/pkg/shellescape"

	"montecarlo/internal/prose"
	"montecarlo/report/analysis"
	"montecarlo/report/figure"
	"montecarlo/report/internal/tabular"
	"montecarlo/sim/store"
)

// maxPageRows is the largest number of rows of one table on the page.
const maxPageRows = 400

const defaultProgramName = "montecarlo"

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// pageData is the data of page.html.
type pageData struct {
	Style                     template.CSS
	Title, Description, Scope string
	Unfinished, Caveats       []string
	Conclusions, FitCounts    []string

	// RankingTables and RankingFigures have one element, or none if there is no ranking.
	RankingTables, VerdictTables, ScoreTables, FailureTables []tabular.Table
	RankingFigures, Figures                                  []pageFigure

	Methods    string
	Provenance tabular.Table
	Experiment string

	Program, ReplayCommand     string
	ExportedRun, ExportCommand string
}

// pageFigure is a chart, whose drawings after the first are collapsed.
type pageFigure struct {
	Caption  string
	Drawings []pageDrawing
}

type pageDrawing struct {
	File string
	SVG  template.HTML
}

func renderPage(study *analysis.Study, t tableSet, charts []laidOutChart) ([]byte, error) {
	experiment, _ := os.ReadFile(store.GetExperimentPath(study.Results.Dir)) // the section is omitted if it is unreadable
	counts, program := study.CountFits(), findProgramName(study.Results.Writers)
	failures := fmt.Sprintf("Failed: %d of %s.", counts.Failed, prose.FormatCount(counts.Stored, "stored fit"))
	data := pageData{
		Style: template.CSS(pageStyle), Scope: describeScope(study), Unfinished: listUnfinishedNotes(study),
		Caveats:       slices.Concat(listOracleNotes(study), listMissingScoreNotes(study)),
		Conclusions:   listConclusions(study),
		FitCounts:     slices.Concat([]string{failures}, listFlagNotes(study), listCorruptRecordNotes(study)),
		RankingTables: preparePageTables(t.ranking),
		VerdictTables: preparePageTables(t.claims, t.confirmation, t.verdict),
		ScoreTables:   preparePageTables(t.summary, t.measured, t.medians, t.uncertainty, t.ablation, t.rates, t.structures, t.hyperparameters),
		FailureTables: preparePageTables(t.failures, t.flags),
		Methods:       describeMethods(study, t), Provenance: buildProvenanceTable(study.Results.Writers), Experiment: string(experiment),
		Program: program, ReplayCommand: formatCommand(program, "run", ".", "--out", "replay"),
	}
	data.Title, data.Description = resolveTitle(study.Results.Plan)
	data.ExportedRun, data.ExportCommand = describeExport(study, program)
	for _, c := range charts {
		f := pageFigure{Caption: c.caption}
		for i, page := range c.pages {
			svg, err := page.Render(figure.SVG)
			if err != nil {
				return nil, err
			}
			f.Drawings = append(f.Drawings, pageDrawing{formatFigureName(c.name, i, figure.PDF), template.HTML(svg)}) // its labels are escaped
		}
		data.Figures = append(data.Figures, f)
	}
	data.RankingFigures, data.Figures = data.Figures[:len(data.RankingTables)], data.Figures[len(data.RankingTables):]
	parsed, err := template.New(pageFile).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = parsed.Execute(&page, data)
	return page.Bytes(), err
}

func preparePageTables(tables ...tabular.Table) []tabular.Table {
	tables = dropEmptyTables(tables...)
	for i, t := range tables {
		tables[i] = truncateTable(t, maxPageRows)
	}
	return tables
}

// buildProvenanceTable has a row for each process that stored any of the fits.
func buildProvenanceTable(writers []store.Provenance) tabular.Table {
	t := tabular.Table{Caption: "The processes that computed the fits.", Columns: []tabular.Column{
		{Title: "Started (UTC)"}, {Title: "Program"}, {Title: "Platform"}, {Title: "SIMD backend"}, newNumericColumn("Workers"), {Title: "Command"},
	}}
	for _, w := range writers {
		t.Rows = append(t.Rows, []tabular.Cell{
			{Text: w.Started.UTC().Format(time.DateTime)}, {Text: w.Program}, {Text: w.Platform}, {Text: w.CPU},
			newCountCell(w.Workers), {Text: formatCommand(w.Name, w.Command...)},
		})
	}
	return t
}

// describeExport names one run, and returns the command that exports its data.
func describeExport(study *analysis.Study, program string) (runName, command string) {
	for _, s := range study.ListSeries() {
		if len(s.Scores) > 0 {
			run := strconv.Itoa(study.Metric.FindWorstFit(s).Run)
			return fmt.Sprintf("run %s, the worst of %s", run, formatSeries(s)), formatCommand(program, "export", ".", "--system", s.Case.Label(), "--run", run)
		}
	}
	return "", ""
}

// findProgramName returns the program that can replay the study: a user's own, if
// one stored any of the fits. It is read from the store, so any program writes the same page.
func findProgramName(writers []store.Provenance) string {
	for _, w := range slices.Backward(writers) {
		if w.Name != defaultProgramName {
			return w.Name
		}
	}
	return defaultProgramName
}

func formatCommand(program string, arguments ...string) string {
	return shellescape.QuoteCommand(append([]string{program}, arguments...))
}
