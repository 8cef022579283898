// Package tabular formats one table for a terminal, CSV, Markdown, HTML and
// LaTeX, and escapes its cells for each of them.
package tabular

import "slices"

// Table is rows of cells under a caption.
type Table struct {
	// Name is the stem of its file names.
	Name    string
	Caption string
	Columns []Column
	Rows    [][]Cell
	// Notes are printed below it.
	Notes []string
}

// Role determines how a column is laid out in print. CSV ignores it.
type Role int

const (
	// Data is an ordinary column.
	Data Role = iota
	// Detail is a data column that Text omits.
	Detail
	// Optional is a data column that Text omits if the table needs several blocks with it.
	Optional
	// Key identifies the row. Keys precede the data columns, and are repeated in
	// each block of a table that is too wide for one.
	Key
	// Heading is a key that is printed once, above the consecutive rows that
	// share its value. A table has at most one.
	Heading
	// Qualifier is a key that refines the preceding one. If that is the Heading,
	// Text appends it there as "title=value", to save width.
	Qualifier
)

func (r Role) isKey() bool { return r == Key || r == Heading || r == Qualifier }

// Column is one printed column, which may be several fields in CSV.
type Column struct {
	Title   string
	Fields  []string
	Numeric bool
	Role    Role
}

// Cell is a printed text, and a CSV value for each of its column's fields.
type Cell struct {
	Text   string
	Values []string
	Bold   bool
}

// NewTextCell returns a cell that is the same in print and in CSV.
func NewTextCell(text string) Cell { return Cell{Text: text, Values: []string{text}} }

// Layout is a table without its empty columns, with its rows in sections.
type Layout struct {
	Columns  []Column
	Sections []Section
}

// Section is the rows under one heading, which is empty if the table has no Heading column.
type Section struct {
	Heading string
	Rows    [][]Cell
}

// SplitColumns lays the table out in blocks of at most lineWidth characters.
// The report's page.html calls it.
func (t Table) SplitColumns(lineWidth int) []Layout {
	layout := t.layOut(t.findHeading())
	var parts []Layout
	for _, b := range layout.splitIntoBlocks(lineWidth) {
		part := Layout{Columns: selectIndices(layout.Columns, b.columns)}
		for _, section := range layout.Sections {
			selected := Section{Heading: section.Heading}
			for _, row := range section.Rows {
				selected.Rows = append(selected.Rows, selectIndices(row, b.columns))
			}
			part.Sections = append(part.Sections, selected)
		}
		parts = append(parts, part)
	}
	return parts
}

// findHeading returns a slice that holds the index of the Heading column, or nil if there is none.
func (t Table) findHeading() []int {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Role == Heading }); i >= 0 {
		return []int{i}
	}
	return nil
}

// layOut forms the section headings from headingColumns, and omits those
// columns, the empty ones, and those with any of omittedRoles.
func (t Table) layOut(headingColumns []int, omittedRoles ...Role) Layout {
	var layout Layout
	var kept []int
	for i, column := range t.Columns {
		isUsed := slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[i].Text != "" })
		if isUsed && !slices.Contains(headingColumns, i) && !slices.Contains(omittedRoles, column.Role) {
			kept, layout.Columns = append(kept, i), append(layout.Columns, column)
		}
	}
	for _, row := range t.Rows {
		heading := ""
		for _, i := range headingColumns {
			if t.Columns[i].Role == Heading {
				heading = row[i].Text
			} else if row[i].Text != "" {
				heading += " " + t.Columns[i].Title + "=" + row[i].Text
			}
		}
		if len(layout.Sections) == 0 || layout.Sections[len(layout.Sections)-1].Heading != heading {
			layout.Sections = append(layout.Sections, Section{Heading: heading})
		}
		section := &layout.Sections[len(layout.Sections)-1]
		section.Rows = append(section.Rows, selectIndices(row, kept))
	}
	return layout
}

func selectIndices[T any](all []T, indices []int) []T {
	selected := make([]T, len(indices))
	for i, index := range indices {
		selected[i] = all[index]
	}
	return selected
}
