package main

// routine is one field of simd.Backend or simd.Kernels. The plain Go backend
// defines what each computes. In arguments, T is the element type.
type routine struct {
	name, arguments string
	body            func(f *function)
}

const (
	stripArguments     = "c []T, a []T, b []T, ahead []T, depth int, cols int"
	panelArguments     = "y []T, a []T, x []T, depth int, alpha T"
	unaryArguments     = "dst []T, x []T, alpha T"
	binaryArguments    = "dst []T, x []T, y []T, alpha T"
	diagonalsArguments = "c []T, left []T, top []T, u []T, v []T, source []T, ahead []T, decay T, gain T"
)

// genericRoutines are generated in both precisions.
var genericRoutines = []routine{
	{"subtractProduct", stripArguments, product{accumulate: true, subtract: true}.write},
	{"subtractSquare", stripArguments, product{accumulate: true, subtract: true, lower: true}.write},
	{"subtractUntransposed", stripArguments, product{accumulate: true, subtract: true, untransposed: true}.write},
	{"solve", stripArguments + ", reciprocals []T", product{accumulate: true, subtract: true, solve: true}.write},
	{"mulVec", panelArguments, writeMulVec},
	{"mulVecTransposed", panelArguments, writeMulVecTransposed},
	{"scale", unaryArguments, elementwise{}.write},
}

// doubleRoutines are generated in float64 only.
var doubleRoutines = []routine{
	{"product", stripArguments, product{}.write},
	{"addProduct", stripArguments, product{accumulate: true}.write},
	{"saturate", "steps int", writeSaturate},
	{"distances", "d []T, g []T, rows []T, cols []T, floor T, two T", writeDistances},
	{"copyColumns", "dst []T, src []T, dstStep int, srcStep int, srcOffset int, count int", writeCopyColumns},
	{"filterColumns", "y []T, x []T, gains []FilterGains, offset int, step int, pole T", writeFilterColumns},
	{"mulDistances", "d []T, g []T, rows []T, cols []T, factors []T", writeMulDistances},
	{"narrow", "dst []float32, x []T, alpha T, offset T", writeNarrow},
	{"recurDiagonals", diagonalsArguments, diagonalRecursion{rank: 4}.write},
	{"recurDiagonalsRankTwo", diagonalsArguments, diagonalRecursion{rank: 2}.write},
	{"recurDiagonalsDriven", diagonalsArguments, diagonalRecursion{rank: 4, driven: true}.write},
	{"contract", "trace []T, rowSums []T, colSums []T, d []T, w []T, rowFactors []T, colFactors []T", writeContract},
	{"recur", unaryArguments, writeRecur},
	{"addScaled", unaryArguments, elementwise{accumulate: true}.write},
	{"sqrt", unaryArguments, writeSqrt},
	{"mul", binaryArguments, elementwise{binary: true}.write},
	{"addMul", binaryArguments, elementwise{binary: true, accumulate: true}.write},
	{"combine", binaryArguments + ", beta T", writeCombine},
	{"dot", "sum []T, x []T, y []T", writeDot},
	{"exp2", unaryArguments, exponential{name: "exp2", degree: 11, tableDegree: 6}.write},
	{"coarseExp2", unaryArguments, exponential{name: "coarseExp2", degree: 7, tableDegree: 4, isNonpositive: true}.write},
}

// singleRoutines are generated in float32 only.
var singleRoutines = []routine{
	{"widenedProduct", "c []float64, a []T, b []T, depth int", writeWidenedProduct},
}
