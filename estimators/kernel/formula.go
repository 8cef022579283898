package kernel

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"montecarlo/internal/formula"
	"montecarlo/internal/numeric"
)

// FormulaParameter is a name in a formula, and its bounds.
type FormulaParameter struct {
	Name       string
	Constraint Constraint
}

// toParameter sets the start value to the midpoint of the bounds in the search coordinate. It avoids
// 0, where an even function such as cos(w) has a zero gradient.
func (f FormulaParameter) toParameter() Parameter {
	p := Parameter{Name: f.Name, Scale: Log}
	if 0.5 <= f.Constraint.Upper && f.Constraint.Upper < 1 {
		p.Scale = Logit
	}
	p = f.Constraint.Apply(p)
	if p.Start = p.Interpolate(0.5); p.Lower == -p.Upper {
		p.Start = p.Interpolate(0.6)
	}
	return p
}

// differentiatedFormulas is a compiled program. Its outputs are the formulas, then the first formula's
// derivative by each parameter. Its inputs are the variables, then the parameters.
type differentiatedFormulas struct {
	program    *formula.Program
	parameters []Parameter
}

func compileWithDerivatives(variables []string, parameters []FormulaParameter, formulas ...*formula.Formula) (d differentiatedFormulas, err error) {
	for _, p := range parameters {
		variables, formulas = append(variables, p.Name), append(formulas, formulas[0].Derivative(p.Name))
		parameter := p.toParameter()
		if formulas[0].IsPeriodicIn(p.Name) {
			parameter.Role = Frequency
		}
		d.parameters = append(d.parameters, parameter)
	}
	isOscillating := slices.ContainsFunc(d.parameters, func(p Parameter) bool { return p.Role == Frequency })
	for i, p := range d.parameters {
		if isOscillating && p.InferRole() == Decay {
			d.parameters[i].Role = Damping
		}
	}
	if d.program, err = formula.Compile(variables, formulas...); err == nil {
		d.program.UseSIMD()
	}
	return d, err
}

func (d differentiatedFormulas) eval(results [][]float64, theta []float64, inputs ...[]float64) {
	for k := range d.parameters {
		inputs = append(inputs, theta[k:k+1])
	}
	d.program.Eval(results, inputs)
}

// FormulaPrior is a lag prior given by a formula in the lags i, j = 1, 2, ... It need not be positive
// semidefinite: package check tests that.
type FormulaPrior struct {
	differentiatedFormulas
	lags int
	// isShiftInvariant caches the result of checkShiftInvariance for each number of lags.
	isShiftInvariant sync.Map
}

// NewFormulaPrior compiles a prior on the given number of lags, or on all if lags is 0.
func NewFormulaPrior(text string, lags int, parameters []FormulaParameter) (*FormulaPrior, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	d, err := compileWithDerivatives([]string{"i", "j"}, parameters, f)
	return &FormulaPrior{differentiatedFormulas: d, lags: toMemory(lags)}, err
}

// Memory implements Prior.
func (f *FormulaPrior) Memory() int { return f.lags }

// Parameters implements Prior.
func (f *FormulaPrior) Parameters() []Parameter { return slices.Clone(f.parameters) }

// Entries sets dst to P(i,j) for pairs of lags. Either list may be a single lag.
func (f *FormulaPrior) Entries(dst, theta, i, j []float64) { f.eval([][]float64{dst}, theta, i, j) }

// Fill implements Prior. It evaluates the lower triangle, and mirrors it.
func (f *FormulaPrior) Fill(theta []float64, p *mat.Dense, derivatives []*mat.Dense) {
	n, _ := p.Dims()
	lags := make([]float64, n)
	matrices := append([]*mat.Dense{p}, derivatives...)
	rows := make([][]float64, len(matrices))
	for i := range n {
		lags[i] = float64(i + 1)
		for k, m := range matrices {
			if m != nil {
				rows[k] = m.RawRowView(i)[:i+1]
			}
		}
		f.eval(rows, theta, lags[i:i+1], lags[:i+1])
		for k, row := range rows {
			for j, value := range row {
				matrices[k].Set(j, i, value)
			}
		}
	}
}

