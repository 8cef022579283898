package spec

import (
	"fmt"
	"strings"
	"unicode"
)

// syntaxError is an error at a position in an expression.
type syntaxError struct {
	text   string
	offset int // in bytes
	cause  error
}

func (e *syntaxError) Unwrap() error { return e.cause }

// Error gives the cause and, unless the expression is one identifier, the part of it
// around the position with a caret beneath.
func (e *syntaxError) Error() string {
	if text := strings.TrimSpace(e.text); text == "" || isName(text) {
		return e.cause.Error()
	}
	const contextLength = 60
	before, after := []rune(e.text[:e.offset]), []rune(e.text[e.offset:])
	position := len(before) + 1
	if len(before) > contextLength {
		before = append([]rune("..."), before[len(before)-contextLength:]...)
	}
	if len(after) > contextLength {
		after = append(after[:contextLength], []rune("...")...)
	}
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(before)+string(after))
	return fmt.Sprintf("%v (at character %d)\n    %s\n    %*s", e.cause, position, line, len(before)+1, "^")
}
