// Package figure lays out and renders plots for print, and builds the standard plots
// of a model: predictions, responses, blocks and residual correlations. A figure is laid out
// once, with every label measured so that none overlaps another, and the same
// page is then written as SVG, PDF or PNG.
package figure

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"montecarlo/internal/prose"
)

// Figure is a grid of panels under a legend.
type Figure struct {
	// Title is printed above the legend, and Notes below the panels.
	Title  string
	Panels []Panel
	Legend []Key
	Notes  []string
	// MaxColumns is the maximum number of panels in a row, if the width allows. Zero means one.
	MaxColumns int
	// Aspect is a panel's height over its width. Zero means 0.62.
	Aspect float64
	// MinPanelWidth, in points, reduces the column count on a narrow page. Zero means 115.
	MinPanelWidth float64
	// MaxPanelHeight, in points, limits the height that Aspect gives. Zero means 190.
	MaxPanelHeight float64
	// Transposed lists categories vertically, even if their names would fit side by side.
	Transposed bool
}

// Panel is one pair of axes and what is drawn on them.
type Panel struct {
	Title string
	X, Y  Axis
	Marks []Mark
	// EqualAxes gives both axes the same range, and draws the line y = x.
	EqualAxes bool
	// SharedY, unless empty, is a key: panels with the same key have the same Y range.
	SharedY string
	// Group is a key: a panel starts a new row if its key differs from the previous panel's.
	Group string
	// Failures are counted in a note on the page that has this panel.
	Failures []Failures

	sharedMarks []Mark // of all panels with the same SharedY
}

// Failures is the number of a series' fits that a panel omits because they failed.
type Failures struct {
	Series string
	Count  int
}

// Axis describes one direction of a panel. Its range follows from the marks.
type Axis struct {
	Label string
	Log   bool
	// Percent marks a percentage fit. The range may exclude negative values, to
	// keep the others readable.
	Percent bool
	// Integer restricts the ticks to integers.
	Integer bool
	// Ticks are used instead of round numbers, if their labels fit.
	Ticks []float64
	// Includes are values that the range covers regardless of the marks.
	Includes []float64
	// Categories are located at 0, 1, 2, ... of an X axis. If their names do not fit
	// side by side, the figure's panels are transposed to list them vertically.
	Categories []Category
}

// Category is a named position on an axis, with a note in smaller print.
type Category struct{ Name, Note string }

// Key is an entry of the legend.
type Key struct {
	Label              string
	Style              Style
	Line, Marker, Band bool
}

// listNotes returns Notes, followed by a note that counts the failed fits.
// A series that is in several panels counts once.
func (f Figure) listNotes() []string {
	failedCount, isCounted := 0, map[Failures]bool{}
	for _, panel := range f.Panels {
		for _, failures := range panel.Failures {
			if !isCounted[failures] {
				failedCount, isCounted[failures] = failedCount+failures.Count, true
			}
		}
	}
	if failedCount == 0 {
		return f.Notes
	}
	return append(slices.Clip(f.Notes), "Not drawn: "+prose.FormatCount(failedCount, "failed fit")+".")
}

// Format is a kind of file, named by its extension.
type Format string

// The formats of a figure.
const (
	SVG Format = "svg"
	PDF Format = "pdf"
	PNG Format = "png"
)

// Formats returns every format.
func Formats() []Format { return []Format{SVG, PDF, PNG} }

// FormatOf returns the format that a file's extension names.
func FormatOf(path string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if !slices.Contains(Formats(), format) {
		return "", fmt.Errorf("%s: a figure's name must end in .svg, .pdf or .png", path)
	}
	return format, nil
}

// Drawing is a figure that has been laid out.
type Drawing struct{ page *page }

// Draw lays the figure out as one drawing of unlimited height.
func (f Figure) Draw(width Width) Drawing { return Drawing{f.withSharedMarks().layOut(width.length())} }

// Pages lays the figure out in as many drawings as it takes for each to fit
// a printed page, with space for a caption.
func (f Figure) Pages(width Width) []Drawing {
	const pageHeight = 185 * vg.Millimeter
	unsplit := f.Draw(width)
	rows := len(unsplit.page.rows)
	if unsplit.page.height <= pageHeight || rows < 2 {
		return []Drawing{unsplit}
	}
	rowsPerPage := max(int(vg.Length(rows)*pageHeight/unsplit.page.height), 1)
	pageCount := (rows + rowsPerPage - 1) / rowsPerPage
	f.MaxColumns = len(slices.MaxFunc(unsplit.page.rows, func(a, b []Panel) int { return len(a) - len(b) })) // the same on every page
	var drawings []Drawing
	for part := range slices.Chunk(unsplit.page.rows, (rows+pageCount-1)/pageCount) {
		f.Panels = slices.Concat(part...)
		drawings = append(drawings, f.Pages(width)...)
	}
	return drawings
}

// Render returns the drawing's file. The same figure always gives the same bytes.
func (d Drawing) Render(format Format) ([]byte, error) {
	switch p := d.page; format {
	case SVG:
		return renderSVG(p), nil
	case PDF:
		return renderPDF(p)
	case PNG:
		return renderPNG(p)
	default:
		return nil, fmt.Errorf("unknown figure format %q", format)
	}
}
