package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const markerRadius = 2

// Mark is something drawn in a panel.
type Mark interface {
	measure(x, y *extent)
	draw(f *frame)
}

// Scatter is a scatter plot. Points beyond the axes are counted, and shown
// as arrowheads at the edge.
type Scatter struct {
	X, Y  []float64
	Style Style
}

func (s Scatter) measure(x, y *extent) {
	x.addSample(s.X)
	y.addSample(s.Y)
}

func (s Scatter) draw(f *frame) {
	outsideCount, occupied := 0, occupiedCells{}
	for i, x := range s.X {
		at := f.toPagePoint(f.x.clampPosition(x), f.y.clampPosition(s.Y[i]))
		if direction := f.toPagePoint(f.x.getOutsideSide(x), f.y.getOutsideSide(s.Y[i])); direction != (vg.Point{}) {
			outsideCount++
			if occupied.tryAdd(at) {
				f.drawArrowhead(at.Add(direction.Scale(5)), direction)
			}
		} else if occupied.tryAdd(at) {
			f.addPolygon(paint{fill: withOpacity(s.Style.color(), 0.7)}, scaleAndTranslate(markers[0], at, 1.6)...)
		}
	}
	if outsideCount > 0 {
		f.footnote = fmt.Sprintf("%d beyond the axes", outsideCount)
	}
}

// Line joins points in the order of X. A NaN leaves a gap.
type Line struct {
	X, Y    []float64
	Style   Style
	Markers bool
	// Optional lets the line be clipped where it would extend the Y range of the other
	// marks by more than maxExtension.
	Optional bool
}

func (l Line) measure(x, y *extent) {
	x.required = append(x.required, l.X...)
	if l.Optional {
		y.optional = append(y.optional, l.Y...)
	} else {
		y.required = append(y.required, l.Y...)
	}
}

func (l Line) draw(f *frame) {
	for _, polyline := range f.decimate(l.X, l.Y) {
		for _, visible := range f.getClipRegion().ClipLinesY(polyline) {
			f.addLine(l.Style.line(), visible...)
		}
		if len(polyline) == 1 && !l.Markers && f.getClipRegion().Contains(polyline[0]) {
			f.shapes = append(f.shapes, l.Style.marker(polyline[0], 0.7))
		}
	}
	for i, y := range l.Y {
		if l.Markers && !math.IsNaN(y) {
			f.drawMarker(l.Style, l.X[i], y)
		}
	}
}

// drawMarker draws a series' marker, or an arrowhead where it is off the y axis.
func (f *frame) drawMarker(style Style, x, y float64) {
	at := f.toPagePoint(f.x.clampPosition(x), f.y.clampPosition(y))
	if side := f.y.getOutsideSide(y); side != 0 {
		f.drawArrowhead(at.Add(vg.Point{Y: 5 * side}), vg.Point{Y: side})
	} else {
		f.shapes = append(f.shapes, style.marker(at, markerRadius))
	}
}

// Band fills the area between two lines, which have the same gaps.
type Band struct {
	X, Low, High []float64
	Style        Style
	// Optional is as for a Line.
	Optional bool
}

func (b Band) measure(x, y *extent) {
	Line{X: b.X, Y: b.Low, Optional: b.Optional}.measure(x, y)
	Line{Y: b.High, Optional: b.Optional}.measure(x, y)
}

func (b Band) draw(f *frame) {
	lows, highs := f.decimate(b.X, b.Low), f.decimate(b.X, b.High)
	for i := range min(len(lows), len(highs)) {
		slices.Reverse(highs[i])
		if visible := f.getClipRegion().ClipPolygonY(append(lows[i], highs[i]...)); len(visible) > 2 {
			f.addPolygon(b.Style.band(), visible...)
		}
	}
}

// getClipRegion returns the part of the panel that lines and bands are clipped to.
func (f *frame) getClipRegion() *draw.Canvas {
	first, last := f.y.limits()
	return &draw.Canvas{Min: vg.Point{Y: first}, Max: vg.Point{X: f.width, Y: last}}
}

