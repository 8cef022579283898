package figure

import (
	"strconv"

	"montecarlo/estimators"
	"montecarlo/estimators/block"
)

// BlockModel is the blocks of a block-oriented model, with the names of its signals.
type BlockModel struct {
	Branches   []block.Branch
	InputNames []string
	OutputName string
}

// DrawBlocks returns a figure of each block with its 95% band. Each branch of
// each model is a row of panels, in the order of the signal flow.
func DrawBlocks(models ...BlockModel) Figure {
	f := Figure{MaxColumns: 3, Aspect: 0.9, Legend: []Key{{Label: "Estimate", Line: true}, {Label: "95% credible band", Band: true}}}
	for _, m := range models {
		for _, branch := range m.Branches {
			group := strconv.Itoa(len(f.Panels))
			for _, panel := range m.drawBranch(branch) {
				panel.Group = group
				f.Panels = append(f.Panels, panel)
			}
		}
	}
	return f
}

// drawBranch calls the signal before the nonlinearity x and the one after it v,
// unless they are an input or the output.
func (m BlockModel) drawBranch(branch block.Branch) (panels []Panel) {
	argument, value := "x", "v"
	if branch.OutputFilter == nil {
		value = m.OutputName
	}
	if branch.InputFilters == nil {
		argument = m.InputNames[branch.Inputs[0]]
	} else if branch.Nonlinearity == nil {
		argument = m.OutputName
	}
	for i, filter := range branch.InputFilters {
		panels = append(panels, drawFilter("Filter from "+m.InputNames[branch.Inputs[i]]+" to "+argument, filter))
	}
	if curve := branch.Nonlinearity; curve != nil {
		panel := drawPosterior(curve.Argument, curve.Mean, curve.StdDev)
		panel.Title, panel.X.Label, panel.Y.Label = "Nonlinearity", argument, value
		panels = append(panels, panel)
	}
	if branch.OutputFilter != nil {
		panels = append(panels, drawFilter("Filter from v to "+m.OutputName, *branch.OutputFilter))
	}
	return panels
}

func drawFilter(title string, filter estimators.ImpulseResponse) Panel {
	r := ImpulseResponse{Lags: filter.Lags, Mean: filter.Mean, StdDev: filter.StdDev}.trimTail()
	panel := drawPosterior(r.Lags, r.Mean, r.StdDev)
	panel.Title, panel.X, panel.Y = title, Axis{Label: "Lag", Integer: true}, Axis{Label: "Impulse response"}
	return panel
}

func drawPosterior(x, mean, deviation []float64) Panel {
	band := newCredibleBand(x, mean, deviation)
	band.Optional = false
	return Panel{Marks: []Mark{band, Line{X: x, Y: mean}}}
}
