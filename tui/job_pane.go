package tui

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui/plot"
	"flinkctl/tui/theme"
)

func (m *model) jobPane(row *jobRow) pane {
	job, manager := row.job(), m.jobs
	p := pane{kind: "job", id: row.key, title: job.Name}
	if !job.Session.Live() {
		p.tabs = []tab{plainTab("", func(width int) []string {
			return notice(theme.Dim, "Its session has ended. R restores it from a snapshot, l shows the logs, and w says why.", width)
		})}
		return p
	}
	client := job.Session.Client()
	p.tabs = []tab{
		fetchedTab("Graph", flinkrest.CacheLife, func(ctx context.Context, _ []submit.Operator) ([]submit.Operator, error) {
			operators, err := submit.Graph(ctx, job)
			if err == nil {
				manager.Observe(ctx, []submit.Job{job})
			}
			return operators, err
		}, func(operators []submit.Operator, width, height int) []string {
			return drawGraph(row, operators, width, height)
		}),
		fetchedTab("Checkpoints", flinkrest.CacheLife, func(ctx context.Context, previous checkpointing) (checkpointing, error) {
			return fetchCheckpoints(ctx, job, previous)
		}, checkpointing.draw),
		fetchedTab("Exceptions", listInterval, func(ctx context.Context, _ []failure) ([]failure, error) {
			failures, err := client.Failures(ctx, job.ID)
			return summarise(failures), err
		}, drawFailures),
		fetchedTab("Settings", time.Minute, func(ctx context.Context, _ []setting) ([]setting, error) {
			own, err := client.JobSettings(ctx, job.ID)
			cluster, clusterErr := client.Config(ctx)
			return append(settingsOf("job", flinkconf.From("", own)), settingsOf("cluster", cluster)...), cmp.Or(err, clusterErr)
		}, drawSettings),
		m.logTab(job.Session, job.ID),
	}
	return p
}

// headline says in a line or two how a job fares.
func headline(row *jobRow, operators []submit.Operator, width int) []string {
	parts := []string{stateCell(row.Condition()).String() + text.When(row.stale(), theme.Busy.Render(" as of "+ago(row.seen)))}
	if lag := slices.MaxFunc(append(operators, submit.Operator{}), by(func(o submit.Operator) time.Duration { return o.Lag })).Lag; lag > 0 {
		parts = append(parts, "watermark lag "+text.Took(lag))
	}
	parts = append(parts, "in "+text.Line(row.in.Name), theme.Dim.Render("since "+row.Started.Format("Jan 2 15:04")), theme.Dim.Render(row.ID))
	for len(parts) > 1 && ansi.StringWidth(strings.Join(parts, " · ")) >= width {
		parts = parts[:len(parts)-1]
	}
	lines := []string{" " + strings.Join(parts, theme.Dim.Render(" · "))}
	if row.Starved() {
		waits := fmt.Sprintf("Flink calls it RUNNING, but %d of %d tasks have no slot. w says why.", row.Tasks.Scheduled, row.Tasks.Total)
		lines = append(lines, indented(paragraph(theme.Busy, waits, width-2))...)
	}
	return lines
}

func operatorName(o submit.Operator) string { return strings.ReplaceAll(o.Name, "->", "→") }

// pressure is the style for back pressure, at the levels that Flink calls low and high.
func pressure(share float64) theme.Style {
	switch {
	case share > 0.5:
		return theme.Bad
	case share > 0.1:
		return theme.Busy
	}
	return theme.Dim
}

func operatorBox(o submit.Operator, width int) []string {
	f := frame{border: theme.Dim, title: theme.Strong.Render(text.Line(operatorName(o))), foot: theme.Dim.Render(fmt.Sprint("×", o.Parallelism))}
	lines := []string{" " + stateCell(o.State).String()}
	if o.State != "RUNNING" {
		f.border = stateCell(o.State).style
	}
	if flow := o.Flow; flow != nil {
		label := func(brief, long string) string { return theme.Dim.Render(text.Either(width < 34, brief, long)) }
		lines = []string{
			" " + label("in ", "in ") + text.Rate(flow.In) + label(" out ", "/s  out ") + text.Rate(flow.Out) + label("", "/s"),
			" " + label("busy ", "busy ") + theme.Load(flow.Busy).Render(text.Percent(flow.Busy)) +
				label(" bp ", "  back pressure ") + pressure(flow.BackPressured).Render(text.Percent(flow.BackPressured)),
		}
		if f.border = theme.Load(flow.Busy); pressure(flow.BackPressured) != theme.Dim {
			f.border = pressure(flow.BackPressured)
		}
	}
	return f.around(width, plot.BoxHeight, lines)
}

