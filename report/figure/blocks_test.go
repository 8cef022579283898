package figure

import (
	"slices"
	"strings"
	"testing"

	"montecarlo/estimators"
	"montecarlo/estimators/block"
)

func TestDrawBlocks_PanelsFollowSignalFlow(t *testing.T) {
	filter := estimators.ImpulseResponse{Lags: []float64{0, 1, 2}, Mean: []float64{0, 1, 0.5}, StdDev: []float64{0.1, 0.1, 0.1}}
	curve := &block.Curve{Argument: []float64{-1, 0, 1}, Mean: []float64{1, 0, 1}, StdDev: []float64{0.2, 0.1, 0.2}}
	filters := []estimators.ImpulseResponse{filter}
	f := DrawBlocks(BlockModel{InputNames: []string{"valve", "pump"}, OutputName: "level", Branches: []block.Branch{
		{Inputs: []int{0}, InputFilters: filters},
		{Inputs: []int{0}, InputFilters: filters, Nonlinearity: curve},
		{Inputs: []int{1}, Nonlinearity: curve, OutputFilter: &filter},
	}})
	var actual []string
	for _, panel := range f.Panels {
		actual = append(actual, strings.Join([]string{panel.Group, panel.Title, panel.X.Label, panel.Y.Label}, "; "))
	}
	expected := []string{
		"0; Filter from valve to level; Lag; Impulse response",
		"1; Filter from valve to x; Lag; Impulse response", "1; Nonlinearity; x; level",
		"3; Nonlinearity; pump; v", "3; Filter from v to level; Lag; Impulse response",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("the panels are %q, expected %q", actual, expected)
	}
	if svg, err := f.Draw(0).Render(SVG); err != nil || !strings.Contains(string(svg), "pump") {
		t.Errorf("the SVG lacks the label pump; error: %v", err)
	}
}
