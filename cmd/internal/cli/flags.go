package cli

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"flinkctl/internal/flinkconf"
)

// Annotations on a flag, which normalize and usage read.
const (
	spellingsNote = "spellings"
	optionalNote  = "optional" // its value may be left out
)

// flags declares options by all their spellings, such as "--name -nm". The first is the one that
// pflag knows; normalize rewrites the others, since pflag would read -nm as -n m.
type flags struct{ *pflag.FlagSet }

type flagValue struct {
	placeholder string
	set         func(string) error
	pairs       flinkconf.Config // what -D has collected
}

func (v flagValue) String() string         { return "" }
func (v flagValue) Type() string           { return v.placeholder }
func (v flagValue) Set(value string) error { return v.set(value) }

func longName(spellings string) string { return strings.TrimPrefix(strings.Fields(spellings)[0], "--") }

func (f flags) spell(spellings string) *pflag.Flag {
	flag := f.Lookup(longName(spellings))
	flag.Annotations = map[string][]string{spellingsNote: strings.Fields(spellings)}
	flag.Hidden = flag.Usage == ""
	return flag
}

func (f flags) toggle(target *bool, spellings, usage string) {
	f.BoolVar(target, longName(spellings), false, usage)
	f.spell(spellings)
}

func (f flags) custom(spellings, placeholder, usage string, set func(string) error) *pflag.Flag {
	f.Var(flagValue{placeholder: placeholder, set: set}, longName(spellings), usage)
	return f.spell(spellings)
}

// nonEmpty catches a shell variable that was never set, before it selects some default.
func nonEmpty(set func(string) error) func(string) error {
	return func(value string) error {
		if strings.TrimSpace(value) == "" {
			return errors.New("it is empty")
		}
		return set(value)
	}
}

func (f flags) text(target *string, spellings, placeholder, usage string) {
	f.custom(spellings, placeholder, usage, nonEmpty(func(value string) error { *target = value; return nil }))
}

// optionalDir is a flag whose directory may be left out.
type optionalDir struct {
	given bool
	dir   string
}

func (f flags) optionalDir(target *optionalDir, spellings, usage string) {
	f.custom(spellings, "[DIR]", usage, func(dir string) error { *target = optionalDir{true, dir}; return nil }).Annotations[optionalNote] = []string{}
}

// shortest is how messages name a flag.
func shortest(spellings string) string {
	words := strings.Fields(spellings)
	return words[min(1, len(words)-1)]
}

// setting declares a flag that stands for one of Flink's settings.
func (f flags) setting(c flinkconf.Config, key, spellings, placeholder, usage string) {
	f.custom(spellings, placeholder, usage, nonEmpty(func(value string) error {
		switch placeholder {
		case "SIZE":
			value = flinkconf.SizeFromFlag(value)
		case "PATH...", "URL...":
			value = flinkconf.JoinList(append(c.List(key), value))
		}
		c.Force(key, value, shortest(spellings))
		return nil
	}))
}

func (f flags) pairs(c flinkconf.Config, spellings, usage string) {
	f.Var(flagValue{"KEY=VALUE", func(pair string) error { return c.SetPair(pair, "-D") }, c}, longName(spellings), usage)
	f.spell(spellings)
}

// ignored declares a flag that stock scripts may pass, and that has no effect.
func (a *app) ignored(f flags, spellings string, takesValue bool, why string) {
	flag := f.custom(spellings, "", "", func(string) error {
		a.progress().Notice("Ignoring %s: %s", shortest(spellings), why)
		return nil
	})
	if !takesValue {
		flag.NoOptDefVal = "true"
	}
}
