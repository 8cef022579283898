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
	"montecarlo/report/stats"
	"montecarlo/sim/store"
)

func buildHyperparameterTable(study *analysis.Study) tabular.Table {
	t := newSeriesTable(study, "hyperparameters", "The hyperparameters of the successful fits.",
		tabular.Column{Title: "Name", Fields: []string{"name"}, Role: tabular.Key},
		newNumericColumn("n", "n"), newNumericColumn("Q1", "q1"), newNumericColumn("Median", "median"), newNumericColumn("Q3", "q3"))
	for _, s := range study.ListSeries() {
		for _, name := range analysis.ListHyperparameterNames(s) {
			if values := s.CollectHyperparameter(name); len(values) > 0 {
				q := computeQuartiles(values)
				f := chooseFormat(anyDecimals, stats.Estimate{Value: q[0]}, stats.Estimate{Value: q[1]}, stats.Estimate{Value: q[2]})
				t.addSeriesRow(s, tabular.NewTextCell(name), newCountCell(len(values)), f.newCell(q[0]), f.newCell(q[1]), f.newCell(q[2]))
			}
		}
	}
	return t.Table
}

// hyperparameterValuesName is the file stem of the long-format table, which is written as CSV only.
const hyperparameterValuesName = "hyperparameter-values"

// buildHyperparameterValuesTable has one row per hyperparameter of each successful fit.
func buildHyperparameterValuesTable(study *analysis.Study) tabular.Table {
	t := newSeriesTable(study, hyperparameterValuesName, "",
		newNumericColumn("", "run"), newTextColumn("", "structure"), newTextColumn("", "name"), newNumericColumn("", "value"))
	for _, s := range study.ListSeries() {
		keys := append(t.caseColumns.newCells(s.Case.Case), newEstimatorCell(s.Estimator.Label, s.Estimator.Oracle, s.Predictions))
		for _, fit := range s.Successful {
			run, structure := newCountCell(fit.Run), tabular.NewTextCell(fit.Structure)
			for _, h := range fit.Hyperparameters {
				cells := []tabular.Cell{run, structure, tabular.NewTextCell(h.Name), tabular.NewTextCell(formatExact(float64(h.Value)))}
				t.Rows = append(t.Rows, slices.Concat(keys, cells))
			}
		}
	}
	return t.Table
}

func buildFailureTable(study *analysis.Study) tabular.Table {
	return buildOccurrenceTable(study, study.ListSeries(), "failures", "Failed fits, by cause.", "Cause", func(fit *store.Fit) []string {
		if fit.Status == store.OK {
			return nil
		}
		return []string{fit.Cause}
	})
}

func buildFlagTable(study *analysis.Study) tabular.Table {
	t := buildOccurrenceTable(study, study.ListSeries(), "flags", "Flags on successful fits.", "Flag", func(fit *store.Fit) []string { return fit.Flags })
	t.Notes = []string{"A flagged fit counts like any other. A value at a bound may mean that a wider range would do better."}
	return t
}

// buildStructureTable covers the series whose structure differs between runs.
func buildStructureTable(study *analysis.Study) tabular.Table {
	varying := slices.DeleteFunc(study.ListSeries(), func(s *analysis.Series) bool {
		return !slices.ContainsFunc(s.Successful, func(fit *store.Fit) bool { return fit.Structure != s.Successful[0].Structure })
	})
	return buildOccurrenceTable(study, varying, "structures", "The model structures that were selected.", "Structure", func(fit *store.Fit) []string {
		if fit.Structure == "" {
			return nil
		}
		return []string{fit.Structure}
	})
}

// buildOccurrenceTable has a row for each text that listTexts gives for any fit of a series.
func buildOccurrenceTable(study *analysis.Study, all []*analysis.Series, name, caption, title string, listTexts func(*store.Fit) []string) tabular.Table {
	t := newSeriesTable(study, name, caption,
		newTextColumn(title, strings.ToLower(title)), newNumericColumn("Fits", "fits", "of"), newTextColumn("Runs", "runs"))
	for _, s := range all {
		for _, occurrence := range s.CountOccurrences(listTexts) {
			runs := make([]string, len(occurrence.Runs))
			for i, run := range occurrence.Runs {
				runs[i] = strconv.Itoa(run)
			}
			t.addSeriesRow(s,
				tabular.Cell{Text: wrap.Shorten(occurrence.Text, maxCauseLength), Values: []string{occurrence.Text}},
				tabular.Cell{Text: fmt.Sprint(len(runs), "/", len(s.Fits)), Values: []string{strconv.Itoa(len(runs)), strconv.Itoa(len(s.Fits))}},
				tabular.Cell{Text: prose.FormatShortList(runs), Values: []string{strings.Join(runs, " ")}})
		}
	}
	return t.Table
}
