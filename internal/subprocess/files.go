package subprocess

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"montecarlo/internal/activetime"
	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/table"
)

// Argument is one argument of the file protocol. It replaces {Name} in the command.
type Argument struct {
	Name string
	// Write produces the input file Name.csv, whose path is the argument.
	Write func(io.Writer) error
	// IsResult marks Name.csv as the file that the program writes.
	IsResult bool
	// Value is the text of an argument that is not a file.
	Value string
}

// RunWithFiles runs the program once, and returns the column of its result file.
// That must have rowCount rows, and a number at each of requiredRows.
func (p *Program) RunWithFiles(ctx context.Context, arguments []Argument, rowCount int, requiredRows []int) ([]float64, error) {
	directory, err := os.MkdirTemp("", "montecarlo-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(directory) }() // the result is valid even if this fails
	var resultPath string
	for i, argument := range arguments {
		path := filepath.Join(directory, argument.Name+".csv")
		if argument.IsResult {
			resultPath = path
		} else if argument.Write == nil {
			continue
		} else if err := writeFile(path, argument.Write); err != nil {
			return nil, err
		}
		arguments[i].Value = path
	}
	output, err := p.runToExit(ctx, substituteArguments(p.arguments[1:], arguments))
	var column []float64
	if err == nil {
		column, err = readResult(resultPath, rowCount, requiredRows)
	}
	return column, p.finishRequest(err, output)
}

func writeFile(path string, write func(io.Writer) error) error {
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}

// substituteArguments replaces the placeholders in words. If there is none, it appends the arguments.
func substituteArguments(words []string, arguments []Argument) []string {
	substituted, appended := slices.Clone(words), slices.Clone(words)
	for _, argument := range arguments {
		appended = append(appended, argument.Value)
		for i, word := range substituted {
			substituted[i] = strings.ReplaceAll(word, "{"+argument.Name+"}", argument.Value)
		}
	}
	if slices.Equal(substituted, words) {
		return appended
	}
	return substituted
}

// runToExit runs the program, and returns the end of its standard error, or else of its standard output.
func (p *Program) runToExit(ctx context.Context, arguments []string) (output string, err error) {
	ctx, cancel := activetime.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	var stdout, stderr tailBuffer
	running, err := p.startProcess(ctx, arguments, nil, &stdout, &stderr)
	if err != nil {
		return "", err
	}
	defer running.group.close()
	select {
	case <-running.exited:
		err = running.exitErr
	case <-ctx.Done():
		running.kill()
		err = context.Cause(ctx)
	}
	return cmp.Or(stderr.drain(), stdout.drain()), err
}

var (
	// emptyRowPattern matches a row of NaN as pandas writes it, which table.Read would skip.
	emptyRowPattern = lazyregexp.New(`(?m)^(?:""|(,+))(\r?)$`)
	// pandasHeaderPattern matches pandas' default column name above such a row.
	pandasHeaderPattern = lazyregexp.New(`\A0(\r?\n"")`)
)

// fillEmptyRows rewrites a result file with NaN in the rows whose cells are all empty.
func fillEmptyRows(path string) error {
	text, err := os.ReadFile(path)
	if err != nil || !emptyRowPattern().Match(text) {
		return err
	}
	text = pandasHeaderPattern().ReplaceAll(text, []byte("y$1"))
	return os.WriteFile(path, emptyRowPattern().ReplaceAll(text, []byte("NaN$1$2")), 0o600)
}

func readResult(path string, rowCount int, requiredRows []int) ([]float64, error) {
	// Errors omit the temporary directory, so that equal failures are counted together.
	name := filepath.Base(path)
	var result *table.Table
	err := fillEmptyRows(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("it did not write %s", name)
	} else if err == nil {
		result, err = table.Read(path)
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), path, name))
	}
	result.Path = name
	columnIndex := 0
	if result.Width() > 1 {
		if columnIndex, err = result.Find("y"); err != nil {
			return nil, fmt.Errorf("%s must have one column, or a column named y: %w", name, err)
		}
	}
	if result.Len() != rowCount {
		return nil, fmt.Errorf("%s has %d rows, expected %d: one for each input row", name, result.Len(), rowCount)
	}
	column, err := result.Numbers(columnIndex, 0, rowCount)
	if err != nil {
		return nil, err
	}
	for _, row := range requiredRows {
		if math.IsNaN(column[row]) {
			return nil, result.Errorf(row, columnIndex, "the value is missing, expected a number")
		}
	}
	return column, nil
}
