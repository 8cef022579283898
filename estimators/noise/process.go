// Package noise holds the noise models: the covariance Σ of the output
// disturbance in A = K + γN·Σ, and its derivatives.
//
// A new noise model is a [Process], with an entry in the table processes in noise_test.go.
package noise

import "montecarlo/estimators/kernel"

// Process is a family of stationary disturbances of unit variance, indexed by parameters ψ.
type Process interface {
	// Parameters describes each element of ψ.
	Parameters() []kernel.Parameter
	// Autocorrelation returns the correlations at lags 0 to lagCount-1.
	Autocorrelation(psi []float64, lagCount int) []float64
	// Order returns the number of past values that determine the best
	// prediction of the next one, or kernel.Infinite.
	Order() int
}

// White is uncorrelated noise, as the paper assumes.
type White struct{}

// Parameters implements Process.
func (White) Parameters() []kernel.Parameter { return nil }

// Autocorrelation implements Process.
func (White) Autocorrelation(_ []float64, lagCount int) []float64 {
	correlations := make([]float64, lagCount)
	correlations[0] = 1
	return correlations
}

// Order implements Process.
func (White) Order() int { return 0 }
