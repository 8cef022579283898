package workflow

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"

	"montecarlo/sim"
	"montecarlo/sim/experiment"
	"montecarlo/sim/store"
)

const (
	confirmationDirectory = "confirmation"
	// A confirmation's seed is in [2³², 2³³), above the seeds that users typically choose.
	confirmationSeedOffset = 1 << 32
)

// CanConfirm reports whether a plan has a simulated system, from which a
// confirmation can draw new data.
func CanConfirm(plan store.Plan) bool {
	return slices.ContainsFunc(plan.Cases, func(c store.Case) bool { return !c.Measured })
}

// DesignConfirmation returns the job that repeats a comparison on a fresh seed.
// e is the comparison's experiment, which it modifies.
func DesignConfirmation(comparison StudyJob, e *experiment.Experiment, registry experiment.Catalogue) (StudyJob, error) {
	if !CanConfirm(comparison.Plan) {
		return StudyJob{}, newInputErrorf("--confirm draws new data, and so needs a simulated system")
	}
	e.SetSeed(int64(deriveConfirmationSeed(comparison.Plan)))
	e.Title, e.Description = "Confirmation", fmt.Sprintf("The comparison on seed %d, repeated on a fresh seed.", comparison.Plan.Seed)
	study, err := e.Resolve(registry)
	confirmation := comparison
	confirmation.Study, confirmation.Directory, confirmation.Reuse = study, filepath.Join(comparison.Directory, confirmationDirectory), nil
	return confirmation, MarkInputError(err)
}

// deriveConfirmationSeed hashes the seed and the estimators' definitions. So a
// changed kernel gets new data, and an unchanged one always gets the same data.
func deriveConfirmationSeed(plan store.Plan) uint64 {
	parts := []string{fmt.Sprint(plan.Seed)}
	for _, e := range plan.Estimators {
		parts = append(parts, e.Digest)
	}
	slices.Sort(parts)
	return confirmationSeedOffset + uint64(crc32.ChecksumIEEE(fmt.Appendf(nil, "%q", parts)))
}

func hasConfirmationSeed(plan store.Plan) bool { return plan.Seed/confirmationSeedOffset == 1 }

// isConfirmationOf reports whether confirmation is comparison on its derived seed.
func isConfirmationOf(confirmation, comparison store.Plan) bool {
	isSameCase := func(a, b store.Case) bool {
		return a.System == b.System && a.Description == b.Description && a.Runs == b.Runs && a.Raw == b.Raw && slices.Equal(a.Settings, b.Settings)
	}
	return confirmation.Seed == deriveConfirmationSeed(comparison) && confirmation.Baseline == comparison.Baseline &&
		confirmation.Score == comparison.Score && confirmation.TimeLimitSeconds == comparison.TimeLimitSeconds &&
		slices.Equal(confirmation.Estimators, comparison.Estimators) && slices.EqualFunc(confirmation.Cases, comparison.Cases, isSameCase)
}

// LoadConfirmedComparison returns the finished comparison that a study confirms, or nil.
func LoadConfirmedComparison(confirmation *sim.Results) *sim.Results {
	if !hasConfirmationSeed(confirmation.Plan) {
		return nil
	}
	comparison, err := sim.Load(filepath.Join(confirmation.Dir, ".."))
	if err != nil || comparison.StatusCounts.Missing > 0 || !isConfirmationOf(confirmation.Plan, comparison.Plan) {
		return nil
	}
	return comparison
}

// removeStaleConfirmation removes the plan and the report of a confirmation in dir
// that is not of the current plan, and returns its directory. Its fits stay.
func removeStaleConfirmation(dir string, current store.Plan) (string, error) {
	subdirectory := filepath.Join(dir, confirmationDirectory)
	if plan, err := store.ReadPlan(subdirectory); err == nil && hasConfirmationSeed(plan) && !isConfirmationOf(plan, current) {
		return subdirectory, store.RemovePlan(subdirectory)
	}
	return "", nil
}
