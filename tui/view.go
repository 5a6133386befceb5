package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"flinkctl/internal/text"
	"flinkctl/internal/yarn"
	"flinkctl/session"
	"flinkctl/tui/theme"
)

// layout is the sizes of the panes, a function of the terminal's size alone.
type layout struct{ top, bottom, sessions, activity int }

func layoutFor(width, height int) layout {
	body := height - 3
	l := layout{top: min(max(body*2/5, 5), 18), sessions: min(max(width*2/5, 30), 72)}
	if l.bottom = body - l.top; width >= 140 && height >= 30 {
		l.activity = l.sessions
	}
	return l
}

func (m *model) View() string {
	if m.width < 50 || m.height < 12 {
		return fit("flinkctl needs 50×12. q quits.", m.width)
	}
	status := m.statusLine()
	var body string
	switch o := m.overlay.(type) {
	case screen:
		body, status = o.view(m), o.status()
	case *prompt:
		body, status = m.panes(), o.view(m)
	case nil:
		body = m.panes()
	default:
		body = centre(m.panes(), o.view(m), m.width)
	}
	return strings.Join([]string{m.header(), body, fit(" "+status, m.width), m.footer()}, "\n")
}

func (m *model) panes() string {
	l := layoutFor(m.width, m.height)
	top := lipgloss.JoinHorizontal(lipgloss.Top, m.sessionsBox(l.sessions, l.top), m.jobsBox(m.width-l.sessions, l.top))
	job, hasJob := m.selectedJob()
	switch {
	case l.activity > 0: // room for both, each under its list
		side := m.sessionBox(l.sessions, l.bottom)
		main := m.activityBox(m.width-l.sessions, l.bottom)
		if hasJob {
			activity := max(l.bottom/3, 4)
			main = m.jobBox(job, m.width-l.sessions, l.bottom-activity) + "\n" + m.activityBox(m.width-l.sessions, activity)
		}
		return top + "\n" + lipgloss.JoinHorizontal(lipgloss.Top, side, main)
	case hasJob && m.focus == jobsPane:
		return top + "\n" + m.jobBox(job, m.width, l.bottom)
	}
	return top + "\n" + m.sessionBox(m.width, l.bottom)
}

func (m *model) header() string {
	place := m.machine.place
	if m.options.Open.Kind == session.Remote {
		place = m.options.Open.ID
	}
	left := theme.Brand.Render(" flinkctl ") + "  " + theme.Strong.Render(text.Line(place)) + "  " + text.Line(m.machine.user)
	if version := m.machine.flink.Version; version != "" {
		left += "  " + theme.Dim.Render("Flink "+text.Line(string(version)))
	}
	right := ""
	if c := m.selectedSession(); c != nil && c.Kind == session.YARN {
		if i := slices.IndexFunc(m.rooms, func(r yarn.Room) bool { return r.Is(c.Queue) }); i >= 0 {
			room := m.rooms[i]
			right = gauge(room.Path, room.Used, room.Limit)
			if both := right + "  " + gauge("AM share", room.MastersUsed, room.MasterLimit); ansi.StringWidth(left+both)+3 < m.width {
				right = both
			}
		}
	}
	return fit(left, m.width-ansi.StringWidth(right)-1) + right + " "
}

func gauge(label string, used, limit int64) string {
	if limit <= 0 {
		return ""
	}
	share := float64(used) / float64(limit)
	style := theme.Accent
	if share >= 0.85 {
		style = theme.Busy
	}
	return fmt.Sprintf("%s %s %2.0f%%", theme.Dim.Render(text.Line(label)), style.Render(text.Bar(share, 8)), 100*share)
}

// footer drops hints from the middle until it fits, since the last two are the way out.
func (m *model) footer() string {
	var parts []string
	for _, h := range m.hints() {
		if h.idle {
			parts = append(parts, theme.Dim.Render(h.key+" "+h.label))
		} else {
			parts = append(parts, theme.Key.Render(h.key)+" "+h.label)
		}
	}
	for len(parts) > 3 && ansi.StringWidth(strings.Join(parts, "  ")) >= m.width {
		parts = slices.Delete(parts, len(parts)-3, len(parts)-2)
	}
	return fit(" "+strings.Join(parts, "  "), m.width)
}

const spinnerInterval = 120 * time.Millisecond

func spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return theme.Busy.Render(string(frames[time.Now().UnixMilli()/spinnerInterval.Milliseconds()%int64(len(frames))]))
}

