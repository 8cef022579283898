package kernel

import "math"

// continuousMatrix is the matrix of a Continuous kernel. It holds a source per input.
type continuousMatrix struct{ centres, points []pastSource }

func newContinuousMatrix(centres, points []pastSource) continuousMatrix {
	m := continuousMatrix{centres: centres}
	for _, source := range points {
		m.points = append(m.points, source.withOwnBuffers())
	}
	return m
}

func (m continuousMatrix) Fill(b *Block) {
	var slopes []float64
	if b.Derivatives != nil {
		slopes = b.Derivatives[0]
	}
	clear(b.Values)
	clear(slopes)
	for input := range m.centres {
		m.centres[input].visit(b.Row, func(centres *pastBlock) {
			m.points[input].visit(b.Col, func(points *pastBlock) {
				if !b.areValuesUnused {
					addInputBlock(b.Values, b, centres, points, false)
				}
				if slopes != nil {
					addInputBlock(slopes, b, centres, points, true)
				}
			})
		})
	}
}

// addInputBlock adds to dst the kernel between two pastBlocks of one input, or its derivative by β.
//
// The widths of two evenly spaced pulse lists alternate when sorted, so mergePulses reduces to two dot
// products, whose offsets depend on which list has the narrowest pulse. For a whole block, these are
// matrix products.
func addInputBlock(dst []float64, b *Block, centres, points *pastBlock, differentiate bool) {
	left, right, depth := &centres.value, &points.value, 2*min(centres.maxCount, points.maxCount)
	if differentiate {
		left, right = &centres.slope, &points.slope
	}
	margin := spacingTolerance * centres.spacing
	haveEqualSpacing := math.Abs(centres.spacing-points.spacing)*float64(depth) < margin
	ifCentreNarrower, ifPointNarrower := b.Scratch(0), b.Scratch(1)
	if haveEqualSpacing {
		cpu.Product(ifCentreNarrower, left.narrow.Panel(0, 0), right.wide.Panel(0, 0), depth)
		cpu.AddProduct(ifCentreNarrower, left.wide.Panel(0, 2), right.narrow.Panel(0, 0), depth)
	}
	isAnyPointNarrower := centres.maxWidth > points.minWidth+margin
	if haveEqualSpacing && isAnyPointNarrower {
		cpu.Product(ifPointNarrower, left.wide.Panel(0, 0), right.narrow.Panel(0, 0), depth)
		cpu.AddProduct(ifPointNarrower, left.narrow.Panel(0, 0), right.wide.Panel(0, 2), depth)
	}
	if haveEqualSpacing && max(centres.maxWidth-points.minWidth, points.maxWidth-centres.minWidth) <= centres.spacing {
		// All pairs interleave, as they do unless the input has stopped changing.
		for j := 0; isAnyPointNarrower && j < b.Cols(); j++ {
			for _, i := range centres.descendingRows {
				if centres.firstWidths[i] <= points.firstWidths[j]+margin {
					break
				}
				ifCentreNarrower[j*BlockSize+i] = ifPointNarrower[j*BlockSize+i]
			}
		}
		cpu.AddScaled(dst, 1, ifCentreNarrower)
		return
	}
	for j := range b.Cols() {
		point := &points.pasts[j]
		for i := 0; i < len(centres.pasts) && len(point.widths) > 0; i++ {
			centre, k := &centres.pasts[i], j*BlockSize+i
			if len(centre.widths) == 0 {
				continue
			}
			switch interleave := haveEqualSpacing && math.Abs(centre.widths[0]-point.widths[0]) <= centres.spacing; {
			case interleave && centre.widths[0] <= point.widths[0]+margin:
				dst[k] += ifCentreNarrower[k]
			case interleave:
				dst[k] += ifPointNarrower[k]
			case differentiate:
				dst[k] += mergePulses(centre, point, &centre.slope, &point.slope)
			default:
				dst[k] += mergePulses(centre, point, &centre.value, &point.value)
			}
		}
	}
}
