package tune

import (
	"cmp"
	"math"
	"slices"

	"montecarlo/estimators/kernel"
)

// scanFrequencies looks for resonances whose basins are too narrow for sampled starts. It scans
// each Frequency through the best optimum, and again with every Damping at its sampled maximum.
func (m *multistart) scanFrequencies(starts *sampler) error {
	if math.IsInf(m.getBest().Value, 1) {
		return nil
	}
	for _, frequency := range m.transform.listCoordinates(kernel.Frequency) {
		optimum := m.getBest().X
		bases, narrow := [][]float64{optimum}, slices.Clone(optimum)
		for _, damping := range m.transform.listCoordinates(kernel.Damping) {
			narrow[damping] = max(narrow[damping], starts.upper[damping])
		}
		if !slices.Equal(narrow, optimum) {
			bases = append(bases, narrow)
		}
		for _, base := range bases {
			if err := m.scanFrequency(starts, base, frequency); err != nil {
				return err
			}
		}
	}
	return nil
}

// scanFrequency evaluates a grid in one coordinate through base, and descends from its lowest local minima.
func (m *multistart) scanFrequency(starts *sampler, base []float64, coordinate int) error {
	base, err := m.restoreTermWeights(starts, base)
	if err != nil {
		return err
	}
	lower, width := starts.lower[coordinate], starts.upper[coordinate]-starts.lower[coordinate]
	grid := make([]iterate, config.scanPointCount)
	for i := range grid {
		grid[i].x = slices.Clone(base)
		grid[i].x[coordinate] = lower + width*(float64(i)+0.5)/float64(len(grid))
		if grid[i].value, err = m.Evaluate(grid[i].x); err != nil {
			return err
		}
	}
	var minima []iterate
	for i, point := range grid {
		if point.value <= min(grid[max(i-1, 0)].value, grid[min(i+1, len(grid)-1)].value) {
			minima = append(minima, point)
		}
	}
	slices.SortStableFunc(minima, func(a, b iterate) int { return cmp.Compare(a.value, b.value) })
	for i := 0; err == nil && i < min(len(minima), config.scanStarts); i++ {
		err = m.addStart(minima[i].x)
	}
	return err
}

// restoreTermWeights returns x with the weights that lie outside the sampled box moved towards
// it, until the criterion changes by scanEffect. A frequency has no effect on a term of weight zero.
func (m *multistart) restoreTermWeights(starts *sampler, x []float64) ([]float64, error) {
	x = slices.Clone(x)
	for _, weight := range m.transform.listCoordinates(kernel.Weight) {
		nearest := starts.clampToBox(x, weight)
		if nearest == x[weight] {
			continue
		}
		initial, err := m.Evaluate(x)
		for value := initial; err == nil && math.Abs(value-initial) < config.scanEffect && x[weight] != nearest; {
			x[weight] = min(max(nearest, x[weight]-1), x[weight]+1)
			value, err = m.Evaluate(x)
		}
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

// moveOffFrequencyBounds returns x with each Frequency that lies on a bound moved inside by
// basinRadius. At 0 and π a cosine has no slope, so a descent could not leave them.
func moveOffFrequencyBounds(transform *Transform, x []float64) []float64 {
	x = slices.Clone(x)
	for coordinate, i := range transform.parameterIndex {
		if lower, upper := transform.Lower[coordinate], transform.Upper[coordinate]; transform.Parameters[i].Role == kernel.Frequency {
			if x[coordinate] < lower+boundTolerance {
				x[coordinate] = lower + config.basinRadius
			} else if x[coordinate] > upper-boundTolerance {
				x[coordinate] = upper - config.basinRadius
			}
		}
	}
	return x
}
