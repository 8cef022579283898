package regressors

// maxSlowRoughness separates slow inputs from fast ones. A white input has a
// roughness of 1, and one that keeps each level for L samples has 1/L.
const maxSlowRoughness = 0.05

// EstimatePresample returns the value to assume for an input before its first sample,
// given the mean of the identification input. A slow input, such as a step, is taken
// to have kept its first value. For a fast one that value says little about the
// earlier ones, whose best estimate is the mean.
func EstimatePresample(input []float64, mean float64) float64 {
	var changeCount, squaredChanges, squaredDeviations float64
	for t := 1; t < len(input); t++ {
		change := input[t] - input[t-1]
		if squaredChanges += change * change; change != 0 {
			changeCount++
		}
		squaredDeviations += (input[t] - mean) * (input[t] - mean)
	}
	// The roughness is the smaller of the fraction of samples that change, and 1 minus the lag-1
	// autocorrelation.
	if changeCount <= maxSlowRoughness*float64(len(input)) || squaredChanges <= maxSlowRoughness*2*squaredDeviations {
		return input[0]
	}
	return mean
}
