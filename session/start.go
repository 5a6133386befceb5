package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"flinkctl/internal/poll"
	"flinkctl/internal/progress"
	"flinkctl/internal/secret"
	"flinkctl/internal/store"
)

// Start carries out a plan, and returns once the cluster accepts jobs. If it fails, or ctx ends
// first, nothing is left of the cluster.
func (m *Manager) Start(ctx context.Context, plan *Plan, report progress.Func) (Session, error) {
	if err := m.CheckWritable(); err != nil {
		return Session{}, err
	}
	b, err := m.backend(plan.Session.Kind)
	if err != nil {
		return Session{}, err
	}
	for _, notice := range plan.Notices {
		report(progress.Notice{Text: notice})
	}
	store.LogChange("starting a session", "session", plan.Session)
	s, err := m.start(ctx, b, plan, report)
	if err == nil {
		store.LogChange("started a session", "session", s, "url", s.URL)
		m.Plugins.Announce(s.Event())
		plan.startLearning()
		return s, nil
	}
	store.LogChange("withdrawing a session", "session", plan.Session, "cause", err)
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if failure := b.withdraw(cleanup, plan, withdrawnBy+secret.Text(err.Error())); failure != nil {
		report.Notice("%s could not be withdrawn (%v). Once the cluster answers, run \"flinkctl session stop --yes %s\".", plan.Session, failure, plan.Session.ID)
	}
	m.announceEnd(cleanup, plan.Session.ID)
	return plan.Session, err
}

func (m *Manager) start(ctx context.Context, b backend, plan *Plan, report progress.Func) (Session, error) {
	if err := b.launch(ctx, plan, report); err != nil {
		return Session{}, err
	}
	s, err := m.AwaitReady(ctx, plan.Session.ID, report)
	if errors.Is(err, ErrEnded) && plan.Session.Application && s.State == Finished {
		return s, nil // its program was that quick
	}
	if err != nil || plan.request.NoUse || plan.Session.Application {
		return s, err
	}
	return s, m.Use(ctx, s, report)
}

// ErrEnded means that a session ended while something waited for it.
var ErrEnded = errors.New("ended")

// AwaitReady waits until a session accepts jobs, and reports why it does not yet.
func (m *Manager) AwaitReady(ctx context.Context, id string, report progress.Func) (s Session, err error) {
	reason, queued := "", true
	err = poll.Until(ctx, func() (bool, error) {
		latest, err := m.Get(ctx, id)
		if err != nil {
			return false, err
		}
		if s = latest; !s.Live() {
			return false, m.Ended(ctx, s)
		}
		if queued && !s.Unborn && s.Kind == YARN {
			queued = false
			report.Step("Starting the JobManager")
		}
		if s.Reason != reason {
			reason = s.Reason
			report(progress.Waiting{Reason: reason})
		}
		if s.State != Running {
			return false, nil
		}
		_, err = s.Client().Overview(ctx)
		return err == nil, err
	})
	if ctx.Err() != nil && err != nil && reason != "" {
		err = fmt.Errorf("%w while %s waited: %s", err, id, reason)
	}
	return s, err
}
