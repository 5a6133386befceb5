// Package session manages a Flink cluster's life: plan, check, stage, launch, find, stop and tidy
// up. YARN and local processes stand behind one interface.
package session

import (
	"context"
	"fmt"
	"strings"
	"time"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/progress"
)

// Kind says where a cluster's daemons run.
type Kind string

const (
	YARN   Kind = "yarn"
	Local  Kind = "local"
	Remote Kind = "remote" // known only by its address
)

// States are YARN's. Local sessions borrow them.
const (
	Starting = "ACCEPTED"
	Running  = "RUNNING"
	Finished = "FINISHED"
	Failed   = "FAILED"
	Killed   = "KILLED"
)

// Session is a Flink cluster as it was when last asked. A cluster in application mode is one too.
type Session struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	State   string    `json:"state"`
	URL     string    `json:"url"` // empty unless it runs
	Kind    Kind      `json:"kind"`
	User    string    `json:"user,omitempty"`
	Queue   string    `json:"queue,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Reason  string    `json:"reason,omitempty"` // why it waits, or why it ended

	// Attempt counts its JobManagers. Diagnostics is all that YARN says, of which Reason is the gist.
	Attempt     int    `json:"attempt,omitempty"`
	Diagnostics string `json:"-"`
	// Application is set for a cluster that flinkctl started to run one program.
	Application bool `json:"application,omitempty"`
	// Unborn means that its JobManager has provably never run, so that it cannot have jobs.
	Unborn bool `json:"-"`
	// Rejoining means that its JobManager may well be running, and has yet to report to a new ResourceManager.
	Rejoining bool `json:"-"`
	// TokensEnd is when a cluster under Kerberos that has no keytab loses HDFS.
	TokensEnd time.Time `json:"tokensEnd,omitzero"`

	tls   *flinkconf.Config
	proxy *flinkrest.Proxy
}

// Live reports whether the cluster has not ended.
func (s Session) Live() bool {
	return s.State != Finished && s.State != Failed && s.State != Killed && s.State != Unknown
}

const withdrawnBy = "withdrawn by flinkctl: "

// Withdrawn reports whether flinkctl ended the cluster because its start was given up.
func (s Session) Withdrawn() bool {
	return s.State == Killed && strings.Contains(s.Reason, withdrawnBy)
}

// Client talks to the session's JobManager.
func (s Session) Client() flinkrest.Client {
	client := flinkrest.Client{URL: s.URL, Proxy: s.proxy}
	if IsID(s.ID) {
		client.Owner = s.ID
	}
	if s.tls != nil {
		client.TLS = flinkrest.TLSFrom(*s.tls)
	}
	return client
}

func (s Session) String() string {
	if s.Name == "" || s.Name == s.ID {
		return s.ID
	}
	return fmt.Sprintf("%s (%s)", s.Name, s.ID)
}

// Filter widens a listing beyond the user's own live sessions.
type Filter struct{ Ended, AllUsers bool }

// Leftover is something that an ended session left behind.
type Leftover struct {
	What string `json:"what"`
	Path string `json:"path"`
}

func (l Leftover) String() string { return l.What + " " + l.Path }

// backend is a place where sessions run.
type backend interface {
	list(ctx context.Context, filter Filter) ([]Session, error)
	get(ctx context.Context, id string) (Session, error)

	// complete adds the backend's part to a plan, and refuses one that cannot work.
	complete(ctx context.Context, plan *Plan) error
	// launch hands the plan over. It does not wait for the daemons.
	launch(ctx context.Context, plan *Plan, report progress.Func) error
	// withdraw undoes a launch, however far it came.
	withdraw(ctx context.Context, plan *Plan, reason string) error
	// use makes s the session that commands pick when none is named.
	use(ctx context.Context, s Session, inherited map[string]string, report progress.Func) error

	// stop returns once s has ended and what it left is gone. It may have ended already.
	stop(ctx context.Context, s Session, report progress.Func) ([]Leftover, error)
	// sweep removes what the user's ended sessions left, until ctx ends.
	sweep(ctx context.Context) ([]Leftover, error)
}
