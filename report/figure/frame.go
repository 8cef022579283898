package figure

import (
	"slices"

	"gonum.org/v1/plot/vg"
)

// frame is a panel with its scales and its position on a page.
type frame struct {
	*page
	Panel
	x, y scale
	// transposed makes the x axis vertical and the y axis horizontal.
	transposed bool
	// horizontal and vertical point to x and y, or to y and x if transposed.
	horizontal, vertical *scale
	// categoryLines are the wrapped categories of a transposed frame.
	categoryLines [][]string
	// footnote is set by a mark, and printed below the axes.
	footnote string
}

// fallbackFontFactor multiplies the width that is reserved for a label at a panel's
// edge. Some viewers of an SVG lack the font, and also ignore the textLength attribute.
const fallbackFontFactor = 1.25

var (
	axisPaint = paint{stroke: black, width: 0.5}
	gridPaint = paint{stroke: gridColor, width: 0.4}
)

func newFrame(p *page, panel Panel, transposed bool, cellWidth, height vg.Length) *frame {
	x, y := extent{required: slices.Clone(panel.X.Includes)}, extent{required: slices.Clone(panel.Y.Includes)}
	for _, mark := range panel.Marks {
		mark.measure(&x, &y)
	}
	for _, mark := range panel.sharedMarks {
		mark.measure(new(extent), &y)
	}
	if panel.EqualAxes {
		x = extent{slices.Concat(x.required, y.required), slices.Concat(x.optional, y.optional)}
		y = x
	}
	f := &frame{page: p, Panel: panel, x: newScale(panel.X, x), y: newScale(panel.Y, y)}
	f.horizontal, f.vertical, f.y.length = &f.x, &f.y, height
	if transposed && panel.X.Categories != nil {
		f.transposed, f.horizontal, f.vertical = true, &f.y, &f.x
		f.x.categoryEdges = []float64{0}
		for _, category := range panel.X.Categories {
			lines := bodyFace.wrap(category.Name, 0.48*cellWidth/fallbackFontFactor)
			f.categoryLines = append(f.categoryLines, lines)
			f.x.length += max(14, bodyFace.measureHeight(lines)+labelGap)
			f.x.categoryEdges = append(f.x.categoryEdges, f.x.length.Points())
		}
		f.x.low, f.x.high = f.x.length.Points(), 0 // the first on top
	}
	return f
}

// toPagePoint returns the page coordinates of positions along x and y.
func (f *frame) toPagePoint(x, y vg.Length) vg.Point {
	if f.transposed {
		return vg.Point{X: y, Y: x}
	}
	return vg.Point{X: x, Y: y}
}

func (f *frame) wrapTitle(width vg.Length) []string {
	return titleFace.wrap(f.Title, width/fallbackFontFactor)
}

func (f *frame) wrapVerticalLabel() []string {
	return bodyFace.wrap(f.vertical.Label, f.vertical.length)
}

// measureIndent returns the width of the labels to the left of the axes.
func (f *frame) measureIndent() vg.Length {
	var maxWidth vg.Length
	if f.transposed {
		for _, lines := range f.categoryLines {
			maxWidth = max(maxWidth, bodyFace.measureWidest(lines))
		}
		return fallbackFontFactor*maxWidth + labelGap
	}
	for _, t := range f.vertical.chooseTicks(true) {
		maxWidth = max(maxWidth, t.measureWidth())
	}
	return bodyFace.measureHeight(f.wrapVerticalLabel()) + labelGap + maxWidth + labelGap + tickLength
}

// measureNotes returns the width of the notes to the right of a transposed frame.
func (f *frame) measureNotes() vg.Length {
	var maxWidth vg.Length
	for _, category := range f.vertical.Categories {
		maxWidth = max(maxWidth, noteFace.measureWidth(category.Note)+labelGap)
	}
	return maxWidth
}

// draw draws the panel with its axes indented from a top left corner, and
// returns the y below its labels.
func (f *frame) draw(corner vg.Point, indent, width vg.Length) vg.Length {
	f.horizontal.origin, f.horizontal.length = corner.X+indent, width-f.measureNotes()
	if f.horizontal.Categories == nil {
		f.horizontal.length -= tickLabelOverhang
		f.horizontal.length -= f.measureLastTickExcess()
	}
	f.vertical.origin = corner.Y - f.vertical.length
	title := f.wrapTitle(width)
	f.addText(titleFace, vg.Point{X: f.horizontal.origin, Y: corner.Y + labelGap + titleFace.measureHeight(title)}, alignLeft, title...)

	if f.transposed {
		f.drawCategoriesVertically()
	} else {
		f.drawVerticalAxis(corner.X)
	}
	bottom := f.drawHorizontalAxis()
	if f.EqualAxes {
		f.addLine(paint{stroke: grey, width: 0.5, dashes: []vg.Length{3, 2}},
			f.toPagePoint(f.x.start(), f.y.start()), f.toPagePoint(f.x.end(), f.y.end()))
	}
	for _, mark := range f.Marks {
		mark.draw(f)
	}
	f.addLine(axisPaint, vg.Point{X: f.horizontal.origin, Y: corner.Y}, vg.Point{X: f.horizontal.origin, Y: f.vertical.origin},
		vg.Point{X: f.horizontal.origin + f.horizontal.length, Y: f.vertical.origin})
	return f.addText(noteFace, vg.Point{X: f.horizontal.origin + f.horizontal.length/2, Y: bottom}, alignCentre, noteFace.wrap(f.footnote, width)...)
}

