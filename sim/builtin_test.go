package sim

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"montecarlo/catalogue"
	"montecarlo/score"
	"montecarlo/sim/experiment"
	"montecarlo/systems"
)

const paperEstimators = "estimators = ['oracle(gaussian(plain(1..6)))', 'nss']\nruns = 3"

func TestBuiltinExperiments_Resolve(t *testing.T) {
	for _, name := range experiment.ListBuiltinNames() {
		e, err := experiment.Open(name)
		requireNoError(t, err)
		if len(e.Systems) == 0 {
			continue // It needs the user's data files.
		}
		study, err := e.Resolve(catalogue.Builtin())
		requireNoError(t, err)
		expectEqual(t, "name", study.Plan.Name, name)
	}
}

func TestRun_IsBitIdenticalForAnyWorkersAndShards(t *testing.T) {
	study := resolveStudy(t, catalogue.Builtin(), paperEstimators)
	one := runStudy(t, study, t.TempDir(), Options{}, 1)
	expectEqual(t, "counts", one.StatusCounts, StatusCounts{Done: 12})
	for _, workers := range []int{2, 5} {
		expectSameFits(t, one.Fits, runStudy(t, study, t.TempDir(), Options{}, workers).Fits)
	}
	dir := t.TempDir()
	runStudy(t, study, dir, Options{Shard: Shard{2, 3}}, 1)
	runStudy(t, study, dir, Options{Shard: Shard{0, 3}}, 2)
	expectSameFits(t, one.Fits, runStudy(t, study, dir, Options{Shard: Shard{1, 3}}, 3).Fits)
}

func TestRun_TestOutputsAffectOnlyOracleChoice(t *testing.T) {
	study := resolveStudy(t, catalogue.Builtin(), paperEstimators)
	study.Cases, study.Plan.Cases = study.Cases[:1], study.Plan.Cases[:1]
	original := runStudy(t, study, t.TempDir(), Options{}, 2)
	generate := study.Cases[0].Generate
	study.Cases[0].Generate = func(ctx context.Context, run int) (systems.Dataset, error) {
		data, err := generate(ctx, run)
		for _, t := range data.Test.Measured(0) {
			data.Test.Output[t] = data.Test.Inputs[0][t]
		}
		return data, err
	}
	altered := runStudy(t, study, t.TempDir(), Options{}, 2)

	choiceChanged := false
	for e, series := range original.Fits[0] {
		for r, before := range series {
			after := altered.Fits[0][e][r]
			beforeDetails, err := original.Details(before)
			requireNoError(t, err)
			afterDetails, err := altered.Details(after)
			requireNoError(t, err)
			if before.Fit == after.Fit {
				t.Fatal("the test outputs did not change")
			}
			if before.Oracle == nil {
				expectSameFits(t, before.Hyperparameters, after.Hyperparameters)
				expectEqual(t, "predictions", afterDetails.Predicted, beforeDetails.Predicted)
				continue
			}
			expectSameFits(t, beforeDetails.Candidates, afterDetails.Candidates)
			expectEqual(t, "likelihoods", after.Oracle.NLLs, before.Oracle.NLLs)
			expectEqual(t, "choice", after.Oracle.Chosen, 1+slices.Index(after.Oracle.Fits, slices.Max(after.Oracle.Fits)))
			choiceChanged = choiceChanged || after.Oracle.Chosen != before.Oracle.Chosen
		}
	}
	if !choiceChanged {
		t.Error("the oracle's choice did not follow the test outputs")
	}
}

func TestRun_StoresUncertaintyScoresOfModelsWithBand(t *testing.T) {
	withBand := resolveStudy(t, catalogue.Builtin(), "estimators = ['linear(tc)']\nruns = 1")
	results := runStudy(t, withBand, t.TempDir(), Options{}, 1)
	stored := results.Fits[1][0][0]

	data, err := withBand.Cases[1].Generate(t.Context(), 0)
	requireNoError(t, err)
	outcome, err := withBand.Cases[1].Entries[0].Evaluate(t.Context(), data)
	requireNoError(t, err)
	requireNoError(t, outcome.Score.AddUncertainty(t.Context(), outcome.Model, data.Test, score.NoiselessOutput))
	expectEqual(t, "coverage and nlpd", []float64{float64(stored.Coverage), float64(stored.NLPD)}, []float64{outcome.Score.Coverage, outcome.Score.NLPD})
	expectEqual(t, "calibration", stored.Calibration, outcome.Score.Calibration)
	if columns := fmt.Sprintf(",%v,%v,false,", outcome.Score.Coverage, outcome.Score.NLPD); !strings.Contains(string(results.CSV()), columns) {
		t.Errorf("no %s in:\n%s", columns, results.CSV())
	}

	withoutBand := runStudy(t, resolveStudy(t, newFakeCatalogue(), "estimators = ['a']\nruns = 1"), t.TempDir(), Options{}, 1).Fits[0][0][0]
	if !math.IsNaN(float64(withoutBand.Coverage)) || !math.IsNaN(float64(withoutBand.NLPD)) {
		t.Errorf("a model without a band has coverage %v and nlpd %v", withoutBand.Coverage, withoutBand.NLPD)
	}
}
