package tui

import (
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"flinkctl/session"
	"flinkctl/submit"
)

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
// only about a session that the listing lacks or, if closely is set, with which something is amiss.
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
	amiss := c.State != session.Running || c.silence != nil
	if inDoubt := c.unlisted || closely && amiss; !inDoubt || !c.locating.due(interval) {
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
