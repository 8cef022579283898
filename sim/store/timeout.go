package store

import (
	"time"

	"montecarlo/internal/lazyregexp"
)

// Timeout records the limit that ended a fit. The failure counts only while that
// limit applies. One of its fields is set.
type Timeout struct {
	// LimitSeconds is the study's time limit.
	LimitSeconds Number `json:"limit_seconds,omitzero"`
	// Specs is the result of JoinSpecs, if the timeout= option of an external program ended the fit.
	Specs string `json:"specs,omitempty"`
}

// JoinSpecs concatenates the specs of c's simulator and of estimator, which contain any timeout= options.
func JoinSpecs(c Case, estimator Estimator) string { return c.SimulatorSpec + "; " + estimator.Spec }

// isStale reports whether the limit has been raised, removed or rewritten.
func (t Timeout) isStale(limitSeconds Number, specs string) bool {
	return t.LimitSeconds > 0 && limitSeconds > t.LimitSeconds || t.Specs != "" && specs != t.Specs
}

var legacyTimeoutCause = lazyregexp.New(`^past the time limit of ([^\s:]+)`)

// parseLegacyTimeout reads a failure of release 0.1.0, which recorded the limit
// only in the cause. It returns zero for any other failure.
func parseLegacyTimeout(cause string) Timeout {
	match := legacyTimeoutCause().FindStringSubmatch(cause)
	if match == nil {
		return Timeout{}
	}
	limit, _ := time.ParseDuration(match[1]) // zero if malformed
	return Timeout{LimitSeconds: Number(limit.Seconds())}
}
