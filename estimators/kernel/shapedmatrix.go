package kernel

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"montecarlo/internal/linalg"
)

// normMargin shrinks the squared norms by more than the rounding error of a'Px. So
// equal regressors are at distance zero, which matters to a profile of √d.
const normMargin = 0x1p-48

type shapedSections struct {
	Shaped
	theta                   []float64
	firstInner, firstRadial int
	isInnerIdentity         bool
	parts                   []*evaluatedPart
	centres                 *Regressors
	// gram is the matrix between the centres and themselves. Other matrices reuse its prepared
	// centres.
	gram     *shapedMatrix
	meanNorm float64
}

func (s *shapedSections) At(points *Regressors) Matrix {
	if points == s.centres {
		return s.gram
	}
	return s.newMatrix(points)
}

// shapedMatrix holds a form for each part of P, and a lazy one for each ∂P/∂θ.
type shapedMatrix struct {
	*shapedSections
	points *Regressors
	values []form
	// norms holds x'Px of the points, if there is a radial profile.
	norms       []float64
	derivatives []func() derivativeForm
	storage     *tableStorage
}

type derivativeForm struct {
	form
	partIndex int
	// These hold x'∂P x, if there is a radial profile.
	centreNorms, pointNorms []float64
}

func (s *shapedSections) newMatrix(points *Regressors) *shapedMatrix {
	m, isGram := &shapedMatrix{shapedSections: s, points: points, storage: new(tableStorage)}, s.gram == nil
	newTable := newLagTable
	if len(points.Rows) == 1 && !isGram {
		newTable = newPointTable
	}
	for i, part := range s.parts {
		table := newTable(points, part.channel, part.tableLags, m.storage)
		value := prepareRegressors(part.value, table)
		centres := value
		if !isGram {
			centres = s.gram.values[i].centres
		}
		m.values = append(m.values, newForm(centres, value))
		for k, q := range part.derivatives {
			m.derivatives = append(m.derivatives, sync.OnceValue(func() derivativeForm {
				prepared := prepareRegressors(q(), table)
				norms := s.addNorms(nil, prepared, value)
				if isGram {
					return derivativeForm{newForm(prepared, prepared), i, norms, norms}
				}
				gramForm := s.gram.derivatives[part.first+k]()
				return derivativeForm{newForm(gramForm.centres, prepared), i, gramForm.centreNorms, norms}
			}))
		}
		m.norms = s.addNorms(m.norms, value, nil)
	}
	if isGram {
		s.meanNorm = floats.Sum(m.norms) / float64(len(points.Rows))
	}
	for i, norm := range m.norms {
		m.norms[i] -= normMargin * (norm + s.meanNorm)
	}
	return m
}

// addNorms adds x'Qx to norms, which it allocates if it is nil. If Q = ∂P, value
// holds the same regressors under P. Without a radial profile it does nothing.
func (s *shapedSections) addNorms(norms []float64, x, value *preparedRegressors) []float64 {
	if s.Radial == nil {
		return nil
	}
	count := x.table.countRows()
	if norms == nil {
		norms = make([]float64, linalg.Padded(count))
	}
	if x.weightedPoint != nil {
		cpu.AddDot(norms, x.weightedPoint, x.table.point[x.q.firstLag:])
		return norms
	}
	b := NewBlock(0, nil)
	defer b.Release()
	for row := 0; row < count; row += BlockSize {
		var valueBlock []float64
		if b.Move(row, row, count); value != nil && x.anchors != nil {
			valueBlock = b.Scratch(0)
			form{centres: value, points: value}.fill(valueBlock, b, nil)
		}
		form{centres: x, points: x}.fill(b.Values, b, valueBlock)
		for i := range b.Cols() {
			norms[row+i] += b.Values[i*BlockSize+i]
		}
	}
	return norms
}

// The scratch buffers of a shapedMatrix. One for each part follows them.
const (
	productBuffer = iota
	distanceBuffer
	innerBuffer
	radialBuffer
	productSlopeBuffer
	distanceSlopeBuffer
	firstPartBuffer
)

func (m *shapedMatrix) Fill(b *Block) { m.fill(b, false) }

