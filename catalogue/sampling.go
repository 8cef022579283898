package catalogue

import (
	"fmt"

	"montecarlo/systems"
)

// SamplingError reports nonuniform sampling instants. A discrete-time model requires uniform ones.
type SamplingError struct {
	// Row is the first row of the irregular segment: in the test record if InTest
	// is set, and otherwise in the identification record.
	Row    int
	InTest bool

	message string
}

func (e *SamplingError) Error() string { return e.message }

// IsDiscrete reports whether a structure takes each row as one time step. The
// structure is the entry's Spec, or that of a model which it fitted.
func (e Entry) IsDiscrete(structure string) bool {
	return e.isDiscrete != nil && e.isDiscrete(structure)
}

// CheckSampling returns a *SamplingError if the structure is discrete and the data
// have a gap or several sampling periods, unless they are jittered by design.
func (e Entry) CheckSampling(structure string, data systems.Dataset) error {
	if data.Jittered {
		return nil
	}
	period := 0.0
	for i, record := range []systems.Record{data.Identification, data.Test.Record} {
		if record.Times == nil {
			continue
		}
		for _, segment := range record.Segments() {
			instants := systems.Instants(record.Times[segment.Start:segment.End])
			if cause := describeIrregularity(instants, period); cause != "" && e.IsDiscrete(structure) {
				return &SamplingError{Row: segment.Start, InTest: i == 1, message: fmt.Sprintf(cause, structure)}
			}
			if period == 0 {
				period = instants.Period()
			}
		}
	}
	return nil
}

// describeIrregularity returns a format string, with %s for the structure, if instants
// has a gap or differs from period, and otherwise "".
func describeIrregularity(instants systems.Instants, period float64) string {
	if row, median := instants.FindGap(); row > 0 {
		return fmt.Sprintf("nonuniform sampling: an interval of %.6g differs from the median interval %.6g, and %%s requires uniform sampling; "+
			"select rows without it, add the missing rows with their inputs and an empty output, or use the estimator continuous", instants[row]-instants[row-1], median)
	}
	if !instants.HasPeriod(period) {
		return fmt.Sprintf("the sampling period is %.6g, but that of the identification data is %.6g, and %%s requires one period; "+
			"resample the data, or use the estimator continuous", instants.Period(), period)
	}
	return ""
}
