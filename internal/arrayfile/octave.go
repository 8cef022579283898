package arrayfile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// readOctaveText reads the default format of Octave's save. Each variable has
// the comment lines "name" and "type", and a real matrix then has "rows",
// "columns" and its values row by row. A struct's fields follow it as variables.
func readOctaveText(d *decoder, file *io.SectionReader) error {
	words := octaveScanner{bufio.NewScanner(file)}
	words.Split(bufio.ScanWords)
	// pendingFields is a stack with the name of the parent struct of each unread field.
	var pendingFields []string
	var m matrix
	var kind string
	for words.Scan() {
		var err error
		switch key := words.Text(); key {
		case "name:":
			m = matrix{name: words.readWord(), rowMajor: true, storedCount: file.Size()}
			if last := len(pendingFields) - 1; last >= 0 {
				m.name, pendingFields = fmt.Sprintf("%.200s.%s", pendingFields[last], m.name), pendingFields[:last]
			}
		case "type:":
			kind = words.readType()
			if kind == "struct" {
				err = d.addUnsupported(m.name, structArrayDescription)
			} else if kind != "matrix" && kind != "scalar struct" {
				err = d.addUnsupported(m.name, "of the type "+kind)
			}
		case "length:":
			if fieldCount, _ := strconv.Atoi(words.readWord()); kind == "scalar struct" && fieldCount > 0 && fieldCount <= maxArrays-len(pendingFields) {
				pendingFields = append(pendingFields, slices.Repeat([]string{m.name}, fieldCount)...)
			}
		case "rows:", "columns:":
			length, _ := strconv.Atoi(words.readWord())
			if m.dimensions = append(m.dimensions, length); key == "columns:" && kind == "matrix" {
				err = d.addMatrix(m, words.readValue)
			}
		}
		if err != nil {
			return err
		}
	}
	return words.Err()
}

type octaveScanner struct{ *bufio.Scanner }

// readWord returns "" at the end of the file.
func (s octaveScanner) readWord() string {
	s.Scan()
	return s.Text()
}

// readType returns a type's name, without the qualifiers "global", "float" and "double_".
func (s octaveScanner) readType() string {
	word := s.readWord()
	for word == "global" || word == "float" {
		word = s.readWord()
	}
	if word == "scalar" && s.readWord() == "struct" { // The word after a plain scalar is its value.
		return "scalar struct"
	}
	return strings.TrimPrefix(word, "double_")
}

func (s octaveScanner) readValue() (float64, error) {
	word := s.readWord()
	if word == "" {
		return 0, cmp.Or(s.Err(), io.ErrUnexpectedEOF)
	}
	if word == "NA" {
		return math.NaN(), nil
	}
	value, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return 0, newCorruptionError("%.40q is not a number", word)
	}
	return value, nil
}
