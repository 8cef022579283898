package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// Style numbers a series, from 0. Series differ in marker and dashes as well as
// in colour, so they are distinguishable in greyscale.
type Style int

// neutralStyle is the style of measurements, beside which estimates are drawn.
const neutralStyle Style = -1

var (
	black     = color.NRGBA{0x1a, 0x1a, 0x1a, 0xff}
	grey      = color.NRGBA{0x66, 0x66, 0x66, 0xff}
	silver    = color.NRGBA{0x9e, 0x9e, 0x9e, 0xff}
	gridColor = color.NRGBA{0xe8, 0xe8, 0xe8, 0xff}
	white     = color.NRGBA{0xff, 0xff, 0xff, 0xff}

	// palette is that of Okabe and Ito for the colour-blind, less its yellow, and then six
	// of Paul Tol's muted colours. Its length is coprime to those of dashes and markers.
	palette = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x33, 0x33, 0x33, 0xff},
		{0x88, 0x22, 0x55, 0xff}, {0x99, 0x99, 0x33, 0xff}, {0x33, 0x22, 0x88, 0xff}, {0xaa, 0x44, 0x99, 0xff},
		{0x11, 0x77, 0x33, 0xff}, {0xcc, 0x66, 0x77, 0xff},
	}
	dashes = [][]vg.Length{nil, {4, 1.5}, {1.2, 1.2}, {5, 1.3, 1.2, 1.3}, {2.5, 2.5}}
	// markers are a circle, a square, a triangle, a diamond, a star and a bow tie.
	markers = [][]vg.Point{
		newRadialPolygon(16, 0, 1), newRadialPolygon(4, 45, 1.25), newRadialPolygon(3, 90, 1.35), newRadialPolygon(4, 0, 1.3), newRadialPolygon(10, 90, 1.55, 0.7),
		{{X: -1, Y: -1}, {X: 1, Y: 1}, {X: 1, Y: -1}, {X: -1, Y: 1}},
	}
)

// newRadialPolygon returns equally spaced vertices around the origin, from the angle
// start in degrees, cycling through the radii.
func newRadialPolygon(vertexCount int, start float64, radii ...float64) []vg.Point {
	points := make([]vg.Point, vertexCount)
	for i := range points {
		sin, cos := math.Sincos((start/360 + float64(i)/float64(vertexCount)) * 2 * math.Pi)
		points[i] = vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(vg.Length(radii[i%len(radii)]))
	}
	return points
}

func (s Style) color() color.NRGBA {
	if s == neutralStyle {
		return silver
	}
	return palette[int(s)%len(palette)]
}

// tint returns the colour mixed with white.
func (s Style) tint() color.NRGBA {
	c := s.color()
	mix := func(v uint8) uint8 { return 0xff - (0xff-v)/4 }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 0xff}
}

func withOpacity(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(0xff * opacity)
	return c
}

func (s Style) line() paint {
	if s == neutralStyle {
		return paint{stroke: silver, width: 2}
	}
	return paint{stroke: s.color(), width: 0.9, dashes: dashes[int(s)%len(dashes)]}
}

func (s Style) band() paint { return paint{fill: withOpacity(s.color(), 0.18)} }

// marker returns the series' marker. Once all shapes are used, they repeat unfilled.
func (s Style) marker(at vg.Point, radius vg.Length) shape {
	i := max(int(s), 0)
	appearance := paint{fill: s.color(), stroke: s.color(), width: 0.6}
	if i/len(markers)%2 == 1 {
		appearance.fill = white
	}
	return shape{appearance, scaleAndTranslate(markers[i%len(markers)], at, radius), true}
}

func scaleAndTranslate(outline []vg.Point, at vg.Point, radius vg.Length) []vg.Point {
	points := make([]vg.Point, len(outline))
	for i, vertex := range outline {
		points[i] = at.Add(vertex.Scale(radius))
	}
	return points
}
