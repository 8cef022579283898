package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"montecarlo/internal/group"
	"montecarlo/internal/prose"
	"montecarlo/report/analysis"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

// describeMethods returns a paragraph for a paper's methods section.
func describeMethods(study *analysis.Study, tables tableSet) string {
	display := getScoreDisplay(study)
	sentences := slices.Concat([]string{describeSystems(study)}, describeData(study), describeEstimators(study), []string{
		describeStandardization(study), fmt.Sprintf("The score is %s.", display.definition),
		"Quantiles and boxplots follow MATLAB's rules, and exclude failed fits.",
	})
	if study.Verdicts != nil {
		sentences = append(sentences, fmt.Sprintf("Each estimator was compared with %s on the same data, by the mean difference in %s "+
			"(95%% t interval), the median ratio of %s (95%% order-statistic interval), and the two-sided Wilcoxon signed-rank test at "+
			"the 5%% level, with Holm's correction for %s. A failed fit counted as a loss, and was excluded from the mean.",
			formatEstimator(study.Baseline), display.comparedScore, display.ratio, prose.FormatCount(study.ComparisonCount, "comparison")))
	}
	if tables.ranking.Rows != nil {
		sentences = append(sentences, "The estimators were ranked on each data set, and the ranks were averaged over the runs and then over "+
			"the cases (95% t interval, with the standard error clustered by run).")
	}
	if tables.uncertainty.Rows != nil {
		sentences = append(sentences, "Coverage and the negative log predictive density use a normal predictive distribution, with the "+
			"posterior variance of the noiseless output, plus the estimated noise variance for measured test outputs.")
	}
	return strings.Join(append(sentences, listUnfinishedNotes(study)...), " ")
}

// describeEstimators says what each estimator is, and how it was tuned.
func describeEstimators(study *analysis.Study) []string {
	sentences := []string{fmt.Sprintf("Each data set was given to %s.", formatLabelList(study.Estimators))}
	for _, e := range study.Estimators {
		var definitions []string
		for _, text := range []string{e.Spec, e.SpecDefinition} {
			if text != e.Label && text != "" {
				definitions = append(definitions, text)
			}
		}
		if definitions != nil {
			sentences = append(sentences, fmt.Sprintf("%s is %s.", e.Label, strings.Join(definitions, ", that is, ")))
		}
		if e.Oracle {
			sentences = append(sentences, e.Label+" is an oracle: it tunes each candidate on the identification data, and keeps the one with the best test fit.")
		}
	}
	tunings, tuned := group.By(study.Estimators, func(e *analysis.Estimator) string { return e.Tuning })
	for _, tuning := range tunings {
		if tuning != "" {
			sentences = append(sentences, fmt.Sprintf("The free hyperparameters of %s were tuned %s.", formatLabelList(tuned[tuning]), tuning))
		}
	}
	return sentences
}

func formatLabelList(estimators []*analysis.Estimator) string {
	return prose.FormatList(group.Keys(estimators, func(e *analysis.Estimator) string { return e.Label }))
}

func describeSystems(study *analysis.Study) string {
	labels, bySystem := study.GroupCasesBySystem()
	for i, label := range labels {
		if description := bySystem[label][0].Description; description != "" && description != label {
			labels[i] += " (" + description + ")"
		}
	}
	return "We identified the " + english.PluralWord(len(labels), "system", "") + " " + prose.FormatList(labels) + "."
}

// describeData describes the data, once for all the systems that share their settings.
func describeData(study *analysis.Study) []string {
	labels, bySystem := study.GroupCasesBySystem()
	descriptions, sharing := group.By(labels, func(label string) string { return describeSystemData(study, bySystem[label]) })
	for i, description := range descriptions {
		descriptions[i] = "For " + prose.FormatList(sharing[description]) + ", " + description
	}
	return descriptions
}

// describeSystemData describes the cases of one system.
func describeSystemData(study *analysis.Study, cases []*analysis.Case) string {
	first := cases[0]
	if first.Measured {
		return describeMeasuredData(study, first)
	}
	formatLevels := func(name string) string {
		values := group.Keys(cases, func(c *analysis.Case) string { return c.Setting(name) })
		return english.WordSeries(values, "or")
	}
	noise := "variance " + formatLevels("noise_variance")
	if snr := formatLevels("snr"); snr != "" {
		noise = "signal-to-noise ratio " + snr
	}
	text := fmt.Sprintf("each of %s (seed %d) drew %s identification samples, with %s input of variance %s and %s output noise of %s, "+
		"and %s noiseless test samples.", prose.FormatCount(first.Runs, "independent run"), study.Results.Seed,
		formatLevels(analysis.SamplesSetting), formatLevels("input"), formatLevels("input_variance"), formatLevels("noise"), noise, formatLevels("test_samples"))

	described := []string{analysis.SamplesSetting, "test_samples", "input", "input_variance", "noise", "noise_variance", "snr"}
	var others []string
	for _, s := range first.Settings {
		// A setting of the selected input or noise kind is stated even at its default.
		inUse := slices.ContainsFunc(cases, func(c *analysis.Case) bool { return c.Uses(s.Name) })
		if values := formatLevels(s.Name); !slices.Contains(described, s.Name) && (values != systems.Defaults().Get(s.Name) || inUse) {
			others = append(others, fmt.Sprintf("%s = %s (%s)", s.Name, values, systems.Describe(s.Name)))
		}
	}
	if others != nil {
		text += " Further settings were " + prose.FormatList(others) + "."
	}
	if slices.ContainsFunc(first.Settings, func(s store.Setting) bool { return s.Swept }) {
		text += " All combinations of levels were run, on the same random draws."
	}
	return text
}

// describeMeasuredData distinguishes the available samples from the fitted ones,
// since an estimator may use the first rows only as presample values.
func describeMeasuredData(study *analysis.Study, c *analysis.Case) string {
	text := fmt.Sprintf("each estimator was offered %s for identification", prose.FormatCount(c.Samples, "measured sample"))
	if !c.IsSingleRecord() {
		return fmt.Sprintf("each of the %d runs had its own identification and test files.", c.Runs)
	}
	var fitted []string
	for _, s := range c.ListSeries(study.Estimators) {
		if len(s.Successful) > 0 && s.Successful[0].Samples > 0 && s.Successful[0].Samples != c.Samples {
			fitted = append(fitted, fmt.Sprintf("%s was fitted to %d", s.Estimator.Label, s.Successful[0].Samples))
		}
	}
	if fitted != nil {
		text += ", of which " + prose.FormatList(fitted)
	}
	return text + "."
}

func describeStandardization(study *analysis.Study) string {
	standardized := slices.DeleteFunc(slices.Clone(study.Cases), func(c *analysis.Case) bool { return c.Raw })
	labels := group.Keys(standardized, func(c *analysis.Case) string { return c.System })
	if labels == nil {
		return "Unless an estimator says otherwise, the data were neither centred nor scaled."
	}
	return "Unless an estimator says otherwise, the inputs of " + prose.FormatList(labels) + " were centred and scaled, and an intercept was estimated."
}
