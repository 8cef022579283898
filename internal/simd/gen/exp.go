package main

// interleaved emits each operation for width independent vectors, to hide its latency, and reads
// successive constants from table.
type interleaved struct {
	*function
	width, nextIndex int
	table            register
	constant         vector
}

func (g *interleaved) forEach(op func(i int)) {
	for i := range g.width {
		op(i)
	}
}

func (g *interleaved) withNextConstant(op func(i int)) {
	g.broadcast(g.constant, g.table, g.nextIndex)
	g.nextIndex++
	g.forEach(op)
}

// evaluatePolynomial sets p to a polynomial in r, whose coefficients are stored from the highest down.
func (g *interleaved) evaluatePolynomial(p, r []vector, coefficients register, degree int) {
	g.forEach(func(i int) { g.broadcast(p[i], coefficients, 0) })
	for k := range degree {
		g.broadcast(g.constant, coefficients, k+1)
		g.forEach(func(i int) { g.horner(p[i], r[i], g.constant) })
	}
}

// exponential writes the routine dst = 2^(α x).
type exponential struct {
	// name starts the symbols of its two polynomials, whose degrees follow.
	name                string
	degree, tableDegree int
	// isNonpositive omits the handling of overflow.
	isNonpositive bool
}

// write computes 2^t = 2^n 2^r for t = α x, with n the nearest integer and 2^r
// from a polynomial. For lack of registers, it keeps 2^n in dst meanwhile.
func (e exponential) write(f *function) {
	if x, ok := f.instructionSet.(*x86); ok && x.isAVX512() {
		e.writeByTable(f)
		return
	}
	const width = 6
	dst, x, coefficients := f.pointer("dst"), f.pointer("x"), f.loadRegister("$·"+e.name+"Polynomial(SB)")
	g := &interleaved{function: f, width: width, table: f.loadRegister("$·exp2Constants(SB)"), constant: f.vector()}
	alpha, power, r, p := f.scalar("alpha"), f.vector(), f.vectors(width), f.vectors(width)
	f.loopOverSlice("dst", width, []register{dst, x}, func() {
		f.loadAll(r, x, 0)
		g.forEach(func(i int) { f.mul(r[i], r[i], alpha) })
		g.withNextConstant(func(i int) { f.clampBelow(r[i], g.constant) })
		g.withNextConstant(func(i int) {
			if !e.isNonpositive {
				f.clampAbove(r[i], g.constant)
			}
		})
		g.withNextConstant(func(i int) {
			f.add(power, r[i], g.constant)
			f.sub(p[i], power, g.constant)
			f.sub(r[i], r[i], p[i])
			f.toExponent(power)
			f.store(dst, i*f.target().lanes, power)
		})
		g.evaluatePolynomial(p, r, coefficients, e.degree)
		f.loadAll(r, dst, 0)
		g.forEach(func(i int) { f.mul(p[i], p[i], r[i]) })
		f.storeAll(dst, 0, p)
	})
}

// writeByTable computes 2^t = 2^⌊t⌋ 2^(k/16) 2^r with 0 <= r < 1/16. AVX-512
// looks up the middle factor in two registers, and so needs about half the polynomial degree.
func (e exponential) writeByTable(f *function) {
	const width, tableLength = 3, 16
	const (
		notLess           = 0x15 // a comparison that is true for NaN
		floorToSixteenths = 0x49 // a reduction that keeps 4 fraction bits, rounds down and suppresses the precision exception
	)
	dst, x, emit := f.pointer("dst"), f.pointer("x"), f.target().emit
	coefficients := f.loadRegister("$·" + e.name + "TablePolynomial(SB)")
	g := &interleaved{function: f, width: width, nextIndex: tableLength, table: f.loadRegister("$·exp2TableConstants(SB)"), constant: f.vector()}
	alpha, table := f.scalar("alpha"), f.vectors(2)
	t, factor, r, p := f.vectors(width), f.vectors(width), f.vectors(width), f.vectors(width)
	f.loadAll(table, g.table, 0)
	f.loopOverSlice("dst", width, []register{dst, x}, func() {
		f.loadAll(t, x, 0)
		g.forEach(func(i int) { f.mul(t[i], t[i], alpha) })
		g.forEach(func(i int) { emit("VREDUCEPD $%d, Z%d, Z%d", floorToSixteenths, t[i], r[i]) })
		g.withNextConstant(func(i int) { emit("VCMPPD $%d, Z%d, Z%d, K%d", notLess, g.constant, t[i], i+1) })
		g.withNextConstant(func(i int) { emit("VADDPD.RD_SAE Z%d, Z%d, Z%d", g.constant, t[i], factor[i]) })
		g.forEach(func(i int) { emit("VPERMI2PD Z%d, Z%d, Z%d", table[1], table[0], factor[i]) })
		g.evaluatePolynomial(p, r, coefficients, e.tableDegree)
		g.forEach(func(i int) { f.mul(p[i], p[i], factor[i]) })
		g.forEach(func(i int) { emit("VSCALEFPD.Z Z%d, Z%d, K%d, Z%[2]d", t[i], p[i], i+1) })
		f.storeAll(dst, 0, p)
	})
}
