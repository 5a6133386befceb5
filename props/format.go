package props

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"

	"flinkctl/internal/yarn"
)

// The library decodes \uXXXX one at a time, which loses characters that Java writes as two. So the
// halves are joined first, and the library reads UTF-8.
var surrogatePair = regexp.MustCompile(`\\\\|\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})`)

func parse(data []byte) (Content, error) {
	latin1 := make([]rune, len(data))
	for i, b := range data {
		latin1[i] = rune(b)
	}
	source := surrogatePair.ReplaceAllStringFunc(string(latin1), func(escape string) string {
		if escape == `\\` {
			return escape
		}
		high, _ := strconv.ParseUint(escape[2:6], 16, 16)
		low, _ := strconv.ParseUint(escape[8:], 16, 16)
		return string(utf16.DecodeRune(rune(high), rune(low)))
	})
	file, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(source))
	if err != nil {
		return Content{}, err
	}
	id, ok := yarn.ParseAppID(strings.TrimSpace(file.GetString(idKey, "")))
	if !ok {
		return Content{}, errors.New("it has no valid " + idKey)
	}
	settings := map[string]string{}
	for pair := range strings.SplitSeq(file.GetString(settingsKey, ""), separator) {
		if key, value, ok := strings.Cut(pair, "="); ok && strings.TrimSpace(key) != "" {
			settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return Content{ApplicationID: id.String(), Settings: settings}, nil
}

// writeProperty escapes as Java does. The library's writer turns emoji into question marks.
func writeProperty(w io.Writer, key, value string) {
	fmt.Fprint(w, key, "=")
	for _, unit := range utf16.Encode([]rune(value)) {
		switch r := rune(unit); {
		case r < ' ' || r > '~':
			fmt.Fprintf(w, `\u%04X`, r)
		case strings.ContainsRune(`\=:#!`, r):
			fmt.Fprintf(w, `\%c`, r)
		default:
			fmt.Fprintf(w, "%c", r)
		}
	}
	fmt.Fprintln(w)
}
