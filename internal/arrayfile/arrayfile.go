// Package arrayfile reads the numeric vectors and matrices of MAT, NumPy and
// Octave text files, within a limit on memory.
package arrayfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"montecarlo/internal/lazyregexp"
)

// Array is one variable of a file.
type Array struct {
	// Name is "data.u" for the field u of the struct data, and empty in a .npy file.
	Name string
	// Signals holds the columns of a matrix, or its rows if those are longer.
	Signals [][]float64
	// Unsupported describes a variable that has no Signals, as in "complex". A remedy may follow a semicolon.
	Unsupported string
}

const structArrayDescription = "a struct array; save one file per experiment, or concatenated vectors with a numeric label column for --record"

// Format identifies a file format.
type Format int

// The formats that DetectFormat distinguishes.
const (
	Unknown Format = iota
	MAT4
	MAT5 // versions 5 to 7
	HDF5 // MAT version 7.3
	NPY
	NPZ
	OctaveText
	OctaveBinary
)

// PrefixLength is the number of leading bytes that DetectFormat needs.
const PrefixLength = 1024

// maxArrays limits the variables of a file, and maxSignals those of one matrix.
const (
	maxArrays  = 100_000
	maxSignals = 100_000
)

var octaveVariable = lazyregexp.New(`(?m)^# name: (.*?)\r?\n# type: (.*?)\r?$`)

// DetectFormat identifies a file by its leading bytes. The extension decides
// only for MAT version 4, which has no signature, and for ZIP archives.
func DetectFormat(path string, prefix []byte) Format {
	hasSignature := func(signature string) bool { return bytes.HasPrefix(prefix, []byte(signature)) }
	extension := strings.ToLower(filepath.Ext(path))
	switch {
	case hasSignature("MATLAB 7.3 MAT-file"), hasSignature("\x89HDF"):
		return HDF5
	case hasSignature("Octave-1-"):
		return OctaveBinary
	case hasSignature("MATLAB 5.0 MAT-file"), findMAT5ByteOrder(prefix) != nil:
		return MAT5
	case hasSignature("\x93NUMPY"):
		return NPY
	case hasSignature("PK") && extension == ".npz":
		return NPZ
	case hasSignature("# ") && octaveVariable().Match(prefix):
		return OctaveText
	case extension == ".mat" && bytes.IndexByte(prefix[:min(4, len(prefix))], 0) >= 0:
		return MAT4
	}
	return Unknown
}

// Options control Read.
type Options struct {
	// MaxValues is the maximum total count of float64 values in the file.
	MaxValues int
	// KeepColumns makes each column of a matrix a signal, even if its rows are longer.
	KeepColumns bool
}

// Read returns the variables of a file in their stored order.
func Read(file *io.SectionReader, format Format, options Options) ([]Array, error) {
	d := &decoder{Options: options}
	var err error
	switch format {
	case MAT4:
		err = readMAT4(d, file)
	case MAT5:
		err = readMAT5(d, file)
	case NPY:
		err = readNPY(d, "", file, file.Size())
	case NPZ:
		err = readNPZ(d, file)
	case OctaveText:
		err = readOctaveText(d, file)
	case OctaveBinary:
		err = errors.New("the -binary format of Octave is not supported; save the variables with the option -v7")
	default:
		err = errors.New("MAT version 7.3 and other HDF5 files are not supported; save the variables with the option -v7")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is truncated or corrupt: it ends inside a variable")
	}
	return d.arrays, err
}

// decoder accumulates the variables of one file.
type decoder struct {
	Options
	arrays     []Array
	valueCount int
}

func newCorruptionError(format string, args ...any) error {
	return fmt.Errorf("the file is corrupt: "+format, args...)
}

func (d *decoder) addArray(array Array) error {
	if len(d.arrays) == maxArrays {
		return fmt.Errorf("the file has more than %d variables", maxArrays)
	}
	d.arrays = append(d.arrays, array)
	return nil
}

func (d *decoder) addUnsupported(name, description string) error {
	return d.addArray(Array{Name: name, Unsupported: description})
}
