package figure

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

func renderPNG(p *page) ([]byte, error) {
	r := newRaster(p.width, p.height)
	for _, s := range p.shapes {
		if s.fill.A > 0 {
			r.fill([][]vg.Point{s.points}, s.fill)
		}
		if s.stroke.A > 0 {
			r.fill(outlineStroke(s), s.stroke)
		}
	}
	for _, l := range p.labels {
		contours, err := outlineLabel(l)
		if err != nil {
			return nil, err
		}
		r.fill(contours, l.color)
	}
	return encodePNG(r), nil
}

// outlineLabel returns the contours of a label's glyphs.
func outlineLabel(l label) (contours [][]vg.Point, err error) {
	const curveSteps = 4 // line segments per Bézier curve, which spans a few pixels
	face := l.face().Face
	em := fixed.Int26_6(face.UnitsPerEm())
	var (
		buffer   sfnt.Buffer
		cursor   fixed.Int26_6
		previous sfnt.GlyphIndex
	)
	toPage := func(p fixed.Point26_6) vg.Point {
		offset := vg.Point{X: vg.Length(cursor + p.X), Y: vg.Length(-p.Y)}.Scale(l.size / vg.Length(em))
		if l.isVertical {
			offset = vg.Point{X: -offset.Y, Y: offset.X}
		}
		return l.at.Add(offset)
	}
	for _, r := range l.text {
		glyph, _ := face.GlyphIndex(&buffer, r) // a missing glyph is drawn as a box
		kerning, _ := face.Kern(&buffer, previous, glyph, em, font.HintingNone)
		advance, _ := face.GlyphAdvance(&buffer, glyph, em, font.HintingNone)
		segments, err := face.LoadGlyph(&buffer, glyph, em, nil)
		if err != nil {
			return nil, err
		}
		cursor += kerning
		for _, segment := range segments {
			if segment.Op == sfnt.SegmentOpMoveTo {
				contours = append(contours, nil)
			}
			contour := &contours[len(contours)-1]
			if segment.Op != sfnt.SegmentOpQuadTo { // TrueType has no cubic curves
				*contour = append(*contour, toPage(segment.Args[0]))
				continue
			}
			start, control, end := (*contour)[len(*contour)-1], toPage(segment.Args[0]), toPage(segment.Args[1])
			for step := range curveSteps {
				t := vg.Length(step+1) / curveSteps
				*contour = append(*contour, start.Scale((1-t)*(1-t)).Add(control.Scale(2*t*(1-t))).Add(end.Scale(t*t)))
			}
		}
		cursor, previous = cursor+advance, glyph
	}
	return contours, nil
}

// encodePNG writes an opaque image. image/png would spend most of a report's
// time on choosing filters, and would omit the resolution, without which LaTeX
// and Word print the figure four times too large.
func encodePNG(r *raster) []byte {
	const bitDepth, colorTypeRGB, unitMetre, dotsPerMetre = 8, 2, 1, dotsPerInch * 10_000 / 254
	const bandHeight = 32 // rows that are transposed together
	var compressed bytes.Buffer
	deflate, _ := zlib.NewWriterLevel(&compressed, zlib.BestSpeed) // the level is valid
	lineLength := 1 + bytesPerPixel*r.width                        // the first byte is filter type 0, none
	band := make([]byte, bandHeight*lineLength)
	var rows [][]byte
	for line := range slices.Chunk(band, lineLength) {
		rows = append(rows, line[1:])
	}
	for row := 0; row < r.height; row += bandHeight {
		rowCount := min(bandHeight, r.height-row)
		r.copyRows(rows[:rowCount], row)
		_, _ = deflate.Write(band[:rowCount*lineLength]) // writing to a bytes.Buffer cannot fail
	}
	_ = deflate.Close()
	return slices.Concat([]byte("\x89PNG\r\n\x1a\n"),
		encodeChunk("IHDR", encodeUint32(uint32(r.width)), encodeUint32(uint32(r.height)), []byte{bitDepth, colorTypeRGB, 0, 0, 0}),
		encodeChunk("pHYs", encodeUint32(dotsPerMetre), encodeUint32(dotsPerMetre), []byte{unitMetre}),
		encodeChunk("IDAT", compressed.Bytes()), encodeChunk("IEND"))
}

func encodeChunk(chunkType string, fields ...[]byte) []byte {
	body := append([]byte(chunkType), slices.Concat(fields...)...)
	return slices.Concat(encodeUint32(uint32(len(body)-len(chunkType))), body, encodeUint32(crc32.ChecksumIEEE(body)))
}

func encodeUint32(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }
