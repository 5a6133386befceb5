package session

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/text"
	"flinkctl/internal/yarn"
)

// ErrUnknown means that nothing knows a session of that id: it never existed, or ended long ago.
var ErrUnknown = errors.New("no such session")

// List returns sessions, oldest first. With an error it still returns those that it could see.
func (m *Manager) List(ctx context.Context, filter Filter) ([]Session, error) {
	sessions, err := eachBackend(m, func(b backend) ([]Session, error) { return b.list(ctx, filter) })
	slices.SortFunc(sessions, func(a, b Session) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return sessions, err
}

// kindOf tells from an id where its session runs. Any other text gives "".
func kindOf(id string) Kind {
	if _, ok := yarn.ParseAppID(id); ok {
		return YARN
	}
	if localID.MatchString(id) {
		return Local
	}
	return ""
}

// Get asks afresh about the session with this id, live or ended.
func (m *Manager) Get(ctx context.Context, id string) (Session, error) {
	kind := kindOf(id)
	if kind == "" {
		return m.At(ctx, id)
	}
	b, err := m.backend(kind)
	if err != nil {
		return Session{}, err
	}
	return b.get(ctx, id)
}

// At describes the cluster at host:port or a URL, without asking it.
func (m *Manager) At(ctx context.Context, address string) (Session, error) {
	file, _ := m.Config()
	full, settings := address, file.Overlay(m.Given)
	if !strings.Contains(address, "://") {
		full = text.Either(usesTLS(settings), "https://", "http://") + address
	}
	u, err := url.Parse(full)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" || full != address && u.Port() == "" {
		return Session{}, advice.Errorf("%q is not the address of a JobManager", address).Next("Write it as HOST:PORT, with the port of Flink's web interface.")
	}
	base := u.Scheme + "://" + u.Host + strings.TrimSuffix(u.EscapedPath(), "/")
	locals, _ := localBackend{}.list(ctx, Filter{})
	for _, s := range locals {
		if strings.HasSuffix(s.URL, strings.Replace("//"+u.Host+u.Path, "//localhost:", "//"+loopback+":", 1)) {
			return s, nil
		}
	}
	id := strings.TrimPrefix(base, "http://")
	if u.Port() == "" {
		id = base
	}
	return Session{ID: id, Name: id, State: Running, URL: base, Kind: Remote}.secured(func() flinkconf.Config { return settings }), nil
}

// Find takes an id, or the name of one of the user's sessions. A name means the live session that
// has it or, if there is none, the one that had it last.
func (m *Manager) Find(ctx context.Context, ref string) (Session, error) {
	if kindOf(ref) != "" {
		return m.Get(ctx, ref)
	}
	for _, filter := range []Filter{{}, {Ended: true}} {
		sessions, err := m.List(ctx, filter)
		if err != nil {
			return Session{}, err // the name may also be taken where we cannot see
		}
		matches := slices.DeleteFunc(sessions, func(s Session) bool { return s.Name != ref })
		if len(matches) > 1 && !filter.Ended {
			return Session{}, advice.Errorf("%d live sessions are named %q:%s", len(matches), ref, text.Bullets(matches)).Next("Give the id of the one that you mean.")
		}
		if len(matches) > 0 {
			return matches[len(matches)-1], nil
		}
	}
	return Session{}, m.withCandidates(ctx, advice.Errorf("%w: %q", ErrUnknown, ref))
}

// FindLive is Find for commands that need a JobManager.
func (m *Manager) FindLive(ctx context.Context, ref string) (Session, error) {
	s, err := m.Find(ctx, ref)
	if err == nil && !s.Live() {
		return s, m.withCandidates(ctx, advice.Errorf("session %s has ended (%s)", s, s.State))
	}
	return s, err
}

func (m *Manager) withCandidates(ctx context.Context, cause advice.Cause) error {
	live, err := m.List(ctx, Filter{})
	live = slices.DeleteFunc(live, func(s Session) bool { return s.Application })
	if len(live) == 0 && err != nil {
		return cause.Next("Your sessions cannot be listed: %v. %s", err, advice.Of(err))
	}
	if len(live) == 0 {
		return cause.Next("You have no live session. Start one with \"flinkctl session start -d\".")
	}
	return cause.Next("Name a live session with --session, or make it the default with \"flinkctl session use\":%s", text.Bullets(live))
}

// IsID reports whether ref has the form of a session's id.
func IsID(ref string) bool { return kindOf(ref) != "" }

// Unknown is the state of a session that nothing remembers.
const Unknown = "UNKNOWN"

// Forgotten stands for a session of which only the id is left.
func Forgotten(id string) Session { return Session{ID: id, Kind: kindOf(id), State: Unknown} }
