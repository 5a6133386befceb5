package text

import (
	"fmt"
	"regexp"
)

var (
	word       = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+|["']`)
	quotedPart = regexp.MustCompile(`"[^"]*"|'[^']*'`)
)

// Words splits a line at spaces outside quotes. Unlike a shell it expands nothing.
func Words(line string) ([]string, error) {
	words := word.FindAllString(line, -1)
	for i, w := range words {
		if w == `"` || w == `'` {
			return nil, fmt.Errorf("a %s is never closed", w)
		}
		words[i] = quotedPart.ReplaceAllStringFunc(w, func(part string) string { return part[1 : len(part)-1] })
	}
	return words, nil
}
