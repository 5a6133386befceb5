package store

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/adrg/xdg"

	"flinkctl/internal/advice"
)

func TestRecordsKeepSecretsSealed(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	xdg.Reload()
	type record struct {
		Settings Settings
		Args     Args
	}
	saved := record{Settings{"s3.secret-key": "hunter2", "plain": "visible", "odd": sealedPrefix + "x"}, Args{"--password", "hunter2"}}
	path := State("record.json")
	if err := Save(path, saved); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	if info, _ := os.Stat(path); strings.Contains(string(content), "hunter2") || !strings.Contains(string(content), "visible") || info.Mode() != 0o600 {
		t.Errorf("stored with mode %v:\n%s", info.Mode(), content)
	}
	if loaded, err := Load[record](path); err != nil || !reflect.DeepEqual(loaded, saved) {
		t.Errorf("loaded %v, %v", loaded, err)
	}

	for content, want := range map[string]string{`{"version": 2, "data": {}}`: "newer", `{"version": 1, "da`: "damaged"} {
		_ = os.WriteFile(path, []byte(content), 0o600)
		if _, err := Load[record](path); err == nil || !strings.Contains(err.Error()+advice.Of(err), want) {
			t.Errorf("wanted %q, got %v", want, err)
		}
	}
}
