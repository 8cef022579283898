package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"montecarlo/systems"
)

// Plan is a resolved experiment: all that is needed to select its fits and
// describe them, without the experiment file or the catalogue.
type Plan struct {
	// Name is the experiment's, and is safe as a file name.
	Name        string `json:"name"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Seed        uint64 `json:"seed"`
	// Baseline is the label of the estimator that the others are compared with,
	// or empty.
	Baseline string `json:"baseline,omitempty"`
	Score    Score  `json:"score"`
	// TimeLimitSeconds bounds each fit. It is +Inf for no limit, and 0 in a plan
	// of release 0.1.0, which did not record it.
	TimeLimitSeconds Number      `json:"time_limit_seconds,omitzero"`
	Estimators       []Estimator `json:"estimators"`
	// Cases are ordered by system, and then by the levels of the sweeps.
	Cases []Case `json:"cases"`
}

// Score is the primary measure of a study's report.
type Score string

// The measures that can be primary.
const (
	ScoreFit        Score = "fit"
	ScoreImpulseFit Score = "impulse-fit"
	ScoreRMSE       Score = "rmse" // drawn on logarithmic axes
	ScoreCoverage   Score = "coverage"
	ScoreNLPD       Score = "nlpd"
)

// Estimator is one of a plan's estimators.
type Estimator struct {
	Label string `json:"label"`
	Spec  string `json:"spec"`
	// Digest is a hash of its definition, which distinguishes two versions under one label.
	Digest string `json:"digest"`
	// SpecDefinition and Tuning are those of catalogue.Entry, for the report's description of the methods.
	SpecDefinition string `json:"meaning,omitempty"`
	Tuning         string `json:"tuning,omitempty"`
	// Oracle reports that the model is selected by its fit to the test outputs.
	Oracle bool `json:"oracle,omitzero"`
	// Ablation is zero unless the estimator is one level of a swept expression.
	Ablation Ablation `json:"ablation,omitzero"`
}

// Ablation is one level of a value that is swept inside an estimator's expression.
type Ablation struct {
	// Group is the label that all the levels share.
	Group string `json:"group"`
	// Parameter is the name of the swept value.
	Parameter string `json:"parameter"`
	// Value is an expression, or a number as strconv.ParseFloat reads it.
	Value string `json:"value"`
}

// Case is one system at one level of every sweep.
type Case struct {
	// System is the system's label.
	System string `json:"system"`
	// SimulatorSpec is an external system as the experiment gives it, and otherwise empty.
	SimulatorSpec string `json:"simulator_spec,omitempty"`
	// Description describes the system, for the report's description of the methods.
	Description string `json:"description,omitempty"`
	// Measured reports that the data come from a file.
	Measured bool `json:"measured,omitzero"`
	// Axes are those on which a measured case's test outputs are drawn.
	Axes Axes `json:"axes,omitzero"`
	// Published holds results from the literature on a measured case's test record.
	Published []PublishedResult `json:"published,omitempty"`
	// Raw reports that the estimators neither centre nor scale the data.
	Raw     bool `json:"raw"`
	Runs    int  `json:"runs"`
	Samples int  `json:"samples"`
	// Settings are all the data settings that apply, swept or not.
	Settings []Setting `json:"settings,omitempty"`
	// Keys holds the key of each estimator's fits, in the plan's order.
	Keys []string `json:"keys"`
}

// PublishedResult is a test error that a publication reports.
type PublishedResult struct {
	Method string `json:"method" toml:"method"`
	// RMSE is in the units of the output.
	RMSE   float64 `json:"rmse" toml:"rmse"`
	Source string  `json:"source" toml:"source"`
}

// Axes holds the axis labels and the row offset for plotting a measured test record.
// They are not stored with a fit, whose key depends on the values of the data
// but not on their column names or row offset.
type Axes struct {
	// Output is the label of the y axis, and XLabel that of the x axis: time or row.
	Output string `json:"output"`
	XLabel string `json:"along"`
	// FirstRow is the file's row that is the record's row 0.
	FirstRow int `json:"first_row"`
}

// Setting is the value of one data setting, under its name in experiment files.
type Setting struct {
	Name string `json:"name"`
	// Value is a string such as low-pass, or a number as strconv.ParseFloat reads it.
	Value string `json:"value"`
	// Swept reports that the experiment has several levels of this setting.
	Swept bool `json:"swept,omitzero"`
}

// Setting returns the value of a data setting, or "" if the case has none.
func (c Case) Setting(name string) string {
	if i := slices.IndexFunc(c.Settings, func(s Setting) bool { return s.Name == name }); i >= 0 {
		return c.Settings[i].Value
	}
	return ""
}

// Uses reports whether the setting name is specific to one kind of input or noise,
// such as low-pass, and the case has that kind.
func (c Case) Uses(name string) bool {
	key, kind := systems.GetRequiredKind(name)
	return key != "" && c.Setting(key) == kind
}

// Label names a case among those of its plan, as in "S1 samples=200 snr=10".
func (c Case) Label() string {
	label := c.System
	for _, setting := range c.Settings {
		if setting.Swept {
			label += " " + setting.Name + "=" + setting.Value
		}
	}
	return label
}

// CountFits returns the number of fits in the plan.
func (p Plan) CountFits() int {
	total := 0
	for _, c := range p.Cases {
		total += c.Runs * len(c.Keys)
	}
	return total
}

// MaxFits is the limit on the number of fits in a plan.
const MaxFits = 10_000_000

func (p Plan) validate() error {
	if len(p.Cases) == 0 || len(p.Estimators) == 0 {
		return errors.New("it has no case or no estimator")
	}
	if !filepath.IsLocal(p.Name) || filepath.Base(p.Name) != p.Name {
		return fmt.Errorf("%q is not a file name", p.Name)
	}
	for _, c := range p.Cases {
		if len(c.Keys) != len(p.Estimators) || c.Runs < 1 || c.Runs > MaxFits {
			return fmt.Errorf("case %s has %d keys and %d runs", c.Label(), len(c.Keys), c.Runs)
		}
	}
	if p.CountFits() > MaxFits {
		return fmt.Errorf("it has %d fits, and the limit is %d", p.CountFits(), MaxFits)
	}
	return nil
}

// ListSweptSettings returns the names of the data settings that any case sweeps.
func (p Plan) ListSweptSettings() []string {
	var names []string
	for _, c := range p.Cases {
		for _, setting := range c.Settings {
			if setting.Swept && !slices.Contains(names, setting.Name) {
				names = append(names, setting.Name)
			}
		}
	}
	return names
}

// Provenance describes a process that stored fits. None of it is part of a
// fit's identity.
type Provenance struct {
	// Program is the program's version, and Platform its Go version, operating
	// system and architecture.
	Program  string `json:"program"`
	Platform string `json:"platform"`
	// CPU names the SIMD backend.
	CPU     string    `json:"cpu"`
	Host    string    `json:"host"`
	Process int       `json:"process"`
	Workers int       `json:"workers"`
	Started time.Time `json:"started"`
	// Name is the executable's name, and Command its arguments.
	Name    string   `json:"name"`
	Command []string `json:"command"`
}
