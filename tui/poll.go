package tui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/daemon"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/kerberos"
	"flinkctl/plugins"
	"flinkctl/session"
	"flinkctl/submit"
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

// machine is this machine's set-up.
type machine struct {
	flink   daemon.Installation
	noFlink bool
	hadoop  bool
	place   string
	user    string
	actions []plugins.Action

	identity kerberos.Identity
	loginErr error
}

func (m *model) surveyMachine() tea.Cmd {
	sessions := m.sessions
	return async(func() effect {
		flink, err := daemon.Find()
		hadoop, place, user := sessions.HasHadoop(), "local", sessions.User()
		if client, err := sessions.YARN(); err == nil {
			place = "YARN " + strings.Join(client.Addresses, ",")
		} else if hadoop {
			place = "YARN"
		}
		actions := append(sessions.Plugins.Actions(plugins.OnJob), sessions.Plugins.Actions(plugins.OnSession)...)
		identity, loginErr := sessions.Identity()
		return func(m *model) tea.Cmd {
			m.machine = machine{flink, errors.Is(err, daemon.ErrNoFlink), hadoop, place, user, actions, identity, loginErr}
			return nil
		}
	})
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
			if cmd := m.pollCluster(c, interval, c.unlisted); cmd != nil {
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

func (m *model) pollListing() tea.Cmd {
	sessions, own, asked := m.sessions, m.ownSessions, time.Now()
	var endedAfter time.Time
	if m.withEnded && time.Since(m.endedListed) > endedInterval {
		endedAfter = asked.Add(-endedWithin)
	}
	return m.inBackground(func(ctx context.Context) effect {
		identity, loginErr := sessions.Identity()
		survey, err := sessions.Survey(ctx, endedAfter)
		chosen, _ := sessions.Default()
		named, _ := sessions.FromProperties()
		user := sessions.User()
		mine := func(s session.Session) bool { return s.Kind != session.YARN || s.User == user }
		if err == nil {
			own.Store(new(slices.DeleteFunc(slices.Clone(survey.Sessions), func(s session.Session) bool { return !s.Live() || !mine(s) })))
		}
		return func(m *model) tea.Cmd {
			m.machine.identity, m.machine.loginErr, m.defaultRef, m.propertiesRef = identity, loginErr, chosen.Ref, named.Ref
			m.listing.busy, m.listed, m.listErr, m.changed = false, true, err, true
			if err == nil {
				if m.tenants, m.listHeard = survey.Tenants, time.Now(); !endedAfter.IsZero() {
					m.endedListed = asked
				}
				m.prune()
			}
			for _, s := range survey.Sessions {
				c := m.adopt(s)
				c.unlisted, c.mine = false, c.mine || mine(s)
				m.update(c, s, asked)
			}
			return nil
		}
	})
}

// prune runs before a whole listing is taken in. A session that this then lacks is asked about by itself.
func (m *model) prune() {
	for id, c := range m.clusters {
		if c.unlisted = c.Live(); !c.Live() && c != m.scope && time.Since(c.Ended) > endedWithin+lingering {
			delete(m.clusters, id)
		}
	}
}

func (m *model) pollQueues() tea.Cmd {
	interval := 6 * listInterval // for the header alone
	if m.page == queuesPage {
		interval = listInterval
	}
	if !m.queueing.due(interval) {
		return nil
	}
	sessions, tenants := m.sessions, m.tenants
	return m.inBackground(func(ctx context.Context) effect {
		queues, err := sessions.Queues(ctx, tenants)
		return func(m *model) tea.Cmd {
			if m.queueing.busy, m.queuesErr = false, err; err == nil {
				m.queues, m.queueHeard = queues, time.Now()
				m.queueList.fill(slices.Clone(queues))
			}
			return nil
		}
	})
}

// sighting is one poll of a session.
type sighting struct {
	session.Session
	jobs []submit.Job
	err  error
}

func afresh(ctx context.Context, sessions *session.Manager, s session.Session) (session.Session, error) {
	now, err := sessions.Get(ctx, s.ID)
	if errors.Is(err, session.ErrUnknown) {
		now, now.Name = session.Forgotten(s.ID), s.Name
	} else if err != nil {
		return s, err
	}
	return now, nil
}

// look asks where a session runs first, since another cluster may have taken over a dead one's port.
func look(ctx context.Context, sessions *session.Manager, s session.Session) sighting {
	s, _ = afresh(ctx, sessions, s)
	jobs, err := submit.Of(ctx, s)
	return sighting{s, jobs, err}
}

// pollCluster asks a JobManager for its jobs. The listing says where it runs, and YARN is asked again
// only if closely is set and something is amiss.
func (m *model) pollCluster(c *cluster, interval time.Duration, closely bool) tea.Cmd {
	if !c.Live() || c.starting() || !c.schedule.due(interval) {
		return nil
	}
	s, sessions, tenancy, gate, onScreen := c.Session, m.sessions, m.tenancy, m.gate, interval < listInterval
	ask := m.inBackground(func(ctx context.Context) effect {
		if !onScreen {
			defer gate.Enter()()
		}
		jobs, err := submit.Of(ctx, s)
		tenancy.saw(s.ID, jobs)
		return func(m *model) tea.Cmd { c.schedule.busy = false; m.apply(c, sighting{s, jobs, err}); return nil }
	})
	if !closely || c.State == session.Running && c.silence == nil && !c.unlisted || !c.locating.due(interval) {
		return ask
	}
	asked := time.Now()
	return tea.Batch(ask, m.inBackground(func(ctx context.Context) effect {
		now, err := afresh(ctx, sessions, s)
		return func(m *model) tea.Cmd {
			if c.locating.busy = false; err == nil {
				m.update(c, now, asked)
			}
			return nil
		}
	}))
}

func (m *model) pollCapacity(c *cluster, interval time.Duration) tea.Cmd {
	if c.State != session.Running || !c.sizing.due(interval) {
		return nil
	}
	client := c.Client()
	return m.inBackground(func(ctx context.Context) effect {
		capacity, err := client.Overview(ctx)
		return func(*model) tea.Cmd {
			if c.sizing.busy = false; err == nil && c.Live() {
				c.capacity = capacity
			}
			return nil
		}
	})
}

func (m *model) pollVitals(row *jobRow, interval time.Duration) tea.Cmd {
	if row.vitals.Restarts == nil && row.tries < 3 { // the first request only makes Flink fetch its metrics
		interval = min(interval, time.Second)
	}
	if !row.live() || !row.Initialised() || row.in.State != session.Running || row.in.silent() || !row.schedule.due(interval) {
		return nil
	}
	job, previous := row.job(), row.vitals
	return m.inBackground(func(ctx context.Context) effect {
		vitals, err := submit.Measure(ctx, job, previous)
		return func(m *model) tea.Cmd {
			if row.schedule.busy, row.tries = false, row.tries+1; err == nil {
				row.record(vitals)
				m.changed = m.changed || m.sortedByVitals()
			}
			return nil
		}
	})
}
