package arrayfile

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"montecarlo/internal/lazyregexp"
)

// numpyType matches the data types of real numbers and booleans, as in '<f8'.
var numpyType = lazyregexp.New(`^'[<>|](f[48]|[iu][1248]|b1)'$`)

// maxNPYHeaderLength bounds what npyio allocates for a header.
const maxNPYHeaderLength = 1 << 16

// readNPY reads one array from a stream of at most byteCount bytes. The values
// bypass npyio, which would allocate whatever the header declares.
func readNPY(d *decoder, name string, stream io.Reader, byteCount int64) error {
	source := bufio.NewReader(stream)
	header, headerLength, err := readNPYHeader(source)
	if err != nil {
		return err
	}
	description := header.Descr.Type
	if strings.HasPrefix(description, "[") {
		return d.addUnsupported(name, "a structured array; save one array per field with np.savez")
	}
	if !numpyType().MatchString(description) {
		return d.addUnsupported(name, fmt.Sprintf("of the type %.40s", description))
	}
	var order binary.ByteOrder = binary.LittleEndian
	if description[1] == '>' {
		order = binary.BigEndian
	}
	element := elementType{description[2], int(description[3] - '0')}
	if element.kind == 'b' {
		element.kind = 'u'
	}
	m := matrix{name: name, dimensions: header.Descr.Shape, rowMajor: !header.Descr.Fortran}
	return d.addBinaryMatrix(m, source, max(byteCount-headerLength, 0), element, order)
}

func readNPYHeader(source *bufio.Reader) (header npy.Header, length int64, err error) {
	prefix, err := source.Peek(12)
	if err != nil {
		return header, 0, err
	}
	length = 10 + int64(binary.LittleEndian.Uint16(prefix[8:]))
	if majorVersion := prefix[6]; majorVersion > 1 {
		length = 12 + int64(binary.LittleEndian.Uint32(prefix[8:]))
	}
	if length > maxNPYHeaderLength {
		return header, 0, newCorruptionError("its NumPy header has %d bytes", length)
	}
	defer func() {
		if recover() != nil { // npyio slices a malformed header without bounds checks.
			err = newCorruptionError("its NumPy header is malformed")
		}
	}()
	reader, err := npy.NewReader(source)
	if err != nil {
		return header, 0, newCorruptionError("%w", err)
	}
	return reader.Header, length, nil
}

func readNPZ(d *decoder, file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return newCorruptionError("%w", err)
	}
	for _, entry := range archive.File {
		name, isArray := strings.CutSuffix(entry.Name, ".npy")
		if !isArray {
			continue
		}
		stream, err := entry.Open()
		if err != nil {
			return newCorruptionError("%w", err)
		}
		valueCount, source := d.valueCount, decompressor{stream}
		err = readNPY(d, name, source, int64(min(entry.UncompressedSize64, uint64(file.Size())*maxCompressionRatio)))
		if err == nil && d.valueCount > valueCount {
			_, err = io.Copy(io.Discard, source) // The checksum is verified at the end of the stream.
		}
		if err != nil {
			return err
		}
	}
	return nil
}
