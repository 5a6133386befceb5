package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"flinkctl/internal/progress"
	"flinkctl/internal/store"
	"flinkctl/internal/yarn"
	"flinkctl/session/staging"
)

// Kinds of debris.
const (
	StagingDebris    = "staging"
	CacheDebris      = "cache"
	PropertiesDebris = "properties"
	LocalDebris      = "local"
)

// Debris is something that an application which is not live has left.
type Debris struct {
	Kind     string    `json:"kind"`
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Reason   string    `json:"reason"`
	// Removable is false for what is only shown, because it is not proved to be unused.
	Removable bool `json:"removable"`
	Removed   bool `json:"removed"`

	id    string
	area  staging.Area
	entry staging.Entry
}

// Cleanup is a plan. What it proves dead stays dead, so it can be carried out at any later time.
type Cleanup struct {
	Debris []Debris
	dead   map[yarn.AppID]bool
}

// Total sums up what the plan would remove.
func (c *Cleanup) Total() (count int, size int64) {
	return c.sum(func(d Debris) bool { return d.Removable })
}

// Removed sums up what has been removed.
func (c *Cleanup) Removed() (count int, size int64) {
	return c.sum(func(d Debris) bool { return d.Removed })
}

func (c *Cleanup) sum(counts func(Debris) bool) (count int, size int64) {
	for _, d := range c.Debris {
		if counts(d) {
			count, size = count+1, size+d.Size
		}
	}
	return count, size
}

func (c *Cleanup) isDead(id yarn.AppID) bool { return c.dead[id] }

const (
	cleanWorkers = 8
	// reportInterval bounds the single reports to a thousand a second.
	reportInterval = time.Millisecond
	// uploadLimit is longer than anyone takes between getting an id and submitting it.
	uploadLimit = 24 * time.Hour
)

func inParallel(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(cleanWorkers)
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return work(groupCtx, i) })
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// PlanCleanup finds what ended applications left, and changes nothing. timestamps are those of
// earlier ResourceManagers that the user vouches for. Without an answer from YARN it fails.
func (m *Manager) PlanCleanup(ctx context.Context, timestamps []int64, report progress.Func) (*Cleanup, error) {
	cleanup := &Cleanup{dead: map[yarn.AppID]bool{}}
	if m.HasHadoop() {
		b, err := m.yarn()
		if err != nil {
			return nil, err
		}
		defer b.files.Release()
		report.Step("Asking YARN and HDFS")
		if err := b.planCleanup(ctx, cleanup, timestamps); err != nil {
			return nil, err
		}
	}
	ended, _ := localBackend{}.list(ctx, Filter{Ended: true})
	for _, s := range slices.DeleteFunc(ended, Session.Live) {
		cleanup.Debris = append(cleanup.Debris, Debris{
			Kind: LocalDebris, Path: recordDir(s.ID), Size: treeSize(recordDir(s.ID)), Modified: cmp.Or(s.Ended, s.Started),
			Reason: fmt.Sprintf("the logs of %s, which is %s", s.Name, s.State), Removable: true, id: s.ID,
		})
	}
	return cleanup, nil
}

func treeSize(root string) (size int64) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// judge applies the rules for deleting to one application at a time.
type judge struct {
	client     *yarn.Client
	listed     map[yarn.AppID]yarn.Report
	timestamps []int64 // of ResourceManagers that are known to be this cluster's
	// orphans are applications whose starter was dead before YARN was asked about them. In the other
	// order, one could be submitted between the question and its starter's death.
	orphans map[string]bool
	pace    <-chan time.Time
}

// verdict has no reason for an application that is live.
func (j *judge) verdict(ctx context.Context, id yarn.AppID, modified time.Time) (dead bool, reason string, err error) {
	report, listed := j.listed[id]
	if !listed { // a listing may be filtered, and proves nothing
		<-j.pace
		report, err = j.client.Report(ctx, id)
	}
	switch {
	case err == nil && report.HasEnded():
		return true, fmt.Sprintf("%s is %s", report.Name, report.State), nil
	case !errors.Is(err, yarn.ErrNotFound):
		return false, "", err
	case !slices.Contains(j.timestamps, id.ClusterTimestamp):
		return false, fmt.Sprintf("may be another cluster's; if not, add --cluster-timestamp %d", id.ClusterTimestamp), nil
	case j.orphans[id.String()]:
		return true, "YARN does not know it, and its starter is dead", nil
	case time.Since(modified) < uploadLimit:
		return false, "not submitted, but may still be uploading", nil
	}
	return true, "YARN has forgotten it", nil
}

func (b *yarnBackend) newJudge(ctx context.Context, timestamps []int64) (*judge, error) {
	j := &judge{client: b.client, listed: map[yarn.AppID]yarn.Report{}, timestamps: timestamps, orphans: map[string]bool{}, pace: time.Tick(reportInterval)}
	for _, r := range b.records() {
		id, _ := yarn.ParseAppID(r.ID)
		j.timestamps, j.orphans[r.ID] = append(j.timestamps, id.ClusterTimestamp), r.isHere() && !r.Starter.Alive()
	}
	current, _, err := b.client.NewApplication(ctx)
	if err != nil {
		return nil, err
	}
	reports, err := b.client.List(ctx, b.user(), true)
	j.timestamps = append(j.timestamps, current.ClusterTimestamp)
	for _, report := range reports {
		j.listed[report.ID], j.timestamps = report, append(j.timestamps, report.ID.ClusterTimestamp)
	}
	j.timestamps = slices.Compact(slices.Sorted(slices.Values(j.timestamps)))
	return j, err
}

