package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"flinkctl/internal/flinkrest"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/tui/theme"
)

func (m *model) sessionPane(c *cluster) pane {
	s, sessions := c.Session, m.sessions
	overview := fetchedTab("Overview", time.Minute, func(ctx context.Context, _ cell) (cell, error) {
		staged, err := sessions.Staged(ctx, s)
		if err != nil {
			return cell{firstLine(err), theme.Busy}, nil // the rest of the overview stands
		}
		_, _, dir := hadoopconf.SplitURL(staged.Path)
		return plain(text.When(staged.Path != "", text.Bytes(staged.Size)+" in "+dir)), nil
	}, func(staging cell, width, _ int) []string { return m.drawOverview(c, staging, width) })
	overview.early = true
	workers := fetchedTab("TaskManagers", flinkrest.CacheLife, func(ctx context.Context, _ []flinkrest.TaskManager) ([]flinkrest.TaskManager, error) {
		return s.TaskManagers(ctx)
	}, func(all []flinkrest.TaskManager, width, _ int) []string {
		if len(all) == 0 {
			return notice(theme.Dim, "None just now. They come when a job needs slots"+text.Either(s.Kind == session.Local, ", and + adds one.", "."), width)
		}
		return workerTable(all).all(width)
	})
	startUp := fetchedTab("Start-up", 20*time.Second, func(ctx context.Context, _ timeline) (timeline, error) {
		milestones, err := sessions.Timeline(ctx, s)
		return timeline{milestones, err}, nil
	}, timeline.draw)
	settings := fetchedTab("Settings", time.Minute, func(ctx context.Context, _ []setting) ([]setting, error) {
		config, err := s.Client().Config(ctx)
		return settingsOf("cluster", config), err
	}, drawSettings)

	for _, t := range []*tab{&workers, &settings} {
		if s.State != session.Running {
			*t = plainTab(t.name, func(width int) []string {
				return notice(theme.Dim, text.Either(s.Live(), "Its JobManager does not run yet.", "The session has ended."), width)
			})
		}
	}
	if c.starting() {
		overview.fetch, startUp = nil, plainTab(startUp.name, func(width int) []string { return indented(steps(c.start, width-2)) })
	}
	return pane{kind: "session", id: s.ID + s.State, title: s.Name, tabs: []tab{overview, workers, startUp, settings}}
}

func (m *model) drawOverview(c *cluster, staging cell, width int) (lines []string) {
	add := func(label string, value cell) {
		if value.text != "" {
			lines = append(lines, fact(label, value, width)...)
		}
	}
	style := stateCell(c.condition()).style
	switch {
	case !c.Live():
		add("Ended", cell{strings.TrimSuffix(c.State+": "+c.Reason, ": "), style})
	case c.silent() && c.silence != nil:
		add("Silent", cell{firstLine(c.silence) + text.When(!c.heard.IsZero(), "; last heard "+ago(c.heard)), style})
	default:
		add("Waits", cell{c.Reason, style})
	}
	add("Warning", cell{c.TokenWarning(), theme.Busy})
	add("Id", plain(c.ID))
	if c.State == session.Running {
		add("Web", cell{c.URL + text.When(c.Client().Detoured(), " (reached only through YARN's proxy)"), theme.Accent})
	}
	if size := c.capacity; size.Version != "" {
		add("Capacity", plain(fmt.Sprintf("%s, %d of %s in use, Flink %s", text.Count(size.TaskManagers, "TaskManager"), size.Slots-size.FreeSlots, text.Count(size.Slots, "slot"), size.Version)))
	}
	if c.Live() && !c.heard.IsZero() {
		add("Jobs", jobsOf(c))
	}
	add("Staging", staging)
	if c.Kind == session.YARN && c.mine && m.listed {
		add("Properties", m.propertiesFact(c))
	}
	if c.Live() && c.Kind != session.Remote {
		add("On quit", plain(text.Either(m.tenancy.owns(c.ID), "stopped, unless it has jobs", "keeps running")))
	}
	if c.start != nil {
		lines = append(append(lines, ""), indented(steps(c.start, width-2))...)
	}
	return lines
}

func jobsOf(c *cluster) cell {
	var names []string
	for _, row := range c.jobs {
		if row.live() && len(names) < 12 {
			names = append(names, row.Name)
		}
	}
	if len(names) == 0 {
		return dim(text.Either(len(c.jobs) == 0, "No jobs yet.", "None is live.") + " Press r to run a jar.")
	}
	return plain(strings.Join(names, ", ") + text.When(c.liveJobs() > len(names), ", …"))
}

func (m *model) propertiesFact(c *cluster) cell {
	switch named := m.clusters[m.propertiesRef]; {
	case m.propertiesRef == "":
		return dim("there is no properties file")
	case named == c:
		return cell{"the properties file names this session", theme.Good}
	case named == nil || !named.Live():
		return cell{"the file names " + m.propertiesRef + ", which is not live", theme.Busy}
	default:
		return plain("the file names " + named.String())
	}
}