// fill implements Fill. If returnSlopes, b.Derivatives must not be nil, and it returns ∂K/∂g (nil
// without Inner) and ∂K/∂d (nil without Radial).
func (m *shapedMatrix) fill(b *Block, returnSlopes bool) (productSlope, distanceSlope []float64) {
	isLinear := m.isInnerIdentity && m.Radial == nil
	g := b.Values
	if !isLinear {
		g = b.Scratch(productBuffer)
	}
	productOfPart := func(i int) []float64 {
		if len(m.values) == 1 {
			return g
		}
		return b.Scratch(firstPartBuffer + i)
	}
	sum := productOfPart(0)
	for i, value := range m.values {
		if isLinear && b.areValuesUnused && !value.isRecursive(b) {
			continue // only a recursion computes a derivative from the values
		}
		if value.fill(productOfPart(i), b, nil); i > 0 {
			cpu.Combine(g, 1, sum, 1, productOfPart(i))
			sum = g
		}
	}
	priorDerivatives := b.SliceDerivatives(0, m.firstInner)
	if productSlope = ones; !isLinear {
		needsSlopes := returnSlopes || slices.ContainsFunc(priorDerivatives, func(derivative []float64) bool { return derivative != nil })
		productSlope, distanceSlope = m.applyProfiles(b, g, needsSlopes)
	}
	// The chain rule: ∂K = ∂K/∂g · ∂g + ∂K/∂d · ∂d.
	for i, derivative := range priorDerivatives {
		if derivative == nil {
			continue
		}
		f := m.derivatives[i]()
		productDerivative := derivative
		if m.Inner != nil && m.Radial != nil {
			productDerivative = b.Scratch(distanceBuffer)
		}
		f.fill(productDerivative, b, productOfPart(f.partIndex))
		accumulate := cpu.Mul
		if m.Radial != nil {
			cpu.MulDistances(derivative, productDerivative, f.centreNorms[b.Row:], f.pointNorms[b.Col:], distanceSlope)
			accumulate = cpu.AddMul
		}
		if m.Inner != nil && !isLinear {
			accumulate(derivative, 1, productSlope, productDerivative)
		}
	}
	return productSlope, distanceSlope
}

// applyProfiles writes Inner(g)·Radial(d) and its derivatives by the profiles'
// parameters. The slopes that it returns are valid if needsSlopes.
func (m *shapedMatrix) applyProfiles(b *Block, g []float64, needsSlopes bool) (productSlope, distanceSlope []float64) {
	apply := func(f Profile, first, end int, x []float64, valueBuffer, slopeBuffer int) (values, slope []float64, derivatives [][]float64) {
		if values = b.Values; m.Inner != nil && m.Radial != nil {
			values = b.Scratch(valueBuffer)
		}
		if b.Derivatives != nil {
			slope = b.Scratch(slopeBuffer)
		}
		inner := b.Inner(values, b.SliceDerivatives(first, end-first))
		inner.isSlopeUnused = !needsSlopes
		f.Apply(m.theta[first:end], x, slope, inner)
		return values, slope, inner.Derivatives
	}
	inner, innerDerivatives := g, [][]float64(nil)
	if m.Inner != nil && !m.isInnerIdentity {
		inner, productSlope, innerDerivatives = apply(m.Inner, m.firstInner, m.firstRadial, g, innerBuffer, productSlopeBuffer)
	}
	if m.Radial == nil {
		return productSlope, nil
	}
	d := b.Scratch(distanceBuffer)
	cpu.Distances(d, g, m.gram.norms[b.Row:], m.norms[b.Col:], 0)
	radial, distanceSlope, radialDerivatives := apply(m.Radial, m.firstRadial, len(m.theta), d, radialBuffer, distanceSlopeBuffer)
	if m.Inner == nil {
		return nil, distanceSlope
	}
	if !b.areValuesUnused {
		cpu.Mul(b.Values, 1, inner, radial)
	}
	multiplyEach(radial, innerDerivatives...)
	multiplyEach(inner, radialDerivatives...)
	if needsSlopes {
		multiplyEach(radial, productSlope)
		multiplyEach(inner, distanceSlope)
	}
	if m.isInnerIdentity {
		productSlope = radial
	}
	return productSlope, distanceSlope
}
