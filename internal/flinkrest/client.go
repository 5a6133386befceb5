// Package flinkrest is a client for a JobManager's REST API, from Flink 1.18 to 2.x.
package flinkrest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"flinkctl/internal/advice"
	"flinkctl/internal/poll"
)

const (
	// Timeout bounds a request that involves no upload and no user code.
	Timeout      = 10 * time.Second
	maxReplySize = 64 << 20
)

// Client addresses one JobManager.
type Client struct {
	URL   string
	Owner string // if known, the id of the session that must answer there before anything is changed
	TLS   *TLS
	Proxy *Proxy
}

// ErrNoAddress comes from the client of a cluster that is starting, or starting again.
var ErrNoAddress = errors.New("its JobManager has no address yet")

// Refusal is an error status from the JobManager.
type Refusal struct {
	Status int
	Trace  string
}

func (r *Refusal) Error() string { return Cause(r.Trace) }

// IsNotFound reports whether the JobManager does not know the job, trigger or route.
func IsNotFound(err error) bool { return HasStatus(err, http.StatusNotFound) }

// HasStatus reports whether err is a Refusal with this status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status == status
}

func get[T any](ctx context.Context, c Client, path string) (reply T, err error) {
	err = c.call(ctx, http.MethodGet, path, nil, &reply)
	return reply, err
}

// call exchanges JSON within Timeout.
func (c Client) call(ctx context.Context, method, path string, request, reply any) error {
	limited, cancel := context.WithTimeoutCause(ctx, Timeout, c.silent(fmt.Errorf("no reply in %s", Timeout)))
	defer cancel()
	return c.callPatiently(limited, method, path, request, reply)
}

func (c Client) callPatiently(ctx context.Context, method, path string, request, reply any) error {
	var body io.Reader
	if request != nil {
		encoded, err := json.Marshal(request)
		if err != nil {
			return err
		}
		body = bytes.NewReader(encoded)
	}
	return c.exchange(ctx, method, path, "application/json", body, reply)
}

func (c Client) exchange(ctx context.Context, method, path, contentType string, body io.Reader, reply any) error {
	response, err := c.open(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	defer response.Close()
	content, err := io.ReadAll(io.LimitReader(response, maxReplySize))
	if err != nil {
		return c.broken(ctx, err)
	}
	if reply != nil && json.Unmarshal(content, reply) != nil {
		return c.notFlink(path, "a reply that is not Flink's")
	}
	return nil
}

func (c Client) open(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	if c.URL == "" {
		return nil, poll.Outage(ErrNoAddress)
	}
	if method != http.MethodGet {
		if err := c.Confirm(ctx); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := c.send(request)
	if err != nil {
		return nil, c.broken(ctx, err)
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	var failure struct{ Errors []string }
	_ = json.NewDecoder(io.LimitReader(response.Body, maxReplySize)).Decode(&failure)
	refusal := &Refusal{response.StatusCode, strings.Join(failure.Errors, "\n")}
	switch {
	case request.URL.Scheme == "http" && strings.HasPrefix(response.Header.Get("Location"), "https:"):
		return nil, advice.Errorf("the JobManager at %s speaks only TLS", request.URL.Host).Next("Set security.ssl.rest.enabled to true, along with its trust store.")
	case len(failure.Errors) == 0:
		return nil, c.notFlink(path, response.Status)
	case response.StatusCode == http.StatusServiceUnavailable: // no leader yet
		return nil, c.silent(refusal)
	}
	return nil, refusal
}

func (c Client) broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, refused := errors.AsType[refusedTLS](err); refused || errors.Is(err, ErrOnlyProxy) {
		return err
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return advice.Errorf("the JobManager at %s refuses this machine's TLS: %w", c.URL, alert.Err).Next("Check that it trusts the key in security.ssl.rest.keystore.")
	}
	return c.silent(err)
}

func (c Client) silent(err error) error {
	return advice.Errorf("the JobManager at %s does not answer: %w", c.URL, poll.Outage(err)).
		Next("Check that it is running, and that this machine can reach that address.")
}

func (c Client) notFlink(path, got string) error {
	return advice.Errorf("%s%s gave %s", c.URL, path, got).Next("Check that this is the address of Flink's web interface.")
}
