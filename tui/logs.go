package tui

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/tui/theme"
)

// The view holds the end of a log, and the start of each line, so that it stays quick on any log.
const (
	maxLogLines   = 30_000
	maxLogColumns = 2000
	logBatch      = 2000
)

type level int

const (
	anyLevel level = iota
	warning
	severe
)

type logLine struct {
	text  string
	level level // a stack trace has that of the line before it
}

var logHead = regexp.MustCompile(`^\S+ \S+ +(?:\[[^]]*\] +)?(TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b`)

func parseLogLine(raw []byte, before level) logLine {
	shown := text.LogLine(raw)
	line := logLine{strings.ReplaceAll(shown, "\t", "    "), before}
	if head := logHead.FindStringSubmatch(shown[:min(len(shown), 120)]); head != nil {
		line.level = map[string]level{"WARN": warning, "ERROR": severe, "FATAL": severe}[head[1]]
	}
	return line
}

type logView struct {
	session session.Session
	query   session.LogQuery
	stop    context.CancelFunc
	reading int // tells the current query's batches from an earlier one's

	lines   []logLine
	loaded  bool
	problem error

	least     level
	top, left int // the first visible line among those shown, and column
	following bool
	search    string
	typing    *prompt
	remark    string
}

func (m *model) openLogs() tea.Cmd {
	v := &logView{session: m.selectedSession().Session, query: session.LogQuery{Container: session.JobManagerLogs, File: "log", Tail: maxLogLines, Clip: maxLogColumns, Follow: true}}
	m.show(v)
	return v.read(m)
}

func (v *logView) close() {
	if v.stop != nil {
		v.stop()
	}
}

func (v *logView) read(m *model) tea.Cmd {
	v.close()
	ctx, stop := context.WithCancel(m.polling)
	v.reading++
	v.stop, v.lines, v.loaded, v.problem, v.following = stop, nil, false, nil, true
	sessions, send, s, query, reading := m.sessions, m.send, v.session, v.query, v.reading
	deliver := func(batch []logLine, err error) effect {
		return func(*model) tea.Cmd {
			if v.reading == reading {
				v.add(batch)
				v.loaded, v.problem = true, err
			}
			return nil
		}
	}
	return async(func() effect {
		var batch []logLine
		var last logLine
		container := ""
		err := sessions.ReadLogs(ctx, s, query, func(line session.LogLine) error {
			if !line.CaughtUp {
				if line.Container != container && query.Container != session.JobManagerLogs {
					container, batch = line.Container, append(batch, logLine{text: "==> " + text.Line(line.Container) + " <=="})
				}
				last = parseLogLine(line.Text, last.level)
				batch = append(batch, last)
			}
			if len(batch) >= logBatch || line.CaughtUp {
				send(deliver(batch, nil))
				batch = nil
			}
			return nil
		})
		return deliver(batch, err)
	})
}

func (v *logView) add(batch []logLine) {
	v.lines = append(v.lines, batch...)
	if excess := len(v.lines) - maxLogLines; excess > logBatch {
		for _, line := range v.lines[:excess] {
			if line.level >= v.least {
				v.top--
			}
		}
		v.lines = slices.Delete(v.lines, 0, excess)
	}
}

func (v *logView) shown() []logLine {
	if v.least == anyLevel {
		return v.lines
	}
	return slices.DeleteFunc(slices.Clone(v.lines), func(line logLine) bool { return line.level < v.least })
}

// jump scrolls to the first line from start, in the given direction, that is wanted.
func (v *logView) jump(start, direction int, wanted func(logLine) bool, ifNone string) {
	lines := v.shown()
	for i := start; i >= 0 && i < len(lines); i += direction {
		if wanted(lines[i]) {
			v.top, v.following = i, false
			return
		}
	}
	v.remark = ifNone
}

func (v *logView) find(start, direction int) {
	needle := strings.ToLower(v.search)
	v.jump(start, direction, func(line logLine) bool { return strings.Contains(strings.ToLower(line.text), needle) }, "No more matches.")
}

