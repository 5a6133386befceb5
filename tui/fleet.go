package tui

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/daemon"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/yarn"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui/theme"
)

const (
	selectedInterval = 900 * time.Millisecond
	slowInterval     = 5 * time.Second
)

// schedule spaces the requests for one thing, and never has two under way.
type schedule struct {
	busy bool
	last time.Time
}

func (s *schedule) due(interval time.Duration) bool {
	if s.busy || time.Since(s.last) < interval {
		return false
	}
	s.busy, s.last = true, time.Now()
	return true
}

// cluster is the latest that is known of a session.
type cluster struct {
	session.Session
	jobs     []submit.Job
	capacity flinkrest.Overview
	heard    time.Time // when its JobManager last answered
	silence  error
	start    *task // if it is being, or was, started here
	schedule schedule
}

// fleet is all that the screen shows of the outside world.
type fleet struct {
	clusters   map[string]*cluster
	defaultRef string
	rooms      []yarn.Room
	listed     bool
	listErr    error
	listing    schedule
	queues     schedule
	detail     jobDetail
}

// jobDetail is what is fetched for the selected job alone.
type jobDetail struct {
	jobID       string
	loaded      bool
	vertices    []flinkrest.Vertex
	checkpoints flinkrest.Checkpoints
	failures    []flinkrest.Failure
	schedule    schedule
}

// machine is this machine's set-up.
type machine struct {
	flink    daemon.Installation
	noFlink  bool
	hadoop   bool
	place    string
	user     string
	surveyed bool
}

func (m *model) surveyMachine() tea.Cmd {
	sessions := m.sessions
	return async(func() effect {
		flink, err := daemon.Find()
		found := machine{flink: flink, noFlink: errors.Is(err, daemon.ErrNoFlink), hadoop: sessions.HasHadoop(), place: "local", user: sessions.User(), surveyed: true}
		if client, err := sessions.YARN(); err == nil {
			found.place = "YARN " + strings.Join(client.Addresses, ",")
		} else if found.hadoop {
			found.place = "YARN"
		}
		return func(m *model) tea.Cmd { m.machine = found; return nil }
	})
}

func (f *fleet) adopt(s session.Session) *cluster {
	if f.clusters[s.ID] == nil {
		f.clusters[s.ID] = &cluster{Session: s}
	}
	return f.clusters[s.ID]
}

