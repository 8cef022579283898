// Package simd holds the matrix and vector micro-kernels for each instruction set, and selects the set
// to use at start-up.
//
// Matrices are made of panels. A panel has 24 rows, stored by columns:
//
//	0  24  48 ...
//	1  25  49 ...
//	:   :   :
//	23 47  71 ...
//
// A tile is a square panel. So any range of a panel's columns is a panel, a
// product reads both factors in order, and nothing is ever repacked. In float32
// a panel has 48 rows, which fill the same vector registers.
package simd

//go:generate go run ./gen

import (
	"fmt"
	"os"
	"strings"
)

// Height is the number of rows in a float64 panel, and Tile the number of elements in a tile.
const (
	Height = 24
	Tile   = Height * Height
)

// backendVariable is the environment variable that selects a backend by name.
const backendVariable = "MONTECARLO_CPU"

// Backend is the set of micro-kernels for one instruction set. Each backend gives
// the same bits every time; two backends agree to rounding error.
type Backend struct {
	// Name is "avx512", "avx2", "neon" or "go".
	Name string
	Kernels[float64]
	// Single holds the float32 micro-kernels.
	Single Kernels[float32]

	product, addProduct stripRoutine[float64]
	saturate            func(steps int)
	distances           func(d, g, rows, cols []float64, floor, two float64)
	mulDistances        func(d, g, rows, cols, factors []float64)
	// The steps and offsets of filterColumns and copyColumns are in bytes.
	filterColumns                                               func(y, x []float64, gains []FilterGains, offset, step int, pole float64)
	copyColumns                                                 func(dst, src []float64, dstStep, srcStep, srcOffset, count int)
	widenedProduct                                              func(c []float64, a, b []float32, depth int)
	narrow                                                      func(dst []float32, x []float64, alpha, offset float64)
	recurDiagonals, recurDiagonalsDriven, recurDiagonalsRankTwo func(c, left, top, u, v, source, ahead []float64, decay, gain float64)
	contract                                                    func(trace, rowSums, colSums, d, w, rowFactors, colFactors []float64)

	// In assembly, these need a length that is a multiple of Height.
	addScaled, sqrt, exp2, coarseExp2, recur func(dst, x []float64, alpha float64)
	mul, addMul                              func(dst, x, y []float64, alpha float64)
	combine                                  func(dst, x, y []float64, alpha, beta float64)
	dot                                      func(sum, x, y []float64)
}

var active, errSelection = selectBackend(os.Getenv(backendVariable))

// Active returns the backend that was selected at start-up: the one that
// MONTECARLO_CPU names, or else the fastest.
func Active() *Backend { return active }

// SelectionError reports a MONTECARLO_CPU that names no backend of this processor.
func SelectionError() error { return errSelection }

// Backends returns the backends that this processor can run, fastest first.
func Backends() []*Backend { return append(listAssemblyBackends(), plain) }

func selectBackend(name string) (*Backend, error) {
	var names []string
	for _, backend := range Backends() {
		if name == "" || name == backend.Name {
			return backend, nil
		}
		names = append(names, backend.Name)
	}
	return Backends()[0], fmt.Errorf("%s is %q, but this processor has only %s", backendVariable, name, strings.Join(names, ", "))
}
