package block

import (
	"math"
	"math/bits"
	"slices"
)

const (
	// degreesOfFreedomPerNoiseParameter is the number of residual degrees of freedom that
	// each noise parameter needs. With fewer, the fit itself colours the residuals.
	degreesOfFreedomPerNoiseParameter = 30
	// minNoiseVariance keeps the normal equations of noiseless data positive
	// definite in floating point. It is relative to the output's variance.
	minNoiseVariance = 1e-10
)

// noiseOptions constrain estimateNoise.
type noiseOptions struct {
	minOrder, maxOrder int
	// maxTransientTime is the longest time constant of an initial transient.
	maxTransientTime float64
}

// estimateNoise updates a noise model from the residuals of a fit that has
// degreesOfFreedom effective parameters. BIC selects its order and its transient.
func estimateNoise(previous noiseModel, d *dataset, residuals [][]float64, degreesOfFreedom float64, options noiseOptions) noiseModel {
	residualDegreesOfFreedom := max(float64(d.sampleCount)-degreesOfFreedom, 1)
	parameterLimit := int(residualDegreesOfFreedom / degreesOfFreedomPerNoiseParameter)
	options.maxOrder = max(min(options.maxOrder, parameterLimit), options.minOrder)
	n := noiseModel{reflections: estimateReflections(previous, d, residuals, options)}
	if parameterLimit >= len(n.reflections)+2 {
		n.transientGain, n.transientTime = estimateTransient(n.newFilter(), d, residuals, options.maxTransientTime)
	}
	n.variance = max(n.newFilter().sumSquares(d, residuals)/residualDegreesOfFreedom, minNoiseVariance)
	return n
}

// computeParameterPenalty returns BIC's penalty for one parameter, in nats.
func computeParameterPenalty(d *dataset) float64 { return math.Log(float64(d.sampleCount)) / 2 }

// estimateReflections is Burg's method, with each sample weighted by the inverse
// of its transient factor under the previous model.
func estimateReflections(previous noiseModel, d *dataset, residuals [][]float64, options noiseOptions) []float64 {
	var forward, backward, weights [][]float64
	for k, c := range d.chunks {
		forward, backward = append(forward, slices.Clone(residuals[k])), append(backward, slices.Clone(residuals[k]))
		weights = append(weights, make([]float64, c.length()))
		d.forEachSample(c, func(i, t int) { weights[k][i] = 1 / previous.computeTransientFactor(float64(d.elapsed[t])) })
	}
	var reflections []float64
	bestOrder, gain, bestGain := 0, 0.0, 0.0
	for order := 1; order <= options.maxOrder; order++ {
		product, energy, count := 0.0, math.SmallestNonzeroFloat64, 0.0
		for k, c := range d.chunks {
			f, b := forward[k], backward[k]
			for i := maxNoiseOrder; i < len(f); i++ {
				if int(d.runLength[c.start+i]) >= order {
					product += weights[k][i] * f[i] * b[i-1]
					energy += weights[k][i] * (f[i]*f[i] + b[i-1]*b[i-1])
					count++
				}
			}
		}
		reflection := min(max(2*product/energy, -maxReflection), maxReflection)
		reflections = append(reflections, reflection)
		gain -= count/2*math.Log(1-reflection*reflection) + computeParameterPenalty(d)
		if gain > bestGain || order <= options.minOrder {
			bestOrder, bestGain = order, gain
		}
		for k, f := range forward {
			for i, b := len(f)-1, backward[k]; i > 0; i-- {
				f[i], b[i] = f[i]-reflection*b[i-1], b[i-1]-reflection*f[i]
			}
		}
	}
	return reflections[:bestOrder]
}

// estimateTransient maximises the likelihood of the innovations over a grid of
// transient gains and time constants. It returns zeros unless BIC favours a transient.
func estimateTransient(filter noiseFilter, d *dataset, residuals [][]float64, maxTime float64) (bestGain, bestTime float64) {
	// Samples are pooled in bins of elapsed time, two per octave.
	type bin struct{ count, elapsedSum, squareSum float64 }
	var bins [2 * 64]bin
	for k, c := range d.chunks {
		innovations := filter.whiten(d, c, residuals[k])
		d.forEachSample(c, func(i, t int) {
			row := uint64(d.elapsed[t]) + 1
			b := &bins[bits.Len64(row*row)]
			b.count, b.elapsedSum, b.squareSum = b.count+1, b.elapsedSum+float64(d.elapsed[t]), b.squareSum+innovations[i]*innovations[i]
		})
	}
	filled := slices.DeleteFunc(bins[:], func(b bin) bool { return b.count == 0 })
	sampleCount, decays := float64(d.sampleCount), make([]float64, len(filled))
	computeNLL := func(gain float64) float64 {
		logSum, squareSum := 0.0, sampleCount*minNoiseVariance
		for i, b := range filled {
			squareSum += b.squareSum / (1 + gain*decays[i])
			if gain*decays[i] > 1e-4 {
				logSum += b.count * math.Log(1+gain*decays[i])
			}
		}
		return (logSum + sampleCount*math.Log(squareSum)) / 2
	}
	bestNLL := computeNLL(0) - 2*computeParameterPenalty(d)
	for time := 0.5; time <= maxTime; time *= math.Sqrt2 {
		for i, b := range filled {
			decays[i] = math.Exp(-b.elapsedSum / b.count / time)
		}
		for gain, previous := 4.0, math.Inf(1); gain < 1/minNoiseVariance; gain *= 3 {
			nll := computeNLL(gain)
			if nll < bestNLL {
				bestNLL, bestGain, bestTime = nll, gain, time
			}
			if !(nll < previous) {
				break
			}
			previous = nll
		}
	}
	return bestGain, bestTime
}
