package contexts

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/adrg/xdg"
	"pgregory.net/rapid"
)

func save(t *testing.T, content string) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	xdg.Reload()
	if err := errors.Join(os.Mkdir(filepath.Dir(File()), 0o700), os.WriteFile(File(), []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

const plain = "# Ours\ncontexts:\n  prod: # careful\n    read-only: true\n    defaults:\n      parallelism.default: 4\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wanted := Context{Name: "prod", ReadOnly: true, Defaults: map[string]string{"parallelism.default": "4"}}
	for _, content := range []string{
		plain, "\ufeff" + strings.ReplaceAll(plain, "\n", " \r\n"), "---\n" + plain, strings.Replace(plain, "true", "yes", 1),
		`{"version": 1, "contexts": {"prod": {"read-only": true, "defaults": {"parallelism.default": "4"}}}}`,
	} {
		save(t, content)
		if got, err := Get("prod"); err != nil || !reflect.DeepEqual(got, wanted) {
			t.Errorf("%q gave %+v, %v", content, got, err)
		}
	}
}

func TestABadFileIsNamedAndLeftAlone(t *testing.T) {
	for content, wanted := range map[string]string{
		strings.Replace(plain, "read-only", "readonly", 1): "line 4: there is no setting readonly",
		strings.Replace(plain, "    read", "\tread", 1):    "line 4",
		plain + "  prod: {}\n":                             "already defined",
		plain + "version: 2\n":                             "format 2",
		plain + "---\n" + plain:                            "second document",
	} {
		save(t, content)
		err := Set(t.Context(), Context{Name: "new"})
		if after, _ := os.ReadFile(File()); err == nil || !strings.Contains(err.Error(), wanted) || string(after) != content {
			t.Errorf("%q gave %v, and became %q", content, err, after)
		}
	}
}

func TestEditsKeepAnyTextAndTheComments(outer *testing.T) {
	save(outer, plain)
	rapid.Check(outer, func(t *rapid.T) {
		c := Context{
			Name: rapid.SampledFrom([]string{"prod", "007", "null", "生产"}).Draw(t, "name"), User: rapid.String().Draw(t, "user"),
			Defaults: rapid.MapOfN(rapid.StringMatching(`[a-z0-9.]+`), rapid.String(), 1, 3).Draw(t, "defaults"),
		}
		err := Set(outer.Context(), c)
		got, _ := Get(c.Name)
		if content, _ := os.ReadFile(File()); err != nil || !reflect.DeepEqual(got, c) || !strings.Contains(string(content), "# careful") {
			t.Fatalf("got %+v, %v from\n%s", got, err, content)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(plain))
	f.Fuzz(func(t *testing.T, content []byte) {
		all, _ := parse(content)
		for _, c := range all {
			if strings.ContainsAny(c.Name, "/ \n") {
				t.Errorf("took the name %q", c.Name)
			}
		}
	})
}
