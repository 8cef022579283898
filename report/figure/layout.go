package figure

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot/vg"
)

const (
	margin            = 3 // around the page
	gutter            = 9 // between panels
	labelGap          = 3 // between a label and what it labels
	tickLabelOverhang = 6 // of the last tick's label, past its axis
	tickLength        = 2.5
	minPanelWidth     = 115 // of a panel with its labels
	minAxesHeight     = 75  // of a panel's axes
	maxAxesHeight     = 190
)

// layOut positions the legend, and below it the panels row by row. The axes of all
// panels line up, and each row is as high as its labels need.
func (f Figure) layOut(width vg.Length) *page {
	rows, columns := f.arrangeRows(width)
	p := &page{width: width, rows: rows}
	top := p.addText(bodyFace, vg.Point{X: width / 2, Y: -margin}, alignCentre, bodyFace.wrap(f.Title, width-2*margin)...)
	if f.Title != "" {
		top -= labelGap
	}
	top = p.drawLegend(f.Legend, top)
	cellWidth := (width-2*margin+gutter)/vg.Length(columns) - gutter
	height := min(max(vg.Length(cmp.Or(f.Aspect, 0.62))*(cellWidth-32), minAxesHeight), vg.Length(cmp.Or(f.MaxPanelHeight, maxAxesHeight)))
	transposed := f.Transposed || slices.ContainsFunc(f.Panels, func(panel Panel) bool { return needsTransposing(panel.X.Categories, cellWidth-40) })

	frames := make([]*frame, len(f.Panels))
	var indent vg.Length
	for i, panel := range f.Panels {
		frames[i] = newFrame(p, panel, transposed, cellWidth, height)
		indent = max(indent, frames[i].measureIndent())
	}
	if columns > 1 && slices.ContainsFunc(frames, func(fr *frame) bool { return fr.isTooNarrow(cellWidth, indent) }) {
		f.MaxColumns = columns - 1
		return f.layOut(width)
	}
	for _, panels := range rows {
		row := frames[:len(panels)]
		frames = frames[len(row):]
		var titleHeight, bottom vg.Length
		for _, fr := range row {
			titleHeight = max(titleHeight, titleFace.measureHeight(fr.wrapTitle(cellWidth-indent)))
		}
		for column, fr := range row {
			corner := vg.Point{X: margin + vg.Length(column)*(cellWidth+gutter), Y: top - titleHeight - labelGap}
			bottom = min(bottom, fr.draw(corner, indent, cellWidth-indent))
		}
		top = bottom - gutter
	}
	top += gutter
	notes := f.listNotes()
	if p.hasOutsideCounts {
		notes = append(slices.Clip(notes), "An arrowhead's number counts the values beyond the axis.")
	}
	for _, note := range notes {
		top = p.addText(noteFace, vg.Point{X: margin, Y: top - labelGap}, alignLeft, noteFace.wrap(note, width-2*margin)...)
	}
	p.height = margin - top
	return p
}

// needsTransposing reports whether the categories' names do not fit side by side in width.
func needsTransposing(categories []Category, width vg.Length) bool {
	return slices.ContainsFunc(categories, func(c Category) bool {
		categoryWidth := width/vg.Length(len(categories)) - 2*labelGap
		lines := bodyFace.wrap(c.Name, categoryWidth)
		return len(lines) > 2 || splitsWord(c.Name, lines) || noteFace.measureWidth(c.Note) > categoryWidth
	})
}

// drawLegend draws the keys below top, in one line if they fit and otherwise in
// columns, and returns the y below them.
func (p *page) drawLegend(keys []Key, top vg.Length) vg.Length {
	if len(keys) == 0 {
		return top
	}
	const symbolWidth, keySpacing = 22, 12
	availableWidth := p.width - 2*margin
	lines, widths := make([][]string, len(keys)), make([]vg.Length, len(keys))
	var total vg.Length
	for i, key := range keys {
		lines[i] = bodyFace.wrap(key.Label, availableWidth-symbolWidth)
		widths[i] = symbolWidth + bodyFace.measureWidest(lines[i]) + keySpacing
		total += widths[i]
	}
	if total-keySpacing > availableWidth {
		total = 0
		widths = slices.Repeat([]vg.Length{slices.Max(widths)}, len(keys))
	}
	x, bottom := vg.Length(margin), top
	if total > 0 {
		x += (availableWidth - total + keySpacing) / 2
	}
	for i, key := range keys {
		if i > 0 && x+widths[i]-keySpacing > p.width-margin {
			x, top = margin, bottom-1
		}
		p.drawKeySymbol(key, x, x+symbolWidth-4, top-bodyFace.leading()/2)
		bottom = min(bottom, p.addText(bodyFace, vg.Point{X: x + symbolWidth, Y: top}, alignLeft, lines[i]...))
		x += widths[i]
	}
	return bottom - 2*labelGap
}

// drawKeySymbol draws a key's band, line and marker between two x coordinates.
func (p *page) drawKeySymbol(key Key, from, to, y vg.Length) {
	if key.Band {
		p.addPolygon(key.Style.band(), newRectangle(vg.Point{X: from, Y: y - 3}, vg.Point{X: to, Y: y + 3})...)
	}
	if key.Line {
		p.addLine(key.Style.line(), vg.Point{X: from, Y: y}, vg.Point{X: to, Y: y})
	}
	if key.Marker {
		p.shapes = append(p.shapes, key.Style.marker(vg.Point{X: (from + to) / 2, Y: y}, markerRadius))
	}
}

// newRectangle returns the rectangle with two opposite corners.
func newRectangle(a, b vg.Point) []vg.Point {
	return []vg.Point{a, {X: b.X, Y: a.Y}, b, {X: a.X, Y: b.Y}}
}
