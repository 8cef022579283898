package modelfile

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"montecarlo/catalogue"
	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

// Model is the saved model of one output. docs/measured-data.md describes its keys.
type Model struct {
	Estimator       string                 `json:"estimator"`
	Oracle          bool                   `json:"oracle,omitzero"`
	Structure       string                 `json:"structure"`
	Hyperparameters []store.Hyperparameter `json:"hyperparameters"`
	NLL             store.Number           `json:"nll"`
	Columns         Columns                `json:"columns"`
	// SamplingPeriod is that of the data file's time column, or 0 without one.
	SamplingPeriod float64 `json:"sampling_period,omitzero"`
	// Coupled reports that the last Inputs are the file's other outputs, delayed by one row.
	Coupled    bool            `json:"coupled,omitzero"`
	Inputs     []store.Numbers `json:"inputs"`
	Output     store.Numbers   `json:"output"`
	Times      store.Numbers   `json:"times,omitempty"`
	Boundaries []int           `json:"boundaries,omitempty"`
	Checksum   uint32          `json:"checksum"`

	// version is the format version of the file. In version 1 a structure implies initial=discard.
	version int
}

// Columns holds the data file's columns that were selected for the fit, as in measured.Columns.
type Columns struct {
	Inputs []string `json:"inputs,omitempty"`
	Output string   `json:"output,omitempty"`
	Time   string   `json:"time,omitempty"`
	Record string   `json:"record,omitempty"`
}

// NewModel returns the saved form of a model that entry fitted to record.
// The outputs that it rejected as outliers are saved as unmeasured.
func NewModel(entry catalogue.Entry, model estimators.Model, record systems.Record) (Model, error) {
	summary := model.Summary()
	if summary.Structure == "" {
		return Model{}, fmt.Errorf("a model of %s cannot be saved, since it has no structure expression to restore it from", entry.Label)
	}
	saved := Model{
		Estimator: entry.Label, Oracle: entry.Oracle != nil, Structure: summary.Structure, NLL: store.Number(summary.NLL),
		Output: record.WithoutOutputs(summary.Outliers).Output, Times: record.Times, Boundaries: record.Boundaries,
	}
	for _, h := range summary.Hyperparameters {
		saved.Hyperparameters = append(saved.Hyperparameters, store.Hyperparameter{Name: h.Name, Value: store.Number(h.Value)})
	}
	for _, input := range record.Inputs {
		saved.Inputs = append(saved.Inputs, input)
	}
	return saved, nil
}

// CountInputs returns the number of inputs, excluding the delayed outputs of a
// coupled model. outputCount is the number of models in the file.
func (m *Model) CountInputs(outputCount int) int {
	if m.Coupled {
		return len(m.Inputs) - (outputCount - 1)
	}
	return len(m.Inputs)
}

// BuildRecord returns the identification data.
func (m *Model) BuildRecord() systems.Record {
	record := systems.Record{Output: m.Output, Times: m.Times, Boundaries: m.Boundaries}
	for _, input := range m.Inputs {
		record.Inputs = append(record.Inputs, input)
	}
	return record
}

// computeChecksum covers the values that determine the model, not their JSON formatting.
func (m *Model) computeChecksum() uint32 {
	sum := crc32.NewIEEE()
	fmt.Fprintf(sum, "%q [", m.Structure)
	for i, h := range m.Hyperparameters {
		if i > 0 {
			fmt.Fprint(sum, " ")
		}
		fmt.Fprintf(sum, "{%s %v}", h.Name, float64(h.Value))
	}
	fmt.Fprint(sum, "]")
	for _, signal := range append(slices.Clip(m.Inputs), m.Output, m.Times) {
		text, _ := signal.MarshalJSON() // It cannot fail.
		sum.Write(text)
	}
	if m.Coupled || len(m.Boundaries) > 0 {
		fmt.Fprint(sum, m.Coupled, m.Boundaries)
	}
	return sum.Sum32()
}

func (m *Model) check() error {
	if m.Structure == "" || len(m.Inputs) == 0 || len(m.Output) == 0 {
		return errors.New("a model needs a structure, inputs and an output")
	}
	signals := m.Inputs
	if m.Times != nil {
		signals = append(slices.Clip(signals), m.Times)
	}
	for _, signal := range signals {
		if len(signal) != len(m.Output) {
			return fmt.Errorf("a signal has %d rows, and the output %d", len(signal), len(m.Output))
		}
		if slices.ContainsFunc(signal, func(value float64) bool { return !numeric.IsFinite(value) }) {
			return errors.New("an input or a time is not finite")
		}
	}
	if slices.ContainsFunc(m.Output, func(value float64) bool { return math.IsInf(value, 0) }) || !slices.IsSorted(m.Times) {
		return errors.New("an output is infinite, or the times do not increase")
	}
	if slices.ContainsFunc(m.BuildRecord().Segments(), func(s systems.Segment) bool { return s.End <= s.Start }) {
		return errors.New("the boundaries are not increasing rows of the record")
	}
	for _, h := range m.Hyperparameters {
		if !numeric.IsFinite(float64(h.Value)) {
			return fmt.Errorf("the hyperparameter %q is %v", h.Name, h.Value)
		}
	}
	if m.Checksum != m.computeChecksum() {
		return errors.New("its contents do not match its checksum")
	}
	return nil
}

// Restore rebuilds the model, and returns the entry of its structure too. The
// likelihood must equal the saved one, within a tolerance for rounding on another CPU.
func (m *Model) Restore(ctx context.Context, registry *catalogue.Catalogue) (estimators.Model, catalogue.Entry, error) {
	entry, err := registry.Resolve(m.Structure, catalogue.Options{DiscardInitialRows: m.version == 1})
	if err != nil {
		return nil, entry, err
	}
	restorer, ok := entry.Estimator.(estimators.Restorer)
	if !ok {
		return nil, entry, fmt.Errorf("%s is not the structure of a model that can be saved", m.Structure)
	}
	var hyperparameters []estimators.Hyperparameter
	for _, h := range m.Hyperparameters {
		hyperparameters = append(hyperparameters, estimators.Hyperparameter{Name: h.Name, Value: float64(h.Value)})
	}
	model, err := restorer.Restore(ctx, m.BuildRecord(), hyperparameters)
	if err != nil {
		return nil, entry, err
	}
	summary := model.Summary()
	if math.Abs(summary.NLL-float64(m.NLL)) > 0.1+1e-4*float64(summary.Samples) {
		return nil, entry, fmt.Errorf("the model was saved with an nll of %.2f but is restored with %.2f, so a kernel that it names has changed; fit it again", m.NLL, summary.NLL)
	}
	return model, entry, nil
}
