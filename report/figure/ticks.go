package figure

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
)

// tick is a labelled value. Its exponent, if any, is a superscript after the text.
type tick struct {
	value          float64
	text, exponent string
}

func (t tick) measureWidth() vg.Length {
	return tickFace.measureWidth(t.text) + exponentFace.measureWidth(t.exponent)
}

// chooseTicks returns the finest set of round values whose labels do not overlap.
// If that has fewer than two ticks, it returns the first and last tick of the preceding set.
func (s scale) chooseTicks(vertical bool) []tick {
	var ends []tick
	for _, ticks := range s.listTickSets() {
		ticks = slices.DeleteFunc(ticks, func(t tick) bool { return !s.isVisible(t.value) })
		switch {
		case len(ticks) < 2 && ends != nil && s.hasSpaceFor(ends, vertical):
			return ends
		case s.hasSpaceFor(ticks, vertical):
			return ticks
		}
		ends = []tick{ticks[0], ticks[len(ticks)-1]}
	}
	return nil
}

func (s scale) isVisible(value float64) bool { return s.position(value) == s.clampPosition(value) }

func (s scale) hasSpaceFor(ticks []tick, vertical bool) bool {
	for i := 1; i < len(ticks); i++ {
		needed := (ticks[i-1].measureWidth()+ticks[i].measureWidth())/2 + 10
		if vertical {
			needed = 14
		}
		if s.position(ticks[i].value)-s.position(ticks[i-1].value) < needed {
			return false
		}
	}
	return true
}

// listTickSets lists sets of ticks, from fine to coarse.
func (s scale) listTickSets() (tickSets [][]tick) {
	if s.Ticks != nil {
		var given []tick
		for _, value := range s.Ticks {
			given = append(given, newTick(value, 'g', 8))
		}
		tickSets = append(tickSets, given)
	}
	switch decades := s.high - s.low; {
	case !s.Log:
		return append(tickSets, s.listLinearTickSets(s.low, s.high)...)
	case decades < 0.8:
		return append(tickSets, s.listLinearTickSets(math.Pow(10, s.low), math.Pow(10, s.high))...)
	case decades < 2.5:
		tickSets = append(tickSets, s.listDecadeTicks(1, 1, 2, 5), s.listDecadeTicks(1, 1, 3))
	}
	for _, stride := range []int{1, 2, 3, 5, 10, 20, 50, 100} {
		tickSets = append(tickSets, s.listDecadeTicks(stride, 1))
	}
	return tickSets
}

// listLinearTickSets lists ticks at steps of 1, 2 or 5 times a power of ten, at most about ten of them.
func (s scale) listLinearTickSets(low, high float64) (tickSets [][]tick) {
	unit := math.Pow(10, math.Floor(math.Log10((high-low)/10)))
	for _, multiple := range []float64{1, 2, 5, 10, 20, 50, 100} {
		step := multiple * unit
		if step < (high-low)/9 || s.Integer && step < 1 {
			continue
		}
		format, digits := byte('f'), max(0, -int(math.Floor(math.Log10(step)+1e-9)))
		if digits > 5 || step >= 1e7 {
			format, digits = 'g', 6
		}
		var ticks []tick
		for k := math.Floor(low / step); k <= math.Ceil(high/step); k++ {
			ticks = append(ticks, newTick(k*step, format, digits))
		}
		tickSets = append(tickSets, ticks)
	}
	return tickSets
}

// listDecadeTicks returns the multiples of every stride-th power of ten.
func (s scale) listDecadeTicks(stride int, multiples ...float64) (ticks []tick) {
	isFixedPoint := s.low > -3.5 && s.high < 4.5
	for exponent := int(math.Floor(s.low)) - 1; float64(exponent) < s.high+1; exponent++ {
		if exponent%stride != 0 {
			continue
		}
		for _, multiple := range multiples {
			t := newTick(multiple*math.Pow10(exponent), 'g', 6)
			if !isFixedPoint {
				t.text, t.exponent = "10", newTick(float64(exponent), 'f', 0).text
				if multiple != 1 {
					t.text = newTick(multiple, 'f', 0).text + "×10"
				}
			}
			ticks = append(ticks, t)
		}
	}
	return ticks
}

// listMinorTicks returns the unlabelled ticks of a logarithmic axis, if they fit.
func (s scale) listMinorTicks() []tick {
	if !s.Log || s.Ticks != nil || s.position(10)-s.position(1) < 30 {
		return nil
	}
	return slices.DeleteFunc(s.listDecadeTicks(1, 1, 2, 3, 4, 5, 6, 7, 8, 9), func(t tick) bool { return !s.isVisible(t.value) })
}

func newTick(value float64, format byte, digits int) tick {
	if value == 0 {
		value = 0 // not -0
	}
	return tick{value: value, text: strings.ReplaceAll(strconv.FormatFloat(value, format, digits, 64), "-", "−")}
}
