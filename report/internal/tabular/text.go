package tabular

import (
	"bytes"
	"encoding/csv"
	"strings"

	"github.com/rivo/uniseg"

	"montecarlo/internal/table"
	"montecarlo/report/internal/wrap"
)

// Text formats the rows for a terminal of lineWidth columns, without the caption and the notes.
func (t Table) Text(lineWidth int) string {
	headingColumns, indent := t.findHeading(), ""
	if headingColumns != nil {
		indent = "  "
		for i := headingColumns[0] + 1; i < len(t.Columns) && t.Columns[i].Role == Qualifier; i++ {
			headingColumns = append(headingColumns, i)
		}
	}
	layout := t.layOut(headingColumns, Detail)
	if len(layout.splitIntoBlocks(lineWidth-len(indent))) > 1 {
		layout = t.layOut(headingColumns, Detail, Optional)
	}
	var text strings.Builder
	for i, b := range layout.splitIntoBlocks(lineWidth - len(indent)) {
		if i > 0 {
			text.WriteByte('\n')
		}
		write := func(row []Cell) {
			for _, line := range layout.wrapRow(row, b) {
				text.WriteString(strings.TrimRight(indent+strings.Join(line, strings.Repeat(" ", columnGap)), " ") + "\n")
			}
		}
		write(layout.listTitles())
		for _, section := range layout.Sections {
			text.WriteString(wrap.Paragraph(section.Heading, "", lineWidth))
			for _, row := range section.Rows {
				write(row)
			}
		}
	}
	return text.String()
}

// wrapRow returns the padded cells of each line that a row takes.
func (layout Layout) wrapRow(row []Cell, b block) [][]string {
	wrapped, height := make([][]string, len(b.columns)), 1
	for i, column := range b.columns {
		wrapped[i] = wrap.Columns(row[column].Text, b.widths[i])
		height = max(height, len(wrapped[i]))
	}
	lines := make([][]string, height)
	for line := range lines {
		for i, column := range b.columns {
			text := ""
			if line < len(wrapped[i]) {
				text = wrapped[i][line]
			}
			lines[line] = append(lines[line], padToWidth(text, b.widths[i], layout.Columns[column].Numeric))
		}
	}
	return lines
}

func padToWidth(text string, width int, alignRight bool) string {
	space := strings.Repeat(" ", max(width-uniseg.StringWidth(text), 0))
	if alignRight {
		return space + text
	}
	return text + space
}

// CSV returns the table's values under the names of their fields.
func (t Table) CSV() []byte {
	records := make([][]string, 1+len(t.Rows))
	for i, column := range t.Columns {
		for field, name := range column.Fields {
			records[0] = append(records[0], table.EscapeText(name))
			for r, row := range t.Rows {
				value := ""
				if field < len(row[i].Values) {
					value = row[i].Values[field]
				}
				if !column.Numeric {
					value = table.EscapeText(value)
				}
				records[1+r] = append(records[1+r], value)
			}
		}
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(records) // writing to a bytes.Buffer cannot fail
	return text.Bytes()
}

// Markdown returns the table as GitHub and Pandoc read it.
func (t Table) Markdown() []byte {
	layout := t.layOut(nil)
	var text strings.Builder
	write := func(row []Cell) {
		for _, cell := range row {
			escaped := escapeMarkdown(cell.Text)
			if cell.Bold {
				escaped = "**" + escaped + "**"
			}
			text.WriteString("| " + escaped + " ")
		}
		text.WriteString("|\n")
	}
	text.WriteString(escapeMarkdown(t.Caption) + "\n\n")
	write(layout.listTitles())
	for _, column := range layout.Columns {
		if column.Numeric {
			text.WriteString("|--:")
		} else {
			text.WriteString("|:--")
		}
	}
	text.WriteString("|\n")
	for _, section := range layout.Sections {
		for _, row := range section.Rows {
			write(row)
		}
	}
	for _, note := range t.Notes {
		text.WriteString("\n" + escapeMarkdown(note) + "\n")
	}
	return []byte(text.String())
}

func escapeMarkdown(text string) string {
	var escaped strings.Builder
	for _, r := range wrap.Printable(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$^#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
