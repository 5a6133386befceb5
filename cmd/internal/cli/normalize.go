package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"flinkctl/internal/secret"
)

// programNote annotates a command with the number of operands after which all is a job's arguments.
const programNote = "program"

// programFlags name a program in place of the jar operand.
var programFlags = []string{"python", "python-module", "jar"}

// normalizer rewrites a command line in the stock tools' syntax into one that pflag reads alike.
type normalizer struct {
	command  *cobra.Command
	rest     []string
	path     []string
	flags    []string
	operands []string
	// programNamed means that a flag has named the program, so that any other word starts its arguments.
	programNamed bool
	// borrowed is the index in flags of an optional value that may really be the operand.
	borrowed int
	// unfinished is the flag whose value is missing.
	unfinished *pflag.Flag
}

func normalize(root *cobra.Command, args []string, stock bool) (*cobra.Command, []string, error) {
	if len(args) > 0 && (args[0] == "help" || args[0] == "completion") {
		return root, args, nil
	}
	n, err := read(root, args, stock)
	if err != nil {
		return n.command, nil, err
	}
	return n.command, slices.Concat(n.path, n.flags, []string{"--"}, n.operands, n.rest), nil
}

// read sorts the words of a command line, as far as it gets.
func read(root *cobra.Command, args []string, stock bool) (*normalizer, error) {
	n := &normalizer{command: root, rest: args, borrowed: -1}
	for len(n.rest) > 0 && !n.inProgram() {
		word := n.rest[0]
		if word == "--" {
			n.rest = n.rest[1:]
			break
		}
		flag, value, hasValue := n.lookUp(word)
		if n.programNamed && !isStillOurs(flag, word, stock) {
			break
		}
		n.rest = n.rest[1:]
		switch sub := n.subcommand(word); {
		case flag != nil:
			if err := n.addFlag(flag, word, value, hasValue); err != nil {
				return n, err
			}
		case len(word) > 1 && word[0] == '-':
			name, _, _ := strings.Cut(word, "=")
			return n, usagef("unknown flag %s for \"%s\"", name, n.command.CommandPath())
		case sub != nil:
			n.command, n.path = sub, append(n.path, word)
		case n.command.HasSubCommands() && n.command.Args == nil:
			return n, unknownCommand(n.command, word)
		default:
			n.operands = append(n.operands, word)
		}
	}
	if len(n.rest) > 0 && n.rest[0] == "--" && !stock && n.command.Flags().Lookup("exact-args") != nil {
		n.rest, n.flags = n.rest[1:], append(n.flags, "--exact-args")
	}
	if n.borrowed >= 0 && len(n.operands) == 0 {
		name, value, _ := strings.Cut(n.flags[n.borrowed], "=")
		n.flags[n.borrowed], n.operands = name+"=", []string{value}
	}
	return n, nil
}

// stockLongNames are those of our long names that bin/flink has too.
var stockLongNames = []string{"arguments", "class", "classpath", "detached", "help", "jobmanager", "parallelism", "python", "target"}

// isStillOurs decides a word that follows -py or -j. The program gets the first word that bin/flink
// would not know, so a script's own --name or --queue must not be taken for flinkctl's.
func isStillOurs(flag *pflag.Flag, word string, stock bool) bool {
	if flag == nil {
		return false
	}
	if name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "="); name != flag.Name || slices.Contains(stockLongNames, name) {
		return true
	}
	return !stock && len(flag.Annotations[spellingsNote]) == 1 // such as --wait and --json
}

func unknownCommand(c *cobra.Command, word string) error {
	c.SuggestionsMinimumDistance = 2
	if similar := c.SuggestionsFor(word); len(similar) > 0 {
		return usagef("unknown command %q; did you mean %q?", word, similar[0])
	}
	return usagef("unknown command %q", secret.Text(word))
}

func (n *normalizer) inProgram() bool {
	count, err := strconv.Atoi(n.command.Annotations[programNote])
	return err == nil && len(n.operands) >= count
}

func (n *normalizer) subcommand(word string) *cobra.Command {
	for _, sub := range n.command.Commands() {
		if len(n.operands) == 0 && (sub.Name() == word || sub.HasAlias(word)) {
			return sub
		}
	}
	return nil
}

func (n *normalizer) bySpelling(spelling string) (found *pflag.Flag) {
	for _, set := range []*pflag.FlagSet{n.command.Root().PersistentFlags(), n.command.Flags()} {
		set.VisitAll(func(flag *pflag.Flag) {
			spellings := flag.Annotations[spellingsNote]
			// Flink's parser also takes a long name after one dash.
			if slices.Contains(spellings, spelling) || len(spelling) > 3 && slices.Contains(spellings, "-"+spelling) {
				found = flag
			}
		})
	}
	return found
}

// lookUp finds the flag in a word such as -nm, --name=x, -Dkey=value or -p4.
func (n *normalizer) lookUp(word string) (flag *pflag.Flag, value string, hasValue bool) {
	if !strings.HasPrefix(word, "-") {
		return nil, "", false
	}
	name, value, hasValue := strings.Cut(word, "=")
	if flag := n.bySpelling(name); flag != nil {
		return flag, value, hasValue
	}
	for _, prefix := range []string{"-D", "-yD", strings.TrimRight(word, "0123456789")} {
		if value, ok := strings.CutPrefix(word, prefix); ok && (len(prefix) == 2 || prefix == "-yD") {
			if flag := n.bySpelling(prefix); flag != nil && flag.NoOptDefVal == "" {
				return flag, value, true
			}
		}
	}
	return nil, "", false
}

func (n *normalizer) addFlag(flag *pflag.Flag, word, value string, hasValue bool) error {
	n.programNamed = n.programNamed || n.command.Annotations[programNote] != "" && slices.Contains(programFlags, flag.Name)
	take := func() { value, n.rest = n.rest[0], n.rest[1:] }
	_, optional := flag.Annotations[optionalNote]
	switch {
	case hasValue:
	case flag.NoOptDefVal != "":
		value = flag.NoOptDefVal
	case optional:
		// Stock takes any word here. One that is not a path can only be a job.
		if len(n.rest) > 0 && !strings.HasPrefix(n.rest[0], "-") && strings.Contains(n.rest[0], "/") {
			n.borrowed = len(n.flags)
			take()
		}
	case len(n.rest) == 0 || n.isFlag(n.rest[0]):
		n.unfinished = flag
		return usagef("%s needs a value", word)
	default:
		take()
	}
	// "-D key value" is plain only where the value cannot be an operand.
	if takesOperands := strings.Contains(n.command.Use, " "); flag.Name == "set" && !strings.Contains(value, "=") && !takesOperands && len(n.rest) > 0 && !n.isFlag(n.rest[0]) {
		value, n.rest = value+"="+n.rest[0], n.rest[1:]
	}
	n.flags = append(n.flags, "--"+flag.Name+"="+value)
	return nil
}

func (n *normalizer) isFlag(word string) bool {
	return strings.HasPrefix(word, "-") && n.bySpelling(word) != nil
}
