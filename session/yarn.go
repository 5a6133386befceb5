package session

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"flinkctl/internal/advice"
	"flinkctl/internal/dfs"
	"flinkctl/internal/diagnosis"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/progress"
	"flinkctl/internal/secret"
	"flinkctl/internal/yarn"
	"flinkctl/props"
)

// Tags mark our applications, so that they are recognised under any application type.
const (
	sessionTag     = "flinkctl"
	applicationTag = "flinkctl-application"
)

type yarnBackend struct {
	client     *yarn.Client
	files      *dfs.FS
	config     flinkconf.Config // Flink's file
	given      flinkconf.Config // the command's -D pairs
	properties props.File
	issuers    sync.Map // the cluster timestamps that have been noted
}

func (b *yarnBackend) list(ctx context.Context, filter Filter) ([]Session, error) {
	user := b.user()
	if filter.AllUsers {
		user = ""
	}
	reports, err := b.client.List(ctx, user, filter.Ended)
	var sessions []Session
	for _, report := range reports {
		if isFlink(report) {
			sessions = append(sessions, b.session(report))
		}
	}
	return sessions, err
}

func (b *yarnBackend) get(ctx context.Context, id string) (Session, error) {
	appID, _ := yarn.ParseAppID(id)
	report, err := b.client.Report(ctx, appID)
	switch {
	case errors.Is(err, yarn.ErrNotFound):
		return Session{}, b.unknown(appID)
	case err != nil:
		return Session{}, err
	case !isFlink(report) && (report.State == Running || slices.Contains(otherEngines, report.Type)):
		return Session{}, advice.Errorf("%s (%s) is of type %s, not a Flink cluster", id, report.Name, report.Type).Next("\"flinkctl session list\" shows those that are.")
	}
	return b.session(report), nil
}

// session adds to YARN's report what it takes to reach the JobManager.
func (b *yarnBackend) session(report yarn.Report) Session {
	b.noteIssuer(report.ID)
	s := fromReport(report)
	if s.URL != "" && strings.Contains(report.ProxyURL, "/proxy/") {
		s.proxy = &flinkrest.Proxy{URL: report.ProxyURL, Client: b.client.Web}
	}
	if b.files.Conf.Login != nil && s.Live() {
		r, _ := loadRecord(s.ID)
		s.TokensEnd = r.TokensEnd
	}
	return s.secured(func() flinkconf.Config {
		settings := b.config
		if content, _ := b.properties.Read(); content.ApplicationID == s.ID {
			settings = settings.Overlay(flinkconf.From(string(b.properties), content.Settings))
		}
		r, _ := loadRecord(s.ID)
		return r.settings(settings).Overlay(b.given)
	})
}

// otherEngines are known not to be Flink even before their masters have registered.
var otherEngines = []string{"SPARK", "MAPREDUCE", "TEZ", "YARN", "yarn-service"}

// isFlink also sees through a custom type: Flink alone registers its web port as its RPC port.
func isFlink(r yarn.Report) bool {
	if strings.Contains(strings.ToLower(r.Type), "flink") || slices.Contains(r.Tags, sessionTag) || slices.Contains(r.Tags, applicationTag) {
		return true
	}
	web, err := url.Parse(r.URL)
	return err == nil && r.Port > 0 && web.Port() == strconv.Itoa(r.Port) && web.Path == ""
}

var neverPlaced = regexp.MustCompile(`not yet activated|waiting for resources to be assigned for AM|Waiting for AM container to be allocated|^$`)

func fromReport(r yarn.Report) Session {
	s := Session{
		ID: r.ID.String(), Name: r.Name, State: r.State, Kind: YARN, User: r.User, Queue: r.Queue, Started: r.Started, Ended: r.Ended,
		Reason: secret.Text(diagnosis.Gist(r.Diagnostics)), Diagnostics: r.Diagnostics, Attempt: r.Attempt, Application: slices.Contains(r.Tags, applicationTag),
	}
	switch {
	case r.State == Running && r.Port > 0:
		scheme := "http://"
		if strings.HasPrefix(r.URL, "https:") {
			scheme = "https://"
		}
		s.URL, s.Reason = scheme+net.JoinHostPort(r.Host, strconv.Itoa(r.Port)), ""
	case r.State == Finished && (r.Outcome == Failed || r.Outcome == Killed):
		s.State = r.Outcome // the cluster shut down in good order, but its program did not
	case !r.HasEnded():
		// ACCEPTED is also how a healthy application reads after a failover, with jobs running.
		s.Rejoining = strings.Contains(r.Diagnostics, "recovered after RM restart")
		s.Unborn = r.Attempt <= 1 && !r.Launched && r.Containers == 0 && neverPlaced.MatchString(r.Diagnostics)
	}
	return s
}

func (b *yarnBackend) use(ctx context.Context, s Session, inherited map[string]string, report progress.Func) error {
	before, _ := b.properties.Read()
	omitted, err := b.properties.Write(ctx, s.ID, inherited)
	if err != nil {
		return err
	}
	_ = os.Remove(localChoiceFile()) // or it would become the default again once this session ends
	if len(omitted) > 0 {
		report.Notice("The properties file leaves out %s, so only jobs that flinkctl submits inherit that.", strings.Join(omitted, ", "))
	}
	if before.ApplicationID != "" && before.ApplicationID != s.ID {
		if other, err := b.get(ctx, before.ApplicationID); err == nil && other.Live() {
			report.Notice("The properties file now names this session instead of %s, which is still live.", other)
		}
	}
	return nil
}
