package yarn

import (
	"context"
	"time"

	"flinkctl/internal/yarn/yarnpb"
)

// Room is how much of a leaf queue is taken, in MB. A limit of 0 is one that is not known.
type Room struct {
	Path        string `json:"path"`
	State       string `json:"state"`
	Scheduler   string `json:"scheduler"` // capacity or fair
	Used        int64  `json:"usedMB"`
	Share       int64  `json:"shareMB"` // what it gets however busy the others are
	Limit       int64  `json:"limitMB"`
	MastersUsed int64  `json:"mastersUsedMB"`
	MasterLimit int64  `json:"masterLimitMB"`
}

// Is reports whether name means this queue.
func (r Room) Is(name string) bool { return Queue{Path: r.Path}.Is(name) }

type capacityQueue struct {
	Name        string          `xml:"queueName"`
	State       string          `xml:"state"`
	Used        int64           `xml:"resourcesUsed>memory"`
	Share       int64           `xml:"minEffectiveCapacity>memory"`
	Limit       int64           `xml:"maxEffectiveCapacity>memory"`
	MastersUsed int64           `xml:"usedAMResource>memory"`
	MasterLimit int64           `xml:"AMResourceLimit>memory"`
	Children    []capacityQueue `xml:"queues>queue"`
}

func (q capacityQueue) rooms(path string) (all []Room) {
	for _, child := range q.Children {
		all = append(all, child.rooms(path+"."+child.Name)...)
	}
	if len(q.Children) == 0 && path != "root" {
		return []Room{{path, q.State, "capacity", q.Used, q.Share, q.Limit, q.MastersUsed, q.MasterLimit}}
	}
	return all
}

type fairQueue struct {
	Path        string      `xml:"queueName"`
	Used        int64       `xml:"usedResources>memory"`
	Share       int64       `xml:"steadyFairResources>memory"`
	Limit       int64       `xml:"maxResources>memory"`
	MastersUsed int64       `xml:"amUsedResources>memory"`
	MasterLimit int64       `xml:"amMaxResources>memory"`
	Active      *int        `xml:"numActiveApps"` // only a leaf has it; a parent may have no children yet
	Children    []fairQueue `xml:"childQueues>queue"`
}

func (q fairQueue) rooms(limit int64) (all []Room) {
	limit = min(limit, q.Limit)
	for _, child := range q.Children {
		all = append(all, child.rooms(limit)...)
	}
	if q.Active != nil {
		return []Room{{q.Path, "RUNNING", "fair", q.Used, q.Share, limit, q.MastersUsed, max(q.MasterLimit, 0)}}
	}
	return all
}

// schedulerPage has the shape of one scheduler, and leaves that of the other empty.
type schedulerPage struct {
	Info struct {
		capacityQueue
		Fair fairQueue `xml:"rootQueue"`
	} `xml:"schedulerInfo"`
}

func (p schedulerPage) rooms() []Room {
	return append(p.Info.rooms("root"), p.Info.Fair.rooms(p.Info.Fair.Limit)...)
}

// Rooms returns the leaf queues of the capacity or the fair scheduler.
func (c *Client) Rooms(ctx context.Context) ([]Room, error) {
	var page schedulerPage
	err := c.readMaster(ctx, "/scheduler", &page)
	return page.rooms(), err
}

// MasterSize returns the MB that an attempt's master holds, which is 0 while it has no container.
func (c *Client) MasterSize(ctx context.Context, id AppID, attempt int) (int64, error) {
	var page struct {
		Containers []struct {
			MB       int64 `xml:"allocatedMB"`
			Priority int   `xml:"assignedPriority"`
		} `xml:"container"`
	}
	err := c.readMaster(ctx, attemptPath(id, attempt)+"/containers", &page)
	for _, container := range page.Containers {
		if container.Priority == 0 { // which YARN asks with for a master
			return container.MB, nil
		}
	}
	return 0, err
}

// LaunchTime returns when an application's first master was started, or the zero time.
func (c *Client) LaunchTime(ctx context.Context, id AppID) (time.Time, error) {
	var reply yarnpb.ReportReply
	err := c.call(ctx, "getApplicationReport", &yarnpb.ReportRequest{Id: id.proto()}, &reply)
	return moment(reply.GetReport().GetLaunched()), err
}
