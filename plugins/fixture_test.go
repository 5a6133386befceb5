package plugins

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/adrg/xdg"
	ps "github.com/shirou/gopsutil/v4/process"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/progress"
	"flinkctl/plugins/sdk"
)

// TestMain makes the test binary a plugin too, whose conduct follows from its name, and a host that can be killed.
func TestMain(m *testing.M) {
	if os.Getenv(sdk.Handshake.MagicCookieKey) != "" {
		serve(filepath.Base(os.Args[0]))
	} else if dir := os.Getenv("HOST_PLUGINS_IN"); dir != "" {
		_, err := NewHost(func() []Dir { return []Dir{{dir, User}} }).Resolve(context.Background(), "x:y", progress.Discard)
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

// note appends to a file in the plugin's own directory.
func note(file string, line any) {
	if out, err := os.OpenFile(file, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(out, line)
		_ = out.Close()
	}
}

func serve(conduct string) {
	note("pids", os.Getpid())
	misbehave := func() error {
		switch conduct {
		case "crashes":
			panic("out of luck")
		case "fails":
			return errors.New("the database is down")
		case "hangs":
			child := exec.Command("sleep", "600")
			_ = child.Start()
			note("pids", child.Process.Pid)
			time.Sleep(time.Hour)
		}
		return nil
	}
	switch conduct {
	case "mute":
		time.Sleep(time.Hour)
	case "stranger":
		log.Fatal("usage: stranger FILE")
	}
	sdk.Serve(sdk.Plugin{
		Check: func(context.Context) error { return misbehave() },
		Resolve: func(_ context.Context, reference string, progress func(done, total int64)) (string, error) {
			progress(7, 7)
			return strings.TrimPrefix(reference, "x:"), misbehave()
		},
		Review: func(_ context.Context, s *sdk.Submission) (*sdk.Verdict, error) {
			note("seen", fmt.Sprint(s, os.Environ()))
			verdict := &sdk.Verdict{Set: s.GetSettings()}
			if queue, ok := strings.CutPrefix(conduct, "sets-"); ok {
				verdict.Set["queue"] = queue
			} else if conduct == "forbids-"+s.GetSettings()["queue"] {
				verdict.Veto = "not that queue"
			}
			return verdict, misbehave()
		},
		Notify: func(_ context.Context, event *sdk.Event) error {
			note("seen", event.GetSummary())
			return misbehave()
		},
		Act: func(_ context.Context, action *sdk.Action) (string, error) {
			return action.GetName() + " \x1b[2J" + action.GetJob().GetName(), misbehave()
		},
	})
	os.Exit(0)
}

// machine has a site's plugin directory and a user's.
type machine struct {
	*testing.T
	site, user string
}

func newMachine(t *testing.T) machine {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	xdg.Reload()
	m := machine{t, filepath.Join(t.TempDir(), "site"), filepath.Join(t.TempDir(), "user")}
	m.must(errors.Join(os.Chmod(filepath.Dir(m.site), 0o700), os.Chmod(filepath.Dir(m.user), 0o700), os.Mkdir(m.site, 0o755), os.Mkdir(m.user, 0o755)))
	return m
}

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) host() *Host {
	h := NewHost(func() []Dir { return []Dir{{m.site, Site}, {m.user, User}} })
	m.Cleanup(func() { h.Close() })
	return h
}

func (m machine) write(path, content string) { m.must(os.WriteFile(path, []byte(content), 0o644)) }

// install returns the plugin's directory.
func (m machine) install(in, name, manifest string) string {
	dir := filepath.Join(in, name)
	m.must(os.Mkdir(dir, 0o755))
	m.must(os.Symlink(executable(), filepath.Join(dir, name)))
	m.write(filepath.Join(dir, manifestName), "api: 1\n"+manifest)
	return dir
}

func noted(dir, file string) string {
	content, _ := os.ReadFile(filepath.Join(dir, file))
	return string(content)
}

func (m machine) eventually(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("it never came about that %s", what)
		}
	}
}

// awaitEnd waits for the end of every process of a plugin, children included.
func (m machine) awaitEnd(dir string) {
	m.Helper()
	for word := range strings.FieldsSeq(noted(dir, "pids")) {
		pid, _ := strconv.Atoi(word)
		m.eventually(word+" ended", func() bool {
			status, err := (&ps.Process{Pid: int32(pid)}).Status()
			return err != nil || status[0] == ps.Zombie
		})
	}
}

func (m machine) says(got any, wanted ...string) {
	m.Helper()
	for _, text := range wanted {
		if !strings.Contains(fmt.Sprint(got), text) {
			m.Errorf("%q is not in: %v", text, got)
		}
	}
}

func review(h *Host, settings map[string]string, args ...string) (map[string]string, error) {
	changes, err := h.Review(context.Background(), flinkconf.From("", settings), func(flinkconf.Config) (*sdk.Submission, error) {
		return &sdk.Submission{Program: &sdk.Program{Args: args}}, nil
	}, progress.Discard)
	return changes.Values(), err
}

func started(name string) *sdk.Event {
	return &sdk.Event{Kind: sdk.SessionStarted, Session: &sdk.Session{Id: name}}
}
