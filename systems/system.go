package systems

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"montecarlo/internal/label"
	"montecarlo/internal/suggest"
)

// revision is part of every identity. Raise it with any change to the data
// that existing settings give.
const revision = 1

// MaxInputCount is the largest number of inputs of a simulated system.
const MaxInputCount = 16

// System is a family of plants, of which each run draws one.
type System struct {
	// Name labels the system in tables and figures.
	Name string
	// Description says in a phrase what it is.
	Description string
	// Version identifies a user's code. It is part of the identity, but does not
	// affect the random streams.
	Version string

	// definition seeds the random streams and starts the Identity. Unlike Name, it excludes the label.
	definition string
	inputCount int
	// usedPlantKeys are those of plantKeys that the system reads.
	usedPlantKeys []string
	drawPlant     func(Settings, randomStreams) plant
}

// Simulator returns the noiseless output for each sample of inputs, which holds
// one signal per input. It starts from rest; the first 10,000 outputs are discarded.
//
// A run calls it twice with the same seed, which is below 2³¹: for the identification
// input and for the test input. It may be called from several goroutines at once.
type Simulator func(ctx context.Context, seed uint64, inputs [][]float64) ([]float64, error)

// New returns a system that has 1 to MaxInputCount inputs. Its name selects its random streams.
func New(name, description string, inputCount int, simulate Simulator) System {
	drawPlant := func(_ Settings, draws randomStreams) plant {
		seed := draws.open("simulator seed").Uint64N(1 << 31)
		return plant{simulate: func(ctx context.Context, inputs [][]float64, n int) ([]float64, error) {
			copies := make([][]float64, len(inputs)) // simulate may modify its inputs
			for i, input := range inputs {
				copies[i] = slices.Clone(input)
			}
			y, err := simulate(ctx, seed, copies)
			if err != nil {
				return nil, err
			}
			if len(y) != len(inputs[0]) {
				return nil, fmt.Errorf("the simulator returned %d outputs for %d input samples", len(y), len(inputs[0]))
			}
			return y[len(y)-n:], checkBounded(y)
		}}
	}
	return System{Name: name, Description: description, definition: name, inputCount: inputCount, drawPlant: drawPlant}
}

// Resolve returns the system that spec denotes: a formula, or the name
// of a built-in or added system. Either may follow "Label=".
func Resolve(spec string, added ...System) (System, error) {
	name, text, err := label.Split(spec)
	if err != nil {
		return System{}, fmt.Errorf("system %q: %w", spec, err)
	}
	system, err := resolveUnlabelled(text, slices.Concat(Builtin(), added))
	system.Name = cmp.Or(name, system.Name)
	return system, err
}

func resolveUnlabelled(text string, named []System) (System, error) {
	if strings.ContainsAny(text, "[(+*/^") {
		system, err := parseFormula(text)
		if err != nil {
			return System{}, fmt.Errorf("system %q: %w", text, err)
		}
		return system, nil
	}
	var names []string
	for _, system := range named {
		if strings.EqualFold(system.Name, text) {
			return system, nil
		}
		names = append(names, system.Name)
	}
	return System{}, suggest.NewUnknownNameError("system", text, names)
}

// Identity is the same for two systems and their settings only if they give
// the same data. It omits settings that are at their default, so a release
// that adds a setting keeps the identity of every stored fit.
func (s System) Identity(settings Settings) string {
	parts := []string{s.definition, fmt.Sprint("revision=", revision)}
	if s.Version != "" {
		parts = append(parts, s.Version)
	}
	return strings.Join(append(parts, settings.listChanges()...), "; ")
}

// Uses reports whether the value of the setting with a key affects the system's
// data, given the other settings.
func (s System) Uses(key string, settings Settings) bool {
	if choice, kind := GetRequiredKind(key); choice != "" {
		return settings.Get(choice) == kind
	}
	if settings.responses != nil && slices.Contains(randomResponseKeys, key) {
		// The file replaces θ, but not the first block of a Wiener-Hammerstein system.
		return key != normKey && s.definition == wienerHammersteinName
	}
	return !slices.Contains(plantKeys, key) || slices.Contains(s.usedPlantKeys, key)
}

// Generate is GenerateContext without cancellation.
func (s System) Generate(settings Settings, seed uint64, run int) (Dataset, error) {
	return s.GenerateContext(context.Background(), settings, seed, run)
}

// GenerateContext returns the data of a run, counted from 0. The test record has
// no noise and no feedback.
func (s System) GenerateContext(ctx context.Context, settings Settings, seed uint64, run int) (Dataset, error) {
	if run < 0 {
		return Dataset{}, fmt.Errorf("run %d is negative", run)
	}
	if err := settings.Check(run + 1); err != nil {
		return Dataset{}, err
	}
	if !s.Uses(feedbackKey, settings) {
		settings.Feedback = 0
	}
	draws := randomStreams{seed, s.definition, run}
	data, err := generator{settings, draws, s.drawPlant(settings, draws), s.inputCount}.generateDataset(ctx)
	if err != nil {
		return Dataset{}, fmt.Errorf("system %s: %w", s.Name, err)
	}
	return data, nil
}
