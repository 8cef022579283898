package noise

import (
	"math"
	"slices"
	"strconv"

	"montecarlo/estimators/kernel"
)

const (
	// maxCorrelation keeps a process stationary.
	maxCorrelation = 0.9999
	// negligibleCorrelation is the magnitude below which a decaying sequence is set to 0, because
	// arithmetic on subnormal numbers is slow.
	negligibleCorrelation = 1e-100
)

// Autoregressive is an AR process of order Lags. ψ holds its partial
// autocorrelations, so every point within the bounds is stationary.
type Autoregressive struct{ Lags int }

// Parameters implements Process.
func (p Autoregressive) Parameters() []kernel.Parameter {
	parameters := make([]kernel.Parameter, p.Lags)
	for i := range parameters {
		parameters[i] = kernel.Parameter{
			Name: "phi" + strconv.Itoa(i+1), Lower: -maxCorrelation, Upper: maxCorrelation, Scale: kernel.Logit, Role: kernel.Correlation,
		}
	}
	return parameters
}

// Autocorrelation implements Process, by the Durbin-Levinson recursion:
// r_k = φ_kk v_{k-1} - Σ_j a_j r_{k-j}, where φ_kk = 0 beyond the order.
func (p Autoregressive) Autocorrelation(psi []float64, lagCount int) []float64 {
	r, filter := White{}.Autocorrelation(nil, lagCount), Filter{Coefficients: []float64{1}, InnovationVariance: 1}
	for k := 1; k < lagCount; k++ {
		r[k] = -filter.applyToPast(r, k)
		if k <= p.Lags {
			r[k] += psi[k-1] * filter.InnovationVariance
			filter = filter.increaseOrder(psi[k-1])
		} else if math.Abs(r[k]) < negligibleCorrelation {
			r[k] = 0
		}
	}
	return r
}

// Order implements Process.
func (p Autoregressive) Order() int { return p.Lags }

// Filter is the prediction-error filter of a process: Σ_j a_j e_{t-j} is white, with a_0 = 1.
type Filter struct {
	Coefficients       []float64
	InnovationVariance float64
}

// NewFilter returns the filter of a process of finite order.
func NewFilter(process Process, psi []float64) Filter {
	r, filter := process.Autocorrelation(psi, process.Order()+1), Filter{Coefficients: []float64{1}, InnovationVariance: 1}
	for k := 1; k < len(r); k++ {
		filter = filter.increaseOrder((r[k] + filter.applyToPast(r, k)) / filter.InnovationVariance)
	}
	return filter
}

// applyToPast returns Σ_{j≥1} a_j r_{k-j}.
func (f Filter) applyToPast(r []float64, k int) (sum float64) {
	for j, a := range f.Coefficients[1:] {
		sum += a * r[k-1-j]
	}
	return sum
}

// increaseOrder raises the order by one, given the next partial autocorrelation.
func (f Filter) increaseOrder(partialAutocorrelation float64) Filter {
	order, coefficients := len(f.Coefficients), append(slices.Clone(f.Coefficients), 0)
	for j, a := range f.Coefficients {
		coefficients[order-j] -= partialAutocorrelation * a
	}
	return Filter{coefficients, f.InnovationVariance * (1 - partialAutocorrelation*partialAutocorrelation)}
}
