package formula

import (
	"slices"
	"sync"

	"montecarlo/internal/suggest"
)

// chunkLength is the number of elements evaluated at a time, to stay in the cache.
const chunkLength = 576

// Program evaluates several formulas, and each common subexpression only once.
// It may be used from several goroutines at once.
type Program struct {
	steps     []step
	results   []int // the step that gives each formula
	statePool sync.Pool
}

// step is an operation on earlier steps, or else an input or a number.
type step struct {
	op     *operation
	args   [3]int
	input  int // the index of the input variable, or -1
	number float64
}

// Compile prepares formulas in the named variables. A formula that uses any
// other name gives an *Error.
func Compile(variables []string, formulas ...*Formula) (*Program, error) {
	p := new(Program)
	stepIndices, visited := map[step]int{}, map[*Formula]int{}
	var firstErr error
	var add func(f *Formula) int
	add = func(f *Formula) int {
		if index, ok := visited[f]; ok {
			return index
		}
		s := step{op: f.op, input: -1, number: f.number}
		if f.variable != "" {
			if s.input = slices.Index(variables, f.variable); s.input < 0 && firstErr == nil {
				firstErr = &Error{f.offset, suggest.NewUnknownNameError("variable", f.variable, variables)}
			}
		}
		for i, arg := range f.args {
			s.args[i] = add(arg)
		}
		if _, ok := stepIndices[s]; !ok {
			stepIndices[s] = len(p.steps)
			p.steps = append(p.steps, s)
		}
		visited[f] = stepIndices[s]
		return stepIndices[s]
	}
	for _, f := range formulas {
		p.results = append(p.results, add(f))
	}
	if firstErr != nil {
		return nil, firstErr
	}
	p.statePool.New = func() any {
		n := len(p.steps)
		return &chunkState{steps: p.steps, values: make([][]float64, n), isScalar: make([]bool, n), buffers: make([]float64, n*chunkLength)}
	}
	return p, nil
}

// Eval writes each formula's values to its element of results, and skips those
// that are nil. The others all have one length. Each variable's input has that
// length too, or else length 1, in which case it is broadcast.
func (p *Program) Eval(results, inputs [][]float64) {
	total := 0
	for _, result := range results {
		total = max(total, len(result))
	}
	f := p.statePool.Get().(*chunkState)
	defer p.statePool.Put(f)
	f.inputs = inputs
	for f.from = 0; f.from < total; f.from += chunkLength {
		f.size = min(chunkLength, total-f.from)
		clear(f.values)
		for k, result := range results {
			if result != nil {
				f.compute(p.results[k])
				copy(result[f.from:], f.broadcast(p.results[k]))
			}
		}
	}
	f.inputs = nil
	clear(f.values)
}

// chunkState holds the steps' values on one chunk.
type chunkState struct {
	steps      []step
	inputs     [][]float64
	from, size int
	values     [][]float64 // nil until computed
	isScalar   []bool      // the same for every element, so computed for one
	buffers    []float64
}

func (f *chunkState) compute(index int) {
	if f.values[index] != nil {
		return
	}
	s, out := &f.steps[index], f.buffers[index*chunkLength:][:1]
	isScalar := true
	switch {
	case s.op != nil:
		operands := s.args[:len(s.op.partials)]
		for _, arg := range operands {
			f.compute(arg)
			isScalar = isScalar && f.isScalar[arg]
		}
		var args [3][]float64
		for i, arg := range operands {
			if args[i] = f.values[arg][:1]; !isScalar {
				args[i] = f.broadcast(arg)
			}
		}
		out = out[:len(args[0])]
		s.op.apply(out, args[0], args[1], args[2])
	case s.input < 0:
		out[0] = s.number
	case len(f.inputs[s.input]) == 1:
		out[0] = f.inputs[s.input][0]
	default:
		out, isScalar = f.inputs[s.input][f.from:][:f.size], false
	}
	f.values[index], f.isScalar[index] = out, isScalar
}

// broadcast returns a computed step with a value for every element.
func (f *chunkState) broadcast(index int) []float64 {
	filled := len(f.values[index])
	values := f.values[index][:f.size]
	for filled < f.size {
		filled += copy(values[filled:], values[:filled])
	}
	f.values[index] = values
	return values
}
