package systems

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"

	"montecarlo/internal/numeric"
)

// newSettings returns the defaults, changed by each "key=value".
func newSettings(t testing.TB, changes ...string) Settings {
	t.Helper()
	settings := Defaults()
	for _, change := range changes {
		key, text, _ := strings.Cut(change, "=")
		if err := settings.Set(key, text); err != nil {
			t.Fatal(err)
		}
	}
	return settings
}

func resolveSystem(t testing.TB, spec string) System {
	t.Helper()
	system, err := Resolve(spec)
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func generateData(t testing.TB, spec string, run int, changes ...string) Dataset {
	t.Helper()
	data, err := resolveSystem(t, spec).Generate(newSettings(t, changes...), 1, run)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func listOutputs(r Record) []float64 { return slices.DeleteFunc(slices.Clone(r.Output), math.IsNaN) }

func assertClose(t *testing.T, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !numeric.IsClose(actual, expected, tolerance) {
		t.Errorf("%s = %v, expected %v ± %v", name, actual, expected, tolerance)
	}
}

func assertEqual[T any](t *testing.T, name string, actual, expected T, margin float64) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateApprox(0, margin)); diff != "" {
		t.Errorf("%s (-expected +actual):\n%.1000s", name, diff)
	}
}

// Four Gauss-Hermite nodes for each lag integrate f² exactly.
func TestEvaluatePolynomial_HasDocumentedMoments(t *testing.T) {
	nodes, weights := make([]float64, 4), make([]float64, 4)
	quad.Hermite{}.FixedLocations(nodes, weights, math.Inf(-1), math.Inf(1))
	var mean, square float64
	for point := range 1 << 14 {
		u, weight := make([]float64, 7), 1.0
		for lag := range u {
			k := point >> (2 * lag) & 3
			u[lag], weight = 2*math.Sqrt2*nodes[k], weight*weights[k]/math.SqrtPi
		}
		f := evaluatePolynomial(u, 1)[0]
		mean, square = mean+weight*f, square+weight*f*f
	}
	assertClose(t, "E f", mean, 1, 1e-9)
	assertClose(t, "Var f", square-mean*mean, 610.18, 1e-9)
}

func TestGenerate_FollowsThePaper(t *testing.T) {
	data := generateData(t, "S1", 0)
	for _, record := range []Record{data.Identification, data.Test.Record} {
		if rows := record.Measured(0); record.Len() != 1200 || len(rows) != 1000 || rows[0] != 200 {
			t.Errorf("%d rows, %d outputs from row %d", record.Len(), len(rows), rows[0])
		}
	}
	assertEqual(t, "test outputs", listOutputs(data.Test.Record), evaluatePolynomial(data.Test.Inputs[0], 1000), 0)

	const n = 100_000
	record := generateData(t, "S1", 0, "samples=1e5").Identification
	noise := floats.SubTo(make([]float64, n), listOutputs(record), evaluatePolynomial(record.Inputs[0], n))
	assertClose(t, "input variance", stat.Variance(record.Inputs[0], nil), 4, 0.07)
	assertClose(t, "noise variance", stat.Variance(noise, nil), 4, 0.07)
	assertClose(t, "correlation of noise and input", stat.Correlation(noise, record.Inputs[0][200:], nil), 0, 0.013)

	// The first output of each run shows that the records start stationary.
	var first []float64
	for run := range 600 {
		test := generateData(t, "S2", run, "samples=3", "test_samples=2", "history=6").Test
		first = append(first, test.Output[6]-evaluatePolynomial(test.Inputs[0][:7], 1)[0])
	}
	assertClose(t, "variance of S2's linear part", stat.Variance(first, nil), 400, 80)
}

// The transform of the impulse response is q⁻¹ Π(1 - z q⁻¹)/Π(1 - p q⁻¹), up to a gain.
func TestDrawResponse_MatchesItsRoots(t *testing.T) {
	for run, change := range []string{"order=10", "order=1", "order=3", "order=100", "pole_radius=0.995", "pole_radius=0"} {
		s, draws := newSettings(t, change), randomStreams{run: run}
		theta := s.drawResponse(draws)
		assertClose(t, "norm", floats.Norm(theta, 2), 10, 1e-12)
		assertClose(t, "lag 0", theta[0], 0, 0)
		poles := drawRoots(draws.open("system poles"), s.Order, s.PoleRadius)
		zeros := drawRoots(draws.open("system zeros"), s.Order, zeroRadius)
		for _, frequency := range []float64{0, 0.3, 1.7, math.Pi} {
			delay := cmplx.Rect(1, -frequency)
			actual, expected := 0i, delay*complex(theta[1], 0)
			for _, value := range slices.Backward(theta) {
				actual = actual*delay + complex(value, 0)
			}
			for k := range poles {
				expected *= (1 - zeros[k]*delay) / (1 - poles[k]*delay)
			}
			assertClose(t, change+": error of the frequency response", cmplx.Abs(actual-expected), 0, 1e-6)
		}
	}
}

