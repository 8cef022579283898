package figure

import (
	"bytes"
	"image/color"
	"image/png"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"

	"montecarlo/internal/numeric"
	"montecarlo/report/stats"
)

func newBoxplot(values ...float64) Figure {
	return Figure{Panels: []Panel{{
		X: Axis{Categories: []Category{{Name: "nss"}}}, Y: Axis{Percent: true}, Marks: []Mark{Box{Values: stats.NewSample(values)}},
	}}}
}

// filterShapes returns the shapes whose paint matches.
func filterShapes(p *page, matches func(paint) bool) []shape {
	return slices.DeleteFunc(slices.Clone(p.shapes), func(s shape) bool { return !matches(s.paint) })
}

func TestBox_DrawsOutliersStrictlyBeyondFence(t *testing.T) {
	isCross := func(appearance paint) bool { return appearance.stroke == Style(0).color() && appearance.fill.A == 0 }
	for last, expected := range map[float64]int{97: 0, 97.01: 1} { // the quartiles are 92 and 94
		if actual := len(filterShapes(newBoxplot(91, 92, 93, 93, 94, last).Draw(0).page, isCross)) / 2; actual != expected {
			t.Errorf("with %g there are %d crosses, expected %d", last, actual, expected)
		}
	}
}

func TestBox_ExplainsArrowheadsOnlyIfDrawn(t *testing.T) {
	for last, expected := range map[float64]bool{88: false, -5000: true} {
		labels := newBoxplot(89, 89.5, 90, 90, 90.5, 91, 91, 92, 93, last).Draw(0).page.labels
		if actual := slices.ContainsFunc(labels, func(l label) bool { return strings.Contains(l.text, "arrowhead") }); actual != expected {
			t.Errorf("with %g the note's presence is %t, expected %t", last, actual, expected)
		}
	}
}

func TestBox_CountsFarOutliersAtEdge(t *testing.T) {
	fits := []float64{88, 89, 89.5, 90, 90, 90.5, 91, 91, 92, 93}
	for count, outliers := range map[string][]float64{"1": {-5000}, "2": {-5000, -1e300}} {
		p := newBoxplot(slices.Concat(fits, outliers)...).Draw(0).page
		box := filterShapes(p, func(appearance paint) bool { return appearance.fill == Style(0).tint() })[0]
		if height := box.points[2].Y - box.points[0].Y; !(height >= p.height/5) {
			t.Errorf("the box has %.0f of the figure's %.0f points", height, p.height)
		}
		arrowheads := filterShapes(p, func(appearance paint) bool { return appearance.fill == black })
		if len(arrowheads) != 1 || !slices.ContainsFunc(p.labels, func(l label) bool { return l.text == count }) {
			t.Errorf("%d arrowheads and the labels %v do not count %s", len(arrowheads), p.labels, count)
		}
	}
}

func TestDraw_KeepsAnyValuesOnPage(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(-100, 100), rapid.Float64Range(-1e30, 1e30), rapid.SampledFrom([]float64{0, 1e-30, 90}))
	rapid.Check(t, func(t *rapid.T) {
		y := rapid.SliceOfN(value, 1, 12).Draw(t, "values")
		x := make([]float64, len(y))
		for i := range x {
			x[i] = float64(i)
		}
		f := newBoxplot(y...)
		f.Panels = append(f.Panels, Prediction{X: x, Measured: x, Predicted: y, StdDev: x}.Panel(),
			Panel{Y: Axis{Log: true}, Marks: []Mark{Line{X: x, Y: y, Markers: true}, Scatter{X: x, Y: y}}})
		p := f.Draw(0).page
		for _, s := range p.shapes {
			for _, point := range s.points {
				if !(point.X >= 0 && point.X <= p.width && point.Y <= 0 && point.Y >= -p.height) {
					t.Fatalf("%v is off a page of %v by %v", point, p.width, p.height)
				}
			}
		}
	})
}

// Some viewers, such as rsvg-convert, lack the font and also ignore textLength.
func TestDraw_ReservesWidthForLastTickInFallbackFont(t *testing.T) {
	levels := []float64{100, 1000, 10_000, 100_000}
	p := Figure{Panels: []Panel{{X: Axis{Log: true, Ticks: levels}, Marks: []Mark{Line{X: levels, Y: []float64{4, 3, 2, 1}}}}}}.Draw(0).page
	last := p.labels[slices.IndexFunc(p.labels, func(l label) bool { return l.text == "100000" })]
	const dejaVu = 1.15 // the digit width of DejaVu Sans relative to Liberation Sans
	width := last.measureWidth(last.text)
	if end := last.at.X + width/2 + dejaVu*width/2; !(end <= p.width-margin) {
		t.Errorf("the label ends at %.1f, on a page of %.1f", end, p.width)
	}
	if !regexp.MustCompile(`text-anchor="middle"[^>]*>100000<`).Match(renderSVG(p)) {
		t.Error("the label is not anchored at its tick")
	}
}

