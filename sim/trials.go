package sim

import (
	"context"
	"math"
	"slices"
	"time"

	"montecarlo/catalogue"
	"montecarlo/internal/parallel"
	"montecarlo/sim/experiment"
	"montecarlo/systems"
)

// Trial fits start at firstTrialSamples, and the sample count doubles until at least
// two have run and the last took more than sufficientTrialSeconds.
const (
	firstTrialSamples      = 125
	sufficientTrialSeconds = 1
	trialTimeout           = 10 * time.Second
)

// EstimateDuration returns the approximate time of the missing fits on
// workerCount workers. A series without a stored fit is extrapolated from trial
// fits to the first samples of one run.
func (b *Batch) EstimateDuration(ctx context.Context, workerCount int) (time.Duration, error) {
	defer b.study.StopWorkers()
	ctx = parallel.WithCoreCount(ctx, 1)
	largest := slices.MaxFunc(b.study.Cases, func(a, b experiment.Case) int { return a.Samples - b.Samples })
	var trialData *systems.Dataset
	curves := map[int]timeCurve{}
	w := b.newWorkload()
	for _, series := range w {
		if series.missingCount == 0 || series.timedCount > 0 {
			continue
		}
		if trialData == nil {
			data, err := generateData(ctx, largest, 0)
			if err != nil {
				return 0, err
			}
			trialData = &data
		}
		if curves[series.estimatorIndex] == nil {
			curves[series.estimatorIndex] = runTrials(ctx, largest.Entries[series.estimatorIndex], *trialData, largest.Samples)
		}
		c := b.study.Cases[series.caseIndex]
		series.timedCount, series.totalSeconds = 1, curves[series.estimatorIndex].predictSeconds(c.Samples, c.Entries[series.estimatorIndex])
	}
	estimate, _ := w.estimateTimeLeft(workerCount) // every series with a missing fit is timed
	return estimate, ctx.Err()
}

// timeCurve is the time of one fit at increasing sample counts.
type timeCurve []timing

type timing struct {
	sampleCount int
	seconds     float64
}

func runTrials(ctx context.Context, entry catalogue.Entry, data systems.Dataset, maxSampleCount int) timeCurve {
	var curve timeCurve
	for sampleCount := min(firstTrialSamples, maxSampleCount); ; sampleCount = min(2*sampleCount, maxSampleCount) {
		truncated := data
		truncated.Identification = truncateRecord(data.Identification, sampleCount)
		trial := evaluateWithTimeout(ctx, entry, truncated, trialTimeout)
		curve = append(curve, timing{sampleCount, max(trial.seconds, 1e-6)})
		if sampleCount == maxSampleCount || len(curve) > 1 && trial.seconds > sufficientTrialSeconds || ctx.Err() != nil {
			return curve
		}
	}
}

// truncateRecord ends a record after sampleCount measured outputs.
func truncateRecord(record systems.Record, sampleCount int) systems.Record {
	rows := record.Measured(0)
	if len(rows) <= sampleCount {
		return record
	}
	end := rows[sampleCount]
	boundaryCount, _ := slices.BinarySearch(record.Boundaries, end)
	truncated := systems.Record{Output: record.Output[:end], Times: record.Times[:min(end, len(record.Times))], Boundaries: record.Boundaries[:boundaryCount]}
	for _, input := range record.Inputs {
		truncated.Inputs = append(truncated.Inputs, input[:end])
	}
	return truncated
}

// predictSeconds evaluates the power law t = a·Nᵖ fitted to the two nearest trials. Beyond the
// last, the time grows at least as fast as the memory, and at most as N³.
func (c timeCurve) predictSeconds(sampleCount int, entry catalogue.Entry) float64 {
	i := 0
	for i < len(c)-1 && c[i].sampleCount < sampleCount {
		i++
	}
	nearest, exponent := c[i], 1.0
	if i > 0 {
		exponent = math.Log(nearest.seconds/c[i-1].seconds) / math.Log(float64(nearest.sampleCount)/float64(c[i-1].sampleCount))
	}
	scale := math.Pow(float64(sampleCount)/float64(nearest.sampleCount), min(max(exponent, 0), 3))
	if sampleCount > nearest.sampleCount {
		scale = max(scale, float64(entry.Bytes(sampleCount))/float64(max(entry.Bytes(nearest.sampleCount), 1)))
	}
	return nearest.seconds * scale
}
