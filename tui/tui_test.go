package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"flinkctl/internal/flinkrest"
	"flinkctl/session"
	"flinkctl/submit"
)

var demo = session.Session{ID: "application_1_0001", Name: "演示\x1b[2J", State: session.Running, Kind: session.YARN}

func withJobs(names ...string) sighting {
	seen := sighting{Session: demo}
	for _, name := range names {
		seen.jobs = append(seen.jobs, submit.Job{
			ID: fmt.Sprintf("%032x", name), Name: name, State: "RUNNING", Session: demo, Started: time.Now(), Tasks: flinkrest.Tasks{Total: 1, Running: 1},
		})
	}
	return seen
}

// The commands that Update returns are never run, so these tests touch no cluster.
func opened(t *testing.T, names ...string) *model {
	m := newModel(t.Context(), t.Context(), Options{Jobs: &submit.Manager{Sessions: session.NewManager()}, Open: demo})
	m.apply(withJobs(names...))
	return m
}

func typing(m *model, keys string) { m.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(keys)}) }

func TestTheSelectionFollowsTheJob(t *testing.T) {
	m := opened(t, "one", "two")
	typing(m, "j")
	m.apply(withJobs("new", "newer", "one", "two"))
	if job, _ := m.selectedJob(); job.Name != "two" {
		t.Errorf("selected %s", job.Name)
	}
}

func TestAConfirmationKeepsItsTarget(t *testing.T) {
	m := opened(t, "doomed", "innocent")
	typing(m, "c")
	m.apply(withJobs("innocent"))
	if !strings.Contains(m.View(), "Cancel job doomed?") {
		t.Errorf("got\n%s", m.View())
	}
}

func TestPastedTextIsNotKeys(t *testing.T) {
	m := opened(t, "job")
	m.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("c"), Paste: true})
	if m.overlay != nil {
		t.Error("a paste opened a question")
	}
}

func TestEveryScreenFillsTheTerminalExactly(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		m := opened(t, "数据流\x1b]0;title\a", strings.Repeat("long ", 80), "two\nlines")
		size := tea.WindowSizeMsg{Width: rapid.IntRange(50, 220).Draw(r, "width"), Height: rapid.IntRange(12, 60).Draw(r, "height")}
		m.Update(size)
		typing(m, rapid.SampledFrom([]string{"", "c", "jc", "r", "u", "s", "?", "/x", ":s", "l", "w"}).Draw(r, "keys"))
		lines := strings.Split(m.View(), "\n")
		for _, line := range lines {
			if len(lines) != size.Height || ansi.StringWidth(line) != size.Width || strings.Contains(line, "\x1b]") || strings.Contains(line, "\x1b[2J") {
				r.Fatalf("%d lines, and %q in\n%s", len(lines), line, m.View())
			}
		}
	})
}