func TestStyle_HasDistinctMarkers(t *testing.T) {
	for a := range Style(12) {
		for b := range a {
			one, other := a.marker(vg.Point{}, 1), b.marker(vg.Point{}, 1)
			if slices.Equal(one.points, other.points) && (one.fill == white) == (other.fill == white) {
				t.Errorf("styles %d and %d have the same marker", a, b)
			}
		}
	}
}

func TestRender_UsesRequestedWidth(t *testing.T) {
	var width Width
	if err := width.Set("3.5 in"); err != nil {
		t.Fatal(err)
	}
	f := DrawImpulseResponses([]ImpulseResponse{{Lags: []float64{0, 1, 2}, Mean: []float64{0, 2, 1}, StdDev: []float64{0.1, 0.2, 0.1}}})
	const dotsPerMetre = "pHYs\x00\x00\x2e\x23" // 11811, or 300 per inch
	for name, expected := range map[string]string{"a.svg": `width="252pt"`, "a.PDF": "/MediaBox [0 0 252.00 ", "a.png": dotsPerMetre} {
		format, err := FormatOf(name)
		if err != nil {
			t.Fatal(err)
		}
		if file, _ := f.Draw(width).Render(format); !bytes.Contains(file, []byte(expected)) {
			t.Errorf("%s lacks %q", name, expected)
		}
	}
	if _, err := FormatOf("a.jpg"); err == nil {
		t.Error("a.jpg was accepted")
	}
	for _, text := range []string{"", "88", "1mm", "9m", "NaNmm", "wide"} {
		if err := width.Set(text); err == nil {
			t.Errorf("the width %q was accepted", text)
		}
	}
}

func TestRenderPNG_DrawsShapesAndText(t *testing.T) {
	p := &page{width: 72, height: 36}
	p.addPolygon(paint{fill: palette[1]}, newRectangle(vg.Point{}, vg.Point{X: 12, Y: -12})...)
	p.addText(bodyFace, vg.Point{X: 24, Y: -24}, alignLeft, "HHHH")
	file, err := renderPNG(p)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	at := func(x, y int) color.Color { return color.NRGBAModel.Convert(decoded.At(x, y)) }
	if size := decoded.Bounds().Size(); size.X != 300 || size.Y != 150 || at(25, 25) != palette[1] || at(25, 75) != white {
		t.Errorf("the decoded is %v, with %v above %v", size, at(25, 25), at(25, 75))
	}
	end := 0
	for x := range 300 {
		if at(x, 120) != white {
			end = x
		}
	}
	if expected := (24 + bodyFace.measureWidth("HHHH")).Dots(dotsPerInch); !numeric.IsClose(float64(end), expected, 5) {
		t.Errorf("the text ends at %d, and was measured to end at %.0f", end, expected)
	}
}

func TestTrimTail_KeepsVisibleLags(t *testing.T) {
	r := ImpulseResponse{Lags: make([]float64, 200), Mean: make([]float64, 200), StdDev: make([]float64, 200)}
	r.Mean[1], r.StdDev[39] = -10, 0.1
	if actual := len(r.trimTail().Lags); actual < 40 || actual > 60 {
		t.Errorf("%d lags are drawn, of which 40 show anything", actual)
	}
}

func TestDecimate_KeepsPeakInSmallFile(t *testing.T) {
	x, y := make([]float64, 200_000), make([]float64, 200_000)
	for i := range x {
		x[i], y[i] = float64(i), math.Sin(float64(i))
	}
	y[123_457] = 3
	drawing := Prediction{X: x, Predicted: y}.Figure().Draw(0)
	if svg, _ := drawing.Render(SVG); len(svg) > 100_000 || !strings.Contains(string(svg), "Predicted") {
		t.Errorf("the file has %d bytes", len(svg))
	}
	line := filterShapes(drawing.page, func(appearance paint) bool { return appearance.stroke == Style(0).color() })[1].points
	heights := make([]float64, len(line))
	for i, point := range line {
		heights[i] = point.Y.Points()
	}
	slices.Sort(heights)
	if last := len(heights) - 1; !numeric.IsClose((heights[last]-heights[0])/(heights[last-1]-heights[0]), 2, 0.01) {
		t.Errorf("the line reaches from %g to %g, and its peak is at %g", heights[0], heights[last-1], heights[last])
	}
}

func TestPages_KeepGroupsAndSharedAxis(t *testing.T) {
	f := Figure{MaxColumns: 3}
	for i := range 20 {
		panel := newBoxplot(float64(4*i), float64(4*i+1)).Panels[0]
		panel.SharedY, panel.Group = "S1", strings.Repeat("level", i/2)
		f.Panels = append(f.Panels, panel)
	}
	pages := f.Pages(0)
	if len(pages) < 2 {
		t.Fatal("the figure fits one page")
	}
	for _, drawing := range pages {
		for _, row := range drawing.page.rows {
			if len(row) != 2 || row[0].Group != row[1].Group {
				t.Fatalf("a row has %d panels, or mixes groups", len(row))
			}
			if y := newFrame(drawing.page, row[0], false, 100, 100).y; y.low != 0 || y.high != 77 {
				t.Errorf("an axis runs from %g to %g, expected 0 to 77", y.low, y.high)
			}
		}
	}
}
