package tui

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/internal/advice"
	"flinkctl/internal/text"
	"flinkctl/tui/theme"
)

// field is a line of text or, if it has a switch label, something that is on or off.
type field struct {
	label    string
	input    textinput.Model
	fallback string // the value if it is left empty
	complete func(typed string) []string
	choices  []string

	switchLabel string
	on          bool
}

func textField(label, placeholder string) *field {
	f := &field{label: label, input: newInput("")}
	f.input.Placeholder = text.Line(placeholder)
	return f
}

// defaultField is one whose placeholder is also its value.
func defaultField(label, fallback string) *field {
	f := textField(label, fallback)
	f.fallback = fallback
	return f
}

func switchField(label, meaning string) *field {
	return &field{label: label, switchLabel: meaning, input: newInput("")}
}

func (f *field) value() string { return cmp.Or(strings.TrimSpace(f.input.Value()), f.fallback) }

func (f *field) suggest() {
	if f.complete != nil {
		f.choices = f.complete(f.input.Value())
	}
}

// tab completes as a shell does, and then cycles. It reports whether there was anything to do.
func (f *field) tab() bool {
	typed := f.input.Value()
	if len(f.choices) == 0 || len(f.choices) == 1 && f.choices[0] == typed {
		return false
	}
	common := f.choices[0]
	for _, choice := range f.choices {
		for !strings.HasPrefix(choice, common) {
			common = common[:len(common)-1]
		}
	}
	if common = strings.ToValidUTF8(common, ""); len(common) > len(typed) {
		f.input.SetValue(common)
		f.suggest()
	} else {
		f.input.SetValue(f.choices[(slices.Index(f.choices, typed)+1)%len(f.choices)])
	}
	f.input.CursorEnd()
	return true
}

// form is fields that Enter submits from anywhere. A submission that is refused leaves it open.
type form struct {
	title   string
	fields  []*field
	current int
	submit  func(m *model) (tea.Cmd, error)
	problem error
}

func (m *model) openForm(title string, fields []*field, submit func(m *model) (tea.Cmd, error)) *form {
	f := &form{title: title, fields: fields, submit: submit}
	f.goTo(0)
	m.show(f)
	return f
}

// reopen brings a form back with what was typed, and with why it did not work.
func (f *form) reopen(m *model, err error) {
	if m.overlay != nil {
		m.complain(f.title, err)
		return
	}
	f.problem = err
	m.say(theme.Bad, "%s", firstLine(err))
	m.show(f)
}

func (f *form) goTo(i int) {
	f.fields[f.current].input.Blur()
	f.current = (i + len(f.fields)) % len(f.fields)
	f.fields[f.current].input.Focus()
	f.fields[f.current].suggest()
}

func (f *form) press(m *model, key tea.KeyMsg) tea.Cmd {
	current := f.fields[f.current]
	switch key.String() {
	case "esc":
		m.show(nil)
	case "enter":
		cmd, err := f.submit(m)
		if f.problem = err; err == nil && m.overlay == f {
			m.show(nil)
		}
		return cmd
	case "tab":
		if !current.tab() {
			f.goTo(f.current + 1)
		}
	case "down":
		f.goTo(f.current + 1)
	case "up", "shift+tab":
		f.goTo(f.current - 1)
	default:
		if current.switchLabel != "" {
			current.on = current.on != (key.String() == " ")
			break
		}
		current.input, _ = current.input.Update(key)
		current.suggest()
	}
	return nil
}

const (
	formLabelWidth = 14
	shownChoices   = 3
)

func (f *form) view(m *model) string {
	width := m.dialogWidth() - 2
	lines := []string{""}
	for i, field := range f.fields {
		label := fit(field.label, formLabelWidth)
		if i == f.current {
			label = theme.Key.Render(label)
		}
		field.input.Width = width - formLabelWidth - 1
		value := field.input.View()
		if field.switchLabel != "" {
			value = text.Either(field.on, "[x] ", "[ ] ") + theme.Dim.Render(field.switchLabel)
		}
		lines = append(lines, label+value)
	}
	// The choices have lines of their own, so that the fields stay where they are.
	if slices.ContainsFunc(f.fields, func(f *field) bool { return f.complete != nil }) && f.problem == nil {
		lines = append(append(lines, ""), f.fields[f.current].choiceLines()...)
	}
	if f.problem != nil {
		lines = slices.Concat(lines, []string{""}, paragraph(theme.Bad, f.problem.Error(), width))
		if next := advice.Of(f.problem); next != "" {
			lines = append(lines, paragraph(theme.Plain, next, width)...)
		}
	}
	return m.dialog(f.title, theme.Accent, append(lines, ""))
}

func (f *field) choiceLines() []string {
	lines := make([]string, shownChoices)
	first := max(0, slices.Index(f.choices, f.input.Value())-shownChoices+1)
	for i, choice := range f.choices[first:min(len(f.choices), first+shownChoices)] {
		dir, name := filepath.Split(strings.TrimSuffix(choice, "/"))
		if len(dir) > 24 {
			dir = "…/"
		}
		label := text.When(i == 0, "Tab: "+text.Count(len(f.choices), "choice"))
		lines[i] = theme.Dim.Render(fit(label, formLabelWidth+2)+text.Line(dir)) + text.Line(name+text.When(strings.HasSuffix(choice, "/"), "/"))
	}
	return lines
}

func (f *form) hints() []hint {
	return []hint{
		{key: "enter", label: "go"}, {key: "↑/↓", label: "field"}, {key: "tab", label: "complete"},
		{key: "space", label: "switch", idle: f.fields[f.current].switchLabel == ""}, {key: "esc", label: "close"},
	}
}
