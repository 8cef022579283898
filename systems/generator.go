package systems

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"montecarlo/internal/numeric"
)

// warmUpLength is the number of samples for which the input runs before the first
// measured output. The transient of the slowest allowed pole decays within it.
const warmUpLength = 10_000

// generator makes the records of one run.
type generator struct {
	settings   Settings
	draws      randomStreams
	plant      plant
	inputCount int
}

func (g generator) generateDataset(ctx context.Context) (Dataset, error) {
	reference := g.drawInputs("identification", g.settings.Samples, 1)
	identification, err := g.simulateRecord(ctx, "identification", reference)
	if err != nil {
		return Dataset{}, err
	}
	test, err := g.simulateRecord(ctx, "test", g.drawInputs("test", g.settings.TestSamples, g.settings.TestAmplitude))
	if err != nil {
		return Dataset{}, err
	}
	rows := identification.Measured(0)
	y := numeric.GatherRows(identification.Output, rows)
	noiseStdDev := math.Sqrt(g.settings.NoiseVariance)
	if g.settings.SNR > 0 {
		noiseStdDev = math.Sqrt(stat.PopVariance(y, nil) / g.settings.SNR)
	}
	if g.settings.Feedback > 0 {
		noise := g.settings.drawNoiseWithWarmUp(g.draws, len(y))
		floats.Scale(noiseStdDev, noise)
		gain := g.settings.Feedback * computeUltimateGain(g.plant.response)
		u, closedLoopOutput := simulateClosedLoop(g.plant.response, gain, reference[0], noise)
		identification = g.newRecord([][]float64{u}, closedLoopOutput[warmUpLength:])
	} else {
		floats.AddScaled(y, noiseStdDev, g.settings.drawNoise(g.draws, len(y)))
		for i, row := range rows {
			identification.Output[row] = y[i]
		}
	}
	return Dataset{identification, Test{Record: test, ImpulseResponse: g.plant.response}, identification.Times != nil}, nil
}

// drawInputs returns the independent inputs of the named record: the warm-up, then n samples.
func (g generator) drawInputs(recordName string, n int, amplitude float64) [][]float64 {
	inputs := make([][]float64, g.inputCount)
	for i := range inputs {
		streamName := recordName + " input"
		if i > 0 {
			streamName += fmt.Sprint(" ", i+1)
		}
		inputs[i] = g.settings.drawInput(g.draws.open(streamName), warmUpLength+n, amplitude)
	}
	return inputs
}

// simulateRecord returns the named record, without noise or feedback.
func (g generator) simulateRecord(ctx context.Context, recordName string, inputs [][]float64) (Record, error) {
	if g.plant.modes != nil {
		return sampleModes(g.settings, g.plant.modes, inputs[0], g.draws.open(recordName+" instants")), nil
	}
	y, err := g.plant.simulate(ctx, inputs, len(inputs[0])-warmUpLength)
	if err != nil {
		return Record{}, fmt.Errorf("%s input: %w", recordName, err)
	}
	return g.newRecord(inputs, y), nil
}

// newRecord returns the last History rows of the warm-up, with NaN outputs, and then one row per element of y.
func (g generator) newRecord(inputs [][]float64, y []float64) Record {
	record := Record{Output: append(slices.Repeat([]float64{math.NaN()}, g.settings.History), y...)}
	for _, input := range inputs {
		record.Inputs = append(record.Inputs, slices.Clone(input[warmUpLength-g.settings.History:]))
	}
	return record
}