func (b *yarnBackend) planCleanup(ctx context.Context, cleanup *Cleanup, timestamps []int64) error {
	j, err := b.newJudge(ctx, timestamps)
	if err != nil {
		return err
	}
	areas, staged := b.areas(), map[yarn.AppID]bool{}
	for _, area := range areas {
		dirs, err := area.List(ctx)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		found := make([]Debris, len(dirs))
		if err := inParallel(ctx, len(dirs), func(ctx context.Context, i int) (err error) {
			d := &found[i]
			*d = Debris{Kind: StagingDebris, Path: area.Dir(dirs[i].ID).String(), Modified: dirs[i].Modified, id: dirs[i].ID.String(), area: area}
			if d.Removable, d.Reason, err = j.verdict(ctx, dirs[i].ID, d.Modified); d.Reason != "" {
				d.Size, _ = b.files.Size(ctx, area.Dir(dirs[i].ID))
			}
			return err
		}); err != nil {
			return err
		}
		for i, d := range found {
			staged[dirs[i].ID], cleanup.dead[dirs[i].ID] = true, d.Removable
		}
		cleanup.Debris = append(cleanup.Debris, slices.DeleteFunc(found, func(d Debris) bool { return d.Reason == "" })...)
	}
	if err := b.planCaches(ctx, cleanup, areas, j, staged); err != nil {
		return err
	}

	content, _ := b.properties.Read()
	if id, ok := yarn.ParseAppID(content.ApplicationID); ok {
		// The file is written only after the submission, so no upload can be under way.
		dead, reason, err := j.verdict(ctx, id, time.Time{})
		if reason != "" {
			cleanup.Debris = append(cleanup.Debris, Debris{Kind: PropertiesDebris, Path: string(b.properties), Modified: content.Written, Reason: reason, Removable: dead, id: id.String()})
		}
		return err
	}
	return nil
}

func (b *yarnBackend) planCaches(ctx context.Context, cleanup *Cleanup, areas []staging.Area, j *judge, staged map[yarn.AppID]bool) error {
	reason, removable := "no live application uses it", true
	for id, report := range j.listed {
		// Its pins are in its staging directory. If that is not to be found, any entry could be its.
		if ours := slices.Contains(report.Tags, sessionTag) || slices.Contains(report.Tags, applicationTag); ours && !report.HasEnded() && !staged[id] {
			reason, removable = "may be in use by "+id.String(), false
		}
	}
	for _, area := range areas {
		entries, err := area.Unused(ctx, cleanup.isDead)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		for _, entry := range entries {
			cleanup.Debris = append(cleanup.Debris, Debris{
				Kind: CacheDebris, Path: entry.Path.Join(entry.Name).String(), Size: entry.Size, Modified: entry.Modified,
				Reason: reason, Removable: removable, area: area, entry: entry,
			})
		}
	}
	return nil
}

// Clean carries out a plan, and marks in it what is gone.
func (m *Manager) Clean(ctx context.Context, cleanup *Cleanup, report progress.Func) error {
	if err := m.CheckWritable(); err != nil {
		return err
	}
	unlock, err := store.Lock(ctx, "clean")
	if err != nil {
		return err
	}
	defer unlock()
	if count, _ := cleanup.Total(); count > 0 {
		report.Step("Removing them")
	}
	var mu sync.Mutex
	caches := map[staging.Area][]staging.Entry{}
	err = inParallel(ctx, len(cleanup.Debris), func(ctx context.Context, i int) (err error) {
		d := &cleanup.Debris[i]
		if d.Removable && d.Kind == CacheDebris {
			mu.Lock()
			defer mu.Unlock()
			caches[d.area] = append(caches[d.area], d.entry)
		} else if d.Removable {
			d.Removed, err = m.remove(ctx, d)
		}
		return err
	})
	for area, entries := range caches {
		var deleted []staging.Entry
		if err == nil {
			deleted, err = area.Collect(ctx, entries, cleanup.isDead)
		}
		for i := range cleanup.Debris {
			d := &cleanup.Debris[i]
			d.Removed = d.Removed || d.Kind == CacheDebris && slices.Contains(deleted, d.entry)
		}
	}
	if b, backendErr := m.yarn(); backendErr == nil {
		b.forgetEnded(ctx)
		b.files.Release()
	}
	return err
}

func (m *Manager) remove(ctx context.Context, d *Debris) (removed bool, err error) {
	switch d.Kind {
	case StagingDebris:
		id, _ := yarn.ParseAppID(d.id)
		_, err = removeStaging(ctx, d.area, id)
	case PropertiesDebris:
		config, _ := m.Config()
		return propertiesFile(config).RemoveIf(ctx, d.id)
	case LocalDebris:
		if _, err = endLocal(ctx, d.id, Failed, "its processes are gone"); err == nil {
			store.LogChange("removed a local session", "path", d.Path)
			err = os.RemoveAll(d.Path)
		}
	}
	return err == nil, err
}

// forgetEnded drops the records of applications that removed their own staging when they ended.
func (b *yarnBackend) forgetEnded(ctx context.Context) {
	for _, r := range b.records() {
		id, _ := yarn.ParseAppID(r.ID)
		area, err := staging.Open(b.files, r.StagingBase)
		if err != nil || r.Starter.Alive() {
			continue
		}
		report, reportErr := b.client.Report(ctx, id)
		if _, err := b.files.Stat(ctx, area.Dir(id)); errors.Is(err, fs.ErrNotExist) && (report.HasEnded() || errors.Is(reportErr, yarn.ErrNotFound)) {
			_ = os.RemoveAll(recordDir(r.ID))
		}
	}
}
