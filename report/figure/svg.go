package figure

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot/vg"
)

// renderSVG writes the page with its labels as text. Each is fixed to its measured
// length, which gonum's own SVG canvas cannot do, so that a viewer who lacks
// the font still sees the same layout. text-anchor keeps the
// alignment in a viewer that also ignores textLength.
func renderSVG(p *page) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]spt" height="%[2]spt" viewBox="0 0 %[1]s %[2]s"`+
		` font-family="'Liberation Sans', Helvetica, Arial, sans-serif" stroke-linejoin="round">`+"\n"+
		`<rect width="%[1]s" height="%[2]s" fill="#fff"/>`+"\n", formatLength(p.width), formatLength(p.height))
	for _, s := range p.shapes {
		b.WriteString(`<path d="M`)
		for _, point := range s.points {
			b.WriteString(" " + formatLength(point.X) + "," + formatLength(-point.Y))
		}
		if s.closed {
			b.WriteByte('Z')
		}
		b.WriteString(`"` + formatSVGPaint(s.paint) + "/>\n")
	}
	for _, l := range p.labels {
		anchor := l.anchor()
		x, y := formatLength(anchor.X), formatLength(-anchor.Y)
		fmt.Fprintf(&b, `<text x="%s" y="%s" font-size="%s" textLength="%s" lengthAdjust="spacingAndGlyphs"%s`,
			x, y, formatLength(l.size), formatLength(l.measureWidth(l.text)), formatSVGColor("fill", l.color))
		switch l.align {
		case alignCentre:
			b.WriteString(` text-anchor="middle"`)
		case alignRight:
			b.WriteString(` text-anchor="end"`)
		}
		if l.bold {
			b.WriteString(` font-weight="bold"`)
		}
		if l.isVertical {
			fmt.Fprintf(&b, ` transform="rotate(-90 %s %s)"`, x, y)
		}
		b.WriteString(">" + html.EscapeString(l.text) + "</text>\n")
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}

// anchor returns the point of a label's baseline that it is aligned at.
func (l label) anchor() vg.Point {
	offset := l.align * l.measureWidth(l.text)
	if l.isVertical {
		return l.at.Add(vg.Point{Y: offset})
	}
	return l.at.Add(vg.Point{X: offset})
}

func formatSVGPaint(appearance paint) string {
	attributes := formatSVGColor("fill", appearance.fill)
	if appearance.stroke.A > 0 {
		attributes += formatSVGColor("stroke", appearance.stroke) + ` stroke-width="` + formatLength(appearance.width) + `"`
	}
	if appearance.dashes != nil {
		list := ""
		for _, dash := range appearance.dashes {
			list += " " + formatLength(dash)
		}
		attributes += ` stroke-dasharray="` + list[1:] + `"`
	}
	return attributes
}

func formatSVGColor(attribute string, c color.NRGBA) string {
	if c.A == 0 {
		return " " + attribute + `="none"`
	}
	text := fmt.Sprintf(` %s="#%02x%02x%02x"`, attribute, c.R, c.G, c.B)
	if c.A < 0xff {
		text += fmt.Sprintf(` %s-opacity="%.2f"`, attribute, float64(c.A)/0xff)
	}
	return text
}

func formatLength(length vg.Length) string {
	return strconv.FormatFloat(math.Round(length.Points()*100)/100, 'f', -1, 64)
}
