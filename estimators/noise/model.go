package noise

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"montecarlo/estimators/internal/regressors"
	"montecarlo/estimators/kernel"
)

// Model is the disturbance on the rows of some data. Its covariance is block
// diagonal by segment:
//
//	Σ(t,s) = r_|t-s| + μ α^max(t,s),
//
// where t and s count from the segment's first fitted row. The second term is
// the transient from unknown initial conditions, and is zero from the segment's TransientEnd on.
type Model struct {
	Process Process
	data    *regressors.Data
}

// NewModel returns the disturbance on the rows of data. A nil process is White.
func NewModel(process Process, data *regressors.Data) Model {
	if process == nil {
		process = White{}
	}
	return Model{process, data}
}

// Parameters describes each element of ψ: the process's, then μ and α if there is a transient.
func (m Model) Parameters() []kernel.Parameter {
	parameters := m.Process.Parameters()
	if m.data.HasTransient() {
		parameters = append(parameters,
			kernel.Parameter{Name: "transient_weight", Start: 10, Lower: 1e-4, Upper: 1e12, Role: kernel.Weight},
			kernel.Parameter{Name: "transient_alpha", Start: 0.7, Lower: 0.01, Upper: 0.999, Scale: kernel.Logit, Role: kernel.Decay})
	}
	return parameters
}

// Split returns the kernel's θ and the model's ψ from their concatenation.
func (m Model) Split(values []float64) (theta, psi []float64) {
	count := len(values) - len(m.Parameters())
	return values[:count:count], values[count:]
}

// IsIdentity reports whether Σ = I.
func (m Model) IsIdentity() bool { return m.Process.Order() == 0 && !m.data.HasTransient() }

// Differentiate returns the derivatives of a vector function by each parameter of
// the process. They are central differences in the search coordinates, accurate to
// about 1e-9, so that a Process needs to give only values.
func (m Model) Differentiate(psi []float64, function func(psi []float64) []float64) (derivatives [][]float64) {
	const step = 1e-5
	for i, p := range m.Process.Parameters() {
		below, above := slices.Clone(psi), slices.Clone(psi)
		below[i], _ = p.FromUnconstrained(p.ToUnconstrained(psi[i]) - step)
		above[i], _ = p.FromUnconstrained(p.ToUnconstrained(psi[i]) + step)
		derivative := function(above)
		floats.Sub(derivative, function(below))
		floats.Scale(1/(above[i]-below[i]), derivative)
		derivatives = append(derivatives, derivative)
	}
	return derivatives
}
