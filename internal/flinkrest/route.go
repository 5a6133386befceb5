package flinkrest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"flinkctl/internal/advice"
)

// Proxy is YARN's web proxy, which passes on GET requests and nothing that Flink changes things by.
type Proxy struct {
	URL    string // such as http://rm:8088/proxy/application_1700000000000_0007/
	Client *http.Client
}

// ErrOnlyProxy means that a request needs a direct connection, and that this machine has none.
var ErrOnlyProxy = errors.New("only YARN's web proxy reaches its JobManager from this machine, and that passes on nothing but reading and cancelling")

const (
	// directPatience is how long a connection may take while there is a proxy to try instead.
	directPatience = 1500 * time.Millisecond
	// detourLife is how long reads stay with the proxy before they try the direct way again.
	detourLife = time.Minute
)

// transportKey has a host only for TLS, where the name is part of the check.
type transportKey struct {
	tls       TLS
	stamp     int64
	host      string
	impatient bool
}

var (
	transports sync.Map // of *http.Transport, by transportKey
	detours    sync.Map // when a node was last found to be behind the proxy, by its name
)

// transport ignores HTTP_PROXY, as Flink's client does. It follows no redirect, and repeats no
// request that changes something.
func (c Client) transport(target *url.URL) (_ *http.Transport, err error) {
	key, dialer := transportKey{impatient: c.Proxy != nil}, &net.Dialer{Timeout: Timeout}
	if key.impatient {
		dialer.Timeout = directPatience
	}
	if target.Scheme == "https" {
		if key.host = target.Hostname(); c.TLS != nil {
			key.tls, key.stamp = *c.TLS, c.TLS.stamp()
		}
	}
	known, ok := transports.Load(key)
	if !ok {
		transport := &http.Transport{DialContext: dialer.DialContext, IdleConnTimeout: 30 * time.Second, TLSHandshakeTimeout: Timeout}
		if key.host != "" {
			if transport.TLSClientConfig, err = key.tls.config(key.host); err != nil {
				return nil, refusedTLS{err}
			}
		}
		known, _ = transports.LoadOrStore(key, transport)
	}
	return known.(*http.Transport), nil
}

// Detoured reports whether reads have lately had to go through the proxy.
func (c Client) Detoured() bool {
	address, err := url.Parse(c.URL)
	if err != nil || c.Proxy == nil {
		return false
	}
	since, ok := detours.Load(address.Hostname())
	return ok && time.Since(since.(time.Time)) < detourLife
}

// NeedsDirect is the error for work that cannot go through the proxy.
func (c Client) NeedsDirect() error {
	return advice.On(ErrOnlyProxy).Next("Run this on a host that reaches %s. Jobs can also start there with -t yarn-application.", c.URL)
}

// send goes the direct way if there is one.
func (c Client) send(request *http.Request) (*http.Response, error) {
	reads := request.Method == http.MethodGet
	if reads && c.Detoured() {
		if response := c.throughProxy(request); response != nil {
			return response, nil
		}
	}
	transport, err := c.transport(request.URL)
	if err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(request)
	if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != "dial" || c.Proxy == nil {
		return response, err
	}
	if !reads && c.Detoured() {
		return nil, c.NeedsDirect()
	}
	if reads && !c.Detoured() {
		if response := c.throughProxy(request); response != nil {
			detours.Store(request.URL.Hostname(), time.Now())
			return response, nil
		}
	}
	return nil, err
}

// throughProxy returns nil unless Flink itself answers. For an application with no JobManager, the
// proxy shows a page of its own.
func (c Client) throughProxy(direct *http.Request) *http.Response {
	request, err := http.NewRequestWithContext(direct.Context(), http.MethodGet, strings.TrimSuffix(c.Proxy.URL, "/")+direct.URL.RequestURI(), nil)
	if err != nil {
		return nil
	}
	// Without this, a secure proxy first asks whether to trust another user's application.
	request.AddCookie(&http.Cookie{Name: "checked_" + path.Base(c.Proxy.URL), Value: "true"})
	response, err := c.Proxy.Client.Do(request)
	if err != nil {
		return nil
	}
	if !strings.Contains(response.Request.URL.Path, "/proxy/") || strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		_ = response.Body.Close()
		return nil
	}
	return response
}

// Confirm checks that the address still belongs to the cluster that it was learned for. Between
// the two, a JobManager may have died and another have taken its port.
func (c Client) Confirm(ctx context.Context) error {
	if c.Owner == "" {
		return nil
	}
	settings, err := c.Config(ctx)
	if err != nil {
		return err
	}
	// YARN and local sessions both put their id into the paths of their files. The cluster id comes
	// last, since a cluster that recovers another's jobs takes that one's.
	inPath := "/" + c.Owner + "/"
	if strings.Contains(settings.Get("io.tmp.dirs")+"/", inPath) {
		return nil
	}
	jvm, err := c.jvm(ctx)
	if err != nil && !IsNotFound(err) {
		return err
	}
	paths := settings.Get("io.tmp.dirs") + strings.Join(jvm.Options, " ")
	if strings.Contains(paths, inPath) || !strings.Contains(paths, "/application_") && settings.Get("high-availability.cluster-id") == c.Owner {
		return nil
	}
	return c.silent(errors.New("another cluster has taken the address of " + c.Owner))
}
