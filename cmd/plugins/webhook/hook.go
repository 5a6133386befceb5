package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"flinkctl/internal/poll"
	"flinkctl/plugins/sdk"
)

type settings struct {
	Hooks []hook `yaml:"hooks"`
}

// hook is one receiver. Its URL is often its only credential, so no message shows more than the host.
type hook struct {
	URL     string            `yaml:"url"`
	Events  []string          `yaml:"events"`
	Format  string            `yaml:"format"`
	Headers map[string]string `yaml:"headers"`

	host string
}

func loadHooks() (hooks []hook, _ error) {
	files, err := sdk.Settings[settings]()
	for _, file := range files {
		for i, h := range file.Settings.Hooks {
			if err := h.complete(); err != nil {
				return nil, fmt.Errorf("%s: hook %d: %w", file.Path, i+1, err)
			}
			hooks = append(hooks, h)
		}
	}
	return hooks, err
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

func (h *hook) complete() (err error) {
	expand := func(s string) string {
		return variable.ReplaceAllStringFunc(s, func(reference string) string {
			name := variable.FindStringSubmatch(reference)[1]
			if os.Getenv(name) == "" {
				err = fmt.Errorf("%s is not set, or not listed under \"environment\"", name)
			}
			return os.Getenv(name)
		})
	}
	for name, value := range h.Headers {
		h.Headers[name] = expand(value)
	}
	if h.URL = expand(h.URL); err != nil {
		return err
	}
	address, err := url.Parse(h.URL)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return errors.New("its url must start with https:// or http://")
	}
	if h.host = address.Host; !slices.Contains([]string{"", "event", "chat"}, h.Format) {
		return errors.New("its format must be event or chat")
	}
	return sdk.CheckEvents(h.Events)
}

// chatMarkup keeps a job's name from becoming a link or a mention.
var chatMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

func (h hook) body(event *sdk.Event) []byte {
	if h.Format != "chat" {
		return event.JSON()
	}
	body, _ := json.Marshal(map[string]string{"text": chatMarkup.Replace(event.GetSummary())})
	return body
}

// patience is less than flinkctl's, so that it is the receiver that gets the blame.
const patience = 4 * time.Second

// A redirect would turn the POST into a GET, or take the headers to another host.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post tries again only when the receiver says that it has not taken the event.
func (h hook) post(ctx context.Context, event *sdk.Event) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
	defer cancel()
	for attempt := 1; ; attempt++ {
		status, err := h.send(ctx, h.body(event))
		busy := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", h.host, err)
		case status/100 == 2:
			return nil
		case !busy || attempt == 3 || poll.Sleep(ctx, time.Duration(attempt)*300*time.Millisecond) != nil:
			return fmt.Errorf("%s answers %d %s", h.host, status, http.StatusText(status))
		}
	}
}

func (h hook) send(ctx context.Context, body []byte) (status int, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		return 0, errors.Unwrap(err) // without the URL
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "flinkctl")
	for name, value := range h.Headers {
		request.Header.Set(name, value)
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, errors.Unwrap(err)
	}
	return reply.StatusCode, reply.Body.Close()
}
