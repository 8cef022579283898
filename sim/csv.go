package sim

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"montecarlo/internal/table"
	"montecarlo/sim/store"
)

// CSVFile is the name of the table of fits in a study's directory.
const CSVFile = "fits.csv"

// The columns before and after those of the swept values.
var (
	leadingColumns  = []string{"system", "run", "estimator", "status", "fit"}
	trailingColumns = []string{
		"rmse", "impulse_fit", "nll", "coverage", "nlpd", "oracle", "prediction", "structure", "hyperparameters", "flags", "cause", "seconds",
	}
)

// CSV returns the contents of CSVFile: a row for each stored fit, ordered by case, run and estimator.
// Each swept data setting and each ablation parameter has a column.
func (r *Results) CSV() []byte {
	var text bytes.Buffer
	rows := csv.NewWriter(&text) // writes to a buffer cannot fail
	settings, parameters := r.ListSweptSettings(), listAblationParameters(r.Plan)
	header := slices.Concat(leadingColumns, settings)
	for _, name := range parameters {
		for slices.Contains(header, name) || slices.Contains(trailingColumns, name) {
			name += "_level"
		}
		header = append(header, name)
	}
	_ = rows.Write(append(header, trailingColumns...))
	for caseIndex, c := range r.Cases {
		remaining := slices.Clone(r.Fits[caseIndex])
		for run := range c.Runs {
			for i, fits := range remaining {
				if len(fits) > 0 && fits[0].Run == run {
					levels := formatLevels(c, settings, r.Estimators[i].Ablation, parameters)
					_ = rows.Write(formatRow(c.System, levels, r.Estimators[i], fits[0]))
					remaining[i] = fits[1:]
				}
			}
		}
	}
	rows.Flush()
	return text.Bytes()
}

func listAblationParameters(plan store.Plan) []string {
	var names []string
	for _, estimator := range plan.Estimators {
		if name := estimator.Ablation.Parameter; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// formatLevels returns the value of each setting and parameter, or "" where there is none.
func formatLevels(c store.Case, settings []string, ablation store.Ablation, parameters []string) []string {
	levels := make([]string, len(settings)+len(parameters))
	for i, name := range settings {
		levels[i] = c.Setting(name)
	}
	if i := slices.Index(parameters, ablation.Parameter); i >= 0 {
		level := ablation.Value
		if _, err := strconv.ParseFloat(level, 64); err != nil {
			level = table.EscapeText(level)
		}
		levels[len(settings)+i] = level
	}
	return levels
}

func formatRow(system string, levels []string, estimator store.Estimator, fit store.Fit) []string {
	var hyperparameters []string
	for _, h := range fit.Hyperparameters {
		hyperparameters = append(hyperparameters, h.Name+"="+formatNumber(h.Value))
	}
	return slices.Concat(
		[]string{table.EscapeText(system), strconv.Itoa(fit.Run), table.EscapeText(estimator.Label), string(fit.Status), formatNumber(fit.Fit)},
		levels,
		[]string{
			formatNumber(fit.RMSE), formatNumber(fit.ImpulseFit), formatNumber(fit.NLL), formatNumber(fit.Coverage), formatNumber(fit.NLPD),
			strconv.FormatBool(estimator.Oracle), string(fit.Prediction), table.EscapeText(fit.Structure), table.EscapeText(strings.Join(hyperparameters, "; ")),
			table.EscapeText(strings.Join(fit.Flags, "; ")), table.EscapeText(strings.Join(strings.Fields(fit.Cause), " ")),
			strconv.FormatFloat(fit.Seconds, 'g', 4, 64),
		})
}

func formatNumber(n store.Number) string { return table.FormatNumber(float64(n)) }
