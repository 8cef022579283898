package analysis

import (
	"slices"
	"sort"

	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

// The estimators of the paper's Figure 1.
const (
	oracleSpec = "gaussian-oracle"
	nssSpec    = "nss"
)

// The paper states its findings without numbers. These thresholds interpret them.
const (
	GoodMedianFit = 90 // the smallest median fit of an estimator that does well
	PoorFit       = 80 // a run is poor if its fit is below this, or if it failed
	FewPercent    = 10 // the largest percentage of poor runs of an estimator that does well
	ManyPercent   = 25 // the smallest percentage of poor runs that counts as "many"
	OftenPercent  = 50 // the smallest percentage of runs with a small m that counts as "often"
	SmallMemory   = 15 // the largest memory m that counts as small; the candidates go up to 50
	MinClaimRuns  = 20 // the smallest run count on which a claim is tested
)

// ClaimKind is the rule by which a claim is tested.
type ClaimKind int

// The rules.
const (
	PerformsWell ClaimKind = iota
	IsOftenPoor
	OftenChoosesSmallMemory
)

// Finding is the result of testing a claim.
type Finding string

// The findings.
const (
	Holds       Finding = "holds"
	DoesNotHold Finding = "does not hold"
	TooFewRuns  Finding = "too few runs"
)

// Claim is a statement of the paper's section 4.3, tested on one series.
type Claim struct {
	Text    string
	Kind    ClaimKind
	Series  *Series
	Finding Finding
	// Median is that of the fit, and Count the number of poor runs among Total.
	// For OftenChoosesSmallMemory they describe the chosen m and the small choices.
	Median       float64
	Count, Total int
}

// CanHaveClaims reports whether a plan derives from the built-in Figure 1, and
// keeps at least one of its systems and one of its estimators.
func CanHaveClaims(plan store.Plan) bool {
	return plan.Name == experiment.Default &&
		(hasSystem(plan, "S1") || hasSystem(plan, "S2")) && (hasEstimator(plan, oracleSpec) || hasEstimator(plan, nssSpec))
}

// EvaluateClaims tests each claim whose system and estimator are selected and
// have fits. It returns nil unless the study is the built-in Figure 1, scored by fit.
func EvaluateClaims(study *Study) []Claim {
	if !CanHaveClaims(study.Results.Plan) || study.Metric.Score != store.ScoreFit {
		return nil
	}
	var claims []Claim
	all := study.ListSeries()
	for _, c := range []struct {
		text, system, spec string
		kind               ClaimKind
	}{
		{"Gaussian oracle: satisfactory on S1", "S1", oracleSpec, PerformsWell},
		{"Gaussian oracle: poor in many S2 runs", "S2", oracleSpec, IsOftenPoor},
		{"The oracle often picks a small m (S2)", "S2", oracleSpec, OftenChoosesSmallMemory},
		{"NSS does well on S1", "S1", nssSpec, PerformsWell},
		{"NSS does well on S2", "S2", nssSpec, PerformsWell},
	} {
		i := slices.IndexFunc(all, func(s *Series) bool { return isBuiltinSystem(s.Case.Case, c.system) && s.Estimator.Spec == c.spec })
		if i >= 0 && len(all[i].Fits) > 0 {
			claims = append(claims, evaluateClaim(c.text, c.kind, all[i]))
		}
	}
	return claims
}

func evaluateClaim(text string, kind ClaimKind, s *Series) Claim {
	c := Claim{Text: text, Kind: kind, Series: s, Finding: DoesNotHold}
	c.Median, c.Count, c.Total = s.Scores.Median(), s.CountFailed()+sort.SearchFloat64s(s.Scores, PoorFit), len(s.Fits)
	var holds bool
	switch kind {
	case PerformsWell:
		holds = c.Median >= GoodMedianFit && 100*c.Count <= FewPercent*c.Total
	case IsOftenPoor:
		holds = 100*c.Count >= ManyPercent*c.Total
	case OftenChoosesSmallMemory:
		choices := s.CollectOracleChoices()
		c.Median, c.Count, c.Total = choices.Median(), sort.SearchFloat64s(choices, SmallMemory+1), len(choices)
		holds = c.Total > 0 && 100*c.Count >= OftenPercent*c.Total
	}
	if len(s.Fits) < MinClaimRuns {
		c.Finding = TooFewRuns
	} else if holds {
		c.Finding = Holds
	}
	return c
}

// isBuiltinSystem reports whether c is the built-in system called name, without a
// sweep. It compares descriptions, since another system may have the same label.
func isBuiltinSystem(c store.Case, name string) bool {
	builtin, err := systems.Resolve(name)
	return err == nil && c.Label() == builtin.Name && c.Description == builtin.Description
}

// HasPaperDesign reports whether a plan has exactly the systems and estimators of the paper's Figure 1.
func HasPaperDesign(plan store.Plan) bool {
	return len(plan.Cases) == 2 && hasSystem(plan, "S1") && hasSystem(plan, "S2") &&
		len(plan.Estimators) == 2 && hasEstimator(plan, oracleSpec) && hasEstimator(plan, nssSpec)
}

func hasSystem(plan store.Plan, name string) bool {
	return slices.ContainsFunc(plan.Cases, func(c store.Case) bool { return isBuiltinSystem(c, name) })
}

func hasEstimator(plan store.Plan, spec string) bool {
	return slices.ContainsFunc(plan.Estimators, func(e store.Estimator) bool { return e.Spec == spec })
}

// ListNonPaperSettings returns the settings of a case that differ from the paper's.
// They include raw=false if the data are standardized.
func ListNonPaperSettings(c *Case) []store.Setting {
	paper := systems.Defaults()
	settings := slices.DeleteFunc(slices.Clone(c.Settings), func(s store.Setting) bool { return s.Value == paper.Get(s.Name) })
	if !c.Raw {
		settings = append(settings, store.Setting{Name: "raw", Value: "false"})
	}
	return settings
}
