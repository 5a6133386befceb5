package session

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/poll"
	"flinkctl/internal/progress"
	"flinkctl/internal/store"
)

// Target is how the user pointed at a cluster. The zero value points at none.
type Target struct {
	Ref     string // a session's id or name
	Address string // or a JobManager's address
	Origin  string // such as "--session"
}

// TargetOf points at the session with this id.
func TargetOf(id string) Target {
	if kindOf(id) == "" {
		return Target{Address: id}
	}
	return Target{Ref: id}
}

// IsZero reports whether the target points at no cluster.
func (t Target) IsZero() bool { return t.Ref == "" && t.Address == "" }

// Resolve returns the live session that a target points at.
func (m *Manager) Resolve(ctx context.Context, t Target) (Session, error) {
	if t.Address != "" {
		return m.At(ctx, t.Address)
	}
	s, err := m.Find(ctx, t.Ref)
	if s.Rejoining {
		s, err = m.awaitRejoin(ctx, s)
	}
	switch {
	case errors.Is(err, hadoopconf.ErrNone):
		return s, m.withCandidates(ctx, advice.Errorf("%s names %s, which is on YARN, and %w", t.Origin, t.Ref, err))
	case errors.Is(err, ErrUnknown) && kindOf(t.Ref) != "":
		return s, m.withCandidates(ctx, advice.Errorf("%s names %s, which ended long ago or belongs to another cluster", t.Origin, t.Ref))
	case err == nil && !s.Live():
		return s, m.withCandidates(ctx, advice.Errorf("%s names %s, which has ended (%s)", t.Origin, s, s.State))
	}
	return s, err
}

// awaitRejoin sits out the moments after a failover in which YARN does not know a JobManager's address.
func (m *Manager) awaitRejoin(ctx context.Context, s Session) (_ Session, err error) {
	start := time.Now()
	err = poll.Until(ctx, func() (_ bool, err error) {
		s, err = m.Get(ctx, s.ID)
		return !s.Rejoining || time.Since(start) > poll.Patience, err
	})
	return s, err
}

// Choose returns the session for a command that needs exactly one, and what named it. It never guesses.
func (m *Manager) Choose(ctx context.Context, t Target) (s Session, origin string, err error) {
	if t.IsZero() {
		if t, err = m.Default(); err != nil {
			return s, "", err
		}
	}
	if t.IsZero() {
		return s, "", m.withCandidates(ctx, advice.Errorf("nothing names a session to use"))
	}
	s, err = m.Resolve(ctx, t)
	return s, t.Origin, err
}

// Default returns the target of commands that name none, which may be zero. It asks no cluster.
func (m *Manager) Default() (Target, error) {
	config, err := m.Config()
	if err != nil {
		return Target{}, err
	}
	if id, ok := config.Lookup(flinkconf.ApplicationID); ok {
		return Target{Ref: id.Value, Origin: id.Origin}, nil
	}
	if ref := os.Getenv("FLINKCTL_SESSION"); ref != "" {
		return Target{Ref: ref, Origin: "FLINKCTL_SESSION"}, nil
	}
	local, err := store.Load[choice](localChoiceFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Target{}, err
	}
	if content, _ := propertiesFile(config).Read(); local.Written.After(content.Written) {
		return Target{Ref: local.ID, Origin: "flinkctl's record of the last local session"}, nil
	}
	return m.FromProperties()
}

// FromProperties returns the target that stock Flink takes from the properties file, which may be zero.
func (m *Manager) FromProperties() (Target, error) {
	config, err := m.Config()
	if err != nil {
		return Target{}, err
	}
	file := propertiesFile(config)
	content, err := file.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return Target{}, nil
	}
	return Target{Ref: content.ApplicationID, Origin: "the properties file " + string(file)}, err
}

// choice is to local sessions what the properties file is to YARN's. It outlives its session, so
// that a job meant for a stopped local session is refused instead of going to YARN.
type choice struct {
	ID      string    `json:"id"`
	Written time.Time `json:"written"`
}

func localChoiceFile() string { return store.State("local-session.json") }

// Use makes s the default session.
func (m *Manager) Use(ctx context.Context, s Session, report progress.Func) error {
	if err := m.CheckWritable(); err != nil {
		return err
	}
	b, err := m.backend(s.Kind)
	if err != nil {
		return err
	}
	inherited, err := m.Inherited(ctx, s, nil)
	if err != nil {
		return err
	}
	if err := b.use(ctx, s, inherited.Values(), report); err != nil {
		return err
	}
	if now, _ := m.Default(); cmp.Or(now.Ref, s.ID) != s.ID && now.Ref != s.Name {
		report.Notice("%s names %s, and that still wins over this session.", now.Origin, now.Ref)
	}
	return nil
}