// decimate returns the polylines between a line's gaps. Of the vertices within each
// vertical strip of width columnWidth it keeps the lowest and the highest, and it closes
// a gap narrower than that, so that the file size is independent of the row count.
func (f *frame) decimate(xs, ys []float64) (polylines [][]vg.Point) {
	const columnWidth = 0.25
	var polyline, column []vg.Point
	flush := func() {
		if len(column) > 2 {
			byHeight := func(a, b vg.Point) int { return cmp.Compare(a.Y, b.Y) }
			low, high := slices.MinFunc(column, byHeight), slices.MaxFunc(column, byHeight)
			column = append(column[:0], low, high)
		}
		polyline, column = append(polyline, column...), column[:0]
	}
	followsGap := false
	for i, x := range xs {
		if math.IsNaN(ys[i]) {
			followsGap = true
			continue
		}
		at := f.toPagePoint(f.x.position(x), f.y.position(ys[i]))
		if len(column) > 0 && at.X-column[0].X > columnWidth {
			isSeparate := followsGap && at.X-column[len(column)-1].X > columnWidth
			if flush(); isSeparate {
				polylines, polyline = append(polylines, polyline), nil
			}
		}
		column, followsGap = append(column, at), false
	}
	if flush(); polyline != nil {
		polylines = append(polylines, polyline)
	}
	return polylines
}

// Reference is a grey line across the panel, at the value Y.
type Reference struct{ Y float64 }

// NewReferenceKey returns the legend entry of a Reference.
func NewReferenceKey(label string) Key { return Key{Label: label, Style: neutralStyle, Line: true} }

func (r Reference) measure(_, y *extent) { y.required = append(y.required, r.Y) }

func (r Reference) draw(f *frame) {
	if f.y.isVisible(r.Y) {
		y := f.y.position(r.Y)
		f.addLine(neutralStyle.line(), f.toPagePoint(f.x.origin, y), f.toPagePoint(f.x.origin+f.x.length, y))
	}
}

// Bars is a histogram of integers.
type Bars struct {
	X, Counts []float64
	Style     Style
}

func (b Bars) measure(x, y *extent) {
	for _, value := range b.X {
		x.required = append(x.required, value-0.5, value+0.5)
	}
	y.required = append(append(y.required, 0), b.Counts...)
}

func (b Bars) draw(f *frame) {
	for i, x := range b.X {
		if b.Counts[i] > 0 {
			f.addPolygon(paint{fill: b.Style.color()}, newRectangle(
				f.toPagePoint(f.x.position(x-0.4), f.y.position(0)), f.toPagePoint(f.x.position(x+0.4), f.y.position(b.Counts[i])))...)
		}
	}
}

// ErrorBars is a point with a horizontal and a vertical error bar.
type ErrorBars struct {
	X, Y  [3]float64 // lower end, centre, upper end
	Style Style
	// Caps ends the bar along Y with short strokes, which remain visible beside
	// the marker if the bar is shorter than it.
	Caps bool
}

func (c ErrorBars) measure(x, y *extent) {
	x.required = append(x.required, c.X[:]...)
	y.required = append(y.required, c.Y[:]...)
}

func (c ErrorBars) draw(f *frame) {
	at := func(i, j int) vg.Point { return f.toPagePoint(f.x.clampPosition(c.X[i]), f.y.clampPosition(c.Y[j])) }
	bar := paint{stroke: c.Style.color(), width: 0.7}
	f.addLine(bar, at(0, 1), at(2, 1))
	f.addLine(bar, at(1, 0), at(1, 2))
	if c.Caps {
		offset := f.toPagePoint(2*markerRadius, 0)
		for _, end := range []vg.Point{at(1, 0), at(1, 2)} {
			f.addLine(bar, end.Sub(offset), end.Add(offset))
		}
	}
	f.drawMarker(c.Style, c.X[1], c.Y[1])
}

// occupiedCells is the grid cells that hold a marker. Drawing one marker per cell
// bounds the size of a figure of very many runs.
type occupiedCells map[[2]int]bool

// tryAdd adds the cell of a point, and reports whether it was free.
func (s occupiedCells) tryAdd(at vg.Point) bool {
	cell := [2]int{int(at.X * 1.5), int(at.Y * 1.5)}
	free := !s[cell]
	s[cell] = true
	return free
}

// drawOutsideCount marks the end of the y axis on a side, -1 or 1, with the number
// of values that lie beyond it.
func (f *frame) drawOutsideCount(x, side vg.Length, count int) {
	if count == 0 {
		return
	}
	f.hasOutsideCounts = true
	y := f.y.origin + f.y.length/2 + side*(f.y.length/2-5)
	f.drawArrowhead(f.toPagePoint(x, y), f.toPagePoint(0, side))
	at, align := f.toPagePoint(x, y).Add(vg.Point{X: 4.5, Y: noteFace.leading() / 2}), vg.Length(alignLeft)
	if f.transposed && side > 0 {
		at.X, align = y-4.5, alignRight
	}
	f.addText(typeface{noteFace.size, false, black}, at, align, strconv.Itoa(count))
}
