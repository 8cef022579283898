package main

// diagonalRecursion writes RecurDiagonals. The current column of C stays in
// registers, and moves down one lane for each step along the diagonals.
type diagonalRecursion struct {
	// rank is the number of columns of U and V.
	rank int
	// driven adds gain times the source tile.
	driven bool
}

func (d diagonalRecursion) write(f *function) {
	lanes, height := f.target().lanes, f.target().height()
	c, u, v, top, source := f.pointer("c"), f.pointer("u"), f.pointer("v"), f.pointer("top"), f.pointer("source")
	decay, gain, entry, sum, previous := f.scalar("decay"), f.scalar("gain"), f.vector(), f.vector(), f.vector()
	factors, column := f.vectors(d.rank), f.vectors(height/lanes)
	var resident []vector // U, if the registers can hold it
	if count := d.rank * len(column); f.usedVector+count <= f.target().vectorRegisters {
		resident = f.vectors(count)
		f.loadAll(resident, u, 0)
	}
	loadU := func(rank, i int) vector {
		if resident != nil {
			return resident[rank*len(column)+i]
		}
		f.load(entry, u, rank*height+i*lanes)
		return entry
	}
	left, ahead := f.pointer("left"), f.pointer("ahead")
	f.loadAll(column, left, 0)
	f.storeAll(c, 0, column)
	f.prefetchColumn(left, 1)
	f.prefetchColumn(ahead, 0)
	for col := range d.rank {
		f.prefetchColumn(v, d.rank+col)
	}
	remaining := f.length("c")
	f.increase(remaining, -height)
	f.loop(remaining, height, func() {
		for rank, factor := range factors {
			f.broadcast(factor, v, rank*height)
		}
		f.broadcast(previous, top, 1)
		for i := range column {
			f.mul(sum, loadU(0, i), factors[0])
			for rank := 1; rank < d.rank; rank++ {
				f.addProduct(sum, loadU(rank, i), factors[rank])
			}
			if d.driven {
				f.load(entry, source, i*lanes)
				f.addProduct(sum, entry, gain)
			}
			f.addProduct(sum, column[i], decay)
			f.shiftLanes(column[i], sum, previous, 1)
			sum, previous = previous, sum
		}
		f.storeAll(c, height, column)
		f.advance(c, height)
		f.advance(source, height)
		f.advance(v, 1)
		f.advance(top, 1)
	})
}

// writeRecur applies 1/(1 - αz) = (1 + αz)(1 + α²z²)... / (1 - αⁿzⁿ), where n is
// the lane count and z the delay. Only the last factor is a dependency chain.
func writeRecur(f *function) {
	lanes := f.target().lanes
	dst, x := f.pointer("dst"), f.pointer("x")
	value, delayed, powers := f.vector(), f.vector(), []vector{f.scalar("alpha")}
	for delay := 1; delay < lanes; delay *= 2 {
		power, square := powers[len(powers)-1], f.vector()
		f.mul(square, power, power)
		powers = append(powers, square)
	}
	previous, last := f.vectors(len(powers)), len(powers)-1
	for _, v := range previous {
		f.zero(v)
	}
	f.loopOverSlice("dst", 1, []register{dst, x}, func() {
		f.load(value, x, 0)
		for stage, power := range powers[:last] {
			f.shiftLanes(delayed, value, previous[stage], 1<<stage)
			f.copyVector(previous[stage], value)
			f.addProduct(value, delayed, power)
		}
		f.horner(previous[last], powers[last], value)
		f.store(dst, 0, previous[last])
	})
}

func writeFilterColumns(f *function) {
	lanes, count := f.target().lanes, f.target().height()/f.target().lanes
	y, x, gains, offset, step := f.pointer("y"), f.pointer("x"), f.pointer("gains"), f.word("offset"), f.word("step")
	f.addRegister(y, offset)
	f.addRegister(x, offset)
	pole, entry, gain, slopeGain, sums, slopes := f.scalar("pole"), f.vector(), f.vector(), f.vector(), f.vectors(count), f.vectors(count)
	for i := range count {
		f.zero(sums[i])
		f.zero(slopes[i])
	}
	f.loop(f.length("gains"), 1, func() {
		f.broadcast(gain, gains, 0)
		for i, sum := range sums {
			f.mul(slopes[i], slopes[i], pole)
			f.add(slopes[i], slopes[i], sum)
			f.load(entry, x, i*lanes)
			f.mul(sum, sum, pole)
			f.addProduct(sum, entry, gain)
		}
		f.broadcast(gain, gains, 1)
		f.broadcast(slopeGain, gains, 2)
		for i, sum := range sums {
			f.load(entry, y, i*lanes)
			f.addProduct(entry, sum, gain)
			f.addProduct(entry, slopes[i], slopeGain)
			f.store(y, i*lanes, entry)
		}
		f.addRegister(y, step)
		f.addRegister(x, step)
		f.advance(gains, 3)
	})
}
