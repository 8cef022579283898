package store

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
)

// currentFormat is the version of the files that this package writes.
const currentFormat = 1

// header is the first line of a writer's fits file.
type header struct {
	Format     int        `json:"format"`
	Provenance Provenance `json:"provenance"`
	Plan       Plan       `json:"plan"`
}

var errNewerFormat = errors.New("use a newer montecarlo")

// checkFormat rejects a file of a later release, whose meaning is unknown.
func checkFormat(path string, format int) error {
	if format > currentFormat {
		return fmt.Errorf("%s has format %d, and this program reads up to format %d: %w", path, format, currentFormat, errNewerFormat)
	}
	return nil
}

// Entry is the indexed part of a fit. Status and Seconds are tab-separated columns
// of its line, so that indexing a successful fit needs no JSON.
type Entry struct {
	Status  Status
	Seconds float64
	// Cause says why a fit failed.
	Cause string
}

var errChecksum = errors.New("the checksum does not match")

// encodeChecksummedLine returns the CRC-32 of text, a tab, text and a line feed.
func encodeChecksummedLine(text []byte) []byte {
	return fmt.Appendf(nil, "%08x\t%s\n", crc32.ChecksumIEEE(text), text)
}

// decodeChecksummedLine returns the text of a line whose checksum matches.
func decodeChecksummedLine(line []byte) ([]byte, error) {
	checksum, text, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte{'\t'})
	sum, err := strconv.ParseUint(string(checksum), 16, 32)
	if err != nil || len(text) == 0 || uint32(sum) != crc32.ChecksumIEEE(text) {
		return nil, errChecksum
	}
	return text, nil
}

// allowInvalidUTF8 lets a record hold a path or a program's error output that is not UTF-8.
var allowInvalidUTF8 = jsontext.AllowInvalidUTF8(true)

// encodeJSONLine encodes a header or a fit's details.
func encodeJSONLine[T header | Details](value T) ([]byte, error) {
	text, err := json.Marshal(value, allowInvalidUTF8)
	return encodeChecksummedLine(text), err
}

func decodeJSONLine[T header | Details](line []byte) (value T, err error) {
	text, err := decodeChecksummedLine(line)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

func encodeFit(fit Fit) ([]byte, error) {
	body, err := json.Marshal(fit, allowInvalidUTF8)
	return encodeChecksummedLine(fmt.Appendf(nil, "%s\t%d\t%s\t%g\t%s", fit.Key, fit.Run, fit.Status, fit.Seconds, body)), err
}

// record is a fit whose JSON has not been parsed.
type record struct {
	ID
	Entry
	body    []byte
	timeout Timeout
}

func decodeRecord(line []byte) (record, error) {
	text, err := decodeChecksummedLine(line)
	if err != nil {
		return record{}, err
	}
	columns := bytes.SplitN(text, []byte{'\t'}, 5)
	if len(columns) < 5 {
		return record{}, fmt.Errorf("the record has %d columns, expected 5", len(columns))
	}
	run, runErr := strconv.ParseUint(string(columns[1]), 10, 31)
	seconds, secondsErr := strconv.ParseFloat(string(columns[3]), 64)
	r := record{ID{string(columns[0]), int(run)}, Entry{Status: OK, Seconds: seconds}, columns[4], Timeout{}}
	if string(columns[2]) != string(OK) {
		var failed Fit
		err = json.Unmarshal(r.body, &failed)
		r.Status, r.Cause, r.timeout = Failed, failed.Cause, cmp.Or(failed.Timeout, parseLegacyTimeout(failed.Cause))
	}
	if !(seconds >= 0) || math.IsInf(seconds, 0) {
		err = fmt.Errorf("the duration is %v seconds, expected a finite, non-negative number", seconds)
	}
	return r, cmp.Or(runErr, secondsErr, err)
}

func (r record) decodeFit(writer string) (Fit, error) {
	fit := Fit{ID: r.ID, Status: r.Status, Seconds: r.Seconds, Details: Location{Writer: writer}}
	fit.Coverage, fit.NLPD = Number(math.NaN()), Number(math.NaN()) // release 0.1.0 stored neither
	err := json.Unmarshal(r.body, &fit)
	if o := fit.Oracle; o != nil && (len(o.Fits) != len(o.Values) || len(o.NLLs) != len(o.Values)) {
		err = errors.New("the oracle's lists differ in length")
	}
	return fit, err
}
