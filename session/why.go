package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"flinkctl/daemon"
	"flinkctl/internal/diagnosis"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/logs"
	"flinkctl/internal/yarn"
	"flinkctl/session/staging"
)

// Ended explains why a session that should be live is not.
func (m *Manager) Ended(ctx context.Context, s Session) error {
	cause := fmt.Errorf("session %s %w as %s", s, ErrEnded, s.State)
	// YARN's own words often settle it, and the logs take a moment to reach HDFS.
	finding := diagnosis.OfCluster(diagnosis.Cluster{ID: s.ID, State: s.State, OnYARN: s.Kind == YARN, Diagnostics: s.Diagnostics})
	if finding.Kind == diagnosis.Unknown {
		finding = diagnosis.OfCluster(m.Facts(ctx, s, true))
	}
	return finding.Err(cause)
}

// Facts gathers what is known of a session, from all sides at once. What cannot be learned is left
// out. withLogs adds what only its daemons' logs can tell.
func (m *Manager) Facts(ctx context.Context, s Session, withLogs bool) diagnosis.Cluster {
	c := diagnosis.Cluster{
		ID: s.ID, State: s.State, Live: s.Live(), OnYARN: s.Kind == YARN, Attempt: s.Attempt, Diagnostics: s.Diagnostics, Queue: s.Queue, Rejoining: s.Rejoining,
		SuppliesWorkers: s.Kind == YARN || s.Kind == Local && len(members(s.ID, supervisorRole)) > 0,
	}
	var group sync.WaitGroup
	if s.Live() {
		group.Go(func() { m.askJobManager(ctx, s, &c) })
	}
	if b, err := m.yarn(); s.Live() && s.Kind == YARN && err == nil {
		b.askYARN(ctx, s, &c, &group)
	}
	if withLogs && !s.Unborn {
		group.Go(func() {
			files, _ := m.LogFiles(ctx, s, JobManagerLogs)
			if len(files) > 0 { // of the latest attempt
				latest := files[len(files)-1].Container
				c.Errors, c.Stderr = troubleIn(ctx, files, latest)
			}
		})
	}
	group.Wait()
	return c
}

func (m *Manager) askJobManager(ctx context.Context, s Session, c *diagnosis.Cluster) {
	file, _ := m.Config()
	r, _ := loadRecord(s.ID)
	settings := r.settings(file)
	if s.State == Running {
		overview, err := s.Client().Overview(ctx)
		if c.TaskManagers, c.Silence = overview.TaskManagers, err; err != nil {
			return
		}
		if settings, err = s.Client().Config(ctx); err != nil {
			return
		}
	} else if r.ID == "" {
		return
	}
	c.HighlyAvailable = settings.HighlyAvailable()
	if memory, err := daemon.JobManager.Memory(settings); err == nil {
		c.MasterMB = megabytes(memory.Process)
	}
	if files, err := m.HDFS(); s.Kind == YARN && s.State == Running && s.User == m.User() && err == nil {
		defer files.Release()
		id, _ := yarn.ParseAppID(s.ID)
		if area, err := staging.Open(files, cmp.Or(r.StagingBase, settings.Get(flinkconf.StagingDir))); err == nil {
			if _, err := files.Stat(ctx, area.Dir(id)); errors.Is(err, fs.ErrNotExist) {
				c.MissingStaging = area.Dir(id).String()
			}
		}
	}
}

func (b *yarnBackend) askYARN(ctx context.Context, s Session, c *diagnosis.Cluster, group *sync.WaitGroup) {
	id, _ := yarn.ParseAppID(s.ID)
	group.Go(func() { c.Rooms, _ = b.client.Rooms(ctx) })
	group.Go(func() { c.Pending, _ = b.client.Pending(ctx, id) })
	group.Go(func() { c.NoNodes = b.checkNodes(ctx) != nil })
	group.Go(func() {
		reports, _ := b.client.List(ctx, "", false)
		slices.SortFunc(reports, func(a, b yarn.Report) int { return cmp.Compare(b.Used.MemoryMB, a.Used.MemoryMB) })
		for _, r := range reports {
			if r.Queue == s.Queue && r.ID != id && r.Used.MemoryMB > 0 && len(c.Neighbours) < 5 {
				c.Neighbours = append(c.Neighbours, fmt.Sprintf("%s (%s, %s, %d MB)", r.Name, r.ID, r.User, r.Used.MemoryMB))
			}
		}
	})
	if s.Attempt > 1 {
		group.Go(func() { c.EarlierAttempt, _ = b.client.AttemptDiagnostics(ctx, id, s.Attempt-1) })
	}
}

