package auto

import (
	"math"
	"testing"

	"montecarlo/estimators/internal/fixture"
)

func TestAgreesWithWindow_DetectsMisfitBeforeWindow(t *testing.T) {
	const rowCount = 2 * maxWindowRows
	for name, c := range map[string]struct {
		disturb  func(row int, noise float64) float64
		expected bool
	}{
		"stationary":   {func(_ int, noise float64) float64 { return noise }, true},
		"larger noise": {func(_ int, noise float64) float64 { return 1.4 * noise }, false},
		"correlated":   {func(row int, noise float64) float64 { return 0.7*noise + 0.1*math.Sin(float64(row)/5) }, false},
	} {
		record := fixture.GenerateRecursion(1, rowCount, 0.1, func(_, _, u float64) float64 { return u })
		for row, u := range record.Inputs[0][:rowCount-maxWindowRows] {
			record.Output[row] = u + c.disturb(row, record.Output[row]-u)
		}
		s := selection{ctx: t.Context(), record: record, window: selectWindow(record)}
		e := fixture.Must(s.compile("ls(2)"))(t)
		finished, screened := fixture.Must(e.Fit(s.ctx, s.record))(t), fixture.Must(e.Fit(s.ctx, s.window))(t)
		if actual := s.agreesWithWindow(candidate{model: finished}, candidate{model: screened}); actual != c.expected {
			t.Errorf("%s: agreesWithWindow is %v", name, actual)
		}
	}
}
