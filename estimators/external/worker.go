package external

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"montecarlo/estimators"
	"montecarlo/internal/numeric"
	"montecarlo/internal/subprocess"
	"montecarlo/systems"
)

// inputMessage is a record without its output.
type inputMessage struct {
	Inputs     [][]float64 `json:"u"`
	Times      []float64   `json:"t,omitempty"`
	Boundaries []int       `json:"boundaries,omitempty"`
}

func newInputMessage(record systems.Record) inputMessage {
	return inputMessage{record.Inputs, record.Times, record.Boundaries}
}

type recordMessage struct {
	inputMessage
	Output subprocess.Signal `json:"y"`
}

type fitRequest struct {
	subprocess.Header
	Train recordMessage `json:"train"`
	Test  inputMessage  `json:"test"`
}

type fitResponse struct {
	subprocess.Header
	Predictions     subprocess.Signal  `json:"y"`
	StdDevs         subprocess.Signal  `json:"std"`
	NoiseVariance   float64            `json:"noise_variance"`
	Hyperparameters map[string]float64 `json:"hyperparameters"`
}

// workerModel sends one request for each test record, and caches the last response.
// Its summary has hyperparameters once it has predicted.
type workerModel struct {
	program        *subprocess.Program
	identification systems.Record
	hasStdDev      bool

	mutex        sync.Mutex
	lastTest     inputMessage
	lastResponse fitResponse
}

func (m *workerModel) Summary() estimators.Summary {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	summary, values := summarizeRecord(m.identification), m.lastResponse.Hyperparameters
	summary.NoiseVariance = m.lastResponse.NoiseVariance
	for _, name := range slices.Sorted(maps.Keys(values)) {
		summary.Hyperparameters = append(summary.Hyperparameters, estimators.Hyperparameter{Name: name, Value: values[name]})
	}
	return summary
}

func (m *workerModel) Predict(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	response, err := m.requestFit(ctx, record)
	if err == nil {
		err = response.Predictions.Check("y", record.Len(), rows)
	}
	if err != nil {
		return nil, err
	}
	return numeric.GatherRows(response.Predictions, rows), nil
}

func (m *workerModel) requestFit(ctx context.Context, record systems.Record) (response fitResponse, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	test := newInputMessage(record)
	if reflect.DeepEqual(test, m.lastTest) {
		return m.lastResponse, nil
	}
	request := fitRequest{Train: recordMessage{newInputMessage(m.identification), m.identification.Output}, Test: test}
	switch err := m.program.Call(ctx, &request, &response); {
	case err != nil:
		return response, err
	case len(response.StdDevs) > 0 && !m.hasStdDev:
		return response, errors.New(`the worker returned "std", but its first message lacks "std": true`)
	case response.NoiseVariance < 0:
		return response, fmt.Errorf(`the worker's "noise_variance" is negative: %v`, response.NoiseVariance)
	}
	m.lastTest, m.lastResponse = test.clone(), response
	return response, nil
}

// clone returns a deep copy, so that a caller that modifies its record does not change the cache
// key.
func (m inputMessage) clone() inputMessage {
	cloned := inputMessage{Times: slices.Clone(m.Times), Boundaries: slices.Clone(m.Boundaries)}
	for _, input := range m.Inputs {
		cloned.Inputs = append(cloned.Inputs, slices.Clone(input))
	}
	return cloned
}

// probabilisticWorkerModel is the model of a worker that returns standard deviations.
type probabilisticWorkerModel struct{ *workerModel }

func (m probabilisticWorkerModel) PredictStdDev(ctx context.Context, record systems.Record, rows []int) ([]float64, error) {
	response, err := m.requestFit(ctx, record)
	if err == nil {
		err = response.StdDevs.Check("std", record.Len(), rows)
	}
	if err != nil {
		return nil, err
	}
	return numeric.GatherRows(response.StdDevs, rows), nil
}
