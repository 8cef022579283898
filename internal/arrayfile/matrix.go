package arrayfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
)

// elementType is the encoding of one number.
type elementType struct {
	// kind is 'f' for floating point, 'i' for signed and 'u' for unsigned integers.
	kind byte
	// size is in bytes, and is 0 for a type that is not supported.
	size int
}

func (e elementType) decode(raw []byte, order binary.ByteOrder) float64 {
	var bits uint64
	switch e.size {
	case 1:
		bits = uint64(raw[0])
	case 2:
		bits = uint64(order.Uint16(raw))
	case 4:
		bits = uint64(order.Uint32(raw))
	default:
		bits = order.Uint64(raw)
	}
	switch shift := 64 - 8*e.size; {
	case e.kind == 'u':
		return float64(bits)
	case e.kind == 'i':
		return float64(int64(bits<<shift) >> shift)
	case e.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// matrix describes a stored variable whose values are yet to be read.
type matrix struct {
	name       string
	dimensions []int
	rowMajor   bool
	// storedCount is an upper bound on the number of values in the file.
	storedCount int64
}

// addMatrix adds a variable. readValue is called once for each of its values in
// stored order, or never if the variable is a scalar, is empty or has more than two dimensions.
func (d *decoder) addMatrix(m matrix, readValue func() (float64, error)) error {
	// Dimensions of length 1 do not affect the order of the values.
	shape := slices.DeleteFunc(slices.Clone(m.dimensions), func(length int) bool { return length == 1 })
	switch {
	case len(shape) == 0:
		return d.addUnsupported(m.name, "a scalar")
	case slices.Min(shape) < 0:
		return newCorruptionError("variable %.40q has the dimensions %v", m.name, m.dimensions)
	case slices.Min(shape) == 0:
		return d.addUnsupported(m.name, "empty")
	case len(shape) > 2:
		return d.addUnsupported(m.name, fmt.Sprintf("an array of %d dimensions", len(shape)))
	}
	rowCount, columnCount := shape[0], append(shape, 1)[1]
	if int64(rowCount) > m.storedCount/int64(columnCount) {
		return fmt.Errorf("the file is truncated or corrupt: it is too short for the %d × %d values of variable %.40q", rowCount, columnCount, m.name)
	}
	signalCount, length, isInterleaved := columnCount, rowCount, m.rowMajor
	if columnCount > rowCount && !d.KeepColumns {
		signalCount, length, isInterleaved = rowCount, columnCount, !m.rowMajor
	}
	if signalCount > maxSignals {
		return fmt.Errorf("variable %.40q has %d signals, which exceeds the limit of %d signals per variable", m.name, signalCount, maxSignals)
	}
	if signalCount*length > d.MaxValues-d.valueCount {
		return fmt.Errorf("variable %.40q has %d × %d values, which exceeds the limit of %d values per file; save only the signals to be fitted",
			m.name, rowCount, columnCount, d.MaxValues)
	}
	d.valueCount += signalCount * length
	values := make([]float64, signalCount*length)
	for i := range values {
		value, err := readValue()
		if err != nil {
			return err
		}
		if isInterleaved {
			i = i%signalCount*length + i/signalCount
		}
		values[i] = value
	}
	return d.addArray(Array{Name: m.name, Signals: slices.Collect(slices.Chunk(values, length))})
}

// addBinaryMatrix adds a variable whose values are next in source. It reads at most byteCount bytes.
func (d *decoder) addBinaryMatrix(m matrix, source io.Reader, byteCount int64, element elementType, order binary.ByteOrder) error {
	m.storedCount = byteCount / int64(element.size)
	buffer := make([]byte, min(m.storedCount, 8192)*int64(element.size))
	var pending []byte
	unread := m.storedCount * int64(element.size)
	return d.addMatrix(m, func() (float64, error) {
		if len(pending) == 0 {
			pending = buffer[:min(int64(len(buffer)), unread)]
			unread -= int64(len(pending))
			if _, err := io.ReadFull(source, pending); err != nil {
				return 0, err
			}
		}
		value := element.decode(pending, order)
		pending = pending[element.size:]
		return value, nil
	})
}
