package arrayfile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The signals that testdata/generate.py and generate.m store.
var (
	u = []float64{0.5, -1.25, 3, 1000}
	y = []float64{7, -2, 4, 300}
)

var testFiles = []string{
	"scipy_v4.mat", "scipy_v5.mat", "scipy_v7.mat", "octave_v4.mat", "octave_v6.mat", "octave_v7.mat", "octave_text.mat", "numpy.npz", "numpy.npy",
}

func readTestFile(t testing.TB, name string) []byte {
	t.Helper()
	contents, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

// readSignals returns the signals of each supported variable.
func readSignals(name string, contents []byte, options Options) (map[string][][]float64, error) {
	format := DetectFormat(name, contents[:min(len(contents), PrefixLength)])
	arrays, err := Read(io.NewSectionReader(bytes.NewReader(contents), 0, int64(len(contents))), format, options)
	signals := map[string][][]float64{}
	for _, array := range arrays {
		if array.Unsupported == "" {
			signals[array.Name] = array.Signals
		}
	}
	return signals, err
}

var defaultOptions = Options{MaxValues: 10_000}

func TestRead_MatchesSciPyNumPyAndOctave(t *testing.T) {
	for _, name := range testFiles {
		expected := map[string][][]float64{"u": {u}, "y": {y}, "m": {u, y}, "wide": {u, y}}
		switch name {
		case "numpy.npy":
			expected = map[string][][]float64{"": {u, y}}
		case "numpy.npz", "scipy_v4.mat", "octave_v4.mat":
		default:
			expected["s.inner.u"] = [][]float64{u}
		}
		actual, err := readSignals(name, readTestFile(t, name), defaultOptions)
		if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference %s", name, err, diff)
		}
	}
}

func TestRead_KeepColumns(t *testing.T) {
	for _, name := range []string{"scipy_v5.mat", "numpy.npz"} {
		actual, err := readSignals(name, readTestFile(t, name), Options{MaxValues: 100, KeepColumns: true})
		if diff := cmp.Diff([][]float64{{0.5, 7}, {-1.25, -2}, {3, 4}, {1000, 300}}, actual["wide"]); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference %s", name, err, diff)
		}
	}
}

func encodeBigEndian(values ...any) (encoded []byte) {
	for _, value := range values {
		encoded, _ = binary.Append(encoded, binary.BigEndian, value)
	}
	return encoded
}

var bigEndianHeader = []byte(strings.Repeat(" ", 124) + "\x01\x00MI")

// encodeVariable returns a matrix element y of class double, stored as int16.
func encodeVariable(rowCount int32, values []int16) []byte {
	contents := encodeBigEndian([]int32{6, 8, classDouble, 0, 5, 8, rowCount, 1, 1<<16 | 1, 'y' << 24, 3, int32(2 * len(values))}, values)
	return encodeBigEndian([]int32{typeMatrix, int32(len(contents))}, contents)
}

func compress(element []byte) []byte {
	var stream bytes.Buffer
	writer := zlib.NewWriter(&stream)
	_, _ = writer.Write(element)
	_ = writer.Close()
	return encodeBigEndian([]int32{typeCompressed, int32(stream.Len())}, stream.Bytes())
}

func TestRead_BigEndian(t *testing.T) {
	variable := encodeVariable(4, []int16{7, -2, 4, 300})
	for name, contents := range map[string][]byte{
		"v4.mat": encodeBigEndian([]int32{1000, 4, 1, 0, 2}, []byte("y\x00"), y),
		"v5.mat": slices.Concat(bigEndianHeader, variable),
		"v7.mat": slices.Concat(bigEndianHeader, compress(variable)),
	} {
		actual, err := readSignals(name, contents, defaultOptions)
		if diff := cmp.Diff(map[string][][]float64{"y": {y}}, actual); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference %s", name, err, diff)
		}
	}
}

func TestRead_RejectsCorruptAndOversizedFiles(t *testing.T) {
	badChecksum := slices.Concat(bigEndianHeader, compress(encodeVariable(4, []int16{7, -2, 4, 300})))
	badChecksum[len(badChecksum)-1]++
	npyFile, matFile := readTestFile(t, "numpy.npy"), readTestFile(t, "scipy_v7.mat")
	for _, c := range []struct {
		contents []byte
		expected string
	}{
		{[]byte("MATLAB 7.3 MAT-file, Platform"), "-v7"},
		{[]byte("Octave-1-L\x00"), "-binary format of Octave is not supported; save the variables with the option -v7"},
		{matFile[:len(matFile)-9], "truncated"},
		{badChecksum, "corrupt: zlib: invalid checksum"},
		{slices.Concat(bigEndianHeader, encodeVariable(1<<30, []int16{1, 2, 3, 4})), "too short for the 1073741824 × 1 values"},
		{slices.Concat(bigEndianHeader, compress(encodeVariable(20_000, make([]int16, 20_000)))), "exceeds the limit of 10000 values"},
		{encodeBigEndian([]int32{1000, 1 << 30, 1 << 30, 0, 2}, []byte("y\x00")), "truncated"},
		{npyFile[:len(npyFile)-1], "too short for the 4 × 2 values"},
		{[]byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"), "header has 4294967307 bytes"},
		{[]byte("\x93NUMPY\x01\x00\x02\x00{}"), "header is malformed"},
	} {
		if _, err := readSignals("d.mat", c.contents, defaultOptions); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected %s", err, c.expected)
		}
	}
}

func TestRead_GivesRemedyForUnsupportedVariables(t *testing.T) {
	const npyHeader = "{'descr': [('u', '<f8'), ('y', '<f8')], 'fortran_order': False, 'shape': (4,), }\n"
	structArray := encodeVariable(2, []int16{0, 0, 0, 0})
	structArray[19] = classStruct // the low byte of the array flags
	for _, c := range []struct {
		contents []byte
		expected string
	}{
		{slices.Concat([]byte("\x93NUMPY\x01\x00"), []byte{byte(len(npyHeader)), 0}, []byte(npyHeader)), "a structured array; save one array per field with np.savez"},
		{slices.Concat(bigEndianHeader, structArray), "a struct array; save one file per experiment"},
		{[]byte("# name: s\n# type: struct\n"), "a struct array; save one file per experiment"},
	} {
		arrays, err := Read(io.NewSectionReader(bytes.NewReader(c.contents), 0, int64(len(c.contents))), DetectFormat("d", c.contents), defaultOptions)
		if err != nil || len(arrays) != 1 || !strings.HasPrefix(arrays[0].Unsupported, c.expected) {
			t.Errorf("got %v and error %v, expected %s", arrays, err, c.expected)
		}
	}
}

func TestRead_ReportsSignalLimit(t *testing.T) {
	const columnCount = maxSignals + 1
	contents := encodeBigEndian([]int32{1050, 2, columnCount, 0, 2}, []byte("y\x00"), make([]byte, 2*columnCount)) // MAT 4, uint8
	_, err := readSignals("d.mat", contents, Options{MaxValues: 1_000_000, KeepColumns: true})
	if expected := "limit of 100000 signals"; err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("got %v, expected %s", err, expected)
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range testFiles {
		f.Add(readTestFile(f, name))
	}
	f.Fuzz(func(t *testing.T, contents []byte) {
		for _, name := range []string{"d.mat", "d.npz"} {
			signals, _ := readSignals(name, contents, defaultOptions)
			for _, array := range signals {
				if len(array) == 0 || len(array)*len(array[0]) > defaultOptions.MaxValues {
					t.Errorf("an array of %d signals is empty or exceeds the limit", len(array))
				}
			}
		}
	})
}
