// Package report renders an analysed study as figures, tables, one HTML page and
// a terminal summary. The same store always gives the same bytes.
package report

import (
	"slices"

	"montecarlo/report/analysis"
	"montecarlo/report/figure"
	"montecarlo/sim"
	"montecarlo/sim/store"
)

// Options select what a report shows. The zero value shows the whole study as
// its experiment describes it.
type Options struct {
	analysis.Options
	Width figure.Width
	// OriginalResults holds the results of the study that this one repeats on a fresh seed, or nil.
	OriginalResults *sim.Results
}

// Report is a study's tables and figures, ready to be written or printed.
type Report struct {
	study   *analysis.Study
	ranking analysis.Ranking
	tables  tableSet
	width   figure.Width
}

// New analyses a study. It returns an error only for invalid options.
func New(results *sim.Results, options Options) (*Report, error) {
	study, err := analysis.New(results, options.Options)
	if err != nil {
		return nil, err
	}
	r := &Report{study: study, ranking: analysis.Rank(study), width: options.Width}
	r.tables = buildTables(study, r.ranking)
	if options.OriginalResults != nil {
		original, err := analysis.New(options.OriginalResults, options.Options)
		if err != nil {
			return nil, err
		}
		r.tables.confirmation = buildConfirmationTable(original, study)
	}
	if slices.ContainsFunc(study.ListSeries(), hasBand) {
		options.Score = store.ScoreNLPD
		byNLPD, err := analysis.New(results, options.Options)
		if err != nil {
			return nil, err
		}
		r.tables.uncertainty = buildUncertaintyTable(byNLPD)
	}
	return r, nil
}

func hasBand(s *analysis.Series) bool { return len(s.CollectCoverage()) > 0 }