// steps shows how far a task has come.
func steps(t *task, width int) []string {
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

type timeline struct {
	milestones []session.Milestone
	gap        error // why the log's part is missing
}

// draw gives each milestone a bar for the time that it took to reach.
func (t timeline) draw(width, _ int) (lines []string) {
	const widthOfText = 46
	all, room := t.milestones, max(min(width-widthOfText, 60), 1)
	for i, milestone := range all {
		total := max(all[len(all)-1].Time.Sub(all[0].Time), 1)
		place := func(j int) int {
			return min(max(int(float64(room-1)*float64(all[j].Time.Sub(all[0].Time))/float64(total)), 0), room-1)
		}
		when, bar := milestone.Time.Format(time.TimeOnly), ""
		if i > 0 {
			when, bar = "+"+text.Took(milestone.Time.Sub(all[0].Time)), strings.Repeat(" ", place(i-1))+strings.Repeat("■", max(place(i)-place(i-1), 1))
		}
		lines = append(lines, " "+theme.Dim.Render(fmt.Sprintf("%8s", when))+"  "+fit(milestone.What, widthOfText-13)+theme.Accent.Render(bar))
	}
	if t.gap != nil {
		return append(lines, notice(theme.Dim, "The rest is in its log: "+firstLine(t.gap), width)...)
	}
	if len(lines) == 0 {
		return notice(theme.Dim, "Its log no longer holds its start.", width)
	}
	return lines
}

func workerTable(all []flinkrest.TaskManager) table {
	return table{
		columns: []column{
			{title: "TASKMANAGER", least: 18}, {title: "HOST", least: 10, spare: 4}, {title: "SLOTS", right: true}, {title: "MEMORY", spare: 1, right: true},
			{title: "HEAP"}, {title: "OF", spare: 2, right: true}, {title: "NETWORK", spare: 5}, {title: "MANAGED", spare: 6, right: true}, {title: "GC", right: true},
		},
		count: len(all),
		row: func(i int) []cell {
			t := all[i]
			times, took := t.GC()
			measured := t.Metrics.HeapMax > 0
			return []cell{
				plain(shortWorker(t.ID)), dim(t.Host()), plain(fmt.Sprintf("%d/%d", t.Slots-t.FreeSlots, t.Slots)), plain(text.Size(t.Memory.Process)),
				gauge(t.Metrics.HeapUsed, t.Metrics.HeapMax, 8), dim(text.When(measured, text.Size(t.Metrics.HeapMax))), gauge(t.Metrics.NetworkUsed, t.Metrics.NetworkMax, 8),
				dim(text.Size(t.Memory.Managed)), plain(text.When(measured, fmt.Sprintf("%d in %s", times, millis(took)))),
			}
		},
	}
}

// shortWorker keeps the end of a container's id, which is all that differs within an application.
func shortWorker(id string) string {
	if parts := strings.Split(id, "_"); parts[0] == "container" && len(parts) > 3 {
		return "container…" + strings.Join(parts[len(parts)-2:], "_")
	}
	return id
}

func (m *model) queuePane(q session.Queue) pane {
	sessions := m.sessions
	holders := fetchedTab("", 30*time.Second, func(ctx context.Context, _ []session.Tenant) ([]session.Tenant, error) {
		return sessions.WeighMasters(ctx, q.Tenants), nil
	}, func(weighed []session.Tenant, width, _ int) []string { return drawQueue(q, weighed, width) })
	holders.early = true
	return pane{id: fmt.Sprint(q.Path, len(q.Tenants), q.MastersUsed), title: q.Path, tabs: []tab{holders}}
}

func drawQueue(q session.Queue, weighed []session.Tenant, width int) []string {
	share := text.Either(q.Scheduler == "fair", "its steady fair share is ", "it is guaranteed ") + text.Megabytes(q.Share)
	masters := "YARN does not say how much they may hold"
	if q.MasterLimit > 0 {
		masters = fmt.Sprintf("%s of the %s that they may hold", text.Megabytes(q.MastersUsed), text.Megabytes(q.MasterLimit))
	}
	lines := slices.Concat(
		fact("Memory", plain(fmt.Sprintf("%s of at most %s; %s", text.Megabytes(q.Used), text.Megabytes(q.Limit), share)), width),
		fact("Masters", plain(masters), width),
	)
	if len(q.Tenants) == 0 {
		return append(lines, notice(theme.Dim, "No application that you may see is in this queue.", width)...)
	}
	master := map[string]int64{}
	for _, t := range weighed {
		master[t.ID] = t.MasterMB
	}
	return slices.Concat(lines, []string{""}, table{
		columns: []column{
			{title: "HELD BY", least: 14}, {title: "OWNER", least: 8}, {title: "TYPE", least: 8, spare: 2}, {title: "STATE"}, {title: "MEMORY", right: true},
			{title: "MASTER", right: true}, {title: "CONTAINERS", spare: 3, right: true}, {title: "ID", spare: 4}, {least: 20, spare: 5},
		},
		count: len(q.Tenants),
		row: func(i int) []cell {
			t := q.Tenants[i]
			return []cell{
				plain(t.Name), plain(t.User), dim(strings.TrimPrefix(t.Type, "Apache ")), stateCell(t.State), plain(text.Megabytes(t.UsedMB)),
				plain(cmp.Or(outOf(master[t.ID], 0).text, "-")), plain(fmt.Sprint(t.Containers)), dim(t.ID), {t.Reason, theme.Busy},
			}
		},
	}.all(width))
}
