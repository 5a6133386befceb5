// Package sdk is all that a flinkctl plugin imports. A plugin is a program that calls Serve, and a
// manifest that says when flinkctl should start it. docs/writing-a-plugin.md is the guide.
package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/protobuf/encoding/protojson"
)

// API is the version of the protocol and of the manifest. It changes only if old plugins would break.
const API = 1

// The kinds of Event. Ignore those that you do not know, since more may come.
const (
	SessionStarted = "session.started"
	SessionEnded   = "session.ended"
	JobSubmitted   = "job.submitted"
	JobFinished    = "job.finished"
	JobFailed      = "job.failed"
	JobCancelled   = "job.cancelled"
	SavepointTaken = "savepoint.taken"
)

var eventKinds = []string{SessionStarted, SessionEnded, JobSubmitted, JobFinished, JobFailed, JobCancelled, SavepointTaken}

// CheckEvents refuses a pattern that no kind of event matches.
func CheckEvents(patterns []string) error {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(eventKinds, func(kind string) bool { return Matches([]string{pattern}, kind) }) {
			return fmt.Errorf("%q is none of the events %s", pattern, strings.Join(eventKinds, ", "))
		}
	}
	return nil
}

// Plugin is what a plugin does. Set the functions that its manifest calls for. They may be called
// concurrently, and the user sees their errors.
type Plugin struct {
	// Check, which is optional, tells "flinkctl plugin list" what is wrong with the plugin's settings.
	Check func(ctx context.Context) error
	// Resolve returns the absolute path of a jar on this machine. A long download calls progress, which
	// also shows that the plugin does not hang.
	Resolve func(ctx context.Context, reference string, progress func(done, total int64)) (path string, err error)
	// Review may change or veto a submission. An error blocks it too. After any plugin's change it is
	// asked again, and must then have nothing more to change.
	Review func(ctx context.Context, submission *Submission) (*Verdict, error)
	// Notify receives events, one at a time and in order.
	Notify func(ctx context.Context, event *Event) error
	// Act carries out an action, and returns a line for the user.
	Act func(ctx context.Context, action *Action) (message string, err error)
}

// Serve answers flinkctl's calls. flinkctl kills the process when it is done with it.
func Serve(p Plugin) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Handshake, GRPCServer: plugin.DefaultGRPCServer, Logger: hclog.NewNullLogger(),
		Plugins: plugin.PluginSet{TransportName: &Transport{served: p}},
	})
}

// JSON is the event on one line, as "flinkctl watch --json" prints it.
func (x *Event) JSON() []byte {
	var line bytes.Buffer
	spaced, _ := protojson.Marshal(x) // whose spaces vary from build to build
	_ = json.Compact(&line, spaced)
	return line.Bytes()
}
