package figure

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"golang.org/x/image/vector"
	"gonum.org/v1/plot/vg"
)

const (
	dotsPerInch   = 300
	bytesPerPixel = 3
)

// raster is an opaque RGB image that is stored column by column.
//
// vector.Rasterizer does most of its work once per scan line that an edge
// crosses. A long record's line has thousands of tall edges that are each one
// pixel wide, so the scan lines run vertically: the rasterizer's x is the image's row.
type raster struct {
	width, height int
	pixels        []byte
	rasterizer    vector.Rasterizer
	mask          []byte
}

func newRaster(width, height vg.Length) *raster {
	r := &raster{width: int(math.Round(width.Dots(dotsPerInch))), height: int(math.Round(height.Dots(dotsPerInch)))}
	r.pixels = slices.Repeat([]byte{0xff}, bytesPerPixel*r.width*r.height)
	return r
}

// toPixels converts page coordinates to fractional pixel indices.
func toPixels(p vg.Point) (row, column float64) { return -p.Y.Dots(dotsPerInch), p.X.Dots(dotsPerInch) }

// fill paints the union of closed contours, anti-aliased, by the nonzero winding rule.
func (r *raster) fill(contours [][]vg.Point, c color.NRGBA) {
	var bounds image.Rectangle // X is the row, and Y the column
	for _, contour := range contours {
		for _, point := range contour {
			row, column := toPixels(point)
			bounds = bounds.Union(image.Rect(int(row)-1, int(column)-1, int(row)+2, int(column)+2))
		}
	}
	if bounds = bounds.Intersect(image.Rect(0, 0, r.height, r.width)); bounds.Empty() {
		return
	}
	size := bounds.Size()
	r.rasterizer.Reset(size.X, size.Y)
	r.rasterizer.DrawOp = draw.Src
	for _, contour := range contours {
		for i, point := range contour {
			row, column := toPixels(point)
			if x, y := float32(row-float64(bounds.Min.X)), float32(column-float64(bounds.Min.Y)); i == 0 {
				r.rasterizer.MoveTo(x, y)
			} else {
				r.rasterizer.LineTo(x, y)
			}
		}
		r.rasterizer.ClosePath()
	}
	r.mask = slices.Grow(r.mask[:0], size.X*size.Y)[:size.X*size.Y]
	mask := &image.Alpha{Pix: r.mask, Stride: size.X, Rect: image.Rectangle{Max: size}}
	r.rasterizer.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	for i := range size.Y {
		blend(r.pixels[bytesPerPixel*((bounds.Min.Y+i)*r.height+bounds.Min.X):], r.mask[i*size.X:][:size.X], c)
	}
}

// blend composites a colour over consecutive pixels, weighted by their coverages.
func blend(pixels, coverages []byte, c color.NRGBA) {
	const opaque = 0xff * 0xff
	for i, coverage := range coverages {
		if coverage == 0 {
			continue
		}
		pixel, alpha := (*[bytesPerPixel]byte)(pixels[bytesPerPixel*i:]), uint32(coverage)*uint32(c.A)
		if alpha == opaque {
			pixel[0], pixel[1], pixel[2] = c.R, c.G, c.B
			continue
		}
		mix := func(below, above byte) byte {
			return byte((uint32(below)*(opaque-alpha) + uint32(above)*alpha + opaque/2) / opaque)
		}
		pixel[0], pixel[1], pixel[2] = mix(pixel[0], c.R), mix(pixel[1], c.G), mix(pixel[2], c.B)
	}
}

// copyRows writes consecutive rows of the image, from firstRow, one to each of
// the destinations. Transposing several at once reads each cache line only once.
func (r *raster) copyRows(destinations [][]byte, firstRow int) {
	for column := range r.width {
		source := r.pixels[bytesPerPixel*(column*r.height+firstRow):]
		for i, destination := range destinations {
			from, to := (*[bytesPerPixel]byte)(source[bytesPerPixel*i:]), (*[bytesPerPixel]byte)(destination[bytesPerPixel*column:])
			to[0], to[1], to[2] = from[0], from[1], from[2]
		}
	}
}
