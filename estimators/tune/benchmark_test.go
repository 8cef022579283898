//go:build searchbenchmark

package tune_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"montecarlo/estimators/kernel"
	"montecarlo/estimators/tune"
	"montecarlo/internal/memory/collector"
)

var (
	caseList       = flag.String("cases", "300:401,1000:402", "comma-separated SAMPLES:SEED pairs")
	kernelPattern  = flag.String("kernels", "", "regular expression that selects kernels by name")
	cacheDirectory = flag.String("cache", "", "directory that stores the lowest known value of each case")
)

const (
	// maxGap is the distance from the large search, in nats, within which a case passes.
	maxGap = 1
	// The large search makes sampledStartCount descents on at most subsetRowCount rows.
	// If there are more rows, it continues the best promotedCount optima on all of them,
	// and makes fullStartCount further descents there.
	sampledStartCount, subsetRowCount = 64, 300
	promotedCount, fullStartCount     = 6, 12
)

// TestMinimize_MatchesLargeSearch prints a table for docs/search.md.
func TestMinimize_MatchesLargeSearch(t *testing.T) {
	collector.Pace()
	totalPassed, totalCount := 0, 0
	fmt.Println("| Kernel | Within 1 nat | Largest gap | Evaluations |\n|---|--:|--:|--:|")
	for _, k := range benchmarkKernels {
		if !regexp.MustCompile(*kernelPattern).MatchString(k.name) {
			continue
		}
		cases := listCases(t, k)
		passed, largestGap, evaluations := 0, 0.0, 0
		for _, c := range cases {
			result, err := tune.Minimize(t.Context(), c.newObjective(t), tune.Options{})
			requireNoError(t, err)
			gap := result.Value - c.findLowestValue(t, result.Value)
			if gap <= maxGap {
				passed++
			} else {
				t.Logf("%s is %.1f nats short", c, gap)
			}
			largestGap, evaluations = max(largestGap, gap), evaluations+result.Counts.Evaluations
		}
		fmt.Printf("| %s | %d of %d | %.1f | %d |\n", k.name, passed, len(cases), largestGap, evaluations/len(cases))
		if totalPassed, totalCount = totalPassed+passed, totalCount+len(cases); 10*passed < 9*len(cases) {
			t.Errorf("%s: %d of %d cases pass, expected at least 90%%", k.name, passed, len(cases))
		}
	}
	if fmt.Printf("| All | %d of %d | | |\n", totalPassed, totalCount); 100*totalPassed < 97*totalCount {
		t.Errorf("%d of %d cases pass, expected at least 97%%", totalPassed, totalCount)
	}
}

func listCases(t *testing.T, k benchmarkKernel) (cases []benchmarkCase) {
	for pair := range strings.SplitSeq(*caseList, ",") {
		c := benchmarkCase{benchmarkKernel: k}
		_, err := fmt.Sscanf(pair, "%d:%d", &c.sampleCount, &c.seed)
		requireNoError(t, err)
		for _, c.system = range benchmarkSystems {
			cases = append(cases, c)
		}
	}
	return cases
}

func (c benchmarkCase) String() string {
	return fmt.Sprintf("%s_%s_%d_%d", c.name, c.system, c.sampleCount, c.seed)
}

// findLowestValue returns the lower of knownValue and the large search's optimum.
func (c benchmarkCase) findLowestValue(t *testing.T, knownValue float64) float64 {
	if *cacheDirectory == "" {
		return min(knownValue, c.runLargeSearch(t))
	}
	path := filepath.Join(*cacheDirectory, c.String())
	text, _ := os.ReadFile(path)
	lowest, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		lowest = c.runLargeSearch(t)
	}
	lowest = min(lowest, knownValue)
	requireNoError(t, os.WriteFile(path, fmt.Append(nil, lowest), 0o666))
	return lowest
}

// runLargeSearch is a plain multistart with its own random starts and no elimination.
func (c benchmarkCase) runLargeSearch(t *testing.T) float64 {
	var results []tune.Result
	random, full := rand.New(rand.NewPCG(c.seed, 1)), c.newObjective(t)
	descend := func(o tune.Objective, start []float64) {
		result, err := tune.Minimize(t.Context(), o, tune.Options{Start: start, MaxSteps: 60})
		requireNoError(t, err)
		results = append(results, result)
		slices.SortStableFunc(results, func(a, b tune.Result) int { return cmp.Compare(a.Value, b.Value) })
	}
	// Every third start keeps about half of the best optimum's coordinates.
	sample := func(o tune.Objective, count int) {
		for i := range count {
			start := drawStart(o.Transform(), random)
			for j := range start {
				if i%3 == 2 && random.IntN(2) == 0 {
					start[j] = results[0].X[j]
				}
			}
			descend(o, start)
		}
	}
	if properties := full.Properties(); !properties.IsCubic || properties.RowCount <= subsetRowCount {
		sample(full, sampledStartCount)
	} else {
		head, err := full.Head(t.Context(), subsetRowCount)
		requireNoError(t, err)
		sample(head, sampledStartCount)
		optima := slices.CompactFunc(results, func(a, b tune.Result) bool { return math.Abs(a.Value-b.Value) < 0.1 })
		results = nil
		for _, optimum := range optima[:min(promotedCount, len(optima))] {
			descend(full, optimum.X)
		}
		sample(full, fullStartCount)
	}
	refined, err := tune.Minimize(t.Context(), full, tune.Options{Start: results[0].X})
	requireNoError(t, err)
	return refined.Value
}

// drawStart is uniform within 5 of each default coordinate, 2 for a Relevance, and
// anywhere within the bounds for a Frequency.
func drawStart(transform *tune.Transform, random *rand.Rand) []float64 {
	return transform.ToCoordinates(func(p kernel.Parameter) float64 {
		centre := p.ToUnconstrained(p.Start)
		radius := cmp.Or(map[kernel.Role]float64{kernel.Relevance: 2, kernel.Frequency: math.Inf(1)}[p.InferRole()], 5)
		lower, upper := max(centre-radius, p.ToUnconstrained(p.Lower)), min(centre+radius, p.ToUnconstrained(p.Upper))
		value, _ := p.FromUnconstrained(lower + random.Float64()*(upper-lower))
		return value
	})
}