// drawGraph has the graph as a table with lanes, which suits any job, and above it as a diagram if there is room.
func drawGraph(row *jobRow, operators []submit.Operator, width, height int) []string {
	lines := headline(row, operators, width)
	if len(operators) == 0 {
		return append(lines, notice(theme.Dim, "The JobManager has not built its graph yet.", width)...)
	}
	graph := make(plot.Graph, len(operators))
	for i, o := range operators {
		graph[i] = o.Inputs
	}
	room := height - len(lines) - min(len(operators), 3) - 1
	diagram := graph.Diagram(width-2, room, func(node, width int) []string { return operatorBox(operators[node], width) }, theme.Accent.Render)
	if len(diagram) > 0 && height-len(lines)-len(diagram) >= len(operators)+3 {
		diagram = slices.Concat([]string{""}, diagram, []string{""})
	}
	lanes := graph.Lanes()
	return slices.Concat(lines, indented(diagram), table{
		columns: []column{
			{least: 12}, {title: "OPERATOR", least: 18}, {title: "STATE", spare: 3}, {title: "TASKS", right: true},
			{title: "IN/S", right: true}, {title: "OUT/S", spare: 2, right: true}, {title: "BUSY", right: true},
			{title: "BACK PRESSURE", brief: "BP", right: true}, {title: "WATERMARK LAG", brief: "LAG", spare: 1, right: true},
		},
		count: len(operators),
		row: func(i int) []cell {
			o := operators[i]
			cells := []cell{{lanes[i], theme.Accent}, plain(operatorName(o)), stateCell(o.State), plain(fmt.Sprintf("%d/%d", o.Running, o.Parallelism))}
			if f := o.Flow; f != nil {
				busy := cell{text.Percent(f.Busy), theme.Load(f.Busy)}
				if width >= narrowTable {
					busy = gauge(int64(1000*f.Busy), 1000, 10)
				}
				return append(cells, plain(text.Rate(f.In)), plain(text.Rate(f.Out)), busy, cell{text.Percent(f.BackPressured), pressure(f.BackPressured)}, plain(text.When(o.Lag != 0, text.Took(o.Lag))))
			}
			return cells
		},
	}.all(width))
}

type checkpointing struct {
	flinkrest.Checkpoints
	config flinkrest.CheckpointConfig
}

const maxCheckpoints = 100

// fetchCheckpoints adds to the history the earlier ones that the JobManager has since forgotten.
func fetchCheckpoints(ctx context.Context, job submit.Job, previous checkpointing) (now checkpointing, err error) {
	if !job.Initialised() {
		return now, nil
	}
	if now.Checkpoints, err = job.Session.Client().Checkpoints(ctx, job.ID); err != nil {
		return now, err
	}
	for _, old := range previous.History {
		if count := len(now.History); count > 0 && count < maxCheckpoints && old.ID < now.History[count-1].ID {
			now.History = append(now.History, old)
		}
	}
	if now.config = previous.config; now.config.Mode == "" {
		now.config, err = job.Session.Client().CheckpointConfig(ctx, job.ID)
	}
	return now, err
}

func millis(n int64) string { return text.Took(time.Duration(n) * time.Millisecond) }

func (c checkpointing) draw(width, height int) []string {
	if len(c.History) == 0 {
		return notice(theme.Dim, text.Either(c.config.Periodic(), "None yet. It takes one every "+millis(c.config.Interval)+".",
			"It takes no checkpoints, so a failure loses its state. Set execution.checkpointing.interval when you run it."), width)
	}
	failed := cell{fmt.Sprintf("%d failed", c.Counts.Failed), []theme.Style{theme.Dim, theme.Bad}[count(c.Counts.Failed > 0)]}
	lines := []string{fmt.Sprintf(" %d completed, %s", c.Counts.Completed, failed) + theme.Dim.Render(
		text.When(c.config.Periodic(), " · every "+millis(c.config.Interval))+text.Either(c.config.SurvivesCancel(), " · kept on cancel", " · discarded on cancel"))}
	var sizes, durations []float64
	for _, checkpoint := range slices.Backward(c.History) {
		if checkpoint.Status == "COMPLETED" {
			sizes, durations = append(sizes, float64(checkpoint.Size)), append(durations, float64(checkpoint.Took))
		}
	}
	if len(sizes) > 0 {
		half, tall := (width-2)/2, min(max((height-3)/2, 2), 10)
		lines = append(lines, indented(beside(chart("Size", sizes, text.Size, theme.Accent, half-2, tall), half, chart("Duration", durations, millis, theme.Other, half-2, tall)))...)
	}
	return append(lines, table{
		columns: []column{{title: "ID", right: true}, {title: "STATUS"}, {title: "AGE", right: true}, {title: "TOOK", right: true}, {title: "SIZE", right: true}, {least: 10, tail: true}},
		count:   len(c.History),
		row: func(i int) []cell {
			k := c.History[i]
			note := dim(text.When(k.Savepoint, "savepoint ") + text.When(!strings.HasPrefix(k.Path, "<"), k.Path))
			if k.Failure != "" {
				note = cell{ansi.Truncate(text.Line(k.Failure), width-42, "…"), theme.Bad}
			}
			return []cell{plain(fmt.Sprint(k.ID)), stateCell(k.Status), plain(text.Age(time.Since(k.Triggered.Time()))), plain(millis(k.Took)), plain(text.Size(k.Size)), note}
		},
	}.all(width)...)
}

