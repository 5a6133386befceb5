package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"flinkctl/internal/advice"
	"flinkctl/internal/text"
	"flinkctl/tui/theme"
)

// question waits for one of its answers. Its target was captured when it was asked.
type question struct {
	title   string
	style   lipgloss.Style
	body    []cell
	answers []answer
}

type answer struct {
	keys, label string
	do          effect // nil only closes the question
}

var never = answer{"esc n enter q ctrl+c", "leave it", nil}

func (q *question) press(m *model, key tea.KeyMsg) tea.Cmd {
	for _, a := range q.answers {
		if slices.Contains(strings.Fields(a.keys), key.String()) {
			if m.show(nil); a.do != nil {
				return a.do(m)
			}
			break
		}
	}
	return nil
}

func (q *question) view(m *model) string {
	lines := []string{""}
	for _, part := range q.body {
		lines = append(lines, paragraph(part.style, part.text, m.dialogWidth()-2)...)
	}
	lines = append(lines[:min(len(lines), max(m.height-7-len(q.answers), 2))], "")
	for _, h := range q.hints() {
		lines = append(lines, theme.Key.Render(fit(h.key, 7))+h.label)
	}
	return m.dialog(q.title, q.style, append(lines, ""))
}

func (q *question) hints() []hint {
	hints := make([]hint, len(q.answers))
	for i, a := range q.answers {
		hints[i] = hint{key: strings.Fields(a.keys)[0], label: a.label}
	}
	return hints
}

// sheet is text to read. It may pop up unasked, so a key that is not its own closes it and goes on
// to the main screen.
type sheet struct {
	title  string
	style  lipgloss.Style
	text   string // safe and styled already
	scroll int
	long   bool
}

func styled(style lipgloss.Style, s string) string {
	return strings.Join(paragraph(style, s, 1<<20), "\n")
}

func errorSheet(title string, err error) *sheet {
	return &sheet{title: title, style: theme.Bad, text: strings.TrimSpace(styled(theme.Plain, err.Error()) + "\n\n" + styled(theme.Plain, advice.Of(err)))}
}

func (s *sheet) press(m *model, key tea.KeyMsg) tea.Cmd {
	switch name := key.String(); name {
	case "j", "down":
		s.scroll++
	case "k", "up":
		s.scroll = max(0, s.scroll-1)
	case "pgdown", " ":
		s.scroll += m.height / 2
	case "pgup":
		s.scroll = max(0, s.scroll-m.height/2)
	case "esc", "enter", "?":
		m.show(nil)
	default:
		m.show(nil)
		return m.dispatch(name)
	}
	return nil
}

func (s *sheet) view(m *model) string {
	lines, room := slices.Concat([]string{""}, wrap(s.text, m.dialogWidth()-2), []string{""}), m.height-5
	s.long, s.scroll = len(lines) > room, min(s.scroll, max(0, len(lines)-room))
	shown := lines[s.scroll:min(len(lines), s.scroll+room)]
	if s.scroll+room < len(lines) {
		shown[len(shown)-1] = theme.Dim.Render("↓ more")
	}
	return m.dialog(s.title, s.style, shown)
}

func (s *sheet) hints() []hint {
	return []hint{{key: "j/k", label: "scroll", idle: !s.long}, {key: "esc", label: "close"}}
}

// picker chooses one row of a table.
type picker struct {
	title string
	table
	pick func(m *model, row int) tea.Cmd
}

func (p *picker) press(m *model, key tea.KeyMsg) tea.Cmd {
	p.step(key.String())
	switch key.String() {
	case "enter":
		m.show(nil)
		return p.pick(m, p.selected)
	case "esc", "q":
		m.show(nil)
	}
	return nil
}

func (p *picker) view(m *model) string {
	p.focused = true
	return m.dialog(p.title, theme.Accent, slices.Concat([]string{""}, p.lines(m.dialogWidth()-2, m.height-8), []string{""}))
}

func (p *picker) hints() []hint {
	return []hint{{key: "j/k", label: "move"}, {key: "enter", label: "choose"}, {key: "esc", label: "close"}}
}

// prompt is one line of input in place of the status line.
type prompt struct {
	input   textinput.Model
	changed func(m *model, value string)
	entered func(m *model, value string) tea.Cmd
}

func newInput(value string) textinput.Model {
	input := textinput.New()
	input.Prompt, input.PlaceholderStyle, input.CompletionStyle = "", theme.Dim, theme.Dim
	input.Cursor.SetMode(cursor.CursorStatic)
	input.SetValue(value)
	return input
}

func newPrompt(mark, value string, entered func(*model, string) tea.Cmd) *prompt {
	p := &prompt{input: newInput(value), changed: func(*model, string) {}, entered: entered}
	p.input.Prompt, p.input.PromptStyle = mark, theme.Key
	p.input.Focus()
	return p
}

func (p *prompt) press(m *model, key tea.KeyMsg) tea.Cmd {
	switch key.Type {
	case tea.KeyEnter:
		m.show(nil)
		return p.entered(m, strings.TrimSpace(p.input.Value()))
	case tea.KeyEsc:
		m.show(nil)
		p.input.Reset()
	default:
		p.input, _ = p.input.Update(key)
	}
	p.changed(m, text.Line(p.input.Value()))
	return nil
}

func (p *prompt) view(*model) string { return p.input.View() }

func (p *prompt) hints() []hint {
	return []hint{{key: "enter", label: "done"}, {key: "esc", label: "clear"}}
}
