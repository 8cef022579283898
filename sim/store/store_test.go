package store

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

var testPlan = Plan{
	Name: "trial", Score: ScoreFit, Estimators: []Estimator{{Label: "nss", Spec: "nss"}},
	Cases: []Case{{System: "S1", Runs: 5, Samples: 10, Keys: []string{"key"}}},
}

func requireNoError(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func newSuccess(run int) Fit {
	return Fit{ID: ID{"key", run}, Status: OK, Fit: Number(90 + run), Seconds: 1}
}

func newFailure(run int, cause string) Fit {
	return Fit{ID: ID{"key", run}, Status: Failed, Cause: cause}
}

// writeFits stores fits as one process would, and returns the path of its fits file.
func writeFits(t testing.TB, dir string, fits ...Fit) string {
	t.Helper()
	writer, err := NewWriter(dir, testPlan, Provenance{Program: "test"})
	requireNoError(t, err)
	for _, fit := range fits {
		requireNoError(t, writer.Append(fit, &Details{First: fit.Run, Measured: Samples{1, 2}, Predicted: Samples{1.5, 2.5}}))
	}
	requireNoError(t, writer.Close())
	return writer.stem + fitsSuffix
}

func TestWriter_StoresInvalidUTF8(t *testing.T) {
	dir, plan := t.TempDir(), testPlan
	plan.Title = "caf\xe9"
	requireNoError(t, WritePlan(dir, plan, nil))
	writer, err := NewWriter(dir, plan, Provenance{Command: []string{plan.Title}})
	requireNoError(t, err)
	requireNoError(t, writer.Append(newFailure(0, plan.Title), nil))
	requireNoError(t, writer.Close())
	index, fits, err := ReadFits(dir, plan)
	requireNoError(t, err)
	if len(fits) != 1 || len(index.CorruptRecords) > 0 || index.Entries[ID{"key", 0}].Cause != "caf\ufffd" {
		t.Errorf("actual %v, with corrupt records %q", fits, index.CorruptRecords)
	}
}

func TestEncodeFit_RoundTrips(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		x, text := number.Draw(t, "x"), rapid.String().Draw(t, "text")+"\t\n<&"
		expected := newFailure(3, text)
		expected.Fit, expected.Flags, expected.Hyperparameters = Number(x), []string{text}, []Hyperparameter{{text, Number(x)}}
		expected.Oracle = &Oracle{Name: "m", Values: []int{1, 2}, Fits: Numbers{x, 1}, NLLs: Numbers{2, x}}
		line, err := encodeFit(expected)
		requireNoError(t, err)
		if bytes.Count(line, []byte("\n")) != 1 {
			t.Fatalf("%q is not one line", line)
		}
		r, err := decodeRecord(line)
		requireNoError(t, err)
		actual, err := r.decodeFit("")
		requireNoError(t, err)
		plain := cmp.Transformer("float", func(n Number) float64 { return float64(n) })
		if diff := cmp.Diff(expected, actual, plain, cmpopts.EquateNaNs()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestReadFits_KeepsCompleteRecordsOfTruncatedFile(t *testing.T) {
	dir := t.TempDir()
	path := writeFits(t, dir, newSuccess(0), newSuccess(1), newSuccess(2))
	whole, err := os.ReadFile(path)
	requireNoError(t, err)
	for size := len(whole) - 1; size >= 0; size-- {
		requireNoError(t, os.Truncate(path, int64(size)))
		index, fits, err := ReadFits(dir, testPlan)
		requireNoError(t, err)
		// A record that lacks only its line feed is whole.
		expected := max(bytes.Count(whole[:size+1], []byte("\n"))-1, 0)
		torn := size > 0 && whole[size] != '\n' && whole[size-1] != '\n'
		if len(fits) != expected || (len(index.CorruptRecords) == 1) != torn {
			t.Fatalf("cut to %d bytes: %d fits, expected %d; corrupt records %q", size, len(fits), expected, index.CorruptRecords)
		}
	}
}

func TestReadFits_SkipsOnlyCorruptRecord(t *testing.T) {
	dir := t.TempDir()
	path := writeFits(t, dir, newSuccess(0), newSuccess(1), newSuccess(2))
	text, err := os.ReadFile(path)
	requireNoError(t, err)
	requireNoError(t, os.WriteFile(path, bytes.Replace(text, []byte(`"fit":91`), []byte(`"fit":99`), 1), 0o666))
	index, fits, err := ReadFits(dir, testPlan)
	requireNoError(t, err)
	if _, kept := fits[newSuccess(1).ID]; kept || len(fits) != 2 || len(index.CorruptRecords) != 1 || !strings.Contains(index.CorruptRecords[0], ".fits:3:") {
		t.Errorf("fits %v, corrupt records %q", fits, index.CorruptRecords)
	}
}

func TestReadIndex_PrefersFirstSuccessOrLastFailure(t *testing.T) {
	dir := t.TempDir()
	again := newSuccess(2)
	again.Seconds = 7
	writeFits(t, dir, newFailure(0, "first"), newFailure(1, "first"), newSuccess(2), newSuccess(3), newSuccess(5), Fit{ID: ID{"old", 0}, Status: OK})
	writeFits(t, dir, newSuccess(0), newFailure(1, "second"), again, newFailure(3, "late"))
	index, err := ReadIndex(dir, testPlan)
	requireNoError(t, err)
	expected := map[ID]Entry{{"key", 0}: {OK, 1, ""}, {"key", 1}: {Failed, 0, "second"}, {"key", 2}: {OK, 1, ""}, {"key", 3}: {OK, 1, ""}}
	if diff := cmp.Diff(expected, index.Entries); diff != "" || index.UnselectedCount != 2 || index.DuplicateCount != 2 {
		t.Errorf("%d others, %d repeats\n%s", index.UnselectedCount, index.DuplicateCount, diff)
	}
}

func TestCopy_KeepsDetailsAndProvenance(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	writeFits(t, from, newSuccess(0), newFailure(1, "no"), newSuccess(2))
	writeFits(t, from, newSuccess(3))
	requireNoError(t, Copy(to, from, testPlan, func(id ID, status Status) bool { return id.Run > 0 && status == OK }))
	index, fits, err := ReadFits(to, testPlan)
	requireNoError(t, err)
	if len(fits) != 2 || len(index.Writers) != 2 || index.Writers[0].Program != "test" {
		t.Fatalf("fits %v by %v", fits, index.Writers)
	}
	details, err := ReadDetails(to, fits[newSuccess(2).ID])
	requireNoError(t, err)
	if diff := cmp.Diff(Details{First: 2, Measured: Samples{1, 2}, Predicted: Samples{1.5, 2.5}}, details); diff != "" {
		t.Error(diff)
	}
}

func TestReadIndex_ListsWriterUntilCloseOrHeartbeatTimeout(t *testing.T) {
	dir := t.TempDir()
	writer, err := NewWriter(dir, testPlan, Provenance{Host: "another"})
	requireNoError(t, err)
	_, err = writer.fits.WriteString("half a rec")
	requireNoError(t, err)
	expect := func(running, corruptRecords int) {
		t.Helper()
		index, err := ReadIndex(dir, testPlan)
		if err != nil || len(index.Running) != running || len(index.CorruptRecords) != corruptRecords {
			t.Errorf("running %v, corrupt records %q, error %v", index.Running, index.CorruptRecords, err)
		}
	}
	expect(1, 0)
	past := time.Now().Add(-2 * heartbeatTimeout)
	requireNoError(t, os.Chtimes(writer.stem+runningSuffix, past, past))
	expect(0, 1)
	requireNoError(t, writer.Close())
	expect(0, 0)
}

func TestReadPlan_RejectsNewerFormat(t *testing.T) {
	dir := t.TempDir()
	path := writeFits(t, dir, newSuccess(0))
	requireNoError(t, os.WriteFile(path, encodeChecksummedLine([]byte(`{"format":2}`)), 0o666))
	requireNoError(t, os.WriteFile(filepath.Join(dir, planFile), []byte(`{"format":2,"cases":7}`), 0o666))
	_, indexErr := ReadIndex(dir, testPlan)
	_, planErr := ReadPlan(dir)
	for _, err := range []error{indexErr, planErr} {
		if err == nil || !strings.Contains(err.Error(), "has format 2") {
			t.Errorf("error %v", err)
		}
	}
}

// FuzzStore reads a directory of arbitrary files. Lines are also given their right
// checksums, so that the decoding after that check is reached.
func FuzzStore(f *testing.F) {
	seed := f.TempDir()
	oracle := newSuccess(2)
	oracle.Oracle = &Oracle{Name: "m", Values: []int{1}, Fits: Numbers{math.NaN()}, NLLs: Numbers{1}}
	stem := strings.TrimSuffix(writeFits(f, seed, newSuccess(0), newFailure(1, "no"), oracle), fitsSuffix)
	requireNoError(f, WritePlan(seed, testPlan, nil))
	read := func(path string) []byte {
		text, err := os.ReadFile(path)
		requireNoError(f, err)
		return text
	}
	plan, fits, details := read(filepath.Join(seed, planFile)), read(stem+fitsSuffix), read(stem+detailsSuffix)
	f.Add(plan, fits, details, false)
	f.Add(plan, fits, details, true)
	f.Fuzz(func(t *testing.T, plan, fits, details []byte, repair bool) {
		if repair {
			fits, details = repairChecksums(fits), repairChecksums(details)
		}
		// One directory serves every input, since making one takes longer than reading it.
		for path, text := range map[string][]byte{filepath.Join(seed, planFile): plan, stem + fitsSuffix: fits, stem + detailsSuffix: details} {
			requireNoError(t, os.WriteFile(path, text, 0o666))
		}
		if read, err := ReadPlan(seed); err == nil && (read.CountFits() < 1 || read.CountFits() > MaxFits) {
			t.Fatalf("accepted a plan of %d fits", read.CountFits())
		}
		index, stored, err := ReadFits(seed, testPlan)
		if err == nil && len(stored) != len(index.Entries) {
			t.Fatalf("%d fits and %d entries", len(stored), len(index.Entries))
		}
		for id, fit := range stored {
			if id.Key != "key" || id.Run < 0 || id.Run >= 5 || !(fit.Seconds >= 0) {
				t.Fatalf("accepted %+v", fit)
			}
			if o := fit.Oracle; o != nil && (len(o.Fits) != len(o.Values) || len(o.NLLs) != len(o.Values)) {
				t.Fatalf("accepted %+v", o)
			}
			if d, err := ReadDetails(seed, fit); err == nil && len(d.Measured) != len(d.Predicted) {
				t.Fatalf("accepted %+v", d)
			}
		}
	})
}

func repairChecksums(file []byte) []byte {
	var lines []byte
	for line := range bytes.Lines(file) {
		_, text, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte("\t"))
		lines = append(lines, encodeChecksummedLine(text)...)
	}
	return lines
}
