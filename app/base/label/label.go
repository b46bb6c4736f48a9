// Package label tidies short text from outside so that it shows as what it is.
package label

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Clean returns text on one line, in composed form, without the controls that
// could hide or reorder what stands beside it.
func Clean(text string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
	return norm.NFC.String(strings.Join(strings.Fields(visible), " "))
}

// Cut is Clean, shortened to at most limit characters.
func Cut(text string, limit int) string {
	runes := []rune(Clean(text))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}