// measureLastTickExcess returns how far the last label of the horizontal axis
// reaches past tickLabelOverhang, if a viewer sets it in a wider font.
func (f *frame) measureLastTickExcess() vg.Length {
	ticks := f.horizontal.chooseTicks(false)
	if len(ticks) == 0 {
		return 0
	}
	last := ticks[len(ticks)-1]
	end := f.horizontal.position(last.value) + fallbackFontFactor*last.measureWidth()/2
	return max(end-(f.horizontal.origin+f.horizontal.length+tickLabelOverhang), 0)
}

func (f *frame) drawVerticalAxis(edge vg.Length) {
	x := f.horizontal.origin
	for _, t := range f.vertical.listMinorTicks() {
		y := f.vertical.position(t.value)
		f.addLine(axisPaint, vg.Point{X: x - tickLength/2, Y: y}, vg.Point{X: x, Y: y})
	}
	for _, t := range f.vertical.chooseTicks(true) {
		y := f.vertical.position(t.value)
		f.addLine(gridPaint, vg.Point{X: x, Y: y}, vg.Point{X: x + f.horizontal.length, Y: y})
		f.addLine(axisPaint, vg.Point{X: x - tickLength, Y: y}, vg.Point{X: x, Y: y})
		f.drawTickLabel(t, vg.Point{X: x - tickLength - 2, Y: y + tickFace.leading()/2}, alignRight)
	}
	for i, text := range f.wrapVerticalLabel() {
		at := vg.Point{
			X: edge + bodyFace.ascent() + vg.Length(i)*bodyFace.leading(),
			Y: f.vertical.origin + (f.vertical.length-bodyFace.measureWidth(text))/2,
		}
		f.labels = append(f.labels, label{bodyFace, text, at, alignCentre, true})
	}
}

func (f *frame) drawCategoriesVertically() {
	for i, lines := range f.categoryLines {
		y := f.vertical.position(float64(i))
		f.addText(bodyFace, vg.Point{X: f.horizontal.origin - labelGap, Y: y + bodyFace.measureHeight(lines)/2}, alignRight, lines...)
		if note := f.vertical.Categories[i].Note; note != "" {
			f.addText(noteFace, vg.Point{X: f.horizontal.origin + f.horizontal.length + labelGap, Y: y + noteFace.leading()/2}, alignLeft, note)
		}
	}
}

// drawHorizontalAxis returns the y below its labels.
func (f *frame) drawHorizontalAxis() vg.Length {
	y, axis := f.vertical.origin, f.horizontal
	top := y - tickLength - 1
	bottom := top - tickFace.leading()
	if axis.Categories != nil {
		bottom = f.drawCategoriesHorizontally(top)
	} else {
		for _, t := range axis.listMinorTicks() {
			x := axis.position(t.value)
			f.addLine(axisPaint, vg.Point{X: x, Y: y - tickLength/2}, vg.Point{X: x, Y: y})
		}
		for _, t := range axis.chooseTicks(false) {
			x := axis.position(t.value)
			if f.transposed || f.EqualAxes {
				f.addLine(gridPaint, vg.Point{X: x, Y: y}, vg.Point{X: x, Y: y + f.vertical.length})
			}
			f.addLine(axisPaint, vg.Point{X: x, Y: y - tickLength}, vg.Point{X: x, Y: y})
			f.drawTickLabel(t, vg.Point{X: min(x, f.width-t.measureWidth()/2-2), Y: top}, alignCentre)
		}
	}
	middle := vg.Point{X: axis.origin + axis.length/2, Y: bottom - 1.5}
	return f.addText(bodyFace, middle, alignCentre, bodyFace.wrap(axis.Label, axis.length)...)
}

// drawCategoriesHorizontally labels the categories side by side, and returns the y below them.
func (f *frame) drawCategoriesHorizontally(top vg.Length) vg.Length {
	bottom := top
	for i, category := range f.X.Categories {
		at := vg.Point{X: f.x.position(float64(i)), Y: top}
		f.addLine(axisPaint, vg.Point{X: at.X, Y: f.y.origin - tickLength}, vg.Point{X: at.X, Y: f.y.origin})
		at.Y = f.addText(bodyFace, at, alignCentre, bodyFace.wrap(category.Name, f.getUnitLength()-labelGap)...)
		bottom = min(bottom, f.addText(noteFace, at, alignCentre, noteFace.wrap(category.Note, f.getUnitLength()-labelGap)...))
	}
	return bottom
}

// getUnitLength returns the length of one unit of x.
func (f *frame) getUnitLength() vg.Length {
	step := f.x.position(1) - f.x.position(0)
	return max(step, -step)
}

func (f *frame) drawTickLabel(t tick, top vg.Point, align vg.Length) {
	if t.exponent == "" {
		f.addText(tickFace, top, align, t.text)
		return
	}
	// The base and the exponent are anchored where they meet.
	top.X += tickFace.measureWidth(t.text) - align*t.measureWidth()
	f.addText(tickFace, top, alignRight, t.text)
	f.addText(exponentFace, top.Add(vg.Point{Y: 1}), alignLeft, t.exponent)
}

// isTooNarrow reports whether a panel's labels leave too little of its cell for the axes.
func (f *frame) isTooNarrow(cellWidth, indent vg.Length) bool {
	if f.transposed {
		return cellWidth < 1.5*minPanelWidth
	}
	return len(f.wrapVerticalLabel()) > 3 || indent > 0.4*cellWidth || len(f.wrapTitle(cellWidth-indent)) > 4
}
