package figure

import (
	"errors"
	"fmt"
	"strings"

	"gonum.org/v1/plot/vg"
)

// Width is a figure's printed width in points. Text keeps its size at any
// width. Zero means 140 mm, 1.5 journal columns. A *Width is a flag.Value.
type Width float64

// Set reads a length with its unit, such as 88mm, 8.8cm, 3.5in or 252pt.
func (w *Width) Set(text string) error {
	length, err := vg.ParseLength(strings.ReplaceAll(text, " ", ""))
	if err != nil || !(length >= 50*vg.Millimeter && length <= 500*vg.Millimeter) {
		return errors.New("expected a length from 50mm to 500mm, such as 88mm, 8.8cm, 3.5in or 252pt")
	}
	*w = Width(length)
	return nil
}

// String returns the width in millimetres.
func (w Width) String() string { return fmt.Sprintf("%.4gmm", w.length()/vg.Millimeter) }

func (w Width) length() vg.Length {
	if w == 0 {
		return 140 * vg.Millimeter
	}
	return vg.Length(w)
}
