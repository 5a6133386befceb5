package plugins

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"google.golang.org/protobuf/encoding/protojson"

	"flinkctl/internal/store"
	"flinkctl/plugins/sdk"
)

// Inbox receives what the user's flinkctls on this machine announce. They can cancel a job and stop
// its session between two looks at it. It is a named pipe, so no sender waits and nothing is stored.
type Inbox struct {
	path string
	pipe int
}

// inboxes are kept by host, as a pipe in a shared home has no reader elsewhere.
func inboxes() string {
	host, _ := os.Hostname()
	return store.State("inboxes", host)
}

// OpenInbox returns nil, which receives nothing, where there can be no such pipe.
func OpenInbox() *Inbox {
	path := filepath.Join(inboxes(), rand.Text())
	draft := path + ".new" // a sender removes an inbox that has no reader
	if store.MakeDir(inboxes()) != nil || syscall.Mkfifo(draft, 0o600) != nil {
		return nil
	}
	defer os.Remove(draft)
	pipe, err := syscall.Open(draft, syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	_ = os.Rename(draft, path)
	return &Inbox{path, pipe}
}

// Take returns the events that have come since it was last called.
func (in *Inbox) Take() (events []*sdk.Event) {
	if in == nil {
		return nil
	}
	content := make([]byte, 64<<10) // all that a pipe holds
	n, _ := syscall.Read(in.pipe, content)
	for line := range bytes.Lines(content[:max(n, 0)]) {
		if event := new(sdk.Event); (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(line, event) == nil {
			events = append(events, event)
		}
	}
	return events
}

// Close removes the inbox.
func (in *Inbox) Close() {
	if in != nil {
		_, _ = os.Remove(in.path), syscall.Close(in.pipe)
	}
}

func relay(event *sdk.Event) {
	entries, _ := os.ReadDir(inboxes())
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != "" {
			continue
		}
		path := filepath.Join(inboxes(), entry.Name())
		pipe, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
		if err == nil {
			_, _ = syscall.Write(pipe, append(event.JSON(), '\n'))
			_ = syscall.Close(pipe)
		} else if errors.Is(err, syscall.ENXIO) {
			_ = os.Remove(path)
		}
	}
}
