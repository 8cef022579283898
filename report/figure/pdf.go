package figure

import (
	"bytes"
	"image/color"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
)

// renderPDF writes the page with the glyphs that it uses embedded. It calls fpdf
// itself, because gonum's PDF canvas lacks Greek letters and writes a timestamp.
func renderPDF(p *page) ([]byte, error) {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: p.width.Points(), Ht: p.height.Points()}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	// fpdf writes into the font files that it is given.
	doc.AddUTF8FontFromBytes("LiberationSans", "", bytes.Clone(liberationsansregular.TTF))
	doc.AddUTF8FontFromBytes("LiberationSans", "B", bytes.Clone(liberationsansbold.TTF))
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	for _, s := range p.shapes {
		drawPDFShape(doc, s)
	}
	doc.SetAlpha(1, "Normal")
	for _, l := range p.labels {
		drawPDFLabel(doc, l)
	}
	var b bytes.Buffer
	err := doc.Output(&b)
	return b.Bytes(), err
}

func drawPDFShape(doc *fpdf.Fpdf, s shape) {
	operation := ""
	if s.fill.A > 0 {
		operation += "F"
		doc.SetFillColor(splitRGB(s.fill))
	}
	if s.stroke.A > 0 {
		operation += "D"
		doc.SetDrawColor(splitRGB(s.stroke))
		doc.SetLineWidth(s.width.Points())
		pattern := make([]float64, len(s.dashes))
		for i, dash := range s.dashes {
			pattern[i] = dash.Points()
		}
		doc.SetDashPattern(pattern, 0)
	}
	doc.SetAlpha(float64(max(s.fill.A, s.stroke.A))/0xff, "Normal")
	doc.MoveTo(s.points[0].X.Points(), -s.points[0].Y.Points())
	for _, point := range s.points[1:] {
		doc.LineTo(point.X.Points(), -point.Y.Points())
	}
	if s.closed {
		doc.ClosePath()
	}
	doc.DrawPath(operation)
}

func drawPDFLabel(doc *fpdf.Fpdf, l label) {
	weight := ""
	if l.bold {
		weight = "B"
	}
	doc.SetFont("LiberationSans", weight, l.size.Points())
	doc.SetTextColor(splitRGB(l.color))
	x, y := l.at.X.Points(), -l.at.Y.Points()
	if l.isVertical {
		doc.TransformBegin()
		defer doc.TransformEnd()
		doc.TransformRotate(90, x, y)
	}
	doc.Text(x, y, strings.Map(func(r rune) rune {
		if glyph, _ := l.face().Face.GlyphIndex(nil, r); glyph == 0 {
			return '?'
		}
		return r
	}, l.text))
}

func splitRGB(c color.NRGBA) (r, g, b int) { return int(c.R), int(c.G), int(c.B) }
