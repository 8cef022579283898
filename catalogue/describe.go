package catalogue

import (
	"fmt"
	"slices"

	"montecarlo/estimators"
	"montecarlo/estimators/auto"
	"montecarlo/estimators/block"
	"montecarlo/estimators/ensemble"
	"montecarlo/estimators/parametric"
	"montecarlo/estimators/solver"
	"montecarlo/estimators/spec"
)

const byLikelihood = "by maximum marginal likelihood"

// describeDefinition returns the definition of expression if it is a bare name, and otherwise "".
func (c *Catalogue) describeDefinition(expression string) string {
	for _, alias := range c.language.Aliases() {
		if alias.Name == expression {
			return fmt.Sprintf("%s (%s)", alias.Expression, alias.Doc)
		}
	}
	for _, function := range c.language.Functions() {
		if function.Name == expression && slices.Contains(c.addedNames, function.Name) {
			return fmt.Sprintf("our own code (%s)", function.Doc)
		}
	}
	if expression == autoName {
		return "a selection among kernels, block-oriented and low-order models, and models of past outputs"
	}
	return ""
}

// describeTuning returns how hyperparameters are selected, or "" for user code and for
// an estimator that has none.
func describeTuning(compiled *spec.Compiled) string {
	if sweep, ok := compiled.Oracle.(estimators.Sweep); ok {
		return describeCriterion(sweep.Networks[0])
	}
	switch e := compiled.Estimator.(type) {
	case estimators.Network:
		return describeCriterion(e)
	case estimators.MarginalLikelihoodSelector:
		if criterion := describeCriterion(e.Networks[0]); criterion != byLikelihood {
			return criterion + ", and the integers among them " + byLikelihood
		}
		return byLikelihood
	case auto.Estimator:
		return "by marginal likelihood, or by held-out simulation error where that is clearly lower"
	case block.Estimator:
		return byLikelihood
	case parametric.Selector:
		return "by the Bayesian information criterion"
	case ensemble.Estimator:
		return "by the error of free runs on held-out identification data"
	case estimators.LeastSquares:
		if len(e.Memories) > 1 {
			return "by the Bayesian information criterion"
		}
	}
	return ""
}

func describeCriterion(n estimators.Network) string {
	if n.Criterion == solver.LeaveOneOut {
		return "by leave-one-out cross-validation"
	}
	return byLikelihood
}
