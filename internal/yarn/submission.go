package yarn

import (
	"net"
	"strconv"
	"time"

	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/yarn/yarnpb"
)

// Visibility says with whom a NodeManager shares a downloaded file, and so how long it keeps it.
type Visibility string

const (
	Public      Visibility = "PUBLIC"
	Private     Visibility = "PRIVATE"
	Application Visibility = "APPLICATION"
)

// Resource is a file that appears in a container's working directory under Key.
type Resource struct {
	Key        string
	Path       hadoopconf.Path
	Size       int64
	Modified   time.Time // must equal the file's, to the millisecond
	Archive    bool
	Visibility Visibility
}

// Type is YARN's name for how the file is localised.
func (r Resource) Type() string {
	if r.Archive {
		return "ARCHIVE"
	}
	return "FILE"
}

// Submission asks for a new application and its master's container.
type Submission struct {
	ID                           AppID
	Name, Type, Queue, NodeLabel string
	Tags                         []string
	Priority                     int // negative for the queue's default
	Capacity                     Capacity
	MaxAttempts                  int
	KeepContainers               bool
	FailureWindow                int64 // milliseconds within which failed attempts count; -1 for ever
	ViewACL, ModifyACL           string
	RolledLogs, UnrolledLogs     string // patterns of files to aggregate, or not, while it runs

	// The NodeManager pastes Command and the values of Environment into a shell script.
	Command     string
	Environment map[string]string
	Resources   []Resource
	Tokens      []byte // with which containers and their nodes act as the user
}

func (s Submission) proto() *yarnpb.Submission {
	master := &yarnpb.Container{
		Resources: map[string]*yarnpb.Resource{}, Environment: s.Environment, Command: []string{s.Command}, Acls: map[int32]string{}, Tokens: s.Tokens,
	}
	for _, resource := range s.Resources {
		master.Resources[resource.Key] = resource.proto()
	}
	for access, acl := range map[int32]string{1: s.ViewACL, 2: s.ModifyACL} {
		if acl != "" {
			master.Acls[access] = acl
		}
	}
	submission := &yarnpb.Submission{
		Id: s.ID.proto(), Name: &s.Name, Type: &s.Type, Queue: optional(s.Queue), NodeLabel: optional(s.NodeLabel), Tags: s.Tags,
		Capacity:    &yarnpb.Capacity{MemoryMb: &s.Capacity.MemoryMB, Vcores: new(int32(s.Capacity.VCores))},
		MaxAttempts: new(int32(s.MaxAttempts)), KeepContainers: &s.KeepContainers, FailureWindow: &s.FailureWindow, Master: master,
	}
	if s.Priority >= 0 {
		submission.Priority = &yarnpb.Submission_Priority{Value: new(int32(s.Priority))}
	}
	if s.RolledLogs != "" || s.UnrolledLogs != "" {
		submission.RolledLogs = &yarnpb.Submission_RolledLogs{Include: &s.RolledLogs, Exclude: &s.UnrolledLogs}
	}
	return submission
}

func (r Resource) proto() *yarnpb.Resource {
	host, port := r.Path.Authority, -1 // a name service has no port, and an unset one would read as 0
	if h, p, err := net.SplitHostPort(host); err == nil {
		host = h
		port, _ = strconv.Atoi(p)
	}
	return &yarnpb.Resource{
		Url:  &yarnpb.Resource_URL{Scheme: new("hdfs"), Host: &host, Port: new(int32(port)), Path: &r.Path.Name},
		Size: &r.Size, Modified: new(r.Modified.UnixMilli()),
		Type:       new(yarnpb.Resource_Type(yarnpb.Resource_Type_value[r.Type()])),
		Visibility: new(yarnpb.Resource_Visibility(yarnpb.Resource_Visibility_value[string(r.Visibility)])),
	}
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
