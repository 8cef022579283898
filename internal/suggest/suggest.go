// Package suggest builds the error for an unknown name, with the nearest known one.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// FindNearest returns the known name with the least case-insensitive edit distance to
// name, or "" if that exceeds max(2, length/3). Ties go to the first. A name of 3 or more
// characters is within distance 2 of any known name that it is a prefix of.
func FindNearest(name string, known []string) string {
	query := strings.ToLower(name)
	runeCount := utf8.RuneCountInString(query)
	nearest, minDistance := "", max(2, runeCount/3)+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(query, lower)
		if distance >= max(runeCount, utf8.RuneCountInString(lower)) {
			continue // every character differs
		}
		if runeCount >= 3 && strings.HasPrefix(lower, query) {
			distance = min(distance, 2)
		}
		if distance < minDistance {
			nearest, minDistance = candidate, distance
		}
	}
	return nearest
}

// NewUnknownNameError returns the error `unknown KIND "name"; did you mean "other"?`. If no
// known name is close, it lists them all.
func NewUnknownNameError(kind, name string, known []string) error {
	if nearest := FindNearest(name, known); nearest != "" {
		return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, nearest)
	}
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q", kind, name)
	}
	return fmt.Errorf("unknown %s %q; choose from %s", kind, name, strings.Join(known, ", "))
}
