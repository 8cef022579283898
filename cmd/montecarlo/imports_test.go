package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists directories from the top down. A package belongs to the longest entry
// that contains it, and may import its own layer and the later ones.
var layers = [][]string{
	{"cmd"},
	{"report"},
	{"report/analysis", "report/stats"},
	{"sim/workflow"},
	{"modelfile"},
	{"sim"},
	{"catalogue"},
	{"oracle"},
	{"score"},
	{"estimators/auto"},
	{"estimators/spec"},
	{"estimators/block", "estimators/check", "estimators/diagnostics", "estimators/ensemble", "estimators/external", "estimators/parametric"},
	{"estimators"},
	{"estimators/internal/objective", "estimators/internal/freerun"},
	{"estimators/solver"},
	{"estimators/noise"},
	// Package tune is in a layer below the solvers, so that it cannot import them.
	{"estimators/tune", "estimators/internal/regressors", "estimators/internal/fixture"},
	{"estimators/kernel"},
	{"systems"},
	{"internal"},
}

// findLayer returns the index of a package's layer, or -1.
func findLayer(importPath string) int {
	for path, found := strings.TrimPrefix(importPath, "montecarlo/"), true; found; path, _, found = strings.CutLast(path, "/") {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, path) }); i >= 0 {
			return i
		}
	}
	return -1
}

func TestImports_FollowTheLayers(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f",
		`{{range .Imports}}{{$.ImportPath}} {{.}}{{"\n"}}{{end}}`, "montecarlo/...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("go list gave %q: %v", listing, err)
	}
	for line := range strings.Lines(string(listing)) {
		importer, imported, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case findLayer(importer) < 0:
			t.Errorf("%s is in no layer", importer)
		case strings.HasPrefix(imported, "montecarlo/") && findLayer(imported) < findLayer(importer):
			t.Errorf("%s imports %s, which is above it", importer, imported)
		case strings.HasPrefix(imported, "gonum.org/v1/plot") && importer != "montecarlo/report/figure":
			t.Errorf("%s imports %s, but only report/figure draws", importer, imported)
		}
	}
}
