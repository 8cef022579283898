package linalg

import (
	"context"
	"math/rand/v2"
	"slices"

	"montecarlo/internal/parallel"
	"montecarlo/internal/simd"
)

// Sketch approximates a symmetric n × n matrix by a product Z Zᵀ, where Z is a
// square root of the matrix times a matrix E. Each row of E has one nonzero element, a fixed
// random ±1. So E Eᵀ = I on average over the signs, and tr(Z Zᵀ M) is Hutchinson's estimate of a trace.
//
// The rows of E are split into consecutive groups, and each group has 24 columns, its probes,
// to which its rows are assigned cyclically. Only rows that share a probe add variance.
// Groups shrink geometrically towards the first row: the first rows account for a kernel matrix's
// largest eigenvalues, and a probe of the first k rows needs only a k × k triangular solve.
//
// The zero value is ready to use, and a Sketch reuses its memory.
type Sketch struct {
	// panels holds Z by panels of rows. Each has the probes of the groups from the last
	// one backwards, as far as they are nonzero in its rows.
	panels  [][]float64
	storage []float64
	signs   []float64
	buffers []sketchBuffers
	// narrowed is empty, or holds Z in float32 panels, for Tile.
	narrowed        [][]float32
	narrowedStorage []float32
}

// probeGroup is the rows [first, end) of E. Its columns of Z are zero below their first nonzeroRows rows.
type probeGroup struct{ first, end, nonzeroRows int }

// exactRowsPerProbe times probeCount leading rows each have a probe of their own, which costs little.
const exactRowsPerProbe = 2

// listProbeGroups returns the groups from the last to the first. Each has at most 24/probeCount
// of the rows up to its end, so that no probe serves more than n/probeCount rows.
func listProbeGroups(n, probeCount int) (groups []probeGroup) {
	for end := Padded(n); end > 0; {
		first := end - height
		if rowCount := min(end, n); rowCount > exactRowsPerProbe*probeCount {
			first = max(end-height*(rowCount/probeCount), exactRowsPerProbe*probeCount/height*height)
		}
		groups, end = append(groups, probeGroup{first, end, end}), first
	}
	return groups
}

func countSketchElements(groups []probeGroup) (count int) {
	for _, group := range groups {
		count += group.nonzeroRows * height
	}
	return count
}

// SketchBytes returns the memory that Inverse takes. Sandwich takes twice that of probeCount = n.
func SketchBytes(n, probeCount int) int64 {
	return 8 * int64(countSketchElements(listProbeGroups(n, probeCount)))
}

// Inverse makes s a sketch of A⁻¹, with Z = L⁻ᵀE. Its variance is below that of
// probeCount probes that all rows share. It is exact from probeCount = n/2 on.
func (s *Sketch) Inverse(ctx context.Context, c *Cholesky, probeCount int) error {
	if len(s.signs) != c.n {
		s.signs = drawSigns(c.n)
	}
	return s.fill(ctx, c, listProbeGroups(c.n, probeCount), s.signs, c.backwardPanels)
}

// Sandwich makes s the exact B diag(weights)² Bᵀ, where B = A⁻¹ - d dᵀ. The
// padded vector d may be nil for zero. The factor must not be mixed.
func (s *Sketch) Sandwich(ctx context.Context, c *Cholesky, weights, d []float64) error {
	groups := listProbeGroups(c.n, c.n)
	for i := range groups {
		groups[i].nonzeroRows = Padded(c.n)
	}
	return s.fill(ctx, c, groups, weights, func(_ *[]float32, panels ...[]float64) {
		for _, x := range panels {
			projections := make([]float64, height)
			cpu.MulVec(projections, 1, x, d)
			c.ForwardPanel(x)
			c.BackwardPanel(x)
			for i, entry := range d {
				cpu.AddScaled(x[i*height:(i+1)*height], -entry, projections)
			}
		}
	})
}

// sketchBuffers is the scratch memory of one worker.
type sketchBuffers struct {
	double [2][]float64
	single []float32
}

