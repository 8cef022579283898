package tabular

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"montecarlo/internal/lazyregexp"
)

// Sizes at \footnotesize. columnDigits is the width, in digits, of a column of a two-column
// article, and pageDigits that of the 345 pt text of a one-column article. pageLines is the
// line count of a page, and digitPoints the width of a digit in points.
const (
	columnDigits = 50
	pageDigits   = 80
	pageLines    = 46
	digitPoints  = 4.25
)

// LaTeX returns the table as floats that need only booktabs. One that is too
// wide for a column spans the page, and one too large for a page continues in
// further floats.
func (t Table) LaTeX() []byte {
	layout := t.layOut(t.findHeading())
	text := []byte("% Needs \\usepackage{booktabs}.\n")
	caption := fmt.Sprintf("\\caption{%s}\\label{tab:%s}", escapeLaTeX(t.Caption), t.Name)
	for _, b := range layout.splitIntoBlocks(pageDigits) {
		environment := "table"
		if b.sumWidths() > columnDigits {
			environment = "table*"
		}
		for _, body := range layout.paginateLaTeX(b) {
			text = fmt.Appendf(text, "\\begin{%s}\n%s\n\\centering\\footnotesize\\setlength{\\tabcolsep}{%gpt}\n\\smallskip\n",
				environment, caption, columnGap*digitPoints/2)
			text = fmt.Appendf(text, "\\begin{tabular}{@{}%s@{}}\n\\toprule\n%s\\midrule\n%s\\bottomrule\n\\end{tabular}\n",
				layout.formatLaTeXColumns(b), layout.formatLaTeXRow(layout.listTitles(), b), body)
			if len(t.Notes) > 0 {
				text = fmt.Appendf(text, "\\par\\smallskip\\raggedright %s\\par\n", escapeLaTeX(strings.Join(t.Notes, " ")))
			}
			text = fmt.Appendf(text, "\\end{%s}\n", environment)
			caption = fmt.Sprintf("{\\centering\\tablename~\\ref{tab:%s}, continued.\\par}", t.Name)
		}
	}
	return text
}

// formatLaTeXColumns returns the argument of tabular. Text that has to wrap gets a width.
func (layout Layout) formatLaTeXColumns(b block) string {
	specification := ""
	for i, column := range b.columns {
		switch {
		case b.isWrapped(i):
			specification += fmt.Sprintf("p{%.0fpt}", float64(b.widths[i])*digitPoints)
		case layout.Columns[column].Numeric:
			specification += "r"
		default:
			specification += "l"
		}
	}
	return specification
}

// paginateLaTeX returns the rows, cut into bodies that each fit a page.
func (layout Layout) paginateLaTeX(b block) []string {
	var pages []string
	body, lines, maxLines := "", 0, pageLines-len(layout.wrapRow(layout.listTitles(), b))
	for _, section := range layout.Sections {
		for i, row := range section.Rows {
			height := len(layout.wrapRow(row, b))
			if lines > 0 && lines+height > maxLines {
				pages, body, lines = append(pages, body), "", 0
			}
			if section.Heading != "" && (i == 0 || lines == 0) {
				if lines > 0 {
					body += "\\addlinespace\n"
				}
				body += formatLaTeXHeading(section.Heading, b)
				lines += 2 + len(section.Heading)/b.sumWidths()
			}
			body, lines = body+layout.formatLaTeXRow(row, b), lines+height
		}
	}
	return append(pages, body)
}

func formatLaTeXHeading(heading string, b block) string {
	kind, text := "l", escapeLaTeX(heading)
	if uniseg.StringWidth(heading) > b.sumWidths()*3/4 { // bold letters are wider than digits
		kind, text = fmt.Sprintf("p{%.0fpt}", float64(b.sumWidths())*digitPoints*0.9), "\\raggedright "+escapeBreakable(heading)
	}
	return fmt.Sprintf("\\multicolumn{%d}{@{}%s@{}}{\\bfseries %s}\\tabularnewline\n", len(b.columns), kind, text)
}

func (layout Layout) formatLaTeXRow(row []Cell, b block) string {
	cells := make([]string, len(b.columns))
	for i, column := range b.columns {
		escape, align := escapeLaTeX, ""
		if b.isWrapped(i) {
			escape, align = escapeBreakable, "\\raggedright "
		}
		text := escape(row[column].Text)
		if layout.Columns[column].Numeric {
			text, align = minusSigns().ReplaceAllString(text, "${1}$$-$$$2"), strings.Replace(align, "right", "left", 1)
		}
		if row[column].Bold {
			text = "\\textbf{" + text + "}"
		}
		cells[i] = align + text
	}
	return strings.Join(cells, " & ") + " \\tabularnewline\n"
}

// minusSigns matches the hyphen that starts a number.
var minusSigns = lazyregexp.New(`(^|[ (}])-(\d)`)

// wordParts matches the parts of a word between preferred line breaks, which follow "(" and "-".
var wordParts = lazyregexp.New(`[(-]*[^(-]*[(-]?`)

// escapeBreakable escapes a text, and lets a line end within its long words.
func escapeBreakable(text string) string {
	const maxPieceLength = 12
	words := strings.Fields(text)
	for i, word := range words {
		var pieces []string
		for _, part := range wordParts().FindAllString(word, -1) {
			for piece := range slices.Chunk([]rune(part), maxPieceLength) {
				pieces = append(pieces, escapeLaTeX(string(piece)))
			}
		}
		words[i] = strings.Join(pieces, "\\allowbreak{}")
	}
	return strings.Join(words, " ")
}
