package block

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"montecarlo/estimators"
	"montecarlo/systems"
)

// nameComponents returns g, f, theta or transient for each component, numbered if there are several.
func (m cascade) nameComponents() map[*component]string {
	numbered := func(name string, index, count int) string {
		if count == 1 {
			return name
		}
		return name + strconv.Itoa(index+1)
	}
	names := map[*component]string{}
	for i, b := range m.branches {
		for input, g := range b.inputFilters {
			names[g] = numbered("g", input, len(b.inputFilters))
		}
		names[b.nonlinearity], names[b.outputFilter] = numbered("f", i, len(m.branches)), numbered("theta", i, len(m.branches))
	}
	for i, transient := range m.transients {
		names[transient] = numbered("transient", i, len(m.transients))
	}
	return names
}

// listHyperparameters returns the hyperparameters, then the coefficients. Restore needs the
// coefficients too, because a refit could reach another local optimum.
func listHyperparameters(m cascade, noise noiseModel) []estimators.Hyperparameter {
	var hyperparameters, coefficients []estimators.Hyperparameter
	add := func(name string, value float64) {
		hyperparameters = append(hyperparameters, estimators.Hyperparameter{Name: name, Value: value})
	}
	addCoefficient := func(name string, value float64) {
		coefficients = append(coefficients, estimators.Hyperparameter{Name: name, Value: value, Coefficient: true})
	}
	names := m.nameComponents()
	for _, c := range m.listComponents() {
		name, parameters := names[c], c.prior.parameters
		add(name+".size", float64(len(c.values)))
		add(name+".scale", math.Exp(parameters[logScale]))
		add(name+".rate", math.Exp(parameters[logRate]))
		add(name+".rho", math.Tanh(parameters[atanhCorrelation]))
		if c.grid == nil {
			add(name+".dead_time", float64(c.prior.deadTime))
		} else {
			addCoefficient(name+".first_knot", c.grid.lower)
			addCoefficient(name+".knot_spacing", c.grid.spacing)
		}
		for i, value := range c.values {
			addCoefficient(fmt.Sprintf("%s[%d]", name, i), value)
		}
	}
	addCoefficient("offset", m.intercept)
	addCoefficient("transient_count", float64(len(m.transients)))
	add("noise.order", float64(len(noise.reflections)))
	add("noise.scale", math.Sqrt(noise.variance))
	for i, reflection := range noise.reflections {
		add(fmt.Sprint("noise.pacf", i+1), reflection)
	}
	if noise.transientGain > 0 {
		add("noise.initial_gain", noise.transientGain)
		add("noise.initial_time", noise.transientTime)
	}
	return append(hyperparameters, coefficients...)
}

// hyperparameterReader looks up hyperparameters, and keeps its first error.
type hyperparameterReader struct {
	hyperparameters []estimators.Hyperparameter
	err             error
}

// read returns a value from lower to upper. After an error it returns lower.
func (r *hyperparameterReader) read(name string, lower, upper float64) float64 {
	value, found := estimators.Lookup(r.hyperparameters, name)
	switch {
	case !found:
		r.err = cmp.Or(r.err, fmt.Errorf("the hyperparameter %q is missing", name))
	case lower <= value && value <= upper:
		return value
	default:
		r.err = cmp.Or(r.err, fmt.Errorf("the hyperparameter %q is %v, and must be from %g to %g", name, value, lower, upper))
	}
	return lower
}

// maxMagnitude bounds a stored value in standardized units.
const maxMagnitude = 1e30

func (r *hyperparameterReader) readReal(name string) float64 {
	return r.read(name, -maxMagnitude, maxMagnitude)
}

func (r *hyperparameterReader) readPositive(name string) float64 {
	return r.read(name, 1/maxMagnitude, maxMagnitude)
}

func (r *hyperparameterReader) readComponent(c *component, name string, maxLags int) {
	minSize, maxSize := 1, maxLags
	if c.grid != nil {
		minSize, maxSize = minBasisSize, maxBasisSize
		c.grid = &knotGrid{r.readReal(name + ".first_knot"), r.readPositive(name + ".knot_spacing")}
	}
	c.values = make([]float64, int(r.read(name+".size", float64(minSize), float64(maxSize))))
	for i := range c.values {
		c.values[i] = r.readReal(fmt.Sprintf("%s[%d]", name, i))
	}
	c.prior = c.bounds().clamp(newPrior(r.readPositive(name+".scale"), r.readPositive(name+".rate"), r.read(name+".rho", -1, 1)))
	if c.grid == nil {
		c.prior.deadTime = int(r.read(name+".dead_time", 0, float64(len(c.values)-1)))
	}
}

func (r *hyperparameterReader) readNoise() noiseModel {
	scale := r.readPositive("noise.scale")
	noise := noiseModel{variance: scale * scale}
	for i := range int(r.read("noise.order", 0, maxNoiseOrder)) {
		noise.reflections = append(noise.reflections, r.read(fmt.Sprint("noise.pacf", i+1), -maxReflection, maxReflection))
	}
	if _, found := estimators.Lookup(r.hyperparameters, "noise.initial_gain"); found {
		noise.transientGain, noise.transientTime = r.readPositive("noise.initial_gain"), r.readPositive("noise.initial_time")
	}
	return noise
}

// Restore implements estimators.Restorer, for the estimator that a model's Summary.Structure names.
func (e Estimator) Restore(ctx context.Context, identification systems.Record, hyperparameters []estimators.Hyperparameter) (estimators.Model, error) {
	if err := e.validate(); err != nil {
		return nil, err
	}
	if e.Structure == AutoStructure {
		return nil, errors.New("cannot restore a block-oriented model with structure=auto; set structure to that of the fitted model")
	}
	s, err := newScaling(identification)
	if err != nil {
		return nil, err
	}
	reader, impulses := hyperparameterReader{hyperparameters: hyperparameters}, make([][]float64, len(s.inputs))
	m := newCascade(e.Structure, impulses, nil)
	p := e.newProblem(identification, s)
	if reader.read("transient_count", 0, float64(p.data.experimentCount)) > 0 {
		m.transients = cloneAll(slices.Repeat([]*component{{}}, p.data.experimentCount))
	}
	names := m.nameComponents()
	for _, c := range m.listComponents() {
		reader.readComponent(c, names[c], e.computeLagBound())
	}
	m.intercept = reader.readReal("offset")
	noise := reader.readNoise()
	if reader.err != nil {
		return nil, reader.err
	}
	m.assignOffsets()
	model, err := newModel(ctx, e, s, p, m, noise)
	if err != nil {
		return nil, err
	}
	return model, nil
}
