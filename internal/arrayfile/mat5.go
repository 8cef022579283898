package arrayfile

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A MAT file of version 5 to 7 is a header and a sequence of data elements, each
// of which has a tag with its type and length. A matrix element nests others.
const (
	mat5HeaderLength = 128
	tagLength        = 8

	typeMatrix     = 14
	typeCompressed = 15

	classStruct = 2
	classDouble = 6 // the classes from here to classUint64 are numeric
	classUint64 = 15
	classOpaque = 17
	flagComplex = 0x800

	maxStructDepth = 32
	// maxCompressionRatio is that of the DEFLATE format.
	maxCompressionRatio = 1032
)

// mat5Types holds the numeric data types, which may be narrower than the array's class.
var mat5Types = map[uint32]elementType{
	1: {'i', 1}, 2: {'u', 1}, 3: {'i', 2}, 4: {'u', 2}, 5: {'i', 4}, 6: {'u', 4}, 7: {'f', 4}, 9: {'f', 8}, 12: {'i', 8}, 13: {'u', 8},
}

var mat5UnsupportedClasses = map[uint32]string{1: "a cell array", classStruct: structArrayDescription, 4: "text", 5: "sparse"}

// findMAT5ByteOrder returns nil unless the header ends in a version and an endian indicator.
func findMAT5ByteOrder(header []byte) binary.ByteOrder {
	switch string(header[min(len(header), mat5HeaderLength-4):min(len(header), mat5HeaderLength)]) {
	case "\x00\x01IM":
		return binary.LittleEndian
	case "\x01\x00MI":
		return binary.BigEndian
	}
	return nil
}

// element is the unread part of a data element's contents.
type element struct {
	io.LimitedReader
	order    binary.ByteOrder
	dataType uint32
	// child is the most recent nested element, and childPadding follows it.
	child        *element
	childPadding int64
}

// openChild discards the rest of the previous nested element, and returns the next.
func (e *element) openChild() (*element, error) {
	if e.child != nil {
		if _, err := io.Copy(io.Discard, e.child); err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, e, e.childPadding); err != nil {
			return nil, err
		}
	}
	var tag [tagLength]byte
	if _, err := io.ReadFull(e, tag[:]); err != nil {
		return nil, err
	}
	child := &element{order: e.order, dataType: e.order.Uint32(tag[:])}
	e.child, e.childPadding = child, 0
	if smallLength := child.dataType >> 16; smallLength != 0 { // Small data element: the contents are tag[4:].
		child.R, child.N, child.dataType = bytes.NewReader(tag[4:]), int64(min(smallLength, 4)), child.dataType&0xffff
		return child, nil
	}
	if child.R, child.N = e, int64(e.order.Uint32(tag[4:])); child.N > e.N {
		return nil, io.ErrUnexpectedEOF
	}
	if child.dataType != typeCompressed {
		e.childPadding = min(-child.N&7, e.N-child.N)
	}
	return child, nil
}

// readChild returns the contents of the next nested element, of minLength to maxLength bytes.
func (e *element) readChild(minLength, maxLength int64) ([]byte, error) {
	child, err := e.openChild()
	if err != nil {
		return nil, err
	}
	if child.N < minLength || child.N > maxLength {
		return nil, newCorruptionError("a variable's header has a field of %d bytes", child.N)
	}
	contents := make([]byte, child.N)
	_, err = io.ReadFull(child, contents)
	return contents, err
}

// countUnread returns the bytes after the most recent nested element.
func (e *element) countUnread() int64 {
	if e.child != nil && e.child.R == io.Reader(e) {
		return e.N - e.child.N - e.childPadding
	}
	return e.N
}

