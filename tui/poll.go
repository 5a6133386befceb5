package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"flinkctl/internal/flinkrest"
	"flinkctl/session"
)

// How often things are asked for. The clock ticks once a second, hence the odd figure.
const (
	selectedInterval = 900 * time.Millisecond
	listInterval     = 5 * time.Second
	// Ended applications can be thousands, so only some listings include them.
	endedInterval = time.Minute
	endedWithin   = 24 * time.Hour
	// A session that ended before the user's eyes stays on screen so long.
	lingering = time.Hour
)

// spaced is the interval at which count things take one turn each, within bounds.
func spaced(count int, turn, least, most time.Duration) time.Duration {
	return min(max(time.Duration(count)*turn, least), most)
}

// schedule spaces the requests for one thing, and never has two under way.
type schedule struct {
	busy    bool
	last    time.Time
	hurried bool // the next is due at once
}

func (s *schedule) due(interval time.Duration) bool {
	if s.busy || !s.hurried && time.Since(s.last) < interval {
		return false
	}
	s.busy, s.hurried, s.last = true, false, time.Now()
	return true
}

// poll asks for whatever is due. Each answer comes by itself, so a hung JobManager delays no other.
func (m *model) poll() tea.Cmd {
	var cmds []tea.Cmd
	if m.options.Open.Kind != session.Remote && m.listing.due(listInterval) {
		cmds = append(cmds, m.pollListing())
	}
	selected := m.selectedSession()
	if selected != nil {
		cmds = append(cmds, m.pollCluster(selected, selectedInterval, true))
	}
	if _, covered := m.overlay.(screen); !covered {
		cmds = append(append(cmds, m.pollOnScreen()...), m.pollDetail()...)
		if m.listed && m.machine.hadoop && (m.page == queuesPage || selected != nil && selected.Kind == session.YARN) {
			cmds = append(cmds, m.pollQueues())
		}
	}
	interval := spaced(m.liveClusters, 100*time.Millisecond, listInterval, time.Minute)
	for _, c := range m.clusters {
		if silent := c.silent(); silent != c.wasSilent { // an answer becomes overdue with no event
			c.wasSilent, m.changed = silent, true
		}
		if m.follows(c) || c.unlisted {
			if cmd := m.pollCluster(c, interval, false); cmd != nil {
				cmds = append(cmds, cmd)
			}
		}
	}
	return tea.Batch(cmds...)
}

// pollOnScreen asks more, and more often, about the rows that can be seen.
func (m *model) pollOnScreen() (cmds []tea.Cmd) {
	m.list().state().scroll(max(m.layout().list-3, 0))
	switch m.page {
	case sessionsPage:
		rows := m.sessionList.onScreen()
		interval := spaced(len(rows), 250*time.Millisecond, flinkrest.CacheLife, listInterval)
		for _, c := range rows {
			cmds = append(cmds, m.pollCluster(c, interval, false), m.pollCapacity(c, interval))
		}
	case jobsPage:
		rows := m.jobList.onScreen()
		interval := spaced(len(rows), time.Second, flinkrest.CacheLife, 10*time.Second)
		for _, row := range rows {
			cmds = append(cmds, m.pollCluster(row.in, min(interval, listInterval), false), m.pollVitals(row, interval))
		}
		if row, ok := m.jobList.current(); ok {
			cmds = append(cmds, m.pollVitals(row, flinkrest.CacheLife))
		}
		cmds = append(cmds, m.pollForOrder()...)
	}
	return cmds
}

// pollForOrder measures the rows that are off screen too, a few at a time, while the order rests on that.
func (m *model) pollForOrder() (cmds []tea.Cmd) {
	const atOnce = 16
	if !m.sortedByVitals() {
		return nil
	}
	busy, interval := 0, spaced(m.jobList.count, 100*time.Millisecond, 30*time.Second, time.Hour)
	for _, row := range m.jobList.rows {
		if row.schedule.busy && time.Since(row.schedule.last) < time.Second {
			busy++
		}
	}
	for _, row := range m.jobList.rows {
		if busy+len(cmds) >= atOnce {
			break
		}
		if cmd := m.pollVitals(row, interval); cmd != nil {
			cmds = append(cmds, cmd)
		}
	}
	return cmds
}

// refresh has the next poll ask about a session whatever its schedule says.
func (m *model) refresh(c *cluster) tea.Cmd {
	if c != nil {
		c.schedule.hurried, c.sizing.hurried = true, true
	}
	m.settle()
	return m.poll()
}

// relocate asks YARN about a session that has just been stopped, ahead of the next listing.
func (m *model) relocate(id string) tea.Cmd {
	if c := m.clusters[id]; c != nil {
		c.unlisted, c.locating.hurried = true, true
	}
	return m.refresh(m.clusters[id])
}