func TestDrawRoots_FollowsItsDistribution(t *testing.T) {
	random, reals, largest := randomStreams{}.open("roots"), 0.0, 0.0
	const draws = 4000
	for range draws {
		roots := drawRoots(random, 2, 0.95)
		if len(roots) != 2 || imag(roots[0]) != -imag(roots[1]) {
			t.Fatalf("roots %v", roots)
		}
		if imag(roots[0]) == 0 {
			reals++
		}
		largest = max(largest, cmplx.Abs(roots[0]), cmplx.Abs(roots[1]))
	}
	assertClose(t, "fraction of real pairs", reals/draws, 0.5, 0.03)
	assertClose(t, "largest modulus", largest, 0.949, 0.001)
}

func TestBlockOrientedPlants_MatchDirectConvolution(t *testing.T) {
	s, draws := newSettings(t, "order=2", "pole_radius=0.5"), randomStreams{run: 3}
	u := s.drawInput(draws.open("input"), 400, 1)
	theta, front := s.drawResponse(draws), s.drawUnitResponse(draws, "front")
	filter := func(g []float64, x func(int) float64) func(int) float64 {
		return func(t int) (y float64) {
			for k := range g {
				y += g[k] * x(t-k)
			}
			return y
		}
	}
	input := func(t int) float64 { return u[t] }
	expected := map[string]float64{
		"linear":             filter(theta, input)(399),
		"hammerstein":        filter(theta, func(t int) float64 { return smoothNonlinearity(u[t]) })(399),
		"wiener":             10 * smoothNonlinearity(filter(theta, input)(399)/10),
		"saturation":         min(max(filter(theta, input)(399), -20), 20),
		"wiener-hammerstein": filter(theta, func(t int) float64 { return smoothNonlinearity(filter(front, input)(t)) })(399),
	}
	for name, y := range expected {
		actual, err := resolveSystem(t, name).drawPlant(s, draws).simulate(t.Context(), [][]float64{u}, 1)
		if err != nil {
			t.Fatal(err)
		}
		assertClose(t, name, actual[0], y, 1e-12)
	}
	data := generateData(t, "linear", 0, "history=2000")
	assertEqual(t, "response", convolve(data.Test.ImpulseResponse, data.Test.Inputs[0], 1000), listOutputs(data.Test.Record), 1e-12)
}

func TestGenerate_SweepLevelsShareDraws(t *testing.T) {
	for _, kind := range []string{"input=white", "input=low-pass", "input=prbs", "input=multisine", "input=steps", "noise=coloured", "noise=heavy-tailed"} {
		long, short := generateData(t, "S2", 0, kind), generateData(t, "S2", 0, kind, "samples=50", "history=20")
		assertEqual(t, kind+": outputs", listOutputs(short.Identification), listOutputs(long.Identification)[:50], 1e-12)
		assertEqual(t, kind+": inputs", short.Identification.Inputs[0], long.Identification.Inputs[0][180:250], 0)
		assertEqual(t, kind+": test", listOutputs(short.Test.Record), listOutputs(long.Test.Record), 0)
	}
	noise := func(change string) []float64 {
		y := listOutputs(generateData(t, "S2", 0, change).Identification)
		return floats.SubTo(y, y, listOutputs(generateData(t, "S2", 0, "noise_variance=0").Identification))
	}
	assertEqual(t, "noise", noise("noise_variance=9"), floats.ScaleTo(make([]float64, 1000), 3, noise("noise_variance=1")), 1e-12)
	signal := stat.PopVariance(listOutputs(generateData(t, "S2", 0, "noise_variance=0").Identification), nil)
	assertEqual(t, "noise by snr", noise("snr=10"), floats.ScaleTo(make([]float64, 1000), math.Sqrt(signal/10), noise("noise_variance=1")), 1e-12)

	base, amplified := generateData(t, "S2", 0), generateData(t, "S2", 0, "test_amplitude=2")
	assertEqual(t, "identification", listOutputs(amplified.Identification), listOutputs(base.Identification), 0)
	assertEqual(t, "test input", amplified.Test.Inputs[0], floats.ScaleTo(make([]float64, 1200), 2, base.Test.Inputs[0]), 0)
}

func TestGenerate_StreamsAreIndependent(t *testing.T) {
	reseeded, err := resolveSystem(t, "S1").Generate(Defaults(), 2, 0)
	if err != nil {
		t.Fatal(err)
	}
	base := generateData(t, "S1", 0)
	for name, other := range map[string]Record{
		"seed": reseeded.Identification, "run": generateData(t, "S1", 1).Identification,
		"system": generateData(t, "S2", 0).Identification, "test": base.Test.Record,
	} {
		assertClose(t, "correlation with another "+name, stat.Correlation(base.Identification.Inputs[0], other.Inputs[0], nil), 0, 0.12)
	}
}

func BenchmarkGenerate(b *testing.B) {
	for _, spec := range []string{"S2", "duffing", "bouc-wen", "Recursive=0.5*y[t-1] + tanh(u1[t]*u2[t-1])"} {
		system := resolveSystem(b, spec)
		b.Run(system.Name, func(b *testing.B) {
			for run := 0; b.Loop(); run++ {
				if _, err := system.Generate(Defaults(), 1, run); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