func readMAT5(d *decoder, source *io.SectionReader) error {
	file := &element{R: bufio.NewReaderSize(source, 1<<16), N: source.Size()}
	header := make([]byte, mat5HeaderLength)
	if _, err := io.ReadFull(file, header); err != nil {
		return err
	}
	if file.order = findMAT5ByteOrder(header); file.order == nil {
		return newCorruptionError("its MAT header has no valid version and byte order")
	}
	for file.countUnread() > 0 {
		variable, err := file.openChild()
		switch {
		case err != nil:
		case variable.dataType == typeCompressed:
			err = readCompressed(d, variable)
		default:
			err = readMAT5Matrix(d, variable, "", 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readCompressed(d *decoder, compressed *element) error {
	maxLength := compressed.N * maxCompressionRatio
	stream, err := zlib.NewReader(compressed)
	if err != nil {
		return newCorruptionError("%w", err)
	}
	parent := &element{R: decompressor{stream}, N: maxLength, order: compressed.order}
	variable, err := parent.openChild()
	if err != nil {
		return err
	}
	valueCount := d.valueCount
	if err := readMAT5Matrix(d, variable, "", 0); err != nil || d.valueCount == valueCount {
		return err
	}
	_, err = io.Copy(io.Discard, parent) // The checksum is verified at the end of the stream.
	return err
}

// decompressor reports the errors of a compressed stream as corruption.
type decompressor struct{ io.Reader }

func (d decompressor) Read(buffer []byte) (int, error) {
	count, err := d.Reader.Read(buffer)
	if err != nil && err != io.EOF { //nolint:errorlint // A Reader returns io.EOF unwrapped.
		err = newCorruptionError("%w", err)
	}
	return count, err
}

// readMAT5Matrix reads a top-level variable if depth is 0, and otherwise the struct field fieldName.
func readMAT5Matrix(d *decoder, e *element, fieldName string, depth int) error {
	if e.dataType != typeMatrix {
		return newCorruptionError("a variable has the data type %d", e.dataType)
	}
	if e.N == 0 {
		return d.addUnsupported(fieldName, "empty")
	}
	m, flags, err := readMatrixHeader(e)
	if err != nil {
		return err
	}
	class := flags & 0xff
	switch m.name = cmp.Or(fieldName, m.name); {
	case m.name == "": // MATLAB's subsystem data, which is not a variable
		return nil
	case class == classStruct && depth < maxStructDepth && !slices.ContainsFunc(m.dimensions, func(length int) bool { return length != 1 }):
		return readStruct(d, e, m.name, depth)
	case class < classDouble || class > classUint64:
		return d.addUnsupported(m.name, cmp.Or(mat5UnsupportedClasses[class], "an object"))
	case flags&flagComplex != 0:
		return d.addUnsupported(m.name, "complex")
	}
	values, err := e.openChild()
	if err != nil {
		return err
	}
	numberType, isNumeric := mat5Types[values.dataType]
	if !isNumeric {
		return newCorruptionError("variable %.40q has the data type %d", m.name, values.dataType)
	}
	return d.addBinaryMatrix(m, values, values.N, numberType, e.order)
}

// readMatrixHeader reads the array flags, dimensions and name.
func readMatrixHeader(e *element) (m matrix, flags uint32, err error) {
	raw, err := e.readChild(8, 8)
	if err != nil {
		return m, 0, err
	}
	if flags = e.order.Uint32(raw); flags&0xff != classOpaque { // That class stores no dimensions.
		if raw, err = e.readChild(8, maxNameLength); err != nil {
			return m, 0, err
		}
		for ; len(raw) >= 4; raw = raw[4:] {
			m.dimensions = append(m.dimensions, int(int32(e.order.Uint32(raw))))
		}
	}
	raw, err = e.readChild(0, maxNameLength)
	m.name = string(raw)
	return m, flags, err
}

// readStruct reads the field names, each padded to one length, and then the fields.
func readStruct(d *decoder, e *element, name string, depth int) error {
	raw, err := e.readChild(4, 4)
	if err != nil {
		return err
	}
	fieldNames, err := e.readChild(0, 64*maxArrays)
	if err != nil {
		return err
	}
	for paddedName := range slices.Chunk(fieldNames, int(max(e.order.Uint32(raw), 1))) {
		field, err := e.openChild()
		if err != nil {
			return err
		}
		fieldName, _, _ := strings.Cut(string(paddedName), "\x00")
		if err := readMAT5Matrix(d, field, fmt.Sprintf("%s.%.63s", name, fieldName), depth+1); err != nil {
			return err
		}
	}
	return nil
}
