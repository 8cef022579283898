package block

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// LagLimitFlag marks a model with a filter that the limit on lags truncates.
const LagLimitFlag = "filter length at the lag limit"

const (
	// A filter of maxLags taps counts as truncated if its last tenth holds more than
	// truncatedTailFraction of its energy.
	truncatedTailFraction = 1e-3
	// minDistortion is the relative deviation from a straight line below which f
	// does not separate g from θ.
	minDistortion = 0.01
)

func listFlags(m cascade, maxLags int) []string {
	for _, c := range m.listFilters() {
		tail := c.values[len(c.values)*9/10:]
		if len(c.values) >= maxLags && floats.Dot(tail, tail) > truncatedTailFraction*floats.Dot(c.values, c.values) {
			return []string{LagLimitFlag}
		}
	}
	return nil
}

// describeSelection compares the best candidates of the structures, which are sorted by score.
func describeSelection(bestPerStructure []*candidate, sampleCount int) []string {
	var differences []string
	for _, c := range bestPerStructure[1:] {
		if !math.IsInf(c.score, 1) {
			differences = append(differences, fmt.Sprintf("%s by %.1f", c.structure(), c.score-bestPerStructure[0].score))
		}
	}
	if differences == nil {
		return nil
	}
	return []string{fmt.Sprintf("The %s structure has the highest penalized likelihood on %d samples; in nats it exceeds that of %s.",
		bestPerStructure[0].structure(), sampleCount, strings.Join(differences, ", "))}
}

func describeLinearity(m cascade, gains []linearGain) []string {
	if m.structure() == WienerHammerstein && gains[0].distortion < minDistortion {
		return []string{"The nonlinearity is within 1% of a straight line, so the data determine only the product of the two filters."}
	}
	return nil
}

func describeDisturbance(m cascade, noise noiseModel) []string {
	notes := []string{"The noise is modelled as white."}
	if order := len(noise.reflections); order > 0 {
		notes[0] = fmt.Sprintf("The noise is modelled as autoregressive of order %d.", order)
	}
	if m.transients != nil {
		notes = append(notes, "The response to the unknown initial conditions is estimated, and is left out of predictions.")
	}
	if noise.transientGain > 0 {
		rowCount := math.Ceil(noise.transientTime * math.Log(noise.transientGain))
		notes = append(notes, fmt.Sprintf("Unknown initial conditions reduce the weight of the first %.0f rows of each record.", rowCount))
	}
	return notes
}
