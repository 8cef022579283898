package formula_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"montecarlo/internal/formula"
)

var cases = map[string]func(x, a float64) float64{
	"1 + 2*x^2 - a":                func(x, a float64) float64 { return 1 + 2*x*x - a },
	"-x^2 + 2^-a":                  func(x, a float64) float64 { return -(x * x) + math.Pow(2, -a) },
	"a^x**0.5":                     func(x, a float64) float64 { return math.Pow(a, math.Sqrt(x)) },
	"(-a)^3 + (-x)^2":              func(x, a float64) float64 { return -a*a*a + x*x },
	"x - (a - 1) - x/(a/3)":        func(x, a float64) float64 { return x - a + 1 - 3*x/a },
	"exp(-sqrt(x)/a)":              func(x, a float64) float64 { return math.Exp(-math.Sqrt(x) / a) },
	"max(x, a) * min(x, 2*a)":      func(x, a float64) float64 { return max(x, a) * min(x, 2*a) },
	"sin(pi*x)*cos(a) + log(a*x)":  func(x, a float64) float64 { return math.Sin(math.Pi*x)*math.Cos(a) + math.Log(a*x) },
	"tanh(a*x) + atan(x/a)":        func(x, a float64) float64 { return math.Tanh(a*x) + math.Atan(x/a) },
	"abs(x - a) * sign(a - x)":     func(x, a float64) float64 { return a - x },
	"x > 1 ? (x-1)^1.5 * a : 0":    func(x, a float64) float64 { return math.Pow(max(x-1, 0), 1.5) * a },
	"(0 < x < 9 and a != 1) * 1/2": func(_, _ float64) float64 { return 0.5 },
}

func TestEval_MatchesGoAndFiniteDifferences(t *testing.T) {
	const a = 0.7
	x := floats.Span(make([]float64, 1153), 0.1003, 3) // two chunks and one element
	for text, expected := range cases {
		f := formula.MustParse(formula.MustParse(text).String())
		program, err := formula.Compile([]string{"x", "a"}, f, f.Derivative("x"), f.Derivative("a"))
		if err != nil {
			t.Fatal(err)
		}
		actual := [][]float64{slices.Clone(x), slices.Clone(x), slices.Clone(x)}
		program.Eval(actual, [][]float64{x, {a}})
		settings := &fd.Settings{Formula: fd.Central, Step: 1e-6}
		for i, x := range x {
			byX := fd.Derivative(func(x float64) float64 { return expected(x, a) }, x, settings)
			byA := fd.Derivative(func(a float64) float64 { return expected(x, a) }, a, settings)
			if !scalar.EqualWithinAbsOrRel(actual[0][i], expected(x, a), 1e-14, 1e-14) ||
				!scalar.EqualWithinAbs(actual[1][i], byX, 1e-6) || !scalar.EqualWithinAbs(actual[2][i], byA, 1e-6) {
				t.Fatalf("%s at x = %v: got %v, %v, %v; expected %v, %v, %v", text, x, actual[0][i], actual[1][i], actual[2][i], expected(x, a), byX, byA)
			}
		}
	}
}

func TestVariables_IncludesIndices(t *testing.T) {
	actual := formula.MustParse("u[t] + u[t - 3]*u[t-3] + k").Variables()
	if expected := []string{"u[t]", "u[t-3]", "k"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestParse_ReportsErrorPosition(t *testing.T) {
	for text, expected := range map[string]string{
		"x + expp(x)":   `unknown function "expp"; did you mean "exp"? (at character 5)`,
		"x + alpah":     `unknown variable "alpah"; did you mean "alpha"? (at character 5)`,
		"max(x)":        "max takes 2 argument(s), not 1 (at character 1)",
		"x % 2":         `no operator "%" (at character 3)`,
		"x + 'a'":       "only numbers, names, operators and functions (at character 5)",
		"x *":           "unexpected end of the formula",
		"x + alpha//2":  `unexpected "//"; a formula has no comments, and division is / (at character 10)`,
		"x /* 2 */ + 1": `unexpected "/*"`,
		"α + x/*2*/":    "(at character 6)",
		"// x\nx":       "(at character 1)",
		"x\x00+1":       "character",
		"x # 1":         "character 3",
	} {
		f, err := formula.Parse(text)
		if err == nil {
			_, err = formula.Compile([]string{"x", "alpha"}, f)
		}
		if _, ok := errors.AsType[*formula.Error](err); !ok || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %s", text, err, expected)
		}
	}
}

// FuzzParse checks that whatever parses has a canonical form that is a fixed point.
func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := formula.Parse(text)
		if err != nil || len(text) > 200 {
			return
		}
		again, err := formula.Parse(parsed.String())
		if err != nil || again.String() != parsed.String() {
			t.Fatalf("%q is formatted as %q, which gives %v, %v", text, parsed, again, err)
		}
	})
}

func TestUseSIMD_ChangesOnlyLastDigits(t *testing.T) {
	x := []float64{0, -1, math.NaN(), math.Inf(1), math.Inf(-1)}
	for len(x) < 100 {
		x = append(x, float64(len(x))/7)
	}
	for _, text := range []string{"exp(-x)", "x^-1.5", "0.5^(x+0.5)", "(-2)^x", "x^3"} {
		exact, _ := formula.Compile([]string{"x"}, formula.MustParse(text))
		fast, _ := formula.Compile([]string{"x"}, formula.MustParse(text))
		fast.UseSIMD()
		expected, actual := make([]float64, len(x)), make([]float64, len(x))
		exact.Eval([][]float64{expected}, [][]float64{x})
		fast.Eval([][]float64{actual}, [][]float64{x})
		for i := range x {
			if !scalar.Same(actual[i], expected[i]) && !scalar.EqualWithinRel(actual[i], expected[i], 1e-14) {
				t.Errorf("%s at %g: got %g, expected %g", text, x[i], actual[i], expected[i])
			}
		}
	}
}
