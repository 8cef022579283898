package systems

import (
	"math"
	"strings"
	"testing"
)

func TestWriteCSV_WritesPresentColumns(t *testing.T) {
	for expected, record := range map[string]Record{
		"u,record\n1,1\n2,2\n":    {Inputs: [][]float64{{1, 2}}, Boundaries: []int{1}},
		"u,y\n1,NaN\n2,0.5\n":     {Inputs: [][]float64{{1, 2}}, Output: []float64{math.NaN(), 0.5}},
		"t,u1,u2\n0,1,3\n7,2,4\n": {Inputs: [][]float64{{1, 2}, {3, 4}}, Times: []float64{0, 7}},
	} {
		var text strings.Builder
		if err := record.WriteCSV(&text); err != nil || text.String() != expected {
			t.Errorf("got %q and the error %v, expected %q", text.String(), err, expected)
		}
	}
}

func TestHasVaryingOutput_IgnoresUnmeasuredOutputs(t *testing.T) {
	record := Record{Output: []float64{1, 2, math.NaN(), 2}}
	for from, expected := range []bool{true, false, false, false, false} {
		if actual := record.HasVaryingOutput(from); actual != expected {
			t.Errorf("from row %d: got %t", from, actual)
		}
	}
}
