// Package yarn talks to the ResourceManager over its RPC port, as Hadoop's own client does.
package yarn

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"google.golang.org/protobuf/proto"

	"flinkctl/internal/advice"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/hadooprpc"
	"flinkctl/internal/hadoopweb"
	"flinkctl/internal/poll"
	"flinkctl/internal/yarn/yarnpb"
)

const (
	protocol     = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
	principalKey = "yarn.resourcemanager.principal"
)

// ErrNotFound means that the ResourceManager never had an application, or has forgotten it.
var ErrNotFound error = &hadooprpc.Exception{Class: "ApplicationNotFoundException", Message: "YARN does not know the application"}

// Client is safe for concurrent use.
type Client struct {
	Addresses []string
	Web       *http.Client // reaches any of the cluster's web ports
	conf      *hadoopconf.Conf
	rpc       *hadooprpc.Client
}

// NewClient does not connect yet.
func NewClient(conf *hadoopconf.Conf) (*Client, error) {
	addresses, err := conf.ResourceManagers()
	if err != nil {
		return nil, err
	}
	rpc := hadooprpc.NewClient(hadooprpc.Dialer{Conf: conf, PrincipalKey: principalKey}, addresses, protocol)
	return &Client{addresses, hadoopweb.NewClient(conf), conf, rpc}, nil
}

func (c *Client) call(ctx context.Context, method string, request, reply proto.Message) error {
	err := c.rpc.Call(ctx, method, request, reply)
	if poll.IsOutage(err) {
		return advice.Errorf("the ResourceManager at %s does not answer: %w", strings.Join(c.Addresses, " or "), err).
			Next("Check that it is running, and that its address in %s/yarn-site.xml is right.", c.conf.Dir)
	}
	if err != nil && strings.Contains(err.Error(), "SIMPLE authentication is not enabled") {
		return advice.Errorf("the ResourceManager asks for Kerberos, and the configuration in %s does not", c.conf.Dir).
			Next("Use your cluster's own client configuration, which sets hadoop.security.authentication.")
	}
	return err
}

// Renewer is the name under which the ResourceManager keeps tokens alive.
func (c *Client) Renewer(ctx context.Context) string {
	principal := c.conf.Get(principalKey)
	for host := range hadoopconf.HostNames(ctx, c.Addresses[0]) {
		return strings.Replace(principal, "_HOST", host, 1)
	}
	return principal
}

// NewApplication reserves an id, and returns the largest container that the scheduler grants.
func (c *Client) NewApplication(ctx context.Context) (AppID, Capacity, error) {
	var reply yarnpb.NewApplicationReply
	err := c.call(ctx, "getNewApplication", &yarnpb.Empty{}, &reply)
	return appID(reply.GetId()), capacity(reply.GetLargestContainer()), err
}

// Submit returns once the ResourceManager has stored the application. Sending an id twice is harmless.
func (c *Client) Submit(ctx context.Context, submission Submission) error {
	request := &yarnpb.SubmitRequest{Submission: submission.proto()}
	sent := false
	return poll.Until(ctx, func() (bool, error) {
		if !sent {
			if err := c.call(ctx, "submitApplication", request, &yarnpb.Empty{}); err != nil {
				return false, err
			}
		}
		report, err := c.Report(ctx, submission.ID)
		// A failover before the application was stored loses it.
		if sent = !errors.Is(err, ErrNotFound); !sent {
			return false, poll.Outage(err)
		}
		return err == nil && report.State != "NEW" && report.State != "NEW_SAVING", err
	})
}

// Report describes one application.
func (c *Client) Report(ctx context.Context, id AppID) (Report, error) {
	var reply yarnpb.ReportReply
	err := c.call(ctx, "getApplicationReport", &yarnpb.ReportRequest{Id: id.proto()}, &reply)
	return report(reply.GetReport()), err
}

// List describes the applications of one user, or of all if user is empty.
func (c *Client) List(ctx context.Context, user string, withEnded bool) ([]Report, error) {
	var request yarnpb.ListRequest
	if user != "" {
		request.Users = []string{user}
	}
	if !withEnded {
		request.States = []yarnpb.State{yarnpb.State_NEW, yarnpb.State_NEW_SAVING, yarnpb.State_SUBMITTED, yarnpb.State_ACCEPTED, yarnpb.State_RUNNING}
	}
	var reply yarnpb.ListReply
	err := c.call(ctx, "getApplications", &request, &reply)
	reports := make([]Report, len(reply.GetReports()))
	for i, r := range reply.GetReports() {
		reports[i] = report(r)
	}
	return reports, err
}

// Kill returns once the application has ended.
func (c *Client) Kill(ctx context.Context, id AppID, reason string) error {
	return poll.Until(ctx, func() (bool, error) {
		var reply yarnpb.KillReply
		err := c.call(ctx, "forceKillApplication", &yarnpb.KillRequest{Id: id.proto(), Reason: &reason}, &reply)
		return reply.GetDone(), err
	})
}
