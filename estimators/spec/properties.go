package spec

import (
	"errors"
	"slices"
)

// CheckStatus says whether a kernel has a property.
type CheckStatus int

// The statuses, from best to worst.
const (
	Yes CheckStatus = iota
	Inconclusive
	No
)

// CheckResult is the result of checking a property of a kernel, with its derivation.
type CheckResult struct {
	Status CheckStatus
	// Numerical reports that Status rests on numerical tests, and not on a proof.
	Numerical bool
	// Steps are the derivation, from the subexpressions to the whole expression.
	Steps []Step

	failure Step // the first that gave No
}

// Step is one fact about a part of an expression.
type Step struct {
	Part, Reason string

	offset int
}

// CheckValidity tells whether the kernel is symmetric and positive semidefinite for a
// system with the given number of inputs. An estimator with no kernel gives Inconclusive.
func (c *Compiled) CheckValidity(inputs int) CheckResult {
	if c.root.valid == nil {
		return CheckResult{Status: Inconclusive}
	}
	return c.root.valid(inputs)
}

// CheckStability tells whether the kernel's space holds only BIBO stable systems, by
// Propositions 10 to 12 of the paper. It takes the kernel to be valid.
func (c *Compiled) CheckStability() CheckResult {
	if c.root.stable == nil {
		return CheckResult{Status: Inconclusive}
	}
	return c.root.stable()
}

// ValidationError returns, if CheckValidity gives No, the counterexample and its position.
func (c *Compiled) ValidationError(inputs int) error {
	if result := c.CheckValidity(inputs); result.Status == No {
		return &syntaxError{c.text, result.failure.offset, errors.New("this is " + result.failure.Reason)}
	}
	return nil
}

// newProvedResult returns Yes for part, with reason as its proof.
func newProvedResult(part, reason string) CheckResult {
	return CheckResult{Steps: []Step{{Part: part, Reason: reason}}}
}

// newNumericalResult returns the result of a numerical test, which may have found a counterexample.
func newNumericalResult(c *call, failure error, success string) CheckResult {
	if failure == nil {
		return CheckResult{Numerical: true, Steps: []Step{{Part: c.formatText(), Reason: success}}}
	}
	step := Step{c.formatText(), failure.Error(), c.node.offset}
	return CheckResult{Status: No, Numerical: true, Steps: []Step{step}, failure: step}
}

// combineResults returns the conjunction of results: the worst status, and all steps.
func combineResults(results ...CheckResult) CheckResult {
	var sum CheckResult
	for _, result := range results {
		if result.Status > sum.Status {
			sum.Status, sum.failure = result.Status, result.failure
		}
		sum.Numerical = sum.Numerical || result.Numerical
		for _, step := range result.Steps {
			if !slices.Contains(sum.Steps, step) {
				sum.Steps = append(sum.Steps, step)
			}
		}
	}
	return sum
}

// conclude adds the conclusion that follows if the status is Yes.
func (c CheckResult) conclude(part, reason string) CheckResult {
	if c.Status != Yes {
		return c
	}
	return combineResults(c, newProvedResult(part, reason))
}

// makeFailureInconclusive turns No into Inconclusive, for a condition that is sufficient but not
// necessary.
func (c CheckResult) makeFailureInconclusive() CheckResult {
	c.Status = min(c.Status, Inconclusive)
	return c
}

func combineValidity(terms []term, inputs int) CheckResult {
	var result CheckResult
	for _, t := range terms {
		result = combineResults(result, t.valid(inputs))
	}
	return result
}

func combineStability(terms []term) CheckResult {
	var result CheckResult
	for _, t := range terms {
		result = combineResults(result, t.stable())
	}
	return result
}
