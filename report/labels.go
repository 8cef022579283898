package report

import (
	"cmp"
	"strings"

	"montecarlo/report/analysis"
	"montecarlo/report/figure"
	"montecarlo/report/internal/wrap"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
)

// The maximum printed lengths, in characters.
const (
	maxLabelLength = 160
	maxCauseLength = 300
)

// resolveTitle returns a study's title and description. A study that derives from
// the built-in Figure 1, and has no title of its own, gets the built-in title only
// if its systems and estimators are the paper's.
func resolveTitle(plan store.Plan) (title, description string) {
	builtin, err := experiment.Open(experiment.Default)
	isInherited := err == nil && (plan.Title == builtin.Title && plan.Description == builtin.Description ||
		plan.Name == experiment.Default && plan.Title == "" && plan.Description == "")
	switch {
	case !isInherited:
		return cmp.Or(plan.Title, plan.Name), plan.Description
	case analysis.HasPaperDesign(plan):
		return builtin.Title, builtin.Description
	}
	return "Monte Carlo study", ""
}

func formatCase(c *analysis.Case) string { return wrap.Shorten(c.Label(), maxLabelLength) }

func formatEstimator(e *analysis.Estimator) string {
	return annotateLabel(e.Label, e.Oracle, e.Predictions)
}

// formatSeriesEstimator is formatEstimator with the prediction modes of one case.
func formatSeriesEstimator(s *analysis.Series) string {
	return annotateLabel(s.Estimator.Label, s.Estimator.Oracle, s.Predictions)
}

// formatSeries returns a name such as "nss on S1".
func formatSeries(s *analysis.Series) string {
	return formatSeriesEstimator(s) + " on " + formatCase(s.Case)
}

// annotateLabel appends "oracle", unless the label has that word, and the prediction modes.
func annotateLabel(label string, isOracle bool, predictions []store.Prediction) string {
	label, annotations := wrap.Shorten(label, maxLabelLength), formatPredictions(predictions)
	if isOracle && !strings.Contains(strings.ToLower(label), "oracle") {
		annotations = append([]string{"oracle"}, annotations...)
	}
	if len(annotations) == 0 {
		return label
	}
	return label + " (" + strings.Join(annotations, ", ") + ")"
}

func formatPredictions(predictions []store.Prediction) []string {
	texts := make([]string, len(predictions))
	for i, prediction := range predictions {
		texts[i] = string(prediction)
	}
	return texts
}

// formatSettingLabel returns the axis label of a data setting.
func formatSettingLabel(setting string) string {
	switch setting {
	case analysis.SamplesSetting:
		return "Identification samples, N"
	case "snr":
		return "Signal-to-noise ratio"
	}
	return strings.ToUpper(setting[:1]) + strings.ReplaceAll(setting[1:], "_", " ")
}

// scoreDisplay is how a score is named, drawn and rounded.
type scoreDisplay struct {
	axis       figure.Axis
	definition string
	// comparedScore, difference and ratio are the report's names for the compared score, its mean
	// paired difference, and the quantity whose ratio is taken.
	comparedScore, difference, ratio string
	// requirement is a sentence on which fits have the score, or "" if all do.
	requirement string
	// winRegion is where a win lies in the paired figure.
	winRegion string
	decimals  decimalRange
	// hasOutputUnits reports that scores of different systems are not comparable.
	hasOutputUnits bool
}

func getScoreDisplay(study *analysis.Study) scoreDisplay { return scoreDisplays[study.Metric.Score] }

const bandRequirement = "It needs a model with a credible band, fitted by a release after 0.1.0."

var scoreDisplays = map[store.Score]scoreDisplay{
	store.ScoreFit: {
		axis:          figure.Axis{Label: "Test fit (%)", Percent: true},
		definition:    "the percentage fit 100 (1 − ‖y − ŷ‖ / ‖y − ȳ‖) of the test outputs y",
		comparedScore: "test fit", difference: "increase in test fit, in points", ratio: "100 - fit",
		winRegion: "above the diagonal", decimals: decimalRange{1, 3},
	},
	store.ScoreImpulseFit: {
		axis:          figure.Axis{Label: "Impulse response fit (%)", Percent: true},
		definition:    "the percentage fit 100 (1 − ‖θ − θ̂‖ / ‖θ − θ̄‖) of the true impulse response θ",
		requirement:   "It needs a linear system and a linear model, in discrete time.",
		comparedScore: "impulse response fit", difference: "increase in impulse response fit, in points", ratio: "100 - fit",
		winRegion: "above the diagonal", decimals: decimalRange{1, 3},
	},
	store.ScoreRMSE: {
		axis:          figure.Axis{Label: "Test RMSE", Log: true},
		definition:    "the root mean squared error (RMSE) on the test outputs",
		comparedScore: "test RMSE", difference: "decrease in test RMSE", ratio: "RMSE",
		winRegion: "below the diagonal", decimals: anyDecimals, hasOutputUnits: true,
	},
	store.ScoreCoverage: {
		axis:          figure.Axis{Label: "Coverage of the 95% band"},
		definition:    "the coverage, which is the fraction of the test outputs inside the model's 95% band",
		requirement:   bandRequirement,
		comparedScore: "|coverage - 0.95|", difference: "decrease in |coverage - 0.95|", ratio: "|coverage - 0.95|",
		winRegion: "that is closer to 0.95 vertically than horizontally", decimals: decimalRange{2, 3},
	},
	store.ScoreNLPD: {
		axis:          figure.Axis{Label: "Test NLPD (nats)"},
		definition:    "the mean negative log predictive density (NLPD) of the test outputs, under a normal predictive distribution",
		requirement:   bandRequirement,
		comparedScore: "test NLPD", difference: "decrease in test NLPD, in nats", ratio: "exp(NLPD)",
		winRegion: "below the diagonal", decimals: decimalRange{2, 3},
	},
}
