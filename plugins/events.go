package plugins

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"flinkctl/internal/secret"
	"flinkctl/internal/store"
	"flinkctl/internal/text"
	"flinkctl/plugins/sdk"
)

// complete gives an event its time and its sentence, and masks what may be secret in it.
func complete(event *sdk.Event) {
	s, job := event.GetSession(), event.GetJob()
	event.Time, event.Savepoint, event.Reason = timestamppb.Now(), secret.Text(event.GetSavepoint()), valid(secret.Text(event.GetReason()))
	named := func(name, id string) string { return text.Either(name == "" || name == id, id, name+" ("+id+")") }
	subject := "Session " + named(s.GetName(), s.GetId())
	if job != nil {
		subject = fmt.Sprintf("Job %s in %s", named(job.GetName(), job.GetId()), named(s.GetName(), s.GetId()))
	}
	predicate := map[string]string{
		sdk.SessionStarted: "has started", sdk.SessionEnded: "has ended as " + s.GetState(), sdk.JobSubmitted: "was submitted",
		sdk.JobFinished: "has finished", sdk.JobFailed: "has failed", sdk.JobCancelled: "was cancelled", sdk.SavepointTaken: "has the savepoint " + event.GetSavepoint(),
	}[event.GetKind()]
	event.Summary = text.Line(subject + " " + predicate + text.When(event.GetReason() != "", ": "+event.GetReason()))
}

// Identity is the same for all reports of one event.
func Identity(event *sdk.Event) string {
	return strings.Join([]string{event.GetKind(), event.GetSession().GetId(), event.GetJob().GetId(), path.Base(event.GetSavepoint())}, "\x00")
}

// Listens reports whether any plugin wants events.
func (h *Host) Listens() bool {
	return len(h.find(func(p Plugin) bool { return len(p.Events) > 0 })) > 0
}

// HasAudience reports whether an event would reach a plugin or an Inbox.
func (h *Host) HasAudience() bool {
	open, _ := os.ReadDir(inboxes())
	return len(open) > 0 || h.Listens()
}

// Announce completes an event, hands it to the plugins that want it and to every Inbox, and does not
// wait for them.
func (h *Host) Announce(event *sdk.Event) {
	complete(event)
	relay(event)
	for _, p := range h.find(func(p Plugin) bool { return p.listensTo(event.GetKind()) }) {
		done := make(chan struct{})
		h.mu.Lock()
		previous := h.deliveries[p.Name]
		h.deliveries[p.Name] = done
		h.mu.Unlock()
		go func() {
			defer close(done)
			if previous != nil {
				<-previous
			}
			h.deliver(p, event)
		}()
	}
}

func (h *Host) deliver(p Plugin, event *sdk.Event) {
	if !claim(p, event) {
		return
	}
	err := h.call(context.Background(), p, h.patience.event, func(ctx context.Context, c sdk.PluginClient, _ func()) error {
		_, err := c.Notify(ctx, event)
		return err
	})
	if err != nil {
		store.LogChange("a plugin missed an event", "event", event.GetSummary(), "cause", err)
		select {
		case h.troubles <- fmt.Errorf("the event %s was not delivered: %w", event.GetKind(), err):
		default: // the log has it
		}
	}
}

// Troubles delivers the failures of plugins that nothing was waiting for.
func (h *Host) Troubles() <-chan error { return h.troubles }

func (h *Host) awaitDeliveries() (troubles []error) {
	h.mu.Lock()
	deliveries := maps.Clone(h.deliveries)
	h.mu.Unlock()
	// A little longer than one event may take, so that its own failure is what the user reads.
	ctx, cancel := context.WithTimeout(context.Background(), h.patience.event+h.patience.event/10)
	defer cancel()
	var late []error
	for _, name := range slices.Sorted(maps.Keys(deliveries)) {
		select {
		case <-deliveries[name]:
		case <-ctx.Done():
		}
		if !isClosed(deliveries[name]) {
			late = append(late, fmt.Errorf("plugin %s was too slow for the last events", name))
		}
	}
	for {
		select {
		case err := <-h.troubles:
			troubles = append(troubles, err)
		default:
			return append(troubles, late...)
		}
	}
}

// claimLife is far longer than two of the user's flinkctls can differ in when they notice something.
const claimLife = 24 * time.Hour

// claim reports whether this is the first of the user's flinkctls to bring the plugin this event. A
// command, a watch and a terminal UI may all see it.
func claim(p Plugin, event *sdk.Event) bool {
	dir := store.State("events")
	if store.MakeDir(dir) != nil {
		return true
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > claimLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(p.Name+"\x00"+Identity(event))))
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		_ = file.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}
