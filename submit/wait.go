package submit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/poll"
	"flinkctl/internal/progress"
	"flinkctl/internal/store"
	"flinkctl/session"
)

// ErrJobFailed means that a job failed, was cancelled, or keeps restarting.
var ErrJobFailed = errors.New("job")

// settleTime is long enough for a job that fails on its first record to do so.
const settleTime = 250 * time.Millisecond

// awaitRunning returns once every task runs, or the job has finished. It gives up when the job has
// failed more often than tolerated.
func (m *Manager) awaitRunning(ctx context.Context, job Job, tolerated int, report progress.Func) (Job, error) {
	report.Step("Waiting for the tasks of %s to run", job)
	var runningSince time.Time
	failures, previous, reason := 0, "", ""
	job, err := m.follow(ctx, job, func(job Job) (bool, error) {
		if job.State == "RESTARTING" && previous != job.State {
			failures++
		}
		previous = job.State
		switch {
		case job.State == "FINISHED":
			return true, nil
		case !job.Live() || failures > tolerated:
			return false, failure(ctx, job)
		case !job.AllRunning():
			runningSince = time.Time{}
		case runningSince.IsZero():
			runningSince = time.Now()
		}
		if now := waitsFor(job); now != reason {
			reason = now
			report(progress.Waiting{Reason: reason})
		}
		return job.AllRunning() && time.Since(runningSince) >= settleTime, nil
	})
	return finishedWithCluster(job, err)
}

// finishedWithCluster makes a success of a cluster in application mode that ended with its job.
func finishedWithCluster(job Job, err error) (Job, error) {
	if errors.Is(err, session.ErrEnded) && job.Session.Application && job.Session.State == session.Finished {
		job.State, err = "FINISHED", nil
	}
	return job, err
}

func waitsFor(job Job) string {
	if !job.Starved() {
		return ""
	}
	return fmt.Sprintf("%d of its %d tasks have no slot yet", job.Tasks.Scheduled, job.Tasks.Total)
}

// awaitEnd returns once the job's state is final, or its cluster has ended.
func (m *Manager) awaitEnd(ctx context.Context, job Job, stateIfClusterEnds string) (Job, error) {
	job, err := m.follow(ctx, job, func(job Job) (bool, error) { return !job.Live(), nil })
	if errors.Is(err, session.ErrEnded) && stateIfClusterEnds != "" {
		job.State, err = stateIfClusterEnds, nil
	}
	return job, err
}

// failure says why a job is not running.
func failure(ctx context.Context, job Job) error {
	client := job.Session.Client()
	if job.State == "CANCELED" {
		return fmt.Errorf("%w %s was cancelled", ErrJobFailed, job)
	}
	if !job.Live() {
		trace, _ := client.FinalFailure(ctx, job.ID)
		return withRemedy(fmt.Errorf("%w %s failed: %s", ErrJobFailed, job, flinkrest.Cause(trace)), trace)
	}
	var trace string
	limited, cancel := context.WithTimeout(ctx, 2*flinkrest.CacheLife)
	defer cancel()
	_ = poll.Until(limited, func() (bool, error) {
		failures, err := client.Failures(limited, job.ID)
		if len(failures) > 0 {
			trace = failures[0].Trace
		}
		return trace != "", err
	})
	return advice.Errorf("%w %s keeps restarting: %s", ErrJobFailed, job, flinkrest.Cause(trace)).
		Next("It is still on the cluster. \"flinkctl cancel %s\" ends it.", job.ID)
}

// Cancel returns once the job has ended.
func (m *Manager) Cancel(ctx context.Context, job Job, report progress.Func) (Job, error) {
	if job.Live() {
		report.Step("Cancelling %s", job)
		m.Observe(ctx, []Job{job}) // its retained checkpoints should stay findable
		store.LogChange("cancelling a job", "job", job, "session", job.Session)
		err := m.await(ctx, &job.Session, func() (bool, error) { err := job.Session.Client().Cancel(ctx, job.ID); return err == nil, err })
		if err != nil && !flinkrest.HasStatus(err, 409) && !errors.Is(err, session.ErrEnded) { // 409: it ended by itself
			return job, err
		}
		if job, err = m.awaitEnd(ctx, job, "CANCELED"); err != nil {
			return job, err
		}
	}
	if job.State != "CANCELED" {
		return job, fmt.Errorf("job %s has already ended as %s", job, job.State)
	}
	return job, nil
}
