package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"flinkctl/plugins/sdk"
)

// deliver posts a failure to the hooks in settings, where URL is a server that answers with the
// given statuses and then 200. It returns the requests.
func deliver(t *testing.T, settings string, statuses ...int) (requests []string, _ error) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		if requests = append(requests, fmt.Sprintf("%s %s %s", r.URL.Path, r.Header.Get("X-Key"), body)); len(requests) <= len(statuses) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(statuses[len(requests)-1])
		}
	}))
	path := filepath.Join(t.TempDir(), "webhook.yaml")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(settings, "URL", server.URL)), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(sdk.SettingsVariable, path)
	err := notify(t.Context(), &sdk.Event{Kind: sdk.JobFailed, Summary: "Job <!here> has failed"})
	server.Close()
	slices.Sort(requests)
	return requests, err
}

func TestEachHookGetsItsEventsInItsFormat(t *testing.T) {
	t.Setenv("KEY", "k1")
	got, err := deliver(t, `hooks:
  - {url: URL/all, headers: {X-Key: "${KEY}"}}
  - {url: URL/chat, format: chat, events: [job.*]}
  - {url: URL/sessions, events: [session.ended]}`)
	wanted := []string{`/all k1 {"kind":"job.failed","summary":"Job <!here> has failed"}`, `/chat  {"text":"Job \u0026lt;!here\u0026gt; has failed"}`}
	if err != nil || !slices.Equal(got, wanted) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestItTriesAgainOnlyWhenTheReceiverIsBusy(t *testing.T) {
	for status, wanted := range map[int]int{503: 2, 429: 2, 500: 1, 404: 1, 307: 1} {
		got, err := deliver(t, "hooks: [{url: URL/hunter2}]", status)
		if len(got) != wanted || (err == nil) != (wanted == 2) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("after %d: %q, %v", status, got, err)
		}
	}
}

func TestWrongSettingsAreExplainedWithoutTheURL(t *testing.T) {
	for hook, wanted := range map[string]string{
		"{url: hunter2}":                           "hook 1: its url must start with",
		"{url: 'URL/hunter2/${UNSET}'}":            "UNSET is not set",
		"{url: URL/hunter2, format: xml}":          "event or chat",
		"{url: URL/hunter2, events: [job.failde]}": "none of the events",
		"URL/hunter2":                              "wrong form",
	} {
		got, err := deliver(t, "hooks:\n  - "+hook)
		if message := fmt.Sprint(err); len(got) > 0 || !strings.Contains(message, wanted) || strings.Contains(message, "hunter2") {
			t.Errorf("%s gives %q, %v", hook, got, err)
		}
	}
}
