package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/session"
	"flinkctl/tui/theme"
)

// binding is one thing that the main screen can do. The table of them feeds dispatch, the footer and help.
type binding struct {
	keys    string // separated by spaces
	command string // its name after ":", if it has one
	label   string // in the footer, if it is shown there
	help    string
	// needs says why it cannot be done just now, or "".
	needs func(*model) string
	do    func(*model) tea.Cmd
}

func aSession(m *model) string {
	if m.selectedSession() == nil {
		return "There is no session. n starts one."
	}
	return ""
}

func aLiveSession(m *model) string {
	if c := m.selectedSession(); c != nil && !c.Live() {
		return c.Name + " has ended. n starts a new session."
	}
	return aSession(m)
}

func aManagedSession(m *model) string {
	if c := m.selectedSession(); c != nil && c.Kind == session.Remote {
		return "flinkctl knows this cluster only by its address."
	}
	return aLiveSession(m)
}

func aLiveJob(m *model) string {
	job, ok := m.selectedJob()
	switch {
	case !ok:
		return "There is no job. r runs one."
	case !job.Live() || !job.Session.Live():
		return job.Name + " has ended."
	}
	return ""
}

func bindings() []binding {
	moving := func(by int) func(*model) tea.Cmd { return func(m *model) tea.Cmd { return m.move(by) } }
	return []binding{
		{"n", "new", "new", "start a session", nil, (*model).newSession},
		{"r", "run", "run", "run a jar in the selected session", aLiveSession, (*model).runJar},
		{"c", "cancel", "cancel", "cancel the selected job", aLiveJob, (*model).cancelJob},
		{"s", "savepoint", "savepoint", "take a savepoint of it", aLiveJob, (*model).savepointJob},
		{"S", "suspend", "", "stop it with a savepoint", aLiveJob, (*model).stopJob},
		{"u", "upgrade", "upgrade", "upgrade it to a new jar, keeping state", aLiveJob, (*model).upgradeJob},
		{"R", "restore", "", "restore an ended job from a snapshot", nil, (*model).restoreJob},
		{"l", "logs", "logs", "show the logs", aSession, (*model).openLogs},
		{"w", "why", "why", "say why it waits, restarts or has died", aSession, (*model).explain},
		{"C", "clean", "", "show what ended sessions left behind", nil, (*model).openClean},
		{"U", "use", "", "make the selected session the default", aManagedSession, (*model).useSession},
		{"X", "", "", "stop the selected session", aManagedSession, func(m *model) tea.Cmd { return m.stopSession(true) }},
		{"", "stop", "", "stop it, asking only if it has jobs", aManagedSession, func(m *model) tea.Cmd { return m.stopSession(false) }},
		{"", "install", "", "install Flink", nil, (*model).offerInstall},
		{"j down", "", "", "move down", nil, moving(1)},
		{"k up", "", "", "move up", nil, moving(-1)},
		{"g home", "", "", "go to the first row", nil, moving(-1 << 30)},
		{"G end", "", "", "go to the last row", nil, moving(1 << 30)},
		{"tab shift+tab", "", "", "switch between sessions and jobs", nil, func(m *model) tea.Cmd { return m.focusOn(1 - m.focus) }},
		{"enter right", "", "", "go to the session's jobs", nil, func(m *model) tea.Cmd { return m.focusOn(jobsPane) }},
		{"esc left", "", "", "clear the filter, or go back", nil, (*model).back},
		{"/", "", "filter", "filter the rows", nil, (*model).promptFilter},
		{":", "", "", "type a command", nil, (*model).promptCommand},
		{"?", "help", "help", "show this help", nil, (*model).openHelp},
		{"q ctrl+c", "quit", "quit", "quit", nil, (*model).quit},
	}
}

func (b binding) blocked(m *model) string {
	if b.needs == nil {
		return ""
	}
	return b.needs(m)
}

func (m *model) perform(b binding) tea.Cmd {
	if why := b.blocked(m); why != "" {
		m.say(theme.Busy, "%s", why)
		return nil
	}
	return b.do(m)
}

func (m *model) dispatch(key string) tea.Cmd {
	for _, b := range bindings() {
		if slices.Contains(strings.Fields(b.keys), key) {
			return m.perform(b)
		}
	}
	return nil
}

func (m *model) back() tea.Cmd {
	if m.filter[m.focus] != "" {
		m.filter[m.focus] = ""
		return nil
	}
	m.message = message{}
	return m.focusOn(sessionsPane)
}

// hint is a key and what it does, as the footer shows it.
type hint struct {
	key, label string
	idle       bool
}

func (m *model) hints() []hint {
	if m.overlay != nil {
		return m.overlay.hints()
	}
	var hints []hint
	for _, b := range bindings() {
		if b.label != "" {
			hints = append(hints, hint{strings.Fields(b.keys)[0], b.label, b.blocked(m) != ""})
		}
	}
	return hints
}

func (m *model) openHelp() tea.Cmd {
	var lines []string
	for _, b := range bindings() {
		command := ""
		if b.command != "" {
			command = ":" + b.command
		}
		lines = append(lines, theme.Key.Render(fit(b.keys, 14))+theme.Dim.Render(fit(command, 12))+b.help)
	}
	m.show(&sheet{title: "Help", style: theme.Accent, text: strings.Join(lines, "\n") +
		"\n\nQuitting stops the idle sessions that were started here, and asks about busy ones. A dropped connection never stops a job."})
	return nil
}

func (m *model) promptFilter() tea.Cmd {
	pane := m.focus
	m.steered = true
	p := newPrompt("/", m.filter[pane], func(m *model, _ string) tea.Cmd { return m.poll() })
	p.changed = func(m *model, value string) { m.filter[pane] = value }
	m.show(p)
	return nil
}

func (m *model) promptCommand() tea.Cmd {
	p := newPrompt(":", "", func(m *model, name string) tea.Cmd {
		for _, b := range bindings() {
			if name != "" && (b.command == name || name == "q" && b.command == "quit") {
				return m.perform(b)
			}
		}
		if name != "" {
			m.say(theme.Busy, "There is no command %q. :help lists them.", name)
		}
		return nil
	})
	var names []string
	for _, b := range bindings() {
		names = append(names, b.command)
	}
	p.input.ShowSuggestions = true
	p.input.SetSuggestions(names)
	m.show(p)
	return nil
}
