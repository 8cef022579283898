package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"montecarlo/estimators/kernel"
)

// Transform maps search coordinates to parameters. A fixed parameter has no
// coordinate, and the parameters of a group share one.
type Transform struct {
	// Parameters has unique names, except that a group's members equal its first.
	Parameters []kernel.Parameter
	// Lower and Upper bound each coordinate.
	Lower, Upper []float64
	// coordinateIndex gives each parameter's coordinate, or -1 if it is fixed.
	coordinateIndex []int
	// parameterIndex gives the first parameter of each coordinate.
	parameterIndex []int
}

// NewTransform returns the transform of some parameters. Those with one name share a coordinate.
func NewTransform(parameters []kernel.Parameter) *Transform {
	t := &Transform{Parameters: parameters}
	for i, p := range parameters {
		coordinate := -1
		if first := slices.IndexFunc(parameters, func(other kernel.Parameter) bool { return other.Name == p.Name }); first < i {
			parameters[i], coordinate = parameters[first], t.coordinateIndex[first]
		} else if !p.IsFixed() {
			coordinate, t.parameterIndex = len(t.parameterIndex), append(t.parameterIndex, i)
			t.Lower, t.Upper = append(t.Lower, p.ToUnconstrained(p.Lower)), append(t.Upper, p.ToUnconstrained(p.Upper))
		}
		t.coordinateIndex = append(t.coordinateIndex, coordinate)
	}
	return t
}

// ListFreeParameters returns the indices of the parameters that have a coordinate.
func (t *Transform) ListFreeParameters() (indices []int) {
	for i, coordinate := range t.coordinateIndex {
		if coordinate >= 0 {
			indices = append(indices, i)
		}
	}
	return indices
}

// ToCoordinates returns the point at which each parameter has the value that
// choose gives, clamped to its bounds.
func (t *Transform) ToCoordinates(choose func(p kernel.Parameter) float64) []float64 {
	x := make([]float64, len(t.parameterIndex))
	for coordinate, i := range t.parameterIndex {
		p := t.Parameters[i]
		x[coordinate] = p.ToUnconstrained(p.Clamp(choose(p)))
	}
	return x
}

// ToValues returns every parameter's value at a point.
func (t *Transform) ToValues(x []float64) []float64 {
	values := kernel.StartValues(t.Parameters)
	for i, coordinate := range t.coordinateIndex {
		if coordinate >= 0 {
			values[i], _ = t.Parameters[i].FromUnconstrained(x[coordinate])
		}
	}
	return values
}

// ComputeJacobian returns the derivatives of the parameters with the given indices,
// one per row, by the coordinates.
func (t *Transform) ComputeJacobian(x []float64, indices []int) *mat.Dense {
	jacobian := mat.NewDense(len(indices), len(x), nil)
	for row, i := range indices {
		if coordinate := t.coordinateIndex[i]; coordinate >= 0 {
			_, derivative := t.Parameters[i].FromUnconstrained(x[coordinate])
			jacobian.Set(row, coordinate, derivative)
		}
	}
	return jacobian
}

// boundTolerance is the distance within which a coordinate lies on a bound.
const boundTolerance = 1e-6

// ActiveBound is a bound on which a parameter lies.
type ActiveBound struct {
	// Index is the parameter's, or that of the first in its group.
	Index   int
	IsUpper bool
}

// FindActiveBounds returns the bounds on which the given values lie.
func (t *Transform) FindActiveBounds(values []float64) (bounds []ActiveBound) {
	for coordinate, i := range t.parameterIndex {
		x := t.Parameters[i].ToUnconstrained(values[i])
		if isUpper := t.Upper[coordinate]-x < boundTolerance; isUpper || x-t.Lower[coordinate] < boundTolerance {
			bounds = append(bounds, ActiveBound{i, isUpper})
		}
	}
	return bounds
}

// HasRelativeRidge reports that the last parameter is not γ but the noise ratio.
func (t *Transform) HasRelativeRidge() bool {
	return t.Parameters[len(t.Parameters)-1].Role == kernel.NoiseRatio
}

// computeDefaultStart returns the point at which each parameter equals its Start.
func (t *Transform) computeDefaultStart() []float64 {
	return t.ToCoordinates(func(p kernel.Parameter) float64 { return p.Start })
}

// computeReferencePoint returns a point at which every parameter has an effect.
func (t *Transform) computeReferencePoint() []float64 {
	return t.ToCoordinates(func(p kernel.Parameter) float64 {
		if p.Role == kernel.Relevance {
			return p.Upper
		}
		return p.Start
	})
}

// listCoordinates returns the coordinates of the parameters that have a role.
func (t *Transform) listCoordinates(role kernel.Role) (coordinates []int) {
	for coordinate, i := range t.parameterIndex {
		if t.Parameters[i].InferRole() == role {
			coordinates = append(coordinates, coordinate)
		}
	}
	return coordinates
}

// getRidgeCoordinate returns the index of the ridge's coordinate, or -1 if it is fixed.
func (t *Transform) getRidgeCoordinate() int { return t.coordinateIndex[len(t.Parameters)-1] }

// scaleTolerance returns the tolerance of a descent in all coordinates.
func (t *Transform) scaleTolerance(a accuracy) float64 {
	return a.tolerance * float64(len(t.parameterIndex))
}

// clamp returns the nearest point within the bounds.
func (t *Transform) clamp(x []float64) []float64 {
	clamped := make([]float64, len(x))
	for i := range x {
		clamped[i] = min(max(x[i], t.Lower[i]), t.Upper[i])
	}
	return clamped
}

// measureDistance returns the largest difference in any coordinate but the ridge's,
// which varies widely within one basin.
func (t *Transform) measureDistance(x, other []float64) (distance float64) {
	for _, i := range t.coordinateIndex[:len(t.coordinateIndex)-1] {
		if i >= 0 {
			distance = max(distance, math.Abs(x[i]-other[i]))
		}
	}
	return distance
}