func (v *logView) press(m *model, key tea.KeyMsg) tea.Cmd {
	if v.remark = ""; v.typing != nil {
		v.typing.input, _ = v.typing.input.Update(key)
		if key.Type == tea.KeyEnter {
			v.search = v.typing.input.Value()
			v.find(0, 1)
		}
		if key.Type == tea.KeyEnter || key.Type == tea.KeyEsc {
			v.typing = nil
		}
		return nil
	}
	page := m.height - 6
	if by, scrolls := map[string]int{"j": 1, "down": 1, "k": -1, "up": -1, "pgdown": page, " ": page, "pgup": -page, "g": -maxLogLines * 2, "home": -maxLogLines * 2}[key.String()]; scrolls {
		v.top, v.following = max(v.top+by, 0), false
	}
	switch key.String() {
	case "esc", "q":
		m.show(nil)
	case "right":
		v.left = min(v.left+24, maxLogColumns)
	case "left":
		v.left = max(v.left-24, 0)
	case "G", "end":
		v.following = true
	case "f":
		v.following = !v.following
	case "/":
		v.typing = newPrompt("/", "", nil)
	case "n":
		v.find(v.top+1, 1)
	case "N":
		v.find(v.top-1, -1)
	case "v":
		v.least, v.following = (v.least+1)%(severe+1), true
	case "e":
		v.jump(0, 1, func(line logLine) bool { return line.level == severe || javaException.MatchString(line.text) }, "No errors.")
	case "t":
		v.query.Container = text.Either(v.query.Container == session.JobManagerLogs, session.TaskManagerLogs, session.JobManagerLogs)
		return v.read(m)
	case "o":
		v.query.File = map[string]string{"log": "out", "out": "log"}[v.query.File]
		return v.read(m)
	}
	return nil
}

var javaException = regexp.MustCompile(`^[a-z][\w.]+\.\w*(Exception|Error)\b`)

// padding is what Flink's default layout puts between a line's level and its message.
var padding = regexp.MustCompile(`^\S+ (\S+ \w+ +)(?:[\w$]+\.)*([\w$]+) +\[\] - `)

func (v *logView) view(m *model) string {
	lines, room := v.shown(), m.height-5
	if v.top = min(max(v.top, 0), max(len(lines)-1, 0)); v.following {
		v.top = max(len(lines)-room, 0)
	}
	var rows []string
	for _, line := range lines[v.top:min(len(lines), v.top+room)] {
		visible := padding.ReplaceAllString(line.text, "$1$2 ")
		visible = ansi.Cut(visible, v.left, v.left+m.width)
		rows = append(rows, v.highlight(visible, []lipgloss.Style{theme.Plain, theme.Busy, theme.Bad}[line.level]))
	}
	switch {
	case v.problem != nil && len(lines) == 0:
		rows = indented(paragraph(theme.Bad, "\n"+v.problem.Error(), m.width-4))
	case len(lines) == 0:
		rows = []string{"", " " + theme.Dim.Render(text.Either(v.loaded, "Nothing here.", "Fetching the log…"))}
	}
	title := theme.Strong.Render("Logs") + " " + text.Line(v.session.Name) + " " + theme.Dim.Render(v.query.Container+"."+v.query.File)
	return box(title, theme.Accent, m.width, m.height-3, rows)
}

func (v *logView) highlight(line string, style lipgloss.Style) string {
	if v.search == "" {
		return style.Render(line)
	}
	at := regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(v.search, ""))).FindStringIndex(line)
	if at == nil {
		return style.Render(line)
	}
	return style.Render(line[:at[0]]) + theme.Selected.Render(line[at[0]:at[1]]) + style.Render(line[at[1]:])
}

func (v *logView) status() string {
	if v.typing != nil {
		return v.typing.input.View()
	}
	count := len(v.shown())
	parts := []string{fmt.Sprintf("line %d of %d", min(v.top+1, count), count), []string{"all levels", "warnings and errors", "errors only"}[v.least]}
	if len(v.lines) >= maxLogLines {
		parts[0] += " (the last of more)"
	}
	if v.following && v.session.Live() {
		parts = append(parts, "following")
	}
	return theme.Dim.Render(strings.Join(parts, " · ")) + "  " + theme.Busy.Render(v.remark)
}

func (v *logView) hints() []hint {
	return []hint{
		{key: "f", label: "follow"}, {key: "/", label: "search"}, {key: "v", label: "level"}, {key: "e", label: "first error"},
		{key: "t", label: "JM/TM"}, {key: "o", label: "log/out"}, {key: "n/N", label: "next", idle: v.search == ""}, {key: "←/→", label: "pan"}, {key: "esc", label: "back"},
	}
}
