package main

// streamPrefetchColumns is how far ahead a matrix-vector product fetches its panel.
const streamPrefetchColumns = 16

func (f *function) prefetchColumn(panel register, col int) {
	height := f.target().height()
	for i := 0; i < height; i += cacheLineBytes / f.target().size {
		f.prefetch(panel, col*height+i)
	}
}

func writeCopyColumns(f *function) {
	dst, src, dstStep, srcStep := f.pointer("dst"), f.pointer("src"), f.word("dstStep"), f.word("srcStep")
	f.addRegister(src, f.word("srcOffset"))
	column := f.vectors(f.target().height() / f.target().lanes)
	f.loop(f.word("count"), 1, func() {
		f.loadAll(column, src, 0)
		f.storeAll(dst, 0, column)
		f.addRegister(dst, dstStep)
		f.addRegister(src, srcStep)
	})
}

func writeMulVec(f *function) {
	lanes, height := f.target().lanes, f.target().height()
	y, a, x := f.pointer("y"), f.pointer("a"), f.pointer("x")
	alpha, factor, entry, sums := f.scalar("alpha"), f.vector(), f.vector(), f.vectors(height/lanes)
	f.loadAll(sums, y, 0)
	f.loop(f.word("depth"), 1, func() {
		f.broadcast(factor, x, 0)
		f.mul(factor, factor, alpha)
		f.prefetchColumn(a, streamPrefetchColumns)
		for i, sum := range sums {
			f.load(entry, a, i*lanes)
			f.addProduct(sum, entry, factor)
		}
		f.advance(a, height)
		f.advance(x, 1)
	})
	f.storeAll(y, 0, sums)
}

func writeMulVecTransposed(f *function) {
	lanes, height := f.target().lanes, f.target().height()
	y, a, x := f.pointer("y"), f.pointer("a"), f.pointer("x")
	alpha, sum, entry, factors := f.scalar("alpha"), f.vector(), f.vector(), f.vectors(height/lanes)
	f.loadAll(factors, x, 0)
	for _, v := range factors {
		f.mul(v, v, alpha)
	}
	f.loop(f.word("depth"), 1, func() {
		f.zero(sum)
		f.prefetchColumn(a, streamPrefetchColumns)
		for i, factor := range factors {
			f.load(entry, a, i*lanes)
			f.addProduct(sum, entry, factor)
		}
		f.addLanes(y, sum, entry)
		f.advance(a, height)
		f.advance(y, 1)
	})
}

func writeDistances(f *function) {
	lanes, height := f.target().lanes, f.target().height()
	d, g, cols := f.pointer("d"), f.pointer("g"), f.pointer("cols")
	floor, two, col, entry, sum, rows := f.scalar("floor"), f.scalar("two"), f.vector(), f.vector(), f.vector(), f.vectors(height/lanes)
	f.loadAll(rows, f.pointer("rows"), 0)
	f.loop(f.length("d"), height, func() {
		f.broadcast(col, cols, 0)
		for i, row := range rows {
			f.load(entry, g, i*lanes)
			f.add(sum, row, col)
			f.subtractProduct(sum, entry, two)
			f.clampBelow(sum, floor)
			f.store(d, i*lanes, sum)
		}
		f.advance(d, height)
		f.advance(g, height)
		f.advance(cols, 1)
	})
}

func writeMulDistances(f *function) {
	lanes, height := f.target().lanes, f.target().height()
	d, g, cols, factors := f.pointer("d"), f.pointer("g"), f.pointer("cols"), f.pointer("factors")
	col, entry, sum, rows := f.vector(), f.vector(), f.vector(), f.vectors(height/lanes)
	f.loadAll(rows, f.pointer("rows"), 0)
	f.loop(f.length("d"), height, func() {
		f.broadcast(col, cols, 0)
		for i, row := range rows {
			f.load(entry, g, i*lanes)
			f.add(entry, entry, entry)
			f.add(sum, row, col)
			f.sub(sum, sum, entry)
			f.load(entry, factors, i*lanes)
			f.mul(sum, sum, entry)
			f.store(d, i*lanes, sum)
		}
		f.advance(d, height)
		f.advance(g, height)
		f.advance(factors, height)
		f.advance(cols, 1)
	})
}

// writeNarrow converts a float64 tile into a quarter of a float32 tile.
func writeNarrow(f *function) {
	lanes, height := f.target().lanes, f.target().height()
	dst, x := f.pointer("dst"), f.pointer("x")
	alpha, offset, value := f.scalar("alpha"), f.scalar("offset"), f.vector()
	f.loop(f.length("x"), height, func() {
		for i := 0; i < height; i += lanes {
			f.load(value, x, i)
			f.horner(value, alpha, offset)
			f.storeNarrowed(dst, i, value)
		}
		f.increase(dst, single.height()*single.size)
		f.advance(x, height)
	})
}

func writeContract(f *function) {
	lanes, height := f.target().lanes, f.target().height()
	rowSums, colSums, d, w := f.pointer("rowSums"), f.pointer("colSums"), f.pointer("d"), f.pointer("w")
	rowFactors, colFactors := f.pointer("rowFactors"), f.pointer("colFactors")
	entry, other, factor, colSum := f.vector(), f.vector(), f.vector(), f.vector()
	traces, sums := f.vectors(unroll), f.vectors(height/lanes)
	for _, trace := range traces {
		f.zero(trace)
	}
	f.loadAll(sums, rowSums, 0)
	f.loop(f.length("d"), height, func() {
		f.broadcast(factor, colFactors, 0)
		f.zero(colSum)
		for i, sum := range sums {
			f.load(entry, d, i*lanes)
			f.addProduct(sum, entry, factor)
			f.load(other, w, i*lanes)
			f.addProduct(traces[i%unroll], entry, other)
			f.load(other, rowFactors, i*lanes)
			f.addProduct(colSum, entry, other)
		}
		f.addLanes(colSums, colSum, entry)
		f.advance(d, height)
		f.advance(w, height)
		f.advance(colSums, 1)
		f.advance(colFactors, 1)
	})
	f.storeAll(rowSums, 0, sums)
	for _, trace := range traces[1:] {
		f.add(traces[0], traces[0], trace)
	}
	f.addLanes(f.pointer("trace"), traces[0], entry)
}
