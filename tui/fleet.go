package tui

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"flinkctl/internal/flinkrest"
	"flinkctl/internal/poll"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit"
	"flinkctl/tui/theme"
)

// fleet is all that is known of the outside world.
type fleet struct {
	clusters map[string]*cluster
	tenants  []session.Tenant
	queues   []session.Queue
	// changed means that the lists have to be filled again.
	changed bool

	defaultRef    string
	propertiesRef string // the session that the properties file names

	listed                bool
	listErr, queuesErr    error
	listHeard, queueHeard time.Time
	listing, queueing     schedule
	endedListed           time.Time
	gate                  poll.Gate
	ownSessions           *atomic.Pointer[[]session.Session] // of the latest listing, for the plugins' watch
}

func newFleet() fleet {
	return fleet{clusters: map[string]*cluster{}, gate: make(poll.Gate, 32), changed: true, ownSessions: new(atomic.Pointer[[]session.Session])}
}

// cluster is the latest that is known of a session.
type cluster struct {
	session.Session
	jobs     []*jobRow
	capacity flinkrest.Overview
	start    *task // if it is being, or was, started here

	rank      int // as of the last sorting
	mine      bool
	watched   bool      // it has been live while the UI was open
	unlisted  bool      // the latest listing lacks it
	reported  time.Time // when YARN was asked for what Session says
	heard     time.Time // when its JobManager last answered
	silence   error
	wasSilent bool // at the last poll

	schedule, locating, sizing schedule
}

// overdue is how long an answer may be outstanding before what is on screen counts as stale.
const overdue = 3 * time.Second

// silent reports whether a cluster that runs, or has run, cannot be asked for its jobs.
func (c *cluster) silent() bool {
	hasRun := c.State == session.Running || c.Rejoining || c.Attempt > 1 || !c.heard.IsZero()
	return c.Live() && hasRun && (c.silence != nil || c.schedule.busy && time.Since(c.schedule.last) > overdue)
}

func (c *cluster) condition() string {
	switch {
	case !c.Live():
		return c.State
	case c.State == session.Running && c.silent():
		return "SILENT"
	case c.State == session.Running:
		return c.State
	case c.silent():
		return "RECOVERING"
	case c.Unborn && c.Reason != "" && time.Since(c.Started) > 10*time.Second:
		return submit.Waiting
	}
	return "STARTING"
}

// owner names another user, for a question about their cluster.
func (c *cluster) owner() string { return text.When(!c.mine && c.User != "", " of "+c.User) }

func (c *cluster) liveJobs() (count int) {
	for _, row := range c.jobs {
		if row.live() {
			count++
		}
	}
	return count
}

// jobRow is a job or, with no ID, stands for a cluster whose jobs are not known.
type jobRow struct {
	submit.Job
	key    string // a job's id alone is not unique: Flink gives fixed ids to some
	in     *cluster
	seen   time.Time
	missed time.Time // since when its JobManager answers without it
	rank   int       // as of the last sorting

	vitals    submit.Vitals
	measured  bool
	tries     int
	restarted time.Time // when its count of restarts was seen to rise
	rates     []float64
	schedule  schedule
}

func rowKey(job submit.Job) string { return job.SessionID + "/" + job.ID }

// job has the session's latest address.
func (r *jobRow) job() submit.Job {
	job := r.Job
	job.Session = r.in.Session
	return job
}

func (r *jobRow) live() bool { return r.ID != "" && r.Live() && r.in.Live() }

func (r *jobRow) stale() bool {
	return r.live() && (r.in.silent() || !r.missed.IsZero())
}

func (r *jobRow) condition() string {
	switch {
	case r.ID == "":
		return r.in.condition()
	case r.Live() && !r.in.Live(): // nobody can say how it ended
		return session.Unknown
	case r.stale():
		return "STALE"
	}
	return r.Condition()
}

// The ranks of the natural order. It rests on the listing of jobs alone, which every row has.
const (
	failing = iota
	held
	well
	over
)

