package submit

import (
	"path/filepath"
	"slices"

	"flinkctl/internal/secret"
	"flinkctl/internal/store"
)

// Recent is a program that was lately entered in a form.
type Recent struct {
	Jar   string `json:"jar"`
	Class string `json:"class,omitempty"`
	Args  string `json:"args,omitempty"` // as they were typed
}

const maxRecent = 20

func recentFile() string { return store.State("recent.json") }

// Recents returns them newest first. They are a convenience, so a file that cannot be read has none.
func Recents() []Recent {
	recents, _ := store.Load[[]Recent](recentFile())
	return recents
}

// Remember notes a program, whose arguments were typed as args. Those with a secret are left out,
// since a form would show them.
func Remember(program Program, args string) error {
	r := Recent{program.Jar, program.Class, args}
	if !slices.Equal(secret.Args(program.Args), program.Args) {
		r.Args = ""
	}
	if secret.Text(r.Jar) != r.Jar {
		return nil
	}
	if absolute, err := filepath.Abs(r.Jar); err == nil && !hasScheme.MatchString(r.Jar) {
		r.Jar = absolute
	}
	recents := append([]Recent{r}, slices.DeleteFunc(Recents(), func(old Recent) bool { return old == r })...)
	return store.Save(recentFile(), recents[:min(len(recents), maxRecent)])
}
