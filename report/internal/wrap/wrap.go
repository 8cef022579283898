// Package wrap wraps and shortens text for a terminal or a figure, and replaces
// its unprintable characters.
package wrap

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Lines breaks a text into lines that fit: at a space if it can, else after the
// punctuation of a kernel expression, else anywhere.
func Lines(text string, fits func(line string) bool) []string {
	var lines []string
	for rest := strings.Join(strings.Fields(text), " "); rest != ""; {
		end := findLineEnd(rest, fits)
		lines = append(lines, strings.TrimSpace(rest[:end]))
		rest = strings.TrimSpace(rest[end:])
	}
	return lines
}

func findLineEnd(text string, fits func(string) bool) int {
	if fits(text) {
		return len(text)
	}
	_, end := utf8.DecodeRuneInString(text)
	for end < len(text) {
		_, size := utf8.DecodeRuneInString(text[end:])
		if !fits(text[:end+size]) {
			break
		}
		end += size
	}
	if end == len(text) {
		return end
	}
	if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
		return space
	}
	if mark := strings.LastIndexAny(text[:end], "(,+*/-_="); mark > 0 {
		return mark + 1
	}
	return end
}

// Columns breaks a text into lines of at most lineWidth terminal columns.
func Columns(text string, lineWidth int) []string {
	fits := func(line string) bool { return len(line) <= lineWidth || uniseg.StringWidth(line) <= lineWidth }
	return Lines(Printable(text), fits)
}

// Paragraph wraps a text for a terminal. Its first line starts with prefix,
// and the others are indented by len(prefix).
func Paragraph(text, prefix string, lineWidth int) string {
	var paragraph strings.Builder
	for _, line := range Columns(text, lineWidth-len(prefix)) {
		paragraph.WriteString(prefix + line + "\n")
		prefix = strings.Repeat(" ", len(prefix))
	}
	return paragraph.String()
}

// Printable replaces line ends, escape codes and other unprintable characters with spaces.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// Shorten returns a text of at most maxLength characters, all printable. It elides
// the middle, since similar names tend to differ at an end.
func Shorten(text string, maxLength int) string {
	runes := []rune(Printable(text))
	if len(runes) <= maxLength {
		return string(runes)
	}
	return string(runes[:maxLength/2]) + "…" + string(runes[len(runes)-(maxLength-1)/2:])
}
