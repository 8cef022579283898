package figure

import (
	"gonum.org/v1/plot/vg"

	"montecarlo/report/stats"
)

// Box is a boxplot by MATLAB's rules, at one of the X axis's categories. A
// single value is a dot.
type Box struct {
	Index  int
	Values stats.Sample
	Style  Style
	// Hollow leaves the box unfilled, as an oracle's is.
	Hollow bool
}

func (b Box) measure(_, y *extent) { y.addSample(b.Values) }

func (b Box) draw(f *frame) {
	x := f.x.position(float64(b.Index))
	switch {
	case len(b.Values) > 1:
		b.drawBox(f, x)
	case len(b.Values) == 1 && f.y.getOutsideSide(b.Values[0]) == 0:
		f.shapes = append(f.shapes, b.Style.marker(f.toPagePoint(x, f.y.position(b.Values[0])), markerRadius))
	}
	countsBySide := map[vg.Length]int{}
	for _, value := range b.Values {
		countsBySide[f.y.getOutsideSide(value)]++
	}
	f.drawOutsideCount(x, -1, countsBySide[-1])
	f.drawOutsideCount(x, 1, countsBySide[1])
}

func (b Box) drawBox(f *frame, x vg.Length) {
	box, halfWidth := b.Values.Box(), min(0.3*f.getUnitLength(), 22)
	if f.transposed {
		halfWidth = 4.5
	}
	at := func(offset vg.Length, value float64) vg.Point {
		return f.toPagePoint(x+offset, f.y.clampPosition(value))
	}
	drawRule := func(appearance paint, halfWidth vg.Length, value float64) {
		if f.y.isVisible(value) {
			f.addLine(appearance, at(-halfWidth, value), at(halfWidth, value))
		}
	}
	thin := paint{stroke: black, width: 0.6}
	f.addLine(thin, at(0, box.Low), at(0, box.High))
	drawRule(thin, halfWidth/2, box.Low)
	drawRule(thin, halfWidth/2, box.High)
	body := paint{fill: b.Style.tint(), stroke: b.Style.color(), width: 0.8}
	if b.Hollow {
		body.fill = white
	}
	if f.y.isVisible(box.Q1) || f.y.isVisible(box.Q3) || f.y.getOutsideSide(box.Q1) != f.y.getOutsideSide(box.Q3) {
		f.addPolygon(body, newRectangle(at(-halfWidth, box.Q1), at(halfWidth, box.Q3))...)
	}
	drawRule(paint{stroke: black, width: 1.3}, halfWidth, box.Median)

	cross, occupied := paint{stroke: b.Style.color(), width: 0.7}, occupiedCells{}
	for _, value := range box.Outliers {
		if middle := at(0, value); f.y.getOutsideSide(value) == 0 && occupied.tryAdd(middle) {
			f.addLine(cross, middle.Add(vg.Point{X: -2}), middle.Add(vg.Point{X: 2}))
			f.addLine(cross, middle.Add(vg.Point{Y: -2}), middle.Add(vg.Point{Y: 2}))
		}
	}
}
