package spec_test

import (
	"strings"
	"testing"

	"montecarlo/estimators/spec"
)

func newLanguage() *spec.Language {
	return spec.New(
		spec.Alias{Name: "nss", Expression: "nss(tc)"},
		spec.Alias{Name: "nss-di", Expression: "nss(di)"},
		spec.Alias{Name: "best", Expression: "oracle(gaussian(plain(1..3)))"},
	)
}

func compile(t *testing.T, text string) *spec.Compiled {
	t.Helper()
	compiled, err := newLanguage().Compile(text, spec.Options{})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return compiled
}

// canonicalForms pairs an expression as it may be typed with its canonical text.
var canonicalForms = [][2]string{
	{"nss", "nss(tc)"},
	{" linear( tc() )+\n\tnss-di ", "linear(tc) + nss(di)"},
	{"linear(tc(alpha=.90, m=5e1))", "linear(tc(50, alpha=0.9))"},
	{"linear(dc(rho=-0.5..0.5, alpha=0.7..0.7))", "linear(dc(alpha=0.7, rho=-0.5..0.5))"},
	{"polynomial(ard(4))", "polynomial(ard(4), degree=3)"},
	{"polynomial(ss, 2, c=0)", "polynomial(ss, degree=2, c=0)"},
	{"((constant)) + (nss + (nss))", "constant + nss(tc) + nss(tc)"},
	{"(nss + constant) * (nss * constant)", "(nss(tc) + constant) * nss(tc) * constant"},
	{"nss + 1e-3..1E+21*(nss + constant)", "nss(tc) + 0.001..1e21 * (nss(tc) + constant)"},
	{"matern32(outputs=di(2), inputs=di(3), weight=1)", "matern32(di(3), outputs=di(2), weight=1)"},
	{"matern52(outputs=plain(2))", "matern52(outputs=plain(2))"},
	{"linear(tc(alpha=a)) + nss(di(alpha=a in 0.5..0.9))", "linear(tc(alpha=a in 0.5..0.9)) + nss(di(alpha=a in 0.5..0.9))"},
	{"linear(tc(name=nss)) * laplacian(tc(name=nss))", "linear(tc(name=nss)) * laplacian(tc(name=nss))"},
	{"linear(plain(n)) + gaussian(plain(n in 2..4))", "linear(plain(n in 2..4)) + gaussian(plain(n in 2..4))"},
	{"nss(prior('b * a ** max(i, j)', a=0.1..0.9, m=9, b=2))", `nss(prior("b*a^max(i,j)", 9, b=2, a=0.1..0.9))`},
	{"radial('exp(-r / w)', di, w=1..9)", `radial("exp(-r/w)", di, w=1..9)`},
	{"filter(prior=tc, kernel=nss)", "filter(nss(tc), tc)"},
	{"tune(nss, by=likelihood, offsets=intercept)", "nss(tc)"},
	{"tune(nss, offsets=mean, lags=30, decay=0.25, gamma=1, starts=2, by='loo')", "tune(nss(tc), by=loo, starts=2, gamma=1, decay=0.25, lags=30, offsets=mean)"},
	{"tune(nss, noise=ar(2), delay=1, initial=discard)", "tune(nss(tc), initial=discard, delay=1, noise=ar(2))"},
	{"tune(nss, noise=white, initial=discard, offsets=raw)", "tune(nss(tc), offsets=raw)"},
	{"tune(nss, noise=drift, initial=estimate, offsets=raw)", "tune(nss(tc), offsets=raw, initial=estimate, noise=drift)"},
	{"linear(tc+0.5*di(3))", "linear(tc + 0.5 * di(3))"},
	{"ensemble(nss, ls(3))", "ensemble(nss(tc), ls(3))"},
	{"oracle(linear(plain(5..5)))", "oracle(linear(plain(5..5)))"},
	{"best", "oracle(gaussian(plain(1..3)))"},
}

func TestCompile_GivesCanonicalText(t *testing.T) {
	for _, s := range canonicalForms {
		for _, text := range s {
			if got := compile(t, text).Canonical; got != s[1] {
				t.Errorf("%s: got %s, expected %s", text, got, s[1])
			}
		}
	}
}

