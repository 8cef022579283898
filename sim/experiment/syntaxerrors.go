package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"montecarlo/internal/suggest"
	"montecarlo/systems"
)

// rewordDecodeError adds the location to a TOML error, and replaces Go types by TOML terms.
// The decoder gives the types of a mismatch only in its message.
func rewordDecodeError(err error, text []byte, path string) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("%s:%d: %w", path, line, newUnknownKeyError(first.Key()))
	}
	malformed, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	line, column := malformed.Position()
	cause := strings.TrimPrefix(malformed.Error(), "toml: ")
	mismatch := regexp.MustCompile(`^cannot decode TOML ([\w ]+) into (?:.* of type )?(\S+)$`).FindStringSubmatch(cause)
	if mismatch != nil {
		cause = fmt.Sprintf("%s must be %s, not a TOML %s", strings.Join(malformed.Key(), "."), describeType(mismatch[2]), mismatch[1])
	} else if lines := strings.Split(string(text), "\n"); line >= 1 && line <= len(lines) {
		cause = cmp.Or(findSyntaxErrorHint(lines[line-1]), cause)
	}
	return fmt.Errorf("%s:%d:%d: %s", path, line, column, cause)
}

// findSyntaxErrorHint recognises the common mistakes in a line that is not valid TOML.
func findSyntaxErrorHint(line string) string {
	for _, mistake := range []struct{ pattern, hint string }{
		{`[=\[,]\s*[“”‘’]`, `TOML takes only straight quotes, as in "S1"`},
		{"^\\s*```", "this line is a Markdown fence; remove it"},
		{`\x{a0}`, "there is a non-breaking space; type an ordinary one"},
		{`\r.`, "the lines end in bare carriage returns; save the file with line feeds"},
		{`=\s*"[A-Za-z]:\\`, `a path with backslashes needs single quotes, as in 'C:\data\plant.csv'`},
		{`^[^"'\[]*=\s*-?\d+,\d`, "write a decimal point and no thousands separator, and a list in [brackets]"},
		{`^[^"'=]*=\s*(True|False|TRUE|FALSE)\b`, "write true or false in lower case"},
		{`^[^"'=]*=[\s\[]*([^\PLtf]|t[^r]|f[^a])`, `text needs quotes, as in "S1"`},
		{`^\s*\w+\s*:`, "write key = value"},
	} {
		if regexp.MustCompile(mistake.pattern).MatchString(line) {
			return mistake.hint
		}
	}
	return ""
}

func describeType(goType string) string {
	switch strings.TrimPrefix(goType, "*") {
	case "int", "int64":
		return "an integer"
	case "bool":
		return "true or false"
	case "string", "store.Score":
		return "text in quotes"
	case "experiment.text", "experiment.textList":
		return "a name or a number"
	case "[]string":
		return `a list, as in ["a", "b"]`
	}
	return "a table"
}

// newUnknownKeyError names the nearest key of the table that a misspelt key is in.
func newUnknownKeyError(path []string) error {
	known := listKeys(reflect.TypeFor[document]())
	name := path[0]
	if table, ok := known[strings.ToLower(name)]; ok && len(path) > 1 && table.Kind() == reflect.Slice {
		known, name = listKeys(table.Elem()), path[1]
	} else if slices.Contains(systems.Keys(), name) {
		return fmt.Errorf("%s is a data setting: put it under [data]", name)
	}
	return suggest.NewUnknownNameError("key", name, slices.Sorted(maps.Keys(known)))
}

// listKeys returns the TOML keys of a struct, and their types.
func listKeys(table reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	if table.Kind() != reflect.Struct {
		return keys
	}
	for _, field := range reflect.VisibleFields(table) {
		if key, _, _ := strings.Cut(field.Tag.Get("toml"), ","); key != "" {
			keys[key] = field.Type
		}
	}
	return keys
}
