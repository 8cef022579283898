package main

import "fmt"

// product writes a routine on one strip of C, which is a row of register blocks.
// Each step of a block's loop loads part of a column of A, and multiplies it by
// a few elements of B.
type product struct {
	accumulate, subtract, untransposed, solve bool
	// lower ends the strip with a square on the diagonal, after cols columns, and
	// skips the vectors of that square that lie above the diagonal. It sums the
	// products from zero: added one by one to a large diagonal, small ones would be lost to rounding.
	lower bool
}

const (
	// depthUnroll is the unroll factor of the loop over the depth.
	depthUnroll = 8
	// prefetchSteps is how far ahead A and B are fetched into the L1 cache.
	prefetchSteps = 8
	// aheadDepth is the depth of a tile product that prefetches exactly one tile from the pointer
	// named ahead. The prefetches are spread evenly over the depth loop.
	aheadDepth     = 96
	cacheLineBytes = 64
)

// block holds the registers of a product.
type block struct {
	*function
	product
	a, b, c, firstB, depth, steps, ahead, reciprocals register

	sums   [][]vector
	column []vector
	factor vector
	// Element (j, k) of B is at j·colStride + k·depthStride.
	colStride, depthStride int
	// firstRow is the first row of the strip that is computed.
	firstRow int
}

func (p product) write(f *function) {
	t := f.target()
	k := block{
		function: f, product: p, colStride: 1, depthStride: t.height(),
		a: f.pointer("a"), b: f.pointer("b"), c: f.pointer("c"), firstB: f.pointer("b"),
		depth: f.word("depth"), steps: f.word("depth"), ahead: f.pointer("ahead"),
		column: f.vectors(t.vectors), factor: f.vector(),
	}
	if p.untransposed {
		k.colStride, k.depthStride = k.depthStride, k.colStride
	}
	for range t.cols {
		k.sums = append(k.sums, f.vectors(t.vectors))
	}
	if p.solve {
		k.reciprocals = f.pointer("reciprocals")
	}
	f.loop(f.word("cols"), t.cols, k.writeBlock)
	for col := 0; p.lower && col < t.vectors*t.lanes; col += t.cols {
		k.withoutVectors(col / t.lanes).writeBlock()
	}
}

// withoutVectors returns the block without the first count vectors of each column.
func (k block) withoutVectors(count int) block {
	sums := make([][]vector, len(k.sums))
	for j := range sums {
		sums[j] = k.sums[j][count:]
	}
	k.sums, k.column, k.firstRow = sums, k.column[count:], count*k.target().lanes
	return k
}

// writeBlock computes one register block, and advances to the next.
func (k block) writeBlock() {
	t := k.target()
	k.beginBlock()
	k.increase(k.steps, 1-depthUnroll)
	k.loop(k.steps, depthUnroll, func() {
		k.multiply(depthUnroll)
		count := t.vectors * t.lanes * t.cols * depthUnroll / aheadDepth
		for i := 0; i < count; i += cacheLineBytes / t.size {
			k.prefetch(k.ahead, i)
		}
		k.advance(k.ahead, count)
	})
	k.increase(k.steps, depthUnroll-1)
	k.loop(k.steps, 1, func() { k.multiply(1) })
	if k.solve {
		k.substitute()
		k.advance(k.reciprocals, t.cols)
		k.increase(k.depth, t.cols)
	}
	for j, sums := range k.sums {
		for i := 0; k.lower && i < len(sums); i++ {
			k.load(k.factor, k.c, j*t.height()+k.firstRow+i*t.lanes)
			k.add(sums[i], sums[i], k.factor)
		}
		k.storeAll(k.c, j*t.height()+k.firstRow, sums)
	}
	k.endBlock()
}

func (k block) beginBlock() {
	k.move(k.a, k.frame("a", "_base", 0))
	k.move(k.b, string(k.firstB))
	k.move(k.steps, string(k.depth))
	k.initializeSums()
}

func (k block) endBlock() {
	t := k.target()
	k.advance(k.c, t.cols*t.height())
	k.advance(k.firstB, t.cols*k.colStride)
}

// initializeSums also prefetches the tile after C, which its row needs next.
func (k block) initializeSums() {
	t := k.target()
	for j, sums := range k.sums {
		if !k.accumulate || k.lower {
			for _, sum := range sums {
				k.zero(sum)
			}
			continue
		}
		k.loadAll(sums, k.c, j*t.height()+k.firstRow)
		for i := 0; k.subtract && i < len(sums)*t.lanes; i += cacheLineBytes / t.size {
			k.prefetch(k.c, (t.height()+j)*t.height()+i)
		}
	}
}

func (k block) multiply(steps int) {
	height := k.target().height()
	for step := range steps {
		k.loadAll(k.column, k.a, step*height+k.firstRow)
		if k.accumulate && !k.untransposed && !k.lower { // other products have operands that are in the cache
			k.prefetch(k.b, (prefetchSteps+step)*height)
			k.prefetch(k.a, (prefetchSteps+step)*height+cacheLineBytes/k.target().size)
		}
		for j, sums := range k.sums {
			k.update(sums, k.column, step*k.depthStride+j*k.colStride)
		}
	}
	k.advance(k.a, steps*height)
	k.advance(k.b, steps*k.depthStride)
}

// update adds or subtracts a column times one element of B.
func (k block) update(sums, column []vector, offset int) {
	k.broadcast(k.factor, k.b, offset)
	for i, sum := range sums {
		if k.subtract {
			k.subtractProduct(sum, column[i], k.factor)
		} else {
			k.addProduct(sum, column[i], k.factor)
		}
	}
}

// substitute solves column by column, once B points at its diagonal block.
func (k block) substitute() {
	for col, solved := range k.sums {
		k.broadcast(k.factor, k.reciprocals, col)
		for _, v := range solved {
			k.mul(v, v, k.factor)
		}
		for j := col + 1; j < len(k.sums); j++ {
			k.update(k.sums[j], solved, col*k.target().height()+j)
		}
	}
}

// writeWidenedProduct writes a float64 tile, from half the rows of two float32 panels.
func writeWidenedProduct(f *function) {
	t, rowCount := f.target(), double.height()
	k := block{
		function: f, colStride: 1, depthStride: t.height(),
		a: f.pointer("a"), b: f.pointer("b"), c: f.pointer("c"), firstB: f.pointer("b"),
		depth: f.word("depth"), steps: f.word("depth"), factor: f.vector(),
	}
	k.column = f.vectors((rowCount + t.lanes - 1) / t.lanes)
	for range t.cols {
		k.sums = append(k.sums, f.vectors(len(k.column)))
	}
	f.loop(f.loadRegister(fmt.Sprint("$", rowCount)), t.cols, func() {
		k.beginBlock()
		k.loop(k.steps, depthUnroll, func() { k.multiply(depthUnroll) })
		for j, sums := range k.sums {
			for i, sum := range sums {
				f.storeWidened(k.c, j*rowCount+i*t.lanes, sum, k.factor, min(2*(rowCount-i*t.lanes)/t.lanes, 2))
			}
		}
		k.endBlock()
	})
}

// writeSaturate does the multiply-adds of a product without touching memory.
func writeSaturate(f *function) {
	t := f.target()
	factor, sums := f.vector(), f.vectors(t.vectors*t.cols)
	for _, v := range append(sums, factor) {
		f.zero(v)
	}
	f.loop(f.word("steps"), 1, func() {
		for _, sum := range sums {
			f.addProduct(sum, factor, factor)
		}
	})
}
