package spec

import "montecarlo/estimators"

// maxCandidateCount limits the combinations that an expression's ranges may have.
const maxCandidateCount = 1000

// integerRange is an integer that is left to be chosen, such as plain(1..50).
type integerRange struct {
	*node
	// name is the name that the expression gives the range, or else the key of its argument.
	name string
}

// buildFamily builds the expression once for each combination of its ranges. The first range
// indexes the sweep. The order is a reflected Gray code, so consecutive members differ by 1 in one
// range.
func buildFamily(c *compiler, root *node) estimators.Sweep {
	sweep, count := estimators.Sweep{Name: c.ranges[0].name}, 1
	for _, r := range c.ranges {
		if count *= r.size(); count > maxCandidateCount {
			c.failf(r.offset, "the ranges make more than %d candidates", maxCandidateCount)
			return sweep
		}
	}
	for index := range count {
		member := *c
		member.result, member.priorTexts = &Compiled{text: c.result.text}, map[string]string{}
		var integers []estimators.Hyperparameter
		for _, r := range c.ranges {
			value := int(r.low) + index%r.size()
			if index /= r.size(); index%2 == 1 {
				value = int(r.low+r.high) - value
			}
			member.rangeValues = append(member.rangeValues, value)
			integers = append(integers, estimators.Hyperparameter{Name: r.name, Value: float64(value)})
		}
		t := member.buildEstimator(root)
		if c.err = member.err; c.err != nil {
			return sweep
		}
		// All members are fitted to the same rows, so Structure must name the whole family for Restore
		// to select those rows.
		network := t.estimator.(estimators.Network)
		network.Structure = c.result.root.text
		sweep.Values, sweep.Networks = append(sweep.Values, member.rangeValues[0]), append(sweep.Networks, network)
		sweep.OtherValues = append(sweep.OtherValues, integers[1:])
	}
	return sweep
}

func (r integerRange) size() int { return int(r.high-r.low) + 1 }
