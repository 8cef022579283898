package main

// unroll is the number of vectors per iteration of a loop over a slice. unroll·lanes divides the panel
// height in every instruction set, and hides most of the FMA latency.
const unroll = 3

// loopOverSlice emits a loop over the length of a slice, which advances the
// pointers by vectorCount vectors in each step.
func (f *function) loopOverSlice(slice string, vectorCount int, pointers []register, body func()) {
	step := vectorCount * f.target().lanes
	f.loop(f.length(slice), step, func() {
		body()
		for _, p := range pointers {
			f.advance(p, step)
		}
	})
}

// elementwise writes the routine dst = alpha·x. binary multiplies that by y, accumulate adds the
// previous dst, and squareRoot takes the root of the result.
type elementwise struct {
	binary, squareRoot, accumulate bool
}

func (e elementwise) write(f *function) {
	dst, x := f.pointer("dst"), f.pointer("x")
	pointers := []register{dst, x}
	if e.binary {
		pointers = append(pointers, f.pointer("y"))
	}
	alpha, value, other, sum := f.scalar("alpha"), f.vector(), f.vector(), f.vector()
	f.loopOverSlice("dst", unroll, pointers, func() {
		for i := range unroll {
			offset, factor := i*f.target().lanes, alpha
			f.load(value, x, offset)
			if e.binary {
				f.mul(value, value, alpha)
				f.load(other, pointers[2], offset)
				factor = other
			}
			if e.accumulate {
				f.load(sum, dst, offset)
				f.addProduct(sum, value, factor)
			} else {
				f.mul(sum, value, factor)
			}
			if e.squareRoot {
				f.sqrt(sum, sum)
			}
			f.store(dst, offset, sum)
		}
	})
}

// writeSqrt refines AVX-512's 14-bit reciprocal square root in two Newton steps,
// which takes a third of the time of its square root instruction.
func writeSqrt(f *function) {
	if x, ok := f.instructionSet.(*x86); !ok || !x.isAVX512() {
		elementwise{squareRoot: true}.write(f)
		return
	}
	const (
		oneHalfBits     = "$0x3fe0000000000000"
		zeroAndInfinity = "$0x100100" // a fix-up table that returns those two arguments unchanged
	)
	dst, x, emit := f.pointer("dst"), f.pointer("x"), f.target().emit
	alpha, half, table := f.scalar("alpha"), f.vector(), f.vector()
	square, root, halfInverse, residual := f.vector(), f.vector(), f.vector(), f.vector()
	emit("VPBROADCASTQ %s, Z%d", f.loadRegister(oneHalfBits), half)
	emit("VPBROADCASTQ %s, Z%d", f.loadRegister(zeroAndInfinity), table)
	f.loopOverSlice("dst", 1, []register{dst, x}, func() {
		f.load(square, x, 0)
		f.mul(square, square, alpha)
		emit("VRSQRT14PD Z%d, Z%d", square, halfInverse)
		f.mul(root, square, halfInverse)
		f.mul(halfInverse, halfInverse, half)
		f.copyVector(residual, half)
		f.subtractProduct(residual, root, halfInverse)
		f.addProduct(root, root, residual)
		f.addProduct(halfInverse, halfInverse, residual)
		f.copyVector(residual, square)
		f.subtractProduct(residual, root, root)
		f.addProduct(root, residual, halfInverse)
		emit("VFIXUPIMMPD $0, Z%d, Z%d, Z%d", table, square, root)
		f.store(dst, 0, root)
	})
}

func writeCombine(f *function) {
	dst, x, y := f.pointer("dst"), f.pointer("x"), f.pointer("y")
	alpha, beta, sum, other := f.scalar("alpha"), f.scalar("beta"), f.vector(), f.vector()
	f.loopOverSlice("dst", unroll, []register{dst, x, y}, func() {
		for i := range unroll {
			offset := i * f.target().lanes
			f.load(sum, x, offset)
			f.load(other, y, offset)
			f.mul(sum, sum, alpha)
			f.addProduct(sum, other, beta)
			f.store(dst, offset, sum)
		}
	})
}

func writeDot(f *function) {
	x, y := f.pointer("x"), f.pointer("y")
	left, right, sums := f.vectors(unroll), f.vectors(unroll), f.vectors(unroll)
	for _, sum := range sums {
		f.zero(sum)
	}
	f.loopOverSlice("x", unroll, []register{x, y}, func() {
		f.loadAll(left, x, 0)
		f.loadAll(right, y, 0)
		for i, sum := range sums {
			f.addProduct(sum, left[i], right[i])
		}
	})
	for _, sum := range sums[1:] {
		f.add(sums[0], sums[0], sum)
	}
	f.addLanes(f.pointer("sum"), sums[0], left[0])
}