func rankOf(condition string, ended time.Time) int {
	switch condition {
	case "RESTARTING", "FAILING", "SILENT":
		return failing
	case "FAILED":
		if time.Since(ended) < time.Hour {
			return failing
		}
		return over
	case submit.Waiting, "STALE", "RECOVERING", "SUSPENDED":
		return held
	case "FINISHED", "CANCELED", "KILLED", session.Unknown:
		return over
	}
	return well
}

func (f *fleet) adopt(s session.Session) *cluster {
	if f.clusters[s.ID] == nil {
		f.clusters[s.ID], f.changed = &cluster{Session: s, watched: s.Live()}, true
	}
	return f.clusters[s.ID]
}

// update takes in what YARN said of a session when it was asked at the given time.
func (m *model) update(c *cluster, s session.Session, asked time.Time) {
	if !c.Live() || asked.Before(c.reported) || c.starting() {
		return
	}
	if s.State != c.State || s.URL != c.URL {
		m.changed, c.schedule.hurried = true, true
	}
	if c.Session, c.reported = s, asked; c.Live() {
		return
	}
	c.Ended, c.silence, c.capacity = cmp.Or(c.Ended, time.Now()), nil, flinkrest.Overview{}
	if c.mine && !m.tenancy.isStopping(c.ID) {
		style, _ := theme.State(c.State)
		m.sayLastingly(style, "%s has ended as %s. %s", c.Session, c.State, c.Reason)
	}
}

func (c *cluster) starting() bool { return c.start != nil && !c.start.finished }

// recoveryTime is how long a new JobManager gets to bring back a job that it does not list yet.
const recoveryTime = 30 * time.Second

// apply takes in a JobManager's answer. Without one, the jobs stay as they were last known.
func (m *model) apply(c *cluster, seen sighting) {
	if seen.err == nil && seen.State != session.Running && len(c.jobs) > 0 {
		seen.err = flinkrest.ErrNoAddress
	}
	if !c.Live() {
		return
	}
	m.changed = m.changed || (c.silence == nil) != (seen.err == nil) || c.heard.IsZero() && seen.State == session.Running
	if c.silence = seen.err; seen.err != nil || seen.State != session.Running {
		return
	}
	now, known := time.Now(), make(map[string]*jobRow, len(c.jobs))
	for _, row := range c.jobs {
		known[row.ID] = row
	}
	for _, job := range seen.jobs {
		row := known[job.ID]
		if row == nil {
			row = c.add(job)
		} else if c.mine && row.State != job.State && job.State == session.Failed {
			m.sayLastingly(theme.Bad, "%s has failed in %s. w says why.", job, c.Name)
		}
		m.changed = m.changed || row.seen.IsZero() || row.State != job.State || row.Tasks != job.Tasks
		row.Job, row.seen, row.missed = job, now, time.Time{}
	}
	before := len(c.jobs)
	c.jobs = slices.DeleteFunc(c.jobs, func(row *jobRow) bool {
		if row.seen.Equal(now) {
			return false
		}
		row.missed = cmp.Or(row.missed, now)
		return !row.Live() || now.Sub(row.missed) > recoveryTime
	})
	c.heard, m.changed = now, m.changed || len(c.jobs) < before
}

func (c *cluster) add(job submit.Job) *jobRow {
	c.jobs = append(c.jobs, &jobRow{Job: job, key: rowKey(job), in: c})
	return c.jobs[len(c.jobs)-1]
}

const maxRates = 12

func (r *jobRow) record(v submit.Vitals) {
	if before := r.vitals.Restarts; before != nil && v.Restarts != nil && *v.Restarts > *before {
		r.restarted = time.Now()
	}
	if r.vitals, r.measured = v, true; v.Throughput != nil {
		r.rates = append(r.rates[max(0, len(r.rates)-maxRates+1):], *v.Throughput)
	}
}