// How much of a log's end is searched, and how much of that is kept.
const (
	searchedLines = 20_000
	searchedBytes = 2000 // of each line
	maxEntries    = 200
	maxEntrySize  = 64 << 10
)

var (
	entryStart = regexp.MustCompile(`^\[?\d{2,4}[-/:]\d\d[-/:]\d\d`)
	trouble    = regexp.MustCompile(` (ERROR|FATAL|WARN) |switched from state|to FAILED on |RECEIVED SIGNAL|is terminated\. Diagnostics|Application FAILED|Registering TaskManager|globally terminal state|reached terminal state`)
)

// troubleIn returns a container's log entries that tell of trouble, and the end of its stderr.
func troubleIn(ctx context.Context, files []logs.File, container string) (entries []string, stderr string) {
	files = slices.DeleteFunc(slices.Clone(files), func(f logs.File) bool { return f.Container != container })
	log := Named(files, "log")
	if len(log) > 0 {
		keeping := false
		lines, _ := (&logs.Reader{File: log[len(log)-1], Clip: searchedBytes}).Tail(ctx, searchedLines, true)
		for _, line := range lines {
			if entryStart.MatchString(line) {
				if keeping = trouble.MatchString(line[:min(len(line), 400)]); keeping {
					entries = append(entries, line)
				}
			} else if keeping && len(entries[len(entries)-1])+len(line) < maxEntrySize && !strings.HasPrefix(line, "\tat ") {
				entries[len(entries)-1] += "\n" + line
			}
		}
	}
	streams := Named(files, "err")
	if len(log) == 0 || len(streams)+len(entries) == 0 { // a JVM that cannot start says why on stdout, and a local one has no other file
		streams = append(streams, Named(files, "out")...)
	}
	for _, file := range streams {
		lines, _ := (&logs.Reader{File: file, Clip: searchedBytes}).Tail(ctx, 50, true)
		stderr += strings.Join(lines, "\n") + "\n"
	}
	return entries[max(0, len(entries)-maxEntries):], stderr
}

var (
	terminated = regexp.MustCompile(`(?s)Worker (container_\w+)\S* is terminated\. Diagnostics: (.*)`)
	workerID   = regexp.MustCompile(`container_\w+|taskmanager-[0-9a-f]{6}`)
)

// FindLostWorker adds to the facts the TaskManager that a failure names or, with none, the latest to
// die before it registered.
func (m *Manager) FindLostWorker(ctx context.Context, s Session, c *diagnosis.Cluster, failure string) {
	lost := diagnosis.Worker{ID: workerID.FindString(failure)}
	log := strings.Join(c.Errors, "\n")
	for _, entry := range c.Errors {
		match := terminated.FindStringSubmatch(entry)
		if match == nil {
			continue
		}
		unborn := !strings.Contains(log, "Registering TaskManager with ResourceID "+match[1])
		if failure == "" && unborn && !strings.Contains(match[2], "released by application") || match[1] == lost.ID {
			lost = diagnosis.Worker{ID: match[1], Diagnostics: match[2], NeverRegistered: unborn}
		}
	}
	if lost.ID == "" && failure == "" {
		return
	}
	if b, err := m.yarn(); s.Kind == YARN && err == nil && lost.Diagnostics == "" {
		// First, since its node forgets within seconds.
		id, _ := yarn.ParseAppID(s.ID)
		masters, _ := b.client.Masters(ctx, id)
		for _, node := range b.workers(ctx, s, masters, TaskManagerLogs) {
			if said, _ := b.client.ContainerDiagnostics(ctx, node); strings.TrimSpace(said) != "" && cmp.Or(lost.ID, node.ID) == node.ID {
				lost.ID, lost.Diagnostics = node.ID, said
				break
			}
		}
	}
	files, _ := m.LogFiles(ctx, s, cmp.Or(lost.ID, TaskManagerLogs))
	lost.Errors, lost.Stderr = troubleIn(ctx, files, lost.ID)
	c.Lost = lost
}
