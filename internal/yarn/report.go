package yarn

import (
	"fmt"
	"strings"
	"time"

	"flinkctl/internal/yarn/yarnpb"
)

// AppID identifies an application.
type AppID struct {
	ClusterTimestamp int64 // when the ResourceManager that issued it started
	Sequence         int32
}

// ParseAppID reads the form application_1700000000000_0007.
func ParseAppID(s string) (AppID, bool) {
	var id AppID
	var rest string
	n, _ := fmt.Sscanf(s, "application_%d_%d%s", &id.ClusterTimestamp, &id.Sequence, &rest)
	return id, n == 2 && id.ClusterTimestamp >= 0 && id.Sequence >= 0 && !strings.ContainsAny(s, " \t\r\n+")
}

func (id AppID) String() string {
	return fmt.Sprintf("application_%d_%04d", id.ClusterTimestamp, id.Sequence)
}

func (id AppID) proto() *yarnpb.AppID {
	return &yarnpb.AppID{Sequence: &id.Sequence, ClusterTimestamp: &id.ClusterTimestamp}
}

func appID(id *yarnpb.AppID) AppID { return AppID{id.GetClusterTimestamp(), id.GetSequence()} }

// Capacity is the size of a container or a node.
type Capacity struct {
	MemoryMB int64 `json:"memoryMB"`
	VCores   int   `json:"vcores"`
}

func capacity(c *yarnpb.Capacity) Capacity { return Capacity{c.GetMemoryMb(), int(c.GetVcores())} }

// Report is the ResourceManager's view of an application.
type Report struct {
	ID                      AppID
	Name, Type, User, Queue string
	Tags                    []string
	State                   string // NEW to RUNNING, then FINISHED, FAILED or KILLED
	Outcome                 string // the application's own verdict, such as SUCCEEDED
	Diagnostics             string
	Started, Ended          time.Time
	Attempt                 int
	Launched                bool // its master's container has been started
	Containers              int
	Used                    Capacity

	// What the master registered; empty until it has.
	Host string
	Port int
	URL  string
	// ProxyURL leads to URL through YARN's web proxy.
	ProxyURL string
}

// HasEnded reports whether the state is final.
func (r Report) HasEnded() bool {
	return r.State == "FINISHED" || r.State == "FAILED" || r.State == "KILLED"
}

func report(r *yarnpb.Report) Report {
	return Report{
		ID: appID(r.GetId()), Name: r.GetName(), Type: r.GetType(), User: r.GetUser(), Queue: r.GetQueue(), Tags: r.GetTags(),
		State: r.GetState().String(), Outcome: r.GetOutcome().String(), Diagnostics: known(r.GetDiagnostics()),
		Started: moment(r.GetStarted()), Ended: moment(r.GetEnded()),
		Attempt: int(r.GetAttempt().GetNumber()), Launched: r.GetLaunched() > 0,
		Containers: max(0, int(r.GetUsage().GetContainers())), Used: capacity(r.GetUsage().GetUsed()),
		Host: known(r.GetMasterHost()), Port: max(0, int(r.GetMasterPort())), URL: known(r.GetMasterUrl()), ProxyURL: known(r.GetProxyUrl()),
	}
}

func known(s string) string {
	if s == "N/A" {
		return ""
	}
	return strings.TrimSpace(s)
}

func moment(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