func (m *model) statusLine() string {
	if running := m.tasks.running(); len(running) > 0 {
		t := running[len(running)-1]
		line := t.title
		if len(t.steps) > 0 {
			line = t.steps[len(t.steps)-1].text
		}
		line = text.Line(line) + "… " + transferBar(t)
		if m.quitting {
			line = "Quitting once this is done (q again gives it up): " + line
		}
		return spinner() + " " + line
	}
	if time.Now().Before(m.message.until) {
		return m.message.style.Render(m.message.text)
	}
	if m.listErr != nil {
		return theme.Bad.Render(text.Line(firstLine(m.listErr)))
	}
	if c := m.selectedSession(); c != nil && c.silence != nil && !c.heard.IsZero() {
		return theme.Bad.Render(text.Line(fmt.Sprintf("%s was last heard %s ago: %s", c.Name, text.Age(time.Since(c.heard)), firstLine(c.silence))))
	}
	return ""
}

func transferBar(t *task) string {
	if t.transfer.Total < 1<<20 {
		return ""
	}
	return fmt.Sprintf("%s %s of %s", theme.Accent.Render(text.Bar(float64(t.transfer.Done)/float64(t.transfer.Total), 16)), text.Bytes(t.transfer.Done), text.Bytes(t.transfer.Total))
}

func (m *model) listBox(p pane, name string, width, height int, t table, ifEmpty string) string {
	border, title := theme.Dim, theme.Strong.Render(name)+" "+theme.Dim.Render(fmt.Sprint(t.count))
	if t.focused = m.focus == p; t.focused {
		border = theme.Accent
	}
	if filter := m.filter[p]; filter != "" {
		title, ifEmpty = title+" "+theme.Busy.Render("/"+text.Line(filter)), "Nothing matches. Esc clears the filter."
	}
	if t.count == 0 {
		return box(title, border, width, height, indented(append([]string{""}, paragraph(theme.Dim, ifEmpty, width-4)...)))
	}
	return box(title, border, width, height, t.lines(width-2, height-2))
}

func (c *cluster) shownState() string {
	switch {
	case c.silence != nil && c.State == session.Running:
		return "SILENT"
	case c.Live() && c.State != session.Running:
		return "STARTING"
	}
	return c.State
}

func (m *model) sessionsBox(width, height int) string {
	sessions := m.visibleSessions()
	ifEmpty := "No sessions yet. Press n to start one."
	if !m.listed {
		ifEmpty = "Looking for sessions…"
	} else if m.listErr != nil {
		ifEmpty = "The sessions cannot be listed."
	}
	return m.listBox(sessionsPane, "Sessions", width, height, table{
		columns: []column{{"", 1, 0}, {"NAME", 0, 0}, {"STATE", 8, 0}, {"SLOTS", 7, 42}, {"QUEUE", 14, 60}, {"UP", 3, 0}},
		count:   len(sessions), selected: slices.IndexFunc(sessions, m.isSelectedSession),
		row: func(i int) []cell {
			c := sessions[i]
			style, mark := theme.State(c.shownState())
			name, slots := c.Name+text.When(c.Application, " (app)")+text.When(m.isDefault(c), " *"), ""
			if c.State == session.Running && !c.heard.IsZero() {
				slots = fmt.Sprintf("%d/%d", c.capacity.Slots-c.capacity.FreeSlots, c.capacity.Slots)
			}
			return []cell{{mark, style}, plain(name), {c.shownState(), style}, plain(slots), dim(cmp.Or(c.Queue, string(c.Kind))), dim(text.Lasted(c.Started, c.Ended))}
		},
	}, ifEmpty)
}

func (m *model) jobsBox(width, height int) string {
	jobs, c := m.visibleJobs(), m.selectedSession()
	var ifEmpty string
	switch {
	case c == nil:
	case !c.Live():
		ifEmpty = "This session has ended."
	case c.State != session.Running:
		ifEmpty = "The session is starting."
	case c.silence != nil:
		ifEmpty = c.silence.Error()
	case c.heard.IsZero():
		ifEmpty = "Asking the JobManager…"
	default:
		ifEmpty = "No jobs yet. Press r to run a jar."
	}
	return m.listBox(jobsPane, "Jobs", width, height, table{
		columns: []column{{"NAME", 0, 0}, {"STATE", 12, 0}, {"TASKS", 7, 0}, {"UP", 3, 0}, {"STARTED", 13, 70}, {"ID", 32, 105}},
		count:   len(jobs), selected: slices.IndexFunc(jobs, m.isSelectedJob),
		row: func(i int) []cell {
			job := jobs[i]
			style, _ := theme.State(jobState(job))
			return []cell{
				plain(job.Name), {jobState(job), style}, plain(fmt.Sprintf("%d/%d", job.Tasks.Running, job.Tasks.Total)),
				dim(text.Lasted(job.Started, job.Ended)), dim(job.Started.Format("Jan _2 15:04")), dim(job.ID),
			}
		},
	}, ifEmpty)
}
