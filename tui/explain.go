package tui

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/internal/diagnosis"
	"flinkctl/internal/progress"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui/theme"
)

func (m *model) explain() tea.Cmd {
	subject, manager, ctx := m.subject(), m.jobs, m.polling
	name := subject.Session.Name
	if subject.Job != nil {
		name = subject.Job.Name
	}
	page := &sheet{title: "Why: " + name, style: theme.Accent, text: theme.Dim.Render("Asking YARN and Flink…")}
	m.show(page)
	return async(func() effect {
		if now, err := manager.Sessions.Get(ctx, subject.Session.ID); err == nil && subject.Job == nil {
			subject = submit.Subject{Session: now}
		}
		finding := manager.Why(ctx, subject)
		style := map[bool]func(...string) string{true: theme.Good.Render, false: theme.Strong.Render}[finding.Kind == diagnosis.Healthy]
		parts := []string{style(text.Line(finding.Cause))}
		for _, line := range finding.Evidence {
			parts = append(parts, theme.Dim.Render("· ")+text.Line(line))
		}
		if finding.Next != "" {
			parts = append(parts, theme.Key.Render("Next ")+text.Line(finding.Next))
		}
		return func(*model) tea.Cmd { page.text = strings.Join(parts, "\n\n"); return nil }
	})
}

// cleanView shows a cleanup's plan, and carries it out on y.
type cleanView struct {
	cleanup *session.Cleanup
	table
}

func (m *model) openClean() tea.Cmd {
	sessions := m.sessions
	m.startTask("Looking for what ended applications left", func(ctx context.Context, report progress.Func) (effect, error) {
		cleanup, err := sessions.PlanCleanup(ctx, nil, report)
		if err != nil {
			return nil, err
		}
		if len(cleanup.Debris) == 0 {
			return saying("Nothing is left behind."), nil
		}
		view := &cleanView{cleanup, table{
			columns: []column{{"FATE", 6, 0}, {"KIND", 10, 0}, {"SIZE", 9, 0}, {"AGE", 3, 0}, {"NAME", 0, 0}, {"WHY", 70, 140}},
			count:   len(cleanup.Debris), focused: true,
			row: func(i int) []cell {
				d := cleanup.Debris[i]
				fate := map[bool]cell{true: {"remove", theme.Busy}, false: dim("keep")}[d.Removable]
				return []cell{fate, plain(d.Kind), plain(text.Bytes(d.Size)), dim(text.Age(time.Since(d.Modified))), plain(path.Base(d.Path)), dim(d.Reason)}
			},
		}}
		return func(m *model) tea.Cmd {
			if m.overlay == nil {
				m.show(view)
			}
			return nil
		}, nil
	}).doomed = true
	return nil
}

func (v *cleanView) press(m *model, key tea.KeyMsg) tea.Cmd {
	v.step(key.String())
	switch key.String() {
	case "esc", "q", "n":
		m.show(nil)
	case "y":
		m.show(nil)
		sessions, cleanup := m.sessions, v.cleanup
		m.startTask("Cleaning", func(ctx context.Context, report progress.Func) (effect, error) {
			if err := sessions.Clean(ctx, cleanup, report); err != nil {
				return nil, err
			}
			count, size := cleanup.Removed()
			return saying("Removed %s, of %s.", text.Count(count, "item"), text.Bytes(size)), nil
		})
	}
	return nil
}

func (v *cleanView) view(m *model) string {
	count, size := v.cleanup.Total()
	title := theme.Strong.Render("Left behind") + " " + theme.Dim.Render(fmt.Sprintf("%s to remove, of %s", text.Count(count, "item"), text.Bytes(size)))
	return box(title, theme.Accent, m.width, m.height-3, v.lines(m.width-2, m.height-5))
}

func (v *cleanView) status() string {
	return theme.Dim.Render(text.Line(v.cleanup.Debris[v.selected].Reason))
}

func (v *cleanView) hints() []hint {
	return []hint{{key: "y", label: "remove them"}, {key: "j/k", label: "move"}, {key: "esc", label: "back"}}
}
