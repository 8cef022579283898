package report

import (
	"encoding/xml"
	"path"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"montecarlo/report/analysis"
	"montecarlo/report/figure"
)

// svgDocument is what the tests read from an SVG file.
type svgDocument struct {
	Width  string `xml:"width,attr"`
	Height string `xml:"height,attr"`
	Paths  []struct {
		Points string `xml:"d,attr"`
		Fill   string `xml:"fill,attr"`
	} `xml:"path"`
	Labels []label `xml:"text"`
}

type label struct {
	Text      string  `xml:",chardata"`
	X         float64 `xml:"x,attr"`
	Y         float64 `xml:"y,attr"`
	Size      float64 `xml:"font-size,attr"`
	Length    float64 `xml:"textLength,attr"`
	Anchor    string  `xml:"text-anchor,attr"`
	Transform string  `xml:"transform,attr"`
}

type rectangle struct{ left, top, right, bottom float64 }

// computeBounds returns the rectangle from the cap height to the descenders.
func (l label) computeBounds() rectangle {
	above, below := 0.73*l.Size, 0.21*l.Size
	before := l.Length * map[string]float64{"middle": 0.5, "end": 1}[l.Anchor]
	after := l.Length - before
	if l.Transform != "" {
		return rectangle{l.X - above, l.Y - after, l.X + below, l.Y + before}
	}
	return rectangle{l.X - before, l.Y - above, l.X + after, l.Y + below}
}

func (a rectangle) overlaps(b rectangle) bool {
	const rounding = 0.05
	return min(a.right, b.right)-max(a.left, b.left) > rounding && min(a.bottom, b.bottom)-max(a.top, b.top) > rounding
}

func parseSVG(t *testing.T, text string) svgDocument {
	t.Helper()
	var p svgDocument
	requireNoError(t, xml.Unmarshal([]byte(text), &p))
	return p
}

// text returns the text of the document, a label on each line.
func (p svgDocument) text() string {
	var lines []string
	for _, l := range p.Labels {
		lines = append(lines, l.Text)
	}
	return strings.Join(lines, "\n")
}

func (p svgDocument) check(t *testing.T, name string) {
	t.Helper()
	width, height := parseNumber(t, strings.TrimSuffix(p.Width, "pt")), parseNumber(t, strings.TrimSuffix(p.Height, "pt"))
	inside := func(x, y float64) bool { return x >= 0 && x <= width && y >= 0 && y <= height }
	for i, l := range p.Labels {
		// A fixed textLength gives a label the same box in any font.
		if b := l.computeBounds(); l.Length <= 0 || !inside(b.left, b.top) || !inside(b.right, b.bottom) {
			t.Errorf("%s: %q has no length, or is cut off", name, l.Text)
		}
		for _, other := range p.Labels[:i] {
			if l.computeBounds().overlaps(other.computeBounds()) {
				t.Errorf("%s: %q overlaps %q", name, l.Text, other.Text)
			}
		}
	}
	for _, shape := range p.Paths {
		for point := range strings.FieldsSeq(strings.Trim(shape.Points, "MZ")) {
			if x, y, _ := strings.Cut(point, ","); !inside(parseNumber(t, x), parseNumber(t, y)) {
				t.Fatalf("%s: the point %s is off the page", name, point)
			}
		}
	}
}

func TestFigures_HaveNoOverlappingOrClippedLabels(t *testing.T) {
	for name, f := range listLayoutFixtures() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results := f.writeStore(t, t.TempDir())
			for _, text := range []string{"50mm", "88mm", "140mm"} {
				var width figure.Width
				requireNoError(t, width.Set(text))
				r, err := New(results, Options{Width: width})
				requireNoError(t, err)
				for _, file := range r.listFiles() {
					if path.Ext(file.name) == ".svg" {
						svg, err := file.render()
						requireNoError(t, err)
						parseSVG(t, string(svg)).check(t, text+" "+file.name)
					}
				}
			}
		})
	}
}

func TestSummary_FitsEightyColumns(t *testing.T) {
	for name, f := range listLayoutFixtures() {
		r := f.buildReport(t, Options{OriginalResults: f.writeStore(t, t.TempDir())})
		assertNamesAreListed(t, r)
		for line := range strings.Lines(r.Summary() + formatFileListing("results", r.listFiles())) {
			if line = strings.TrimSuffix(line, "\n"); uniseg.StringWidth(line) > 80 || strings.ContainsAny(line, "\x1b\r\t") {
				t.Errorf("%s: %q is too long, or has a control character", name, line)
			}
		}
	}
}

func TestCharts_GroupSweepPanelsByLevel(t *testing.T) {
	r := newFixture(2, nssSpec).withSweep(analysis.SamplesSetting, "60", "120", "240").withSweep("noise_variance", "1", "4").buildReport(t, Options{})
	for i, panel := range buildBoxplotChart(r.study).figure.Panels {
		assertEqual(t, "axis", panel.SharedY, r.study.Cases[i].System)
		assertEqual(t, "row", panel.Group, r.study.Cases[i].System+" samples="+r.study.Cases[i].Setting(analysis.SamplesSetting))
	}
	for _, panel := range buildCharts(r.study)[0].figure.Panels {
		assertEqual(t, "axis and row", []string{panel.SharedY, panel.Group}, []string{panel.Title[:2], panel.Title[:2]})
	}
}
