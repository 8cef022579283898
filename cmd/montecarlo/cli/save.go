package cli

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"montecarlo/internal/safefile"
	"montecarlo/internal/table"
	"montecarlo/report/figure"
)

// saveFigure writes a figure, unless path is empty.
func saveFigure(cmd *cobra.Command, path string, plot figure.Figure, width figure.Width) error {
	if path == "" {
		return nil
	}
	format, err := figure.FormatOf(path)
	if err != nil {
		return err
	}
	contents, err := plot.Draw(width).Render(format)
	if err != nil {
		return err
	}
	return saveFile(cmd, path, contents)
}

// saveTable writes a CSV file, unless path is empty.
func saveTable(cmd *cobra.Command, path string, names []string, columns [][]float64) error {
	if path == "" {
		return nil
	}
	var text bytes.Buffer
	if err := table.Write(&text, names, columns); err != nil {
		return err
	}
	return saveFile(cmd, path, text.Bytes())
}

// saveFile writes a file, and reports it on standard error.
func saveFile(cmd *cobra.Command, path string, contents []byte) error {
	if err := safefile.Replace(path, contents); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Wrote", path)
	return nil
}
