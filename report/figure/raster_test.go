package figure

import (
	"image/color"
	"math"
	"testing"

	"gonum.org/v1/plot/vg"

	"montecarlo/internal/numeric"
)

// measureBlackArea returns the area, in square points, that is painted black.
func measureBlackArea(r *raster) float64 {
	const pixelArea = (72.0 / dotsPerInch) * (72.0 / dotsPerInch)
	area := 0.0
	for i := 0; i < len(r.pixels); i += bytesPerPixel {
		area += pixelArea * float64(0xff-r.pixels[i]) / 0xff
	}
	return area
}

func TestOutlineStroke_CoversTheExactArea(t *testing.T) {
	const width = 2
	// A right-angled round join covers a quarter disc instead of a square of half the width.
	const joinDeficit = 1 - math.Pi/4
	left, corner, right := vg.Point{X: 5, Y: -5}, vg.Point{X: 35, Y: -45}, vg.Point{X: 75, Y: -15}
	for name, c := range map[string]struct {
		shape    shape
		expected float64
	}{
		"segment":        {shape{points: []vg.Point{left, corner}}, 50 * width},
		"left turn":      {shape{points: []vg.Point{left, corner, corner, right}}, 100*width - joinDeficit},
		"right turn":     {shape{points: []vg.Point{right, corner, left}}, 100*width - joinDeficit},
		"closed":         {shape{points: newRectangle(left, corner), closed: true}, 140*width - 4*joinDeficit},
		"dashed":         {shape{paint: paint{dashes: []vg.Length{6, 5}}, points: []vg.Point{left, corner, right}}, (9*6 + 1) * width},
		"single point":   {shape{points: []vg.Point{left, left}}, 0},
		"partly outside": {shape{points: []vg.Point{{X: -20, Y: -10}, {X: 30, Y: -10}}}, 30 * width},
	} {
		r := newRaster(80, 50)
		c.shape.width = width
		r.fill(outlineStroke(c.shape), color.NRGBA{A: 0xff})
		if actual := measureBlackArea(r); !numeric.IsClose(actual, c.expected, 0.3) {
			t.Errorf("%s: the area is %.2f, expected %.2f", name, actual, c.expected)
		}
	}
}

func TestFill_BlendsByOpacity(t *testing.T) {
	r := newRaster(20, 20)
	r.fill([][]vg.Point{newRectangle(vg.Point{X: 2, Y: -2}, vg.Point{X: 12, Y: -12})}, color.NRGBA{A: 0x33})
	if actual := measureBlackArea(r); !numeric.IsClose(actual, 0.2*100, 0.1) {
		t.Errorf("the weighted area is %.2f, expected 20", actual)
	}
}
