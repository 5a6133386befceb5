package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui/theme"
)

const labelWidth = 12

// fact is a labelled value, which wraps under itself.
func fact(label string, value cell, width int) []string {
	lines := paragraph(value.style, value.text, width-labelWidth-4)
	for i := range lines {
		lines[i], label = " "+theme.Dim.Render(fit(label, labelWidth))+lines[i], ""
	}
	return lines
}

func (m *model) sessionBox(width, height int) string {
	c := m.selectedSession()
	if c == nil {
		return box(theme.Strong.Render("Welcome"), theme.Dim, width, height, indented(m.welcome(width-4)))
	}
	lines := fact("Id", plain(c.ID), width)
	if c.URL != "" && c.Live() && c.State == session.Running {
		lines = append(lines, fact("Web", cell{c.URL, theme.Accent}, width)...)
	}
	if c.State == session.Running && !c.heard.IsZero() {
		capacity := fmt.Sprintf("%s, %d of %s in use, Flink %s", text.Count(c.capacity.TaskManagers, "TaskManager"),
			c.capacity.Slots-c.capacity.FreeSlots, text.Count(c.capacity.Slots, "slot"), c.capacity.Version)
		lines = append(lines, fact("Capacity", plain(capacity), width)...)
	}
	if c.Live() && c.Kind != session.Remote {
		fate := text.Either(m.tenancy.owns(c.ID), "stopped, unless it has jobs", "keeps running")
		lines = append(lines, fact("On quit", plain(fate), width)...)
	}
	if style, _ := theme.State(c.State); !c.Live() {
		lines = append(lines, fact("Ended", cell{strings.TrimSuffix(c.State+": "+c.Reason, ": "), style}, width)...)
	} else if c.Reason != "" {
		lines = append(lines, fact("Waits", cell{c.Reason, style}, width)...)
	}
	if c.start != nil {
		lines = append(append(lines, ""), indented(timeline(c.start, width-4))...)
	}
	return box(theme.Strong.Render("Session")+" "+text.Line(c.Name), theme.Dim, width, height, lines)
}

func (m *model) welcome(width int) []string {
	if m.listErr != nil {
		return slices.Concat([]string{""}, paragraph(theme.Bad, m.listErr.Error(), width), paragraph(theme.Plain, advice.Of(m.listErr), width))
	}
	where := text.Either(m.machine.hadoop, "on YARN", "on this machine, since no Hadoop is configured")
	key := theme.Key.Render
	lines := []string{"", key("n") + "  starts a Flink session " + where + ".", key("r") + "  runs a jar in it.", key("?") + "  shows every key."}
	if m.machine.noFlink {
		lines = append(lines, "", theme.Busy.Render("Flink is not installed. n offers to install it."))
	}
	return wrap(strings.Join(lines, "\n"), width)
}

func timeline(t *task, width int) []string {
	var lines []string
	for _, s := range t.steps {
		mark, end := theme.Good.Render("✓"), s.end
		if s.failed {
			mark = theme.Bad.Render("✗")
		} else if end.IsZero() {
			mark, end = spinner(), time.Now()
		}
		lines = append(lines, mark+" "+theme.Dim.Render(fmt.Sprintf("%5.1fs", end.Sub(s.start).Seconds()))+" "+fit(text.Line(s.text), width-9))
	}
	if bar := transferBar(t); bar != "" {
		lines = append(lines, "         "+bar)
	}
	if t.reason != "" {
		for _, line := range paragraph(theme.Busy, t.reason, width-9) {
			lines = append(lines, "         "+line)
		}
	}
	return lines
}

func (m *model) jobBox(job submit.Job, width, height int) string {
	title := theme.Strong.Render("Job") + " " + text.Line(job.Name) + " " + theme.Dim.Render(job.ID)
	d := m.detail
	if !job.Session.Live() {
		return box(title, theme.Dim, width, height, indented(paragraph(theme.Dim, "\nIts session has ended. R restores it from a snapshot, and l shows the logs.", width-4)))
	}
	if d.jobID != job.ID || !d.loaded {
		return box(title, theme.Dim, width, height, []string{"", " " + theme.Dim.Render("Asking the JobManager…")})
	}
	facts := fact("Checkpoint", checkpointSummary(d.checkpoints), width)
	if savepoint := d.checkpoints.Latest.Savepoint; savepoint != nil {
		facts = append(facts, fact("Savepoint", plain(text.Age(time.Since(savepoint.Time.Time()))+" ago, "+savepoint.Path), width)...)
	}
	if job.Starved() {
		facts = append(facts, fact("Waits", cell{fmt.Sprintf("for a TaskManager: %d of %d tasks have no slot. w explains.", job.Tasks.Scheduled, job.Tasks.Total), theme.Busy}, width)...)
	}
	if len(d.failures) > 0 {
		last := d.failures[0]
		failure := fact("Failure", cell{text.Age(time.Since(last.Time.Time())) + " ago: " + flinkrest.Cause(last.Trace), theme.Bad}, width)
		facts = append(facts, failure[:min(3, len(failure))]...)
	}
	operators := &table{
		columns: []column{{"OPERATOR", 0, 0}, {"STATE", 12, 0}, {"TASKS", 7, 0}, {"RECEIVED", 10, 70}, {"SENT", 10, 70}},
		count:   len(d.vertices), selected: -1,
		row: func(i int) []cell {
			v := d.vertices[i]
			style, _ := theme.State(v.Status)
			return []cell{
				plain(strings.ReplaceAll(v.Name, "->", "→")), {v.Status, style}, plain(fmt.Sprintf("%d/%d", v.Tasks["RUNNING"], v.Parallelism)),
				dim(fmt.Sprint(v.Metrics.In)), dim(fmt.Sprint(v.Metrics.Out)),
			}
		},
	}
	return box(title, theme.Dim, width, height, slices.Concat(operators.lines(width-2, height-3-len(facts)), []string{""}, facts))
}

func checkpointSummary(c flinkrest.Checkpoints) cell {
	latest := c.Latest.Completed
	if latest == nil {
		return cell{strings.TrimSuffix(fmt.Sprintf("none, %d failed", c.Counts.Failed), ", 0 failed"), theme.Dim}
	}
	return plain(fmt.Sprintf("#%d, %s ago, %s; %d completed, %d failed", latest.ID, text.Age(time.Since(latest.Time.Time())), text.Bytes(latest.Size), c.Counts.Completed, c.Counts.Failed))
}

func (m *model) activityBox(width, height int) string {
	var lines []string
	for _, e := range m.tasks.activity[max(0, len(m.tasks.activity)-height):] {
		lines = append(lines, fact(e.time.Format(time.TimeOnly), cell{e.text, e.style}, width)...)
	}
	if len(lines) == 0 {
		lines = []string{"", " " + theme.Dim.Render("What you do here, and what comes of it, is listed in this pane.")}
	}
	return box(theme.Strong.Render("Activity"), theme.Dim, width, height, lines[max(0, len(lines)-height+2):])
}
