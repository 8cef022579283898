package main

import (
	"context"
	"math"
	"slices"

	"montecarlo/estimators"
	"montecarlo/systems"
)

// average is a minimal estimator that predicts the mean output, so its fit is about 0%.
type average struct{}

func (average) Fit(_ context.Context, identification systems.Record) (estimators.Model, error) {
	rows, sum := identification.Measured(0), 0.0
	for _, t := range rows {
		sum += identification.Output[t]
	}
	return constantModel{mean: sum / float64(len(rows)), samples: len(rows)}, nil
}

// constantModel is a model whose output is constant.
type constantModel struct {
	mean    float64
	samples int
}

func (m constantModel) Predict(_ context.Context, _ systems.Record, rows []int) ([]float64, error) {
	return slices.Repeat([]float64{m.mean}, len(rows)), nil
}

func (m constantModel) Summary() estimators.Summary {
	return estimators.Summary{
		NLL:             math.NaN(), // it has no likelihood
		Samples:         m.samples,
		Hyperparameters: []estimators.Hyperparameter{{Name: "mean", Value: m.mean}},
	}
}
