package main

import "fmt"

// x86 is AVX2 or AVX-512, which differ only in their registers.
type x86 struct {
	text target
	// prefix starts a vector register's name, and suffix ends a mnemonic.
	prefix, suffix string
}

const zmmBytes, ymmBytes = 64, 32

func newX86(name, prefix string, vectorBytes, vectorRegisters int, p precision) *x86 {
	return &x86{prefix: prefix, suffix: map[precision]string{double: "D", single: "S"}[p], text: target{
		name: name, architecture: "amd64", precision: p,
		lanes: vectorBytes / p.size, vectorRegisters: vectorRegisters, vectors: 3, cols: vectorRegisters / 4,
		registers: []register{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11"},
	}}
}

func newAVX512(p precision) instructionSet { return newX86("avx512", "Z", zmmBytes, 32, p) }
func newAVX2(p precision) instructionSet   { return newX86("avx2", "Y", ymmBytes, 16, p) }

func (x *x86) isAVX512() bool { return x.text.lanes*x.text.size == zmmBytes }

func (x *x86) target() *target { return &x.text }

func (x *x86) name(v vector) string { return fmt.Sprint(x.prefix, v) }

func (x *x86) op(mnemonic string, dst, a, b vector) {
	x.text.emit("%sP%s %s, %s, %s", mnemonic, x.suffix, x.name(b), x.name(a), x.name(dst))
}

func (x *x86) move(dst register, source string) { x.text.emit("MOVQ %s, %s", source, dst) }
func (x *x86) addRegister(dst, src register)    { x.text.emit("ADDQ %s, %s", src, dst) }
func (x *x86) increase(r register, by int)      { x.text.emit("ADDQ $%d, %s", by, r) }

func (x *x86) skipUnlessPositive(counter register, label string) {
	x.text.emit("TESTQ %s, %[1]s", counter)
	x.text.emit("JLE %s", label)
}

func (x *x86) repeatIfPositive(counter register, step int, label string) {
	x.text.emit("SUBQ $%d, %s", step, counter)
	x.text.emit("JGT %s", label)
}

func (x *x86) prefetch(base register, offset int) {
	x.text.emit("PREFETCHT0 %d(%s)", x.text.size*offset, base)
}

func (x *x86) ret() {
	x.text.emit("VZEROUPPER")
	x.text.emit("RET")
}

func (x *x86) load(dst vector, base register, offset int) {
	x.text.emit("VMOVUPS %d(%s), %s", x.text.size*offset, base, x.name(dst))
}

func (x *x86) store(base register, offset int, src vector) {
	x.text.emit("VMOVUPS %s, %d(%s)", x.name(src), x.text.size*offset, base)
}

func (x *x86) broadcast(dst vector, base register, offset int) {
	x.broadcastArgument(dst, fmt.Sprintf("%d(%s)", x.text.size*offset, base))
}

func (x *x86) broadcastArgument(dst vector, source string) {
	x.text.emit("VBROADCASTS%s %s, %s", x.suffix, source, x.name(dst))
}

func (x *x86) storeNarrowed(base register, offset int, src vector) {
	mnemonic, half := "VCVTPD2PSY", "X"
	if x.isAVX512() {
		mnemonic, half = "VCVTPD2PS", "Y"
	}
	x.text.emit("%s %s, %s%d", mnemonic, x.name(src), half, src)
	x.text.emit("VMOVUPS %s%d, %d(%s)", half, src, single.size*offset, base)
}

func (x *x86) storeWidened(base register, offset int, src, scratch vector, halfCount int) {
	extract, half := "VEXTRACTF128", "X"
	if x.isAVX512() {
		extract, half = "VEXTRACTF64X4", "Y"
	}
	for i := range halfCount {
		if i > 0 {
			x.text.emit("%s $1, %s, %s%d", extract, x.name(src), half, src)
		}
		x.text.emit("VCVTPS2PD %s%d, %s", half, src, x.name(scratch))
		x.store(base, 2*offset+i*x.text.lanes, scratch)
	}
}

func (x *x86) addLanes(base register, src, scratch vector) {
	addScratch := func(prefix string) {
		x.text.emit("VADDP%s %s%d, %[2]s%[4]d, %[2]s%[4]d", x.suffix, prefix, scratch, src)
	}
	if x.isAVX512() {
		x.text.emit("VEXTRACTF64X4 $1, Z%d, Y%d", src, scratch)
		addScratch("Y")
	}
	x.text.emit("VEXTRACTF128 $1, Y%d, X%d", src, scratch)
	addScratch("X")
	x.text.emit("VUNPCKHPD X%d, X%[1]d, X%d", src, scratch)
	addScratch("X")
	if x.text.precision == single {
		x.text.emit("VMOVSHDUP X%d, X%d", src, scratch)
		addScratch("X")
	}
	x.text.emit("VADDS%s (%s), X%d, X%[3]d", x.suffix, base, src)
	x.text.emit("VMOVS%s X%d, (%s)", x.suffix, src, base)
}

func (x *x86) shiftLanes(dst, src, previous vector, count int) {
	if x.isAVX512() {
		x.text.emit("VALIGNQ $%d, Z%d, Z%d, Z%d", x.text.lanes-count, previous, src, dst)
		return
	}
	x.text.emit("VPERM2F128 $0x21, Y%d, Y%d, Y%d", src, previous, dst)
	if count == 1 {
		x.text.emit("VSHUFPD $5, Y%d, Y%d, Y%[2]d", src, dst)
	}
}

func (x *x86) copyVector(dst, src vector)       { x.text.emit("VMOVAPS %s, %s", x.name(src), x.name(dst)) }
func (x *x86) zero(dst vector)                  { x.op("VXOR", dst, dst, dst) }
func (x *x86) add(dst, a, b vector)             { x.op("VADD", dst, a, b) }
func (x *x86) sub(dst, a, b vector)             { x.op("VSUB", dst, a, b) }
func (x *x86) mul(dst, a, b vector)             { x.op("VMUL", dst, a, b) }
func (x *x86) clampBelow(dst, bound vector)     { x.op("VMAX", dst, bound, dst) }
func (x *x86) clampAbove(dst, bound vector)     { x.op("VMIN", dst, bound, dst) }
func (x *x86) addProduct(dst, a, b vector)      { x.op("VFMADD231", dst, a, b) }
func (x *x86) subtractProduct(dst, a, b vector) { x.op("VFNMADD231", dst, a, b) }
func (x *x86) horner(p, at, c vector)           { x.op("VFMADD213", p, at, c) }
func (x *x86) sqrt(dst, a vector)               { x.text.emit("VSQRTP%s %s, %s", x.suffix, x.name(a), x.name(dst)) }
func (x *x86) toExponent(dst vector)            { x.text.emit("VPSLLQ $52, %s, %[1]s", x.name(dst)) }
