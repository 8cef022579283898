package store

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	fitsSuffix    = ".fits"
	detailsSuffix = ".details"
	runningSuffix = ".running"

	// maxLineBytes is far above the length of any line that a Writer writes.
	maxLineBytes = 256 << 20
)

// Index lists the stored fits of one plan.
type Index struct {
	// Entries has the plan's stored fits. Of several records with one ID, it has
	// the first success, or else the last failure.
	Entries map[ID]Entry
	// UnselectedCount counts the records that are not in the plan, and the timeouts
	// under a limit that no longer applies.
	UnselectedCount int
	// DuplicateCount counts the records that follow a success with the same ID.
	DuplicateCount int
	// Writers are the processes that stored any of the plan's fits, oldest first.
	Writers []Provenance
	// Running are the processes that are writing to the directory now.
	Running []Provenance
	// CorruptRecords describes each line that could not be read, and was skipped.
	CorruptRecords []string
}

// ReadIndex finds which of a plan's fits are stored in a directory, which need
// not exist.
func ReadIndex(dir string, plan Plan) (Index, error) {
	return scanStore(dir, plan, func(string, Provenance, record) error { return nil })
}

// ReadFits is ReadIndex, and also returns the fits themselves.
func ReadFits(dir string, plan Plan) (Index, map[ID]Fit, error) {
	fits := map[ID]Fit{}
	index, err := scanStore(dir, plan, func(writer string, _ Provenance, r record) error {
		fit, err := r.decodeFit(writer)
		if err == nil {
			fits[r.ID] = fit
		}
		return err
	})
	return index, fits, err
}

// ReadDetails returns the details of a successful fit that was read from the directory.
func ReadDetails(dir string, fit Fit) (Details, error) {
	location := fit.Details
	file, err := os.Open(filepath.Join(GetStorePath(dir), location.Writer+detailsSuffix))
	if err != nil {
		return Details{}, err
	}
	defer file.Close() //nolint:errcheck // only read
	line, err := io.ReadAll(io.NewSectionReader(file, location.Offset, int64(min(max(location.Length, 0), maxLineBytes))))
	if err != nil {
		return Details{}, err
	}
	details, err := decodeJSONLine[Details](line)
	if err == nil && len(details.Measured) != len(details.Predicted) {
		err = errors.New("the measured and predicted outputs differ in length")
	}
	if err != nil {
		return Details{}, fmt.Errorf("%s, byte %d: %w", file.Name(), location.Offset, err)
	}
	return details, nil
}

// A visitor receives each record that supersedes the earlier ones with its ID.
// An error marks the record as corrupt.
type visitor func(writer string, provenance Provenance, r record) error

// scanner builds an index, one file at a time.
type scanner struct {
	Index
	seriesByKey  map[string]seriesBounds
	limitSeconds Number
	visit        visitor
}

// seriesBounds says which records under one key belong to the plan.
type seriesBounds struct {
	runCount int
	specs    string // the result of JoinSpecs, for Timeout.isStale
}

func scanStore(dir string, plan Plan, visit visitor) (Index, error) {
	s := scanner{Entries: map[ID]Entry{}, seriesByKey: map[string]seriesBounds{}, limitSeconds: plan.TimeLimitSeconds, visit: visit}
	for _, c := range plan.Cases {
		for i, key := range c.Keys {
			previous := s.seriesByKey[key] // series with one key are computed once, with the specs of the first
			s.seriesByKey[key] = seriesBounds{max(previous.runCount, c.Runs), cmp.Or(previous.specs, JoinSpecs(c, plan.Estimators[i]))}
		}
	}
	files, err := os.ReadDir(GetStorePath(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Index{}, fmt.Errorf("cannot read %s: %w", dir, err)
	}
	for _, file := range files {
		if writer, ok := strings.CutSuffix(file.Name(), fitsSuffix); ok && !strings.HasPrefix(writer, ".") {
			if err := s.scanFile(filepath.Join(GetStorePath(dir), writer)); err != nil {
				return Index{}, err
			}
		}
	}
	return s.Index, nil
}

// scanFile reads the fits file of the writer whose files start with stem.
func (s *scanner) scanFile(stem string) error {
	file, err := os.Open(stem + fitsSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a writer that stored nothing has just removed it
	} else if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	if !lines.Scan() {
		return lines.Err()
	}
	var corruptRecords []string
	recordCorruption := func(line int, err error) {
		corruptRecords = append(corruptRecords, fmt.Sprintf("%s:%d: skipped a torn or corrupt record (%v)", file.Name(), line, err))
	}
	head, err := decodeJSONLine[header](lines.Bytes())
	if err != nil {
		recordCorruption(1, err) // the fits that follow have their own checksums
	}
	if err := checkFormat(file.Name(), head.Format); err != nil {
		return err
	}
	hasIndexedFit := false
	for number := 2; lines.Scan(); number++ {
		isIndexed, err := s.scanRecord(filepath.Base(stem), head.Provenance, lines.Bytes())
		if err != nil {
			recordCorruption(number, err)
		}
		hasIndexedFit = hasIndexedFit || isIndexed
	}
	if hasIndexedFit {
		s.Writers = append(s.Writers, head.Provenance)
	}
	if isRunning(stem, head.Provenance) {
		s.Running = append(s.Running, head.Provenance)
	} else { // a running writer's last line may be incomplete
		s.CorruptRecords = append(s.CorruptRecords, corruptRecords...)
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

// scanRecord reports whether a line entered the index.
func (s *scanner) scanRecord(writer string, provenance Provenance, line []byte) (bool, error) {
	r, err := decodeRecord(line)
	switch series := s.seriesByKey[r.Key]; {
	case err != nil:
		return false, err
	case r.Run >= series.runCount || r.timeout.isStale(s.limitSeconds, series.specs):
		s.UnselectedCount++
		return false, nil
	case s.Entries[r.ID].Status == OK:
		s.DuplicateCount++
		return false, nil
	}
	if err := s.visit(writer, provenance, r); err != nil {
		return false, err
	}
	s.Entries[r.ID] = r.Entry
	return true, nil
}
