package arrayfile

import (
	"encoding/binary"
	"io"
	"strings"
)

// mat4Header precedes each variable of a version 4 MAT file.
type mat4Header struct {
	// Type has the decimal digits MOPT: byte order, 0, element type, and 0 for
	// a numeric matrix, 1 for text or 2 for a sparse matrix.
	Type, RowCount, ColumnCount, IsComplex, NameLength int32
}

// mat4Types is indexed by the digit P of mat4Header.Type.
var mat4Types = [10]elementType{{'f', 8}, {'f', 4}, {'i', 4}, {'i', 2}, {'u', 2}, {'u', 1}}

// maxNameLength bounds the bytes of a variable's name or of its dimensions.
const maxNameLength = 4096

func readMAT4(d *decoder, file *io.SectionReader) error {
	for offset := int64(0); offset < file.Size(); {
		length, err := readMAT4Variable(d, io.NewSectionReader(file, offset, file.Size()-offset))
		if err != nil {
			return err
		}
		offset += length
	}
	return nil
}

// readMAT4Variable reads the first variable, and returns its length in bytes.
func readMAT4Variable(d *decoder, source *io.SectionReader) (int64, error) {
	var header mat4Header
	raw := make([]byte, binary.Size(header))
	if _, err := io.ReadFull(source, raw); err != nil {
		return 0, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if binary.BigEndian.Uint32(raw)/1000 == 1 {
		order = binary.BigEndian
	}
	if _, err := binary.Decode(raw, order, &header); err != nil {
		return 0, err
	}
	element := mat4Types[uint32(header.Type)/10%10]
	if min(header.Type, header.RowCount, header.ColumnCount, header.NameLength) < 0 || header.Type >= 1100 || element.size == 0 || header.NameLength > maxNameLength {
		return 0, newCorruptionError("it has no valid MAT header of version 4 to 7")
	}
	name := make([]byte, header.NameLength)
	if _, err := io.ReadFull(source, name); err != nil {
		return 0, err
	}
	m := matrix{name: strings.TrimRight(string(name), "\x00"), dimensions: []int{int(header.RowCount), int(header.ColumnCount)}}
	headerLength, valueCount := int64(len(raw)+len(name)), int64(header.RowCount)*int64(header.ColumnCount)
	if header.IsComplex != 0 {
		valueCount *= 2
	}
	if valueCount > (source.Size()-headerLength)/int64(element.size) {
		return 0, io.ErrUnexpectedEOF
	}
	byteCount := valueCount * int64(element.size)
	switch {
	case header.IsComplex != 0:
		return headerLength + byteCount, d.addUnsupported(m.name, "complex")
	case header.Type%10 != 0:
		return headerLength + byteCount, d.addUnsupported(m.name, "text or sparse")
	}
	return headerLength + byteCount, d.addBinaryMatrix(m, source, byteCount, element, order)
}
