package figure

import (
	"image/color"
	"strings"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"montecarlo/report/internal/wrap"
)

// page is a figure that has been laid out. The origin is its top left corner
// and y points up, so all that is drawn has a negative y.
type page struct {
	width, height vg.Length
	rows          [][]Panel
	shapes        []shape
	labels        []label
	// hasOutsideCounts reports that drawOutsideCount drew an arrowhead.
	hasOutsideCounts bool
}

// paint holds the fill and stroke attributes of a shape. A zero colour is transparent.
type paint struct {
	fill, stroke color.NRGBA
	width        vg.Length
	dashes       []vg.Length
}

type shape struct {
	paint
	points []vg.Point
	closed bool
}

// label is a line of text whose baseline starts at a point.
type label struct {
	typeface
	text string
	at   vg.Point
	// align is alignLeft, alignCentre or alignRight: the anchor if a viewer renders the text wider.
	align vg.Length
	// isVertical rotates it by 90° counterclockwise.
	isVertical bool
}

func (p *page) addLine(appearance paint, points ...vg.Point) {
	p.shapes = append(p.shapes, shape{appearance, points, false})
}

func (p *page) addPolygon(appearance paint, points ...vg.Point) {
	p.shapes = append(p.shapes, shape{appearance, points, true})
}

// Alignments are the fraction of a text's width that lies before its anchor.
const (
	alignLeft   = 0.0
	alignCentre = 0.5
	alignRight  = 1.0
)

// addText adds lines of text below a point, within the page's width, and returns
// the y below them.
func (p *page) addText(face typeface, top vg.Point, align vg.Length, lines ...string) vg.Length {
	for _, text := range lines {
		width := face.measureWidth(text)
		x := max(min(top.X-align*width, p.width-width-1), 1)
		p.labels = append(p.labels, label{face, text, vg.Point{X: x, Y: top.Y - face.ascent()}, align, false})
		top.Y -= face.leading()
	}
	return top.Y
}

// typeface is Liberation Sans, whose widths are those of Helvetica and Arial.
type typeface struct {
	size  vg.Length
	bold  bool
	color color.NRGBA
}

var (
	titleFace    = typeface{8.5, true, black}
	bodyFace     = typeface{8, false, black}
	tickFace     = typeface{7.5, false, black}
	noteFace     = typeface{7, false, grey}
	exponentFace = typeface{5.5, false, black}

	regularFont = sync.OnceValue(func() *opentype.Font { return mustParse(liberationsansregular.TTF) })
	boldFont    = sync.OnceValue(func() *opentype.Font { return mustParse(liberationsansbold.TTF) })
)

func mustParse(file []byte) *opentype.Font {
	parsed, err := opentype.Parse(file)
	if err != nil {
		panic(err) // the file is part of the program
	}
	return parsed
}

func (t typeface) face() font.Face {
	if t.bold {
		return font.Face{Font: font.Font{Size: t.size}, Face: boldFont()}
	}
	return font.Face{Font: font.Font{Size: t.size}, Face: regularFont()}
}

func (t typeface) measureWidth(text string) vg.Length {
	face := t.face()
	return face.Width(text)
}

func (t typeface) measureWidest(lines []string) vg.Length {
	var maxWidth vg.Length
	for _, line := range lines {
		maxWidth = max(maxWidth, t.measureWidth(line))
	}
	return maxWidth
}

// leading is the height of a line, and ascent the part of it above the baseline.
func (t typeface) leading() vg.Length { return 1.2 * t.size }
func (t typeface) ascent() vg.Length  { return 0.95 * t.size }

func (t typeface) measureHeight(lines []string) vg.Length { return vg.Length(len(lines)) * t.leading() }

func (t typeface) wrap(text string, width vg.Length) []string {
	const maxLength = 160
	return wrap.Lines(strings.Map(substituteMissingGlyph, wrap.Shorten(text, maxLength)), func(line string) bool { return t.measureWidth(line) <= width })
}

// substituteMissingGlyph replaces the symbols that a label is likely to have and the font lacks.
func substituteMissingGlyph(r rune) rune {
	switch r {
	case '∝':
		return '~'
	case '⊗':
		return '*'
	}
	return r
}

// splitsWord reports whether wrapping had to break a text other than at a space.
func splitsWord(text string, lines []string) bool {
	return len(strings.Fields(strings.Join(lines, " "))) > len(strings.Fields(text))
}

// drawArrowhead draws a triangle that points in a direction of about unit length.
func (p *page) drawArrowhead(at, direction vg.Point) {
	forward := direction.Scale(2.4)
	sideways := vg.Point{X: forward.Y, Y: -forward.X}
	p.addPolygon(paint{fill: black}, at.Add(forward), at.Sub(forward).Add(sideways), at.Sub(forward).Sub(sideways))
}
