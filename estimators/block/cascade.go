package block

import (
	"slices"

	"montecarlo/internal/simd"
)

// component is the coefficients of one filter or nonlinearity, with their prior.
type component struct {
	values []float64
	prior  prior
	// grid holds the knots of a nonlinearity, and is nil for a filter.
	grid *knotGrid
	// offset is the index of values[0] among the cascade's parameters.
	offset int
	// tailPrecision is the result of computeTailPrecision, or 0 before the first iteration.
	tailPrecision float64
}

func newFilter(response []float64) *component {
	return &component{values: slices.Clone(response), prior: estimateFilterPrior(response)}
}

func (c *component) clone() *component {
	if c == nil {
		return nil
	}
	clone := *c
	clone.values = slices.Clone(c.values)
	return &clone
}

func cloneAll(components []*component) []*component {
	var clones []*component
	for _, c := range components {
		clones = append(clones, c.clone())
	}
	return clones
}

func (c *component) end() int { return c.offset + len(c.values) }

func (c *component) bounds() priorBounds {
	if c.grid != nil {
		return splineBounds
	}
	return filterBounds
}

// branch is θ ⊗ f(Σ_j g_j ⊗ u_j). An absent block is the identity.
type branch struct {
	// inputFilters holds g_j for each input. Without them, f is applied to one input.
	inputFilters []*component
	input        int
	nonlinearity *component
	outputFilter *component
}

// countHistoryRows returns the number of past samples that the output filter reads.
func (b branch) countHistoryRows() int {
	if b.outputFilter == nil {
		return 0
	}
	return len(b.outputFilter.values) - 1
}

// branchSignals are x = Σ_j g_j ⊗ u_j, v = f(x) and f′(x) on a chunk and on the countHistoryRows
// rows before it.
type branchSignals struct{ x, v, slope []float64 }

// filterInputs returns the argument x of the nonlinearity; see branchSignals.
func (b branch) filterInputs(d *dataset, c chunk) []float64 {
	start := c.start - b.countHistoryRows()
	if b.inputFilters == nil {
		return d.inputs[b.input][start:c.end]
	}
	x := make([]float64, c.end-start)
	for j, g := range b.inputFilters {
		addConvolution(x, g.values, d.inputs[j][:c.end])
	}
	return x
}

// collectArguments returns the argument x of the nonlinearity at each sample.
func (b branch) collectArguments(d *dataset) []float64 {
	arguments := make([]float64, 0, d.sampleCount)
	for _, c := range d.chunks {
		x := b.filterInputs(d, c)[b.countHistoryRows():]
		d.forEachSample(c, func(i, _ int) { arguments = append(arguments, x[i]) })
	}
	return arguments
}

func (b branch) computeSignals(d *dataset, c chunk) branchSignals {
	x := b.filterInputs(d, c)
	if b.nonlinearity == nil {
		return branchSignals{x: x, v: x}
	}
	s := branchSignals{x, make([]float64, len(x)), make([]float64, len(x))}
	for i, value := range x {
		s.v[i], s.slope[i] = b.nonlinearity.grid.evaluate(b.nonlinearity.values, value)
	}
	return s
}

// addConvolution adds response ⊗ signal to dst. The last samples of dst and signal are simultaneous.
func addConvolution(dst, response, signal []float64) {
	cpu := simd.Active()
	for lag, tap := range response {
		cpu.AddScaled(dst, tap, signal[len(signal)-len(dst)-lag:])
	}
}

// cascade is a block-oriented model in standardized units: an intercept plus a
// sum of branches and transients. Its parameters are its components' values, then the intercept.
type cascade struct {
	branches []branch
	// transients is nil, or holds the response to the unknown initial conditions
	// of each experiment in the identification record.
	transients []*component
	intercept  float64
}

func (m cascade) structure() Structure {
	switch b := m.branches[0]; {
	case b.nonlinearity == nil:
		return Linear
	case b.outputFilter == nil:
		return Wiener
	case b.inputFilters == nil:
		return Hammerstein
	default:
		return WienerHammerstein
	}
}

func (m cascade) clone() cascade {
	m.branches = slices.Clone(m.branches)
	for i, b := range m.branches {
		m.branches[i] = branch{cloneAll(b.inputFilters), b.input, b.nonlinearity.clone(), b.outputFilter.clone()}
	}
	m.transients = cloneAll(m.transients)
	return m
}

