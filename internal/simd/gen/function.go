package main

import (
	"fmt"
	"strings"
)

// vector is the number of a vector register, and register the name of a
// general one.
type (
	vector   int
	register string
)

// instructionSet emits the few operations that the routines are made of. The
// destination comes first, and offsets count elements.
type instructionSet interface {
	target() *target

	move(dst register, source string)
	increase(r register, by int)
	addRegister(dst, src register)
	// skipUnlessPositive and repeatIfPositive jump on a counter's sign.
	skipUnlessPositive(counter register, label string)
	repeatIfPositive(counter register, step int, label string)
	prefetch(base register, offset int)
	ret()

	load(dst vector, base register, offset int)
	store(base register, offset int, src vector)
	broadcast(dst vector, base register, offset int)
	broadcastArgument(dst vector, source string)
	// storeNarrowed rounds src to float32, which destroys it. offset counts float32s.
	storeNarrowed(base register, offset int, src vector)
	// storeWidened stores the first halfCount halves of a float32 vector as float64s, which
	// destroys src and scratch. offset counts float64s.
	storeWidened(base register, offset int, src, scratch vector, halfCount int)
	// addLanes adds the sum of src's lanes to memory. It destroys src and scratch.
	addLanes(base register, src, scratch vector)

	zero(dst vector)
	copyVector(dst, src vector)
	// shiftLanes sets dst, a third register, to the last count lanes of previous
	// followed by the first lanes of src. It exists in float64 only.
	shiftLanes(dst, src, previous vector, count int)
	add(dst, a, b vector)
	sub(dst, a, b vector)
	mul(dst, a, b vector)
	sqrt(dst, a vector)
	// clampBelow and clampAbove clamp dst, and keep it if it is NaN.
	clampBelow(dst, bound vector)
	clampAbove(dst, bound vector)
	addProduct(dst, a, b vector)
	subtractProduct(dst, a, b vector)
	// horner sets p = p·x + c.
	horner(p, x, c vector)
	// toExponent shifts each lane's low bits into its exponent field.
	toExponent(dst vector)
}

// precision is an element type, and its size in bytes.
type precision struct {
	goType string
	size   int
}

var (
	double = precision{"float64", 8}
	single = precision{"float32", 4}
)

// height returns the number of rows in a panel, whose columns have 192 bytes.
func (p precision) height() int { return 192 / p.size }

// target describes an instruction set in one precision, and collects its text.
type target struct {
	strings.Builder
	precision
	name, architecture     string
	lanes, vectorRegisters int
	// The register block of a product has vectors·lanes rows and cols columns.
	vectors, cols int
	registers     []register
}

func (t *target) emit(format string, arguments ...any) {
	fmt.Fprintf(t, "\t"+format+"\n", arguments...)
}

// function allocates registers while one routine is written.
type function struct {
	instructionSet
	offsets                        map[string]int
	usedGeneral, usedVector, loops int
}

func (f *function) loadRegister(source string) register {
	r := f.target().registers[f.usedGeneral]
	f.usedGeneral++
	f.move(r, source)
	return r
}

// frame returns the assembly operand of an argument, such as x_len+8(FP).
func (f *function) frame(name, part string, offset int) string {
	return fmt.Sprintf("%s%s+%d(FP)", name, part, f.offsets[name]+offset)
}

// pointer, length and word load a slice's base, its length and an int argument into a new register.
func (f *function) pointer(slice string) register { return f.loadRegister(f.frame(slice, "_base", 0)) }
func (f *function) length(slice string) register  { return f.loadRegister(f.frame(slice, "_len", 8)) }
func (f *function) word(name string) register     { return f.loadRegister(f.frame(name, "", 0)) }

// scalar returns a floating-point argument in every lane.
func (f *function) scalar(name string) vector {
	v := f.vector()
	f.broadcastArgument(v, f.frame(name, "", 0))
	return v
}

func (f *function) vector() vector { return f.vectors(1)[0] }

func (f *function) vectors(count int) []vector {
	vectors := make([]vector, count)
	for i := range vectors {
		vectors[i] = vector(f.usedVector)
		f.usedVector++
	}
	return vectors
}

// loadAll and storeAll move consecutive vectors.
func (f *function) loadAll(dst []vector, base register, offset int) {
	for i, v := range dst {
		f.load(v, base, offset+i*f.target().lanes)
	}
}

func (f *function) storeAll(base register, offset int, src []vector) {
	for i, v := range src {
		f.store(base, offset+i*f.target().lanes, v)
	}
}

// advance moves a pointer by count elements.
func (f *function) advance(pointer register, count int) { f.increase(pointer, f.target().size*count) }

// loop emits: for ; counter > 0; counter -= step { body }.
func (f *function) loop(counter register, step int, body func()) {
	f.loops++
	start, end := fmt.Sprint("loop", f.loops), fmt.Sprint("done", f.loops)
	f.skipUnlessPositive(counter, end)
	f.target().emit("PCALIGN $32")
	f.target().WriteString(start + ":\n")
	body()
	f.repeatIfPositive(counter, step, start)
	f.target().WriteString(end + ":\n")
}
