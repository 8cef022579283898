package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"montecarlo/internal/prose"
	"montecarlo/report/analysis"
	"montecarlo/report/internal/tabular"
	"montecarlo/report/internal/wrap"
	"montecarlo/sim/store"
)

// tableSet holds each kind of table. One that does not apply to a study has no rows.
type tableSet struct {
	ranking, claims, confirmation, verdict                   tabular.Table
	summary, measured, medians, uncertainty, ablation, rates tabular.Table
	structures, hyperparameters, failures, flags             tabular.Table
}

// buildTables builds every table except confirmation and uncertainty, which need a second analysis.Study.
func buildTables(study *analysis.Study, ranking analysis.Ranking) tableSet {
	return tableSet{
		ranking: buildRankingTable(study, ranking), claims: buildClaimsTable(study), verdict: buildVerdictTable(study),
		summary: buildSummaryTable(study), measured: buildMeasuredTable(study), medians: buildMediansTable(study),
		ablation: buildAblationTable(study), rates: buildRatesTable(study), structures: buildStructureTable(study),
		hyperparameters: buildHyperparameterTable(study), failures: buildFailureTable(study), flags: buildFlagTable(study),
	}
}

func (t tableSet) listAll() []tabular.Table {
	return dropEmptyTables(t.ranking, t.claims, t.confirmation, t.verdict, t.summary, t.measured, t.medians,
		t.uncertainty, t.ablation, t.rates, t.structures, t.hyperparameters, t.failures, t.flags)
}

func dropEmptyTables(tables ...tabular.Table) []tabular.Table {
	return slices.DeleteFunc(tables, func(t tabular.Table) bool { return t.Rows == nil })
}

// truncateTable keeps the first maxRows rows, and notes which file has the others.
func truncateTable(t tabular.Table, maxRows int) tabular.Table {
	if omitted := len(t.Rows) - maxRows; omitted > 0 {
		t.Rows = t.Rows[:maxRows]
		t.Notes = append([]string{fmt.Sprintf("%s/%s.csv has %s.", tablesDirectory, t.Name, prose.FormatCount(omitted, "more row"))}, t.Notes...)
	}
	return t
}

func newNumericColumn(title string, fields ...string) tabular.Column {
	return tabular.Column{Title: title, Fields: fields, Numeric: true}
}

func newTextColumn(title string, fields ...string) tabular.Column {
	return tabular.Column{Title: title, Fields: fields}
}

func newEstimatorColumn(role tabular.Role) tabular.Column {
	return tabular.Column{Title: "Estimator", Fields: []string{"estimator", "oracle", "prediction"}, Role: role}
}

func newEstimatorCell(label string, isOracle bool, predictions []store.Prediction) tabular.Cell {
	return tabular.Cell{
		Text:   annotateLabel(label, isOracle, predictions),
		Values: []string{label, strconv.FormatBool(isOracle), strings.Join(formatPredictions(predictions), " ")},
	}
}

// caseColumns identifies a case by its system and one column per swept setting.
type caseColumns []tabular.Column

func newCaseColumns(study *analysis.Study, systemRole tabular.Role) caseColumns {
	columns := caseColumns{{Title: "System", Fields: []string{"system"}, Role: systemRole}}
	for _, name := range study.Results.ListSweptSettings() {
		isNumeric := slices.ContainsFunc(study.Results.Cases, func(c store.Case) bool { return isNumber(c.Setting(name)) })
		columns = append(columns, tabular.Column{Title: name, Fields: []string{name}, Numeric: isNumeric, Role: tabular.Qualifier})
	}
	return columns
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

func (columns caseColumns) newCells(c store.Case) []tabular.Cell {
	cells := []tabular.Cell{{Text: wrap.Shorten(c.System, maxLabelLength), Values: []string{c.System}}}
	for _, column := range columns[1:] {
		cells = append(cells, tabular.NewTextCell(c.Setting(column.Fields[0])))
	}
	return cells
}

// seriesTable is a table whose rows begin with a case and an estimator.
type seriesTable struct {
	tabular.Table
	caseColumns caseColumns
}

func newSeriesTable(study *analysis.Study, name, caption string, columns ...tabular.Column) *seriesTable {
	keys := newCaseColumns(study, tabular.Heading)
	columns = slices.Concat(keys, []tabular.Column{newEstimatorColumn(tabular.Key)}, columns)
	return &seriesTable{tabular.Table{Name: name, Caption: caption, Columns: columns}, keys}
}

func (t *seriesTable) addRow(c store.Case, estimator tabular.Cell, cells ...tabular.Cell) {
	t.Rows = append(t.Rows, slices.Concat(t.caseColumns.newCells(c), []tabular.Cell{estimator}, cells))
}

func (t *seriesTable) addSeriesRow(s *analysis.Series, cells ...tabular.Cell) {
	t.addRow(s.Case.Case, newEstimatorCell(s.Estimator.Label, s.Estimator.Oracle, s.Predictions), cells...)
}

// groupByEstimator makes the estimator the heading, and the system an ordinary key.
func (t *seriesTable) groupByEstimator() {
	t.Columns[0].Role, t.Columns[len(t.caseColumns)].Role = tabular.Key, tabular.Heading
}
