package session

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"flinkctl/daemon"
	"flinkctl/internal/advice"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/poll"
	"flinkctl/internal/progress"
	"flinkctl/internal/store"
	"flinkctl/internal/text"
)

func wantedFile(id string) string { return recordDir(id, "wanted.json") }

// supplied returns the live TaskManagers that a session's supervisor started.
func supplied(id string) []member {
	all, _ := store.LoadAll[member](recordDir(id, "processes"))
	return slices.DeleteFunc(all, func(m member) bool { return m.Supplied == "" || !m.Alive() })
}

// TaskManagers lists those of a session, with their metrics.
func (s Session) TaskManagers(ctx context.Context) ([]flinkrest.TaskManager, error) {
	return s.Client().MeasuredTaskManagers(ctx)
}

// FindTaskManager takes the id of one of a session's TaskManagers, or the end of it.
func (s Session) FindTaskManager(ctx context.Context, ref string) (flinkrest.TaskManager, error) {
	all, err := s.Client().TaskManagers(ctx)
	if err != nil {
		return flinkrest.TaskManager{}, err
	}
	if all = slices.DeleteFunc(all, func(t flinkrest.TaskManager) bool { return !strings.HasSuffix(t.ID, ref) }); len(all) != 1 {
		return flinkrest.TaskManager{}, advice.Errorf("%q matches %s of %s", ref, text.Count(len(all), "TaskManager"), s).Next("\"flinkctl taskmanager list %s\" shows them.", s.ID)
	}
	return all[0], nil
}

// lockForScaling keeps two changes from counting the same TaskManagers.
func (m *Manager) lockForScaling(ctx context.Context, s Session) (unlock func(), err error) {
	switch {
	case m.CheckWritable() != nil:
		return nil, m.CheckWritable()
	case s.Kind != Local:
		return nil, advice.Errorf("%s is not a local session, and gets its TaskManagers by itself", s).Next("On YARN they come and go as jobs need them; --warm keeps some.")
	case s.State != Running:
		return nil, advice.Errorf("session %s does not run", s).Next("\"flinkctl session list\" shows those that do.")
	case len(members(s.ID, supervisorRole)) == 0:
		return nil, advice.Errorf("the daemons of %s run in the foreground", s).Next("Start a TaskManager with \"flinkctl daemon taskmanager --session %s\", and end it with Ctrl-C.", s.ID)
	}
	return store.Lock(ctx, "scale-"+s.ID)
}

// scalePatience bounds the wait for the JobManager to notice a change.
const scalePatience = 90 * time.Second

func awaitTaskManagers(ctx context.Context, s Session, done func(ids []string) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, scalePatience,
		advice.Errorf("the JobManager of %s has not noticed within %s", s, scalePatience).Next("Read \"flinkctl logs --container all %s\".", s.ID))
	defer cancel()
	return poll.Until(ctx, func() (bool, error) {
		ids, err := s.Client().TaskManagerIDs(ctx)
		return err == nil && done(ids), err
	})
}

// AddTaskManager gives a local session one more to keep, and returns its id once it has registered.
func (m *Manager) AddTaskManager(ctx context.Context, s Session, report progress.Func) (id string, err error) {
	unlock, err := m.lockForScaling(ctx, s)
	if err != nil {
		return "", err
	}
	defer unlock()
	at, err := openSite(s.ID, nil)
	if err != nil {
		return "", err
	}
	before := supplied(s.ID)
	if len(before) >= max(at.limit(), 1) {
		return "", advice.Errorf("the %s of %s fill half of this machine's memory", text.Count(len(before), "TaskManager"), s).Next("Start a session with a smaller -tm, or with more slots each.")
	}
	report.Step("Starting a TaskManager for %s", s)
	store.LogChange("adding a TaskManager", "session", s)
	if err := store.Save(wantedFile(s.ID), len(before)+1); err != nil {
		return "", err
	}
	err = awaitTaskManagers(ctx, s, func(ids []string) bool {
		for _, worker := range supplied(s.ID) {
			if !slices.Contains(before, worker) && slices.Contains(ids, worker.Supplied) {
				id = worker.Supplied
			}
		}
		return id != ""
	})
	return id, err
}

// ErrInUse means that a TaskManager runs tasks.
var ErrInUse = errors.New("its jobs would restart, or fail if they cannot")

// RemoveTaskManager ends one of a local session's. It refuses one that runs tasks unless insisted on.
func (m *Manager) RemoveTaskManager(ctx context.Context, s Session, ref string, insist bool, report progress.Func) (id string, err error) {
	unlock, err := m.lockForScaling(ctx, s)
	if err != nil {
		return "", err
	}
	defer unlock()
	worker, err := s.FindTaskManager(ctx, ref)
	if err != nil {
		return "", err
	}
	all := supplied(s.ID)
	i := slices.IndexFunc(all, func(m member) bool { return m.Supplied == worker.ID })
	if i < 0 {
		return "", advice.Errorf("%s has ended, or was started by hand", worker.ID).Next("End such a one where it was started.")
	}
	if used := worker.Slots - worker.FreeSlots; used > 0 && !insist {
		return "", advice.Errorf("%s has %s in use, and %w", worker.ID, text.Count(used, "slot"), ErrInUse).Next("Add --yes to remove it all the same.")
	}
	report.Step("Ending %s", worker.ID)
	store.LogChange("removing a TaskManager", "session", s, "taskmanager", worker.ID)
	if err := store.Save(wantedFile(s.ID), len(all)-1); err != nil {
		return "", err
	}
	if err := daemon.End(ctx, 5*time.Second, all[i].Process); err != nil {
		return "", err
	}
	report.Step("Waiting for the JobManager to miss %s", worker.ID)
	return worker.ID, awaitTaskManagers(ctx, s, func(ids []string) bool { return !slices.Contains(ids, worker.ID) })
}
