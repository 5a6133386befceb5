package yarn

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"flinkctl/internal/advice"
	"flinkctl/internal/failover"
	"flinkctl/internal/poll"
)

// This file reads what YARN offers only on its web ports. It asks for XML, because the shape of the
// JSON differs between Hadoop versions, and between a list of one and a list of two.

const maxPageSize = 32 << 20

// open gives an error that is fs.ErrNotExist for a page that is not there.
func (c *Client) open(ctx context.Context, address, path, accept string, query url.Values) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.conf.WebScheme()+address+path+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := c.Web.Do(request)
	if poll.IsOutage(err) {
		return nil, fmt.Errorf("YARN's web port at %s does not answer: %w", address, errors.Unwrap(err))
	} else if err != nil {
		return nil, errors.Unwrap(err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s%s: %w", address, path, fs.ErrNotExist)
	}
	// A NodeManager refuses a user with status 500.
	if reason, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)); response.StatusCode == http.StatusUnauthorized ||
		response.StatusCode == http.StatusForbidden || bytes.Contains(reason, []byte("not authorized")) {
		return nil, advice.Errorf("YARN's web port at %s refuses %s: %w", address, c.conf.User(), fs.ErrPermission).
			Next("An application's owner can let others see it with yarn.view.acls.")
	}
	return nil, fmt.Errorf("%s%s gave %s", address, path, response.Status)
}

func (c *Client) read(ctx context.Context, address, path string, page any) error {
	ctx, cancel := context.WithTimeout(ctx, failover.Timeout)
	defer cancel()
	body, err := c.open(ctx, address, path, "application/xml", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	return xml.NewDecoder(io.LimitReader(body, maxPageSize)).Decode(page)
}

// readMaster tries each ResourceManager once. A standby redirects to the active one.
func (c *Client) readMaster(ctx context.Context, path string, page any) error {
	addresses, err := c.conf.ResourceManagerWebAddresses()
	for _, address := range addresses {
		if err = c.read(ctx, address, "/ws/v1/cluster"+path, page); !poll.IsOutage(err) {
			break
		}
	}
	return err
}

// Version is the ResourceManager's release of Hadoop.
func (c *Client) Version(ctx context.Context) (string, error) {
	var page struct {
		Version string `xml:"hadoopVersion"`
	}
	err := c.readMaster(ctx, "/info", &page)
	return page.Version, err
}

// Container is one process of an application.
type Container struct {
	ID   string `xml:"containerId"`
	Node string `xml:"nodeHttpAddress"` // the host and web port of its NodeManager
}

func (c Container) address() string { return c.Node[strings.LastIndex(c.Node, "/")+1:] }

func (c Container) path() string { return "/ws/v1/node/containers/" + url.PathEscape(c.ID) }

// Masters returns the master's container of each attempt that got one, oldest first.
func (c *Client) Masters(ctx context.Context, id AppID) ([]Container, error) {
	var page struct {
		Attempts []Container `xml:"appAttempt"`
	}
	err := c.readMaster(ctx, "/apps/"+id.String()+"/appattempts", &page)
	var masters []Container
	for _, attempt := range page.Attempts {
		if attempt.ID != "" && attempt.Node != "" {
			masters = append(masters, attempt)
		}
	}
	return masters, err
}

func attemptPath(id AppID, attempt int) string {
	return fmt.Sprintf("/apps/%s/appattempts/appattempt_%d_%04d_%06d", id, id.ClusterTimestamp, id.Sequence, attempt)
}

// Containers returns the live containers of an attempt. YARN keeps no list of the others.
func (c *Client) Containers(ctx context.Context, id AppID, attempt int) ([]Container, error) {
	var page struct {
		Containers []Container `xml:"container"`
	}
	err := c.readMaster(ctx, attemptPath(id, attempt)+"/containers", &page)
	return page.Containers, err
}

// AttemptDiagnostics says why an earlier attempt ended, which the application's report forgets.
func (c *Client) AttemptDiagnostics(ctx context.Context, id AppID, attempt int) (string, error) {
	var page struct {
		Diagnostics string `xml:"diagnosticsInfo"`
	}
	err := c.readMaster(ctx, attemptPath(id, attempt), &page)
	return page.Diagnostics, err
}

// ContainerDiagnostics says why a container ended. A NodeManager knows for a few seconds only.
func (c *Client) ContainerDiagnostics(ctx context.Context, container Container) (string, error) {
	var page struct {
		Diagnostics string `xml:"diagnostics"`
	}
	err := c.read(ctx, container.address(), container.path(), &page)
	return page.Diagnostics, err
}

// LogFile is a log that a NodeManager still holds.
type LogFile struct {
	Name string `xml:"fileName"`
	Size int64  `xml:"fileSize"`
}

// LogFiles lists the logs that a container's node still holds.
func (c *Client) LogFiles(ctx context.Context, container Container) ([]LogFile, error) {
	var page struct {
		Groups []struct {
			Kind  string    `xml:"logAggregationType"`
			Files []LogFile `xml:"containerLogInfo"`
		} `xml:",any"`
	}
	err := c.read(ctx, container.address(), container.path()+"/logs", &page)
	for _, group := range page.Groups {
		if group.Kind == "LOCAL" {
			return group.Files, nil
		}
	}
	return nil, err
}

// OpenLog streams the last bytes of a log, or with 0 all of it, inside the NodeManager's header and trailer.
func (c *Client) OpenLog(ctx context.Context, container Container, name string, last int64) (io.ReadCloser, error) {
	query := url.Values{}
	if last > 0 {
		query.Set("size", fmt.Sprint(-last))
	}
	return c.open(ctx, container.address(), container.path()+"/logs/"+url.PathEscape(name), "text/plain", query)
}

// Demand is the containers that an application has asked for and not got.
type Demand struct {
	Count    int    `xml:"numContainers"`
	MemoryMB int64  `xml:"capability>memory"`
	Where    string `xml:"resourceName"`
}

// Pending returns what an application waits for. It is zero if there is nothing.
func (c *Client) Pending(ctx context.Context, id AppID) (Demand, error) {
	var page struct {
		Requests []Demand `xml:"resourceRequests"`
	}
	err := c.readMaster(ctx, "/apps/"+id.String(), &page)
	for _, request := range page.Requests {
		if request.Count > 0 && request.Where == "*" {
			return request, nil
		}
	}
	return Demand{}, err
}
