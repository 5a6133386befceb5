package tui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/session"
	"flinkctl/submit"
)

// effect is how background work changes the model: it returns one, and Update applies it. The work
// itself never touches the model.
type effect func(*model) tea.Cmd

func async(work func() effect) tea.Cmd { return func() tea.Msg { return work() } }

// overlay is a form, a question or a page, which gets the keys while it is open.
type overlay interface {
	press(m *model, key tea.KeyMsg) tea.Cmd
	view(m *model) string
	hints() []hint
}

// screen is an overlay that takes the place of all panes, and has its own status line.
type screen interface {
	overlay
	status() string
}

type pane int

const (
	sessionsPane pane = iota
	jobsPane
)

type model struct {
	options  Options
	jobs     *submit.Manager
	sessions *session.Manager
	polling  context.Context // ends with the screen
	send     func(effect)

	fleet
	machine machine
	tasks   *tasks
	tenancy *tenancy

	width, height    int
	focus            pane
	sessionID, jobID string // the selection
	// steered means that the user has moved the focus, so that arriving jobs no longer take it.
	steered bool
	filter  [2]string // by pane
	overlay overlay
	message message

	quitting     bool
	farewell     *farewell // nil unless the user chose to leave
	startFailure error
}

func newModel(polling, work context.Context, options Options) *model {
	m := &model{
		options: options, jobs: options.Jobs, sessions: options.Jobs.Sessions, polling: polling,
		fleet: fleet{clusters: map[string]*cluster{}}, tasks: newTasks(work), tenancy: newTenancy(), width: 80, height: 24,
	}
	if options.Open.ID != "" {
		m.adopt(options.Open)
		m.sessionID = options.Open.ID
	}
	return m
}

type tick struct{}

func (m *model) Init() tea.Cmd {
	if m.options.Start != nil {
		m.startPlanned(m.options.Start, true)
	}
	return tea.Batch(m.surveyMachine(), func() tea.Msg { return tick{} })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.width, m.height = msg.Width, msg.Height
		}
	case tea.KeyMsg:
		cmd = m.pressAll(msg)
	case effect:
		cmd = msg(m)
	case tick:
		interval := time.Second
		if len(m.tasks.running()) > 0 {
			interval = spinnerInterval
		}
		cmd = tea.Batch(m.poll(), tea.Tick(interval, func(time.Time) tea.Msg { return tick{} }))
	}
	m.keepSelection()
	return m, cmd
}

// pressAll splits keys that arrived together, as they do over a slow link. Pasted text is never taken for keys.
func (m *model) pressAll(keys tea.KeyMsg) tea.Cmd {
	if keys.Paste {
		switch m.overlay.(type) {
		case *form, *prompt:
		default:
			return nil
		}
	}
	if keys.Type != tea.KeyRunes || keys.Paste {
		return m.press(keys)
	}
	var cmds []tea.Cmd
	for i, r := range keys.Runes {
		if keys.Alt && i == 0 { // Esc, and a key hard on its heels
			cmds = append(cmds, m.press(tea.KeyMsg{Type: tea.KeyEsc}))
		}
		cmds = append(cmds, m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
	}
	return tea.Batch(cmds...)
}

func (m *model) press(key tea.KeyMsg) tea.Cmd {
	if key.Type == tea.KeyCtrlJ { // Enter, as some terminals send it
		key.Type = tea.KeyEnter
	}
	m.keepSelection()
	if _, asking := m.overlay.(*question); key.Type == tea.KeyCtrlC && !asking {
		m.show(nil)
	}
	if m.overlay != nil {
		return m.overlay.press(m, key)
	}
	return m.dispatch(key.String())
}

// show opens an overlay in place of the current one, or with nil closes that.
func (m *model) show(o overlay) {
	if closer, ok := m.overlay.(interface{ close() }); ok {
		closer.close()
	}
	m.overlay = o
}