func TestCompile_WritesRawIntoTheText(t *testing.T) {
	for text, expected := range map[string]string{
		"nss":                     "tune(nss(tc), offsets=raw)",
		"best":                    "oracle(tune(gaussian(plain(1..3)), offsets=raw))",
		"tune(nss, offsets=mean)": "tune(nss(tc), offsets=mean)",
	} {
		if got, err := newLanguage().Compile(text, spec.Options{Raw: true}); err != nil || got.Canonical != expected {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

// invalidExpressions pairs an expression, with ‸ at its error, and part of the message.
var invalidExpressions = [][2]string{
	{"linear(tc‸", `ends where it needs "," or ")"`},
	{"linear(tc) + ‸", "ends where it needs a name"},
	{"linear(tc)‸)", `expected "+", "*" or the end`},
	{"linear(tc)‸^2", "kernels combine by + and *"},
	{"nss‸, starts=3", "go in tune("},
	{"nss + ‸gausian(tc)", `did you mean "gaussian"?`},
	{"nss(‸TC)", `did you mean "tc"?`},
	{"nss + ‸tc", "tc is a lag prior, and needs a kernel function"},
	{"linear(‸nss)", "expected a lag prior here"},
	{"linear(‸8)", "such as tc or plain(5)"},
	{"linear(‸'0.9^i')", `goes in prior("...")`},
	{"nss + ‸matern32", "needs a lag prior"},
	{"nss + ‸nss-di(tc)", "takes no arguments"},
	{"linear(‸plain)", "needs a memory"},
	{"linear(plain(‸2.5))", "an integer from 1 to 5000"},
	{"linear(plain(‸0..5))", "an integer from 1 to 5000"},
	{"linear(plain(‸5..1))", "must not exceed its upper bound"},
	{"linear(tc(‸0.9))", "m must be an integer"},
	{"linear(tc(alpha=‸1))", "strictly between 0 and 1"},
	{"linear(tc(alpha=‸1e999))", "too large"},
	{"linear(tc(‸alfa=0.5))", `did you mean "alpha"?`},
	{"linear(tc, ‸eta=1)", "the usage is linear(P)"},
	{"linear(tc, ‸di)", "unexpected argument"},
	{"nss(tc, eta=1, ‸eta=2)", "given twice"},
	{"nss(tc(alpha=a), eta=‸a)", "needs bounds that suit both"},
	{"nss(tc(alpha=a in 0.1..0.2), eta=‸a in 1..2)", "already has the bounds"},
	{"linear(tc(name=p)) + nss(‸di(name=p))", "must be identical"},
	{"‸2*nss + constant", "first term of a sum has weight 1"},
	{"nss + ‸0*constant", "a weight must be above 0"},
	{"nss + ‸1", "written constant"},
	{"nss + ‸best", "must be outermost"},
	{"nss + ‸tune(nss)", "expected a kernel here"},
	{"oracle(‸nss)", "needs a range"},
	{"oracle(polynomial(plain(1..3), ‸2..3))", "chooses one integer"},
	{"polynomial(plain(1..500), ‸1..3)", "more than 1000 candidates"},
	{"tune(nss, noise=‸ar(0))", "ar(P) with P from 1 to 20"},
	{"‸tune(nss, by=loo, noise=ar(1))", "needs white noise"},
	{"‸tune(continuous, delay=2)", "delay counts rows"},
	{"linear(tc + di*‸di)", "not multiplied"},
	{"ensemble(nss, linear(plain(‸1..3)))", "takes no range"},
	{"tune(nss, by=‸cv)", "one of likelihood, loo"},
	{"tune(nss(tc, eta=a), gamma=‸a in 1..2)", "gamma cannot be shared"},
	{"‸tune(nss, decay=0.5)", "needs gamma="},
	{`linear(prior(‸"a^i))`, "never closed"},
	{`linear(prior("é^i*‸b", é=0.5))`, "b is not i or j"},
	{`linear(prior("2*‸exq(i)"))`, `did you mean "exp"?`},
	{`linear(prior("a^i", a=‸b))`, "needs a value or bounds"},
	{`linear(prior("0.5^i", ‸a=1))`, "does not use a"},
	{`linear(prior("‸m^i", m=5))`, "the name m is reserved"},
	{`radial("exp(-d)", tc, ‸d=1)`, "is a variable"},
	{`‸filter(nss, prior("i==j"))`, "a prior with a memory"},
	{"‸filter(nss(outputs=di(2)), tc)", "past outputs"},
	{"filter(nss, ‸tc(500))", "at most 100"},
	{`external(‸"no-such-program")`, "cannot run"},
	{`external("go", timeout=‸0)`, "seconds"},
}

func TestCompile_LocatesErrors(t *testing.T) {
	for _, m := range invalidExpressions {
		before, after, _ := strings.Cut(m[0], "‸")
		_, err := newLanguage().Compile(before+after, spec.Options{})
		mark := "\n    " + before + after + "\n    " + strings.Repeat(" ", len([]rune(before))) + "^"
		if err == nil || !strings.Contains(err.Error(), m[1]) || !strings.HasSuffix(err.Error(), mark) {
			t.Errorf("%s: expected %q, got %v", m[0], m[1], err)
		}
	}
}

func TestCompile_EnforcesLimits(t *testing.T) {
	for text, expected := range map[string]string{
		strings.Repeat("(", 5000):                "nested more than",
		strings.Repeat("nss + ", 5000) + "nss":   "longer than",
		strings.Repeat("constant + ", 800) + "?": "...",
	} {
		if _, err := newLanguage().Compile(text, spec.Options{}); err == nil || !strings.Contains(err.Error(), expected) || len(err.Error()) > 300 {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

// FuzzCompile checks that any text gives an error, or else a canonical text that
// compiles to itself.
func FuzzCompile(f *testing.F) {
	for _, pair := range append(canonicalForms, invalidExpressions...) {
		f.Add(strings.ReplaceAll(pair[0], "‸", ""))
	}
	language := newLanguage()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "external") {
			t.Skip("it would read the files that it names")
		}
		first, err := language.Compile(text, spec.Options{})
		if err != nil {
			if err.Error() == "" {
				t.Error("the error is empty")
			}
			return
		}
		if (first.Estimator == nil) == (first.Oracle == nil) || first.Bytes(100) <= 0 {
			t.Fatalf("%q gives %+v", text, first)
		}
		if err := first.ValidationError(1); err != nil && !strings.HasPrefix(err.Error(), "this is ") {
			t.Fatalf("%q is rejected with %v", text, err)
		}
		second, err := language.Compile(first.Canonical, spec.Options{})
		if err != nil || second.Canonical != first.Canonical {
			t.Fatalf("%q gives %q, and that gives %+v, %v", text, first.Canonical, second, err)
		}
	})
}
