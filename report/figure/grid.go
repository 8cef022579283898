package figure

import (
	"slices"

	"gonum.org/v1/plot/vg"
)

// withSharedMarks gives each panel the marks of those that share its Y axis. It runs
// before pagination, so that the axis is the same on every page.
func (f Figure) withSharedMarks() Figure {
	marks := map[string][]Mark{}
	for _, panel := range f.Panels {
		marks[panel.SharedY] = append(marks[panel.SharedY], panel.Marks...)
	}
	f.Panels = slices.Clone(f.Panels)
	for i, panel := range f.Panels {
		if panel.SharedY != "" && panel.sharedMarks == nil {
			f.Panels[i].sharedMarks = marks[panel.SharedY]
		}
	}
	return f
}

// arrangeRows returns the panels row by row, with as many in a row as the width allows.
// Each group starts a row, and the largest group's last row is as full as it can be.
func (f Figure) arrangeRows(width vg.Length) (rows [][]Panel, columns int) {
	var groups [][]Panel
	maxGroupSize := 1
	for i, panel := range f.Panels {
		if i == 0 || panel.Group != f.Panels[i-1].Group {
			groups = append(groups, nil)
		}
		last := &groups[len(groups)-1]
		*last = append(*last, panel)
		maxGroupSize = max(maxGroupSize, len(*last))
	}
	maxColumns := max(min(f.MaxColumns, int(width/max(minPanelWidth, vg.Length(f.MinPanelWidth)))), 1)
	rowCount := (maxGroupSize + maxColumns - 1) / maxColumns
	columns = (maxGroupSize + rowCount - 1) / rowCount
	for _, group := range groups {
		rows = slices.AppendSeq(rows, slices.Chunk(group, columns))
	}
	return rows, columns
}