// ordered lists the sessions, live ones first.
func (f *fleet) ordered() []*cluster {
	return slices.SortedFunc(maps.Values(f.clusters), func(a, b *cluster) int {
		return cmp.Or(liveFirst(a.Live(), b.Live()), a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
	})
}

func liveFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// poll asks for whatever is due. Each answer comes by itself, so a hung JobManager delays no other.
func (m *model) poll() tea.Cmd {
	var cmds []tea.Cmd
	if m.options.Open.Kind != session.Remote && m.listing.due(slowInterval) {
		cmds = append(cmds, m.pollListing())
	}
	for _, c := range m.clusters {
		interval := slowInterval
		if c.ID == m.sessionID {
			interval = selectedInterval
		}
		if c.Live() && (c.start == nil || c.start.finished) && c.schedule.due(interval) {
			cmds = append(cmds, m.pollCluster(c.Session))
		}
	}
	if c := m.selectedSession(); c != nil && c.Kind == session.YARN && m.queues.due(slowInterval) {
		cmds = append(cmds, m.pollQueues())
	}
	if job, ok := m.selectedJob(); ok && job.Session.State == session.Running {
		if m.detail.jobID != job.ID {
			m.detail = jobDetail{jobID: job.ID}
		}
		if m.detail.schedule.due(flinkrest.CacheLife / 2) {
			cmds = append(cmds, m.pollDetail(job))
		}
	}
	return tea.Batch(cmds...)
}

// refresh has the next poll ask about a session whatever its schedule says.
func (m *model) refresh(id string) tea.Cmd {
	if c := m.clusters[id]; c != nil {
		c.schedule.last = time.Time{}
	}
	return m.poll()
}

func (m *model) pollListing() tea.Cmd {
	ctx, sessions := m.polling, m.sessions
	return async(func() effect {
		listed, err := sessions.List(ctx, session.Filter{})
		chosen, _ := sessions.Default()
		return func(m *model) tea.Cmd {
			m.listing.busy, m.listed, m.listErr, m.defaultRef = false, true, err, chosen.Ref
			for _, s := range listed { // a session that is missing learns of its end from its own poll
				m.adopt(s)
			}
			m.keepSelection()
			return m.poll()
		}
	})
}

func (m *model) pollQueues() tea.Cmd {
	ctx, sessions := m.polling, m.sessions
	return async(func() effect {
		var rooms []yarn.Room
		if client, err := sessions.YARN(); err == nil {
			rooms, _ = client.Rooms(ctx)
		}
		return func(m *model) tea.Cmd { m.queues.busy, m.rooms = false, rooms; return nil }
	})
}

// sighting is one poll of a session.
type sighting struct {
	session.Session
	jobs     []submit.Job
	capacity flinkrest.Overview
	err      error
}

func look(ctx context.Context, sessions *session.Manager, s session.Session) sighting {
	// Asking where it runs comes first, since another cluster may have taken over a dead one's port.
	now, err := sessions.Get(ctx, s.ID)
	if errors.Is(err, session.ErrUnknown) {
		now, now.Name = session.Forgotten(s.ID), s.Name
	} else if err != nil {
		now = s
	}
	seen := sighting{Session: now}
	if seen.jobs, seen.err = submit.Of(ctx, now); seen.err == nil && now.State == session.Running {
		seen.capacity, seen.err = now.Client().Overview(ctx)
	}
	return seen
}

func (m *model) pollCluster(s session.Session) tea.Cmd {
	ctx, jobs, tenancy := m.polling, m.jobs, m.tenancy
	return async(func() effect {
		seen := look(ctx, jobs.Sessions, s)
		tenancy.saw(s.ID, seen.jobs)
		return func(m *model) tea.Cmd { return m.apply(seen) }
	})
}

func (m *model) apply(seen sighting) tea.Cmd {
	c := m.adopt(seen.Session)
	wasLive, hadJobs := c.Live(), len(c.jobs)
	c.schedule.busy = false
	if !wasLive {
		return nil
	}
	c.Session, c.silence = seen.Session, seen.err
	switch {
	case !c.Live():
		m.ended(c)
		if !m.tenancy.isStopping(c.ID) {
			m.sayLastingly(theme.Bad, "%s has ended as %s. %s", c.Session, c.State, c.Reason)
		}
	case seen.err == nil:
		c.jobs, c.capacity, c.heard = seen.jobs, seen.capacity, time.Now()
		slices.SortStableFunc(c.jobs, func(a, b submit.Job) int { return liveFirst(a.Live(), b.Live()) })
	}
	if c.ID != m.sessionID || len(c.jobs) == hadJobs {
		return nil
	}
	if !m.steered {
		m.focus = jobsPane
	}
	m.keepSelection()
	return m.poll()
}

// ended keeps a dead session's jobs on screen, without claiming that they still run.
func (m *model) ended(c *cluster) {
	c.silence, c.capacity = nil, flinkrest.Overview{}
	for i := range c.jobs {
		job := &c.jobs[i]
		if job.Session = c.Session; job.Live() {
			job.State, job.Ended, job.Tasks.Running = session.Unknown, time.Now(), 0
		}
	}
}

func (m *model) pollDetail(job submit.Job) tea.Cmd {
	ctx, jobs := m.polling, m.jobs
	return async(func() effect {
		client := job.Session.Client()
		vertices, err := client.Vertices(ctx, job.ID)
		var checkpoints flinkrest.Checkpoints
		if job.Initialised() {
			checkpoints, _ = client.Checkpoints(ctx, job.ID)
		}
		failures, _ := client.Failures(ctx, job.ID)
		jobs.Observe(ctx, []submit.Job{job})
		return func(m *model) tea.Cmd {
			if d := &m.detail; d.jobID == job.ID {
				if d.schedule.busy = false; err == nil {
					d.loaded, d.vertices, d.checkpoints, d.failures = true, vertices, checkpoints, failures
				}
			}
			return nil
		}
	})
}
