package systems

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"montecarlo/internal/formula"
	"montecarlo/internal/lazyregexp"
)

// variablePattern captures the signal, the input's number and the lag.
var variablePattern = lazyregexp.New(`^(y|u([1-9]\d*)?)\[t(?:-(\d+))?\]$`)

// outputChannel is the channel of y. Those of the inputs count from 0.
const outputChannel = -1

// regressor is a variable of a formula: a channel at a lag.
type regressor struct{ channel, lag int }

// differenceEquation is y_t = f(regressors).
type differenceEquation struct {
	program    *formula.Program
	regressors []regressor
}

// parseFormula returns the system y_t = f(u[t], u[t-1], ..., y[t-1], ...).
func parseFormula(text string) (System, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return System{}, err
	}
	var equation differenceEquation
	var hasUnnumberedInput, hasNumberedInput bool
	inputCount := 0
	for _, variable := range f.Variables() {
		r, isNumbered, err := parseVariable(variable)
		if err != nil {
			return System{}, err
		}
		hasNumberedInput = hasNumberedInput || isNumbered
		hasUnnumberedInput = hasUnnumberedInput || r.channel == 0 && !isNumbered
		equation.regressors, inputCount = append(equation.regressors, r), max(inputCount, r.channel+1)
	}
	if inputCount == 0 {
		return System{}, errors.New("the output does not depend on the input; write it as u[t], u[t-1] and so on")
	}
	if hasUnnumberedInput && hasNumberedInput {
		return System{}, errors.New("u is the name of a single input; several are u1, u2 and so on")
	}
	if equation.program, err = formula.Compile(f.Variables(), f); err != nil {
		return System{}, err
	}
	return System{
		Name: text, Description: "y[t] = " + f.String(), definition: f.String(), inputCount: inputCount,
		drawPlant: func(Settings, randomStreams) plant { return plant{simulate: equation.simulate} },
	}, nil
}

func parseVariable(variable string) (r regressor, isNumbered bool, err error) {
	match := variablePattern().FindStringSubmatch(variable)
	if match == nil {
		return r, false, fmt.Errorf("unknown variable %q; a system is a formula in u[t], u[t-1], ... (or u1[t], u2[t], ...) and past outputs such as y[t-1]", variable)
	}
	// Atoi gives 0 for an absent number, and the largest int on overflow.
	number, _ := strconv.Atoi(match[2])
	r.lag, _ = strconv.Atoi(match[3])
	if r.channel = max(number-1, 0); match[1] == OutputName {
		r.channel = outputChannel
	}
	switch {
	case r.lag > warmUpLength:
		err = fmt.Errorf("the lag of %s is too large; the largest lag is %d", variable, warmUpLength)
	case number > MaxInputCount:
		err = fmt.Errorf("%s: a system has at most %d inputs", variable, MaxInputCount)
	case r == regressor{outputChannel, 0}:
		err = errors.New("y[t] is the value of the formula; only past outputs, from y[t-1] back, may appear in it")
	}
	return r, number > 0, err
}

// simulate returns the last n outputs. A recursion starts, from outputs of 0, at the
// first sample whose input regressors all exist.
func (e differenceEquation) simulate(ctx context.Context, inputs [][]float64, n int) ([]float64, error) {
	length := len(inputs[0])
	paddedOutput := make([]float64, warmUpLength+length) // preceded by the initial conditions
	y := paddedOutput[warmUpLength:]
	// A block no longer than the smallest output lag depends only on earlier blocks.
	start, blockLength := 0, length
	for _, r := range e.regressors {
		if r.channel == outputChannel {
			blockLength = min(blockLength, r.lag)
		} else {
			start = max(start, r.lag)
		}
	}
	isRecursive := slices.ContainsFunc(e.regressors, func(r regressor) bool { return r.channel == outputChannel })
	if !isRecursive {
		start = length - n
	}
	results, arguments := make([][]float64, 1), make([][]float64, len(e.regressors))
	for t := start; t < length; t += blockLength {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		count := min(blockLength, length-t)
		for k, r := range e.regressors {
			if r.channel == outputChannel {
				arguments[k] = paddedOutput[warmUpLength+t-r.lag:][:count]
			} else {
				arguments[k] = inputs[r.channel][t-r.lag:][:count]
			}
		}
		results[0] = y[t:][:count]
		e.program.Eval(results, arguments)
	}
	if isRecursive {
		return y[length-n:], checkBounded(y)
	}
	return y[length-n:], checkFinite(y, start)
}