// listComponents returns the components in the order of the parameters.
func (m cascade) listComponents() []*component {
	var components []*component
	for _, b := range m.branches {
		components = append(append(components, b.inputFilters...), b.nonlinearity, b.outputFilter)
	}
	return slices.DeleteFunc(append(components, m.transients...), func(c *component) bool { return c == nil })
}

// listFilters returns each g and θ.
func (m cascade) listFilters() []*component {
	return slices.DeleteFunc(m.listComponents(), func(c *component) bool { return c.grid != nil || slices.Contains(m.transients, c) })
}

// forEachTransientTap calls visit with each transient's taps that lie in a chunk,
// and their indices in it.
func (m cascade) forEachTransientTap(d *dataset, c chunk, visit func(transient *component, tap, i int)) {
	if m.transients == nil {
		return
	}
	transient := m.transients[c.experiment]
	for t := c.start; t < c.end && int(d.elapsed[t]) < len(transient.values); t++ {
		visit(transient, int(d.elapsed[t]), t-c.start)
	}
}

// subtractTransients returns the dataset without the transients in its output.
func (m cascade) subtractTransients(d *dataset) *dataset {
	if m.transients == nil {
		return d
	}
	result := *d
	result.output = slices.Clone(d.output)
	for _, c := range d.chunks {
		m.forEachTransientTap(d, c, func(transient *component, tap, i int) {
			result.output[c.start+i] = d.output[c.start+i] - transient.values[tap]
		})
	}
	return &result
}

// assignOffsets numbers the parameters. It must follow any change of a component's size.
func (m cascade) assignOffsets() {
	offset := 0
	for _, c := range m.listComponents() {
		c.offset, offset = offset, offset+len(c.values)
	}
}

func (m cascade) countParameters() int {
	count := 1
	for _, c := range m.listComponents() {
		count += len(c.values)
	}
	return count
}

// addStep returns the cascade with step added to its parameters.
func (m cascade) addStep(step []float64) cascade {
	m = m.clone()
	for _, c := range m.listComponents() {
		simd.Active().AddScaled(c.values, 1, step[c.offset:])
	}
	m.intercept += step[m.countParameters()-1]
	return m
}

// simulate returns the noiseless output at each row of a chunk, without transients.
func (m cascade) simulate(d *dataset, c chunk) []float64 {
	output := slices.Repeat([]float64{m.intercept}, c.length())
	for _, b := range m.branches {
		response := []float64{1}
		if b.outputFilter != nil {
			response = b.outputFilter.values
		}
		addConvolution(output, response, b.computeSignals(d, c).v)
	}
	return output
}

// computeResiduals returns the output errors on each chunk, with 0 at unmeasured rows.
func (m cascade) computeResiduals(d *dataset) [][]float64 {
	residuals := make([][]float64, len(d.chunks))
	for k, c := range d.chunks {
		residuals[k] = m.simulate(d, c)
		m.forEachTransientTap(d, c, func(transient *component, tap, i int) { residuals[k][i] += transient.values[tap] })
		for i, predicted := range residuals[k] {
			residuals[k][i] = 0
			if t := c.start + i; d.runLength[t] != unmeasured {
				residuals[k][i] = d.output[t] - predicted
			}
		}
	}
	return residuals
}

// newCascade returns a cascade whose nonlinearities are the identity. responses
// holds a filter per input: θ for Hammerstein, and otherwise g. outputResponse
// is θ for WienerHammerstein.
func newCascade(structure Structure, responses [][]float64, outputResponse []float64) cascade {
	if structure == Hammerstein {
		var m cascade
		for input, response := range responses {
			m.branches = append(m.branches, branch{input: input, nonlinearity: newIdentity(), outputFilter: newFilter(response)})
		}
		return m
	}
	var b branch
	for _, response := range responses {
		b.inputFilters = append(b.inputFilters, newFilter(response))
	}
	if structure != Linear {
		b.nonlinearity = newIdentity()
	}
	if structure == WienerHammerstein {
		b.outputFilter = newFilter(outputResponse)
	}
	return cascade{branches: []branch{b}}
}

// listInputResponses returns the taps of each input filter g.
func (m cascade) listInputResponses() [][]float64 {
	var responses [][]float64
	for _, g := range m.branches[0].inputFilters {
		responses = append(responses, g.values)
	}
	return responses
}