func chart(title string, values []float64, unit func(int64) string, style theme.Style, width, height int) []string {
	const axis = 7
	lines, top := plot.Columns(values, max(width-axis, 1), height)
	for i := range lines {
		label := map[int]string{0: unit(int64(top)), height - 1: "0"}[i]
		lines[i] = theme.Dim.Render(fmt.Sprintf("%*s %s", axis-2, label, text.Either(label == "", "│", "┤"))) + style.Render(lines[i])
	}
	return append([]string{strings.Repeat(" ", axis) + theme.Strong.Render(title) + theme.Dim.Render(" last "+unit(int64(values[len(values)-1])))}, lines...)
}

// failure is a run of failures with one cause.
type failure struct {
	flinkrest.Failure          // the latest
	causes, frames    []string // innermost first
	times             int
	whole             []string // the latest run has its trace, ready to show
}

const maxTrace = 64 << 10

func summarise(history []flinkrest.Failure) (runs []failure) {
	for _, f := range history {
		causes := flinkrest.Causes(f.Trace)
		slices.Reverse(causes)
		if last := len(runs) - 1; last >= 0 && slices.Equal(runs[last].causes, causes) {
			runs[last].times++
			continue
		}
		run := failure{Failure: f, causes: causes, times: 1}
		for line := range strings.Lines(f.Trace[max(0, strings.LastIndex(f.Trace, "\nCaused by: ")):]) {
			if strings.HasPrefix(line, "\tat ") && len(run.frames) < 5 {
				run.frames = append(run.frames, text.Line(strings.TrimSpace(line)))
			}
		}
		if len(runs) == 0 {
			run.whole = paragraph(theme.Dim, strings.TrimSpace(f.Trace[:min(len(f.Trace), maxTrace)]), maxLogColumns)
		}
		runs = append(runs, run)
	}
	return runs
}

func drawFailures(runs []failure, width, _ int) (lines []string) {
	if len(runs) == 0 {
		return notice(theme.Dim, "It has not failed since this JobManager took it on.", width)
	}
	for _, run := range runs {
		lines = append(lines, theme.Strong.Render(ago(run.Time.Time())+text.When(run.times > 1, fmt.Sprintf(", %d times", run.times)))+
			theme.Dim.Render(text.Line(text.When(run.Task != "", " in "+strings.ReplaceAll(run.Task, "->", "→"))+text.When(run.TaskManager != "", " on "+run.TaskManager))))
		for i, cause := range run.causes {
			if i > 0 {
				lines = append(lines, paragraph(theme.Plain, "which led to "+cause, width-2)...)
				continue
			}
			lines = append(lines, paragraph(theme.Bad, cause, width-2)...)
			for _, frame := range run.frames {
				lines = append(lines, "  "+theme.Dim.Render(frame))
			}
		}
		lines = append(lines, "")
	}
	lines = append(lines, theme.Strong.Render("The whole of the latest"))
	return indented(append(lines, runs[0].whole...))
}

type setting struct{ of, key, value string }

func settingsOf(owner string, config flinkconf.Config) (settings []setting) {
	masked := config.Masked()
	for _, key := range config.Keys() {
		settings = append(settings, setting{owner, key, masked[key]})
	}
	return settings
}

func drawSettings(settings []setting, width, _ int) []string {
	return table{
		columns: []column{{title: "OF"}, {title: "KEY", least: width / 2}, {title: "VALUE", least: 10}}, count: len(settings),
		row: func(i int) []cell {
			return []cell{dim(settings[i].of), {settings[i].key, theme.Accent}, plain(settings[i].value)}
		},
	}.all(width)
}

// logTab is the latest lines of a JobManager's log that have the given word, newest first.
func (m *model) logTab(s session.Session, word string) tab {
	const searched, kept = 5000, 200
	sessions := m.sessions
	return fetchedTab("Logs", 2*listInterval, func(ctx context.Context, _ []logLine) (lines []logLine, err error) {
		err = sessions.ReadLogs(ctx, s, session.LogQuery{Container: session.JobManagerLogs, File: "log", Tail: searched, Clip: 500}, func(line session.LogLine) error {
			if bytes.Contains(line.Text, []byte(word)) && logHead.Match(line.Text) {
				lines = append(lines, parseLogLine(line.Text, anyLevel))
			}
			return nil
		})
		slices.Reverse(lines)
		lines = slices.Clone(lines[:min(len(lines), kept)])
		for i := range lines {
			lines[i].text = padding.ReplaceAllString(lines[i].text, "$1")
		}
		return lines, err
	}, func(lines []logLine, width, _ int) []string {
		rows := []string{theme.Dim.Render(text.Either(len(lines) == 0, "The end of the JobManager's log does not mention it.", "From the JobManager, newest first.") + " l opens all logs.")}
		for _, line := range lines {
			rows = append(rows, line.level.style().Render(line.text))
		}
		return indented(rows)
	})
}
