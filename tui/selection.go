package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"flinkctl/session"
	"flinkctl/submit"
)

// The selection is a pair of ids, so that rows coming and going never move it to another job.

func passes(filter string, fields ...string) bool {
	return strings.Contains(strings.ToLower(strings.Join(fields, " ")), strings.ToLower(filter))
}

func (m *model) visibleSessions() []*cluster {
	return slices.DeleteFunc(m.ordered(), func(c *cluster) bool { return !passes(m.filter[sessionsPane], c.Name, c.State, c.Queue) })
}

func (m *model) visibleJobs() []submit.Job {
	c := m.selectedSession()
	if c == nil {
		return nil
	}
	filter := m.filter[jobsPane]
	return slices.DeleteFunc(slices.Clone(c.jobs), func(j submit.Job) bool {
		return !passes(filter, j.Name, jobState(j)) && (len(filter) < 4 || !strings.HasPrefix(j.ID, filter))
	})
}

func (m *model) selectedSession() *cluster { return m.clusters[m.sessionID] }

func (m *model) selectedJob() (submit.Job, bool) {
	jobs := m.visibleJobs()
	if i := slices.IndexFunc(jobs, m.isSelectedJob); i >= 0 {
		return jobs[i], true
	}
	return submit.Job{}, false
}

func (m *model) isSelectedJob(j submit.Job) bool { return j.ID == m.jobID }

func (m *model) isSelectedSession(c *cluster) bool { return c.ID == m.sessionID }

// keepSelection picks a row only when the selected one is no longer on screen.
func (m *model) keepSelection() {
	if sessions := m.visibleSessions(); !slices.ContainsFunc(sessions, m.isSelectedSession) {
		m.sessionID = ""
		if len(sessions) > 0 {
			m.sessionID = sessions[max(0, slices.IndexFunc(sessions, m.isDefault))].ID
		}
	}
	if jobs := m.visibleJobs(); !slices.ContainsFunc(jobs, m.isSelectedJob) {
		m.jobID = ""
		if len(jobs) > 0 {
			m.jobID = jobs[0].ID
		}
	}
}

func (m *model) isDefault(c *cluster) bool {
	return c.Live() && (c.ID == m.defaultRef || c.Name == m.defaultRef)
}

func (m *model) move(by int) tea.Cmd {
	step := func(at, count int) int { return min(max(at+by, 0), count-1) }
	m.steered = true
	if jobs := m.visibleJobs(); m.focus == jobsPane && len(jobs) > 0 {
		m.jobID = jobs[step(slices.IndexFunc(jobs, m.isSelectedJob), len(jobs))].ID
	} else if sessions := m.visibleSessions(); m.focus == sessionsPane && len(sessions) > 0 {
		m.sessionID = sessions[step(slices.IndexFunc(sessions, m.isSelectedSession), len(sessions))].ID
	}
	m.keepSelection()
	return m.poll()
}

func (m *model) focusOn(p pane) tea.Cmd {
	m.focus, m.steered = p, true
	return nil
}

// showJob selects a job that was just submitted, ahead of the poll that would bring it.
func (m *model) showJob(job submit.Job) tea.Cmd {
	c := m.adopt(job.Session)
	if !slices.ContainsFunc(c.jobs, func(j submit.Job) bool { return j.ID == job.ID }) {
		c.jobs = append(c.jobs, job)
	}
	// Not while a question about some other job is open, where a changing screen would mislead.
	if m.overlay == nil {
		m.sessionID, m.jobID, m.focus, m.filter = c.ID, job.ID, jobsPane, [2]string{}
	}
	return m.refresh(c.ID)
}

// subject is what logs and why are about: the job if the focus is on one, and else the session.
func (m *model) subject() submit.Subject {
	if job, ok := m.selectedJob(); ok && m.focus == jobsPane {
		if job.State == session.Unknown {
			job.State = ""
		}
		return submit.SubjectOf(job)
	}
	return submit.Subject{Session: m.selectedSession().Session}
}

func jobState(j submit.Job) string {
	if j.Starved() {
		return "WAITING"
	}
	return j.State
}