// toShiftMatrix evaluates only the first column and the diagonal, for a formula
// that is shift invariant. The diagonal confirms that it is so at this θ.
func (f *FormulaPrior) toShiftMatrix(theta []float64, lagCount int) (p shiftMatrix, derivatives []shiftMatrix, ok bool) {
	isInvariant, isKnown := f.isShiftInvariant.Load(lagCount)
	if !isKnown {
		isInvariant, _ = f.isShiftInvariant.LoadOrStore(lagCount, f.checkShiftInvariance(lagCount))
	}
	if isInvariant != true {
		return p, nil, false
	}
	lags := floats.Span(make([]float64, lagCount), 1, float64(lagCount))
	columns, diagonals := newColumns(1+len(theta), lagCount), newColumns(1+len(theta), lagCount)
	f.eval(columns, theta, lags, lags[:1])
	f.eval(diagonals, theta, lags, lags)
	p = shiftMatrix{decay: diagonals[0][1] / diagonals[0][0], column: columns[0]}
	for k, column := range columns[1:] {
		derivatives = append(derivatives, p.newDerivative(column, diagonals[1+k][1]))
	}
	powers, _ := tabulatePowers(p.decay, lagCount)
	floats.Scale(p.column[0], powers)
	return p, derivatives, 0 < p.decay && p.decay <= 1 && floats.Distance(powers, diagonals[0], 2) < shiftTolerance*floats.Norm(powers, 2)
}

// checkShiftInvariance tests the whole matrix at three θ across the bounds.
func (f *FormulaPrior) checkShiftInvariance(lagCount int) bool {
	theta := make([]float64, len(f.parameters))
	for _, fraction := range []float64{0.37, 0.61, 0.93} {
		for k, parameter := range f.parameters {
			theta[k] = parameter.Interpolate(fraction - 0.1*float64(k)/float64(len(theta)))
		}
		dense, _ := fillPrior(f, theta, lagCount, false)
		if _, ok := detectShift(dense); !ok {
			return false
		}
	}
	return true
}

// FormulaProfile is a radial profile that a user writes in the squared
// distance d, or in r = √d. Package check tests that it is positive semidefinite.
type FormulaProfile struct{ differentiatedFormulas }

// NewFormulaProfile compiles a profile.
func NewFormulaProfile(text string, parameters []FormulaParameter) (*FormulaProfile, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	f = f.Substitute(map[string]*formula.Formula{"r": formula.MustParse("sqrt(d)")})
	d, err := compileWithDerivatives([]string{"d"}, parameters, f, f.Derivative("d"))
	return &FormulaProfile{d}, err
}

// Parameters implements Profile. The length scale is not marked in the formula, so the start values
// come from a coordinate search for f(typical)/f(0) = 0.8.
func (f *FormulaProfile) Parameters(typical float64) []Parameter {
	parameters := slices.Clone(f.parameters)
	theta := StartValues(parameters)
	computeError := func() float64 {
		var h [2]float64
		f.Values(h[:], theta, []float64{0, typical})
		return math.Abs(h[1]/h[0] - 0.8)
	}
	const steps, tolerance = 32, 0.05
	for k := range parameters {
		p := &parameters[k]
		minError := computeError()
		for step := 1; step < steps && minError > tolerance; step++ {
			theta[k] = p.Interpolate(float64(step) / steps)
			if m := computeError(); m < minError {
				minError, p.Start = m, theta[k]
			}
		}
		theta[k] = p.Start
	}
	return parameters
}

// Values sets dst to the profile at some squared distances.
func (f *FormulaProfile) Values(dst, theta, d []float64) { f.eval([][]float64{dst}, theta, d) }

// Apply implements Profile.
func (f *FormulaProfile) Apply(theta, d, slope []float64, b *Block) {
	results := append([][]float64{b.Values, slope}, b.Derivatives...)
	f.eval(results, theta, d)
	// At d = 0 a derivative may be ∞ or 0/0, as that of √d is. Set it to 0, since d stays 0 for all
	// parameter values.
	for i, distance := range d {
		if distance > 0 {
			continue
		}
		for _, result := range results[1:] {
			if result != nil && !numeric.IsFinite(result[i]) {
				result[i] = 0
			}
		}
	}
}