// fill builds Z. solve receives the probes of two groups at a time, each group's as the
// rows of a panel. entries are the nonzero elements of E.
func (s *Sketch) fill(ctx context.Context, c *Cholesky, groups []probeGroup, entries []float64, solve func(*[]float32, ...[]float64)) error {
	s.allocatePanels(groups)
	s.buffers = slices.Grow(s.buffers[:0], parallel.CoreCount(ctx))[:parallel.CoreCount(ctx)]
	return parallel.For(ctx, (len(groups)+1)/2, func(worker, task int) {
		buffers, pair := &s.buffers[worker], groups[2*task:min(2*task+2, len(groups))]
		panels := buffers.double[:len(pair)]
		for k, group := range pair {
			panels[k] = slices.Grow(panels[k][:0], Padded(c.n)*height)[:group.nonzeroRows*height]
			clear(panels[k])
			for i := group.first; i < min(group.end, c.n); i++ {
				panels[k][i*height+i%height] = entries[i]
			}
		}
		solve(&buffers.single, panels...)
		for k, x := range panels {
			for row := 0; row < len(x)/height; row += height {
				transposeTile(s.panels[row/height][(2*task+k)*height*height:], x[row*height:])
			}
		}
	})
}

// allocatePanels gives each panel of Z a tile for each group that is nonzero in its rows.
func (s *Sketch) allocatePanels(groups []probeGroup) {
	if count := countSketchElements(groups); len(s.storage) < count {
		s.storage = make([]float64, count)
	}
	s.panels, s.narrowed = s.panels[:0], s.narrowed[:0]
	for row, storage := 0, s.storage; row < groups[0].end; row += height {
		for groups[len(groups)-1].nonzeroRows <= row {
			groups = groups[:len(groups)-1]
		}
		size := len(groups) * height * height
		s.panels, storage = append(s.panels, storage[:size]), storage[size:]
	}
}

func drawSigns(n int) []float64 {
	source, signs := rand.NewPCG(0, 0), make([]float64, n)
	for i := range signs {
		signs[i] = 1 - 2*float64(source.Uint64()>>63)
	}
	return signs
}

// maxNarrowedScale bounds the magnitude of Z, and its inverse, so that products are normal float32 numbers.
const maxNarrowedScale = 1 << 20

// Narrow makes Tile compute the sketch of c's inverse in float32, if c is mixed and its scale allows that.
func (s *Sketch) Narrow(c *Cholesky) {
	scale := c.trailing.scale
	if !c.IsMixed() || max(scale, 1/scale) > maxNarrowedScale {
		return
	}
	size := height // WidenedProduct loads beyond the last panel
	for i := 0; i < len(s.panels); i += 2 {
		size += 2 * len(s.panels[i])
	}
	s.narrowedStorage = slices.Grow(s.narrowedStorage[:0], size)[:size]
	storage := s.narrowedStorage
	for pair := range slices.Chunk(s.panels, 2) {
		for half, panel := range pair {
			for k := 0; k < len(panel); k += simd.Tile {
				cpu.Narrow(storage[2*k+half*height:], 1, panel[k:], scale*dither)
			}
			s.narrowed = append(s.narrowed, storage[half*height:])
		}
		storage = storage[2*len(pair[0]):]
	}
}

// Tile writes the tile of Z Zᵀ that starts at (row, col), with col <= row.
func (s *Sketch) Tile(tile []float64, row, col int) {
	left := s.panels[row/height]
	if len(s.narrowed) == 0 {
		cpu.Product(tile, left, s.panels[col/height], len(left)/height)
		return
	}
	cpu.WidenedProduct(tile, s.narrowed[row/height], s.narrowed[col/height], len(left)/height)
}

// Diagonal writes the diagonal of Z Zᵀ to a padded vector.
func (s *Sketch) Diagonal(dst []float64) {
	clear(dst)
	for i, panel := range s.panels {
		for column := range slices.Chunk(panel, height) {
			cpu.AddMul(dst[i*height:(i+1)*height], 1, column, column)
		}
	}
}
