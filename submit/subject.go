package submit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/text"
	"flinkctl/session"
	"flinkctl/submit/history"
)

// Subject is what a question is about: a session, or a job along with its session.
type Subject struct {
	Session session.Session
	Job     *Job // nil for a session; with no State if its cluster no longer knows it
}

func (s Subject) String() string {
	if s.Job != nil {
		return "job " + located(*s.Job).String()
	}
	return "session " + s.Session.String()
}

// SubjectOf returns a job as a subject.
func SubjectOf(job Job) Subject { return Subject{job.Session, &job} }

// Subject finds a job or a session, alive or dead, for a command that changes nothing. A live one
// wins over an ended one. With no ref it is the target's session, or the default one.
func (m *Manager) Subject(ctx context.Context, target session.Target, ref string) (_ Subject, err error) {
	if ref == "" && target.IsZero() {
		if target, err = m.Sessions.Default(); err != nil || target.IsZero() {
			return Subject{}, cmp.Or(err, advice.Errorf("there is no default session").Next("Name a job or a session."))
		}
	}
	var within session.Session
	switch {
	case session.IsID(ref):
		within, err = m.Sessions.Get(ctx, ref)
		if errors.Is(err, session.ErrUnknown) { // its logs outlast YARN's memory of it
			return Subject{Session: session.Forgotten(ref)}, nil
		}
		return Subject{Session: within}, err
	case target.Address != "":
		within, err = m.Sessions.At(ctx, target.Address)
	case target.Ref != "":
		within, err = m.Sessions.Find(ctx, target.Ref)
	}
	if err != nil || ref == "" {
		return Subject{Session: within}, err
	}

	var listing Listing
	if within.ID == "" || within.Live() {
		if listing, err = m.List(ctx, Scope{Target: target}); err != nil {
			return Subject{}, err
		}
	}
	var live []Subject
	for _, job := range listing.matching(func(j Job) bool { return j.Live() && j.answersTo(ref) }) {
		live = append(live, SubjectOf(job))
	}
	for _, s := range listing.Sessions {
		// An application is often named after its one job.
		if s.Name == ref && !slices.ContainsFunc(live, func(other Subject) bool { return other.Session.ID == s.ID }) {
			live = append(live, Subject{Session: s})
		}
	}
	if len(live) > 1 {
		return Subject{}, advice.Errorf("%q matches more than one:%s", ref, text.Bullets(live)).Next("Give the id of the one that you mean.")
	}
	if len(live) == 1 {
		return live[0], nil
	}
	return m.endedSubject(ctx, within, listing, ref)
}

func (m *Manager) endedSubject(ctx context.Context, within session.Session, listing Listing, ref string) (Subject, error) {
	jobs := listing.matching(func(j Job) bool { return j.answersTo(ref) })
	lines, err := history.Matching(ref)
	for _, record := range slices.Concat(lines...) {
		job := newJob(session.Session{ID: record.Session}, flinkrest.Job{ID: record.ID, Name: record.Name})
		known := slices.ContainsFunc(jobs, func(j Job) bool { return j.key() == record.Key })
		if job.Started = record.Submitted; job.answersTo(ref) && !known && cmp.Or(within.ID, record.Session) == record.Session {
			jobs = append(jobs, job)
		}
	}
	s, sessionErr := m.Sessions.Find(ctx, ref)
	if len(jobs) == 0 && errors.Is(sessionErr, session.ErrUnknown) {
		return Subject{}, cmp.Or(err, advice.Errorf("no job or session matches %q", ref).Next("\"flinkctl list -a\" and \"flinkctl session list -a\" show what there is."))
	}
	if len(jobs) == 0 {
		return Subject{Session: s}, sessionErr
	}
	job := slices.MaxFunc(jobs, func(a, b Job) int { return a.Started.Compare(b.Started) })
	if sessionErr == nil && within.ID == "" && s.Started.After(job.Started) {
		return Subject{Session: s}, nil
	}
	if job.Session, err = m.Sessions.Get(ctx, job.SessionID); errors.Is(err, session.ErrUnknown) {
		job.Session, err = session.Forgotten(job.SessionID), nil
	}
	return SubjectOf(job), err
}

// State is the job's state, or the session's.
func (s Subject) State() string {
	if s.Job == nil {
		return s.Session.State
	}
	return cmp.Or(s.Job.State, "gone")
}
