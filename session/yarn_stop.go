package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/poll"
	"flinkctl/internal/progress"
	"flinkctl/internal/text"
	"flinkctl/internal/yarn"
	"flinkctl/session/staging"
)

// shutdownGrace is how long a JobManager gets to end by itself. It would wait five minutes for
// someone to fetch the result of a savepoint.
const shutdownGrace = 10 * time.Second

func (b *yarnBackend) stop(ctx context.Context, s Session, report progress.Func) ([]Leftover, error) {
	defer b.files.Release()
	id, _ := yarn.ParseAppID(s.ID)
	base := b.stagingBase(s.ID)
	if s.Live() {
		configured, ended := b.shutDown(ctx, s, id)
		base = cmp.Or(configured, base)
		if !ended {
			if s.State == Running {
				report.Notice("Its JobManager %s, so YARN kills it.", text.Either(s.Client().Detoured(), "cannot be told to shut down through the proxy", "did not shut down when asked"))
			}
			if err := b.client.Kill(ctx, id, "stopped with flinkctl"); err != nil {
				return nil, err
			}
		}
	}
	removed, err := b.removeProperties(ctx, s.ID)
	if err != nil || s.User != b.user() {
		return removed, err
	}
	area, err := staging.Open(b.files, base)
	if err == nil {
		var gone []Leftover
		gone, err = removeStaging(ctx, area, id)
		removed = append(gone, removed...)
	}
	if err != nil {
		return removed, fmt.Errorf("%s has ended, but its staging directory remains: %w", s, err)
	}
	return removed, nil
}

// shutDown lets Flink end the application, which marks it as succeeded and clears its
// high-availability data. It also returns the staging base that the JobManager knows.
func (b *yarnBackend) shutDown(ctx context.Context, s Session, id yarn.AppID) (base string, ended bool) {
	if s.State != Running {
		return "", false
	}
	grace := shutdownGrace
	settings, err := s.Client().Config(ctx)
	if err != nil {
		grace /= 5 // it hangs, or is ending already because its one job has
	} else if errors.Is(s.Client().ShutDown(ctx), flinkrest.ErrOnlyProxy) { // otherwise it may go down before its reply is out
		grace = 0
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	return settings.Get(flinkconf.StagingDir), poll.Until(ctx, func() (bool, error) {
		report, err := b.client.Report(ctx, id)
		return report.HasEnded(), err
	}) == nil
}

// stagingBase is the best that is known without asking a JobManager.
func (b *yarnBackend) stagingBase(id string) string {
	r, _ := loadRecord(id)
	if content, _ := b.properties.Read(); content.ApplicationID == id {
		r.StagingBase = cmp.Or(r.StagingBase, content.Settings[flinkconf.StagingDir])
	}
	return cmp.Or(r.StagingBase, b.config.Get(flinkconf.StagingDir))
}

func (b *yarnBackend) removeProperties(ctx context.Context, id string) ([]Leftover, error) {
	if removed, err := b.properties.RemoveIf(ctx, id); !removed {
		return nil, err
	}
	return []Leftover{{"the properties file", string(b.properties)}}, nil
}

func removeStaging(ctx context.Context, area staging.Area, id yarn.AppID) (removed []Leftover, err error) {
	existed, err := area.Remove(ctx, id)
	if err != nil {
		return nil, err
	}
	if existed {
		removed = []Leftover{{"the staging directory", area.Dir(id).String()}}
	}
	return removed, os.RemoveAll(recordDir(id.String()))
}

// records returns those of this cluster's applications.
func (b *yarnBackend) records() []record {
	return slices.DeleteFunc(loadRecords(YARN), func(r record) bool { return !slices.Equal(r.ResourceManagers, b.client.Addresses) })
}

// areas returns every staging base that the user's applications are known to use.
func (b *yarnBackend) areas() []staging.Area {
	content, _ := b.properties.Read()
	bases := []string{b.config.Get(flinkconf.StagingDir), b.stagingBase(content.ApplicationID)}
	for _, r := range b.records() {
		bases = append(bases, r.StagingBase)
	}
	var areas []staging.Area
	for _, base := range bases {
		area, err := staging.Open(b.files, base)
		if err == nil && !slices.Contains(areas, area) {
			areas = append(areas, area)
		}
	}
	return areas
}

// hasEnded is true only on YARN's word. An application that it does not know may be about to be
// submitted, or belong to another cluster.
func (b *yarnBackend) hasEnded(ctx context.Context, id yarn.AppID) (bool, error) {
	report, err := b.client.Report(ctx, id)
	if errors.Is(err, yarn.ErrNotFound) {
		return false, nil
	}
	return err == nil && report.HasEnded(), err
}

func (b *yarnBackend) sweep(ctx context.Context) (removed []Leftover, err error) {
	defer b.files.Release()
	areas := b.areas()
	content, _ := b.properties.Read()
	if id, ok := yarn.ParseAppID(content.ApplicationID); ok {
		ended, err := b.hasEnded(ctx, id)
		if ended {
			removed, err = b.removeProperties(ctx, content.ApplicationID)
		}
		if err != nil {
			return removed, err
		}
	}
	for _, area := range areas {
		staged, err := area.List(ctx)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return removed, err
		}
		slices.SortFunc(staged, func(a, b staging.Staged) int { return b.Modified.Compare(a.Modified) })
		for _, dir := range staged {
			ended, err := b.hasEnded(ctx, dir.ID)
			if ended {
				var gone []Leftover
				gone, err = removeStaging(ctx, area, dir.ID)
				removed = append(removed, gone...)
			}
			if err != nil {
				return removed, err
			}
		}
	}
	return removed, nil
}
