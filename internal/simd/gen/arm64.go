package main

// arm is NEON. V31 and R9 are its own temporaries.
type arm struct {
	text target
	// scalar is the suffix of a scalar mnemonic, and arrangement that of a vector register.
	scalar, arrangement string
	// sizeBit selects the precision in an encoded instruction.
	sizeBit uint32
}

func newNEON(p precision) instructionSet {
	n := &arm{scalar: "S", arrangement: "S4", text: target{
		name: "neon", architecture: "arm64", precision: p,
		lanes: 16 / p.size, vectorRegisters: 31, vectors: 6, cols: 4,
		registers: []register{"R0", "R1", "R2", "R3", "R4", "R5", "R6", "R7", "R8", "R10"},
	}}
	if p == double {
		n.scalar, n.arrangement, n.sizeBit = "D", "D2", 1<<22
	}
	return n
}

func (n *arm) target() *target { return &n.text }

// encode emits an instruction that Go's assembler has no name for, given its float32 opcode.
func (n *arm) encode(mnemonic string, opcode uint32, dst, a, b vector) {
	n.text.emit("WORD $%#x // %s into V%d", opcode|n.sizeBit|uint32(b)<<16|uint32(a)<<5|uint32(dst), mnemonic, dst)
}

func (n *arm) op(mnemonic string, dst, a, b vector) {
	n.text.emit("%s V%d.%s, V%d.%[3]s, V%[5]d.%[3]s", mnemonic, b, n.arrangement, a, dst)
}

func (n *arm) move(dst register, source string) { n.text.emit("MOVD %s, %s", source, dst) }
func (n *arm) addRegister(dst, src register)    { n.text.emit("ADD %s, %s", src, dst) }
func (n *arm) increase(r register, by int)      { n.text.emit("ADD $%d, %s", by, r) }

func (n *arm) skipUnlessPositive(counter register, label string) {
	n.text.emit("CMP $0, %s", counter)
	n.text.emit("BLE %s", label)
}

func (n *arm) repeatIfPositive(counter register, step int, label string) {
	n.text.emit("SUBS $%d, %s", step, counter)
	n.text.emit("BGT %s", label)
}

func (n *arm) prefetch(base register, offset int) {
	n.text.emit("PRFM %d(%s), PLDL1KEEP", n.text.size*offset, base)
}

func (n *arm) ret() { n.text.emit("RET") }

func (n *arm) load(dst vector, base register, offset int) {
	n.text.emit("FMOVQ %d(%s), F%d", n.text.size*offset, base, dst)
}

func (n *arm) store(base register, offset int, src vector) {
	n.text.emit("FMOVQ F%d, %d(%s)", src, n.text.size*offset, base)
}

func (n *arm) storeNarrowed(base register, offset int, src vector) {
	n.encode("FCVTN", 0x0e216800, src, src, 0)
	n.text.emit("FMOVD F%d, %d(%s)", src, single.size*offset, base)
}

func (n *arm) storeWidened(base register, offset int, src, scratch vector, halfCount int) {
	for i := range halfCount {
		n.encode("FCVTL", 0x0e617800|uint32(i)<<30, scratch, src, 0)
		n.store(base, 2*offset+i*n.text.lanes, scratch)
	}
}

func (n *arm) broadcast(dst vector, base register, offset int) {
	n.text.emit("ADD $%d, %s, R9", n.text.size*offset, base)
	n.text.emit("VLD1R (R9), [V%d.%s]", dst, n.arrangement)
}

func (n *arm) broadcastArgument(dst vector, source string) {
	n.text.emit("FMOV%s %s, F%d", n.scalar, source, dst)
	n.text.emit("VDUP V%d.%s[0], V%[1]d.%[3]s", dst, n.scalar, n.arrangement)
}

func (n *arm) addLanes(base register, src, scratch vector) {
	for lanes := n.text.lanes; lanes > 1; lanes /= 2 {
		n.encode("FADDP", 0x6e20d400, src, src, src)
	}
	n.text.emit("FMOV%s (%s), F%d", n.scalar, base, scratch)
	n.text.emit("FADD%s F%d, F%d", n.scalar, scratch, src)
	n.text.emit("FMOV%s F%d, (%s)", n.scalar, src, base)
}

func (n *arm) shiftLanes(dst, src, previous vector, _ int) {
	n.text.emit("VEXT $8, V%d.B16, V%d.B16, V%d.B16", src, previous, dst)
}

func (n *arm) zero(dst vector)                  { n.text.emit("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", dst) }
func (n *arm) copyVector(dst, src vector)       { n.text.emit("VMOV V%d.B16, V%d.B16", src, dst) }
func (n *arm) add(dst, a, b vector)             { n.encode("FADD", 0x4e20d400, dst, a, b) }
func (n *arm) sub(dst, a, b vector)             { n.encode("FSUB", 0x4ea0d400, dst, a, b) }
func (n *arm) mul(dst, a, b vector)             { n.encode("FMUL", 0x6e20dc00, dst, a, b) }
func (n *arm) clampBelow(dst, bound vector)     { n.encode("FMAX", 0x4e20f400, dst, dst, bound) }
func (n *arm) clampAbove(dst, bound vector)     { n.encode("FMIN", 0x4ea0f400, dst, dst, bound) }
func (n *arm) sqrt(dst, a vector)               { n.encode("FSQRT", 0x6ea1f800, dst, a, 0) }
func (n *arm) toExponent(dst vector)            { n.text.emit("VSHL $52, V%d.D2, V%[1]d.D2", dst) }
func (n *arm) addProduct(dst, a, b vector)      { n.op("VFMLA", dst, a, b) }
func (n *arm) subtractProduct(dst, a, b vector) { n.op("VFMLS", dst, a, b) }

func (n *arm) horner(p, at, c vector) {
	const temporary = 31
	n.copyVector(temporary, c)
	n.addProduct(temporary, p, at)
	n.copyVector(p, temporary)
}
