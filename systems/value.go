package systems

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"montecarlo/internal/suggest"
)

// settingValue parses, formats and validates one field of Settings.
type settingValue interface {
	// String returns the canonical text of the value.
	String() string
	// set parses and checks a value.
	set(text string) error
	check() error
}

// numberValue is a field with inclusive bounds.
type numberValue[T int | float64] struct {
	field     *T
	low, high T
}

func (n numberValue[T]) String() string { return fmt.Sprint(*n.field) }

func (n numberValue[T]) set(text string) error {
	parsed, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(parsed) {
		return fmt.Errorf("%q is not a number", text)
	}
	if err := n.checkRange(parsed); err != nil {
		return err
	}
	if *n.field = T(parsed); float64(*n.field) != parsed {
		return fmt.Errorf("%v is not an integer", parsed)
	}
	return nil
}

func (n numberValue[T]) check() error { return n.checkRange(float64(*n.field)) }

func (n numberValue[T]) checkRange(x float64) error {
	if x >= float64(n.low) && x <= float64(n.high) {
		return nil
	}
	return fmt.Errorf("%v is out of range; it must be from %v to %v", x, n.low, n.high)
}

// optionalValue is a number that is zero until it is set.
type optionalValue struct{ numberValue[float64] }

func (o optionalValue) String() string {
	if *o.field == 0 {
		return ""
	}
	return o.numberValue.String()
}

func (o optionalValue) check() error {
	if *o.field == 0 {
		return nil
	}
	return o.numberValue.check()
}

// choiceValue is a field that holds one of a few names.
type choiceValue struct {
	field *string
	names []string
}

func (c choiceValue) String() string { return *c.field }

// set ignores case and hyphens, and accepts the American spelling of coloured.
func (c choiceValue) set(text string) error {
	normalize := strings.NewReplacer("-", "", "_", "", " ", "", "colored", coloured).Replace
	*c.field = text
	for _, name := range c.names {
		if normalize(name) == normalize(strings.ToLower(text)) {
			*c.field = name
		}
	}
	return c.check()
}

func (c choiceValue) check() error {
	if slices.Contains(c.names, *c.field) {
		return nil
	}
	return suggest.NewUnknownNameError("kind", *c.field, c.names)
}

// fileValue is a field that holds the impulse responses of a file.
type fileValue struct{ field **responseFile }

func (f fileValue) String() string {
	if *f.field == nil {
		return ""
	}
	return (*f.field).path
}

func (f fileValue) set(path string) (err error) {
	*f.field, err = readResponses(path)
	return err
}

func (fileValue) check() error { return nil }
