package tabular

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// Widths in characters.
const (
	columnGap = 2
	// minWrappedWidth is the width below which a column's text is not wrapped.
	minWrappedWidth = 16
)

// block is the indices of the columns that are printed side by side, with their
// assigned widths and the widths at which they would not wrap.
type block struct{ columns, widths, naturalWidths []int }

func (b block) isWrapped(i int) bool { return b.widths[i] < b.naturalWidths[i] }

func (b block) sumWidths() int {
	total := columnGap * (len(b.widths) - 1)
	for _, width := range b.widths {
		total += width
	}
	return total
}

// distributeWidth assigns spareWidth evenly to the wrapped columns.
func (b block) distributeWidth(spareWidth int) {
	for spareWidth > 0 && !slices.Equal(b.widths, b.naturalWidths) {
		for i := range b.widths {
			if spareWidth > 0 && b.isWrapped(i) {
				b.widths[i]++
				spareWidth--
			}
		}
	}
}

// splitIntoBlocks fits the columns into lineWidth characters. Text columns wrap
// first. If that is not enough, the table continues in further blocks, each of
// which repeats the key columns, or else the first column.
func (layout Layout) splitIntoBlocks(lineWidth int) []block {
	naturalWidths, minWidths := make([]int, len(layout.Columns)), make([]int, len(layout.Columns))
	keys := []int{0}
	for i, column := range layout.Columns {
		cellWidth := layout.measureCells(i)
		naturalWidths[i] = max(uniseg.StringWidth(column.Title), cellWidth)
		minWidths[i] = min(naturalWidths[i], minWrappedWidth)
		if column.Numeric { // only its title may wrap, preferably between words
			minWidths[i] = max(min(measureLongestWord(column.Title), minWrappedWidth), cellWidth)
		}
		if i > 0 && column.Role.isKey() {
			keys = append(keys, i)
		}
	}
	newBlock := func(columns []int) block {
		return block{columns, selectIndices(minWidths, columns), selectIndices(naturalWidths, columns)}
	}
	var blocks []block
	for next := len(keys); next < len(layout.Columns) || blocks == nil; {
		b := newBlock(slices.Clone(keys))
		for ; next < len(layout.Columns) && (len(b.columns) == len(keys) || b.sumWidths()+columnGap+minWidths[next] <= lineWidth); next++ {
			b = newBlock(append(b.columns, next))
		}
		b.distributeWidth(lineWidth - b.sumWidths())
		blocks = append(blocks, b)
	}
	return blocks
}

func measureLongestWord(text string) int {
	maxWidth := 0
	for word := range strings.FieldsSeq(text) {
		maxWidth = max(maxWidth, uniseg.StringWidth(word))
	}
	return maxWidth
}

// measureCells returns the width of a column's widest cell.
func (layout Layout) measureCells(column int) int {
	maxWidth := 0
	for _, section := range layout.Sections {
		for _, row := range section.Rows {
			maxWidth = max(maxWidth, uniseg.StringWidth(row[column].Text))
		}
	}
	return maxWidth
}

func (layout Layout) listTitles() []Cell {
	cells := make([]Cell, len(layout.Columns))
	for i, column := range layout.Columns {
		cells[i].Text = column.Title
	}
	return cells
}
