package catalogue

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"montecarlo/estimators"
	"montecarlo/estimators/auto"
	"montecarlo/estimators/kernel"
	"montecarlo/estimators/spec"
	"montecarlo/internal/buildid"
	"montecarlo/internal/label"
	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/panics"
	"montecarlo/systems"
)

const autoName = "auto"

// Catalogue holds the names that an expression may use.
type Catalogue struct {
	language *spec.Language
	// addedNames lists the kernels and estimators of AddKernel and AddEstimator. Their
	// Entry.Definition includes programDigest, the hash of the executable.
	addedNames    []string
	addedSystems  []systems.System
	programDigest func() (string, error)
}

// Options are the defaults under which an expression is compiled.
type Options = spec.Options

// Builtin returns a new catalogue of everything that ships with the program.
func Builtin() *Catalogue {
	language := spec.New(listBaselines()...)
	language.AddEstimator(autoName, "the default: selects the structure, the lags and the noise model",
		func(options Options) estimators.Estimator { return auto.Estimator{Options: options} })
	return &Catalogue{language: language, programDigest: sync.OnceValues(buildid.ComputeOwnDigest)}
}

// AddKernel gives a name to a kernel written in Go, for use in any expression.
// It panics if name is that of a lag prior or a built-in kernel, or was already added.
func (c *Catalogue) AddKernel(name, doc string, k kernel.Kernel) {
	c.language.AddKernel(name, doc, k)
	c.addedNames = append(c.addedNames, name)
}

// AddEstimator gives a name to an estimator written in Go.
// It panics if name is that of a lag prior or a built-in kernel, or was already added.
func (c *Catalogue) AddEstimator(name, doc string, e estimators.Estimator) {
	c.language.AddEstimator(name, doc, func(Options) estimators.Estimator { return e })
	c.addedNames = append(c.addedNames, name)
}

// Language returns the catalogue's expression language.
func (c *Catalogue) Language() *spec.Language { return c.language }

// Resolve turns "SPEC" or "Label=SPEC" into an entry. It rejects a kernel that
// is not symmetric and positive semidefinite.
func (c *Catalogue) Resolve(text string, options Options) (_ Entry, err error) {
	defer panics.Catch(&err) // validation calls a user's Go kernel
	name, expression, err := SplitLabel(text)
	if err != nil {
		return Entry{}, err
	}
	compiled, err := c.language.Compile(expression, options)
	if err != nil {
		return Entry{}, err
	}
	if err := compiled.ValidationError(1); err != nil {
		return Entry{}, err
	}
	definition := append([]string{compiled.Canonical, fmt.Sprint("revision ", estimators.Revision)}, compiled.Dependencies...)
	if slices.ContainsFunc(compiled.AddedNames, func(name string) bool { return slices.Contains(c.addedNames, name) }) {
		digest, err := c.programDigest()
		if err != nil {
			return Entry{}, fmt.Errorf("cannot hash the executable, whose digest is part of the key of each fit: %w", err)
		}
		definition = append(definition, "program "+digest)
	}
	return Entry{
		Label: name, Spec: expression, Definition: strings.Join(definition, "; "),
		SpecDefinition: c.describeDefinition(expression), Tuning: describeTuning(compiled),
		Estimator: compiled.Estimator, Oracle: compiled.Oracle, Bytes: compiled.Bytes, validateKernel: compiled.ValidationError,
		isDiscrete: func(structure string) bool {
			compiled, err := c.language.Compile(structure, options)
			return err == nil && compiled.IsDiscreteTime
		},
	}, nil
}

// misplacedOptionPattern matches the start of "nss, starts=3", which is a misplaced option and not a label.
var misplacedOptionPattern = lazyregexp.New(`,\s*(by|starts|gamma|decay|lags|offsets|initial|delay|noise|rank)\s*$`)

// SplitLabel splits "Label=SPEC". The default label is the expression itself.
func SplitLabel(text string) (name, expression string, err error) {
	if name, expression, err = label.Split(text); err == nil && (name == "" || misplacedOptionPattern().MatchString(name)) {
		return label.Normalize(text), strings.TrimSpace(text), nil
	}
	return name, expression, err
}
