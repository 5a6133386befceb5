package session

import (
	"context"

	"flinkctl/daemon"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/progress"
	"flinkctl/plugins/sdk"
)

// ForPlugins is the session as plugins see it.
func (s Session) ForPlugins() *sdk.Session {
	return &sdk.Session{Id: s.ID, Name: s.Name, State: s.State, Url: s.URL, Kind: string(s.Kind), User: s.User, Queue: s.Queue}
}

// Event says that the session has started or, if it is not live, that it has ended.
func (s Session) Event() *sdk.Event {
	if s.Live() {
		return &sdk.Event{Kind: sdk.SessionStarted, Session: s.ForPlugins()}
	}
	return &sdk.Event{Kind: sdk.SessionEnded, Session: s.ForPlugins(), Reason: s.Reason}
}

// announceEnd tells plugins how a session has ended, if it has.
func (m *Manager) announceEnd(ctx context.Context, id string) {
	if !m.Plugins.HasAudience() {
		return
	}
	if s, err := m.Get(ctx, id); err == nil && !s.Live() {
		m.Plugins.Announce(s.Event())
	}
}

// DescribeCluster sizes the cluster that these settings would start, however they spell its memory.
func DescribeCluster(kind Kind, settings flinkconf.Config) (*sdk.Cluster, error) {
	flink, err := daemon.Find()
	if err != nil {
		return nil, err
	}
	p := &Plan{Session: Session{Kind: kind}, Flink: flink, Settings: flinkconf.Merge(settings)}
	err = p.size()
	return &sdk.Cluster{
		Kind: string(kind), Name: settings.Get(flinkconf.Name), Queue: settings.Get(flinkconf.Queue),
		JobManagerBytes: p.JobManager.Process, TaskManagerBytes: p.TaskManager.Process, Slots: int32(p.Slots),
	}, err
}

// review puts a new session before the policies. What they change counts as a -D pair.
func (m *Manager) review(ctx context.Context, plan *Plan) error {
	changes, err := m.Plugins.Review(ctx, plan.Settings, func(settings flinkconf.Config) (*sdk.Submission, error) {
		cluster, err := DescribeCluster(plan.Session.Kind, settings)
		return &sdk.Submission{User: plan.Session.User, Cluster: cluster}, err
	}, func(event progress.Event) {
		if notice, ok := event.(progress.Notice); ok {
			plan.notice("%s", notice.Text)
		}
	})
	if len(changes) > 0 {
		plan.Settings, plan.request.Dynamic = plan.Settings.Overlay(changes), plan.request.Dynamic.Overlay(changes)
	}
	return err
}
