package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"

	"montecarlo/internal/panics"
)

// extractSheets returns the raw cell values as text with one line per row, of
// at most maxBytes in total.
func extractSheets(stream io.Reader, maxBytes int64) (sheets []*sheet, err error) {
	defer panics.Catch(&err)
	workbook, err := excelize.OpenReader(stream, excelize.Options{UnzipSizeLimit: max(maxBytes, excelize.StreamChunkSize)})
	if err != nil {
		return nil, err
	}
	defer workbook.Close() //nolint:errcheck // It only removes temporary files.
	for _, name := range workbook.GetSheetList() {
		if isVisible, _ := workbook.GetSheetVisible(name); !isVisible {
			continue
		}
		text, err := extractText(workbook, name, maxBytes)
		if err != nil {
			return nil, fmt.Errorf("sheet %.40q: %w", name, err)
		}
		sheets, maxBytes = append(sheets, &sheet{name: name, text: text}), maxBytes-int64(len(text))
	}
	return sheets, nil
}

func extractText(workbook *excelize.File, sheetName string, maxBytes int64) (string, error) {
	rows, err := workbook.Rows(sheetName)
	if err != nil {
		return "", err
	}
	defer rows.Close() //nolint:errcheck // It is only read.
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	writer.Comma = '\t'
	for rows.Next() {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return "", err
		}
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(cell, "\n", " ")
		}
		if err := writer.Write(cells); err != nil {
			return "", err
		}
		if int64(text.Len()) > maxBytes {
			return "", fmt.Errorf("the cells exceed the limit of %d MiB", maxBytes>>20)
		}
	}
	writer.Flush()
	return text.String(), rows.Error()
}
