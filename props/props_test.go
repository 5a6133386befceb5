package props

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/adrg/xdg"
	"pgregory.net/rapid"
)

const id = "application_1700000000000_0007"

func newFile(t *testing.T) File {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	xdg.Reload()
	return In(t.TempDir())
}

func TestFilesAsTheyAreFound(t *testing.T) {
	file := newFile(t)
	for _, content := range []string{
		"#Generated\n#Thu Jan 01\ndynamicPropertiesString=a\\=1@@b\\=x\\=\\u00E9\nparallelism=4\napplicationID=" + id + "\n",
		"\ufeffapplicationID = " + id + "  \r\ndynamicPropertiesString: a=1 @@ b=x=\\u00e9\r\n",
		"applicationID=" + id + "\ndynamicPropertiesString=a=1@@\\\n  b=x=\xe9",
	} {
		_ = os.WriteFile(string(file), []byte(content), 0o644)
		if got, err := file.Read(); err != nil || got.ApplicationID != id || !maps.Equal(got.Settings, map[string]string{"a": "1", "b": "x=é"}) {
			t.Errorf("%q gave %v, %v", content, got, err)
		}
	}
}

func TestSettingsSurviveOrAreReported(t *testing.T) {
	file := newFile(t)
	rapid.Check(t, func(r *rapid.T) {
		settings := rapid.MapOf(rapid.StringMatching(`[a-c.]{1,4}`), rapid.StringMatching(`(x[@=:#!\\ \né😀${}]{0,4})*[x@]`)).Draw(r, "settings")
		settings["s3.secret-key"] = "hunter2"
		omitted, err := file.Write(t.Context(), id, settings)
		maps.DeleteFunc(settings, func(key, _ string) bool { return slices.Contains(omitted, key) })
		if got, _ := file.Read(); err != nil || !maps.Equal(got.Settings, settings) || !slices.Contains(omitted, "s3.secret-key") {
			r.Fatalf("read %q, omitted %q, %v", got.Settings, omitted, err)
		}
	})
}

func TestOnlyItsOwnSessionRemovesIt(t *testing.T) {
	file := newFile(t)
	_, _ = file.Write(t.Context(), id, nil)
	if removed, _ := file.RemoveIf(t.Context(), "application_1700000000000_0008"); removed {
		t.Error("another session removed it")
	}
	if removed, _ := file.RemoveIf(t.Context(), id); !removed {
		t.Error("its own session did not")
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("applicationID=" + id + "\ndynamicPropertiesString=a\\=\\uD83D\\uDE00@@b"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if content, err := parse(data); (err == nil) != (content.ApplicationID != "") {
			t.Errorf("got %v, %v", content, err)
		}
	})
}
