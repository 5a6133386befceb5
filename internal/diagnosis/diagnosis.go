// Package diagnosis says why a cluster or a job waits, restarts or has died. It only reasons: its
// callers gather the facts.
//
// To teach it a failure that shows in some text, add a line to signs. One that takes arithmetic or
// several facts is a function in clusterRules or jobRules.
package diagnosis

import (
	"fmt"
	"strings"
	"time"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/secret"
	"flinkctl/internal/yarn"
)

// Finding is an answer to "why?".
type Finding struct {
	Kind     string   `json:"kind"`  // a stable name for the cause, such as "am-share"
	Cause    string   `json:"cause"` // one sentence
	Evidence []string `json:"evidence"`
	Next     string   `json:"next,omitempty"`
	// Hopeless marks a wait that will never end by itself.
	Hopeless bool `json:"-"`
}

// Kinds that callers tell apart.
const (
	Healthy  = "healthy"
	Starting = "starting"
	Unknown  = "unknown"
)

// Err makes an error of the finding, as the reason for cause.
func (f Finding) Err(cause error) error {
	evidence := ""
	for _, line := range f.Evidence {
		evidence += "\n  " + line
	}
	return advice.Errorf("%w. %s%s", cause, f.Cause, evidence).Next("%s", f.Next)
}

// Cluster is what is known of a session. Whatever could not be learned is zero.
type Cluster struct {
	ID, State       string
	Live, OnYARN    bool
	Attempt         int
	Diagnostics     string // from YARN, or from a local session's supervisor
	EarlierAttempt  string // why the attempt before this one ended
	HighlyAvailable bool
	Rejoining       bool  // after a ResourceManager's failover
	Silence         error // from a JobManager that should answer

	// Errors is the JobManager's log entries that tell of trouble, oldest first, each with its stack trace.
	Errors []string
	Stderr string

	Queue          string
	Rooms          []yarn.Room
	Neighbours     []string // the other applications in its queue
	NoNodes        bool
	MasterMB       int64
	Pending        yarn.Demand
	MissingStaging string
	TaskManagers   int
	// SuppliesWorkers is false where TaskManagers come only if someone starts them.
	SuppliesWorkers bool

	// Lost is the TaskManager that died first, if any did.
	Lost Worker
}

// Worker is a TaskManager that has died.
type Worker struct {
	ID              string
	NeverRegistered bool
	Diagnostics     string
	Errors          []string
	Stderr          string
}

// Job is what is known of a job.
type Job struct {
	ID, State string // State is empty if its cluster no longer knows it
	Tasks     flinkrest.Tasks
	// Failures is newest first.
	Failures         []flinkrest.Failure
	FailedCheckpoint string // why the latest one failed, unless one has completed since
	Operators        []Operator
	LoggedState      string // the last that the JobManager's log gives it
}

// Operator is a chain of operators, and the largest shares of time that one of its tasks spends so.
type Operator struct {
	Name                string
	Busy, BackPressured float64
}

// OfCluster explains a session.
func OfCluster(c Cluster) Finding {
	for _, rule := range clusterRules {
		if finding := rule(c); finding.Kind != "" {
			return finding.tidy()
		}
	}
	return unknownEnd(c).tidy()
}

// OfJob explains a job.
func OfJob(c Cluster, j Job) Finding {
	for _, rule := range jobRules {
		if finding := rule(c, j); finding.Kind != "" {
			return finding.tidy()
		}
	}
	return healthyJob(j).tidy()
}

// OfTrace explains a stack trace from main(), from a snapshot, or from a job. Its Kind is Unknown
// unless a sign is in it.
func OfTrace(trace string) Finding {
	if finding := recognise(source{"", trace}); finding.Kind != "" {
		return finding.tidy()
	}
	return Finding{Kind: Unknown, Evidence: []string{flinkrest.Cause(trace)}}.tidy()
}

const maxEvidence = 500

func (f Finding) tidy() Finding {
	evidence := []string{}
	for _, line := range f.Evidence {
		if line = strings.Join(strings.Fields(secret.Text(line)), " "); len(line) > maxEvidence {
			line = strings.ToValidUTF8(line[:maxEvidence], "") + "…"
		}
		if line != "" && !strings.HasSuffix(line, ":") {
			evidence = append(evidence, line)
		}
	}
	f.Cause, f.Evidence = secret.Text(f.Cause), evidence
	return f
}

func finding(kind, cause, next string, evidence ...string) Finding {
	return Finding{Kind: kind, Cause: cause, Next: next, Evidence: evidence}
}

func ago(t time.Time) string { return fmt.Sprint(time.Since(t).Round(time.Second), " ago") }
