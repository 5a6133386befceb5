// Package text renders values for people, the same way in the CLI and the TUI.
package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/docker/go-units"
	"mvdan.cc/sh/v3/syntax"

	"flinkctl/internal/secret"
)

// Line makes foreign text safe for one line of a terminal: secrets are masked, and control
// characters are spelled out.
func Line(s string) string { return spellControls(secret.Text(s), "") }

// Block is Line for text that keeps its line breaks and tabs.
func Block(s string) string { return spellControls(secret.Text(s), "\n\t") }

// LogLine is Line for a line of a log, which keeps its tabs.
func LogLine(line []byte) string { return spellControls(secret.Text(string(line)), "\t") }

func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

func spellControls(s, kept string) string {
	if isPlain(strings.TrimLeft(s, kept)) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		if (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(kept, r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Age renders a duration in its largest whole unit, such as 41s or 3d.
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, int(d.Seconds())))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	}
	return fmt.Sprintf("%dd", int(d.Hours()/24))
}

// Bytes renders a size in binary units.
func Bytes(n int64) string {
	return units.CustomSize("%.4g %s", float64(n), 1024, []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"})
}

// Count renders "1 job" or "2 jobs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command renders words as a line to paste into a shell, with secrets masked.
func Command(words ...string) string {
	shown := secret.Args(words)
	for i, word := range shown {
		if !plainWord.MatchString(word) {
			// Quote fails only on a NUL byte, which no argument can hold.
			shown[i], _ = syntax.Quote(word, syntax.LangBash)
		}
	}
	return strings.Join(shown, " ")
}

// Bullets renders items as indented lines that follow a sentence.
func Bullets[T fmt.Stringer](items []T) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString("\n  " + Line(item.String()))
	}
	return b.String()
}

// Bar draws a fraction as a gauge of the given width.
func Bar(fraction float64, width int) string {
	filled := min(max(int(fraction*float64(width)+0.5), 0), width)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

// Lasted renders how long something ran, or has been running.
func Lasted(start, end time.Time) string {
	switch {
	case start.IsZero():
		return "-"
	case end.IsZero():
		return Age(time.Since(start))
	}
	return Age(end.Sub(start))
}

// Either picks one of two wordings.
func Either(condition bool, ifSo, ifNot string) string {
	if condition {
		return ifSo
	}
	return ifNot
}

// When is a wording that is left out unless the condition holds.
func When(condition bool, wording string) string { return Either(condition, wording, "") }
