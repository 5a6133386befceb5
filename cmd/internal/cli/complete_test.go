package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestCompletionReadsStockSpellings(t *testing.T) {
	const files = "files"
	for line, wanted := range map[string]string{
		"se":                           "session",
		"help session st":              "stop",
		"--json session start -nm x -": "-qu",
		"run -p4 -Da=b ":               files,
		"run a.jar --sess":             files,
		"upgrade orders ":              files,
		"session start -t ":            files,
		"session start -nm ":           "",
		"run --nonsense ":              "",
		"version ":                     "",
		"completion z":                 "zsh",
	} {
		a, words := newApp(), strings.Split(line, " ")
		offers, directive := a.complete(t.Context(), a.root("flinkctl"), words[:len(words)-1], words[len(words)-1])
		if directive == cobra.ShellCompDirectiveDefault {
			offers = append(offers, files)
		}
		if wanted == "" && len(offers) > 0 || wanted != "" && !slices.ContainsFunc(offers, func(offer string) bool { return strings.HasPrefix(offer, wanted) }) {
			t.Errorf("%q is completed with %q, wanted %q", line, offers, wanted)
		}
	}
}

func TestOnlyPlainAndUniqueNamesAreOffered(t *testing.T) {
	got := offer([]candidate{{"orders", "1", "up"}, {"twin", "2", ""}, {"twin", "3", ""}, {"$(date)\n", "4", ""}, {"-x", "5", ""}}, "")
	if wanted := []string{"2\ttwin", "3\ttwin", "4\t__date_", "5\t-x", "orders\tup"}; !slices.Equal(got, wanted) {
		t.Errorf("got %q", got)
	}
}
