package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Commands returns the tree of commands, for the manual to describe.
func Commands() *cobra.Command { return newApp().root("flinkctl") }

// UsageLine is a command with its operands.
func UsageLine(c *cobra.Command) string {
	return strings.Join(append([]string{c.CommandPath(), "[FLAGS]"}, operandsOf(c)...), " ")
}

func operandsOf(c *cobra.Command) []string { return strings.Fields(c.Use)[1:] }

// Flag is a flag as help shows it.
type Flag struct {
	Spellings   []string // the stock tools' short one, if there is one, and then ours
	Placeholder string
	Usage       string
}

func (f Flag) String() string {
	return strings.TrimSpace(strings.Join(f.Spellings, ", ") + " " + f.Placeholder)
}

// Flags returns those of a set that are not hidden.
func Flags(set *pflag.FlagSet) (shown []Flag) {
	set.VisitAll(func(flag *pflag.Flag) {
		f := Flag{Spellings: []string{"--" + flag.Name}, Placeholder: strings.TrimPrefix(flag.Value.Type(), "bool"), Usage: flag.Usage}
		if spellings := flag.Annotations[spellingsNote]; len(spellings) > 1 && !strings.HasPrefix(spellings[1], "--") {
			f.Spellings = slices.Insert(f.Spellings, 0, spellings[1])
		}
		if !flag.Hidden {
			shown = append(shown, f)
		}
	})
	return shown
}

// Subcommands returns those that are not hidden.
func Subcommands(c *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(c.Commands()), func(sub *cobra.Command) bool { return !sub.IsAvailableCommand() })
}

func usage(c *cobra.Command) error {
	w := tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "Usage: %s\n", UsageLine(c))
	if c.HasAvailableSubCommands() {
		fmt.Fprint(w, "\nCommands:\n")
	}
	for _, sub := range Subcommands(c) {
		fmt.Fprintf(w, "  %s\t%s\n", sub.Use, sub.Short)
	}
	if c.Example != "" {
		fmt.Fprintf(w, "\nExamples:\n%s\n", c.Example)
	}
	listFlags(w, "Flags", c.LocalNonPersistentFlags())
	listFlags(w, "Flags of every command", c.Root().PersistentFlags())
	return w.Flush()
}

func listFlags(w io.Writer, title string, set *pflag.FlagSet) {
	if set.HasAvailableFlags() {
		fmt.Fprintf(w, "\n%s:\n", title)
	}
	for _, flag := range Flags(set) {
		fmt.Fprintf(w, "  %s\t%s\n", flag, flag.Usage)
	}
}
